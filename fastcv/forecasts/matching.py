"""Matching rows of forecasts to a block's series and periods, by ids and times, never by order."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from fastcv.columns.arrays import contiguous, one_chunk
from fastcv.columns.grouping import Grouping, name_of
from fastcv.columns.lookup import series_numbers
from fastcv.errors import FastcvError, Offence
from fastcv.forecasts.layout import CUTOFF, LEAD, MODEL, Layout
from fastcv.forecasts.reading import ForecastRows
from fastcv.io.frames import as_numbers, like_times, stated_times
from fastcv.notices import Notices
from fastcv.panel.block import NO_MATCH, Block
from fastcv.runtime import Runtime

_ROW = "forecast row"
_LONGEST_LEAD = 2**40  # longer than any series, and far from overflowing


def note_unknown_series(rows: int, notices: Notices) -> None:
    notices.add("unknown_series", rows, _ROW, "left out, of series that are not in the data")


class MatchedForecasts:
    """Rows of forecasts, gathered by the series of a block.

    Series `s` has the rows from `bounds[s]` to `bounds[s + 1]`.
    """

    def __init__(self, rows: ForecastRows, layout: Layout, block: Block, runtime: Runtime) -> None:
        frame, self.layout = rows.frame, layout
        self.bounds, self._order = np.zeros(len(block) + 1, np.int64), None
        if frame.height:
            numbers = series_numbers(rows.grouping.keys, block.keys)
            self.bounds, self._order = rows.grouping.gathered(numbers, len(block))
        note_unknown_series(frame.height - self.bounds[-1], runtime.notices)

        def times(name: str) -> pl.Series:
            return like_times(one_chunk(frame[name], runtime), block.dtype)

        def values(name: str) -> np.ndarray:
            return contiguous(as_numbers(frame[name], layout.format), pl.Float64, runtime)

        # With neither cutoffs nor leads, every row has the same lead.
        self._targets, self._cutoffs, self._leads = times(layout.time), None, None
        if layout.cutoff is not None:
            stated = stated_times(CUTOFF, [layout.cutoff], block.dtype, layout.format)
            self._cutoffs = stated.new_from_index(0, frame.height)
        elif CUTOFF in frame and not layout.in_sample:
            self._cutoffs = times(CUTOFF)
        elif layout.h is None and not layout.in_sample:
            self._leads = values(LEAD)
        self._check_targets_follow_cutoffs(rows.grouping)
        used = dict.fromkeys(name for model in layout.models for name in model.columns)
        self._columns = {name: values(name) for name in used}
        self._owners = frame[MODEL].to_numpy() if layout.long else None

    def _check_targets_follow_cutoffs(self, grouping: Grouping) -> None:
        if self._cutoffs is not None:
            wrong = (self._targets <= self._cutoffs).fill_null(True).arg_true().to_numpy()
        elif self._leads is not None:
            wrong = np.flatnonzero(~(self._leads >= 1) | (self._leads != self._leads.round()))
        else:
            return
        if len(wrong):
            row = int(wrong[0])
            made = "its h" if self._cutoffs is None else f"cutoff {self._cutoffs[row]}"
            raise Offence(
                "The target is not after the cutoff in {count}, first {first}. "
                "A cutoff is the last period a model saw.",
                kind="target_not_after_cutoff",
                count=len(wrong),
                unit=_ROW,
                first=f"{self._targets.name} {self._targets[row]} with {made}, "
                f"for {grouping.name(grouping.series_of(row))}",
            )

    def of(self, series: slice, block: Block, notices: Notices) -> "BlockForecasts":
        """The rows of a slice of the series. `block` has just those series."""
        bounds = self.bounds[series.start : series.stop + 1]
        span = slice(int(bounds[0]), int(bounds[-1]))
        rows = span if self._order is None else self._order[span]
        targets = self._targets[rows]
        row_series = np.repeat(np.arange(len(block)), np.diff(bounds))
        target = block.locate(row_series, targets, exact=True)
        if self._cutoffs is not None:
            cutoff = block.locate(row_series, self._cutoffs[rows], exact=False)
        elif self._leads is not None:
            cutoff = target - self._leads[rows].clip(max=_LONGEST_LEAD).astype(np.int64)
        else:
            cutoff = target - (self.layout.h or 1)
        lead = target - cutoff
        absent = (target < 0) | (target >= block.length.take(row_series)) | (lead < 1)
        earliest = -1 if self.layout.in_sample else 0  # the first value may have a fitted value
        lost = absent | (cutoff < earliest)
        if lost.any():
            cutoff[lost] = lead[lost] = NO_MATCH
            _note_lost(int(absent.sum()), int(lost.sum() - absent.sum()), notices)
        owner = None if self._owners is None else self._owners[rows]
        return BlockForecasts(
            bounds - bounds[0], cutoff, lead, owner, targets, block.keys, self._columns, rows
        )


def _note_lost(absent: int, early: int, notices: Notices) -> None:
    notices.add("target_absent", absent, _ROW, "left out, whose target is not in the data")
    notices.add("before_first_value", early, _ROW, "left out, made before the series' first value")


@dataclass(frozen=True)
class BlockForecasts:
    """The forecasts of a few series, placed in time. Arrays but `bounds` have an entry a row."""

    bounds: np.ndarray  # of each series' rows, from 0
    cutoff: np.ndarray  # a position in the series, or NO_MATCH if the row has no place
    lead: np.ndarray  # NO_MATCH likewise
    owner: np.ndarray | None  # in a long table, the number of the row's model
    targets: pl.Series  # the times that the rows forecast, as the user gave them
    _keys: pl.DataFrame
    _columns: dict[str, np.ndarray]  # for all matched rows
    _rows: slice | np.ndarray  # which of those are here

    def column(self, name: str) -> np.ndarray:
        """One of the columns that the layout's models name, as float64."""
        return self._columns[name][self._rows]

    def repeat_error(self, row: int) -> FastcvError:
        series = int(np.searchsorted(self.bounds, row, side="right")) - 1
        return FastcvError(
            f"The forecasts repeat rows, first {self.targets.name} {self.targets[int(row)]} of "
            f"{name_of(self._keys, series)}. Keep one row a series, cutoff and target (and model, "
            "if a column names it).",
            kind="repeated_forecasts",
        )
