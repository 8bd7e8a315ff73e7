"""What a worker does with one partition of whole series, on any cluster."""

import os
import pickle
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any, ClassVar

import polars as pl

from fastcv.calendar import Calendar
from fastcv.engine.plan import Plan
from fastcv.forecasts import Layout, MatchedForecasts
from fastcv.forecasts.grid_check import GridCheck
from fastcv.forecasts.matching import note_unknown_series
from fastcv.forecasts.rows import ForecastRows
from fastcv.io.frames import Table
from fastcv.io.options import Columns, Format
from fastcv.io.time_keys import TimeKeys, read_piece
from fastcv.panel.attributes import Attributes
from fastcv.panel.block import Block
from fastcv.panel.loading import table_rows
from fastcv.panel.options import Reading
from fastcv.panel.settling import Trial
from fastcv.runtime import Runtime

ORDER = "__order"  # a row's place in the input, where the policy needs it
# A piece that is to be merged travels as one row. The first two columns say where it belongs.
_PARCEL = pl.Schema({"first_series": pl.String, "number": pl.Int64, "pickle": pl.Binary})


@dataclass(frozen=True)
class PartitionReader:
    """Reads any rows of a table as the whole of it would be read."""

    columns: Columns
    format: Format
    meanings: dict[str, TimeKeys]  # of times in text or numbers

    def table(self, frame: pl.DataFrame) -> Table:
        if ORDER in frame:
            frame = frame.sort(ORDER).drop(ORDER)
        frame = frame.with_columns(keys.apply(frame[name]) for name, keys in self.meanings.items())
        return read_piece(frame, self.columns, self.format)


@dataclass(frozen=True)
class PanelPartitions:
    """Makes a block of any partition of the data, on the calendar of the whole panel."""

    reader: PartitionReader
    reading: Reading
    calendar: Calendar | None
    attributes: Attributes = field(default_factory=Attributes)

    def block(self, data: pl.DataFrame, runtime: Runtime) -> Block:
        trial = Trial(self.calendar, self.reading.policy, runtime, final=True)
        block = trial.arrange(table_rows(self.reader.table(data), self.reading, runtime))
        trial.conclude()
        assert block is not None
        return self.attributes.onto(block)


@dataclass(frozen=True)
class ForecastPartitions:
    """Matches any partition of the forecasts, by the layout of the whole table."""

    reader: PartitionReader
    layout: Layout

    def matched(self, forecasts: pl.DataFrame, block: Block, runtime: Runtime) -> MatchedForecasts:
        keys, owners = self.layout.keys, self.layout.owners
        rows = ForecastRows.of(self.reader.table(forecasts), keys, owners, runtime)
        check = GridCheck(keys.time)
        check.observe(rows, block)
        check.conclude()
        return MatchedForecasts(rows, self.layout, block, runtime)


@dataclass(frozen=True)
class Task:
    """A plan, with all that was settled once for the whole panel. It is pickled to the workers."""

    plan: Plan
    panel: PanelPartitions
    forecasts: ForecastPartitions | None
    threads: int
    result_schema: pl.Schema

    @property
    def run_schema(self) -> pl.Schema:
        return _PARCEL if self.plan.merges else self.result_schema

    @property
    def needs_order(self) -> bool:
        return self.panel.reading.policy.needs_order

    @property
    def needs_forecast_order(self) -> bool:
        return self.forecasts is not None and self.forecasts.layout.keys.ordered

    def run(self, data: pl.DataFrame, forecasts: pl.DataFrame | None) -> Iterator[pl.DataFrame]:
        """The rows of a partition's series; none if it has none."""
        runtime = Runtime(self.threads)
        if data.drop(ORDER, strict=False).null_count().min_horizontal().item() < data.height:
            yield from self.frames(self.panel.block(data, runtime), forecasts, runtime)
        elif forecasts is not None:
            note_unknown_series(forecasts.height, runtime.notices)
        runtime.notices.warn()

    def frames(
        self, block: Block, forecasts: pl.DataFrame | None, runtime: Runtime
    ) -> Iterator[pl.DataFrame]:
        matched = None
        if self.forecasts is not None and forecasts is not None:
            matched = self.forecasts.matched(forecasts, block, runtime)
        pieces = self.plan.run(block, matched, runtime)
        if not self.plan.merges:
            yield from pieces
            return
        first_series = repr(block.keys.head(1).rows())
        for number, piece in enumerate(pieces):
            parcel = (first_series, number, pickle.dumps(piece))
            yield pl.DataFrame([parcel], _PARCEL, orient="row")

    def merge(self, parcels: pl.DataFrame) -> pl.DataFrame:
        """Sorted first, so that the order in which partitions arrive changes no sum."""
        pickles = parcels.sort("first_series", "number")["pickle"]
        pieces = (pickle.loads(pickles[row]) for row in range(len(pickles)))
        return self.plan.merge(pieces, Runtime(self.threads))


@dataclass(frozen=True)
class Pickled(Plan):
    """Another plan's merged result, as one cell that the driver can collect."""

    plan: Plan

    merges: ClassVar[bool] = True

    def run(
        self, block: Block, matched: MatchedForecasts | None, runtime: Runtime
    ) -> Iterator[Any]:
        return self.plan.run(block, matched, runtime)

    def merge(self, pieces: Iterable[Any], runtime: Runtime) -> pl.DataFrame:
        return pl.DataFrame({"pickle": [pickle.dumps(self.plan.merge(pieces, runtime))]})


def limit_threads(threads: int) -> None:
    """Keep Polars to a worker's share of the cores. It has no effect once Polars has run."""
    if "POLARS_MAX_THREADS" not in os.environ:
        os.environ["POLARS_MAX_THREADS"] = str(threads)
        if reload := getattr(pl.Config, "reload_env_vars", None):
            reload()
