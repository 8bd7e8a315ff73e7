"""Matching rows of forecasts to a block's series and periods, by ids and times, never by order."""

import numpy as np
import polars as pl

from fastcv.calendar import grid
from fastcv.columns.arrays import contiguous, one_chunk
from fastcv.columns.grouping import Grouping
from fastcv.columns.lookup import series_numbers
from fastcv.columns.stretches import owners
from fastcv.errors import FastcvError, Offence
from fastcv.forecasts.alike import first_alike
from fastcv.forecasts.block_forecasts import BlockForecasts
from fastcv.forecasts.dating import Dating
from fastcv.forecasts.keys import DATED_TIMINGS
from fastcv.forecasts.layout import Layout
from fastcv.forecasts.merging import one_row_each
from fastcv.forecasts.patterns import Role
from fastcv.forecasts.rows import FOLD, HOLDS, LABEL, OWNER, ForecastRows, elements
from fastcv.io.frames import as_numbers, like_times
from fastcv.notices import Notices
from fastcv.panel.block import NO_MATCH, Block
from fastcv.runtime import Runtime

_ROW = "forecast row"
_LONGEST_LEAD = 2**40  # longer than any series, and far from overflowing
_WHAT_A_CUTOFF_IS = "A cutoff is the last period a model saw."


def note_unknown_series(rows: int, notices: Notices) -> None:
    notices.add("unknown_series", rows, _ROW, "left out, of series that are not in the data")


class MatchedForecasts:
    """Rows of forecasts, gathered by the series of a block.

    Series `s` has the rows from `bounds[s]` to `bounds[s + 1]`.
    """

    def __init__(self, rows: ForecastRows, layout: Layout, block: Block, runtime: Runtime) -> None:
        frame, keys, self.layout = rows.frame, layout.keys, layout
        self.bounds, self._order = np.zeros(len(block) + 1, np.int64), None
        if frame.height:
            numbers = series_numbers(rows.grouping.keys, block.keys)
            self.bounds, self._order = rows.grouping.gathered(numbers, len(block))
        note_unknown_series(frame.height - self.bounds[-1], runtime.notices)

        def times(name: str) -> pl.Series:
            if not frame.height:
                return pl.Series(name, dtype=block.dtype)
            return like_times(one_chunk(frame[name], runtime), block.dtype)

        def values(name: str) -> np.ndarray:
            if not frame.height:
                return np.empty(0)
            return contiguous(as_numbers(frame[name], layout.format), pl.Float64, runtime)

        # When a forecast was made is told by a date, by a number, or else by one lead for all rows.
        self._timing = Role.LEAD if layout.in_sample else keys.timing
        self._targets, self._dates, self._numbers = times(keys.time), None, None
        if self._timing == Role.CUTOFF and keys.value is not None:
            stated = block.stated_times(Role.CUTOFF.value, [keys.value])
            self._dates = stated.new_from_index(0, frame.height)
        elif self._timing in DATED_TIMINGS:
            self._dates = times(keys.named[self._timing])
        elif keys.value is None and not layout.in_sample:
            self._numbers = values(FOLD if self._timing == Role.FOLD else keys.named[Role.LEAD])
        self._made = frame[keys.named[Role.MADE_AT]] if self._timing == Role.MADE_AT else None
        self._check_timing(rows.grouping, block)
        self._columns: dict[str, np.ndarray] = {}
        for name in (name for name in layout.lists if name in frame and frame.height):
            self._columns |= elements(frame[name], layout.lists[name])
        for name in [*layout.sources, *((HOLDS, LABEL) if keys.row_label else ())]:
            if name not in self._columns:
                self._columns[name] = values(name)
        self._owners = None
        if layout.long:
            self._owners = frame[OWNER].to_numpy() if frame.height else np.empty(0, np.int64)

    @property
    def row_bytes(self) -> int:
        """What `of` and the scoring of a row allocate."""
        copied = len(self.layout.models) if self._order is None else len(self._columns)
        return 80 + 8 * copied

    def _check_timing(self, grouping: Grouping, block: Block) -> None:
        """Count the rows that do not say when they were made, or say what cannot be."""
        dates, numbers, targets = self._dates, self._numbers, self._targets
        if dates is not None:
            wrong, said = dates.is_null().arg_true().to_numpy(), dates
            if self._timing != Role.MADE_AT and not len(wrong):
                early = targets <= dates if self._timing == Role.CUTOFF else targets < dates
                wrong = self._with_no_lead(early.arg_true().to_numpy(), grouping, block)
        elif numbers is not None:
            valid = numbers == numbers
            if self._timing == Role.LEAD:
                valid = (numbers >= 1) & (numbers == numbers.round())
            wrong, said = np.flatnonzero(~valid), pl.Series(numbers, nan_to_null=True)
        else:
            return
        if len(wrong):
            row = int(wrong[0])
            raise Offence(
                "The target is not after the cutoff in {count}, first {first}. "
                + _WHAT_A_CUTOFF_IS,
                kind="target_not_after_cutoff",
                count=len(wrong),
                unit=_ROW,
                first=f"{targets.name} {targets[row]} with {self._timing} {said[row]}, "
                f"for {grouping.name(grouping.series_of(row))}",
            )

    def _with_no_lead(self, rows: np.ndarray, grouping: Grouping, block: Block) -> np.ndarray:
        """Those of some doubtful rows. A cutoff of 4 May is before the month dated 1 May."""
        if not len(rows) or not Dating(block, rows).in_months:
            return rows
        series = series_numbers(grouping.keys, block.keys)[grouping.of_rows()[rows]]
        dating = Dating(block, np.maximum(series, 0))
        target, _ = dating.of_targets(self._targets[rows])
        return rows[(target <= self._dated_cutoffs(dating, rows)) & (target != NO_MATCH)]

    def _dated_cutoffs(self, dating: Dating, rows: slice | np.ndarray) -> np.ndarray:
        assert self._dates is not None
        if self._timing == Role.CUTOFF:
            return dating.of_cutoffs(self._dates[rows])
        if self._timing == Role.FIRST:
            return dating.before(self._dates[rows])
        return dating.ended_by(self._dates[rows], self.layout.freq)

    def _fold_cutoffs(
        self, dating: Dating, rows: slice | np.ndarray, bounds: np.ndarray
    ) -> np.ndarray:
        """The period before the first target of each series' fold."""
        assert self._numbers is not None
        cutoff, folds = dating.before(self._targets[rows]), self._numbers[rows].view(np.int64)
        first = first_alike(bounds, (None, folds, folds), dating.series)
        if first is None:
            return cutoff
        np.minimum.at(cutoff, first, cutoff.copy())
        return cutoff[first]

    def of(self, series: slice, block: Block, notices: Notices) -> BlockForecasts:
        """A row for each forecast of a slice of the series. `block` has just those series."""
        bounds = self.bounds[series.start : series.stop + 1]
        span = slice(int(bounds[0]), int(bounds[-1]))
        rows, bounds = span if self._order is None else self._order[span], bounds - bounds[0]
        targets, dating = self._targets[rows], Dating(block, owners(np.diff(bounds)))
        target, moved = dating.of_targets(targets)
        if self._dates is not None:
            cutoff = self._dated_cutoffs(dating, rows)
        elif self._timing == Role.FOLD:
            cutoff = self._fold_cutoffs(dating, rows, bounds)
        elif self._numbers is not None:
            cutoff = target - self._numbers[rows].clip(max=_LONGEST_LEAD).astype(np.int64)
        else:
            cutoff = target - (1 if self.layout.in_sample else self.layout.keys.value)
        owner = None if self._owners is None else self._owners[rows]
        found = BlockForecasts(
            bounds, cutoff, target - cutoff, target, owner, targets, block.keys, self._columns, rows
        )
        self._leave_out_lost(found, block.length.take(dating.series), notices)
        text = "moved to the data's own date for the period"
        notices.add("moved_targets", (found.lead[moved] > 0).sum(), _ROW, text)
        found = one_row_each(found, self.layout, lambda: self._times_made(rows), notices)
        np.putmask(found.cutoff, found.lead == NO_MATCH, NO_MATCH)
        return found

    def _times_made(self, rows: slice | np.ndarray) -> np.ndarray | None:
        """A time of making keeps its hour here, even if the data has only dates."""
        dates = self._dates if self._made is None else self._made
        return None if dates is None else grid.integers(dates[rows])

    def _leave_out_lost(self, rows: BlockForecasts, length: np.ndarray, notices: Notices) -> None:
        """Mark the leads of the rows that have no place in the data."""
        absent = (rows.target < 0) | (rows.target >= length)
        earliest = -1 if self.layout.in_sample else 0  # the first value may have a fitted value
        lost = absent | (rows.cutoff < earliest) | (rows.lead < 1)
        if not lost.any():
            return
        late = np.flatnonzero((rows.lead < 1) & ~absent)
        if len(late) and self._timing == Role.CUTOFF and self._dates is not None:
            raise FastcvError(
                f"The target is in the period of its cutoff, first {rows.describe(late[0])}. "
                f"{_WHAT_A_CUTOFF_IS} If it is when they were made, name the column with made_at=.",
                kind="target_not_after_cutoff",
                options=("made_at",),
            )
        rows.lead[lost] = NO_MATCH
        early = lost.sum() - absent.sum() - len(late)
        notices.add(
            "target_absent", absent.sum(), _ROW, "left out, whose target is not in the data"
        )
        notices.add("made_late", len(late), _ROW, "left out, made after the target's period")
        notices.add(
            "before_first_value", early, _ROW, "left out, made before the series' first value"
        )
