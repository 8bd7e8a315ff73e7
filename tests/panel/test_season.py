"""The season of a panel: from its calendar, or from its values."""

from datetime import datetime

import numpy as np
import polars as pl
import pytest
from support import one
from verdict_cases import seasonal

import fastcv as fc


@pytest.mark.parametrize(
    ("step", "period"),
    [("15m", 96), ("1h", 24), ("7h", 1), ("1d", 7), ("1w", 52), ("1mo", 12), ("1q", 4), ("1y", 1)],
)
def test_a_calendar_gives_its_usual_season(step, period):
    first = datetime(2020, 1, 1)
    last = pl.Series([first]).dt.offset_by(step * 29).item()
    times = pl.datetime_range(first, last, step, eager=True)
    assert fc.Panel(one(*range(30), ds=times)).period == period


def test_business_days_have_a_season_of_five():
    days = pl.date_range(pl.date(2024, 1, 1), pl.date(2024, 3, 1), eager=True)
    days = days.filter(days.dt.weekday() <= 5)
    assert fc.Panel(one(*range(len(days)), ds=days)).period == 5


@pytest.mark.parametrize("period", [4, 7, 12, 24, 52])
@pytest.mark.parametrize("series", [1, 30])
def test_a_plain_clock_shows_its_season_in_the_values(period, series):
    assert fc.Panel(seasonal(series, period, cycles=5)).period == period


@pytest.mark.parametrize("shape", [np.asarray, np.cumsum, np.zeros_like, lambda y: y > 1])
def test_no_season_is_found_where_there_is_none(shape):
    noise = np.random.default_rng(0).normal(size=(100, 120))
    assert fc.Panel(np.apply_along_axis(shape, 1, noise).astype(float)).period == 1


def test_a_given_season_wins():
    assert fc.Panel(seasonal(3, 12, "1mo"), period=6).period == 6
    with pytest.raises(fc.FastcvError, match="period"):
        fc.Panel(seasonal(3, 12), period=0)
