"""Kernels that look through a block's series: for their ends, their holes, or a position."""

import numpy as np

from fastcv.jit import Floats, Ints, Struct, kernel
from fastcv.jit.switches import LANES
from fastcv.jit.vectors import load, present, splat, total, where


class BlockArrays(Struct):
    """The fields of a `Block` that have these names."""

    series: int  # how many
    values: Floats
    stamps: Ints
    start: Ints
    length: Ints
    missing: Ints
    infinite: Ints


class Queries(Struct):
    """Each asks for a position in one series."""

    count: int
    series: Ints
    wanted: Ints
    positions: Ints


@kernel
def inspect(block: BlockArrays) -> None:
    """Trim each series to its observed ends, and count what is missing or infinite in between."""
    for series in range(block.series):
        y, length = block.values + block.start[series], block.length[series]
        while length and y[0] != y[0]:
            y, length = y + 1, length - 1
            block.start[series] += 1
        while length and y[length - 1] != y[length - 1]:
            length -= 1
        observed = infinities = splat(0.0)
        done = length - length % LANES
        for t in range(0, done, LANES):
            observed += present(load(y, t))
            infinities += where(abs(load(y, t)) == np.inf, 1.0, 0.0)
        missing, infinite = done - np.int64(total(observed)), np.int64(total(infinities))
        while done < length:
            missing += y[done] != y[done]
            infinite += abs(y[done]) == np.inf
            done += 1
        block.length[series] = length
        block.missing[series], block.infinite[series] = missing, infinite


@kernel
def nth_observed(block: BlockArrays, queries: Queries) -> None:
    """The position of a series' `wanted`-th observed value, or its length if it has too few."""
    for query in range(queries.count):
        series = queries.series[query]
        y, left, position = block.values + block.start[series], queries.wanted[query], 0
        while position < block.length[series]:
            left -= y[position] == y[position]
            if not left:
                break
            position += 1
        queries.positions[query] = position


@kernel
def latest_stamp(block: BlockArrays, queries: Queries) -> None:
    """The last position whose stamp is at or before `wanted`, or -1."""
    for query in range(queries.count):
        series = queries.series[query]
        stamps, low, high = block.stamps + block.start[series], 0, block.length[series]
        while low < high:
            middle = (low + high) // 2
            if stamps[middle] <= queries.wanted[query]:
                low = middle + 1
            else:
                high = middle
        queries.positions[query] = low - 1
