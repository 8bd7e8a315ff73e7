"""Putting rows on a calendar's clock."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fastcv.calendar import Calendar, grid, months
from fastcv.panel.rows import Rows
from fastcv.runtime import Runtime


@dataclass(frozen=True)
class TickedRows:
    rows: Rows
    calendar: Calendar
    ticks: np.ndarray  # of each row, as int32 or int64
    rules: np.ndarray | None  # each series' day of the month, if they differ

    def tick_of(self, stamp: pl.Series) -> np.ndarray:
        """One stamp's tick: for each series if their rules differ, and otherwise for all."""
        if self.rules is None:
            return self.calendar.ticks(stamp)
        every = np.arange(1, max(months.RULES) + 1)
        return self.calendar.ticks(stamp.new_from_index(0, len(every)), every)[self.rules - 1]

    def slots(self, first: np.ndarray, start: np.ndarray) -> np.ndarray:
        """Each row's slot, given each series' first tick and first slot."""
        series = self.rows.grouping.of_rows()
        return start[series] + (self.ticks - first[series]) // self.calendar.step


def on_clock(rows: Rows, calendar: Calendar, runtime: Runtime) -> TickedRows:
    times = rows.times
    if calendar.clock == "plain":
        return TickedRows(rows, calendar, calendar.ticks(times), None)
    pieces = runtime.slices(len(rows), each=len(rows))  # so small that temporaries stay in cache
    ticks, rules = np.empty(len(rows), calendar.ticks(times.head(1)).dtype), None

    def convert(piece: slice) -> None:
        ticks[piece] = calendar.ticks(times[piece])

    def misses_the_usual_day(piece: slice) -> bool:
        days = ticks[piece] // calendar.day
        return bool((days // grid.MONTH_DAYS * grid.MONTH_DAYS != days).any())

    runtime.each(convert, pieces)
    if calendar.clock == "month" and any(runtime.each(misses_the_usual_day, pieces)):
        rules = calendar.series_rules(times, rows.grouping.of_rows)
    if rules is not None:
        ticks = calendar.ticks(times, rules[rows.grouping.of_rows()])
    return TickedRows(rows, calendar, ticks, rules)
