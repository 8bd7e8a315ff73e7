"""The ways that times and series are written, in frames and files, whole and under a budget."""

import contextlib
import random
from datetime import date, datetime

import polars as pl
import pytest
from calendars import days, hours, months, panel_on
from polars.testing import assert_frame_equal

import fastcv as fc
from fastcv.cli import main
from fastcv.io.days import read_day
from fastcv.io.headers import match_columns
from fastcv.io.options import Columns, Format
from fastcv.io.times import as_times

NAMES = [f"s{k:02}" for k in range(20)]
DAY, WEEKS, MONTHS = days(date(2021, 12, 1), 70), days(date(2019, 12, 30), 105, 7), months(36)
QUARTERS = months(12 * 78, year=1947)[::3]


def quarter(day):
    return (day.month + 2) // 3


# The stamps, how one is written, and the date_format that it needs.
WRITINGS = {
    "20211201": (DAY, lambda d: int(f"{d:%Y%m%d}"), None),
    "20211201.0": (DAY, lambda d: float(f"{d:%Y%m%d}"), None),
    "1122021": (DAY, lambda d: int(f"{d:%d%m%Y}"), "%d%m%Y"),
    "211201": (DAY, lambda d: int(f"{d:%y%m%d}"), "%y%m%d"),
    "44531": (DAY, lambda d: (d - date(1899, 12, 30)).days, "excel"),
    "44531.04": (
        list(hours(datetime(2021, 12, 1), 60)),
        lambda t: (t - datetime(1899, 12, 30)).total_seconds() / 86_400,
        "excel",
    ),
    "01/12/2021": (DAY, lambda d: f"{d:%d/%m/%Y}", None),
    "202001 as weeks": (WEEKS, lambda d: int(f"{d:%G%V}"), None),
    "202001 by format": (WEEKS, lambda d: int(f"{d:%G%V}"), "%G%V"),
    "2020-01 as weeks": (WEEKS, lambda d: f"{d:%G-%V}", None),
    "2020-W01": (WEEKS, lambda d: f"{d:%G-W%V}", None),
    "202101": (MONTHS, lambda d: int(f"{d:%Y%m}"), None),
    "2021.0833": (MONTHS, lambda d: round(d.year + (d.month - 1) / 12, 4), None),
    "1947.25": (QUARTERS, lambda d: d.year + (d.month - 1) / 12, None),
    "19471": (QUARTERS, lambda d: d.year * 10 + quarter(d), None),
    "1/1/47": (QUARTERS, lambda d: f"{d.month}/1/{d:%y}", None),
    "1/1/47 by format": (QUARTERS, lambda d: f"{d.month}/1/{d:%y}", "%m/%d/%y"),
    "Jan-47": (QUARTERS, lambda d: f"{d:%b-%y}", None),
    "1947:Q1": (QUARTERS, lambda d: f"{d.year}:Q{quarter(d)}", None),
    "FY47 Q1": (QUARTERS, lambda d: f"FY{d:%y} Q{quarter(d)}", None),
    "Q1 FY1947": (QUARTERS, lambda d: f"Q{quarter(d)} FY{d.year}", None),
}


@pytest.fixture(params=["frame", "parquet", "csv"])
def saved(request, tmp_path):
    def saved(frame, name="data"):
        if request.param == "frame":
            return frame
        getattr(frame, f"write_{request.param}")(path := tmp_path / f"{name}.{request.param}")
        return path

    return saved


@pytest.fixture(params=[None, "50kB"])
def memory(request):
    return request.param


@pytest.mark.parametrize("name", WRITINGS)
def test_one_reading_holds_for_data_log_and_cutoffs(name, saved, memory):
    stamps, write, pattern = WRITINGS[name]
    expected = panel_on(stamps, NAMES[: 900 // len(stamps) + 1])
    data = expected.with_columns(ds=pl.Series([write(stamp) for stamp in expected["ds"]]))
    panel = fc.Panel(saved(data), date_format=pattern, memory=memory)
    assert_frame_equal(panel.to_frame(), expected)
    assert panel.notices == []
    cut = fc.predict(panel, fc.CV(cutoffs=[write(stamps[4])]), models=fc.Naive())
    assert cut["cutoff", "naive"].row(0) == (stamps[4], 4)
    log = data[4:7].rename({"y": "perfect"})  # by themselves, these may be read otherwise
    assert fc.score(panel, saved(log, "log"), h=1)["n", "mae"].row(0) == (3, 0)


@pytest.mark.parametrize("bad", [99991231, -1, 0, 20200230, 19000101])
def test_one_bad_key_is_named(bad, saved, memory):
    data = panel_on([int(f"{day:%Y%m%d}") for day in DAY], NAMES)
    source = saved(pl.concat([data.head(1).with_columns(ds=pl.lit(bad, pl.Int64)), data]))
    with pytest.raises(fc.FastcvError, match=f"cannot be read as a time, first '?{bad}"):
        fc.Panel(source, memory=memory)


def test_a_thirteenth_month_is_no_week():
    keys = [year * 100 + period for year in (2021, 2022, 2023) for period in range(1, 14)]
    for times in (keys, [f"{key // 100}-{key % 100:02}" for key in keys]):
        with pytest.raises(fc.FastcvError, match=r"2021-?13"):
            fc.Panel(panel_on(times))
    counted = fc.Panel(panel_on(keys), date_format="integer", gaps="ignore")
    assert counted.to_frame()["ds"].to_list() == keys * 2


def test_many_keys_with_a_rare_one():
    expected = pl.concat([panel_on(DAY[1:], [f"{k:03}" for k in range(900)]), panel_on(DAY, "z")])
    data = expected.with_columns(pl.col("ds").dt.strftime("%Y%m%d").cast(pl.Int32))
    assert_frame_equal(fc.Panel(data).to_frame(), expected)


DS = pl.col("ds").dt
PARTS = {
    "months": (MONTHS, {"year": DS.year(), "month": DS.month()}),
    "names of months": (MONTHS, {"Jahr": DS.year(), "x": DS.strftime("%b")}),
    "floats": (MONTHS, {"yr": DS.year() * 1.0, "mo": DS.month() * 1.0}),
    "quarters": (QUARTERS[-30:], {"FiscalYear": DS.year(), "FiscalQtr": DS.quarter()}),
    "Q1": (QUARTERS[-30:], {"fy": DS.strftime("FY%y"), "x": "Q" + DS.quarter().cast(str)}),
    "weeks": (WEEKS, {"year": DS.iso_year(), "week_no": DS.week()}),
    "days": (DAY, {"a": DS.year(), "b": DS.month(), "c": DS.day()}),
}


@pytest.mark.parametrize("name", PARTS)
def test_a_period_in_several_columns(name, saved, memory):
    stamps, parts = PARTS[name]
    expected = panel_on(stamps, NAMES)
    panel = fc.Panel(
        saved(expected.with_columns(**parts).drop("ds")), time=list(parts), memory=memory
    )
    assert_frame_equal(panel.to_frame(), expected)


def test_parts_that_name_no_period():
    data = pl.DataFrame({"year": 2024, "period": [1, 2, 3, 4], "y": 1})
    with pytest.raises(fc.FastcvError, match='freq="1q"'):
        fc.Panel(data, time=["year", "period"])
    assert fc.Panel(data, time=["year", "period"], freq="1q").to_frame()["ds"][3] == date(
        2024, 10, 1
    )
    with pytest.raises(fc.FastcvError, match="no period in 1 row, first 2024, 13"):
        fc.Panel(data.with_columns(month=pl.col("period") + 9), time=["year", "month"])


def test_a_column_for_each_series(saved, memory):
    data = panel_on(DAY, NAMES).select("unique_id", "ds", VTI="y", TSLA=-pl.col("y").cast(int))
    panel = fc.Panel(saved(data), value=["VTI", "TSLA"], memory=memory)
    long = data.unpivot(index=["unique_id", "ds"], variable_name="series", value_name="y")
    expected = long.select("unique_id", "series", "ds", "y").sort("unique_id", "series", "ds")
    assert_frame_equal(panel.to_frame(), expected)
    assert fc.score(panel, expected.rename({"y": "m"}), h=1, by="series")["mae"].to_list() == [0, 0]


@pytest.mark.parametrize("header", ["d_{}", "Week {}", "sales_2024_{}", "{}"])
def test_wide_headers_in_text_order(header, saved):
    wide = pl.DataFrame({header.format(k): [k] for k in sorted(range(1, 13), key=str)})
    found = fc.Panel.from_wide(saved(wide.with_columns(unique_id=pl.lit("a")))).to_frame()
    assert found["ds"].to_list() == found["y"].to_list() == list(range(1, 13))


@pytest.mark.parametrize("times", [[f"Q{q} 2024" for q in (1, 2, 3, 4)], [2021, 2022, 2023, 2024]])
@pytest.mark.parametrize("names", [["Quarter", "Subscribers"], ["Subscribers", "Quarter"]])
def test_two_columns_need_no_names(times, names, saved, memory):
    data = pl.DataFrame({"Quarter": times, "Subscribers": [5, 9, 7, 20]}).select(names)
    found = fc.Panel(saved(data), memory=memory).to_frame()
    assert found.columns == ["Quarter", "Subscribers"]
    assert found["Subscribers"].to_list() == [5, 9, 7, 20]


def test_two_columns_that_read_either_way():
    with pytest.raises(fc.FastcvError, match="time= and value="):
        fc.Panel(pl.DataFrame({"a": [1, 2, 3], "b": [2, 4, 6]}))


def test_the_command(tmp_path, capfd):
    prices = str(tmp_path / "prices.csv")
    pl.DataFrame({"Date": DAY, "TSLA": range(70), "VTI": 2.5}).write_csv(prices)
    for ids in ([], ["--id", "Date"]):
        assert main(["evaluate", prices, "--wide", *ids]) == 2
        assert "--time, --value" in capfd.readouterr().err
    named = ["predict", prices, "--time", "Date", "--value", "TSLA", "--value", "VTI"]
    assert main([*named, "--future", "1", "--freq", "MS", "--resample", "last"]) == 0
    found = pl.read_csv(capfd.readouterr().out.encode())
    assert found["series", "Date", "naive"].rows() == [
        ("TSLA", "2022-02-01", 61),
        ("VTI", "2022-02-01", 2.5),
    ]
    for twice in (["--freq", "1d"], ["--future", "1"], ["-o", "a.csv"], ["--gaps", "zero"]):
        with pytest.raises(SystemExit, match="2"):
            main([*named, *twice, *twice])
        assert "is given twice" in capfd.readouterr().err


PIECES = [
    *(
        "2024",
        "24",
        "0",
        "00",
        "1",
        "13",
        "53",
        "99",
        "9999",
        "0000",
        "20240230",
        "202453",
        "1949.25",
    ),
    *(
        "9" * 25,
        "٣",
        "²",
        "Q",
        "W",
        "H",
        "FY",
        "Jan",
        "mai",
        "T",
        "Z",
        "pm",
        "+01:00",
        "24:00",
        "12:30",
    ),
    *("-", "/", ".", ",", ":", " ", "_", "%", "", "\0", "é"),
]
PATTERNS = [None] * 6 + ["excel", "integer", "%G%V", "%Y%q", "%d/%m/%y", "%s", "%Y %H", "%", "%Y%Y"]
NUMBERS = [
    0,
    -1,
    2**62,
    202401,
    202453,
    202400,
    20240101,
    20241,
    1949.25,
    1e300,
    float("inf"),
    None,
]


@pytest.mark.parametrize("seed", range(4))
def test_any_text_gives_a_result_or_our_error(seed):
    rng = random.Random(seed)
    for _ in range(60):
        shape = rng.choices(PIECES, k=rng.randint(1, 5))
        texts = [
            "".join(rng.choice([p, p, p, rng.choice(PIECES)]) for p in shape) for _ in range(4)
        ]
        numbers = pl.Series(rng.choices(NUMBERS, k=3), dtype=pl.Float64)
        format = Format(rng.choice(PATTERNS))
        assert all(isinstance(read_day(text, "dmy"), date | None) for text in texts)
        for column in (pl.Series(texts), numbers, numbers.cast(pl.Int64, strict=False)):
            with contextlib.suppress(fc.FastcvError):
                assert len(as_times(column, format)) == len(column)
        with contextlib.suppress(fc.FastcvError):
            assert len(match_columns(texts, Columns((texts[0],), rest=True), "a file")) == 4
        with contextlib.suppress(fc.FastcvError):
            assert len(fc.Panel.from_wide(pl.DataFrame({f"{t} ": [1.0] for t in texts}))) == 1
        with contextlib.suppress(fc.FastcvError):
            assert len(fc.Panel(panel_on(DAY), freq=texts[0])) == 2
