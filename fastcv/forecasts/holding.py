"""A table of forecasts of any size and order, held so that each block can be given its rows."""

import itertools
from collections.abc import Iterable, Iterator

import numpy as np
import polars as pl

from fastcv.columns.lookup import series_numbers
from fastcv.columns.stretches import edges_of
from fastcv.errors import FastcvError, Offence
from fastcv.forecasts.contents import Contents
from fastcv.forecasts.grid_check import GridCheck
from fastcv.forecasts.layout import layout_of
from fastcv.forecasts.matching import note_unknown_series
from fastcv.forecasts.patterns import Role
from fastcv.forecasts.reading import OpenSource
from fastcv.forecasts.rows import CODES, ForecastRows, elements
from fastcv.forecasts.stated import Stated
from fastcv.forecasts.table import Forecasts
from fastcv.io.batches import Batches, batch_rows
from fastcv.io.frames import Table, as_numbers
from fastcv.panel.block import Block
from fastcv.panel.disk.spill import Spill
from fastcv.panel.panel import Panel
from fastcv.runtime import Runtime

_KEY_COLUMNS = 2  # what a row's ids cost, in columns


class ForecastsInMemory:
    def __init__(
        self, table: Table, contents: Contents, stated: Stated, panel: Panel, runtime: Runtime
    ) -> None:
        contents.observe(table)
        self.layout = layout_of(contents, stated, panel.settled_reading)
        self._rows = ForecastRows.of(table, contents.keys, self.layout.owners, runtime)
        (self._block,) = panel.blocks()
        check = GridCheck(contents.keys.time)
        check.observe(self._rows, self._block)
        check.conclude()

    def with_blocks(self, runtime: Runtime) -> Iterator[tuple[Block, ForecastRows]]:
        yield self._block, self._rows


class ForecastsOnDisk:
    """Spilled under the panel's own numbers for their series."""

    def __init__(
        self,
        batches: Iterable[Table],
        contents: Contents,
        stated: Stated,
        panel: Panel,
        runtime: Runtime,
    ) -> None:
        self._panel, self._contents, self._width = panel, contents, 0
        self._spill = Spill(contents.keys.times, runtime)
        for batch in batches:
            if batch.others.height:
                self._add(batch, runtime)
        self.layout = layout_of(contents, stated, panel.settled_reading)
        self._spill.finish(panel.keys, np.arange(len(panel), dtype=np.int32), contents.format)

    def _add(self, batch: Table, runtime: Runtime) -> None:
        contents = self._contents
        contents.observe(batch)
        rows = ForecastRows.of(batch, contents.keys, list(contents.owners), runtime)
        numbers = series_numbers(rows.grouping.keys, self._panel.keys)
        present = np.unique(numbers[numbers >= 0])
        places = np.where(numbers >= 0, present.searchsorted(numbers), -1)
        bounds, order = rows.grouping.gathered(places, len(present))
        frame = self._storable(rows.frame)
        self._spill.label([self._spill.add(frame, bounds, order)], present)
        self._width = frame.width
        runtime.advance(frame.height)

    def _storable(self, frame: pl.DataFrame) -> pl.DataFrame:
        """Times and numbers. The other columns only describe the rows."""
        contents, keys = self._contents, self._contents.keys
        kept = [frame[name] for name in (*keys.times, *CODES) if name in frame]
        leads = [keys.named[Role.LEAD]] if Role.LEAD in keys.named else []
        for name in (*contents.numeric, *leads):
            kept.append(as_numbers(frame[name], contents.format).cast(pl.Float64))
        for name, width in contents.lists.items():
            kept += itertools.starmap(pl.Series, elements(frame[name], width).items())
        return pl.DataFrame(kept)

    def with_blocks(self, runtime: Runtime) -> Iterator[tuple[Block, ForecastRows]]:
        """Forecasts may far outnumber values, so each block is cut further by its rows of them."""
        counts = self._spill.rows
        note_unknown_series(self._contents.rows - counts.sum(), runtime.notices)
        limit = batch_rows(self._width + _KEY_COLUMNS, runtime)
        cuts_by_block, edges = [], [0]
        for size in self._panel.block_sizes():
            start = edges[-1]
            cuts_by_block.append(cuts := edges_of(counts[start : start + size], limit))
            edges += [start + cut for cut in cuts[1:]]
        spans, check = self._spill.spans(edges), GridCheck(self.layout.keys.time)
        for block, cuts in zip(self._panel.blocks(), cuts_by_block, strict=True):
            for low, high in itertools.pairwise(cuts):
                rows = ForecastRows(*next(spans))
                check.observe(rows, block[low:high])
                yield block[low:high], rows
                del rows  # before the next are read
        check.conclude()


def hold(
    forecasts: Forecasts, panel: Panel, runtime: Runtime
) -> ForecastsInMemory | ForecastsOnDisk:
    source = forecasts.reader.open(forecasts.stated, panel.settled_reading)
    try:
        held = _held(source, forecasts.stated, panel, runtime)
    except Offence as fault:
        if fault.kind != "bad_number" or source.keys.chosen:
            raise
        raise FastcvError(
            f"{fault} If it is no forecast, list the models with columns=.",
            kind=fault.kind,
            count=fault.count,
            options=(*fault.options, "columns"),
        ) from None
    held.layout.note_set_aside(runtime.notices)
    return held


def _held(
    source: OpenSource, stated: Stated, panel: Panel, runtime: Runtime
) -> ForecastsInMemory | ForecastsOnDisk:
    found, contents = source.read(runtime), Contents(source.keys, source.format)
    if isinstance(found, Batches):
        with runtime.stage(found.rows, "forecasts read"):
            return ForecastsOnDisk(found.tables, contents, stated, panel, runtime)
    if panel.in_memory:
        return ForecastsInMemory(found, contents, stated, panel, runtime)
    return ForecastsOnDisk([found], contents, stated, panel, runtime)
