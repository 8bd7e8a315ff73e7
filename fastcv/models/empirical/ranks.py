"""The quantiles of a growing set of errors.

Of `n` errors, the quantile that leaves a share `tail` beyond it is the `floor(tail * (n + 1))`-th
from that end. A next error of the same kind then falls beyond it with a chance of `tail` at most.
"""

from collections.abc import Sequence

import numpy as np

from fastcv.jit import Floats, Ints, Struct, helper, inline
from fastcv.jit.buffers import aligned, empty, rounded_up
from fastcv.jit.vectors import LANES, lagged, load, splat, store, where
from fastcv.runtime import check_fits

# Up to this depth, keeping both ends sorted takes a few vector steps and no branch. Past it, two
# heaps for each quantile keep the time near linear.
DEEPEST_SORTED = 256


class Ranks(Struct):
    """The errors of each lead. Those of the upper end are negated, so both ends are the least."""

    quantile_count: int
    tails: Floats  # of each quantile
    ends: Ints  # 0 for the lower, 1 for the upper
    widest_tail: float
    counts: Ints  # [lead]
    depth: int  # the most that the series in hand can need
    ends_room: int
    sorted_ends: Floats  # [lead, end, place]
    heap_room: int
    outer: Floats  # [lead, quantile, place]: heaps of the errors up to the quantile, negated,
    inner: Floats  # and of the rest


def new_ranks(probabilities: Sequence[float], leads: int, longest: int) -> Ranks:
    chances = np.array(probabilities, float)
    tails = np.minimum(chances, 1 - chances) + 1e-12  # so that 0.1 * 10 is not under 1
    deepest = rounded_up(int(tails.max() * longest) + 1)
    ends_room = min(deepest, rounded_up(DEEPEST_SORTED))
    heaps = leads * len(tails) * longest if deepest > ends_room else 0
    check_fits(16 * (heaps + leads * ends_room), "One series' errors", "Use a shorter h.")
    return Ranks(
        quantile_count=len(tails),
        tails=tails,
        ends=(chances >= 0.5).astype(np.int64),
        widest_tail=tails.max(),
        counts=empty(leads, np.int64),
        ends_room=ends_room,
        sorted_ends=aligned(2 * leads * ends_room),
        heap_room=longest,
        outer=empty(heaps),
        inner=empty(heaps),
    )


@inline
def is_sorted(ranks: Ranks) -> bool:
    return ranks.depth <= ranks.ends_room


@helper
def clear(ranks: Ranks, j: int, length: int) -> None:
    """Make ready for the errors of a series of this length, at its `j`-th lead."""
    ranks.counts[j], ranks.depth = 0, int(ranks.widest_tail * length) + 1
    for end in range(2 * j, 2 * j + 2):
        for place in range(0, min(ranks.depth, ranks.ends_room), LANES):
            store(ranks.sorted_ends, end * ranks.ends_room + place, np.inf)


@inline
def _depth(ranks: Ranks, number: int, count: int) -> int:
    return int(ranks.tails[number] * (count + 1))


@inline
def _insert(least: Floats, depth: int, value: float) -> None:
    """Each place takes the middle one of the value, its own and that of the place before."""
    before = splat(-np.inf)
    for place in range(0, depth, LANES):
        own = load(least, place)
        earlier, lower = lagged(before, own), where(own < value, own, value)
        store(least, place, where(earlier > lower, earlier, lower))
        before = own


@inline
def _push(heap: Floats, size: int, value: float) -> None:
    while size and value < heap[(size - 1) // 2]:
        heap[size], size = heap[(size - 1) // 2], (size - 1) // 2
    heap[size] = value


@inline
def _swap_least(heap: Floats, size: int, value: float) -> float:
    """Put the value in, and take the least out."""
    if not size or value <= heap[0]:
        return value
    least, place, child = heap[0], 0, 1
    while child < size:
        if child + 1 < size and heap[child + 1] < heap[child]:
            child += 1
        if value <= heap[child]:
            break
        heap[place] = heap[child]
        place, child = child, 2 * child + 1
    heap[place] = value
    return least


@helper
def _add_to_heaps(ranks: Ranks, j: int, count: int, error: float) -> None:
    for number in range(ranks.quantile_count):
        first = (j * ranks.quantile_count + number) * ranks.heap_room
        outer, inner, depth = ranks.outer + first, ranks.inner + first, _depth(ranks, number, count)
        value = -error if ranks.ends[number] else error
        if _depth(ranks, number, count + 1) > depth:
            _push(outer, depth, -_swap_least(inner, count - depth, value))
        else:
            _push(inner, count - depth, -_swap_least(outer, depth, -value))


@inline
def add_error(ranks: Ranks, j: int, error: float, in_order: bool) -> None:
    """`in_order` is `is_sorted`, as a constant."""
    if in_order:
        _insert(ranks.sorted_ends + 2 * j * ranks.ends_room, ranks.depth, error)
        _insert(ranks.sorted_ends + (2 * j + 1) * ranks.ends_room, ranks.depth, -error)
    else:
        _add_to_heaps(ranks, j, ranks.counts[j], error)
    ranks.counts[j] += 1


@inline
def quantile_of(ranks: Ranks, j: int, number: int, in_order: bool) -> float:
    """NaN if there are too few errors."""
    depth, end = _depth(ranks, number, ranks.counts[j]), ranks.ends[number]
    if not depth:
        return np.nan
    if in_order:
        value = ranks.sorted_ends[(2 * j + end) * ranks.ends_room + depth - 1]
    else:
        value = -ranks.outer[(j * ranks.quantile_count + number) * ranks.heap_room]
    return -value if end else value
