"""Id columns as kernels see them: the bytes of each row, straight from Arrow's buffers."""

import ctypes
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import polars as pl

from fastcv.columns.arrays import as_polars, take
from fastcv.columns.arrow import ArrowArray, arrow_arrays
from fastcv.errors import FastcvError
from fastcv.jit import Bytes, Struct, bytes_at, inline, view
from fastcv.jit.vectors import LANES, any_lane, load, prefetch, unlike

FIXED, VIEWS, OFFSETS = range(3)  # Arrow's formats: numbers, string views, classic strings
# A view is four int32. A short text follows its size in the view itself.
VIEW_SIZE, VIEW_PREFIX, VIEW_BUFFER, VIEW_OFFSET = range(4)
LONGEST_INLINE = 12
COMPARED_BYTES = 128  # at once
_AHEAD = 256  # words
_DATA_BUFFER, _TEXT_BUFFER = 1, 2  # among an Arrow array's buffers
_WIDTHS = {
    **dict.fromkeys((pl.Int8, pl.UInt8), 1),
    **dict.fromkeys((pl.Int16, pl.UInt16), 2),
    **dict.fromkeys((pl.Int32, pl.UInt32), 4),
    **dict.fromkeys((pl.Int64, pl.UInt64), 8),
}


class KeyChunk(Struct):
    """Consecutive rows of one column. Arrow gives its memory by address."""

    format: int
    rows: int
    width: int  # bytes a row at `data_address`
    data_address: int
    data_size: int
    text_address: int  # of the characters; for views, of a list of the buffers that hold them
    text_buffers: int  # the length of that list


class KeyColumn:
    """An id column whose rows are equal exactly where their bytes are."""

    def __init__(self, name: str, column: Any) -> None:
        self.name = name
        self._chunks = column.get_chunks() if isinstance(column, pl.Series) else column.chunks
        self._firsts = np.cumsum([0, *map(len, self._chunks)]).tolist()[:-1]
        comparable, self._format, self._width = _comparable(name, column)
        self._arrays = arrow_arrays(comparable)
        self._bounds = np.cumsum([0, *(array.length for array in self._arrays)]).tolist()
        if self._bounds[-1] != len(column):
            raise FastcvError(f"Could not read column {name!r} through Arrow.")

    def chunks(self, rows: slice) -> Iterator[tuple[int, KeyChunk]]:
        """Each piece of these rows that lies in one buffer, after the number of its first row."""
        for array, (first, stop) in zip(self._arrays, pairwise(self._bounds), strict=True):
            low, high = max(rows.start, first), min(rows.stop, stop)
            if low < high:
                yield low, self._chunk(array, low - first, high - low)

    def _chunk(self, array: ArrowArray, skip: int, rows: int) -> KeyChunk:
        chunk = KeyChunk(
            format=self._format,
            rows=rows,
            width=self._width,
            data_address=array.buffers[_DATA_BUFFER] + (array.offset + skip) * self._width,
            data_size=rows * self._width,
        )
        if self._format == OFFSETS:
            chunk.data_size += self._width  # one more offset ends the last row
            chunk.text_address = array.buffers[_TEXT_BUFFER]
        elif self._format == VIEWS:
            listed = ctypes.addressof(array.buffers.contents)
            chunk.text_address = listed + _TEXT_BUFFER * ctypes.sizeof(ctypes.c_void_p)
            chunk.text_buffers = array.n_buffers - _TEXT_BUFFER - 1  # the last holds their sizes
        return chunk

    def take(self, rows: np.ndarray) -> pl.Series:
        """The values at ascending rows. Chunk by chunk, or the whole column would be copied."""
        cuts = np.searchsorted(rows, [*self._firsts, self._bounds[-1]]).tolist()
        pieces = []
        for chunk, first, (low, high) in zip(
            self._chunks, self._firsts, pairwise(cuts), strict=True
        ):
            if low < high:
                own = rows[low:high] - first
                pieces.append(take(chunk, own) if isinstance(chunk, pl.Series) else chunk.take(own))
        return pl.concat(map(as_polars, pieces)).alias(self.name)


def _comparable(name: str, column: Any) -> tuple[Any, int, int]:
    """The column, or a stand-in that tells the same rows apart, with its format and width."""
    if not isinstance(column, pl.Series):
        kind = str(column.type)
        if kind in ("string", "large_string"):
            return column, OFFSETS, 4 if kind == "string" else 8
        if kind.startswith("dictionary"):  # `from_arrow` gave its chunks the same entries
            return column, FIXED, column.type.index_type.bit_width // 8
        column = as_polars(column)
    if column.dtype in (pl.String, pl.Binary):
        return column, VIEWS, 16
    if column.dtype == pl.Object:
        raise FastcvError(f"Column {name!r} holds Python objects. Make the ids text or numbers.")
    physical = column if column.dtype.is_integer() else column.to_physical()
    if physical.dtype.base_type() not in _WIDTHS:
        physical = column.rank("dense")
    return physical, FIXED, _WIDTHS[physical.dtype.base_type()]


@inline
def key_at(chunk: KeyChunk, row: int) -> tuple[Bytes, int]:
    """A row's bytes, and how many they are."""
    format, width, text = chunk.format, chunk.width, chunk.text_address
    cell = bytes_at(chunk.data_address, chunk.data_size) + row * width
    if format == FIXED:
        return cell, width
    fields = view(cell, np.int32)
    if format == VIEWS:
        size: Any = np.int64(fields[VIEW_SIZE])
        if size <= LONGEST_INLINE:
            return cell + 4 * VIEW_PREFIX, size
        addresses = view(bytes_at(text, 8 * chunk.text_buffers), np.int64)
        return bytes_at(addresses[fields[VIEW_BUFFER]] + fields[VIEW_OFFSET], size), size
    if width == 4:
        start, stop = np.int64(fields[0]), np.int64(fields[1])
    else:
        offsets = view(cell, np.int64)
        start, stop = offsets[0], offsets[1]
    size = stop - start
    return bytes_at(text + start, size), size


@inline
def word_at(key: Bytes, place: int) -> np.uint64:
    return view(key + place, np.uint64)[0]


@inline
def last_word(key: Bytes, size: int) -> np.uint64:
    """The last eight bytes, or all of a shorter key, without reading past either end."""
    if size >= 8:
        return word_at(key, size - 8)
    if size >= 4:
        low, high = view(key, np.uint32)[0], view(key + (size - 4), np.uint32)[0]
        return np.uint64(low) | np.uint64(high) << np.uint64(32)
    if size == 0:
        return np.uint64(0)
    return np.uint64(key[0] + 256 * key[size >> 1] + 65536 * key[size - 1])


@inline
def differing_bits(a: Bytes, b: Bytes) -> np.uint64:
    """Zero if the first sixteen bytes are the same."""
    p, q = view(a, np.uint64), view(b, np.uint64)
    return (p[0] ^ q[0]) | (p[1] ^ q[1])


@inline
def same_bytes(a: Bytes, b: Bytes) -> bool:
    """Whether the first COMPARED_BYTES are the same. Those well after `a`'s are asked for."""
    p, q = view(a, np.float64), view(b, np.float64)
    prefetch(p, _AHEAD)
    prefetch(p, _AHEAD + 8)
    differs = unlike(load(p, 0), load(q, 0))
    for k in range(LANES, COMPARED_BYTES // 8, LANES):
        differs = differs | unlike(load(p, k), load(q, k))
    return not any_lane(differs)


@inline
def equal(a: Bytes, b: Bytes, size: int) -> bool:
    if 16 <= size <= 32:  # the usual long id, with no loop
        return not (differing_bits(a, b) | differing_bits(a + (size - 16), b + (size - 16)))
    differs, done = last_word(a, size) ^ last_word(b, size), 0
    while done + 8 < size and not differs:
        differs = word_at(a, done) ^ word_at(b, done)
        done += 8
    return not differs
