"""Which series each row belongs to."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from fastcv.columns.arrays import KeyColumn, take
from fastcv.kernels import keys, placing
from fastcv.runtime import Runtime

_ALWAYS_RUNS = 4096  # so few rows are cheap to sort, whatever their order


@dataclass(frozen=True)
class Grouping:
    """Rows in runs of one series each, or, without `bounds`, every row on its own."""

    keys: pl.DataFrame  # one sorted row a series; no columns for a lone series
    series: np.ndarray  # int32, of each run
    bounds: np.ndarray | None

    @property
    def count(self) -> int:
        return self.keys.height or 1

    def of_rows(self) -> np.ndarray:
        """Each row's series."""
        return self.series if self.bounds is None else np.repeat(self.series, np.diff(self.bounds))

    def rows_of(self, chosen: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The rows of the series that a mask chooses, and their series."""
        runs = np.flatnonzero(chosen[self.series])
        if self.bounds is None:
            return runs, self.series[runs]
        sizes = self.bounds[runs + 1] - self.bounds[runs]
        return ranges(self.bounds[runs], sizes), np.repeat(self.series[runs], sizes)

    def gathered(self, numbers: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray | None]:
        """Bounds of each series' rows, and the order that puts them there (None if they are).

        `numbers` renumbers the series from 0 to `count`, and leaves out those it makes negative.
        """
        series = numbers.astype(np.int32).take(self.series)
        sizes = None if self.bounds is None else np.diff(self.bounds)
        bounds = bounds_of(np.bincount(series + 1, sizes, count + 1)[1:].astype(np.int64))
        if series[0] >= 0 and (series[1:] >= series[:-1]).all():
            return bounds, None
        places = (
            bounds.copy()
            if sizes is None
            else bounds_of(np.bincount(series + 1, minlength=count + 1)[1:])
        )
        order = np.empty(places[-1], np.int64)
        placing.order_runs(placing.Order(series=series, runs=len(series), next=places, order=order))
        if self.bounds is None or sizes is None:
            return bounds, order
        return bounds, ranges(self.bounds[order], sizes[order])

    def name(self, series: int) -> str:
        return name_of(self.keys, series)


def name_of(keys: pl.DataFrame, series: int) -> str:
    """A series, for a message."""
    if not keys.width:
        return "the series"
    return "series " + ", ".join(f"{k}={v!r}" for k, v in keys.row(int(series), named=True).items())


def ranges(starts: np.ndarray | int, sizes: np.ndarray) -> np.ndarray:
    """start, start + 1, ... for each start and size, in one array."""
    ends = np.cumsum(sizes)
    return np.repeat(starts - (ends - sizes), sizes) + np.arange(ends[-1] if len(ends) else 0)


def bounds_of(sizes: np.ndarray) -> np.ndarray:
    bounds = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=bounds[1:])
    return bounds


def group_rows(ids: dict[str, Any], rows: int, runtime: Runtime) -> Grouping:
    """Number the distinct keys in their sorted order. No key may be null."""
    slices = runtime.slices(rows)
    if not ids:
        bounds = np.array([*(piece.start for piece in slices), rows])
        return Grouping(pl.DataFrame(), np.zeros(len(slices), np.int32), bounds)
    columns = [KeyColumn(name, column) for name, column in ids.items()]

    def heads(first_rows: np.ndarray) -> pl.DataFrame:
        return pl.DataFrame([column.take(first_rows) for column in columns])

    def runs(piece: slice) -> tuple[np.ndarray, pl.DataFrame] | None:
        starts = _run_starts(columns, piece)
        return None if starts is None else (starts, heads(starts))

    found = [piece for piece in runtime.each(runs, slices) if piece is not None]
    if len(found) == len(slices):
        distinct, series = _number(pl.concat([frame for _, frame in found]))
        return Grouping(
            distinct, series, np.concatenate([*(starts for starts, _ in found), [rows]])
        )

    codes = np.zeros(rows, np.int32)
    frames = runtime.each(lambda piece: heads(_encode(columns, piece, codes)), slices)
    distinct, series = _number(pl.concat(frames))
    tables = np.split(series, np.cumsum([frame.height for frame in frames]))

    def renumber(number: int) -> None:
        for begin in range(0, len(own := codes[slices[number]]), 1 << 16):
            own[begin : begin + (1 << 16)] = tables[number].take(own[begin : begin + (1 << 16)])

    runtime.each(renumber, range(len(slices)))
    return Grouping(distinct, codes, None)


def _run_starts(columns: list[KeyColumn], rows: slice) -> np.ndarray | None:
    """Where any id changes, or None if that is too often for runs to be of use."""
    room = (rows.stop - rows.start) // 8 + _ALWAYS_RUNS
    starts, found = np.empty(room, np.int64), []
    for column in columns:
        used = 0
        for first, chunk in column.chunks(rows):
            runs = keys.Runs(starts=starts[used:], room=room - used)
            keys.find_runs(chunk, runs)
            starts[used : used + runs.memory.found] += first
            used += runs.memory.found
            if used == room:
                return None
        found.append(starts[:used].copy())
    if len(found) == 1:
        return found[0]
    merged = np.sort(np.concatenate(found), kind="stable")
    return merged[np.diff(merged, prepend=-1) > 0]


def _encode(columns: list[KeyColumn], rows: slice, codes: np.ndarray) -> np.ndarray:
    """Number the keys of these rows as they appear. Return the row where each first does."""
    for column in columns:
        known, bits = 0, 0
        entries, heads = np.empty(0, np.uint64), np.empty(0, np.int64)
        buckets = np.empty(0, np.int32)
        for first, chunk in column.chunks(rows):
            row = 0
            while row < chunk.memory.rows:
                placed = known
                if 4 * known >= (1 << bits) - 1:
                    bits, placed = max(bits + 2, 12), 0
                    buckets = np.zeros(1 << bits, np.int32)
                    entries, heads = (
                        _grown(entries, keys.ENTRY << bits - 2),
                        _grown(heads, 1 << bits - 2),
                    )
                table = keys.Table(
                    codes=codes[first:], row=row, first_row=first, buckets=buckets, bits=bits,
                    entries=entries, heads=heads, known=known, placed=placed,
                )  # fmt: skip
                keys.encode(chunk, table)
                row, known = table.memory.row, table.memory.known
    return heads[:known]


def _grown(array: np.ndarray, size: int) -> np.ndarray:
    larger = np.empty(size, array.dtype)
    larger[: len(array)] = array
    return larger


def _number(heads: pl.DataFrame) -> tuple[pl.DataFrame, np.ndarray]:
    """The sorted distinct rows, and each row's place among them."""
    if heads.height == 1:
        return heads, np.zeros(1, np.int32)
    heads, order = heads.rechunk(), None
    changes = _changes(heads)
    if changes is None:
        order = heads.select(pl.arg_sort_by(heads.get_columns())).to_series().to_numpy()
        heads = heads[order]
        changes = np.logical_or.reduce([(c[1:] != c[:-1]).to_numpy() for c in heads])
    first = np.concatenate([[True], changes])
    places = np.cumsum(first, dtype=np.int32) - 1
    if order is not None:
        places[order] = places.copy()
    return heads if first.all() else heads.filter(pl.Series(first)), places


def _changes(heads: pl.DataFrame) -> np.ndarray | None:
    """Which rows differ from the one before, if the rows are sorted."""
    changes = np.zeros(heads.height - 1, bool)
    for column in heads:
        if column.dtype.is_nested():
            return None
        before, after = column[:-1], column[1:]
        rises = (after > before).to_numpy()
        ties = np.flatnonzero(~(changes | rises))
        if len(ties) and (take(after, ties) != take(before, ties)).any():
            return None
        changes |= rises
    return changes
