"""Moving between columns and arrays, without a copy where that can be avoided."""

from typing import Any

import numpy as np
import polars as pl

from fastcv.runtime import Runtime

_CACHED_ROWS = 1 << 18  # few enough to stay in cache


def as_polars(column: Any) -> pl.Series:
    return column if isinstance(column, pl.Series) else pl.Series(column)


def take(column: pl.Series, rows: np.ndarray) -> pl.Series:
    """`Series.gather`, which starts a query and so costs many times as much, without the query."""
    return column[pl.Series(rows.astype(np.uint32, copy=False))]


def contiguous(column: pl.Series, dtype: type[pl.DataType], runtime: Runtime) -> np.ndarray:
    """One array of the column's physical values, with NaN for null."""
    column = column if column.dtype.is_numeric() else column.to_physical()
    slices = runtime.slices(len(column))
    if len(slices) == 1 or (
        column.n_chunks() == 1 and column.dtype == dtype and not column.has_nulls()
    ):
        return column.cast(dtype).to_numpy()
    array = np.empty(len(column), column.head(0).cast(dtype).to_numpy().dtype)

    def copy(rows: slice) -> None:
        row = rows.start
        for chunk in column[rows].get_chunks():
            for begin in range(0, len(chunk), _CACHED_ROWS):
                piece = chunk.slice(begin, _CACHED_ROWS).cast(dtype).to_numpy()
                array[row : row + len(piece)] = piece
                row += len(piece)

    runtime.each(copy, slices)
    return array


def one_chunk(times: pl.Series, runtime: Runtime) -> pl.Series:
    physical = None if times.n_chunks() == 1 else times.to_physical().dtype
    if physical is None or physical not in (pl.Int32, pl.Int64):
        return times.rechunk()
    whole = contiguous(times, type(physical), runtime)
    return pl.Series(times.name, whole, physical).cast(times.dtype)
