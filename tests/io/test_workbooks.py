"""Results written as workbooks."""

import zipfile
from datetime import UTC, date, datetime

import polars as pl
import pytest
from budgets import SALES
from polars.testing import assert_frame_equal

import fastcv as fc
from fastcv.cli import main
from fastcv.io.outputs import write


def test_a_result_comes_back_the_same(tmp_path):
    SALES.write_parquet(data := tmp_path / "a.parquet")
    assert main(["predict", str(data), "--future", "2", "-o", str(tmp_path / "a.xlsx")]) == 0
    expected = fc.predict(SALES, fc.Future(2))
    assert_frame_equal(pl.read_excel(tmp_path / "a.xlsx"), expected, check_dtypes=False)


def test_text_stays_text(tmp_path):
    ids = ["=1+1", "{=A1}", "@x", "007", "http://a.test", "mailto:a", "<r><t>a</t></r>", "_x0041_"]
    write([pl.DataFrame({"=id": ids})], path := tmp_path / "a.xlsx")
    assert pl.read_excel(path).to_dict(as_series=False) == {"=id": ids}
    sheet = zipfile.ZipFile(path).read("xl/worksheets/sheet1.xml").decode()
    assert "<f>" not in sheet and "<f " not in sheet and "hyperlink" not in sheet


def test_what_a_cell_would_change_is_written_as_text(tmp_path):
    rows = {
        "id": [12345678901234567],
        "old": [date(1850, 1, 1)],
        "zoned": [datetime(2024, 1, 1, tzinfo=UTC)],
        "mape": [float("inf")],
    }
    write([pl.DataFrame(rows)], path := tmp_path / "a.xlsx")
    assert pl.read_excel(path).rows() == [
        ("12345678901234567", "1850-01-01", "2024-01-01 00:00:00.000000+00:00", "inf")
    ]


@pytest.mark.parametrize("rows", [{"a": range(1 << 19)}, {"a": ["x" * 32_768]}])
def test_too_much_for_a_sheet_leaves_the_old_file(tmp_path, rows):
    (path := tmp_path / "a.xlsx").write_text("old")
    with pytest.raises(fc.FastcvError, match="does not fit a sheet"):
        write([pl.DataFrame(rows)] * 2, path)
    assert path.read_text() == "old"
