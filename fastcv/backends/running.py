"""Settling on the driver what all partitions share, and laying out a job's lazy plan."""

from dataclasses import replace
from typing import Any, Protocol, Self

import polars as pl

from fastcv.backends.partition import Reader, Task
from fastcv.calendar import grid
from fastcv.columns.buffers import as_polars
from fastcv.engine.job import Job
from fastcv.errors import FastcvError, require
from fastcv.forecasts import layout as tables
from fastcv.forecasts.layout import MODEL, Source
from fastcv.io.frames import is_from, read_table
from fastcv.io.request import Columns, Format
from fastcv.panel import frequency
from fastcv.panel.batches import TimeKeys
from fastcv.panel.block import Part
from fastcv.panel.panel import Panel, is_distributed
from fastcv.runtime import Runtime

_SAMPLE_ROWS = 20_000


class Frame(Protocol):
    """What is needed of a cluster's frame. Methods that return Polars data run a query."""

    def names(self) -> list[str]: ...

    def select(self, names: list[str]) -> Self: ...

    def head(self, rows: int) -> pl.DataFrame: ...

    def sample(self, ids: list[str], time: str, rows: int) -> pl.DataFrame:
        """The first rows by a hash of the ids, and then by time: a few whole series."""

    def distinct(self, name: str) -> pl.Series: ...

    def greatest(self, name: str) -> pl.Series: ...

    def collect(self) -> pl.DataFrame: ...

    def spread(self, local: pl.DataFrame) -> Self:
        """A local table as a frame of this cluster."""

    def run(
        self, task: Task, ids: list[str], forecasts: Self | None, outlines: list[pl.DataFrame]
    ) -> Any:
        """`task.run` on partitions of whole series, then `task.merge` if there are two outlines."""


def _frame(source: Any) -> Frame:
    spark = is_from("pyspark", source)
    if not hasattr(type(source), "mapInArrow" if spark else "columns"):
        raise FastcvError(f"Cannot read a {type(source).__name__}. Give a Spark or Dask DataFrame.")
    require("pyarrow", "spark" if spark else "dask")
    if spark:
        from fastcv.backends.spark import SparkFrame

        return SparkFrame(source)
    from fastcv.backends.dask import DaskFrame

    return DaskFrame(source)


def run_on_cluster(job: Job, panel: Panel, source: Source | None, threads: int) -> Any:
    """Only samples and distinct stamps are read now. The result is computed when asked for."""
    reading, runtime = panel.reading, Runtime(threads)
    data = _narrowed(_frame(panel.distributed), reading.columns)
    ids = [name for name in reading.ids if name in data.names()]
    if reading.wide and not ids:
        raise FastcvError("A wide Spark or Dask frame needs an id column. Name it with id=.")
    sample = data.head(200) if reading.wide else data.sample(ids, reading.time, _SAMPLE_ROWS)
    task = Task(job, reading, _reader(data, sample, reading.columns, reading.format), threads)
    calendar = frequency.chosen_calendar(task.rows(sample, runtime), reading.policy)
    end = None
    if reading.policy.gaps == "zero" and not reading.wide:
        keys = task.data.meanings.get(reading.time)
        latest = None if keys is None else keys.latest()
        end = int(grid.integers(data.greatest(reading.time) if latest is None else latest)[0])
    task.reading = replace(reading, policy=replace(reading.policy, calendar=calendar, end=end))

    # A trial on one row raises what is wrong with the call, and shows the result's types.
    part = task.part(sample.drop_nulls(ids).head(1), Runtime(1))
    forecasts = theirs = None
    if source is not None:
        forecasts, theirs = _forecasts(task, data, part, source)
    if is_distributed(winners := getattr(job, "winners", None)):
        vars(job)["winners"] = _narrowed(_frame(winners), Columns((*ids, MODEL))).collect()
    job.prepare(part, task.layout, runtime)
    trial = pl.concat(job.run(part, task.matched(theirs, runtime), Runtime(1)))
    outlines = [trial.clear(), *([task.merge(trial).clear()] if job.merges else [])]
    runtime.notices.warn()
    return data.run(task, ids, forecasts, outlines)


def _narrowed(frame: Frame, columns: Columns) -> Frame:
    names = frame.names()
    if any(name not in names and name not in columns.optional for name in columns.names):
        read_table(pl.DataFrame(schema=names), columns, Format())  # which words the error
    return frame.select([name for name in names if columns.rest or name in columns.names])


def _reader(frame: Frame, sample: pl.DataFrame, columns: Columns, format: Format) -> Reader:
    """Times in text, or in numbers that may be dates, are settled from all that there are."""
    reader = Reader(columns, format)
    for name in columns.times:
        if name in sample and not TimeKeys.are_plain(sample[name]):
            keys = reader.meanings[name] = TimeKeys()
            keys.observe(frame.distinct(name))
            keys.settle(format)
    return reader


def _forecasts(task: Task, data: Frame, part: Part, source: Source) -> tuple[Frame, pl.DataFrame]:
    """Settle the table's layout in `task`. Return it as a frame, and its columns with no rows."""
    columns, format = tables.columns_for(part), task.reading.format
    names = None
    if is_distributed(source.table):
        frame = _narrowed(_frame(source.table), columns)
        if type(frame) is not type(data):
            raise FastcvError("The data and the forecasts must both be Spark frames, or both Dask.")
        if MODEL in frame.names():
            names = sorted(map(str, frame.distinct(MODEL).drop_nulls()))
    else:
        local = read_table(source.table, columns, format)
        ids = [as_polars(column).alias(name) for name, column in local.ids.items()]
        frame, names = data.spread(pl.DataFrame([*ids, *local.others])), tables.model_names(local)
    sample = frame.head(_SAMPLE_ROWS)
    task.forecasts = _reader(frame, sample, columns, format)
    task.layout = tables.layout_of(task.forecasts.table(sample).others, names, part, source, format)
    return frame, sample.clear()
