"""Columns of whole numbers with few distinct values, such as stamps: listing and replacing them."""

from typing import Any

import numpy as np

from fastcv.columns.keys import COMPARED_BYTES, same_bytes
from fastcv.jit import Ints, Ints32, Struct, address, buffers, helper, inline, kernel, view
from fastcv.jit.vectors import LANES, load, store
from fastcv.runtime import Runtime

_SAMPLE = 16_384
_COMPARED_ROWS = COMPARED_BYTES // 4
_BUCKETS_A_VALUE = 4  # at least
_MISSES = 1 << 16  # how many a thread notes before it adds them to its table


class ValueTable(Struct):
    """An open hash table. Empty buckets hold `vacant`, which is itself in the table."""

    bits: int
    vacant: int
    keys: Ints
    meanings: Ints


class ValueRows(Struct):
    count: int
    done: int
    long: Ints
    short: Ints32  # in place of `long`
    latest: Ints  # for each bucket: the last row that was looked up there, or 0


class ValueOutput(Struct):
    long: Ints
    short: Ints32
    room: int
    filled: int


def is_repetitive(values: np.ndarray) -> bool:
    """Whether work on the distinct values would be much less than work on all."""
    sample = _sample(values)
    return len(values) > len(sample) and 10 * len(np.unique(sample)) < 9 * len(sample)


def _sample(values: np.ndarray) -> np.ndarray:
    if len(values) <= _SAMPLE:
        return values
    return values[np.random.default_rng(0).integers(len(values), size=_SAMPLE)]


def distinct_values(values: np.ndarray, runtime: Runtime) -> np.ndarray:
    """Sorted. `values` are int32 or int64."""
    if not is_repetitive(values):
        return np.unique(values).astype(np.int64)
    likely = np.unique(_sample(values)).astype(np.int64)

    def search(cut: slice) -> np.ndarray:
        known, rows = likely, _rows(values[cut])
        while rows.done < rows.count:
            room = max(_MISSES, len(known))
            misses = ValueOutput(long=buffers.empty(room, np.int64), room=room)
            table = _table(known, known)
            rows.latest = np.zeros(1 << table.bits, np.int64)
            find_unknown(table, rows, misses)
            known = np.union1d(known, misses.long[: misses.filled])
        return known

    return np.unique(np.concatenate(runtime.each(search, runtime.slices(len(values)))))


def replaced(
    values: np.ndarray, distinct: np.ndarray, meanings: np.ndarray, runtime: Runtime
) -> np.ndarray:
    """Each value's meaning, as int32 or int64. `distinct` is sorted, and has every value."""
    if len(values) <= _SAMPLE:
        return meanings[distinct.searchsorted(values)]
    table, result = _table(distinct, meanings), buffers.empty(len(values), meanings.dtype)

    def fill(cut: slice) -> None:
        rows = _rows(values[cut])
        rows.latest = np.zeros(1 << table.bits, np.int64)
        look_up(table, rows, ValueOutput(**_by_width(result[cut])))

    runtime.each(fill, runtime.slices(len(values)))
    return result


def _by_width(values: np.ndarray) -> dict[str, Any]:
    return {"short" if values.dtype == np.int32 else "long": values}


def _rows(values: np.ndarray) -> ValueRows:
    return ValueRows(count=len(values), **_by_width(values))


def _table(keys: np.ndarray, meanings: np.ndarray) -> ValueTable:
    bits = max(_BUCKETS_A_VALUE * len(keys), 2048).bit_length()
    table = ValueTable(
        bits=bits,
        vacant=int(keys[0]),
        keys=np.full(1 << bits, keys[0], np.int64),
        meanings=np.full(1 << bits, meanings[0], np.int64),
    )
    insert(table, _rows(keys.astype(np.int64)), _rows(meanings.astype(np.int64)))
    return table


@inline
def _bucket(keys: Ints, bits: int, vacant: int, key: int) -> int:
    """The bucket that holds the key, or else the empty one where it belongs."""
    spread = np.uint64(key) * np.uint64(0x9E3779B97F4A7C15)
    bucket: Any = np.int64(spread >> np.uint64(64 - bits))
    while keys[bucket] != key and keys[bucket] != vacant:
        bucket = (bucket + 1) & ((1 << bits) - 1)
    return bucket


@kernel
def insert(table: ValueTable, keys: ValueRows, meanings: ValueRows) -> None:
    for row in range(1, keys.count):
        bucket = _bucket(table.keys, table.bits, table.vacant, keys.long[row])
        table.keys[bucket], table.meanings[bucket] = keys.long[row], meanings.long[row]


@inline
def _repeats(rows: ValueRows, values: Any, row: int, lag: int) -> bool:
    """Whether the next `_COMPARED_ROWS` are as those `lag` before, as when series share dates."""
    if lag > row or row + _COMPARED_ROWS > rows.count:
        return False
    own, earlier = view(values + row, np.uint8), view(values + (row - lag), np.uint8)
    whole = same_bytes(own, earlier)
    return whole and (not rows.long or same_bytes(own + COMPARED_BYTES, earlier + COMPARED_BYTES))


@inline
def _without_overlap(lag: int) -> int:
    """A multiple of the lag, so that the rows that are compared do not overlap."""
    return lag if lag >= _COMPARED_ROWS else max(lag, 1) * (_COMPARED_ROWS // max(lag, 1) + 1)


@kernel
def find_unknown(table: ValueTable, rows: ValueRows, misses: ValueOutput) -> None:
    """Note values that the table lacks, until the rows end or there is no room."""
    if rows.long:
        _find_unknown(table, rows, rows.long, misses)
    else:
        _find_unknown(table, rows, rows.short, misses)


@helper
def _find_unknown(table: ValueTable, rows: ValueRows, values: Any, misses: ValueOutput) -> None:
    keys, bits, vacant = table.keys, table.bits, table.vacant
    row, found, lag = rows.done, 0, rows.count
    while row < rows.count and found + _COMPARED_ROWS <= misses.room:
        stop = min(row + _COMPARED_ROWS, rows.count)
        if not _repeats(rows, values, row, lag):
            for own in range(row, stop):
                key: Any = np.int64(values[own])
                bucket = _bucket(keys, bits, vacant, key)
                if keys[bucket] != key:
                    misses.long[found], found = key, found + 1
                lag, rows.latest[bucket] = own - rows.latest[bucket], own
            lag = _without_overlap(lag)
        row = stop
    rows.done, misses.filled = row, found


@kernel
def look_up(table: ValueTable, rows: ValueRows, output: ValueOutput) -> None:
    if rows.long and output.long:
        _look_up(table, rows, rows.long, output.long)
    elif rows.long:
        _look_up(table, rows, rows.long, output.short)
    elif output.long:
        _look_up(table, rows, rows.short, output.long)
    else:
        _look_up(table, rows, rows.short, output.short)


@helper
def _look_up(table: ValueTable, rows: ValueRows, values: Any, output: Any) -> None:
    keys, bits, vacant, meanings = table.keys, table.bits, table.vacant, table.meanings
    lag = rows.count
    for row in range(0, rows.count, _COMPARED_ROWS):
        if _repeats(rows, values, row, lag):
            own, earlier = view(output + row, np.float64), view(output + (row - lag), np.float64)
            for k in range(0, (address(output + _COMPARED_ROWS) - address(output)) // 8, LANES):
                store(own, k, load(earlier, k))
            continue
        for own_row in range(row, min(row + _COMPARED_ROWS, rows.count)):
            key: Any = np.int64(values[own_row])
            bucket = _bucket(keys, bits, vacant, key)
            output[own_row] = meanings[bucket]
            lag, rows.latest[bucket] = own_row - rows.latest[bucket], own_row
        lag = _without_overlap(lag)
