"""Gaps take slots too: refusing a panel that they blow up, and cutting one that they enlarge."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import pairwise

import numpy as np
import polars as pl

from fastcv.calendar import Calendar, grid
from fastcv.columns.arrays import extremes
from fastcv.columns.grouping import Grouping
from fastcv.columns.stretches import edges_of
from fastcv.errors import FastcvError
from fastcv.io.batches import batch_rows
from fastcv.panel.frequency import FIX_OPTIONS, FIXES
from fastcv.panel.options import Policy
from fastcv.panel.rows import ROW_CELLS, Rows, sorted_times
from fastcv.runtime import Runtime, check_fits

# A series is refused if under a tenth of its periods have a row, and it spans more than either.
LONGEST_SPARSE_PERIODS = 1_000_000
LONGEST_SPARSE_YEARS = 100
SLOTS_A_ROW = 4  # so many slots take the memory of a row


def check_inflation(rows: Rows, calendar: Calendar, length: np.ndarray, counts: np.ndarray) -> None:
    """Refuse, before anything is allocated, what a mistyped stamp or frequency would blow up.

    `length` has each series' slots, and `counts` its rows.
    """
    longest = LONGEST_SPARSE_PERIODS
    if calendar.day and calendar.listing is None:
        stretch = 2 if calendar.clock == "business" else 1
        longest = min(longest, stretch * LONGEST_SPARSE_YEARS * 366 * calendar.day // calendar.step)
    if (inflated := (length > max(longest, 1000)) & (length > 10 * counts)).any():
        raise _stretched(rows, calendar, length, inflated)
    slots = length.sum(dtype=float)
    what = f"With its gaps, the panel has {slots:,.0f} periods of {calendar.freq}, which"
    check_fits(8 * slots, what, FIXES, options=FIX_OPTIONS)


def _stretched(
    rows: Rows, calendar: Calendar, length: np.ndarray, inflated: np.ndarray
) -> FastcvError:
    """Blame the stamp beside the widest gap, on the side that has fewer rows."""
    times, series = sorted_times(rows, inflated)
    gaps = np.diff(grid.integers(times).astype(float), append=0)
    gaps *= np.diff(series, append=-1) == 0
    widest = int(gaps.argmax())
    culprit = series[widest]
    own = np.flatnonzero(series == culprit)
    if 2 * gaps[widest] < length[culprit] * calendar.step / 3:  # zeros run on to the last stamp
        lonely = rows.times.max()
    elif 2 * (widest + 1 - own[0]) >= len(own):
        lonely = times[widest + 1]
    else:
        lonely = times[widest]
    return FastcvError(
        f"{times.name} {lonely!s} would stretch {rows.grouping.name(culprit)} to "
        f"{length[culprit]:,} periods of {calendar.freq}, nearly all of them empty. "
        f"Correct the stamp if it is mistyped. {FIXES}",
        kind="stretched_series",
        options=FIX_OPTIONS,
    )


def edges_by_slots(
    rows: Rows, calendar: Calendar | None, policy: Policy, limit: int, runtime: Runtime
) -> list[int]:
    """Ranges of series that each have at most `limit` slots."""
    count = rows.grouping.count
    if calendar is None or (policy.gaps == "ignore" and policy.periods is None):
        return [0, count]

    def slots(first: np.ndarray, last: np.ndarray) -> np.ndarray:
        if policy.gaps == "zero":
            last = np.array([policy.end])
        low, high = (calendar.ticks(pl.Series(end).cast(calendar.dtype)) for end in (first, last))
        return (high.astype(float) - low) / calendar.step + 1

    stamps = grid.integers(rows.times)
    earliest, latest = ends = extremes(stamps, runtime)
    if count * slots(ends[:1], ends[1:])[0] <= limit:
        return [0, count]
    first, last = np.full(count, latest), np.full(count, earliest)
    np.minimum.at(first, series := rows.grouping.of_rows(), stamps)
    np.maximum.at(last, series, stamps)
    return edges_of(slots(first, last), limit)


def cut_by_slots(
    rows: Rows, calendar: Calendar | None, policy: Policy, runtime: Runtime
) -> Iterator[Rows]:
    """Ranges of series whose slots take no more memory than a batch."""
    count = rows.grouping.count
    limit = SLOTS_A_ROW * batch_rows(ROW_CELLS, runtime)
    edges = edges_by_slots(rows, calendar, policy, limit, runtime)
    if edges == [0, count]:
        yield rows
        return
    bounds, order = rows.grouping.gathered()
    for low, high in pairwise(edges):
        start, stop = bounds[low], bounds[high]
        own = np.arange(start, stop) if order is None else order[start:stop]
        series = np.arange(high - low, dtype=np.int32)
        grouping = Grouping(rows.grouping.keys[low:high], series, bounds[low : high + 1] - start)
        yield replace(
            rows, grouping=grouping, times=rows.times.gather(own), values=rows.values[own]
        )
