"""Running a plan on Spark or Dask. The driver settles what all partitions must share."""

import pickle
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

import polars as pl

from fastcv.backends.base import Backend, Outline
from fastcv.backends.cluster_frames import ClusterFrame, cluster_frame
from fastcv.backends.partition import (
    ForecastPartitions,
    PanelPartitions,
    PartitionReader,
    Pickled,
    Task,
)
from fastcv.columns.names import as_asked
from fastcv.engine.plan import Plan
from fastcv.errors import FastcvError
from fastcv.forecasts import Forecasts
from fastcv.forecasts.contents import Contents
from fastcv.forecasts.keys import keys_of
from fastcv.forecasts.layout import layout_of
from fastcv.forecasts.reading import refuse_unused_options
from fastcv.forecasts.stated import Stated
from fastcv.io.frames import is_distributed, wanted_names
from fastcv.io.options import Columns, Format
from fastcv.io.time_keys import TimeKeys
from fastcv.panel import season
from fastcv.panel.attributes import RowReader, local_reader, read_attributes
from fastcv.panel.inflation import cut_by_slots
from fastcv.panel.loading import table_rows
from fastcv.panel.options import Reading
from fastcv.panel.panel import Panel
from fastcv.panel.reshaping import period_starts
from fastcv.panel.settling import Trial, best_trial
from fastcv.panel.timeline import Timeline, settle_time
from fastcv.runtime import Runtime

_SAMPLE_ROWS = 20_000
_WIDE_SAMPLE_ROWS = 200


class ClusterBackend(Backend):
    """Only samples and distinct stamps are read at the call. The result is computed on demand."""

    def __init__(self, panel: Panel, forecasts: Forecasts | None, runtime: Runtime) -> None:
        reading = panel.reading
        self._data = _narrowed(cluster_frame(panel.distributed), reading.columns)
        self._ids = [name for name in reading.ids if name in self._data.names()]
        self._sample = sample = _sample(self._data, self._ids, reading)
        with reading.learning() as reading:
            self._panel = _settle_panel(self._data, sample, reading, runtime)
        trial_block = self._panel.block(sample.drop_nulls(self._ids).head(1), Runtime(1))
        reading = self._panel.reading.settled(trial_block.keys.columns)
        read = _distinct_reader(Format(storage_options=reading.format.storage_options), runtime)
        known = read_attributes(panel.given_attributes, panel.distributed, reading.ids, read, read)
        self._panel = replace(self._panel, attributes=known)
        reading.header.update(known.schema(()))
        self._trial_block = known.onto(trial_block)
        self._table = self._trial_rows = self._forecasts = layout = None
        if forecasts is not None:
            self._table, contents = _forecast_frame(forecasts, self._data, reading, runtime)
            head = self._table.head(_SAMPLE_ROWS)
            self._forecasts = _settle_forecasts(
                self._table, head, contents, forecasts.stated, reading
            )
            self._trial_rows, layout = head.clear(), self._forecasts.layout
            layout.note_set_aside(runtime.notices)
        calendar, attributes = self._panel.calendar, dict(self._trial_block.attributes.schema)
        outline = Outline(reading.ids, reading.time, reading.value, calendar, layout, attributes)
        super().__init__(runtime, outline, None)

    def period(self) -> int:
        if known := self._panel.reading.period or season.calendar_season(self._panel.calendar):
            return known
        block = self._panel.block(self._sample.drop_nulls(self._ids), Runtime(1))
        return season.shown_season([block[season.series_to_ask(len(block))]])

    def run(self, plan: Plan) -> Any:
        # A trial on one row raises what is wrong with the call, and shows the result's types.
        task = Task(plan, self._panel, self._forecasts, self.runtime.threads, pl.Schema())
        trial = pl.concat(task.frames(self._trial_block, self._trial_rows, Runtime(1)))
        result = task.merge(trial) if plan.merges else trial
        self.runtime.notices.warn()
        return self._data.run(replace(task, result_schema=result.schema), self._ids, self._table)

    def merged(self, plan: Plan) -> Any:
        return pickle.loads(cluster_frame(self.run(Pickled(plan))).collect().item())

    def as_result(self, table: pl.DataFrame) -> Any:
        return self._data.spread(table).frame


def _narrowed(frame: ClusterFrame, columns: Columns) -> ClusterFrame:
    pairs = zip(frame.names(), as_asked(frame.names(), columns.names), strict=True)
    frame = frame.renamed({name: asked for name, asked in pairs if asked != name})
    return frame.select(wanted_names(frame.names(), columns))


def _distinct_reader(format: Format, runtime: Runtime) -> RowReader:
    """Attributes have a row a series at most, so the driver holds them."""

    def read(source: Any, columns: Columns) -> Iterable[pl.DataFrame]:
        if is_distributed(source):
            source = _narrowed(cluster_frame(source), columns).unique()
        return local_reader(format, runtime)(source, columns)

    return read


def _sample(data: ClusterFrame, ids: list[str], reading: Reading) -> pl.DataFrame:
    if not reading.wide:
        return data.sample(ids, reading.time_columns[0], _SAMPLE_ROWS)
    if not ids:
        raise FastcvError(
            "A wide Spark or Dask frame needs an id column. Name it with id=.", options=("id",)
        )
    return data.head(_WIDE_SAMPLE_ROWS)


def _reader(
    frame: ClusterFrame, sample: pl.DataFrame, columns: Columns, format: Format
) -> PartitionReader:
    """Times in text, or in numbers that may be dates, are settled from all that there are."""
    meanings = {}
    for name in columns.times:
        if name in sample and not TimeKeys.are_plain(sample[name], format):
            meanings[name] = keys = TimeKeys()
            keys.observe(frame.distinct(name))
            keys.settle(format)
    return PartitionReader(columns, format, meanings)


def _settle_panel(
    data: ClusterFrame, sample: pl.DataFrame, reading: Reading, runtime: Runtime
) -> PanelPartitions:
    """The result is lazy, so only the sample can show that its first calendar was wrong."""
    reader, policy = _reader(data, sample, reading.columns, reading.format), reading.policy
    rows = table_rows(reader.table(sample), reading, runtime)
    timeline = Timeline.of(rows, runtime) if reading.wide else _timeline(data, reader, reading)
    calendar, policy = settle_time(rows, timeline, policy, runtime)

    def arrange_sample(trial: Trial) -> None:
        for piece in cut_by_slots(rows, trial.calendar, policy, runtime):
            trial.arrange(piece)

    # It is not concluded: the workers will find the same faults, and count them all.
    trial, _ = best_trial(calendar, arrange_sample, policy, runtime)
    return PanelPartitions(reader, replace(reading, policy=policy), trial.calendar)


def _timeline(data: ClusterFrame, reader: PartitionReader, reading: Reading) -> Timeline:
    keys = reader.meanings.get(reading.time)

    def distinct() -> pl.Series:
        if reading.time_parts:
            parts = data.select(list(reading.time_parts)).unique().drop_nulls().to_dict()
            return period_starts(parts, reading, Runtime(1))
        raw = data.distinct(reading.time).drop_nulls()
        return raw if keys is None else keys.apply(raw)

    def ends() -> pl.Series:
        if keys is None and not reading.time_parts:
            return pl.concat([data.least(reading.time), data.greatest(reading.time)])
        return distinct().sort().gather([0, -1])

    return Timeline(ends, distinct, lambda: data.height() * max(len(reading.value_columns), 1))


def _forecast_frame(
    forecasts: Forecasts, data: ClusterFrame, reading: Reading, runtime: Runtime
) -> tuple[ClusterFrame, Contents]:
    """The forecasts on the data's cluster, under the data's names for the ids."""
    if not is_distributed(forecasts.source):
        source = forecasts.reader.open(forecasts.stated, reading)
        table, contents = source.whole(runtime), Contents(source.keys, source.format)
        contents.observe(table)
        used = {*contents.numeric, *contents.lists, *source.keys.roles}
        unused = set(table.others.columns) - used
        return data.spread(table.to_frame().drop(unused)), contents
    frame = cluster_frame(forecasts.source)
    if type(frame) is not type(data):
        raise FastcvError("The data and the forecasts must both be Spark frames, or both Dask.")
    refuse_unused_options(forecasts.stated, used=())
    keys = keys_of(frame.names(), forecasts.stated, reading)
    frame = _narrowed(frame, keys.to_read(list(keys.ids))).renamed(keys.ids)
    return frame, Contents(keys, reading.format)


def _settle_forecasts(
    frame: ClusterFrame, head: pl.DataFrame, contents: Contents, stated: Stated, reading: Reading
) -> ForecastPartitions:
    """A table that was on the cluster all along has not been seen yet."""
    reader = _reader(frame, head, contents.keys.to_read(reading.ids), contents.format)
    if not contents.rows:
        if described := contents.describing:
            contents.observe_owners(frame.select(described).unique().sort(described))
        contents.observe(reader.table(head))
    return ForecastPartitions(reader, layout_of(contents, stated, reading))
