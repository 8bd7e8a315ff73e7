"""Dates and numbers written as text."""

from datetime import UTC, date, datetime, timedelta

import numpy as np
import polars as pl
import pytest

from fastcv.errors import FastcvError
from fastcv.io.dates import parse_times
from fastcv.io.numbers import parse_numbers
from fastcv.io.options import Format
from fastcv.io.times import as_times


def times(*texts, **options):
    return parse_times(pl.Series("ds", texts, dtype=pl.String), Format(**options)).to_list()


def integer_dates(column):
    return as_times(column, Format())


def numbers(*texts, **options):
    return parse_numbers(pl.Series("y", texts, dtype=pl.String), Format(**options)).to_list()


@pytest.mark.parametrize(
    "text",
    [
        *("2015-03-24", " 2015-3-24 ", "2015/03/24", "2015.03.24", "20150324", "2015-Mar-24"),
        *("24/03/2015", "3/24/2015", "24.03.2015", "24. 3. 2015", "24-Mar-15", "24MAR2015"),
        *("24 March 2015", "March 24th, 2015", "Tuesday, March 24, 2015", "24. März 2015"),
        *("24 de marzo de 2015", "2015年3月24日", "2015-W13-2", "2015-03-24 00:00:00"),
        *("2015-03-24T00:00:00.000", "3/24/2015 12:00:00 AM", "24MAR2015:00:00:00"),
    ],
)
def test_days(text):
    assert times(text, None, "") == [date(2015, 3, 24), None, None]


@pytest.mark.parametrize(
    "text",
    [
        *("2015-07", "2015/7", "07/2015", "201507", "2015M07", "Jul 2015", "July 2015", "Jul-15"),
        *("2015 Jul", "2015 Q3", "2015Q3", "2015-q3", "Q3 2015", "Q3-15", "3Q15", "2015 H2"),
    ],
)
def test_periods_are_dated_by_their_first_day(text):
    assert times(text) == [date(2015, 7, 1)]


def test_every_month_name():
    months = [date(2015, month, 1) for month in range(1, 13)]
    assert times(*(f"{month:%b %Y}" for month in months)) == months


def test_iso_weeks_start_on_monday():
    mondays = [date(2014, 12, 29), date(2015, 12, 28), date(2016, 1, 4)]
    assert times("2015-W01", "2015W53", "2016 W1") == mondays
    assert times("201501", "201553", "201601", date_format="%G%V") == mondays


@pytest.mark.parametrize(
    ("text", "clock"),
    [
        ("2015-03-24T13:05", (13, 5)),
        ("2015-03-24 13:05:09.25", (13, 5, 9, 250_000)),
        ("24.03.2015 13:05:09,123456", (13, 5, 9, 123_456)),
        ("3/24/2015 1:05 PM", (13, 5)),
        ("3/24/2015 12:05 am", (0, 5)),
        ("Mar 24, 2015, 12 p.m.", (12, 0)),
        ("201503241305", (13, 5)),
        ("20150324T130509", (13, 5, 9)),
    ],
)
def test_times_of_day(text, clock):
    assert times(text) == [datetime(2015, 3, 24, *clock)]


def test_offsets_across_daylight_saving_become_instants():
    start = datetime(2024, 3, 31, tzinfo=UTC)
    assert times(
        "2024-03-31T01:00:00+01:00",
        "2024-03-31 03:00:00+0200",
        "2024-03-31T02:00:00Z",
        "2024-03-30 23:30 -03:30",
        "2024-03-31 04:00:00 UTC",
        "2024-03-31 07:00:00+02",
    ) == [start + timedelta(hours=hour) for hour in range(6)]


@pytest.mark.parametrize("pattern", ["%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%m/%d/%y", "%y-%m-%d"])
def test_the_regular_grid_decides_the_order(pattern):
    days = [date(2015, 1, 4) + timedelta(weeks=week) for week in range(30)]
    months = [date(2015 + month // 12, month % 12 + 1, 1) for month in range(30)]
    for stamps in (days, months):
        assert times(*(stamp.strftime(pattern) for stamp in stamps)) == stamps


def test_two_regular_readings_ask_and_the_suggestion_works():
    texts = ["01/01/2015 06:00", "02/01/2015 06:00", "03/01/2015 06:00"]
    with pytest.raises(FastcvError, match=r"date_format='%d/%m/%Y'.*date_format='%m/%d/%Y'"):
        times(*texts)
    assert times(*texts, date_format="%m/%d/%Y")[1] == datetime(2015, 2, 1, 6)
    assert times(*texts, date_format="%d/%m/%Y %H:%M")[1] == datetime(2015, 1, 2, 6)


def test_two_digit_years():
    assert times("31-Dec-99", "31-Dec-00") == [date(1999, 12, 31), date(2000, 12, 31)]
    assert times("150104", date_format="%y%m%d") == [date(2015, 1, 4)]


@pytest.mark.parametrize(
    "bad", ["soon", "2015-02-30", "2015-01-06 25:00", "2015 Q5", "2015.5", "2015-01-06T00:00Z", "7"]
)
def test_an_unreadable_time_names_its_row(bad):
    with pytest.raises(FastcvError, match=f"'ds' has 1 value .* '{bad}' in row 2"):
        times("2015-01-04", "2015-01-05", bad)


@pytest.mark.parametrize("pattern", ["%d/%m/%Y", "%d/%m/%Y %H:%M", "%Q"])
def test_a_wrong_date_format_is_named(pattern):
    with pytest.raises(FastcvError, match="date_format="):
        times("04/01/15 10:00", date_format=pattern)


def test_plain_integers_stay_integers():
    assert times("3", " 1", "2.0", None, "-4") == [3, 1, 2, None, -4]
    assert times("2015", "2016") == [2015, 2016]
    with pytest.raises(FastcvError, match=r"'2\.5' in row 2"):
        times("1", "2", "2.5")


def test_spreadsheet_serial_days_on_request():
    assert times("42008") == [42008]
    assert times("42008", date_format="excel") == [date(2015, 1, 4)]


def test_integer_keys():
    days = integer_dates(pl.Series("ds", [20150131, None, 20150201], dtype=pl.Int32))
    assert (days.name, days.to_list()) == ("ds", [date(2015, 1, 31), None, date(2015, 2, 1)])
    months = integer_dates(pl.Series([201512, 201601]))
    assert months.to_list() == [date(2015, 12, 1), date(2016, 1, 1)]


@pytest.mark.parametrize(
    "counter",
    [range(0), range(5), range(201501, 201700), range(200001, 200010), range(20150101, 20150140)],
)
def test_counters_are_not_keys(counter):
    assert integer_dates(pl.Series(counter, dtype=pl.Int64)).to_list() == list(counter)


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *((text, 1234.5) for text in ("1234.5", "1,234.5", "1.234,5", "1234,5", "1'234.50")),
        *((text, 1234.5) for text in ("1\u202f234,5", " +1.2345E3 ", "$1,234.50", "1.234,50 €")),
        *((text, -12.5) for text in ("(12.5)", "12,5-", "−12.5", "-$12.50", "-12.5%")),
        *((text, 1234567) for text in ("1,234,567", "1.234.567", "12,34,567", "1 234 567")),
        *((text, None) for text in ("", " ", "NA", "n/a", "#N/A", "NULL", "-", None)),
        ("0.123", 0.123),
        ("0,123", 0.123),
        ("-inf", -np.inf),
    ],
)
def test_numbers(text, value):
    assert numbers(text, "7") == [value, 7]


def test_floats_come_back_exactly():
    values = np.random.default_rng(0).lognormal(0, 20, 500).tolist()
    assert numbers(*map(repr, values)) == values
    assert numbers(*(repr(value).replace(".", ",") for value in values)) == values


def test_one_late_value_settles_the_decimal_mark():
    assert numbers(*["1.001"] * 500, "2,5")[-2:] == [1001, 2.5]
    assert numbers(*["1.001"] * 500, "2.5")[-2:] == [1.001, 2.5]


def test_an_ambiguous_number_asks():
    with pytest.raises(FastcvError, match=r"'1,234' in row 1.*decimal="):
        numbers("5", "1,234")
    assert numbers("1,234", decimal=",") == [1.234]
    assert numbers("1,234", decimal=".") == [1234]
    with pytest.raises(FastcvError, match="decimal must be"):
        numbers("1", decimal="comma")


@pytest.mark.parametrize("bad", ["about 5", "1,5", "1.2.3", "12 5", "5 kg", "1,23.5", "5²"])
def test_text_among_numbers_names_its_row(bad):
    with pytest.raises(FastcvError, match=f"'y' has 1 value .* '{bad}' in row 2"):
        numbers("1.5", "2.5", bad)
