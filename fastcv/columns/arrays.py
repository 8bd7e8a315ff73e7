"""Moving between columns and arrays, without a copy where that can be avoided."""

from typing import Any

import numpy as np
import polars as pl

from fastcv.errors import FastcvError
from fastcv.runtime import Runtime

_CACHED_ROWS = 1 << 18  # few enough to stay in cache
_MOST_NARROW_ROWS = 1 << 32  # only Polars' 64-bit runtime allows more


def as_polars(column: Any) -> pl.Series:
    return column if isinstance(column, pl.Series) else pl.Series(column)


def from_arrow(name: str, column: Any) -> Any:
    """A pyarrow column as it is, if its keys can be compared in place, and otherwise Polars'."""
    import pyarrow as pa

    kind = column.type
    if pa.types.is_string(kind) or pa.types.is_large_string(kind):
        return column
    try:
        if pa.types.is_run_end_encoded(kind):
            from pyarrow import compute

            return from_arrow(name, compute.run_end_decode(column))
        return _from_dictionary(column) if pa.types.is_dictionary(kind) else pl.Series(name, column)
    except (pa.ArrowException, pl.exceptions.PolarsError, pl.exceptions.PanicException) as error:
        raise FastcvError(f"Cannot read column {name!r}, of type {kind}. Cast it.") from error


def _from_dictionary(column: Any) -> Any:
    """With one dictionary for all chunks, in which no entry is null."""
    import pyarrow as pa

    entries = column.type.value_type
    if not any(chunk.dictionary.null_count for chunk in column.chunks):
        if pa.types.is_string_view(entries):
            return pl.Series(column)
        if pa.types.is_string(entries) or pa.types.is_large_string(entries):
            if column.num_chunks == 1:
                return column
            # Together, the chunks may have more entries than their own indices can number.
            return column.cast(pa.dictionary(pa.int32(), entries)).unify_dictionaries()
    chunks = [pl.Series(c.dictionary).gather(pl.Series(c.indices)) for c in column.chunks]
    return pl.concat(chunks) if chunks else pl.Series()


def take(column: pl.Series, rows: np.ndarray) -> pl.Series:
    """`Series.gather`, which starts a query and so costs many times as much, without the query."""
    index = np.uint32 if len(column) <= _MOST_NARROW_ROWS else np.uint64
    return column[pl.Series(rows.astype(index, copy=False))]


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
