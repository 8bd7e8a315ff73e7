"""A table of forecasts of any size and order, held so that each block can be given its rows."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from fastcv.columns.grouping import edges_of
from fastcv.columns.lookup import series_numbers
from fastcv.forecasts.layout import CUTOFF, MODEL, Contents, Forecasts, layout_of
from fastcv.forecasts.matching import note_unknown_series
from fastcv.forecasts.reading import ForecastRows, read_in_budget
from fastcv.io.batches import Batches, batch_rows
from fastcv.io.frames import Table, as_numbers
from fastcv.panel.block import Block
from fastcv.panel.disk.spill import Spill
from fastcv.panel.panel import Panel
from fastcv.runtime import Runtime

_KEY_COLUMNS = 2  # what a row's ids cost, in columns


class ForecastsInMemory:
    def __init__(self, table: Table, forecasts: Forecasts, panel: Panel, runtime: Runtime) -> None:
        contents = Contents(panel.settled_reading)
        contents.observe(table)
        self.layout = layout_of(contents, forecasts)
        self._panel, self._rows = panel, ForecastRows.of(table, contents.models, runtime)

    def with_blocks(self, runtime: Runtime) -> Iterator[tuple[Block, ForecastRows]]:
        (block,) = self._panel.blocks()
        yield block, self._rows


class ForecastsOnDisk:
    """Spilled under the panel's own numbers for their series."""

    def __init__(
        self, batches: Iterable[Table], forecasts: Forecasts, panel: Panel, runtime: Runtime
    ) -> None:
        self._panel, self._contents = panel, Contents(panel.settled_reading)
        self._times = (panel.reading.time, CUTOFF)
        self._spill = Spill(self._times, runtime)
        for batch in batches:
            if batch.others.height:
                self._add(batch, runtime)
        self.layout = layout_of(self._contents, forecasts)
        self._spill.finish(panel.keys, np.arange(len(panel), dtype=np.int32), panel.reading.format)

    def _add(self, batch: Table, runtime: Runtime) -> None:
        self._contents.observe(batch)
        rows = ForecastRows.of(batch, self._contents.models, runtime)
        numbers = series_numbers(rows.grouping.keys, self._panel.keys)
        present = np.unique(numbers[numbers >= 0])
        places = np.where(numbers >= 0, present.searchsorted(numbers), -1)
        bounds, order = rows.grouping.gathered(places, len(present))
        self._spill.label([self._spill.add(self._storable(rows.frame), bounds, order)], present)
        runtime.advance(rows.frame.height)

    def _storable(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Times and numbers. The other columns only describe the rows."""
        format = self._panel.reading.format
        kept = [frame[name] for name in (*self._times, MODEL) if name in frame]
        numeric = self._contents.numeric
        numbers = [as_numbers(frame[name], format).cast(pl.Float64) for name in numeric]
        return pl.DataFrame([*kept, *numbers])

    def with_blocks(self, runtime: Runtime) -> Iterator[tuple[Block, ForecastRows]]:
        """Forecasts may far outnumber values, so each block is cut further by its rows of them."""
        counts = self._spill.rows
        note_unknown_series(self._contents.rows - counts.sum(), runtime.notices)
        limit = batch_rows(len(self._contents.columns) + _KEY_COLUMNS, runtime)
        cuts_by_block, edges = [], [0]
        for size in self._panel.block_sizes():
            start = edges[-1]
            cuts_by_block.append(cuts := edges_of(counts[start : start + size], limit))
            edges += [start + cut for cut in cuts[1:]]
        spans = self._spill.spans(edges)
        for block, cuts in zip(self._panel.blocks(), cuts_by_block, strict=True):
            for low, high in itertools.pairwise(cuts):
                yield block[low:high], ForecastRows(*next(spans))


def hold(
    forecasts: Forecasts, panel: Panel, runtime: Runtime
) -> ForecastsInMemory | ForecastsOnDisk:
    found = read_in_budget(forecasts.source, panel.settled_reading, runtime)
    if isinstance(found, Batches):
        with runtime.stage(found.rows, "forecasts read"):
            return ForecastsOnDisk(found.tables, forecasts, panel, runtime)
    if panel.in_memory:
        return ForecastsInMemory(found, forecasts, panel, runtime)
    return ForecastsOnDisk([found], forecasts, panel, runtime)
