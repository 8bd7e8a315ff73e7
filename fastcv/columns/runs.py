"""Runs of rows with equal ids: finding them, and putting those of each series together."""

import numpy as np

from fastcv.columns.keys import (
    COMPARED_BYTES,
    FIXED,
    LONGEST_INLINE,
    VIEWS,
    KeyChunk,
    KeyColumn,
    differing_bits,
    equal,
    key_at,
    same_bytes,
)
from fastcv.jit import Bytes, Ints, Ints32, Struct, address, buffers, bytes_at, inline, kernel

_SHORTEST_USEFUL_RUN = 8  # rows, on average
_PATIENCE = 1 << 15  # runs
_ALWAYS_RUNS = 4096  # so few are cheap to sort, whatever their length


def run_starts(columns: list[KeyColumn], rows: slice) -> np.ndarray | None:
    """Where any id changes, or None if that is too often for runs to be of use."""
    room = (rows.stop - rows.start) // _SHORTEST_USEFUL_RUN + _ALWAYS_RUNS
    starts, by_column = np.empty(room, np.int64), []  # only the pages in use take memory
    for column in columns:
        used = 0
        for first_row, chunk in column.chunks(rows):
            useful = (first_row - rows.start) // _SHORTEST_USEFUL_RUN
            patience = _PATIENCE + useful - used
            runs = RunStarts(starts=starts[used:], room=room - used, patience=patience)
            find_runs(chunk, runs)
            starts[used : used + runs.found] += first_row
            used += runs.found
            if used == room:
                return None
        by_column.append(starts[:used].copy())
    if len(by_column) == 1:
        return by_column[0]
    merged = np.sort(np.concatenate(by_column), kind="stable")
    return merged[np.diff(merged, prepend=-1) > 0]


class RunStarts(Struct):
    starts: Ints
    room: int
    patience: int  # how many more it may find than runs of a useful length would give
    found: int  # `room` if there are too many


@kernel
def find_runs(chunk: KeyChunk, runs: RunStarts) -> None:
    """List row 0, and the rows that differ from the row before."""
    format, rows, starts, room = chunk.format, chunk.rows, runs.starts, runs.room
    starts[0] = 0
    found = row = 1
    head, head_size = key_at(chunk, 0)
    while found < room and row < rows:
        key, size = key_at(chunk, row)
        if size != head_size or not equal(key, head, size):
            starts[found] = row
            found += 1
            head, head_size = key, size
            if found > runs.patience + row // _SHORTEST_USEFUL_RUN:
                found = room
        row += 1
        views_may_repeat = size <= LONGEST_INLINE or address(key) == address(head)
        if format == FIXED or (format == VIEWS and views_may_repeat):
            row = _skip_repeats(chunk, row)
    runs.found = found


@inline
def _skip_repeats(chunk: KeyChunk, row: int) -> int:
    """Pass the rows whose number or view repeats the one before, many bytes at a time."""
    data, width = bytes_at(chunk.data_address, chunk.data_size), chunk.width
    place, last = row * width, chunk.data_size - 16
    while place + COMPARED_BYTES <= last and same_bytes(data + place, data + (place - width)):
        place += COMPARED_BYTES
    while place <= last and not differing_bits(data + place, data + (place - width)):
        place += 16
    return row if place == row * width else place // width


def chosen_runs(series: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """The runs whose series a mask chooses."""
    runs = np.empty(len(series), np.int64)  # of which only the pages in use take memory
    choice = RunChoice(series=series, count=len(series), chosen=chosen.view(np.uint8), runs=runs)
    choose_runs(choice)
    return runs[: choice.found].copy()


class RunChoice(Struct):
    series: Ints32
    count: int
    chosen: Bytes
    runs: Ints
    found: int


@kernel
def choose_runs(choice: RunChoice) -> None:
    found = 0
    for run in range(choice.count):
        if choice.chosen[choice.series[run]]:
            choice.runs[found], found = run, found + 1
    choice.found = found


def series_bounds(
    series: np.ndarray, run_bounds: np.ndarray | None, count: int
) -> tuple[np.ndarray, bool]:
    """Where each series' rows would lie if its runs were together, and whether they lie so now.

    Without `run_bounds`, each run is one row. Series -1 is left out.
    """
    sizes = np.zeros(count + 1, np.int64)
    tally = RowTally(series=series, runs=len(series), run_bounds=run_bounds, sizes=sizes)
    count_rows(tally)
    sizes[0] = 0
    return sizes.cumsum(), not tally.falls


class RowTally(Struct):
    series: Ints32  # of each run
    runs: int
    run_bounds: Ints
    sizes: Ints  # for each series, from -1
    falls: bool  # some run is left out, or is of an earlier series than the one before


@kernel
def count_rows(tally: RowTally) -> None:
    bounds, before, falls = tally.run_bounds, 0, False
    for run in range(tally.runs):
        series = tally.series[run]
        tally.sizes[series + 1] += bounds[run + 1] - bounds[run] if bounds else 1
        falls, before = falls | (series < before), series
    tally.falls = falls


def run_order(series: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """The runs of each series together, in their own order. Those of series -1 are left out.

    `bounds` says where each series' runs are to lie.
    """
    order = buffers.empty(int(bounds[-1]), np.int64)
    order_runs(RunOrder(series=series, runs=len(series), next_place=bounds.copy(), order=order))
    return order


class RunOrder(Struct):
    series: Ints32  # of each run
    runs: int
    next_place: Ints  # for each series
    order: Ints


@kernel
def order_runs(sort: RunOrder) -> None:
    """A counting sort."""
    for run in range(sort.runs):
        series = sort.series[run]
        if series >= 0:
            sort.order[sort.next_place[series]] = run
            sort.next_place[series] += 1
