"""Kernels that look through a block's series: for their ends, their holes, or a position."""

import numpy as np

from fastcv.jit import Floats, Ints, Struct, kernel
from fastcv.jit.switches import LANES
from fastcv.jit.vectors import load, prefetch, present, splat, total, where


class BlockArrays(Struct):
    """The fields of a `Block` that have these names."""

    values: Floats
    stamps: Ints
    start: Ints
    length: Ints
    missing: Ints
    infinite: Ints
    first: Ints


class Trimming(Struct):
    """Of the series from `begin` to `end`."""

    begin: int
    end: int
    skip: Ints
    step: int  # ticks a period


class Queries(Struct):
    """Each asks for a position in one series."""

    count: int
    series: Ints
    wanted: Ints
    positions: Ints


@kernel
def inspect(block: BlockArrays, trimmed: BlockArrays, job: Trimming) -> None:
    """Trim each series to its observed ends, and count what is missing or infinite in between."""
    for series in range(job.begin, job.end):
        y, stop = block.values + block.start[series], block.length[series]
        skipped = min(job.skip[series], stop) if job.skip else 0
        while skipped < stop and y[skipped] != y[skipped]:
            skipped += 1
        while skipped < stop and y[stop - 1] != y[stop - 1]:
            stop -= 1
        t, observed, infinities = skipped, splat(0.0), splat(0.0)
        while t + LANES <= stop:
            prefetch(y, t + 256)
            observed += present(load(y, t))
            infinities += where(abs(load(y, t)) == np.inf, 1.0, 0.0)
            t += LANES
        missing, infinite = t - skipped - np.int64(total(observed)), np.int64(total(infinities))
        while t < stop:
            missing, infinite, t = missing + (y[t] != y[t]), infinite + (abs(y[t]) == np.inf), t + 1
        trimmed.start[series], trimmed.length[series] = (
            block.start[series] + skipped,
            stop - skipped,
        )
        trimmed.missing[series], trimmed.infinite[series] = missing, infinite
        if block.first:
            trimmed.first[series] = block.first[series] + skipped * job.step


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
