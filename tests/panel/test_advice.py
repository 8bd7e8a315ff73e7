"""What an error advises leads to the right panel."""

from datetime import date, datetime

import polars as pl
import pytest
from calendars import AUTUMN_HOURS, days, hours, months, panel_on

import fastcv as fc

FORTNIGHT = panel_on(days(date(2024, 1, 1), 14), "a")
SLIP = panel_on([*days(date(2024, 1, 1), 13), date(2026, 1, 1)], "a")
RETAIL_WEEKS = [
    year * 100 + week for year in (2023, 2024) for week in range(1, 53 + (year == 2023))
]
SPARSE_SECONDS = panel_on([datetime(2021, 1, 1), datetime(2023, 12, 31, 23, 59, 59)], "a")
WEEKLY = {"freq": "1w", "resample": "sum"}
# The data, the options that fail, words of the advice, the options that follow it, and the values.
CASES = [
    (FORTNIGHT, {"resample": "sum"}, "Add freq=", WEEKLY, [21, 70]),
    (FORTNIGHT, {**WEEKLY, "duplicates": "sum"}, "leave out duplicates=", WEEKLY, [21, 70]),
    (FORTNIGHT, {**WEEKLY, "freq": "1mo"}, "shorter freq=", WEEKLY, [21, 70]),
    (FORTNIGHT, {"timezone": "Asia/Tokyo"}, "Leave it out", {}, range(14)),
    (FORTNIGHT, {"freq": "4-4-5"}, "calendar= instead", {"calendar": FORTNIGHT["ds"]}, range(14)),
    (FORTNIGHT, {"calendar": months(60)}, 'gaps="ignore"', {"gaps": "ignore"}, range(14)),
    (SLIP, {"gaps": "zero"}, 'leave out gaps="zero"', {}, range(14)),
    (
        panel_on(RETAIL_WEEKS, "a"),
        {},
        "202353.*date_format='integer', and gaps=\"ignore\"",
        {"date_format": "integer", "gaps": "ignore"},
        range(105),
    ),
    (
        panel_on(hours(datetime(2024, 1, 1), 9), "a"),
        {"timezone": "Paris"},
        '"Europe/Paris"',
        {"timezone": "Europe/Paris"},
        range(9),
    ),
    (
        SPARSE_SECONDS,
        {"freq": "1s", "resample": "sum"},
        "longer freq=",
        {"freq": "1y", "resample": "sum"},
        [0, 1],
    ),
]


@pytest.mark.parametrize(("data", "failing", "advice", "mended", "values"), CASES)
def test_other_options(data, failing, advice, mended, values):
    with pytest.raises(fc.FastcvError, match=advice):
        fc.Panel(data, **failing)
    assert fc.Panel(data, **mended).to_frame()["y"].drop_nulls().to_list() == list(values)


def test_rows_of_zero_vouch_for_a_long_silence():
    zeros = panel_on(months(23, year=2024)[1:], "a").with_columns(y=0.0)
    assert fc.Panel(pl.concat([SLIP, zeros]), gaps="zero").to_frame().height == 732


def test_shuffled_hours_in_utc():
    data = panel_on(AUTUMN_HOURS.dt.convert_time_zone("UTC"), "a")
    panel = fc.Panel(data.sample(fraction=1, shuffle=True, seed=0), timezone="Europe/Paris")
    assert panel.to_frame().equals(panel_on(AUTUMN_HOURS, "a"))
