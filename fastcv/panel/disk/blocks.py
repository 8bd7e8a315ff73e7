"""A panel that is arranged block by block, and kept on disk."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import fields
from typing import Any

import numpy as np
import polars as pl

from fastcv.calendar import Calendar
from fastcv.columns.grouping import Grouping
from fastcv.columns.stretches import edges_of
from fastcv.io.batches import Batches, batch_rows
from fastcv.panel import frequency
from fastcv.panel.block import Block
from fastcv.panel.disk.spill import Spill
from fastcv.panel.disk.spill_writer import SpillWriter
from fastcv.panel.disk.store import Store, Stored
from fastcv.panel.inflation import cut_by_slots
from fastcv.panel.options import Policy, Reading
from fastcv.panel.rows import ROW_CELLS, Rows
from fastcv.panel.settling import Trial, best_trial
from fastcv.panel.timeline import Timeline, settle_time
from fastcv.runtime import Runtime
from fastcv.runtime.memory import release_memory

_SERIES_ROWS = 2  # what a series costs while it is arranged, in rows


class StoredBlocks:
    """Arranged series in a temporary file. Only their keys stay in memory."""

    def __init__(self, keys: pl.DataFrame, calendar: Calendar | None) -> None:
        self.keys, self.calendar = keys, calendar
        self.edges = [0]  # the first series of each block, and the number of them all
        self._store = Store()
        self._blocks: list[dict[str, Any]] = []  # the fields of each, with its arrays stored

    def __len__(self) -> int:
        return self.edges[-1]

    def add(self, block: Block) -> None:
        held = {field.name: getattr(block, field.name) for field in fields(block)}
        held |= {n: self._store.put(v) for n, v in held.items() if isinstance(v, np.ndarray)}
        self._blocks.append(held | {"keys": self.keys.slice(len(self), len(block))})
        self.edges.append(len(self) + len(block))

    def _block(self, number: int) -> Block:
        held = self._blocks[number].copy()
        held |= {n: self._store.get(v) for n, v in held.items() if isinstance(v, Stored)}
        return Block(**held)

    def blocks(self) -> Iterator[Block]:
        for number in range(len(self._blocks)):
            release_memory()  # what the threads of the block before have freed
            yield self._block(number)

    def holding(self, series: np.ndarray) -> Iterator[tuple[Block, np.ndarray]]:
        """The blocks that hold these series, at least one, with the series' numbers in each."""
        owners = np.searchsorted(self.edges, series, side="right") - 1
        for number in np.unique(owners).tolist() or [0]:
            yield self._block(number), series[owners == number] - self.edges[number]


def store_batches(batches: Batches, reading: Reading, runtime: Runtime) -> StoredBlocks:
    """Batches cut through series, so all are spilled, and then read back by ranges of series."""
    writer = SpillWriter(reading, runtime)
    with runtime.stage(batches.rows, "rows read"):
        for table in runtime.ahead(batches.tables, writer.has_few_keys):
            writer.add(table)
            del table  # before the next batch is read
    spill, ends = writer.finish()
    del writer

    def as_rows(span: tuple[Grouping, pl.DataFrame]) -> Rows:
        grouping, frame = span
        values = frame[reading.value].to_numpy()
        return Rows(grouping, frame[reading.time], values, reading.value, reading.format)

    def distinct_stamps() -> pl.Series:
        return pl.concat(frame[reading.time].unique() for _, frame in spill.spans(edges))

    try:
        edges = edges_of(spill.rows + _SERIES_ROWS, batch_rows(ROW_CELLS, runtime))
        timeline = Timeline(lambda: ends, distinct_stamps, lambda: int(spill.rows.sum()))
        calendar, policy = settle_time(as_rows(_sample(spill)), timeline, reading.policy, runtime)
        return store_blocks(
            lambda: map(as_rows, spill.spans(edges)), spill.keys, calendar, policy, runtime
        )
    finally:
        spill.close()


def _sample(spill: Spill) -> tuple[Grouping, pl.DataFrame]:
    chosen = frequency.sampled_series(len(spill.rows), int(spill.rows.sum()))
    if not frequency.shows_grid(int(spill.rows[chosen].sum()), len(chosen)):
        chosen = np.union1d(chosen, [spill.rows.argmax()])
    return spill.sample(chosen)


def store_blocks(
    spans: Callable[[], Iterable[Rows]],
    keys: pl.DataFrame,
    calendar: Calendar | None,
    policy: Policy,
    runtime: Runtime,
) -> StoredBlocks:
    """`spans` gives all series in key order, anew for each calendar that is tried."""

    def arrange_all(trial: Trial) -> StoredBlocks:
        stored = StoredBlocks(keys, trial.calendar)
        with runtime.stage(keys.height or 1, "series arranged"):
            for span in spans():
                for rows in cut_by_slots(span, trial.calendar, policy, runtime):
                    if (block := trial.arrange(rows)) is not None:
                        stored.add(block)
                    runtime.advance(rows.grouping.count)
                    del block, rows  # before the next are made
        return stored

    trial, stored = best_trial(calendar, arrange_all, policy, runtime)
    trial.conclude()
    return stored
