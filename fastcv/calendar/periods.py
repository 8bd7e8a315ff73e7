"""Periods as stretches of time, for gathering finer rows into them."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fastcv.calendar import grid, months
from fastcv.calendar.grid import Calendar
from fastcv.calendar.spelling import Frequency
from fastcv.errors import FastcvError

MOST_PERIODS = 20_000_000
_FIRST_MONDAY = -3  # 1970 began on a Thursday


@dataclass(frozen=True)
class Periods:
    """Consecutive periods of a calendar."""

    calendar: Calendar
    first: int  # the tick of the first
    edges: np.ndarray  # where each starts, and the last ends, as the time column's own integers

    def __len__(self) -> int:
        return len(self.edges) - 1

    def without(self, leading: int, trailing: int) -> "Periods":
        first = self.first + leading * self.calendar.step
        return Periods(self.calendar, first, self.edges[leading : len(self.edges) - trailing])


def periods_over(ends: pl.Series, frequency: Frequency) -> Periods:
    """The periods from the one that holds the first of two stamps to the one with the second."""
    calendar = frequency.calendar
    day, step = calendar.day, calendar.step
    if grid.is_zoned(calendar.dtype) and day // 24 < step < day:
        calendar = replace(calendar, clock="local")  # six hours start at 6, in summer too
    starts = _of_starts(replace(frequency, calendar=calendar))
    low, high = (int(tick) for tick in starts.ticks(ends))
    if calendar.clock == "month":
        low, high = (
            months.month_of(starts.wall_clock(ends) // day) * grid.MONTH_DAYS * day
        ).tolist()
    first = low - (low - _origin(frequency, starts, ends)) % step
    count = (high - first) // step + 1
    if count > MOST_PERIODS:
        raise FastcvError(
            f"From {ends[0]} to {ends[1]} there are {count:,} periods of {calendar.freq}. "
            "Correct a stamp if it is mistyped, or give a longer freq=.",
            kind="stretched_series",
            options=("freq",),
        )
    edges = starts.stamps(first + step * np.arange(count + 1))
    if edges.has_nulls():
        raise FastcvError(
            f"The rows run from {ends[0]} to {ends[1]}, beyond calendar=. Give it the start of "
            "every period that has rows, and of the one after.",
            kind="off_calendar",
            options=("calendar",),
        )
    if frequency.dated_by_end and calendar.clock != "listed":
        first += step - day * (grid.MONTH_DAYS if calendar.clock == "month" else 1)
    return Periods(calendar, first, grid.integers(edges).astype(np.int64))


def _of_starts(frequency: Frequency) -> Calendar:
    """The calendar whose stamps are the periods' starts."""
    calendar = frequency.calendar
    if calendar.listing is None or not frequency.dated_by_end:
        return replace(calendar, rules=months.RULES)
    stamps = calendar.listing.stamps
    starts = np.append(stamps[0] - calendar.day, stamps[:-1] + calendar.day)
    return replace(calendar, listing=replace(calendar.listing, packed=starts.tobytes()))


def _origin(frequency: Frequency, starts: Calendar, ends: pl.Series) -> int:
    """A tick at which some period starts."""
    day = starts.day
    if starts.clock == "month":
        return frequency.first_month * grid.MONTH_DAYS * day
    if starts.clock in ("business", "listed") or not grid.is_dated(starts.dtype):
        return 0
    if starts.step % (7 * day) == 0:
        return (_FIRST_MONDAY + frequency.first_weekday) * day
    # Hours start on the local hour, even where that is half past in UTC.
    return int(starts.wall_clock(ends)[0] - replace(starts, clock="local").wall_clock(ends)[0])
