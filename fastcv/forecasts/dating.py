"""Which of a series' periods the dates in a table of forecasts mean."""

import functools
from dataclasses import dataclass

import numpy as np
import polars as pl

from fastcv.calendar import Calendar, grid, months
from fastcv.calendar.spelling import parse_frequency
from fastcv.panel.block import NO_MATCH, Block

_LATE_DAYS = (28, 29, 30, 31, months.LAST_BUSINESS_DAY)  # rules that date a period by its end


@dataclass(frozen=True)
class Dating:
    """Each method takes a stamp for each of `series`, and gives a position in that series."""

    block: Block
    series: np.ndarray

    def of_targets(self, stamps: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """Their positions, or NO_MATCH; and the rows whose stamps are not the data's own."""
        calendar = self.block.calendar
        if calendar is None or calendar.step == 1 or not (self._on_grid or self.in_months):
            return self.block.locate(self.series, stamps, exact=True), np.empty(0, np.int64)
        periods, away = self._nearest(stamps)
        off = np.flatnonzero(abs(away) > calendar.daylight)
        if self.in_months:
            periods[off] = self._holding(stamps, off)[0]
        else:
            periods[off[abs(away[off]) > calendar.tolerance]] = NO_MATCH
        return self._positions(periods, exact=True), off

    def of_cutoffs(self, stamps: pl.Series) -> np.ndarray:
        """Months that have only begun, as on the 4th, have not been seen."""
        if not self.in_months:
            return self.block.locate(self.series, stamps, exact=False)
        periods, away = self._nearest(stamps)
        off = np.flatnonzero(abs(away) > self._calendar.daylight)
        holding, at_an_end = self._holding(stamps, off)
        periods[off] = holding - ~at_an_end
        return self._positions(periods, exact=False)

    def before(self, stamps: pl.Series) -> np.ndarray:
        """The period before the one that each stamp stands for."""
        if not (self._on_grid or self.in_months):
            latest = self.block.locate(self.series, stamps, exact=False)
            return latest - (self.block.locate(self.series, stamps, exact=True) != NO_MATCH)
        periods, away = self._nearest(stamps)
        if self.in_months:
            off = np.flatnonzero(abs(away) > self._calendar.daylight)
            periods[off] = self._holding(stamps, off)[0]
        return self._positions(periods - 1, exact=False)

    def ended_by(self, stamps: pl.Series, freq: str | int | None) -> np.ndarray:
        """The last period that was over. A week starts on its stamp, unless `freq` says not."""
        if (calendar := self.block.calendar) is None:
            return self.block.locate(self.series, stamps, exact=False) - 1
        if self.in_months:
            holding, _ = self._holding(stamps, np.arange(len(stamps)))
            return self._positions(holding - 1, exact=False)
        by_end = freq is not None and parse_frequency(freq, self.block.dtype).dated_by_end
        lasts = calendar.step  # after its stamp. A business day is over before the weekend is.
        if calendar.clock == "business" or (by_end and calendar.clock != "listed"):
            lasts = calendar.day
        periods = (
            calendar.ticks(stamps) - lasts - self._anchors.take(self.series)
        ) // calendar.step
        return self._positions(periods, exact=False)

    @property
    def in_months(self) -> bool:
        return self.block.calendar is not None and self.block.calendar.clock == "month"

    @property
    def _on_grid(self) -> bool:
        """Whether positions count periods, and not just observations."""
        return self.block.first is not None and self.block.calendar is not None

    @property
    def _calendar(self) -> Calendar:
        assert self.block.calendar is not None
        return self.block.calendar

    @functools.cached_property
    def _rules(self) -> np.ndarray | None:
        return None if self.block.rules is None else self.block.rules[self.series]

    @functools.cached_property
    def _anchors(self) -> np.ndarray:
        """The tick of each series' first value."""
        block = self.block
        if block.first is not None:
            return block.first
        stamps = block.times(np.arange(len(block)), np.zeros(len(block), np.int64))
        return self._calendar.ticks(stamps.fill_null(strategy="max"), block.rules)

    def _nearest(self, stamps: pl.Series) -> tuple[np.ndarray, np.ndarray]:
        """The last period that starts no later than a little after each, and the ticks from it."""
        calendar = self._calendar
        away = calendar.ticks(stamps, self._rules) - self._anchors.take(self.series)
        periods = (away + calendar.tolerance) // calendar.step
        away -= periods * calendar.step
        return periods, away

    def _holding(self, stamps: pl.Series, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """For some rows, in months: the period that holds each, and if it is an end of it."""
        calendar, month_ticks = self._calendar, grid.MONTH_DAYS * self._calendar.day
        length = calendar.step // month_ticks
        dated = (self._anchors + month_ticks // 2) // month_ticks
        rules = calendar.rules[0] if self.block.rules is None else self.block.rules
        by_end = np.isin(rules, _LATE_DAYS) | (dated % length == length - 1)
        first_month = (dated - by_end * (length - 1)).take(self.series[rows])
        days = calendar.wall_clock(stamps)[rows] // calendar.day
        before, holding, after = (
            (months.month_of(days + shift) - first_month) // length for shift in (-1, 0, 1)
        )
        return holding, before != after

    def _positions(self, periods: np.ndarray, *, exact: bool) -> np.ndarray:
        if self._on_grid:
            return periods
        ticks = self._anchors.take(self.series) + periods * self._calendar.step
        stamps = self._calendar.stamps(ticks, self._rules).cast(self.block.dtype)
        return self.block.locate(self.series, stamps, exact=exact)
