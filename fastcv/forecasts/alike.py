"""Finding the rows of a series that have the same keys."""

import numpy as np

from fastcv.jit import Ints, Struct, inline, kernel
from fastcv.jit.buffers import empty

_SPREAD = 0x2545_F491_4F6C_DD1D  # odd, with well-mixed bits


class Likeness(Struct):
    series_count: int
    bounds: Ints
    major: Ints  # the keys; this one may be left out
    middle: Ints
    minor: Ints
    valid: Ints  # a row is like no other where this is negative
    slots: Ints  # a hash table of rows
    count: int
    repeat: Ints  # rows that are like an earlier one,
    original: Ints  # and the first such


def first_alike(
    bounds: np.ndarray,
    keys: tuple[np.ndarray | None, np.ndarray, np.ndarray],
    valid: np.ndarray,
) -> np.ndarray | None:
    """For each row, the first of its series with the same keys. None if each is its own."""
    rows = len(valid)
    search = Likeness(
        series_count=len(bounds) - 1,
        bounds=bounds,
        major=keys[0],
        middle=keys[1],
        minor=keys[2],
        valid=valid,
        slots=empty(4 * int(np.diff(bounds).max()) + 4, np.int64),
        repeat=empty(rows, np.int64),
        original=empty(rows, np.int64),
    )
    _find_repeats(search)
    if not search.count:
        return None
    first = np.arange(rows)
    first[search.repeat[: search.count]] = search.original[: search.count]
    return first


@inline
def _major(search: Likeness, row: int) -> int:
    return search.major[row] if search.major else 0


@inline
def _ascends(search: Likeness, first: int, stop: int) -> bool:
    """Most tables are written in the order of their keys, and then no row can repeat."""
    middle, minor, falls = search.middle, search.minor, 0
    for row in range(first + 1, stop):
        a, b = _major(search, row) - _major(search, row - 1), middle[row] - middle[row - 1]
        falls += (a < 0) | ((a == 0) & ((b < 0) | ((b == 0) & (minor[row] <= minor[row - 1]))))
    return falls == 0


@inline
def _are_alike(search: Likeness, a: int, b: int) -> bool:
    same = search.minor[a] == search.minor[b] and search.middle[a] == search.middle[b]
    return same and _major(search, a) == _major(search, b)


@kernel
def _find_repeats(search: Likeness) -> None:
    for series in range(search.series_count):
        first, stop = search.bounds[series], search.bounds[series + 1]
        if _ascends(search, first, stop):
            continue
        bits = 1
        while 1 << bits < 2 * (stop - first):
            bits += 1
        last_slot = (1 << bits) - 1
        for slot in range(last_slot + 1):
            search.slots[slot] = -1
        for row in range(first, stop):
            if search.valid[row] < 0:
                continue
            mixed = (_major(search, row) * _SPREAD + search.middle[row]) * _SPREAD
            slot = ((mixed + search.minor[row]) * _SPREAD >> (64 - bits)) & last_slot
            while search.slots[slot] >= 0 and not _are_alike(search, search.slots[slot], row):
                slot = (slot + 1) & last_slot
            if search.slots[slot] < 0:
                search.slots[slot] = row
            else:
                search.repeat[search.count], search.original[search.count] = row, search.slots[slot]
                search.count += 1
