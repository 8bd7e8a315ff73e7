"""Choosing a panel's calendar from a sample of its series, which every row is later held to."""

import numpy as np
import polars as pl

from fastcv.calendar import Calendar, grid, infer, parse_frequency
from fastcv.calendar.inference import with_rules
from fastcv.errors import FastcvError
from fastcv.panel.rows import Policy, Rows, sorted_times

_SAMPLE_ROWS = 4000
FIXES = 'Give the frequency with freq=, or take the observations as consecutive with gaps="ignore".'


def sampled_series(count: int, rows: int) -> np.ndarray:
    """Series spread evenly over the keys, with a few thousand rows in all."""
    wanted = count if rows <= 2 * _SAMPLE_ROWS else max(_SAMPLE_ROWS * count // rows, 4)
    return np.unique(np.linspace(0, count - 1, wanted, dtype=int))


def sample(rows: Rows) -> tuple[pl.Series, np.ndarray]:
    """The sorted stamps of some series, and their series."""
    count, bounds = rows.grouping.count, rows.grouping.bounds
    if len(rows) <= 2 * _SAMPLE_ROWS:
        return sorted_times(rows)
    if bounds is not None and bounds[1] > _SAMPLE_ROWS:
        head = rows.times.head(_SAMPLE_ROWS)
        if head.is_sorted() or head.is_sorted(descending=True):  # part of one long series will do
            return head.sort(), np.zeros(len(head), np.int32)
    chosen = np.zeros(count, bool)
    chosen[sampled_series(count, len(rows))] = True
    times, series = sorted_times(rows, chosen)
    return (times, series) if len(times) > chosen.sum() + 100 else sorted_times(rows)


def inferred(rows: Rows, policy: Policy, *, thorough: bool = False) -> Calendar | None:
    times, series = sorted_times(rows) if thorough else sample(rows)
    return infer(times, series, sparse=policy.gaps == "zero")


def chosen_calendar(rows: Rows, policy: Policy) -> Calendar | None:
    """None only where observations count as consecutive."""
    if policy.calendar is not None:
        return policy.calendar
    if policy.freq is not None:
        given = parse_frequency(policy.freq, rows.times.dtype)
        if given.clock == "plain" and grid.is_zoned(given.dtype):
            likely = inferred(rows, policy)  # every six hours may mean by the wall clock, or not
            return likely if likely and likely.freq == given.freq else given
        return with_rules(given, sample(rows)[0]) if given.clock == "month" else given
    calendar = inferred(rows, policy)
    if calendar is None and policy.gaps != "ignore":
        calendar = inferred(rows, policy, thorough=True) or _no_grid(rows)
    return calendar


def _no_grid(rows: Rows) -> Calendar:
    times, series = sample(rows)
    first = ", ".join(map(str, times.filter(pl.Series(series == series[0])).head(4)))
    raise FastcvError(f"The stamps in {times.name!r} fit no regular grid ({first}, ...). {FIXES}")


def likelier_frequency(rows: Rows, calendar: Calendar) -> str | None:
    """What the stamps look like, if not like this calendar."""
    likely = infer(*sample(rows))
    return likely.freq if likely and likely.freq != calendar.freq else None


def last_stamp(rows: Rows, policy: Policy) -> pl.Series:
    end = grid.integers(rows.times).max() if policy.end is None else policy.end
    return pl.Series([end]).cast(rows.times.dtype)
