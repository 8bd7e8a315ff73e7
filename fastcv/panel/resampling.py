"""`resample=`: gathering rows into periods, in one pass and with no sort.

Each thread owns a range of series and passes over the others' rows. So every period is added up in
the order of the input, whatever the number of threads.
"""

from dataclasses import replace
from typing import Any

import numpy as np

from fastcv.calendar import grid
from fastcv.calendar.periods import Periods
from fastcv.columns.grouping import Grouping
from fastcv.columns.stretches import bounds_of, owners, ranges
from fastcv.jit import Floats, Ints, Ints32, Struct, buffers, helper, inline, kernel
from fastcv.panel import slots
from fastcv.panel.arranging import block_of, consecutive, note_zeros
from fastcv.panel.block import Block
from fastcv.panel.extents import RowShare, find_extents, share_rows
from fastcv.panel.inflation import check_inflation
from fastcv.panel.options import Policy
from fastcv.panel.rows import Rows
from fastcv.panel.slots import ABSENT
from fastcv.runtime import Runtime

SUM, MEAN, LAST = range(3)
_RULES = {"sum": SUM, "mean": MEAN, "last": LAST}
_GUESSES = 1 << 14  # few enough to stay in cache
PICKED_RUNS = 1024


class PeriodFinder(Struct):
    count: int
    edges: Ints
    guesses: Ints32  # the period at each of some evenly spaced stamps
    guesses_a_tick: float


class Gathering(Struct):
    """One thread's series, from `begin` to `end`."""

    begin: int
    end: int
    runs: int  # of the whole table
    rule: int
    origins: Ints  # for each series, the slot that period 0 would have
    values: Floats
    bits: Ints  # of `values`
    tallies: Ints  # for each slot: its number of values for a mean, or the stamp of its last
    picked: Ints
    left_out: int  # rows outside the periods
    ties: int  # rows that overruled another value at the same stamp


def resampled(rows: Rows, periods: Periods, policy: Policy, runtime: Runtime) -> Block:
    shares = share_rows(rows, grid.integers(rows.times), 1, runtime)
    extents = find_extents(shares, rows.grouping, runtime)
    first = (periods.edges.searchsorted(extents.first, side="right") - 1).clip(0)
    stop = periods.edges.searchsorted(extents.last, side="right").clip(max=len(periods))
    zero = policy.gaps == "zero"
    length = ((len(periods) if zero else stop) - first).clip(0)
    check_inflation(rows, periods.calendar, length, extents.rows)
    bounds = bounds_of(length)
    values = _gathered(rows, shares[0], periods, bounds, bounds[:-1] - first, policy, runtime)
    if zero:
        note_zeros(slots.settle_absent(values, bounds, zero, runtime), policy, runtime)
    block = block_of(rows, values, bounds[:-1], length, periods.calendar)
    block = replace(block, first=periods.first + first * periods.calendar.step)
    if policy.gaps != "ignore" or not bounds[-1]:
        return block
    series = np.arange(len(block), dtype=np.int32)
    times = block.times(owners(length), ranges(0, length)).alias(block.time)
    gathered = replace(
        rows, grouping=Grouping(block.keys, series, bounds), times=times, values=values
    )
    return consecutive(gathered, periods.calendar, policy, runtime)


def _gathered(
    rows: Rows,
    share: RowShare,
    periods: Periods,
    bounds: np.ndarray,
    origins: np.ndarray,
    policy: Policy,
    runtime: Runtime,
) -> np.ndarray:
    rule, finder = _RULES[str(policy.resample)], _finder(periods)
    values = buffers.empty(max(int(bounds[-1]), 1))
    slots.mark_absent(values, runtime)
    tallies = np.zeros(1 if rule == SUM else len(values), np.int64)

    def gather_series(series: np.ndarray) -> Gathering:
        job = Gathering(
            begin=int(series[0]),
            end=int(series[-1]) + 1,
            runs=len(rows.grouping.series),
            rule=rule,
            origins=origins,
            values=values,
            bits=values.view(np.int64),
            tallies=tallies,
            picked=buffers.empty(PICKED_RUNS, np.int64),
        )
        gather(share, finder, job)
        return job

    threads = min(len(runtime.slices(len(rows))), len(origins))
    jobs = runtime.each(gather_series, np.array_split(np.arange(len(origins)), threads))
    where = "left out, of a first or last period that the data covers only in part"
    runtime.notices.add("partial_periods", sum(job.left_out for job in jobs), "row", where)
    how = "taken as later than another with the same stamp, by the order of the input"
    runtime.notices.add("tied_stamps", sum(job.ties for job in jobs), "row", how)
    if rule == MEAN:
        np.divide(values, tallies, out=values, where=tallies > 1)
    return values


def _finder(periods: Periods) -> PeriodFinder:
    """Equal periods are found by arithmetic alone; others take a step or two from a guess."""
    edges, count = periods.edges, len(periods) * max(_GUESSES // len(periods), 1)
    span = float(edges[-1]) - float(edges[0])
    middles = edges[0] + ((np.arange(count + 1) + 0.5) * (span / count)).astype(np.int64)
    guesses = (edges.searchsorted(middles, side="right") - 1).clip(0, len(periods) - 1)
    return PeriodFinder(
        count=len(periods),
        edges=edges,
        guesses=guesses.astype(np.int32),
        guesses_a_tick=count / span,
    )


@kernel
def gather(rows: RowShare, finder: PeriodFinder, job: Gathering) -> None:
    if rows.ticks:
        _gather(rows, rows.ticks, finder, job)
    else:
        _gather(rows, rows.short_ticks, finder, job)


@helper
def _gather(rows: RowShare, stamps: Any, finder: PeriodFinder, job: Gathering) -> None:
    bounds, series, values, picked = rows.bounds, rows.series, rows.values, job.picked
    begin, end, origins, left_out = job.begin, job.end, job.origins, 0
    edges, guesses, scale = finder.edges, finder.guesses, finder.guesses_a_tick
    low, high = edges[0], edges[finder.count]
    for first_run in range(0, job.runs, PICKED_RUNS):
        own = 0
        for run in range(first_run, min(first_run + PICKED_RUNS, job.runs)):
            picked[own] = run  # with no branch, which rows in no order would mispredict
            own += (begin <= series[run]) & (series[run] < end)
        for place in range(own):
            run = picked[place]
            origin = origins[series[run]]
            row, stop = (bounds[run], bounds[run + 1]) if bounds else (run, run + 1)
            while row < stop:
                stamp: Any = np.int64(stamps[row])
                if low <= stamp < high:
                    period: Any = np.int64(guesses[np.int64((stamp - low) * scale)])
                    while stamp < edges[period]:
                        period -= 1
                    while stamp >= edges[period + 1]:
                        period += 1
                    _add(job, origin + period, stamp, values[row])
                else:
                    left_out += 1
                row += 1
    job.left_out = left_out


@inline
def _add(job: Gathering, slot: int, stamp: int, value: float) -> None:
    """A period whose rows have no value is missing, and not absent."""
    held = job.values[slot]
    if value != value:
        if job.bits[slot] == ABSENT:
            job.values[slot] = np.nan
    elif job.rule == LAST:
        if held != held or stamp >= job.tallies[slot]:
            job.ties += held == held and held != value and stamp == job.tallies[slot]
            job.values[slot], job.tallies[slot] = value, stamp
    else:
        job.values[slot] = value + (held if held == held else 0.0)
        if job.rule == MEAN:
            job.tallies[slot] += 1
