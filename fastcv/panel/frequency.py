"""The calendar that a sample of a panel's series suggests."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from fastcv.calendar import Calendar, grid, infer
from fastcv.errors import FastcvError
from fastcv.notices import Notices
from fastcv.panel.local_times import stamps_in_zone
from fastcv.panel.options import Policy
from fastcv.panel.rows import Rows, sorted_times

Sample = Callable[[], tuple[pl.Series, np.ndarray]]  # what `sample` gives, found when first needed

_SAMPLE_ROWS = 4000
FIXES = (
    "Give the frequency with freq=, and with it resample= to gather finer rows; or list the "
    'periods with calendar=; or take the observations as consecutive with gaps="ignore".'
)
FIX_OPTIONS = ("freq", "resample", "calendar", "gaps")


def sampled_series(count: int, rows: int) -> np.ndarray:
    """Series spread evenly over the keys, with a few thousand rows in all."""
    wanted = count if rows <= 2 * _SAMPLE_ROWS else max(_SAMPLE_ROWS * count // rows, 4)
    return np.unique(np.linspace(0, count - 1, wanted, dtype=int))


def shows_grid(rows: int, series: int) -> bool:
    """Whether a sample is enough. Series of one row each show nothing."""
    return rows > series + 100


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
    return (times, series) if shows_grid(len(times), chosen.sum()) else sorted_times(rows)


def inferred_from_all(rows: Rows, policy: Policy) -> Calendar | None:
    rows = replace(rows, times=stamps_in_zone(rows.times, policy.timezone))
    return infer(*sorted_times(rows), sparse=policy.gaps == "zero")


def sampled_calendar(rows: Rows, sampled: Sample, policy: Policy) -> Calendar | None:
    """The calendar that a sample suggests. None only where observations count as consecutive."""
    calendar = infer(*sampled(), sparse=policy.gaps == "zero")
    if calendar is None and policy.gaps != "ignore":
        calendar = inferred_from_all(rows, policy) or _no_grid(rows)
    return calendar


def _no_grid(rows: Rows) -> Calendar:
    times, series = sample(rows)
    first = ", ".join(map(str, times.filter(pl.Series(series == series[0])).head(4)))
    raise FastcvError(
        f"The stamps in {times.name!r} fit no regular grid ({first}, ...). {FIXES}",
        kind="no_grid",
        options=FIX_OPTIONS,
    )


def likelier_frequency(rows: Rows, calendar: Calendar) -> str | None:
    """What the stamps look like, if not like this calendar."""
    likely = infer(*sample(rows))
    return likely.freq if likely and likely.freq != calendar.freq else None


def note_if_unlikely(rows: Rows, calendar: Calendar, policy: Policy, notices: Notices) -> None:
    if likely := likelier_frequency(rows, calendar):
        text = f'freq="{policy.freq}" was given, but the stamps look like "{likely}"'
        notices.remark("unlikely_frequency", text, options=("freq",))


def last_stamp(rows: Rows, policy: Policy) -> pl.Series:
    end = grid.integers(rows.times).max() if policy.end is None else policy.end
    return pl.Series([end]).cast(rows.times.dtype)
