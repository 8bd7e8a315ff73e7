"""Telling series apart, straight from the Arrow buffers of an id column."""

from typing import Any

import numpy as np

from fastcv.kernels.compiler import DONE, inline, kernel
from fastcv.kernels.memory import Ints, Ints32, Struct, Words, pointer_to

FIXED, VIEWS, OFFSETS = range(3)  # Arrow's layouts: numbers, string views, classic strings
ENTRY = 4  # words that describe one known key: hash, address, length, parent


class Chunk(Struct):
    """Consecutive rows of one column."""

    layout_kind: int
    width: int  # bytes a row in `data`
    data: int
    text: int  # the characters; for views, a table of the buffers that hold them
    rows: int


class Runs(Struct):
    starts: Ints
    room: int
    found: int  # `room` if there are that many or more


class Table(Struct):
    """Numbers the keys in order of appearance. A key is a row's value and its earlier code."""

    codes: Ints32  # one for each row of the chunk, updated in place
    row: int  # how far it got; short of the end, the table is full
    first_row: int  # the chunk's place in the column
    buckets: Ints32  # code + 1, or 0
    bits: int
    entries: Words
    heads: Ints  # where each key first appeared
    known: int
    placed: int  # how many of them are in `buckets`


@inline
def _key(kind: int, width: int, data: int, text: int, row: int) -> tuple[int, Any]:
    """The address and length of a row's bytes."""
    at = data + row * width
    if kind == FIXED:
        return at, width
    small = pointer_to(at, np.int32)
    if kind == VIEWS:
        if small[0] <= 12:
            return at + 4, np.int64(small[0])
        return pointer_to(text, np.int64)[small[2]] + small[3], np.int64(small[0])
    if width == 4:
        return text + small[0], np.int64(small[1]) - small[0]
    large = pointer_to(at, np.int64)
    return text + large[0], large[1] - large[0]


@inline
def _last_word(at: int, size: int) -> np.uint64:
    """The last eight bytes, or all of a shorter key, without reading past either end."""
    if size >= 8:
        return pointer_to(at + size - 8, np.uint64)[0]
    if size >= 4:
        low, high = pointer_to(at, np.uint32)[0], pointer_to(at + size - 4, np.uint32)[0]
        return np.uint64(low) | np.uint64(high) << np.uint64(32)
    if size == 0:
        return np.uint64(0)
    byte = pointer_to(at, np.uint8)
    return np.uint64(byte[0] + 256 * byte[size >> 1] + 65536 * byte[size - 1])


@inline
def _equal(a: Any, b: int, size: int) -> bool:
    if 16 <= size <= 32:  # the usual long id, with no loop
        p, q = pointer_to(a, np.uint64), pointer_to(b, np.uint64)
        r, s = pointer_to(a + size - 16, np.uint64), pointer_to(b + size - 16, np.uint64)
        return not ((p[0] ^ q[0]) | (p[1] ^ q[1]) | (r[0] ^ s[0]) | (r[1] ^ s[1]))
    differs, done = _last_word(a, size) ^ _last_word(b, size), 0
    while done + 8 < size and not differs:
        differs = pointer_to(a + done, np.uint64)[0] ^ pointer_to(b + done, np.uint64)[0]
        done += 8
    return not differs


@inline
def _skip_repeats(data: int, width: int, row: int, rows: int) -> int:
    """Pass the rows whose fixed part repeats the one before, eight bytes at a time."""
    at, stop = data + row * width, data + rows * width - 16
    while at <= stop:
        now, before = pointer_to(at, np.uint64), pointer_to(at - width, np.uint64)
        if (now[0] ^ before[0]) | (now[1] ^ before[1]):
            break
        at += 16
    return row if at == data + row * width else (at - data) // width


@kernel
def find_runs(chunk: Chunk, runs: Runs) -> int:
    """List the rows that differ from the row before, and row 0."""
    kind, width, data, text, rows = (
        chunk.layout_kind,
        chunk.width,
        chunk.data,
        chunk.text,
        chunk.rows,
    )
    starts, room = runs.starts, runs.room
    starts[0] = 0
    found = row = 1
    head, head_size = _key(kind, width, data, text, 0)
    while found < room and row < rows:
        at, size = _key(kind, width, data, text, row)
        if size != head_size or not _equal(at, head, size):
            starts[found] = row
            found += 1
            head, head_size = at, size
        row += 1
        if kind == FIXED or (kind == VIEWS and (size <= 12 or at == head)):
            row = _skip_repeats(data, width, row, rows)
    runs.found = found
    return DONE


@inline
def _mix(state: np.uint64, word: np.uint64) -> np.uint64:
    state = (state ^ word) * np.uint64(0x9E3779B97F4A7C15)
    return state ^ (state >> np.uint64(29))


@inline
def _holds(entry: Words, at: int, size: int, parent: np.uint64) -> bool:
    known = np.int64(entry[1])
    return (
        entry[3] == parent
        and np.int64(entry[2]) == size
        and (known == at or _equal(known, at, size))
    )


@kernel
def encode(chunk: Chunk, table: Table) -> int:
    """Give each row its key's code, until the rows end or the table is a quarter full."""
    kind, width, data, text, rows = (
        chunk.layout_kind,
        chunk.width,
        chunk.data,
        chunk.text,
        chunk.rows,
    )
    codes, buckets, entries, known = table.codes, table.buckets, table.entries, table.known
    last, drop = (1 << table.bits) - 1, np.uint64(64 - table.bits)
    for code in range(table.placed, known):
        bucket = np.int64(entries[ENTRY * code] >> drop)
        while buckets[bucket]:
            bucket = (bucket + 1) & last
        buckets[bucket] = code + 1
    row, code, stride = table.row, -1, -1
    while row < rows and 4 * known < last:
        at, size = _key(kind, width, data, text, row)
        parent = np.uint64(codes[row])
        # Rows in date order list their series the same way each time, so guess before hashing.
        if (
            0 <= stride <= 1
            and code + stride < known
            and _holds(entries + ENTRY * (code + stride), at, size, parent)
        ):
            codes[row] = code = code + stride
            row += 1
            continue
        previous, digest = code, _mix(parent, np.uint64(size) << np.uint64(32))
        done = 0
        while done + 8 < size:
            digest = _mix(digest, pointer_to(at + done, np.uint64)[0])
            done += 8
        digest = _mix(_mix(digest, _last_word(at, size)), np.uint64(0))
        bucket = np.int64(digest >> drop)
        while True:
            code = buckets[bucket] - 1
            entry = entries + ENTRY * code
            if code < 0:
                code, entry = known, entries + ENTRY * known
                entry[0], entry[1], entry[2], entry[3] = digest, at, size, parent
                table.heads[code] = table.first_row + row
                known += 1
                buckets[bucket] = known
                break
            if entry[0] == digest and _holds(entry, at, size, parent):
                break
            bucket = (bucket + 1) & last
        codes[row], stride = code, code - previous
        row += 1
    table.row, table.known, table.placed = row, known, known
    return DONE
