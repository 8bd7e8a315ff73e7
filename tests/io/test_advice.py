"""Doing what an error of the readers says leads to the right rows."""

import io
import zipfile

import polars as pl
import pytest

import fastcv as fc

RIGHT = "unique_id,ds,y\na,1,1234\na,2,2345\n"


def zipped(text):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        archive.writestr("a.csv", text)
    return buffer.getvalue()


@pytest.mark.parametrize("memory", [None, "10kB"])
@pytest.mark.parametrize(
    ("wrong", "advice", "mended", "options"),
    [
        ("unique_id;ds;y\na;1;1.234\na;2;2.345\n", "decimal=',' if '.'", None, {"decimal": ","}),
        (RIGHT.replace("2345", "lots"), "Correct it", RIGHT, {}),
        (RIGHT.replace("2345", "2,345.0"), "put quotes", RIGHT.replace("2345", '"2,345.0"'), {}),
        (RIGHT + "Total,,3579\n", "remove the row", RIGHT, {}),
        (RIGHT.replace(",y", ",y,y"), "Rename one", RIGHT.replace(",y", ",y,z"), {}),
        (RIGHT.replace(",y", ",n,m"), "value=", None, {"value": "n"}),
        (b"\x81\x40\n" + RIGHT.encode(), "encoding=", None, {"encoding": "shift_jis"}),
    ],
)
def test_the_advice_on_a_file(save, wrong, advice, mended, options, memory):
    with pytest.raises(fc.FastcvError, match=advice):
        fc.Panel(save(wrong), memory=memory)
    rows = fc.Panel(save(mended or wrong), memory=memory, **options).to_frame()
    assert rows.rows() == [("a", 1, 1234), ("a", 2, 2345)]


def test_the_advice_on_an_archive(save, tmp_path):
    with pytest.raises(fc.FastcvError, match="Unpack"):
        fc.Panel(path := save(zipped(RIGHT), "a.zip"))
    assert fc.Panel(zipfile.ZipFile(path).extract("a.csv", tmp_path)).to_frame().height == 2


def test_the_advice_on_files_that_differ(save):
    rows = pl.read_csv(RIGHT.encode())
    first, second = save(rows, "1.parquet"), save(rows.with_columns(unique_id=7), "2.parquet")
    with pytest.raises(fc.FastcvError, match="one type in all files"):
        fc.Panel([first, second])
    save(rows.with_columns(unique_id=pl.lit("7")), "2.parquet")
    assert fc.Panel([first, second]).keys.rows() == [("7",), ("a",)]


def test_the_advice_on_outputs(tmp_path):
    rows = fc.demo_panel()
    with pytest.raises(fc.FastcvError, match="End it in") as caught:
        fc.evaluate(rows, output=tmp_path / "scores")
    for ending in str(caught.value).partition("End it in ")[2].removesuffix(".").split(", "):
        fc.evaluate(rows, output=(path := tmp_path / f"scores{ending}"))
        assert path.stat().st_size > 1000
