"""Which period a table's targets, cutoffs and times of making mean."""

from datetime import date, datetime

import polars as pl
import pytest
from support import one

import fastcv as fc


def data(first, every, count=30, **options):
    stamps = pl.select(pl.lit(first).dt.offset_by(pl.format(every, pl.int_range(count))))
    return fc.Panel(one(*range(count), ds=stamps.to_series()), **options)


def placed(panel, target, said, when, **options):
    """The positions of the cutoff and the target: a forecast of 0 errs by the target's."""
    table = pl.DataFrame({"ds": [target], "when": [when], "m": [0]})
    found = fc.score(panel, fc.Forecasts(table, **{said: "when"}), by="h", **options)
    lead, position = found["h", "me"].row(0)
    return position - lead, position


@pytest.mark.parametrize("gaps", ["missing", "ignore"])
@pytest.mark.parametrize("first", [date(2024, 1, 1), date(2024, 1, 31), date(2024, 1, 15)])
@pytest.mark.parametrize(
    ("target", "said", "when", "expected"),
    [
        (date(2024, 6, 30), "cutoff", date(2024, 5, 31), (4, 5)),
        (date(2024, 6, 1), "cutoff", date(2024, 5, 1), (4, 5)),
        (date(2024, 6, 1), "cutoff", date(2024, 5, 4), (3, 5)),
        (date(2024, 5, 1), "cutoff", date(2024, 5, 30), (3, 4)),
        (date(2024, 6, 20), "first", date(2024, 5, 31), (3, 5)),
        (date(2024, 6, 20), "fold", 7, (4, 5)),
        (date(2024, 6, 1), "made_at", datetime(2024, 5, 31, 23), (3, 5)),
        (date(2024, 6, 1), "made_at", datetime(2024, 6, 1), (4, 5)),
    ],
)
def test_months(first, gaps, target, said, when, expected):
    assert placed(data(first, "{}mo", gaps=gaps), target, said, when) == expected


@pytest.mark.parametrize("first", [date(2020, 1, 1), date(2020, 3, 1), date(2020, 3, 31)])
def test_a_quarter_holds_its_three_months_however_it_is_dated(first):
    panel = data(first, "{}q")
    for target in (date(2021, 4, 1), date(2021, 5, 17), date(2021, 6, 30)):
        assert placed(panel, target, "cutoff", date(2021, 3, 31)) == (4, 5)
        assert placed(panel, target, "cutoff", date(2021, 2, 1)) == (3, 5)


def test_fiscal_years_start_or_end_on_their_stamps():
    for first in (date(2010, 7, 1), date(2011, 6, 30)):
        assert placed(data(first, "{}y"), date(2013, 2, 1), "made_at", date(2012, 7, 2)) == (1, 2)


def test_a_perfect_log_on_month_ends_is_perfect_and_its_moves_are_counted():
    panel = data(date(2024, 1, 1), "{}mo")
    ends = panel.to_frame().with_columns(pl.col("ds").dt.month_end())
    log = ends.select("ds", m="y", cutoff=pl.col("ds").shift())[1:]
    with pytest.warns(fc.FastcvWarning, match="^29 forecast rows moved"):
        assert fc.score(panel, log, by="h")["h", "n", "mae"].rows() == [(1, 29, 0)]
    with pytest.raises(fc.FastcvError, match="in the period of its cutoff"):
        fc.score(panel, log.with_columns(cutoff=pl.col("ds").dt.month_start()))


@pytest.mark.parametrize("memory", [None, "10kB"])
def test_weeks_dated_by_their_other_end_are_refused(memory):
    panel = data(date(2024, 1, 1), "{}w", 300)
    log = panel.to_frame().select(pl.col("ds").dt.offset_by("6d"), m="y")
    with pytest.raises(fc.FastcvError, match="Sun 2024-01-07 where the data has Mon 2024-01-01"):
        fc.score(panel, log, h=1, memory=memory)
    stray = pl.concat([log[3], panel.to_frame().rename({"y": "m"})[9:]])
    with pytest.warns(fc.FastcvWarning, match="^1 forecast row moved"):
        assert fc.score(panel, stray, h=1, memory=memory)["n"].item() == 292


@pytest.mark.parametrize("gaps", ["missing", "ignore"])
def test_a_period_has_ended_when_the_next_begins(gaps):
    weeks, target = data(date(2024, 1, 1), "{}w", gaps=gaps), date(2024, 2, 5)
    assert placed(weeks, target, "made_at", datetime(2024, 1, 28, 23)) == (2, 5)
    assert placed(weeks, target, "made_at", datetime(2024, 1, 29)) == (3, 5)
    assert placed(weeks, target, "first", date(2024, 1, 29)) == (3, 5)
    days = pl.date_range(date(2024, 1, 1), date(2024, 3, 1), eager=True)
    days = days.filter(days.dt.weekday() < 6)
    trading = fc.Panel(one(*range(len(days)), ds=days), gaps=gaps)
    for day, cutoff in ((5, 3), (6, 4), (8, 4), (9, 5)):  # the 5th is a Friday
        assert placed(trading, date(2024, 1, 10), "made_at", date(2024, 1, day)) == (cutoff, 7)


def test_weeks_that_are_said_to_end_on_their_stamps():
    weeks, target = data(date(2024, 1, 6), "{}w", freq="W-SAT"), date(2024, 2, 10)
    assert placed(weeks, target, "made_at", date(2024, 1, 27)) == (2, 5)
    assert placed(weeks, target, "made_at", date(2024, 1, 28)) == (3, 5)


def test_forecasts_of_the_past_are_left_out_and_counted():
    table = pl.DataFrame({"ds": [2, 3, 4], "made_at": 3, "m": 0})
    with pytest.warns(fc.FastcvWarning, match="1 forecast row left out, made after"):
        assert fc.score(one(5, 6, 7, 8), table)["n", "me"].row(0) == (2, 7.5)
