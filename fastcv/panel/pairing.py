"""Each part of a panel with its rows of a table of forecasts, of any size and order."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from fastcv.errors import FastcvError, MissingColumn
from fastcv.forecasts import layout as tables
from fastcv.forecasts.layout import CUTOFF, MODEL, STEP, Forecasts, Layout, Source
from fastcv.io.frames import Table, as_numbers, read_table
from fastcv.io.request import Columns, Format
from fastcv.panel.batches import Batches, batch_rows, read_within
from fastcv.panel.block import Part
from fastcv.panel.panel import Panel, may_stream
from fastcv.panel.shapes import is_label
from fastcv.runtime import Runtime

Pairs = Iterator[tuple[Part, Forecasts | None]]


def paired(panel: Panel, source: Source | None, runtime: Runtime) -> tuple[Layout | None, Pairs]:
    if source is None:
        return None, ((part, None) for part in panel.parts(runtime))
    first, format = next(panel.parts(runtime)), panel.reading.format
    columns, reason = tables.columns_for(first), ""
    usual = {
        first.time: "ds",
        **dict.fromkeys(first.keys.columns[: first.keys.width == 1], "unique_id"),
    }
    # statsforecast's output has its own names, whatever the data's are.
    for names in ({}, usual, {first.time: "ds"}):
        try:
            found = _read(source, columns, names, format, runtime)
            break
        except MissingColumn as error:
            reason = reason or error.absence
    else:
        raise FastcvError(
            f"The forecasts do not match the data. {reason} Give them the data's own columns: "
            f"{', '.join([*first.keys.columns, first.time])}."
        )
    if isinstance(found, Batches):
        with runtime.stage(found.rows, "forecasts read"):
            return _through_disk(panel, first, found.tables, source, runtime)
    if not panel.in_memory:
        return _through_disk(panel, first, [found] if found.others.height else [], source, runtime)
    layout = tables.layout_of(found.others, tables.model_names(found), first, source, format)
    return layout, iter([(first, Forecasts.of(found, layout, runtime))])


def _read(
    source: Source, columns: Columns, names: dict[str, str], format: Format, runtime: Runtime
) -> Table | Batches:
    """Read a table that has some columns under other `names`, and give them their own."""
    ids, times = (tuple(names.get(n, n) for n in role) for role in (columns.ids, columns.times))
    columns, back = replace(columns, ids=ids, times=times), {v: k for k, v in names.items()}

    def renamed(table: Table) -> Table:
        own = {back.get(name, name): column for name, column in table.ids.items()}
        return Table(own, table.others.rename(back, strict=False) if back else table.others)

    if not may_stream(source.table, runtime):
        return renamed(read_table(source.table, columns, format))
    with runtime.stage(None, "reading forecasts", counts=False):
        found = read_within(source.table, columns, format, runtime)
    if isinstance(found, Table):
        return renamed(found)
    opening = list(itertools.islice(found.tables, 1))  # so that a missing column shows now
    return Batches(map(renamed, itertools.chain(opening, found.tables)), found.rows)


def _through_disk(
    panel: Panel, first: Part, batches: Iterable[Table], source: Source, runtime: Runtime
) -> tuple[Layout, Pairs]:
    """Spill the forecasts under the panel's own numbers for their series."""
    from fastcv.panel.spilling import Spill, edges_of

    format, times = panel.reading.format, (first.time, CUTOFF)
    spill, outline = Spill(times, runtime), pl.DataFrame()
    names: list[str] = []
    for table in batches:
        others = table.others
        # One row stands for the table: one with a step, if any has.
        if not outline.height or (STEP in others and outline[STEP].has_nulls()):
            numeric = [c.name for c in others if c.name not in times and not is_label(c, format)]
            row = others[STEP].is_not_null().arg_max() if STEP in others else 0
            outline = others[[row or 0]].with_columns(
                pl.lit("label").alias(c) for c in others.columns if c not in (*times, *numeric)
            )
        columns = [others[name] for name in times if name in others]
        columns += [as_numbers(others[name], format).cast(pl.Float64) for name in numeric]
        if own := tables.model_names(table):
            names = list(dict.fromkeys([*names, *own]))
            columns.append(tables.model_numbers(table, names, runtime).alias(MODEL))
        grouping = tables.series_of(table, runtime)
        numbers = tables.series_numbers(grouping.keys, panel.keys)
        present = np.unique(numbers[numbers >= 0])
        places = np.where(numbers >= 0, present.searchsorted(numbers), -1)
        bounds, order = grouping.gathered(places, len(present))
        tables.note_strangers(others.height - bounds[-1], runtime.notices)
        spill.label([spill.add(pl.DataFrame(columns), bounds, order)], present)
        runtime.advance(others.height)
    layout = tables.layout_of(outline, names or None, first, source, format)
    spill.finish(panel.keys, np.arange(len(panel), dtype=np.int32), format)
    limit = batch_rows(outline.width + 2, runtime)

    def pairs() -> Pairs:
        # Forecasts may far outnumber values, so a part is cut further by its rows of them.
        cuts, edges = [], [0]
        for size in panel.part_sizes():
            start = edges[-1]
            cuts.append(edges_of(spill.rows[start : start + size], limit))
            edges += [start + cut for cut in cuts[-1][1:]]
        spans = spill.spans(edges)
        for part, own in zip(panel.parts(runtime), cuts, strict=True):
            for low, high in itertools.pairwise(own):
                yield part[low:high], Forecasts(layout, *next(spans))
        spill.close()

    return layout, pairs()
