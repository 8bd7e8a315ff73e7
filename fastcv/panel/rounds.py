"""Sending rows that come date by date to their slots.

Each of a date's rows goes to another line of cache. So all dates are taken together, for a few
series at a time.
"""

from typing import Any

import numpy as np

from fastcv.jit import Ints, Ints32, Struct, helper, inline, kernel
from fastcv.jit.vectors import prefetch
from fastcv.panel.extents import RowShare
from fastcv.panel.slots import (
    ABSENT,
    ANCHOR_WORDS,
    FIRST_SLOT,
    FIRST_TICK,
    Slots,
    SlotSpans,
    count_absent_in,
    place,
)

_SERIES_AT_ONCE = 256  # a line of cache for each fills half of the first level


class Rounds(Struct):
    count: int
    next_row: Ints  # of each round
    stop: Ints


def lay_out_rounds(rows: RowShare, round_bounds: np.ndarray, span: SlotSpans, slots: Slots) -> None:
    """For `slots.fill_spans`, given the rounds of `Extents`."""
    starts, stops = round_bounds[:-1].copy(), round_bounds[1:]
    merge_rounds(rows, Rounds(count=len(stops), next_row=starts, stop=stops), span, slots)


@kernel
def merge_rounds(rows: RowShare, rounds: Rounds, span: SlotSpans, slots: Slots) -> None:
    if rows.ticks:
        _merge_rounds(rows, rows.ticks, rounds, span, slots)
    else:
        _merge_rounds(rows, rows.short_ticks, rounds, span, slots)


@inline
def _first_row_from(series: Ints32, low: int, high: int, wanted: int) -> int:
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if series[middle] < wanted else (low, middle)
    return low


@helper
def _merge_rounds(
    rows: RowShare, ticks: Any, rounds: Rounds, span: SlotSpans, slots: Slots
) -> None:
    series, step, inverse, off_grid = rows.series, rows.step, 1.0 / rows.step, 0
    for k in range(rounds.count):
        rounds.next_row[k] = _first_row_from(series, rounds.next_row[k], rounds.stop[k], span.begin)
    for low in range(span.begin, span.end, _SERIES_AT_ONCE):
        high = min(low + _SERIES_AT_ONCE, span.end)
        for slot in range(span.bounds[low], span.bounds[high]):
            slots.bits[slot] = ABSENT
        for k in range(rounds.count):
            row, stop = rounds.next_row[k], rounds.stop[k]
            later = rounds.next_row[min(k + 1, rounds.count - 1)] - row
            while row < stop and series[row] < high:
                prefetch(rows.values, row + later)
                anchor = slots.anchors + ANCHOR_WORDS * series[row]
                placed, elapsed = slots.values + anchor[FIRST_SLOT], ticks[row] - anchor[FIRST_TICK]
                off_grid += place(placed, elapsed, step, inverse, rows.values[row])
                row += 1
            rounds.next_row[k] = row
        for own in range(low, high):
            count_absent_in(span, slots.bits, own)
    slots.off_grid = off_grid
