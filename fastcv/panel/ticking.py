"""Putting rows on a calendar's clock."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fastcv.calendar import Calendar, grid, months
from fastcv.columns.distinct import distinct_values, is_repetitive, replaced
from fastcv.panel.rows import Rows
from fastcv.runtime import Runtime


@dataclass(frozen=True)
class TickedRows:
    rows: Rows
    calendar: Calendar
    ticks: np.ndarray  # of each row, as int32 or int64
    rules: np.ndarray | None  # each series' day of the month, if they differ
    closed: bool  # whether any row falls where the calendar has no period

    def tick_of(self, stamp: pl.Series) -> np.ndarray:
        """One stamp's tick: for each series if their rules differ, and otherwise for all."""
        if self.rules is None:
            return self.calendar.ticks(stamp)
        every = np.arange(1, max(months.RULES) + 1)
        return self.calendar.ticks(stamp.new_from_index(0, len(every)), every)[self.rules - 1]

    def slots(
        self, first: np.ndarray, start: np.ndarray, rows: np.ndarray, series: np.ndarray
    ) -> np.ndarray:
        """The slots of some rows of these series, given each series' first tick and first slot."""
        return start[series] + (self.ticks[rows] - first[series]) // self.calendar.step


def on_clock(rows: Rows, calendar: Calendar, runtime: Runtime) -> TickedRows:
    """Where stamps recur from series to series, the calendar sees only the distinct ones."""
    times = rows.times
    if calendar.clock == "plain":
        return TickedRows(rows, calendar, calendar.ticks(times), None, closed=False)
    stamps = grid.integers(times)
    if is_repetitive(stamps):
        distinct = distinct_values(stamps, runtime)
        seen = calendar.ticks(pl.Series(distinct).cast(times.dtype))
        ticks = replaced(stamps, distinct, seen, runtime)
    else:
        pieces = runtime.slices(len(rows), each=len(rows))  # so that temporaries stay in cache
        ticks = seen = np.concatenate(runtime.each(lambda cut: calendar.ticks(times[cut]), pieces))
    rules = None
    if calendar.clock == "month" and (seen // calendar.day % grid.MONTH_DAYS).any():
        rules = calendar.series_rules(times, rows.grouping.of_rows)
    if rules is not None:
        ticks = calendar.ticks(times, rules[rows.grouping.of_rows()])
    closed = calendar.has_closures and bool(calendar.is_closed(seen).any())
    return TickedRows(rows, calendar, ticks, rules, closed)
