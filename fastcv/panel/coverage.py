"""Whether rows that are to be gathered cover their first and last period in full.

A half-covered week would look like a collapse in sales. But a shop that never opens on Sundays has
covered its week by Saturday night, so each end is held against what the rows are like elsewhere.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from fastcv.calendar import Calendar, grid, infer
from fastcv.calendar.inference import in_zone
from fastcv.calendar.periods import Periods, periods_over
from fastcv.calendar.spelling import Frequency
from fastcv.errors import FastcvError

_FIRST, _LAST = -1, 1  # the way out of the data at each end
_CLEAR_ROWS, _CLEAR_SHARE = 10, 0.02  # of a usual day, whose absence is no chance
_SHOWS_CLOSED_DAYS = 30  # distinct days


def whole_periods(
    stated: Frequency,
    ends: pl.Series,
    sample: pl.Series,
    series: np.ndarray,
    rows: Callable[[], int],
) -> Periods:
    """The periods between the panel's `ends`, less one at either end that is covered in part."""
    grain = infer(sample, series)
    if grain is not None and grain.zone and stated.calendar.listing is None:
        stated = replace(stated, calendar=in_zone(stated.calendar, grain.zone))
    periods = periods_over(ends, stated)
    cut = [_is_partial(periods, ends, way, grain, sample, rows) for way in (_FIRST, _LAST)]
    if len(periods) <= sum(cut):
        raise FastcvError(
            f"The rows, from {ends[0]} to {ends[1]}, cover no whole period of "
            f"{periods.calendar.freq}. Give a shorter freq=.",
            kind="no_rows",
            options=("freq",),
        )
    return periods.without(*cut)


def _is_partial(
    periods: Periods,
    ends: pl.Series,
    way: int,
    grain: Calendar | None,
    sample: pl.Series,
    rows: Callable[[], int],
) -> bool:
    end = ends.tail(1) if way == _LAST else ends.head(1)
    low, high = periods.edges[-2:] if way == _LAST else periods.edges[:2]
    clock = Calendar(ends.dtype, "local", 1, zone=periods.calendar.zone)
    dated = grid.is_dated(ends.dtype)
    if grain is not None and (not dated or grain.listing or _spans_days(grain)):
        beyond = grain.stamps(grain.ticks(end).astype(np.int64) + way * grain.step)
        return not beyond.has_nulls() and bool(low <= grid.integers(beyond)[0] < high)
    if not dated:
        return False
    day, wall, seen = clock.day, int(clock.wall_clock(end)[0]), clock.wall_clock(sample)
    low, high = clock.wall_clock(pl.Series([low, high]).cast(ends.dtype)).tolist()
    days = np.arange(-(-low // day), high // day)
    if np.isin(days[way * days > way * (wall // day)] % 7, _open_weekdays(seen // day)).any():
        return True
    unit = min(day, high - low)
    span = np.ptp(clock.wall_clock(ends).astype(float)) / unit + 1
    return _lacks_hours(seen - low, wall - low, unit, way, lambda: rows() / span)


def _spans_days(grain: Calendar) -> bool:
    return grain.step > grain.day and grain.clock != "business"


def _open_weekdays(days: np.ndarray) -> np.ndarray:
    """All seven, unless there are enough days to show that some never have a row."""
    distinct = np.unique(days)
    weekdays, counts = np.unique(distinct % 7, return_counts=True)
    weeks = np.ptp(distinct) // 7 + 1
    steady = weeks > 1 and counts.min() >= weeks - 1 and len(distinct) > len(weekdays)
    return weekdays if steady or len(distinct) >= _SHOWS_CLOSED_DAYS else np.arange(7)


def _lacks_hours(
    seen: np.ndarray, end: int, unit: int, way: int, rows_a_unit: Callable[[], float]
) -> bool:
    """Whether other days, or shorter periods, clearly have rows beyond the time of this end."""
    units, phases = np.divmod(seen.astype(np.int64), unit)
    others = units != end // unit
    units, phases = units[others], phases[others]
    beyond = way * phases > way * (end % unit)
    if not beyond.any():
        return False
    on_a_grid = 2 * len(np.unique(phases)) <= len(phases)
    if on_a_grid and len(np.unique(units[beyond])) >= 0.9 * len(np.unique(units)):
        return True
    return bool(beyond.mean() >= _CLEAR_SHARE and beyond.mean() * rows_a_unit() >= _CLEAR_ROWS)
