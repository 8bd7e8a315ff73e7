"""What a worker does with one partition of whole series, on any cluster."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import polars as pl

from fastcv.engine.job import Job
from fastcv.forecasts.layout import Forecasts, Layout, note_strangers
from fastcv.io.frames import Table
from fastcv.io.request import Columns, Format
from fastcv.panel.arranging import arrange
from fastcv.panel.batches import TimeKeys, read_settled
from fastcv.panel.block import Part
from fastcv.panel.panel import Reading
from fastcv.panel.rows import Rows, rows_of
from fastcv.panel.shapes import wide_rows
from fastcv.runtime import Runtime

ORDER = "__order"  # a row's place in the input, where duplicates="last" needs it


@dataclass
class Reader:
    """Reads any rows of a table as the whole of it would be read."""

    columns: Columns
    format: Format
    meanings: dict[str, TimeKeys] = field(default_factory=dict)  # of times in text or numbers

    def table(self, frame: pl.DataFrame) -> Table:
        if ORDER in frame:
            frame = frame.sort(ORDER).drop(ORDER)
        frame = frame.with_columns(keys.apply(frame[name]) for name, keys in self.meanings.items())
        return read_settled(frame, self.columns, self.format)


@dataclass
class Task:
    """A job, with all that was settled once for the whole panel. It is pickled to the workers."""

    job: Job
    reading: Reading
    data: Reader
    threads: int
    forecasts: Reader | None = None
    layout: Layout | None = None

    def rows(self, data: pl.DataFrame, runtime: Runtime) -> Rows:
        table, time, value = self.data.table(data), self.reading.time, self.reading.value
        if self.reading.wide:
            return wide_rows(table, time, value, self.reading.format, runtime)
        return rows_of(table, time, value, runtime)

    def part(self, data: pl.DataFrame, runtime: Runtime) -> Part:
        policy = self.reading.policy
        return replace(arrange(self.rows(data, runtime), policy, runtime), calendar=policy.calendar)

    def run(self, data: pl.DataFrame, forecasts: pl.DataFrame | None) -> Iterator[pl.DataFrame]:
        """The rows of a partition's series; none if it has none."""
        runtime = Runtime(self.threads)
        if data.drop(ORDER, strict=False).null_count().min_horizontal().item() < data.height:
            yield from self.job.run(
                self.part(data, runtime), self.matched(forecasts, runtime), runtime
            )
        elif forecasts is not None:
            note_strangers(forecasts.height, runtime.notices)
        runtime.notices.warn()

    def matched(self, forecasts: pl.DataFrame | None, runtime: Runtime) -> Forecasts | None:
        if forecasts is None or self.forecasts is None or self.layout is None:
            return None
        return Forecasts.of(self.forecasts.table(forecasts), self.layout, runtime)

    def merge(self, partials: pl.DataFrame) -> pl.DataFrame:
        """Sorted first, so that the order in which partitions arrive changes no sum."""
        return self.job.merge(partials.sort(partials.get_columns()), Runtime(self.threads))


def limit_threads(threads: int) -> None:
    """Keep Polars to a worker's share of the cores. It has no effect once Polars has run."""
    if "POLARS_MAX_THREADS" not in os.environ:
        os.environ["POLARS_MAX_THREADS"] = str(threads)
        if reload := getattr(pl.Config, "reload_env_vars", None):
            reload()
