"""Where each series starts and ends on the clock, whatever the order of its rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastcv.jit import Floats, Ints, Ints32, Struct, buffers, helper, kernel
from fastcv.panel.rows import Rows
from fastcv.runtime import Runtime

# What is kept for each series lies together, so that a row in no order misses the cache once.
LOWEST_TICK, HIGHEST_TICK, ROW_COUNT = range(3)
EXTENT_WORDS = 3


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
    extents: Ints
    uneven: bool


def find_extents(shares: list[RowShare], series: int, runtime: Runtime) -> Extents:
    def search(share: RowShare) -> ExtentSearch:
        extents = buffers.empty((series, EXTENT_WORDS), np.int64)
        extents[:, LOWEST_TICK], extents[:, HIGHEST_TICK] = 2**63 - 1, -(2**63)
        extents[:, ROW_COUNT] = 0
        survey(share, found := ExtentSearch(extents=extents))
        return found

    searches = runtime.each(search, shares)

    def merged(field: int, combine: np.ufunc) -> np.ndarray:
        result = searches[0].extents[:, field].copy()
        for found in searches[1:]:
            combine(result, found.extents[:, field], out=result)
        return result

    return Extents(
        first=merged(LOWEST_TICK, np.minimum),
        last=merged(HIGHEST_TICK, np.maximum),
        rows=merged(ROW_COUNT, np.add),
        even=not any(found.uneven for found in searches),
    )


@kernel
def survey(rows: RowShare, found: ExtentSearch) -> None:
    if rows.ticks:
        _survey(rows, rows.ticks, found)
    else:
        _survey(rows, rows.short_ticks, found)


@helper
def _survey(rows: RowShare, ticks: Any, found: ExtentSearch) -> None:
    step, bounds, series, extents = rows.step, rows.bounds, rows.series, found.extents
    uneven = not bounds
    for run in range(rows.begin, rows.end):
        first, stop = (bounds[run], bounds[run + 1]) if bounds else (run, run + 1)
        low, high = np.int64(ticks[first]), np.int64(ticks[stop - 1])
        if bounds:
            breaks = 0
            for row in range(first + 1, stop):
                breaks |= ticks[row] - ticks[row - 1] - step
            if breaks:
                for row in range(first, stop):
                    low, high = min(low, ticks[row]), max(high, ticks[row])
            continues = run > 0 and series[run] == series[run - 1]
            if breaks or (continues and ticks[first] - ticks[first - 1] != step):
                uneven = True
        extent = extents + EXTENT_WORDS * series[run]
        extent[LOWEST_TICK] = min(extent[LOWEST_TICK], low)
        extent[HIGHEST_TICK] = max(extent[HIGHEST_TICK], high)
        extent[ROW_COUNT] += stop - first
    found.uneven = uneven
