"""Columns as raw memory for the kernels, without a copy where that can be avoided."""

import ctypes
from typing import Any

import numpy as np
import polars as pl

from fastcv.errors import FastcvError
from fastcv.kernels.keys import FIXED, OFFSETS, VIEWS, Chunk
from fastcv.runtime import Runtime

_WIDTHS = {
    **dict.fromkeys((pl.Int8, pl.UInt8), 1),
    **dict.fromkeys((pl.Int16, pl.UInt16), 2),
    **dict.fromkeys((pl.Int32, pl.UInt32), 4),
    **dict.fromkeys((pl.Int64, pl.UInt64), 8),
}
_Release = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_Next = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
_unwrap = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class _ArrowArray(ctypes.Structure):
    """As laid down in the Arrow C data interface."""

    _fields_ = (
        *(
            (name, ctypes.c_int64)
            for name in ("length", "nulls", "offset", "n_buffers", "n_children")
        ),
        ("buffers", ctypes.POINTER(ctypes.c_void_p)),
        *((name, ctypes.c_void_p) for name in ("children", "dictionary")),
        ("release", _Release),
        ("private", ctypes.c_void_p),
    )

    def __del__(self) -> None:
        if self.release:
            self.release(ctypes.addressof(self))


class _ArrowStream(ctypes.Structure):
    _fields_ = (("get_schema", ctypes.c_void_p), ("get_next", _Next))


class KeyColumn:
    """An id column whose rows are equal exactly where their bytes are."""

    def __init__(self, name: str, column: Any) -> None:
        self.name, self.column = name, column
        raw, self._kind, self._width = _comparable(name, column)
        capsule = raw.__arrow_c_stream__()
        address = _unwrap(capsule, b"arrow_array_stream")
        self._arrays: list[_ArrowArray] = []
        while not _ArrowStream.from_address(address).get_next(
            address, ctypes.addressof(array := _ArrowArray())
        ):
            if not array.release:
                break
            self._arrays.append(array)
        self._bounds = np.cumsum([0, *(array.length for array in self._arrays)]).tolist()
        if self._bounds[-1] != len(column):
            raise FastcvError(f"Could not read column {name!r} through Arrow.")

    def chunks(self, rows: slice) -> list[tuple[int, Chunk]]:
        """Each piece of these rows that lies in one buffer, with its first row."""
        pieces = []
        for array, first in zip(self._arrays, self._bounds, strict=False):
            low, high = max(rows.start, first), min(rows.stop, first + array.length)
            if low < high:
                text = array.buffers[2] or 0 if self._kind == OFFSETS else 0
                if self._kind == VIEWS:
                    text = ctypes.addressof(array.buffers.contents) + 2 * ctypes.sizeof(
                        ctypes.c_void_p
                    )
                data = array.buffers[1] + (array.offset + low - first) * self._width
                chunk = Chunk(
                    layout_kind=self._kind, width=self._width, data=data, text=text, rows=high - low
                )
                pieces.append((low, chunk))
        return pieces

    def take(self, rows: np.ndarray) -> pl.Series:
        """The values at ascending rows. Chunk by chunk, or the whole column would be copied."""
        cuts = np.searchsorted(rows, self._bounds).tolist()
        pieces = []
        for first, stop, low, high in zip(
            self._bounds, self._bounds[1:], cuts, cuts[1:], strict=False
        ):
            if low < high:
                chunk, local = self.column.slice(first, stop - first), rows[low:high] - first
                pieces.append(
                    take(chunk, local)
                    if isinstance(chunk, pl.Series)
                    else as_polars(chunk.take(local))
                )
        return pl.concat(pieces).alias(self.name)


def as_polars(column: Any) -> pl.Series:
    return column if isinstance(column, pl.Series) else pl.Series(column)


def take(column: pl.Series, rows: np.ndarray) -> pl.Series:
    """`Series.gather`, which starts a query and so costs many times as much, without the query."""
    return column[pl.Series(rows.astype(np.uint32, copy=False))]


def _comparable(name: str, column: Any) -> tuple[Any, int, int]:
    """The column, or a stand-in that tells the same rows apart, with its layout and width."""
    if not isinstance(column, pl.Series):
        kind = str(column.type)
        if kind in ("string", "large_string"):
            return column, OFFSETS, 4 if kind == "string" else 8
        if kind.startswith("dictionary"):
            return column.unify_dictionaries(), FIXED, column.type.index_type.bit_width // 8
        column = as_polars(column)
    if column.dtype in (pl.String, pl.Binary):
        return column, VIEWS, 16
    if column.dtype == pl.Object:
        raise FastcvError(f"Column {name!r} holds Python objects. Make the ids text or numbers.")
    physical = column if column.dtype.is_integer() else column.to_physical()
    if physical.dtype.base_type() not in _WIDTHS:
        physical = column.rank("dense")
    return physical, FIXED, _WIDTHS[physical.dtype.base_type()]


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
            for begin in range(0, len(chunk), 1 << 18):  # small enough to stay in cache
                piece = chunk.slice(begin, 1 << 18).cast(dtype).to_numpy()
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
