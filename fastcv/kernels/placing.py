"""Putting rows into their series and periods without sorting them."""

from typing import Any

import numpy as np

from fastcv.kernels.compiler import DONE, helper, kernel
from fastcv.kernels.memory import Floats, Ints, Ints32, Struct, pointer_to
from fastcv.kernels.simd import LANES, load, present, splat, total, where

ABSENT = 0x7FF8_0000_FA57_0001  # the bits of the NaN that marks a slot no row has filled


class Rows(Struct):
    """Runs `begin` to `end`, each of one series. Without `grouped`, each row is a run."""

    ticks: int
    wide: int  # ticks are int64, not int32
    step: int
    values: Floats
    grouped: int
    bounds: Ints
    series: Ints32
    begin: int
    end: int


class Extents(Struct):
    extents: Ints  # for each series: lowest tick, highest tick, rows
    uneven: int  # some row is not one step after the row before it in its series


class Slots(Struct):
    origins: Ints  # for each series: its first tick, its first slot
    values: Floats
    off_grid: int


class Stretches(Struct):
    values: Floats
    start: Ints
    length: Ints
    missing: Ints
    infinite: Ints
    series: int


@helper
def _survey(rows: Rows, ticks: Any, found: Extents) -> None:
    step, bounds, series, extents = rows.step, rows.bounds, rows.series, found.extents
    uneven = not rows.grouped
    for run in range(rows.begin, rows.end):
        first, stop = (bounds[run], bounds[run + 1]) if rows.grouped else (run, run + 1)
        low, high = np.int64(ticks[first]), np.int64(ticks[stop - 1])
        if rows.grouped:
            breaks = 0
            for row in range(first + 1, stop):
                breaks |= ticks[row] - ticks[row - 1] - step
            if breaks:
                for row in range(first, stop):
                    low, high = min(low, ticks[row]), max(high, ticks[row])
            continues = run > 0 and series[run] == series[run - 1]
            if breaks or (continues and ticks[first] - ticks[first - 1] != step):
                uneven = True
        extent = extents + 3 * series[run]
        extent[0], extent[1] = min(extent[0], low), max(extent[1], high)
        extent[2] += stop - first
    found.uneven = uneven


@kernel
def survey(rows: Rows, found: Extents) -> int:
    """Find each series' span, and whether its rows already lie as they should."""
    if rows.wide:
        _survey(rows, pointer_to(rows.ticks, np.int64), found)
    else:
        _survey(rows, pointer_to(rows.ticks, np.int32), found)
    return DONE


@helper
def _scatter(rows: Rows, ticks: Any, slots: Slots) -> None:
    step, bounds, series, values = rows.step, rows.bounds, rows.series, rows.values
    grouped, origins, placed = rows.grouped, slots.origins, slots.values
    inverse, off_grid = 1.0 / step, 0
    for run in range(rows.begin, rows.end):
        first_tick, first_slot = origins[2 * series[run]], origins[2 * series[run] + 1]
        row, stop = (bounds[run], bounds[run + 1]) if grouped else (run, run + 1)
        while row < stop:
            elapsed = ticks[row] - first_tick
            position = elapsed if step == 1 else np.int64(elapsed * inverse + 0.5)
            if position * step == elapsed:
                placed[first_slot + position] = values[row]
            else:
                off_grid += 1
            row += 1
    slots.off_grid = off_grid


@kernel
def scatter(rows: Rows, slots: Slots) -> int:
    """Write each value to its slot, and count the rows that have none."""
    if rows.wide:
        _scatter(rows, pointer_to(rows.ticks, np.int64), slots)
    else:
        _scatter(rows, pointer_to(rows.ticks, np.int32), slots)
    return DONE


@kernel
def inspect(found: Stretches) -> int:
    """Trim each series to its observed ends, and count what is missing or infinite in between."""
    for series in range(found.series):
        y, length = found.values + found.start[series], found.length[series]
        while length and y[0] != y[0]:
            y, length = y + 1, length - 1
            found.start[series] += 1
        while length and y[length - 1] != y[length - 1]:
            length -= 1
        observed = infinite = splat(0.0)
        whole = length - length % LANES
        for t in range(0, whole, LANES):
            observed += present(load(y, t))
            infinite += where(abs(load(y, t)) == np.inf, 1.0, 0.0)
        missing, infinities = whole - np.int64(total(observed)), np.int64(total(infinite))
        while whole < length:
            missing += y[whole] != y[whole]
            infinities += abs(y[whole]) == np.inf
            whole += 1
        found.length[series], found.missing[series] = length, missing
        found.infinite[series] = infinities
    return DONE


class Search(Struct):
    """Queries, each within one series."""

    series: Ints
    wanted: Ints
    answers: Ints
    queries: int
    stamps: Ints  # one for each slot


@kernel
def nth_observed(panel: Stretches, search: Search) -> int:
    """The position of a series' `wanted`-th observed value, or its length if it has too few."""
    for query in range(search.queries):
        series = search.series[query]
        y, left, position = panel.values + panel.start[series], search.wanted[query], 0
        while position < panel.length[series]:
            left -= y[position] == y[position]
            if not left:
                break
            position += 1
        search.answers[query] = position
    return DONE


@kernel
def latest_stamp(panel: Stretches, search: Search) -> int:
    """The last position whose stamp is at or before `wanted`, or -1."""
    for query in range(search.queries):
        series = search.series[query]
        stamps, low, high = search.stamps + panel.start[series], 0, panel.length[series]
        while low < high:
            middle = (low + high) // 2
            if stamps[middle] <= search.wanted[query]:
                low = middle + 1
            else:
                high = middle
        search.answers[query] = low - 1
    return DONE


class Order(Struct):
    series: Ints32  # of each run; negative runs are left out
    runs: int
    next: Ints  # where each series' next run goes
    order: Ints


@kernel
def order_runs(job: Order) -> int:
    """A counting sort: the runs of each series together, in their own order."""
    for run in range(job.runs):
        if job.series[run] >= 0:
            job.order[job.next[job.series[run]]] = run
            job.next[job.series[run]] += 1
    return DONE
