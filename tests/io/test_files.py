"""Files as programs write them and as people save them."""

import gzip
import io
import sys
from datetime import date, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import polars as pl
import pytest
from polars.testing import assert_frame_equal

import fastcv
from fastcv.errors import FastcvError
from fastcv.io.files import estimated_rows, file_batches, read_files
from fastcv.io.options import Columns, Format

SAVED = Path(__file__).parents[1] / "data" / "files"
SHARED = Path(__file__).parents[3] / "shared" / "data"
LONG = Columns(("unique_id",), ("ds",), ("y",), optional=frozenset({"unique_id"}))
WIDE = Columns(("id",), rest=True)
EXPECTED = pl.read_csv(
    SAVED / "expected.csv", schema_overrides={"unique_id": pl.String, "ds": pl.Date}
)
REFUSED = {
    "thousands_dots_only.csv": r"'1\.001' in line 2 .*decimal=",
    "footer_note.csv": "'ds' is empty .* line 32",
    "extra_field.csv": "more fields .* line 31",
    "mdy_one_year.csv": "date_format='%m/%d/%Y'",
}
PANEL = pl.DataFrame(
    {
        "unique_id": ["007"] * 20 + ["7"] * 20,
        "ds": [date(2015, 1, 4) + timedelta(weeks=week) for week in range(20)] * 2,
        "y": [row + 0.25 for row in range(40)],
    }
)
WRITERS = {
    "a.parquet": lambda frame, path: frame.write_parquet(path, row_group_size=9),
    "a.arrow": pl.DataFrame.write_ipc,
    "a.arrows": pl.DataFrame.write_ipc_stream,
    "a.jsonl": pl.DataFrame.write_ndjson,
    "a.csv": pl.DataFrame.write_csv,
    "a.TSV": lambda frame, path: frame.write_csv(path, separator="\t"),
    "a.csv.gz": lambda frame, path: path.write_bytes(gzip.compress(frame.write_csv().encode())),
    "a.xlsx": pl.DataFrame.write_excel,
}


def read(source, columns=LONG, rows=7, **options):
    """The rows, after checking that batches give the same ones, or fail as well."""
    format = Format(**options)
    try:
        whole = read_files(source, columns, format)
    except FastcvError:
        with pytest.raises(FastcvError):
            list(file_batches(source, columns, format, rows))
        raise
    batches = list(file_batches(source, columns, format, rows))
    assert all(0 < batch.height <= 1.25 * rows for batch in batches)
    assert_frame_equal(pl.concat(batches), whole, check_exact=True)
    return whole


@pytest.fixture
def save(tmp_path):
    def save(content, name="a.csv"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, pl.DataFrame):
            WRITERS.get(name, WRITERS["a.csv" if ".csv" in name else "a.parquet"])(content, path)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    def workbook(**sheets):
        import xlsxwriter

        with xlsxwriter.Workbook(tmp_path / "a.xlsx", {"default_date_format": "d/m/yy"}) as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for index, row in enumerate(rows):
                    sheet.write_row(index, 1, row)
        return tmp_path / "a.xlsx"

    return workbook


def expected(name):
    return EXPECTED.filter(file=name).drop("file")


@pytest.mark.parametrize("name", sorted(set(EXPECTED["file"]) - set(REFUSED)))
def test_saved_files(name):
    assert_frame_equal(read(SAVED / name), expected(name), check_exact=True)


@pytest.mark.parametrize("name", REFUSED)
def test_ambiguous_and_damaged_files_name_the_cause(name):
    with pytest.raises(FastcvError, match=REFUSED[name]):
        read(SAVED / name)


def test_options_settle_what_is_ambiguous(save):
    dots, year = "thousands_dots_only.csv", "mdy_one_year.csv"
    assert read(SAVED / dots, decimal=",").equals(expected(dots))
    assert read(SAVED / year, date_format="%m/%d/%Y").equals(expected(year))
    russian = save("unique_id,ds,y\nМосква,1,2\n".encode("cp1251"))
    assert read(russian, encoding="cp1251").rows() == [("Москва", 1, 2)]
    for encoding in ("utf-8", "klingon"):
        with pytest.raises(FastcvError, match=f"encoding='{encoding}'"):
            read(russian, encoding=encoding)


@pytest.mark.parametrize("name", WRITERS)
def test_formats(save, name, monkeypatch):
    path = save(PANEL.with_columns(note=pl.lit("x")).rename({"y": " Y"}), name)
    assert_frame_equal(read(path), PANEL)
    assert estimated_rows(path) > 0
    monkeypatch.setattr(sys, "stdin", SimpleNamespace(buffer=io.BytesIO(path.read_bytes())))
    assert estimated_rows("-") == 0
    assert_frame_equal(read_files("-", LONG, Format()), PANEL)


@pytest.mark.parametrize("name", [name for name in WRITERS if name not in ("a.csv", "a.TSV")])
def test_cut_files(save, name):
    data = save(PANEL, name).read_bytes()
    with pytest.raises(FastcvError, match="damaged or cut short"):
        read(save(data[: len(data) * 2 // 3], name))


@pytest.mark.parametrize("name", WRITERS)
def test_empty_files(save, name):
    with pytest.raises(FastcvError, match=r"no rows|is empty"):
        read(save(PANEL.clear(), name))
    with pytest.raises(FastcvError, match="is empty"):
        read(save(b"", name))


def test_arrow_stream_of_many_batches_with_a_dictionary(tmp_path):
    import pyarrow as pa

    table = PANEL.to_arrow()
    table = table.set_column(0, "unique_id", table[0].cast(pa.string()).dictionary_encode())
    with pa.ipc.new_stream(tmp_path / "a", table.schema) as writer:
        writer.write_table(table, max_chunksize=6)
    assert read(tmp_path / "a").rows() == PANEL.rows()


@pytest.mark.parametrize(
    "text",
    [
        "unique_id,ds,y\ra b,1,2.5\rc,2,3\r",
        'Unique ID|ds|y|\n"a b"|1|2.5|\n   \nc|2|3|\n|||',
        'y, ds, unique_id\n2.5, 1, "a b"\n3, 2, "c" \n',
        'Sales, "2015\n\nunique_id;ds;y\na b;1;2,5\nc;2;3',
        'unique_id,"long\nnote",ds,y\n a b ,"x\n""y"",",1,2.5\nc,,2,3\n',
        'unique_id,ds,y,size\na b,1,2.5,12" x\nc,2,3,\n',
        'unique_id   ds  y\n"a b"  1  2.5\n  c  2  3 \n',
        '"","unique_id","ds","y"\n"1","a b",1,2.5\n"","","",""\n"2","c",2,3\n',
        "\ufeffunique_id,ds,y\na b\u00a0,1,2.5,\nc,2,3,\n",
    ],
)
def test_dialects(save, text):
    assert read(save(text), rows=1).rows() == [("a b", 1, 2.5), ("c", 2, 3)]


@pytest.mark.parametrize(
    ("last", "name"), [("Köln".encode("cp1252"), "Köln"), (b'12" pizza', '12" pizza')]
)
def test_surprises_far_down_a_file(save, last, name):
    text = "unique_id,ds,y\n" + "".join(f"north,{row},1.5\n" for row in range(9000))
    frame = read(save(text.encode() + last + b",9000,2\n"), rows=2000)
    assert frame["ds"].to_list() == list(range(9001))
    assert frame.row(-1) == (name, 9000, 2)


def test_accents_in_two_forms_are_one_id(save):
    path = save("unique_id,ds,y\ncafé,1,1\ncafe\u0301,2,1\n")
    assert read(path)["unique_id"].to_list() == ["café", "café"]


def test_thousands_in_a_comma_separated_file(save):
    assert read(save('ds,y\n1,987\n2,"1,234"\n'))["y"].to_list() == [987, 1234]
    assert read(save("ds,y\n1,1.234\n"))["y"].to_list() == [1.234]
    with pytest.raises(FastcvError, match="decimal="):
        read(save('ds,y\n1,"1,789"\n2,"1,799"\n'))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Title\nday;units\n1;2,5\n", "no column 'ds' or 'y' .* It has 'day', 'units'"),
        ("ds,Y,Y\n1,2,3\n", "'Y' and 'Y' .* both match 'y'"),
        ('ds,y,note\n1,2,"a\nb"\n\n2,lots,\n', "'lots' in line 5 of"),
        ("unique_id,ds,y\na,1,2\n ,2,3\n", "'unique_id' is empty in 1 row, first in line 3"),
        ("unique_id,ds,y\na,1,2\nTotal,,2\n", "'ds' is empty in 1 row, first in line 3"),
        ("ds,y\n2015-01-01,2\n2015-01-32,3\n", "'2015-01-32' in line 3"),
        ("ds,y,note\n1,1,234.5,x\n", "more fields .* line 2"),
        ('ds,y,note\n1,2,x\n2,3,"x\n3,4,x\n', "quotation mark in line 3"),
        ("ds,y\n,\n\n", "no rows"),
        ("\n\n", "is empty"),
    ],
)
def test_faults_are_located(save, text, message):
    path = save(text)
    with pytest.raises(FastcvError, match=message):
        read(path)
    with pytest.raises(FastcvError, match=message):
        list(file_batches(path, LONG, Format(), 1))


def test_an_exact_header_wins(save):
    assert read(save("Y,ds,y\n1,2,3\n")).rows() == [(2, 3)]


def test_bad_paths(tmp_path):
    for source, message in [
        (tmp_path / "a.csv", "no file or folder"),
        (tmp_path / "*.csv", "Found no"),
        (tmp_path, "Found no"),
        ([], "empty"),
        ("s3://bucket/a.csv", "local files only"),
    ]:
        with pytest.raises(FastcvError, match=message):
            read(source)
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(FastcvError, match="Delta table"):
        read(tmp_path)


@pytest.mark.parametrize("suffix", ["parquet", "csv"])
@pytest.mark.parametrize("key", ["unique_id", "ds"])
def test_hive_and_spark_folders(save, tmp_path, key, suffix):
    for (value,), part in PANEL.group_by(key):
        save(part.drop(key), f"out [1]/{key}={value}/part-0.{suffix}")
        save(b"", f"out [1]/{key}={value}/part-1.{suffix}")
    for litter in ("_SUCCESS", f".part-0.{suffix}.crc", f"_temporary/0/a.{suffix}", "README.txt"):
        save(b"litter", f"out [1]/{litter}")
    for source in (tmp_path / "out [1]", tmp_path / f"out [1]/**/*.{suffix}"):
        assert_frame_equal(read(source).sort("unique_id", "ds"), PANEL)


def test_conventions_are_settled_across_files(save):
    first = save("ds;y\n01/02/2015;1.001\n02/02/2015;1.002\n", "1.csv")
    second = save("y;ds\n2,5;13/02/2015\n", "2.csv")
    assert read([first, second, first]).rows() == [
        (date(2015, 2, 1), 1001),
        (date(2015, 2, 2), 1002),
        (date(2015, 2, 13), 2.5),
    ]


def test_files_must_agree(save):
    with pytest.raises(FastcvError, match=r"'unique_id' is in .*1\.csv but not in .*2\.csv"):
        read([save(PANEL, "1.csv"), save(PANEL.drop("unique_id"), "2.csv")])
    with pytest.raises(FastcvError, match=r"'ds' is Date in .* but Int64 in"):
        read([save(PANEL, "1.parquet"), save(PANEL.cast({"ds": pl.Int64}), "2.parquet")])


def test_typed_ids_keep_their_type_and_types_widen(save):
    narrow = pl.DataFrame({"unique_id": [7], "ds": [1], "y": [2]}).cast(pl.Int16)
    assert read(save(narrow, "1.parquet")).dtypes[0] == pl.Int16
    wide = pl.DataFrame({"unique_id": [70_000], "ds": [2], "y": [2.5]})
    paths = [save(narrow, "1.parquet"), save(wide, "2.parquet")]
    assert read(paths, rows=1).rows() == [(7, 1, 2), (70_000, 2, 2.5)]
    assert estimated_rows(paths) == 2


def test_wide_tables(save):
    path = save("Sales\n\nID;name;2015-01;2015-02;2015-03;\n01;Tea;1,5;2\n02;;1.000;NA;;\n")
    assert read(path, WIDE, rows=1).to_dict(as_series=False) == {
        "id": ["01", "02"],
        "name": ["Tea", None],
        "2015-01": [1.5, 1000],
        "2015-02": [2, None],
        "2015-03": [None, None],
    }
    assert read(path, Columns(rest=True)).columns == ["ID", "name", "2015-01", "2015-02", "2015-03"]
    with pytest.raises(FastcvError, match=r"'1' has 1 value .* 'x' in line 2"):
        read(save("id,1\na,x\nb,2\n"), WIDE, rows=1)


def test_wide_tables_with_no_names_to_go_by(save):
    anything = Columns(rest=True)
    frame = read(save("Sales, net\na;b;c\n1,5;2,5;3,5\n"), anything)
    assert frame.to_dicts() == [{"a": 1.5, "b": 2.5, "c": 3.5}]
    frame = read(save(",,2015,,2017\n,tea,1,2,3\n"), anything)
    assert frame.to_dicts() == [
        {"unnamed column 2": "tea", "2015": 1, "unnamed column 4": 2, "2017": 3}
    ]


def test_forecast_tables(save):
    columns = Columns(times=("ds", "cutoff"), optional=frozenset({"cutoff"}), rest=True)
    path = save("cutoff,ds,h,Mine,Mine-lo-80\n12/01/2015,13/01/2015,1,2.5,2\n,14/01/2015,,3,\n")
    frame = read(path, columns)
    assert frame.columns == ["ds", "cutoff", "h", "Mine", "Mine-lo-80"]
    assert frame.rows() == [
        (date(2015, 1, 13), date(2015, 1, 12), 1, 2.5, 2),
        (date(2015, 1, 14), None, None, 3, None),
    ]


def test_workbook_cells(workbook):
    rows = [
        [],
        ["Sales"],
        ["unique_id", "DS", "y"],
        [7, datetime(2015, 1, 13), 1.234e-12],
        [],
        ["007", "14/01/2015", 1.001],
        ["NA", datetime(2015, 1, 15), "1.001,5"],
        [1.5, datetime(2015, 1, 16), -6779547060.561772],
        [1.5, datetime(2015, 1, 17), 0],
    ]
    assert read(workbook(Notes=[["Read me"]], Blank=[], Data=rows)).rows() == [
        ("7", date(2015, 1, 13), 1.234e-12),
        ("007", date(2015, 1, 14), 1.001),
        ("NA", date(2015, 1, 15), 1001.5),
        ("1.5", date(2015, 1, 16), -6779547060.561772),
        ("1.5", date(2015, 1, 17), 0),
    ]
    with pytest.raises(FastcvError, match="'lots' in row 10 of sheet 'Data'"):
        read(workbook(Data=[*rows, ["a", "18/01/2015", "lots"]]))
    with pytest.raises(FastcvError, match="'true' in row 10"):
        read(workbook(Data=[*rows, ["a", "18/01/2015", True]]))


def test_workbook_sheets(workbook):
    path = workbook(Old=[["ds", "y"], [1, 2]], New=[["ds", "y"], [3, 4]])
    assert read(path, sheet="new").rows() == [(3, 4)]
    with pytest.raises(FastcvError, match=r"'Old', 'New'.*sheet="):
        read(path)
    with pytest.raises(FastcvError, match="no sheet 'Next'"):
        read(path, sheet="Next")


def test_wide_workbook(workbook):
    path = workbook(Data=[["id", datetime(2015, 1, 1), datetime(2015, 2, 1)], ["a", 1, 2.5]])
    assert read(path, WIDE).to_dicts() == [{"id": "a", "2015-01-01": 1, "2015-02-01": 2.5}]


@pytest.mark.skipif(not SHARED.exists(), reason="the real panels may not be copied here")
def test_real_panels():
    columns = Columns(("geography", "type"), ("date",))
    old = read(SHARED / "avocado_2015_2020.csv", columns, rows=10_000)
    assert (old.height, old.row(0)) == (33_045, ("Albany", "conventional", date(2015, 1, 4)))
    new = read(SHARED / "avocado_2020_2023.csv", columns, rows=10_000)
    assert new["date"][0] == date(2023, 5, 21)
    hourly = read(SHARED / "m4" / "hourly_train.csv", Columns(("V1",), rest=True), rows=300)
    assert hourly.shape == (414, 961)
    assert hourly.row(0)[:2] + hourly.row(0)[-1:] == ("H1", 605, None)


@pytest.mark.parametrize("late", ["7.5", "NA", "", '"1,007.5"', " 7.5", "n/a", "$7.5"])
def test_a_long_file_is_read_by_the_same_rules_to_its_end(tmp_path, late, monkeypatch):
    monkeypatch.setattr("fastcv.io.dates.SLICE_ROWS", 100)
    lines = [
        f"{name},{date(2020, 1, 1) + timedelta(k)},{k}.25"
        for name in ("b ", "007")
        for k in range(3000)
    ]
    lines[-2] = f"{lines[-2].rpartition(',')[0]},{late}"
    (path := tmp_path / "long.csv").write_text("\n".join(["unique_id,ds,y", *lines]))
    rows = fastcv.Panel(path).to_frame()
    value = 1007.5 if "," in late else 7.5 if "7" in late else None
    assert rows[2998:3001].rows() == [
        ("007", date(2028, 3, 17), value),
        ("007", date(2028, 3, 18), 2999.25),
        ("b", date(2020, 1, 1), 0.25),
    ]
    path.write_text(path.read_text() + "x")
    with pytest.raises(FastcvError, match="line 6,001"):
        fastcv.Panel(path)
