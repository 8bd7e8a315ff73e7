"""What all blocks of a panel must share: the calendar, the last stamp and the whole periods."""

import functools
from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fastcv.calendar import Calendar, grid
from fastcv.columns.arrays import extremes
from fastcv.columns.distinct import distinct_values
from fastcv.errors import FastcvError
from fastcv.panel import frequency
from fastcv.panel.coverage import whole_periods
from fastcv.panel.local_times import stamps_in_zone
from fastcv.panel.options import Policy
from fastcv.panel.rows import Rows
from fastcv.panel.stated_calendar import stated_calendar, stated_frequency
from fastcv.runtime import Runtime

# A few stamps at either end are a slip if no series has a row for this long before the others.
_FEW_STAMPS = 3
_LONELY_DAYS, _LONELY_PERIODS, _LONELY_COUNTS = 330, 10, 1000
_TIMES_ANY_OTHER = 10


@dataclass(frozen=True)
class Timeline:
    """The times of a whole panel, wherever it is. Each is fetched only if it is needed."""

    ends: Callable[[], pl.Series]  # the first stamp and the last
    distinct: Callable[[], pl.Series]
    rows: Callable[[], int]

    @classmethod
    def of(cls, rows: Rows, runtime: Runtime) -> "Timeline":
        def as_stamps(whole: np.ndarray) -> pl.Series:
            return pl.Series(rows.times.name, whole).cast(rows.times.dtype)

        return cls(
            lambda: as_stamps(extremes(grid.integers(rows.times), runtime)),
            lambda: as_stamps(distinct_values(grid.integers(rows.times), runtime)),
            rows.__len__,
        )


def settle_time(
    rows: Rows, timeline: Timeline, policy: Policy, runtime: Runtime
) -> tuple[Calendar | None, Policy]:
    """The calendar that some whole series suggest, and the policy with all that blocks share."""
    rows = replace(rows, times=stamps_in_zone(rows.times, policy.timezone))
    sample = functools.cache(lambda: frequency.sample(rows))
    ends = functools.cache(lambda: stamps_in_zone(timeline.ends(), policy.timezone))
    calendar: Calendar | None
    if policy.resample:
        periods = whole_periods(stated_frequency(rows, policy), ends(), *sample(), timeline.rows)
        calendar, policy = periods.calendar, replace(policy, periods=periods)
    elif policy.states_calendar:
        calendar = stated_calendar(rows, sample, policy, runtime.notices)
    else:
        calendar = frequency.sampled_calendar(rows, sample, policy)
    if policy.gaps == "zero" and calendar is not None:
        _refuse_lonely_stamps(calendar, sample()[0], ends(), timeline)
        policy = replace(policy, end=int(grid.integers(ends())[1]))
    return calendar, policy


def _refuse_lonely_stamps(
    calendar: Calendar, sample: pl.Series, ends: pl.Series, timeline: Timeline
) -> None:
    """One mistyped year would give series years of zeros, and so nearly no error."""
    least = float(max(_LONELY_DAYS * calendar.day, _LONELY_PERIODS * calendar.step))
    if not calendar.day:
        least = float(_LONELY_COUNTS * calendar.step)
    seen, (first, last) = np.unique(grid.integers(sample)), grid.integers(ends).astype(float)
    company = min(np.count_nonzero(seen < first + least), np.count_nonzero(seen > last - least))
    if company > _FEW_STAMPS or last - first < least:
        return
    stamps = timeline.distinct().unique().sort()
    gaps = np.diff(grid.integers(stamps).astype(float))
    few = min(_FEW_STAMPS, len(stamps) // 6)
    if not few:
        return
    least = max(least, _TIMES_ANY_OTHER * gaps[few:-few].max())
    if gaps[gap := int(gaps.argmax())] > least:
        lonely, rest = (gap, gap + 1) if gap < few else (gap + 1, gap)
        raise FastcvError(
            f"{sample.name} {stamps[lonely]} would stretch the panel with zeros: no series has a "
            f"row between it and {stamps[rest]}. Correct or remove the stamp. If it is right, add "
            'rows of 0 for that time, or leave out gaps="zero".',
            kind="stretched_series",
            options=("gaps",),
        )
