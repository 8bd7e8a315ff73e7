"""Sending each value to its slot without a sort. A series has a slot for each period it spans."""

from collections.abc import Callable
from typing import Any

import numpy as np

from fastcv.jit import Floats, Ints, Struct, buffers, helper, inline, kernel
from fastcv.jit.vectors import prefetch
from fastcv.panel.extents import RowShare
from fastcv.runtime import Runtime

ABSENT = 0x7FF8_0000_FA57_0001  # the bits of the NaN that marks a slot no row has filled

FIRST_TICK, FIRST_SLOT = range(2)  # together, so that a row in no order misses the cache once
ANCHOR_WORDS = 2
_AHEAD = 32  # rows


class Slots(Struct):
    anchors: Ints
    values: Floats
    bits: Ints  # of `values`
    off_grid: int  # how many rows have no slot


class SlotSpans(Struct):
    """One thread's series, and what becomes of their slots that no row claims."""

    begin: int
    end: int
    bounds: Ints  # of each series' slots
    zero: bool
    absent: Ints  # for each series, how many such slots it has


def new_slots(first: np.ndarray, bounds: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The anchors and values of `Slots`. The values are not yet set."""
    anchors = buffers.empty((len(first), ANCHOR_WORDS), np.int64)
    anchors[:, FIRST_TICK], anchors[:, FIRST_SLOT] = first, bounds[:-1]
    return anchors, buffers.empty(max(int(bounds[-1]), 1))


def mark_absent(values: np.ndarray, runtime: Runtime) -> None:
    runtime.each(lambda cut: values[cut].view(np.int64).fill(ABSENT), runtime.slices(len(values)))


def _spans(bounds: np.ndarray, zero: bool, runtime: Runtime) -> tuple[list[SlotSpans], np.ndarray]:
    absent = np.zeros(len(bounds) - 1, np.int64)
    return [
        SlotSpans(begin=cut.start, end=cut.stop, bounds=bounds, zero=zero, absent=absent)
        for cut in runtime.balanced_slices(bounds)
    ], absent


def settle_absent(
    values: np.ndarray, bounds: np.ndarray, zero: bool, runtime: Runtime
) -> np.ndarray:
    """Count each series' slots that no row claimed, and perhaps make them 0."""
    spans, absent = _spans(bounds, zero, runtime)
    runtime.each(lambda span: count_absent(span, Slots(bits=values.view(np.int64))), spans)
    return absent


def fill_slots(
    shares: list[RowShare], first: np.ndarray, bounds: np.ndarray, zero: bool, runtime: Runtime
) -> tuple[np.ndarray, np.ndarray] | None:
    """The values in their slots, and what `settle_absent` gives. None if a row is off its grid."""
    anchors, values = new_slots(first, bounds)
    mark_absent(values, runtime)

    def fill(share: RowShare) -> int:
        scatter(share, slots := Slots(anchors=anchors, values=values))
        return slots.off_grid

    if any(runtime.each(fill, shares)):
        return None
    return values, settle_absent(values, bounds, zero, runtime)


class SeriesRows(Struct):
    """Where the rows of each series are, if they are all together."""

    first: Ints
    count: Ints


def fill_spans(
    lay_out_span: Callable[[SlotSpans, Slots], None],
    first: np.ndarray,
    bounds: np.ndarray,
    zero: bool,
    runtime: Runtime,
) -> tuple[np.ndarray, np.ndarray] | None:
    """As `fill_slots`, in one pass: each series is finished while it is in the cache."""
    anchors, values = new_slots(first, bounds)
    spans, absent = _spans(bounds, zero, runtime)

    def fill(span: SlotSpans) -> int:
        lay_out_span(
            span, slots := Slots(anchors=anchors, values=values, bits=values.view(np.int64))
        )
        return slots.off_grid

    return None if any(runtime.each(fill, spans)) else (values, absent)


@kernel
def count_absent(span: SlotSpans, slots: Slots) -> None:
    for series in range(span.begin, span.end):
        count_absent_in(span, slots.bits, series)


@inline
def count_absent_in(span: SlotSpans, bits: Ints, series: int) -> None:
    own, length = bits + span.bounds[series], span.bounds[series + 1] - span.bounds[series]
    absent = 0
    for slot in range(length):
        absent += own[slot] == ABSENT
    span.absent[series] = absent
    if absent and span.zero:
        for slot in range(length):
            own[slot] = 0 if own[slot] == ABSENT else own[slot]


@kernel
def lay_out(rows: RowShare, where: SeriesRows, span: SlotSpans, slots: Slots) -> None:
    if rows.ticks:
        _lay_out(rows, rows.ticks, where, span, slots)
    else:
        _lay_out(rows, rows.short_ticks, where, span, slots)


@helper
def _lay_out(rows: RowShare, ticks: Any, where: SeriesRows, span: SlotSpans, slots: Slots) -> None:
    step, inverse, off_grid = rows.step, 1.0 / rows.step, 0
    for series in range(span.begin, span.end):
        start, row, count = span.bounds[series], where.first[series], where.count[series]
        length, first_tick = (
            span.bounds[series + 1] - start,
            slots.anchors[ANCHOR_WORDS * series + FIRST_TICK],
        )
        own, values, placed, bits = ticks + row, rows.values + row, slots.values + start, slots.bits
        breaks = length - count
        if not breaks:
            for k in range(1, count):
                breaks |= own[k] - own[k - 1] - step
        if not breaks:
            for k in range(count):
                placed[k] = values[k]
            continue
        for slot in range(start, start + length):
            bits[slot] = ABSENT
        k = 0
        while k < count:
            off_grid += place(placed, own[k] - first_tick, step, inverse, values[k])
            k += 1
        count_absent_in(span, bits, series)
    slots.off_grid = off_grid


@inline
def _position(elapsed: int, step: int, inverse: float) -> Any:
    return elapsed if step == 1 else np.int64(elapsed * inverse + 0.5)


@inline
def place(placed: Floats, elapsed: int, step: int, inverse: float, value: float) -> int:
    """Write a value so many ticks after its series' first. 1 if no slot is there, and else 0."""
    position = _position(elapsed, step, inverse)
    if position * step != elapsed:
        return 1
    placed[position] = value
    return 0


@kernel
def scatter(rows: RowShare, slots: Slots) -> None:
    if rows.ticks:
        _scatter(rows, rows.ticks, slots)
    else:
        _scatter(rows, rows.short_ticks, slots)


@helper
def _scatter(rows: RowShare, ticks: Any, slots: Slots) -> None:
    step, bounds, series, values = rows.step, rows.bounds, rows.series, rows.values
    anchors, placed = slots.anchors, slots.values
    inverse, off_grid = 1.0 / step, 0
    for run in range(rows.begin, rows.end):
        anchor = anchors + ANCHOR_WORDS * series[run]
        first_tick, first_slot = anchor[FIRST_TICK], anchor[FIRST_SLOT]
        row, stop = (bounds[run], bounds[run + 1]) if bounds else (run, run + 1)
        if not bounds and run + _AHEAD < rows.end:  # each row's slot is far from the last one's
            later = anchors + ANCHOR_WORDS * series[run + _AHEAD]
            elapsed = ticks[run + _AHEAD] - later[FIRST_TICK]
            prefetch(placed, later[FIRST_SLOT] + _position(elapsed, step, inverse))
        while row < stop:
            off_grid += place(
                placed + first_slot, ticks[row] - first_tick, step, inverse, values[row]
            )
            row += 1
    slots.off_grid = off_grid
