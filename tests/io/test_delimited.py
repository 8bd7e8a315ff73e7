"""Text files as people save them."""

from datetime import date, timedelta
from pathlib import Path

import polars as pl
import pytest
from file_cases import LONG, WIDE, read
from polars.testing import assert_frame_equal

import fastcv
from fastcv.errors import FastcvError
from fastcv.io.files import file_batches
from fastcv.io.options import Columns, Format

SAVED = Path(__file__).parents[1] / "data" / "files"
SHARED = Path(__file__).parents[3] / "shared" / "data"
EXPECTED = pl.read_csv(
    SAVED / "expected.csv", schema_overrides={"unique_id": pl.String, "ds": pl.Date}
)
REFUSED = {
    "thousands_dots_only.csv": r"'1\.001' in line 2 .*decimal=",
    "footer_note.csv": "'ds' is empty .* line 32",
    "extra_field.csv": "more fields .* line 31",
    "mdy_one_year.csv": "date_format='%m/%d/%Y'",
}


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


def spark_quoted(text):
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def standard_quoted(text):
    return '"' + text.replace('"', '""') + '"'


@pytest.mark.parametrize("before", [0, 9000])
@pytest.mark.parametrize("quote", [spark_quoted, standard_quoted])
@pytest.mark.parametrize("text", ['TV 32" black', 'TV 32"', '"a",b', 'C:\\"x\\', 'a\n"b'])
@pytest.mark.parametrize("column", ["unique_id", "note"])
def test_quotes_inside_quotes(save, before, quote, text, column):
    rows = [{"unique_id": "a", "note": "b"}] * before + [{"unique_id": "c", "note": "d"}] * 4
    rows[-4] = rows[-2] = rows[-1] | {column: text}
    lines = [f"{quote(r['unique_id'])},{quote(r['note'])},{n},1\n" for n, r in enumerate(rows)]
    frame = read(save("unique_id,note,ds,y\n" + "".join(lines)), rows=2000)
    assert frame.rows() == [(row["unique_id"], n, 1) for n, row in enumerate(rows)]


def test_stray_quotes_do_not_swallow_rows(save):
    with pytest.raises(FastcvError, match="quotation mark in line 2"):
        read(save('ds,note,y\n1,"a,1\n2,b,2\n3,"c,3\n4,d,4\n'))


def test_spaces_inside_quotes_are_kept(save):
    path = save('ds, unique_id, y\n1, "a, ""x"" , b" , 1\n1, "a, ""x"", b", 2\n')
    assert read(path)["unique_id"].to_list() == ['a, "x" , b', 'a, "x", b']


@pytest.mark.parametrize("count", [5, 400])
def test_western_ids_are_read_and_others_ask(save, count):
    def saved(name, encoding):
        rows = "".join(f"{name},{day},{day * 37.25}\n" for day in range(count))
        return save(f"unique_id,ds,y\n{rows}".encode(encoding))

    for name in ("Coca-Cola®", "AÇÚCAR", "Crème brûlée", "Größe 5°"):
        assert set(read(saved(name, "cp1252"), rows=100)["unique_id"]) == {name}
    with pytest.raises(FastcvError, match="encoding="):
        read(path := saved("Москва", "cp1251"))
    assert set(read(path, rows=100, encoding="cp1251")["unique_id"]) == {"Москва"}


@pytest.mark.parametrize("place", [0, 700, 1999])
@pytest.mark.parametrize("columns", ["ds,y", "ds,y,note"])
def test_a_spare_field_is_found_anywhere_in_a_long_file(tmp_path, columns, place):
    lines = [f"{day},{day}.5" + ",ok" * columns.endswith("note") for day in range(2000)]
    path, own = tmp_path / "long.csv", lines[place]
    lines[place] = own + ","
    path.write_text("\n".join([columns, *lines]))
    assert read(path)["y"].to_list() == [day + 0.5 for day in range(2000)]
    lines[place] = own + ",7"
    path.write_text("\n".join([columns, *lines]))
    with pytest.raises(FastcvError, match=f"more fields .* line {place + 2:,} "):
        read(path)
