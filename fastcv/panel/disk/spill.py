"""Rows on disk. Each batch is ordered by series, so a range of series is one slice of each."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from fastcv.columns.arrays import contiguous
from fastcv.columns.grouping import Grouping
from fastcv.columns.stretches import bounds_of
from fastcv.io.options import Format
from fastcv.io.time_keys import TimeKeys
from fastcv.jit import buffers
from fastcv.panel.disk.store import Store, Stored
from fastcv.runtime import Runtime
from fastcv.runtime.memory import release_memory


@dataclass
class SpilledBatch:
    """Runs of rows, one for each of its series, in key order."""

    columns: dict[str, Stored]
    bounds: Stored
    series: Stored | None = None  # the numbers given to `Spill.label`


class Spill:
    """`add` and `label` each batch, then `finish`, then read."""

    def __init__(self, times: Sequence[str], runtime: Runtime) -> None:
        self._store, self._runtime = Store(), runtime
        self._times = {name: TimeKeys() for name in times}
        self._batches: list[SpilledBatch] = []
        self._dtypes: dict[str, pl.DataType] = {}
        self._nulls: dict[str, int] = {}  # what stands for null in a column of integers
        self.close = self._store.close

    def add(
        self, frame: pl.DataFrame, bounds: np.ndarray, order: np.ndarray | None
    ) -> SpilledBatch:
        """Numeric and time columns, with the bounds and order of `Grouping.gathered`."""

        def ordered(column: pl.Series) -> np.ndarray:
            physical = column.to_physical()
            if physical.has_nulls() and physical.dtype.is_integer():
                self._nulls[column.name] = np.iinfo(physical.clear().to_numpy().dtype).max
                physical = physical.fill_null(self._nulls[column.name])
            array = contiguous(physical, type(physical.dtype), self._runtime)
            if order is None:
                return array
            moved = buffers.empty(len(order), array.dtype)
            self._runtime.each(
                lambda rows: array.take(order[rows], out=moved[rows], mode="clip"),
                self._runtime.slices(len(order)),
            )
            return moved

        self._dtypes = dict(frame.schema)
        for name in self._times.keys() & self._dtypes.keys():
            self._times[name].observe(frame[name])
        columns = {column.name: self._store.put(ordered(column)) for column in frame}
        self._batches.append(SpilledBatch(columns, self._store.put(bounds.astype(np.uint32))))
        return self._batches[-1]

    def label(self, batches: Sequence[SpilledBatch], numbers: np.ndarray) -> None:
        """Say whose runs these batches have."""
        series = self._store.put(numbers.astype(np.int32))
        for batch in batches:
            batch.series = series

    def finish(self, keys: pl.DataFrame, places: np.ndarray, format: Format) -> None:
        """`keys` are sorted, and `places` has the place among them of each labelled number."""
        self.keys, self._places = keys, places
        self.rows = np.zeros(len(places), np.int64)  # of each series
        for _, series, bounds in self._indexes():
            self.rows[series] += np.diff(bounds)
        for times in self._times.values():
            times.settle(format)

    def _indexes(self) -> Iterator[tuple[SpilledBatch, np.ndarray, np.ndarray]]:
        for batch in self._batches:
            assert batch.series is not None
            series = self._places.take(self._store.get(batch.series))
            yield batch, series, self._store.get(batch.bounds)

    def spans(self, edges: Sequence[int]) -> Iterator[tuple[Grouping, pl.DataFrame]]:
        """The rows of the series between each two edges. A series' rows keep their order."""
        wanted = np.array(edges, np.int32)
        cuts = np.array([series.searchsorted(wanted) for _, series, _ in self._indexes()])
        for number, (low, high) in enumerate(itertools.pairwise(edges)):
            release_memory()
            keys = self.keys[low:high] if self.keys.width else self.keys
            yield self._span(keys, low, cuts[:, number : number + 2].tolist())

    def _span(
        self, keys: pl.DataFrame, low: int, cuts: list[list[int]]
    ) -> tuple[Grouping, pl.DataFrame]:
        slices, series, sizes = [], [np.empty(0, np.int32)], [np.empty(0, np.uint32)]
        for batch, (start, stop) in zip(self._batches, cuts, strict=True):
            if start < stop and batch.series is not None:
                bounds = self._store.joined([(batch.bounds, start, stop + 1)], batch.bounds.dtype)
                numbers = self._store.joined([(batch.series, start, stop)], batch.series.dtype)
                slices.append((batch, int(bounds[0]), int(bounds[-1])))
                series.append(self._places.take(numbers) - np.int32(low))
                sizes.append(np.diff(bounds))
        grouping = Grouping.of_runs(keys, np.concatenate(series), bounds_of(np.concatenate(sizes)))
        return grouping, self._frame(slices)

    def sample(self, chosen: np.ndarray) -> tuple[Grouping, pl.DataFrame]:
        """The rows of a few series, given by their rising numbers."""
        slices, owners = [], []
        for batch, series, bounds in self._indexes():
            runs = series.searchsorted(chosen).clip(max=len(series) - 1)
            owners.append(found := np.flatnonzero(series[runs] == chosen))
            slices += [(batch, int(bounds[run]), int(bounds[run + 1])) for run in runs[found]]
        sizes = np.array([stop - start for _, start, stop in slices])
        keys = self.keys[chosen] if self.keys.width else self.keys
        grouping = Grouping(keys, np.concatenate(owners).astype(np.int32), bounds_of(sizes))
        return grouping, self._frame(slices)

    def _frame(self, slices: Sequence[tuple[SpilledBatch, int, int]]) -> pl.DataFrame:
        columns = []
        for name, dtype in self._dtypes.items():
            pieces = [(batch.columns[name], start, stop) for batch, start, stop in slices]
            column = pl.Series(
                name, self._store.joined(pieces, self._batches[0].columns[name].dtype)
            )
            if name in self._nulls:
                column = column.replace(self._nulls[name], None)
            columns.append(self.settled(column.cast(dtype)))
        return pl.DataFrame(columns)

    def settled(self, column: pl.Series) -> pl.Series:
        """Raw times as what they turned out to mean. Other columns are unchanged."""
        return self._times[column.name].apply(column) if column.name in self._times else column

    def meanings(self, name: str) -> pl.Series | None:
        """The distinct stamps of a time column, if its raw values had to be read."""
        return self._times[name].meanings()
