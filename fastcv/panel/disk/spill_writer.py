"""Spilling a panel's batches, in pieces small enough that their keys keep to the budget too."""

import polars as pl

from fastcv.columns.grouping import group_rows
from fastcv.io.batches import batch_rows
from fastcv.io.frames import Table
from fastcv.panel.disk.series_numbers import SeriesNumbering
from fastcv.panel.disk.spill import Spill
from fastcv.panel.options import Reading
from fastcv.panel.reshaping import long_tables
from fastcv.panel.rows import ROW_CELLS, no_rows
from fastcv.runtime import Runtime

_KEY_ROWS = 4  # what a series costs while it is numbered, in rows
_FEWEST_KEYS = 200
_MANY_KEYS = 1 / 16  # a row
_ANY_SIZE = 2**31


class SpillWriter:
    def __init__(self, reading: Reading, runtime: Runtime) -> None:
        self._reading, self._runtime = reading, runtime
        self._spill = Spill([reading.time], runtime)
        self._most_keys = max(batch_rows(ROW_CELLS, runtime) // _KEY_ROWS, _FEWEST_KEYS)
        self._numbering = SeriesNumbering(self._spill, self._most_keys)
        self._ends: list[pl.Series] = []  # the first and last stamp of each piece
        # The last piece's keys, and how many it had a row, tell what to expect of the next.
        self._keys, self._keys_a_row = pl.DataFrame(), 0.0
        self._piece_rows = self._most_keys

    def has_few_keys(self) -> bool:
        """So few that they leave room for a second batch."""
        return self._numbering.known.height < self._most_keys

    def add(self, batch: Table) -> None:
        for table in long_tables(batch, self._reading, self._runtime):
            self._add_long(table)

    def _add_long(self, batch: Table) -> None:
        time, value = self._reading.time, self._reading.value
        frame = pl.DataFrame([batch.others[time], batch.others[value].cast(pl.Float64)])
        done = 0
        while done < frame.height:
            size = self._piece_rows
            ids = {name: column.slice(done, size) for name, column in batch.ids.items()}
            self._add_piece(Table(ids, frame.slice(done, size)))
            done += size

    def _add_piece(self, piece: Table) -> None:
        frame, times = piece.others, piece.others[self._reading.time]
        # Threads each find nearly all keys, which then must be sorted: a loss if they are many.
        threads = Runtime(1) if self._keys_a_row > _MANY_KEYS else self._runtime
        grouping = group_rows(piece.ids, frame.height, threads)
        bounds, order = grouping.gathered()
        self._numbering.add(grouping.keys, self._spill.add(frame, bounds, order))
        self._ends.append(times.gather([times.arg_min() or 0, times.arg_max() or 0]))
        self._runtime.advance(frame.height)
        # In date order more rows bring no more keys; elsewhere the two grow together.
        recur = grouping.keys.height <= self._most_keys and _mostly_among(grouping.keys, self._keys)
        self._keys, self._keys_a_row = grouping.keys, grouping.count / frame.height
        self._piece_rows = _ANY_SIZE if recur else int(self._most_keys / self._keys_a_row)

    def finish(self) -> tuple[Spill, pl.Series]:
        """The spill, ready to be read, and the panel's first and last stamps."""
        if not self._ends:
            raise no_rows()
        self._numbering.finish(self._reading.format)
        stamps = self._spill.meanings(self._reading.time)  # keys need not sort as their dates do
        if stamps is None:
            stamps = self._spill.settled(pl.concat(self._ends))
        return self._spill, stamps.sort().gather([0, -1])


def _mostly_among(keys: pl.DataFrame, others: pl.DataFrame) -> bool:
    if keys.equals(others):
        return True
    if not others.width:
        return False
    sample = keys.gather_every(keys.height // 64 + 1)
    return others.join(sample, on=keys.columns, how="semi").height > 0.9 * sample.height
