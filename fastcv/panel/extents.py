"""Where each series starts and ends on the clock, whatever the order of its rows."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from fastcv.columns.grouping import Grouping
from fastcv.jit import Floats, Ints, Ints32, Struct, buffers, helper, inline, kernel
from fastcv.panel.rows import Rows
from fastcv.runtime import Runtime

_ENTRIES = 3  # first, last and rows
SHORTEST_ROUND = 2000  # rows, on average; with fewer series all their slots stay in cache
_SPARSEST_ROUND = 16  # series, for each row that it has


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
    # Of long *rounds*: stretches of rows whose series ascend, as a date's do in date order.
    round_bounds: np.ndarray | None


class ExtentSearch(Struct):
    first: Ints
    last: Ints
    rows: Ints
    meets_once: bool  # each series. If not, the three are one buffer, with `_ENTRIES` a series
    uneven: bool
    round_starts: Ints  # but for the share's first row
    round_count: int  # `most_rounds` if there are that many or more
    most_rounds: int


def find_extents(shares: list[RowShare], grouping: Grouping, runtime: Runtime) -> Extents:
    first, last, rows = buffers.empty((_ENTRIES, grouping.count), np.int64)

    def search(share: RowShare) -> ExtentSearch:
        if grouping.is_together:
            found = ExtentSearch(first=first, last=last, rows=rows, meets_once=True)
        else:  # a series' entries lie together, so that a row in no order misses the cache once
            own = buffers.empty(_ENTRIES * grouping.count, np.int64)
            own[0::_ENTRIES], own[1::_ENTRIES], own[2::_ENTRIES] = 2**63 - 1, -(2**63), 0
            found = ExtentSearch(first=own, last=own[1:], rows=own[2:])
        if grouping.bounds is None:
            shortest = max(SHORTEST_ROUND, grouping.count // _SPARSEST_ROUND)
            found.most_rounds = (share.end - share.begin) // shortest + 1
            found.round_starts = buffers.empty(found.most_rounds, np.int64)
        (survey_rows if grouping.bounds is None else survey_runs)(share, found)
        return found

    searches = runtime.each(search, shares)
    if not grouping.is_together:
        first[:], last[:], rows[:] = searches[0].first.reshape(-1, _ENTRIES).T
        for found in searches[1:]:
            np.minimum(first, found.first[::_ENTRIES], out=first)
            np.maximum(last, found.last[::_ENTRIES], out=last)
            rows += found.rows[::_ENTRIES]
    even = not any(found.uneven for found in searches)
    return Extents(first, last, rows, even, _round_bounds(shares, searches))


def _round_bounds(shares: list[RowShare], searches: list[ExtentSearch]) -> np.ndarray | None:
    if any(found.round_count == found.most_rounds for found in searches):
        return None
    edges = [0, *(share.end for share in shares)]
    return np.sort(np.concatenate([edges, *(f.round_starts[: f.round_count] for f in searches)]))


@kernel
def survey_runs(rows: RowShare, found: ExtentSearch) -> None:
    if rows.ticks:
        _survey_runs(rows, rows.ticks, found)
    else:
        _survey_runs(rows, rows.short_ticks, found)


@kernel
def survey_rows(rows: RowShare, found: ExtentSearch) -> None:
    if rows.ticks:
        _survey_rows(rows, rows.ticks, found)
    else:
        _survey_rows(rows, rows.short_ticks, found)


@inline
def _widen(found: ExtentSearch, own: int, low: Any, high: Any, count: int) -> None:
    found.first[own], found.last[own] = min(found.first[own], low), max(found.last[own], high)
    found.rows[own] += count


@helper
def _survey_runs(rows: RowShare, ticks: Any, found: ExtentSearch) -> None:
    step, uneven = rows.step, False
    for run in range(rows.begin, rows.end):
        first, stop, own = rows.bounds[run], rows.bounds[run + 1], rows.series[run]
        low, high, breaks, falls = np.int64(ticks[first]), np.int64(ticks[stop - 1]), 0, False
        for row in range(first + 1, stop):
            breaks |= ticks[row] - ticks[row - 1] - step
            falls |= ticks[row] < ticks[row - 1]
        if falls:
            for row in range(first, stop):
                low, high = min(low, ticks[row]), max(high, ticks[row])
        uneven |= falls or breaks != 0
        if found.meets_once:
            found.first[own], found.last[own], found.rows[own] = low, high, stop - first
        else:
            _widen(found, _ENTRIES * own, low, high, stop - first)
    found.uneven = uneven


@helper
def _survey_rows(rows: RowShare, ticks: Any, found: ExtentSearch) -> None:
    before, rounds = 0, 0
    for row in range(rows.begin, rows.end):
        series, tick = rows.series[row], ticks[row]
        _widen(found, _ENTRIES * series, tick, tick, 1)
        if rounds < found.most_rounds and series < before:
            found.round_starts[rounds], rounds = row, rounds + 1
        before = series
    found.uneven, found.round_count = True, rounds
