"""Moving between columns and arrays, without a copy where that can be avoided."""

from typing import Any

import numpy as np
import polars as pl

from fastcv.errors import FastcvError
from fastcv.jit import buffers
from fastcv.runtime import SLICE_ROWS, Runtime

_CACHED_ROWS = 1 << 18  # few enough to stay in cache
_CACHED_CODES = 1 << 15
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


def extremes(values: np.ndarray, runtime: Runtime) -> np.ndarray:
    """The least and the greatest."""

    def of_slice(rows: slice) -> list[Any]:
        pieces = np.array_split(values[rows], (rows.stop - rows.start) // _CACHED_ROWS + 1)
        return [end for piece in pieces for end in (piece.min(), piece.max())]

    found = np.concatenate(runtime.each(of_slice, runtime.slices(len(values))))
    return np.array([found.min(), found.max()])


def look_up_codes(codes: np.ndarray, table: np.ndarray, out: np.ndarray) -> None:
    """`out[:] = table[codes]`, in pieces: NumPy widens the codes first."""
    for begin in range(0, len(codes), _CACHED_CODES):
        rows = slice(begin, begin + _CACHED_CODES)
        table.take(codes[rows].astype(np.intp), out=out[rows], mode="wrap")


def decoded(codes: np.ndarray, meanings: pl.Series, runtime: Runtime) -> pl.Series:
    """`take` on all threads, for times with no null."""
    table = meanings.to_physical().to_numpy()
    out = buffers.empty(len(codes), table.dtype)
    runtime.each(lambda cut: look_up_codes(codes[cut], table, out[cut]), runtime.slices(len(out)))
    return pl.Series(meanings.name, out).cast(meanings.dtype)


def contiguous(column: pl.Series, dtype: type[pl.DataType], runtime: Runtime) -> np.ndarray:
    """One array of the column's physical values, with NaN for null."""
    column = column if column.dtype.is_numeric() else column.to_physical()
    slices, casts = runtime.slices(len(column)), column.dtype != dtype
    if len(column) < SLICE_ROWS or not (casts or column.n_chunks() > 1 or column.has_nulls()):
        return (column.cast(dtype) if casts else column).to_numpy()
    array = buffers.empty(len(column), column.clear().cast(dtype).to_numpy().dtype)

    def copy(rows: slice) -> None:
        row = rows.start
        for chunk in column[rows].get_chunks():
            for begin in range(0, len(chunk), _CACHED_ROWS):
                piece = chunk.slice(begin, _CACHED_ROWS)
                array[row : row + len(piece)] = (piece.cast(dtype) if casts else piece).to_numpy()
                row += len(piece)

    runtime.each(copy, slices)
    return array


def one_chunk(times: pl.Series, runtime: Runtime) -> pl.Series:
    physical = None if times.n_chunks() == 1 else times.to_physical().dtype
    if physical is None or physical not in (pl.Int32, pl.Int64):
        return times.rechunk()
    whole = contiguous(times, type(physical), runtime)
    return pl.Series(times.name, whole, physical).cast(times.dtype)
