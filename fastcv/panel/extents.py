"""Where each series starts and ends on the clock, whatever the order of its rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastcv.columns.grouping import Grouping
from fastcv.jit import Floats, Ints, Ints32, Struct, buffers, helper, kernel
from fastcv.panel.rows import Rows
from fastcv.runtime import Runtime


class RowShare(Struct):
    """One thread's rows: the runs from `begin` to `end`, each of one series."""

    begin: int
    end: int
    series: Ints32  # of each run
    bounds: Ints  # of each run's rows; without them, each row is a run
    values: Floats
    ticks: Ints
    short_ticks: Ints32  # in place of `ticks`
    step: int


def share_rows(rows: Rows, ticks: np.ndarray, step: int, runtime: Runtime) -> list[RowShare]:
    grouping = rows.grouping
    bounds, short = grouping.bounds, ticks.dtype == np.int32
    cuts = runtime.slices(len(ticks)) if bounds is None else runtime.balanced_slices(bounds)
    return [
        RowShare(
            begin=cut.start,
            end=cut.stop,
            series=grouping.series,
            bounds=bounds,
            values=rows.values,
            ticks=None if short else ticks,
            short_ticks=ticks if short else None,
            step=step,
        )
        for cut in cuts
    ]


@dataclass(frozen=True)
class Extents:
    """Each series' first and last tick, and its number of rows."""

    first: np.ndarray
    last: np.ndarray
    rows: np.ndarray
    even: bool  # every row of a run is one period after the row before


class ExtentSearch(Struct):
    first: Ints
    last: Ints
    rows: Ints
    stride: int  # from one series' entries to the next's
    meets_once: bool  # each series, so that its entries need no first values
    uneven: bool


def find_extents(shares: list[RowShare], grouping: Grouping, runtime: Runtime) -> Extents:
    first, last, rows = buffers.empty((3, grouping.count), np.int64)

    def search(share: RowShare) -> ExtentSearch:
        if grouping.is_together:
            found = ExtentSearch(first=first, last=last, rows=rows, stride=1, meets_once=True)
        else:  # a series' entries lie together, so that a row in no order misses the cache once
            own = buffers.empty(3 * grouping.count, np.int64)
            own[0::3], own[1::3], own[2::3] = 2**63 - 1, -(2**63), 0
            found = ExtentSearch(first=own, last=own[1:], rows=own[2:], stride=3)
        survey(share, found)
        return found

    searches = runtime.each(search, shares)
    if not grouping.is_together:
        first[:], last[:], rows[:] = searches[0].first.reshape(-1, 3).T
        for found in searches[1:]:
            np.minimum(first, found.first[::3], out=first)
            np.maximum(last, found.last[::3], out=last)
            rows += found.rows[::3]
    return Extents(first, last, rows, even=not any(found.uneven for found in searches))


@kernel
def survey(rows: RowShare, found: ExtentSearch) -> None:
    if rows.ticks:
        _survey(rows, rows.ticks, found)
    else:
        _survey(rows, rows.short_ticks, found)


@helper
def _survey(rows: RowShare, ticks: Any, found: ExtentSearch) -> None:
    step, bounds, series = rows.step, rows.bounds, rows.series
    uneven = not bounds
    for run in range(rows.begin, rows.end):
        first, stop = (bounds[run], bounds[run + 1]) if bounds else (run, run + 1)
        low, high, count = np.int64(ticks[first]), np.int64(ticks[stop - 1]), stop - first
        if bounds:
            breaks, falls = 0, False
            for row in range(first + 1, stop):
                breaks |= ticks[row] - ticks[row - 1] - step
                falls |= ticks[row] < ticks[row - 1]
            if falls:
                for row in range(first, stop):
                    low, high = min(low, ticks[row]), max(high, ticks[row])
            uneven |= falls or breaks != 0
        own = found.stride * series[run]
        if not found.meets_once:
            low, high = min(found.first[own], low), max(found.last[own], high)
            count += found.rows[own]
        found.first[own], found.last[own], found.rows[own] = low, high, count
    found.uneven = uneven
