"""Every calendar, in every form and place, gives the same panel."""

import warnings
from datetime import date, datetime, timedelta
from itertools import cycle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from budgets import SMALL, assert_same_error, assert_same_panel
from calendars import (
    AUTUMN_HOURS,
    CALENDARS,
    NRF_YEARS,
    days,
    fiscal_months,
    hours,
    midnights_in_utc,
    months,
    panel_on,
)
from polars.testing import assert_frame_equal

import fastcv as fc

NAMES = [f"s{k:02}" for k in range(30)]


def next_stamps(panel, count):
    return fc.predict(panel, fc.Future(count), models=fc.Naive())["ds"].head(count).to_list()


@pytest.mark.parametrize(("name", "form"), list(zip(CALENDARS, cycle(["frame", "parquet", "csv"]))))
def test_a_calendar_is_found_kept_and_continued(name, form, tmp_path):
    freq, season, stamps = CALENDARS[name]
    whole = panel_on(stamps[:-3], NAMES)
    inside = pl.col("ds").is_between(pl.col("ds").min(), pl.col("ds").max(), closed="none")
    absent = inside & pl.Series(np.random.default_rng(0).random(whole.height) < 0.03)
    source = data = whole.filter(~absent).sample(fraction=1, shuffle=True, seed=0)
    if form != "frame":
        getattr(data, f"write_{form}")(source := tmp_path / f"data.{form}")
    expected = whole.with_columns(pl.when(~absent).then("y"))
    for memory in (None, "50kB"):
        panel = fc.Panel(source, memory=memory)
        assert (panel.freq, panel.period, panel.in_memory) == (freq, season, memory is None)
        assert_frame_equal(panel.to_frame().cast(expected.schema), expected)
        assert next_stamps(panel, 3) == list(stamps[-3:])
    scores = fc.evaluate(panel, fc.CV(init=1), models=fc.Naive(), by="cutoff")
    assert scores["cutoff"].cast(expected["ds"].dtype).to_list() == list(stamps[:-4])


@pytest.mark.parametrize("name", CALENDARS)
def test_ticks_number_the_periods(name):
    stamps = pl.Series(CALENDARS[name][2])
    data = pl.concat([panel_on(stamps, "a"), panel_on(stamps[5:], "b")])
    (block,) = fc.Panel(data).blocks()
    assert np.diff(block.first // block.calendar.step).tolist() == [5]
    places = block.locate(np.zeros(len(stamps), int), stamps, exact=True)
    assert places.tolist() == list(range(len(stamps)))


@pytest.mark.parametrize("name", ["months", "business days", "4-5-4", "midnights in UTC"])
def test_large_panels_tick_by_distinct_stamps(name):
    data = panel_on(CALENDARS[name][2], [f"{k:03}" for k in range(600)])
    assert_frame_equal(fc.Panel(data).to_frame(), data)


@pytest.mark.parametrize("name", CALENDARS)
def test_the_frequency_that_was_found_can_be_stated(name):
    freq, _, stamps = CALENDARS[name]
    panel = fc.Panel(panel_on(stamps[:-2]), freq=freq)
    assert (panel.notices, next_stamps(panel, 2)) == ([], list(stamps[-2:]))


def test_an_exact_fiscal_season_has_no_error():
    data = panel_on(fiscal_months((4, 5, 4), NRF_YEARS)).with_columns(pl.col("y") % 12 * 7)
    assert fc.evaluate(data, models=fc.Naive(12))["mae"].to_list() == [0, 0]


UNKNOWN = {
    "ten days": sorted(months(30) + months(30, 11) + months(30, 21)),
    "uneven": sorted(months(30, 3) + months(30, 8) + months(30, 25)),
    "Mondays and Thursdays": sorted(days(date(2024, 1, 1), 30, 7) + days(date(2024, 1, 4), 30, 7)),
    "terms": [first for first in months(120) if first.month in (1, 4, 9)],
}


@pytest.mark.parametrize(("name", "season"), list(zip(UNKNOWN, (36, 36, 2, 3), strict=True)))
def test_an_unknown_pattern_needs_its_calendar(name, season):
    stamps = UNKNOWN[name]
    data = panel_on(stamps[:-2], [f"s{k:02}" for k in range(90)])
    assert "calendar" in assert_same_error(data, "calendar=").options
    if name != "Mondays and Thursdays":  # those may well be the days of sales
        assert_same_error(data, "calendar=", gaps="zero")
    assert fc.Panel(data, freq="1d").freq == "1d"
    panel = assert_same_panel(data, calendar=stamps)
    assert (panel.period, panel.notices) == (season, [])
    assert next_stamps(panel, 3) == [*stamps[-2:], None]


def test_closed_days_and_hours_are_gaps_unless_listed(tmp_path):
    six = [day for day in days(date(2024, 1, 1), 70) if day.weekday() < 6]
    opening = hours(datetime(2024, 1, 1), 24 * 9)
    opening = opening.filter(opening.dt.hour().is_between(9, 16))
    for stamps, freq, season in ((six, "1d", 6), (opening, "1h", 8)):
        data = panel_on(stamps[:-8])
        assert fc.Panel(data).freq == freq
        table = pl.DataFrame({"open": stamps})
        table.write_csv(tmp_path / "open.csv")
        table.write_csv(tmp_path / "bare.csv", include_header=False)
        forms = [
            table,
            pd.DatetimeIndex(list(stamps)),
            pl.Series(stamps).to_numpy(),
            list(map(str, stamps)),
        ]
        for calendar in (stamps, *forms, tmp_path / "open.csv", str(tmp_path / "bare.csv")):
            panel = fc.Panel(data, calendar=calendar)
            assert (panel.period, panel.notices) == (season, [])
            assert next_stamps(panel, 8) == list(stamps[-8:])
    for gaps in ("missing", "zero", "ignore"):
        with pytest.raises(fc.FastcvError, match="calendar does not list, first ds 2024-01-07"):
            fc.Panel(panel_on(days(date(2024, 1, 1), 9)), calendar=six, gaps=gaps)


@pytest.mark.parametrize("seed", range(20))
def test_sparse_sales_stay_daily(seed):
    rng = np.random.default_rng(seed)
    sold = np.flatnonzero(rng.random(700) < rng.uniform(0.02, 0.4))
    data = panel_on([date(2022, 1, 1) + timedelta(int(day)) for day in sold], "a")
    assert fc.Panel(data).freq == fc.Panel(data, gaps="zero").freq == "1d"


@pytest.mark.parametrize(
    ("alias", "freq"),
    [
        *(("D", "1d"), ("B", "1bd"), ("W", "1w"), ("W-WED", "1w"), ("2W-SUN", "2w"), ("h", "1h")),
        *(("15min", "15m"), ("MS", "1mo"), ("ME", "1mo"), ("BME", "1mo"), ("BMS", "1mo")),
        *(("QS", "1q"), ("QE-NOV", "1q"), ("YS-JUL", "1y"), ("YE", "1y"), ("3D", "3d")),
        *(("SMS", "half-month"), ("SME", "half-month")),
    ],
)
def test_pandas_aliases(alias, freq):
    stamps = pd.date_range("2021-01-01", periods=20, freq=alias).to_pydatetime().tolist()
    panel = fc.Panel(panel_on(stamps[:-2]), freq=alias)
    assert (panel.freq, panel.notices, next_stamps(panel, 2)) == (freq, [], stamps[-2:])


def test_an_alias_that_dates_otherwise_is_not_ignored():
    with pytest.warns(fc.FastcvWarning, match="dates periods otherwise"):
        fc.Panel(panel_on(days(date(2024, 1, 1), 9, 7)), freq="W-SUN")


@pytest.mark.parametrize("minutes", [60, 15])
@pytest.mark.parametrize("order", ["sorted", "newest first", "by time"])
def test_local_hours_need_their_zone(minutes, order):
    start = AUTUMN_HOURS[0]
    stamps = pl.datetime_range(start, AUTUMN_HOURS[-1], f"{minutes}m", eager=True)
    zoned = panel_on(stamps, NAMES)
    rows = {"sorted": zoned, "newest first": zoned.reverse(), "by time": zoned.sort("ds")}[order]
    local = rows.with_columns(pl.col("ds").dt.replace_time_zone(None))
    assert_same_error(local, "daylight saving.*timezone=")
    panel = assert_same_panel(local, timezone="Europe/Paris")
    assert_frame_equal(panel.to_frame(), zoned)
    assert panel.notices == []


def test_times_that_a_zone_cannot_place():
    local = panel_on(AUTUMN_HOURS.dt.replace_time_zone(None))
    with pytest.raises(fc.FastcvError, match="not in order of time"):
        fc.Panel(local.sample(fraction=1, shuffle=True, seed=0), timezone="Europe/Paris")
    spring = panel_on(hours(datetime(2024, 3, 30), 48))
    with pytest.raises(fc.FastcvError, match=r"skipped.*2024-03-31 02:00.*leave out timezone="):
        fc.Panel(spring, timezone="Europe/Paris")
    assert fc.Panel(spring).notices == []


def test_a_cutoff_on_a_skipped_midnight():
    noons = pl.Series(days(datetime(2024, 9, 1, 12), 14)).dt.replace_time_zone("America/Santiago")
    data = panel_on(noons.dt.truncate("1d"), "a")
    for cutoff in (date(2024, 9, 8), "2024-09-08", datetime(2024, 9, 8)):
        assert fc.predict(data, fc.CV(cutoffs=[cutoff]))["naive"].to_list() == [7]


@pytest.mark.parametrize("zone", ["Europe/Berlin", "America/New_York", "Australia/Sydney"])
def test_a_cutoff_among_local_midnights_in_utc(zone):
    data = panel_on(midnights_in_utc(days(date(2024, 3, 1), 60), zone), "a")
    assert fc.predict(data, fc.CV(cutoffs=["2024-03-08"]))["naive"].to_list() == [7]


def test_days_do_not_pass_as_weeks():
    data = panel_on(days(date(2024, 1, 1), 84), NAMES)
    for gaps in ("missing", "ignore"):
        assert "resample" in assert_same_error(data, "resample=", freq="1w", gaps=gaps).options
        assert fc.Panel(data, freq="1w", gaps=gaps, resample="sum").to_frame().height == 12 * 30


@pytest.mark.parametrize("year", [2102, 2032, 2025, 1970])
@pytest.mark.parametrize("options", [{}, {"freq": "1w", "resample": "sum"}])
def test_a_mistyped_year_adds_no_zeros(year, options):
    data = panel_on(days(date(2023, 1, 2), 140), NAMES)
    slip = pl.DataFrame({"unique_id": "s07", "ds": date(year, 6, 1), "y": 1.0})
    assert_same_error(
        pl.concat([data, slip]), f"ds {year}-06-01 would stretch", gaps="zero", **options
    )


@pytest.mark.parametrize(
    "options",
    [
        {"resample": "sum"},
        {"freq": "1w", "resample": "sum", "duplicates": "last"},
        {"freq": "1w", "resample": "median"},
        {"freq": "1d", "calendar": months(3)},
        {"timezone": "Europe/Paris"},
        {"timezone": "Mars/Olympus"},
        {"freq": "4-4-5"},
        {"calendar": []},
        {"calendar": [1, 2, 3]},
        {"calendar": [date(2024, 1, 1), "soon"]},
        {"time": []},
        {"time": list("abcd")},
        {"value": ["y"], "wide": True},
    ],
    ids=str,
)
def test_options_that_cannot_hold_are_refused(options):
    with pytest.raises(fc.FastcvError):
        fc.Panel(panel_on(days(date(2024, 1, 1), 30)), **options)


def test_a_date_format_that_the_data_has_no_use_for_is_named():
    with pytest.warns(fc.FastcvWarning, match="date_format= does not apply"):
        fc.Panel(panel_on(months(5)), date_format="%d/%m/%Y")


def test_options_that_a_file_uses_give_no_notice(tmp_path):
    (path := tmp_path / "data.csv").write_text("ds;y\n01/02/2024;1,5\n02/02/2024;2\n")
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        fc.Panel(path, date_format="%d/%m/%Y", decimal=",", encoding="cp1252", memory=SMALL)
