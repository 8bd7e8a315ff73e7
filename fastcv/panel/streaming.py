"""Panels larger than memory: spilled by key, arranged block by block, and kept on disk."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields, replace
from typing import Any

import numpy as np
import polars as pl

from fastcv.calendar import Calendar, grid
from fastcv.calendar.inference import is_rare
from fastcv.columns.grouping import Grouping, group_rows
from fastcv.errors import FastcvError
from fastcv.io.options import Columns, Format
from fastcv.panel import frequency
from fastcv.panel.arranging import OffGrid, arrange
from fastcv.panel.batches import Batches, batch_rows, offenders, read_within, summed, whole_rows
from fastcv.panel.block import Block
from fastcv.panel.numbering import Numbering
from fastcv.panel.rows import Policy, Rows, rows_of
from fastcv.panel.spilling import Spill, Store, Stored, edges_of
from fastcv.runtime import Runtime

_WIDTH = 3  # a row's id, time and value
_SERIES_ROWS = 2  # what a series costs while it is arranged, in rows
_KEY_ROWS = 4  # the same while it is numbered
_FEWEST_KEYS = 200
_SLOTS_A_ROW = 4  # so many periods take the memory of a row


class StoredBlocks:
    """Arranged series in a temporary file. Only their keys stay in memory."""

    def __init__(self, keys: pl.DataFrame, calendar: Calendar | None) -> None:
        self.keys, self.calendar = keys, calendar
        self._store = Store()
        self._blocks: list[dict[str, Any]] = []
        self.edges = [0]

    def __len__(self) -> int:
        return self.edges[-1]

    def add(self, block: Block) -> None:
        held = {field.name: getattr(block, field.name) for field in fields(block)}
        held |= {n: self._store.put(v) for n, v in held.items() if isinstance(v, np.ndarray)}
        keys = self.keys.slice(len(self), len(block))
        self._blocks.append(held | {"keys": keys, "calendar": self.calendar})
        self.edges.append(len(self) + len(block))

    def _block(self, number: int) -> Block:
        held = self._blocks[number].copy()
        held |= {n: self._store.get(v) for n, v in held.items() if isinstance(v, Stored)}
        return Block(**held)

    def blocks(self) -> Iterator[Block]:
        return map(self._block, range(len(self._blocks)))

    def holding(self, series: np.ndarray) -> Iterator[tuple[Block, np.ndarray]]:
        """The blocks that hold these series, at least one, with the series' numbers in each."""
        owners = np.searchsorted(self.edges, series, side="right") - 1
        for number in np.unique(owners).tolist() or [0]:
            yield self._block(number), series[owners == number] - self.edges[number]


def read_bounded(
    source: Any, columns: Columns, format: Format, policy: Policy, runtime: Runtime
) -> Block | StoredBlocks:
    (time,), (value,) = columns.times, columns.values
    with runtime.stage(None, "reading", counts=False):
        found = read_within(source, columns, format, runtime)
        if not isinstance(found, Batches):
            rows = rows_of(found, time, value, runtime)
    if isinstance(found, Batches):
        spill, end = _spilled(found, time, value, format, runtime)
        try:
            return _from_spill(spill, time, value, replace(policy, end=end), runtime)
        finally:
            spill.close()
    del found
    limit = _SLOTS_A_ROW * whole_rows(_WIDTH, runtime)
    stamps = grid.integers(rows.times)
    ends = int(stamps.min()), int(stamps.max())
    if policy.gaps == "ignore" or (ends[1] - ends[0] + 1) * rows.grouping.count <= limit:
        return arrange(rows, policy, runtime)
    calendar, policy = frequency.chosen_calendar(rows, policy), replace(policy, end=ends[1])
    if len(_slot_edges(rows, calendar, policy, limit)) == 2:
        return arrange(rows, policy, runtime)
    return _arranged(lambda: [rows], rows.grouping.keys, calendar, policy, runtime)


def _spilled(
    batches: Batches, time: str, value: str, format: Format, runtime: Runtime
) -> tuple[Spill, int]:
    """All rows on disk, and the last stamp."""
    spill = Spill([time], runtime)
    most_keys = max(batch_rows(_WIDTH, runtime) // _KEY_ROWS, _FEWEST_KEYS)
    numbering, latest, share = Numbering(spill, most_keys), [], 0.0
    size, keys = most_keys, pl.DataFrame()

    def add(ids: dict[str, pl.Series], frame: pl.DataFrame) -> None:
        nonlocal share, size, keys
        # Threads each find nearly all keys, which then must be sorted: a loss if they are many.
        grouping = group_rows(ids, frame.height, Runtime(1) if 16 * share > 1 else runtime)
        runs = grouping.gathered(np.arange(grouping.count), grouping.count)
        numbering.add(grouping.keys, spill.add(frame, *runs))
        latest.append(frame[time].gather([frame[time].arg_max() or 0]))
        runtime.advance(frame.height)
        # In date order more rows bring no more keys; elsewhere the two grow together.
        share, before, keys = grouping.count / frame.height, keys, grouping.keys
        again = keys.height <= most_keys and (keys.equals(before) or _mostly_among(keys, before))
        size = 2**31 if again else int(most_keys / share)

    with runtime.stage(batches.rows, "rows read"):
        for table in batches.tables:
            frame, start = (
                pl.DataFrame([table.others[time], table.others[value].cast(pl.Float64)]),
                0,
            )
            while start < frame.height:  # in pieces, where nearly every row is another series
                ids = {name: column.slice(start, size) for name, column in table.ids.items()}
                piece, start = frame.slice(start, size), start + size
                add(ids, piece)
            del table, frame, ids, piece  # before the next batch is read
    if not latest:
        raise FastcvError("The table has no rows.")
    numbering.finish(format)
    return spill, int(grid.integers(spill.settled(pl.concat(latest))).max())


def _mostly_among(keys: pl.DataFrame, others: pl.DataFrame) -> bool:
    if not others.width:
        return False
    sample = keys.gather_every(keys.height // 64 + 1)
    return others.join(sample, on=keys.columns, how="semi").height > 0.9 * sample.height


def _from_spill(
    spill: Spill, time: str, value: str, policy: Policy, runtime: Runtime
) -> StoredBlocks:
    def as_rows(span: tuple[Grouping, pl.DataFrame]) -> Rows:
        return Rows(span[0], span[1][time], span[1][value].to_numpy(), value)

    chosen = frequency.sampled_series(len(spill.rows), int(spill.rows.sum()))
    if spill.rows[chosen].sum() <= len(chosen) + 100:  # lone rows do not show the grid
        chosen = np.union1d(chosen, [spill.rows.argmax()])
    calendar = frequency.chosen_calendar(as_rows(spill.sample(chosen)), policy)
    edges = edges_of(spill.rows + _SERIES_ROWS, batch_rows(_WIDTH, runtime))
    return _arranged(
        lambda: map(as_rows, spill.spans(edges)), spill.keys, calendar, policy, runtime
    )


def _arranged(
    spans: Callable[[], Iterable[Rows]],
    keys: pl.DataFrame,
    calendar: Calendar | None,
    policy: Policy,
    runtime: Runtime,
) -> StoredBlocks:
    """All series on one calendar. If the sample misled, a block that does not fit names another."""
    tried = [calendar]
    while True:
        attempt = _Attempt(keys, tried[-1], policy, runtime)
        with runtime.stage(keys.height or 1, "series arranged"):
            for rows in spans():
                attempt.add(rows)
                runtime.advance(rows.grouping.count)
        if (better := attempt.better_calendar()) is None or better in tried:
            break
        tried.append(better)
    if attempt.errors:
        raise summed(attempt.errors)
    runtime.notices.absorb(attempt.runtime.notices)
    return attempt.blocks


class _Attempt:
    """Arranges spans of series on one calendar, and keeps the evidence against it."""

    def __init__(
        self, keys: pl.DataFrame, calendar: Calendar | None, policy: Policy, runtime: Runtime
    ) -> None:
        self.blocks = StoredBlocks(keys, calendar)
        self.runtime = Runtime(runtime.threads, memory=runtime.memory)  # with notices of its own
        self.errors: list[FastcvError] = []
        self._policy = replace(policy, calendar=calendar)
        self._inferred = policy.freq is None
        self._steps = 0
        self._rival: Calendar | None = None

    def add(self, span: Rows) -> None:
        calendar, limit = self._policy.calendar, _SLOTS_A_ROW * batch_rows(_WIDTH, self.runtime)
        edges = _slot_edges(span, calendar, self._policy, limit)
        for rows in _pieces(span, edges):
            moved, steps, fits = self._moved(), len(rows) - rows.grouping.count, True
            try:
                block = arrange(rows, self._policy, self.runtime)
            except FastcvError as error:
                fits = not isinstance(error, OffGrid)
                self.errors.append(type(error)(*error.args))  # a traceback would hold the rows
            else:
                if not self.errors:
                    self.blocks.add(block)
            self._steps += steps
            doubtful = not (fits and is_rare(self._moved() - moved, steps))
            if doubtful and self._inferred and self._rival in (None, calendar):
                self._rival = frequency.inferred(rows, self._policy, thorough=True)

    def _moved(self) -> int:
        return self.runtime.notices.count("moved_stamps")

    def better_calendar(self) -> Calendar | None:
        """None if the stamps off the grid are so few, in the whole panel, as to be mistakes."""
        far = sum(offenders(error) for error in self.errors if isinstance(error, OffGrid))
        business = self.blocks.calendar is not None and self.blocks.calendar.clock == "business"
        tolerated = 0 if business else self._steps // 20
        refuted = far > tolerated or not is_rare(self._moved() + far, self._steps)
        return self._rival if refuted else None


def _slot_edges(rows: Rows, calendar: Calendar | None, policy: Policy, limit: int) -> list[int]:
    """Ranges of series that each have at most `limit` periods once their gaps are filled."""
    count = rows.grouping.count
    if calendar is None or policy.gaps == "ignore":
        return [0, count]

    def periods(first: np.ndarray, last: np.ndarray) -> np.ndarray:
        if policy.gaps == "zero":
            last = np.array([policy.end])
        low, high = (calendar.ticks(pl.Series(end).cast(calendar.dtype)) for end in (first, last))
        return (high.astype(float) - low) / calendar.step + 1

    stamps = grid.integers(rows.times)
    if count * periods(stamps.min(keepdims=True), stamps.max(keepdims=True))[0] <= limit:
        return [0, count]
    first, last = np.full(count, stamps.max()), np.full(count, stamps.min())
    np.minimum.at(first, series := rows.grouping.of_rows(), stamps)
    np.maximum.at(last, series, stamps)
    return edges_of(periods(first, last), limit)


def _pieces(rows: Rows, edges: list[int]) -> Iterator[Rows]:
    if len(edges) == 2:
        yield rows
        return
    count = rows.grouping.count
    bounds, order = rows.grouping.gathered(np.arange(count), count)
    for low, high in itertools.pairwise(edges):
        own = (
            np.arange(bounds[low], bounds[high])
            if order is None
            else order[bounds[low] : bounds[high]]
        )
        series = np.arange(high - low, dtype=np.int32)
        grouping = Grouping(
            rows.grouping.keys[low:high], series, bounds[low : high + 1] - bounds[low]
        )
        yield Rows(grouping, rows.times.gather(own), rows.values[own], rows.value)
