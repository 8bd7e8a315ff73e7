"""Columns of whole numbers with few distinct values, such as stamps: listing and replacing them."""

from typing import Any

import numpy as np

from fastcv.jit import Ints, Ints32, Struct, buffers, helper, inline, kernel
from fastcv.runtime import Runtime

_SAMPLE = 16_384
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
            find_unknown(_table(known, known), rows, misses)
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
        look_up(table, _rows(values[cut]), ValueOutput(**_by_width(result[cut])))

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
    row, count, found, room = rows.done, rows.count, 0, misses.room
    while row < count and found < room:
        key: Any = np.int64(values[row])
        if keys[_bucket(keys, bits, vacant, key)] != key:
            misses.long[found] = key
            found += 1
        row += 1
    rows.done, misses.filled = row, found


@kernel
def look_up(table: ValueTable, rows: ValueRows, output: ValueOutput) -> None:
    if rows.long and output.long:
        _look_up(table, rows.count, rows.long, output.long)
    elif rows.long:
        _look_up(table, rows.count, rows.long, output.short)
    elif output.long:
        _look_up(table, rows.count, rows.short, output.long)
    else:
        _look_up(table, rows.count, rows.short, output.short)


@helper
def _look_up(table: ValueTable, count: int, values: Any, output: Any) -> None:
    keys, bits, vacant, meanings = table.keys, table.bits, table.vacant, table.meanings
    for row in range(count):
        key: Any = np.int64(values[row])
        output[row] = meanings[_bucket(keys, bits, vacant, key)]
