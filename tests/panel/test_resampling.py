"""Order lines gathered into periods, against pandas and Polars."""

from datetime import date, datetime, timedelta

import numpy as np
import polars as pl
import pytest
from budgets import assert_same_panel
from calendars import NRF_YEARS, days, fiscal_months, hours, midnights_in_utc, months, panel_on
from polars.testing import assert_frame_equal

import fastcv as fc


def lines(first, last, count=6000, series=7, seed=0):
    """At any second from `first` to `last`, in no order, with a few that have no value."""
    rng = np.random.default_rng(seed)
    seconds = rng.choice(int((last - first).total_seconds()), count, replace=False)
    return pl.DataFrame(
        {
            "unique_id": [f"sku {k}" for k in rng.integers(series, size=count)],
            "ds": [first + timedelta(seconds=int(second)) for second in seconds],
            "y": np.where(rng.random(count) < 0.02, np.nan, rng.gamma(2, 3, count)),
        }
    ).fill_nan(None)


def observed(panel):
    return panel.to_frame().drop_nulls()


YEARS = lines(datetime(2018, 1, 1), datetime(2021, 1, 1))


@pytest.mark.parametrize("rule", ["sum", "mean", "last"])
@pytest.mark.parametrize("alias", ["D", "B", "W-SAT", "W", "MS", "ME", "QS", "QE-JAN", "YE", "6h"])
def test_as_pandas_does(alias, rule, slicing):
    rows = YEARS.drop_nulls().to_pandas().set_index("ds").sort_index().groupby("unique_id")["y"]
    periods = rows.resample(alias)
    expected = periods.agg(rule)[periods.count() > 0].reset_index()
    ours = observed(fc.Panel(YEARS, freq=alias, resample=rule, threads=3))
    expected = pl.from_pandas(expected).cast(ours.schema)
    if alias in ("W-SAT", "W", "QE-JAN"):  # 2018 began on a Monday, and 2020 ended on a Thursday
        expected = expected.filter(pl.col("ds") < pl.col("ds").max())
    if alias in ("W-SAT", "QE-JAN"):
        expected = expected.filter(pl.col("ds") > pl.col("ds").min())
    assert_frame_equal(ours, expected)


@pytest.mark.parametrize("order", ["none", "by series"])
def test_threads_and_budgets_change_no_digit(order, slicing):
    data = YEARS if order == "none" else YEARS.sort("unique_id", maintain_order=True)
    options = {"freq": "1mo", "resample": "sum", "gaps": "zero"}
    frames = [fc.Panel(data, threads=threads, **options).to_frame() for threads in (1, 2, 5)]
    for frame in (*frames, assert_same_panel(data, **options).to_frame()):
        assert_frame_equal(frame, frames[0], check_exact=True)


def test_partial_periods_are_dropped_and_counted():
    data = panel_on(days(date(2024, 1, 3), 21), "a")  # Wednesday to Tuesday
    panel = fc.Panel(data, freq="1w", resample="sum")
    assert panel.to_frame()["ds", "y"].rows() == [(date(2024, 1, 8), 56), (date(2024, 1, 15), 105)]
    assert panel.notices[0].startswith("7 rows left out")
    with pytest.raises(fc.FastcvError, match=r"no whole period.*shorter freq="):
        fc.Panel(data, freq="1mo", resample="sum")


@pytest.mark.parametrize(
    ("stamps", "freq", "periods"),
    [
        ([day for day in days(date(2024, 1, 1), 28) if day.weekday() < 5], "1w", 4),
        ([day for day in days(date(2024, 1, 1), 28) if day.weekday() < 6], "1w", 4),
        (days(date(2024, 1, 1), 27), "1w", 3),
        (months(24), "1q", 8),
        (months(23), "1q", 7),
        (months(24)[1:], "1y", 1),
        (hours(datetime(2024, 1, 1), 72), "1d", 3),
        (hours(datetime(2024, 1, 1), 71), "1d", 2),
        (hours(datetime(2024, 1, 1, 5), 67), "1d", 2),
        (hours(datetime(2024, 1, 1), 24 * 21 - 6), "1w", 2),
        ([at for at in hours(datetime(2024, 1, 1), 72) if 9 <= at.hour < 17], "1d", 3),
        (range(22), "7i", 3),
    ],
)
def test_what_covers_a_period(stamps, freq, periods):
    assert fc.Panel(panel_on(stamps, "a"), freq=freq, resample="mean").to_frame().height == periods


def test_an_extract_taken_at_noon():
    data = lines(datetime(2024, 1, 1), datetime(2024, 1, 20, 12))
    ends = fc.Panel(data, freq="1d", resample="sum").to_frame()["ds"]
    assert (ends.min(), ends.max()) == (datetime(2024, 1, 1), datetime(2024, 1, 19))


def test_gaps():
    data = pl.concat(
        [panel_on(days(date(2024, 1, 1), 35), "a"), panel_on(days(date(2024, 1, 2), 3, 7), "b")]
    )
    data = data.filter(pl.col("ds").dt.week() != 2).with_columns(y=1.0)
    data = pl.concat([data, data.tail(1).with_columns(ds=date(2024, 1, 23), y=None)])
    expected = {"missing": [1, None, 1], "zero": [1, 0, 1, None, 0], "ignore": [1, 1]}
    for gaps, values in expected.items():
        found = fc.Panel(data, freq="1w", resample="sum", gaps=gaps).to_frame()
        assert found.filter(unique_id="b")["y"].to_list() == values


@pytest.mark.parametrize("zone", ["Europe/Paris", "Asia/Kolkata"])
@pytest.mark.parametrize("freq", ["1h", "1d"])
def test_periods_follow_the_local_clock(zone, freq):
    stamps = hours(datetime(2024, 10, 20), 24 * 14 + (zone == "Europe/Paris"), zone)
    data = panel_on(stamps)
    expected = (
        data.group_by("unique_id", pl.col("ds").dt.truncate(freq)).sum().sort("unique_id", "ds")
    )
    local = data.with_columns(pl.col("ds").dt.replace_time_zone(None))
    for source in (data, local, data.with_columns(pl.col("ds").dt.convert_time_zone("UTC"))):
        assert_frame_equal(
            observed(fc.Panel(source, freq=freq, resample="sum", timezone=zone)), expected
        )


def test_local_days_that_are_kept_in_utc():
    local = days(date(2024, 3, 4), 56)
    data = panel_on(midnights_in_utc(local, "Europe/Berlin"), "a")
    found = fc.Panel(data, freq="1w", resample="last").to_frame()
    assert found["ds"].equals(midnights_in_utc(local[::7], "Europe/Berlin"))
    assert found["y"].to_list() == list(range(6, 56, 7))


def test_into_fiscal_months():
    starts = fiscal_months((4, 5, 4), NRF_YEARS)
    data = panel_on(days(starts[0], (starts[40] - starts[0]).days), "a").with_columns(y=1 / 7)
    panel = fc.Panel(data, calendar=starts, resample="sum")
    assert panel.to_frame()["y"].round(9).to_list() == [4, 5, 4] * 11 + [4, 5, 5] + [4, 5, 4, 4]
    assert panel.period == 12
    with pytest.raises(fc.FastcvError, match=r"beyond calendar=.*the one after"):
        fc.Panel(data, calendar=starts[:40], resample="sum")
    assert len(fc.Panel(data, calendar=starts[:41], resample="sum").to_frame()) == 40


def test_the_last_of_rows_with_one_stamp():
    data = pl.DataFrame({"ds": [1, 1, 0, 2, 3], "y": [5, 6, 7, 8, None]})
    panel = fc.Panel(data, freq=2, resample="last")
    assert panel.to_frame().rows() == [(0, 6), (2, 8)]
    assert panel.notices[0].startswith("1 row taken as later")
