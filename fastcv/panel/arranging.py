"""Rows to a block, on a given calendar. Rows that are already in place are not copied."""

from dataclasses import replace
from functools import partial

import numpy as np

from fastcv.calendar import Calendar, grid
from fastcv.columns.grouping import Grouping
from fastcv.columns.stretches import bounds_of
from fastcv.jit import buffers
from fastcv.panel import duplicates, frequency, rounds, slots
from fastcv.panel.block import Block
from fastcv.panel.extents import find_extents, share_rows
from fastcv.panel.inflation import check_inflation
from fastcv.panel.options import Policy
from fastcv.panel.rows import Rows, sorting
from fastcv.panel.ticking import TickedRows
from fastcv.runtime import Runtime


def on_grid(ticked: TickedRows, policy: Policy, runtime: Runtime) -> Block | None:
    """A slot for each period. None if any row is off its series' grid."""
    rows, calendar = ticked.rows, ticked.calendar
    shares = share_rows(rows, ticked.ticks, calendar.step, runtime)
    extents = find_extents(shares, rows.grouping, runtime)
    first, last, first_rows = extents.first, extents.last, _first_rows(rows.grouping)
    in_place = extents.even and first_rows is not None
    if policy.gaps == "zero":
        end = ticked.tick_of(frequency.last_stamp(rows, policy))
        last = np.maximum(last, end + calendar.daylight)
    if in_place and policy.gaps != "zero":
        length = extents.rows
    else:
        spans = (last - first).view(np.uint64) // calendar.step
        length = (spans + 1).clip(max=2**62).view(np.int64)
    if in_place and first_rows is not None and np.array_equal(length, extents.rows):
        block = block_of(rows, rows.values, first_rows, length, calendar)
        return replace(block, first=first, rules=ticked.rules)
    check_inflation(rows, calendar, length, extents.rows)
    bounds, zero = bounds_of(length), policy.gaps == "zero"
    if first_rows is not None:
        together = slots.SeriesRows(first=first_rows, count=extents.rows)
        by_series = partial(slots.lay_out, shares[0], together)
        filled = slots.fill_spans(by_series, first, bounds, zero, runtime)
    elif extents.round_bounds is not None:
        by_rounds = partial(rounds.lay_out_rounds, shares[0], extents.round_bounds)
        filled = slots.fill_spans(by_rounds, first, bounds, zero, runtime)
    else:
        filled = slots.fill_slots(shares, first, bounds, zero, runtime)
    if filled is None:
        return None
    values, absent = filled
    note_zeros(absent, policy, runtime)
    if (repeating := length - absent < extents.rows).any():
        own, series = rows.grouping.rows_of(repeating)
        claimed = ticked.slots(first, bounds, own, series)
        duplicates.merge(rows, own, claimed, values, policy.duplicates, runtime.notices)
    if policy.freq is not None and 2 * absent.sum() > len(values):
        frequency.note_if_unlikely(rows, calendar, policy, runtime.notices)
    block = block_of(rows, values, bounds[:-1], length, calendar)
    return replace(block, first=first, rules=ticked.rules)


def _first_rows(grouping: Grouping) -> np.ndarray | None:
    """Each series' first row, if its rows are all together."""
    if grouping.bounds is None or not grouping.is_together:
        return None
    start = buffers.empty(grouping.count, np.int64)
    start[grouping.series] = grouping.bounds[:-1]
    return start


def note_zeros(absent: np.ndarray, policy: Policy, runtime: Runtime) -> None:
    if policy.gaps == "zero":
        runtime.notices.add("zero_filled", absent.sum(), "absent period", "taken as 0")


def consecutive(rows: Rows, calendar: Calendar | None, policy: Policy, runtime: Runtime) -> Block:
    """A slot for each observed value, whatever the time between them."""
    kept = np.flatnonzero(~np.isnan(rows.values))
    series, stamps = rows.grouping.of_rows()[kept], grid.integers(rows.times)[kept]
    if (order := sorting(series, stamps)) is not None:
        kept, series, stamps = kept[order], series[order], stamps[order]
    new = np.ones(len(kept), bool)
    new[1:] = (series[1:] != series[:-1]) | (stamps[1:] != stamps[:-1])
    values = rows.values[kept[new]] if len(kept) else np.full(1, np.nan)  # never an empty buffer
    if not new.all():
        duplicates.merge(rows, kept, np.cumsum(new) - 1, values, policy.duplicates, runtime.notices)
    length = np.bincount(series[new], minlength=rows.grouping.count)
    own = stamps[new] if len(kept) else grid.integers(rows.times)[:1]
    block = block_of(rows, values, bounds_of(length)[:-1], length, calendar)
    return replace(block, stamps=own.astype(np.int64))


def block_of(
    rows: Rows, values: np.ndarray, start: np.ndarray, length: np.ndarray, calendar: Calendar | None
) -> Block:
    uncounted = np.zeros(len(start), np.int64)  # until it is inspected
    return Block(
        keys=rows.grouping.keys,
        time=rows.times.name,
        value=rows.value,
        values=values,
        start=start,
        length=length,
        missing=uncounted,
        infinite=uncounted,
        dtype=rows.times.dtype,
        calendar=calendar,
        first=None,
        format=rows.format,
    )


def inspected(block: Block, runtime: Runtime) -> Block:
    """Trim the series, and count what is missing inside them."""
    block = block.trimmed(runtime=runtime)
    runtime.notices.add("missing_periods", block.missing.sum(), "missing period", "inside series")
    return block
