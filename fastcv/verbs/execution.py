"""Running a job on a panel."""

from typing import Any, TypedDict

import polars as pl

from fastcv.errors import FastcvError
from fastcv.panel import forecasts as tables
from fastcv.panel.panel import Panel
from fastcv.runtime import Runtime, check_fits
from fastcv.sources.frames import as_polars, read_table
from fastcv.verbs.job import Job, Source


class Options(TypedDict, total=False):
    threads: int | None


def execute(job: Job, data: Any, source: Source | None, threads: int | None = None) -> pl.DataFrame:
    runtime = Runtime(threads)
    panel = Panel.of(data, runtime)
    (part,) = panel.parts(runtime)
    forecasts = layout = None
    if source is not None:
        table = read_table(source.table, tables.columns_for(part), panel.reading.format)
        if not table.others.height:
            raise FastcvError("The table of forecasts has no rows.")
        names = None
        if tables.MODEL in table.ids:
            names = [str(n) for n in as_polars(table.ids[tables.MODEL]).unique(maintain_order=True)]
        layout = tables.layout_of(
            table.others, names, part, source.cutoff, source.h, panel.reading.format
        )
        forecasts = tables.Forecasts.of(table, layout, runtime)
    job.prepare(part, layout, runtime)
    check_fits(job.size(part), "The result", "Write it to a file with output=.")
    result = pl.concat(list(job.run(part, forecasts, runtime)), how="vertical_relaxed")
    result = job.merge(result, runtime) if job.merges else result
    runtime.notices.warn()
    return result
