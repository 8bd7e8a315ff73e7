"""Numbering the ids of rows that are in no useful order, with a hash table."""

import numpy as np

from fastcv.columns.keys import (
    COMPARED_BYTES,
    OFFSETS,
    KeyChunk,
    KeyColumn,
    equal,
    key_at,
    last_word,
    same_bytes,
    word_at,
)
from fastcv.jit import (
    Bytes,
    Ints,
    Ints32,
    Struct,
    Words,
    address,
    buffers,
    bytes_at,
    inline,
    kernel,
)

# The words that describe a known key. They lie together, so that a look-up misses the cache once.
HASH, ADDRESS, SIZE, PARENT = range(4)
ENTRY_WORDS = 4
BUCKETS_A_KEY = 4  # at least
_FEWEST_BITS = 14


class KeyTable(Struct):
    """The keys seen so far. A key is a row's bytes and its parent: its code in earlier columns."""

    bits: int  # of a bucket's number
    buckets: Ints32  # a key's code + 1, or 0
    entries: Words  # by code
    first_rows: Ints  # by code: where the key first appeared
    known: int  # how many keys there are
    placed: int  # how many of them are in `buckets`


class Encoding(Struct):
    """The progress through one chunk."""

    codes: Ints32
    has_parents: bool  # `codes` holds them at first
    first_row: int  # the chunk's place in the column
    done: int  # rows; short of them all, the table is full


def encode_rows(columns: list[KeyColumn], rows: slice, codes: np.ndarray) -> np.ndarray:
    """Number these rows' keys as they appear, in `codes`.

    Return the row where each key first appears.
    """
    for number, column in enumerate(columns):
        table = _empty_table(_FEWEST_BITS)
        for first_row, chunk in column.chunks(rows):
            encoding = Encoding(
                codes=codes[first_row:], has_parents=number > 0, first_row=first_row
            )
            encode(chunk, table, encoding)
            while encoding.done < chunk.rows:
                table = _grown(table)
                encode(chunk, table, encoding)
    return table.first_rows[: table.known]


def _empty_table(bits: int) -> KeyTable:
    most_keys = (1 << bits) // BUCKETS_A_KEY
    return KeyTable(
        bits=bits,
        buckets=np.zeros(1 << bits, np.int32),
        entries=buffers.empty((most_keys, ENTRY_WORDS), np.uint64),
        first_rows=buffers.empty(most_keys, np.int64),
    )


def _grown(table: KeyTable) -> KeyTable:
    larger, known = _empty_table(table.bits + 2), table.known
    larger.entries[:known] = table.entries[:known]
    larger.first_rows[:known] = table.first_rows[:known]
    larger.known = known
    return larger


@kernel
def encode(chunk: KeyChunk, table: KeyTable, encoding: Encoding) -> None:
    """Give each row its key's code, until the rows end or the table is full."""
    codes, buckets, entries, known = encoding.codes, table.buckets, table.entries, table.known
    last_bucket, spare_bits = (1 << table.bits) - 1, np.uint64(64 - table.bits)
    for code in range(table.placed, known):
        entry = entries + ENTRY_WORDS * code
        bucket = np.int64(entry[HASH] >> spare_bits)
        while buckets[bucket]:
            bucket = (bucket + 1) & last_bucket
        buckets[bucket] = code + 1
    row, rows, code, stride = encoding.done, chunk.rows, -1, -1
    while row < rows and BUCKETS_A_KEY * known < last_bucket:
        # Rows in date order list their series the same way each time, so guess before hashing.
        copied = _copy(chunk, codes, row, known) if stride == 1 and not encoding.has_parents else 0
        if copied:
            row, code = row + copied, codes[row + copied - 1]
        if 0 <= stride <= 1:
            guessed = _guess(chunk, entries, encoding, row, code, stride, known)
            row, code = row + guessed, code + stride * guessed
            if row == rows:
                break
        key, size = key_at(chunk, row)
        parent = _parent(encoding, row)
        previous, digest = code, _hash(key, size, parent)
        bucket = np.int64(digest >> spare_bits)
        while True:
            code = buckets[bucket] - 1
            if code < 0:
                code, entry = known, entries + ENTRY_WORDS * known
                entry[HASH], entry[PARENT] = digest, parent
                entry[ADDRESS], entry[SIZE] = address(key), size
                table.first_rows[code] = encoding.first_row + row
                buckets[bucket] = code + 1
                known += 1
                break
            entry = entries + ENTRY_WORDS * code
            if entry[HASH] == digest and _holds(entry, key, size, parent):
                break
            bucket = (bucket + 1) & last_bucket
        codes[row], stride = code, code - previous
        row += 1
    encoding.done, table.known, table.placed = row, known, known


@inline
def _parent(encoding: Encoding, row: int) -> np.uint64:
    return np.uint64(encoding.codes[row] if encoding.has_parents else 0)


@inline
def _copy(chunk: KeyChunk, codes: Ints32, row: int, lag: int) -> int:
    """Give rows the codes of those `lag` before, while their numbers or views are the same."""
    data, width, first = bytes_at(chunk.data_address, chunk.data_size), chunk.width, row
    count = COMPARED_BYTES // width
    if chunk.format == OFFSETS or not count <= lag <= row:
        return 0
    while row + count <= chunk.rows and same_bytes(data + row * width, data + (row - lag) * width):
        row += count
    for own in range(first, row):
        codes[own] = codes[own - lag]
    return row - first


@inline
def _guess(
    chunk: KeyChunk,
    entries: Words,
    encoding: Encoding,
    row: int,
    code: int,
    stride: int,
    known: int,
) -> int:
    """Give rows the codes after `code`, `stride` apart, while those are right. Return how many."""
    first, stop = row, min(chunk.rows, row + known - 1 - code) if stride else chunk.rows
    if stride and row < known:  # from there on, `_copy` may be quicker
        stop = min(stop, known)
    while row < stop:
        key, size = key_at(chunk, row)
        code += stride
        if not _holds(entries + ENTRY_WORDS * code, key, size, _parent(encoding, row)):
            break
        encoding.codes[row], row = code, row + 1
    return row - first


@inline
def _holds(entry: Words, key: Bytes, size: int, parent: np.uint64) -> bool:
    if entry[PARENT] != parent or np.int64(entry[SIZE]) != size:
        return False
    start = np.int64(entry[ADDRESS])
    return start == address(key) or equal(bytes_at(start, size), key, size)


@inline
def _hash(key: Bytes, size: int, parent: np.uint64) -> np.uint64:
    digest, done = _mix(parent, np.uint64(size) << np.uint64(32)), 0
    while done + 8 < size:
        digest = _mix(digest, word_at(key, done))
        done += 8
    return _mix(_mix(digest, last_word(key, size)), np.uint64(0))


@inline
def _mix(state: np.uint64, word: np.uint64) -> np.uint64:
    state = (state ^ word) * np.uint64(0x9E3779B97F4A7C15)
    return state ^ (state >> np.uint64(29))
