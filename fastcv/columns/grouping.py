"""Which series each row belongs to."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from fastcv.columns.arrays import look_up_codes
from fastcv.columns.hashing import encode_rows
from fastcv.columns.keys import KeyColumn
from fastcv.columns.ranking import rank_keys
from fastcv.columns.runs import chosen_runs, run_order, run_starts, series_bounds
from fastcv.columns.stretches import ranges
from fastcv.jit import buffers
from fastcv.runtime import Runtime


@dataclass(frozen=True)
class Grouping:
    """Rows in runs of one series each, or, without `bounds`, every row on its own."""

    keys: pl.DataFrame  # one sorted row a series; no columns for a lone series
    series: np.ndarray  # int32, of each run
    bounds: np.ndarray | None

    @classmethod
    def of_runs(cls, keys: pl.DataFrame, series: np.ndarray, bounds: np.ndarray) -> "Grouping":
        """Runs that a chunk, a batch or a thread's slice cut in two are joined again."""
        if len(series) > (keys.height or 1):
            opens = np.concatenate([[True], series[1:] != series[:-1], [True]])
            if not opens.all():
                series, bounds = series[opens[:-1]], bounds[opens]
        return cls(keys, series, bounds)

    @property
    def count(self) -> int:
        return self.keys.height or 1

    @property
    def is_together(self) -> bool:
        """Whether each series is one run."""
        return self.bounds is not None and len(self.series) == self.count

    def of_rows(self) -> np.ndarray:
        """Each row's series."""
        return self.series if self.bounds is None else np.repeat(self.series, np.diff(self.bounds))

    def rows_of(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the series that a mask chooses, and their series."""
        runs = chosen_runs(self.series, chosen)
        if self.bounds is None:
            return runs, self.series[runs]
        sizes = self.bounds[runs + 1] - self.bounds[runs]
        return ranges(self.bounds[runs], sizes), np.repeat(self.series[runs], sizes)

    def gathered(
        self, numbers: np.ndarray | None = None, count: int | None = None
    ) -> tuple[np.ndarray, np.ndarray | None]:
        """Bounds of each series' rows, and the order that puts them there (None if they are).

        `numbers` renumbers the series from 0 to `count`, and leaves out those it makes negative.
        """
        series, count = self.series, self.count if count is None else count
        if numbers is not None:
            series = numbers.astype(np.int32).take(series)
        bounds, in_order = series_bounds(series, self.bounds, count)
        if in_order:
            return bounds, None
        if self.bounds is None:
            return bounds, run_order(series, bounds)
        runs = run_order(series, series_bounds(series, None, count)[0])
        return bounds, ranges(self.bounds[runs], np.diff(self.bounds)[runs])

    def series_of(self, row: int) -> int:
        run = row if self.bounds is None else np.searchsorted(self.bounds, row, side="right") - 1
        return int(self.series[run])

    def name(self, series: int) -> str:
        return name_of(self.keys, series)


def name_of(keys: pl.DataFrame, series: int) -> str:
    """A series, for a message."""
    if not keys.width:
        return "the series"
    return "series " + ", ".join(f"{k}={v!r}" for k, v in keys.row(int(series), named=True).items())


def group_rows(ids: dict[str, Any], rows: int, runtime: Runtime) -> Grouping:
    """Number the distinct keys in their sorted order. No key may be null."""
    slices = runtime.slices(rows)
    if not ids:
        return Grouping(pl.DataFrame(), np.zeros(1, np.int32), np.array([0, rows]))
    columns = [KeyColumn(name, column) for name, column in ids.items()]
    return _by_runs(columns, slices, runtime) or _by_hashing(columns, slices, runtime)


def _keys_at(columns: list[KeyColumn], rows: np.ndarray) -> pl.DataFrame:
    return pl.DataFrame([column.take(rows) for column in columns])


def _by_runs(columns: list[KeyColumn], slices: list[slice], runtime: Runtime) -> Grouping | None:
    """Only the first row of each run is ranked. None if the runs are too short to gain by that."""

    def runs_in(rows: slice) -> tuple[np.ndarray, pl.DataFrame] | None:
        starts = run_starts(columns, rows)
        return None if starts is None else (starts, _keys_at(columns, starts))

    found = [runs for runs in runtime.each(runs_in, slices) if runs is not None]
    if len(found) < len(slices):
        return None
    starts, heads = zip(*found, strict=True)
    keys, series = rank_keys(pl.concat(heads))
    return Grouping.of_runs(keys, series, np.concatenate([*starts, [slices[-1].stop]]))


def _by_hashing(columns: list[KeyColumn], slices: list[slice], runtime: Runtime) -> Grouping:
    """Each thread gives codes to the keys that it meets. They are then turned into ranks."""
    codes = buffers.empty(slices[-1].stop, np.int32)
    met = runtime.each(lambda rows: _keys_at(columns, encode_rows(columns, rows, codes)), slices)
    # In date order all threads meet the same keys, which need be sorted only once.
    alike = all(frame.equals(met[0]) for frame in met[1:])
    keys, ranks = rank_keys(met[0] if alike else pl.concat(met))
    ends = np.cumsum([frame.height for frame in met])
    ranks_by_slice = [ranks] * len(met) if alike else np.split(ranks, ends)

    def renumber(number: int) -> None:
        own, own_ranks = codes[slices[number]], ranks_by_slice[number]
        if not np.array_equal(own_ranks, np.arange(len(own_ranks))):
            look_up_codes(own, own_ranks, own)

    runtime.each(renumber, range(len(slices)))
    return Grouping(keys, codes, None)
