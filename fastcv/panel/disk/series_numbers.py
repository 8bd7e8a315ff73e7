"""One number for each series, across all the batches of a spill."""

import numpy as np
import polars as pl

from fastcv.columns.grouping import Grouping, group_rows
from fastcv.columns.lookup import series_numbers
from fastcv.io.options import Format
from fastcv.panel.disk.spill import Spill, SpilledBatch
from fastcv.runtime import Runtime
from fastcv.runtime.memory import release_memory


class SeriesNumbering:
    """Numbers keys as they first appear. Batches wait until looking them up is worth its cost."""

    def __init__(self, spill: Spill, at_once: int) -> None:
        self._spill, self._at_once, self.known = spill, at_once, pl.DataFrame()
        self._waiting: list[tuple[pl.DataFrame, list[SpilledBatch]]] = []

    def add(self, keys: pl.DataFrame, batch: SpilledBatch) -> None:
        if self._waiting and self._waiting[-1][0].equals(keys):  # usual in date order
            self._waiting[-1][1].append(batch)
            return
        if 2 * sum(earlier.height for earlier, _ in self._waiting) >= self.known.height:
            self.flush()
        self._waiting.append((keys, [batch]))

    def _looked_up(self, keys: pl.DataFrame) -> np.ndarray:
        """Each key's number, or -1. A join takes much memory, so it is cut by hash."""
        shares = (self.known.height + keys.height) // self._at_once + 1
        theirs, ours = (
            (f.hash_rows() % shares).cast(pl.UInt32).to_numpy() for f in (keys, self.known)
        )
        numbers = np.full(keys.height, -1)
        for share in range(shares):
            rows, known = np.flatnonzero(theirs == share), np.flatnonzero(ours == share)
            if len(rows) and len(known):
                numbers[rows] = np.append(known, -1)[series_numbers(keys[rows], self.known[known])]
        return numbers

    def flush(self) -> None:
        if not self._waiting:
            return
        keys = pl.concat([keys for keys, _ in self._waiting])
        if not self.known.width:  # one batch is waiting, so its keys are distinct
            self.known, numbers = keys, np.arange(keys.height or 1)
        else:
            numbers = self._looked_up(keys)
        if (new := numbers < 0).any():
            fresh = _grouped(keys.filter(pl.Series(new)))
            numbers[new] = self.known.height + fresh.of_rows()
            self.known = pl.concat([self.known, fresh.keys])
        start = 0
        for own, batches in self._waiting:
            stop = start + (own.height or 1)
            self._spill.label(batches, numbers[start:stop])
            start = stop
        self._waiting = []
        release_memory()

    def finish(self, format: Format) -> None:
        self.flush()
        ordered = _grouped(self.known)
        self._spill.finish(ordered.keys, ordered.of_rows(), format)


def _grouped(keys: pl.DataFrame) -> Grouping:
    return group_rows(keys.to_dict(), keys.height or 1, Runtime(1))
