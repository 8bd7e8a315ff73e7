"""Spark frames: one shuffle by id, then `mapInArrow`."""

import contextlib
import inspect
import io
import pickle
import re
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from typing import Any, Self

import polars as pl
import pyarrow as pa
from pyspark import cloudpickle
from pyspark.sql import functions as sql
from pyspark.sql.pandas.types import from_arrow_schema, to_arrow_schema

from fastcv.backends.partition import ORDER, Task, limit_threads
from fastcv.columns.names import original
from fastcv.errors import FastcvError
from fastcv.forecasts.matching import note_unknown_series
from fastcv.notices import Notices

Work = Callable[[pl.DataFrame], Iterable[pl.DataFrame]]

_THEIRS = "__forecast "  # the prefix of a forecast's columns, while they travel with the data
_USUAL_PARTITIONS = 200  # where the setting is "auto"
# Older versions of PySpark take no zone, and always use this one.
_IN_UTC = {"timezone": "UTC"} if "timezone" in inspect.signature(to_arrow_schema).parameters else {}


def _column(name: str) -> Any:
    """Quoted, because Spark reads the dot in "naive-lo-97.5" as a field's."""
    return sql.col("`" + name.replace("`", "``") + "`")


class SparkFrame:
    def __init__(self, frame: Any) -> None:
        self.frame = frame
        self._zone = _zone_name(frame.sparkSession.conf.get("spark.sql.session.timeZone"))

    def names(self) -> list[str]:
        return self.frame.columns

    def select(self, names: list[str]) -> Self:
        return type(self)(self.frame.select(*map(_column, names)))

    def renamed(self, names: dict[str, str]) -> Self:
        return type(self)(self.frame.toDF(*(names.get(name, name) for name in self.names())))

    def _collect(self, frame: Any) -> pl.DataFrame:
        return _as_polars(frame.toArrow(), self._zone)

    def collect(self) -> pl.DataFrame:
        return self._collect(self.frame)

    def head(self, rows: int) -> pl.DataFrame:
        return self._collect(self.frame.limit(rows))

    def sample(self, ids: list[str], time: str, rows: int) -> pl.DataFrame:
        hashed = [sql.xxhash64(*map(_column, ids))] if ids else []
        return self._collect(self.frame.orderBy(*hashed, _column(time)).limit(rows))

    def distinct(self, name: str) -> pl.Series:
        return self._collect(self.frame.select(_column(name)).distinct()).to_series()

    def unique(self) -> pl.DataFrame:
        return self._collect(self.frame.distinct())

    def height(self) -> int:
        return self.frame.count()

    def least(self, name: str) -> pl.Series:
        return self._collect(self.frame.select(sql.min(_column(name)))).to_series()

    def greatest(self, name: str) -> pl.Series:
        return self._collect(self.frame.select(sql.max(_column(name)))).to_series()

    def spread(self, local: pl.DataFrame) -> Self:
        table = _as_arrow(local)
        return type(self)(self.frame.sparkSession.createDataFrame(table, _schema(table)))

    def run(self, task: Task, ids: list[str], forecasts: Self | None) -> Any:
        rows = self.frame
        if task.panel.reading.columns.ordered:
            _check_ordered(rows)
        if task.needs_order:
            rows = rows.withColumn(ORDER, sql.monotonically_increasing_id())
        if forecasts is not None and task.needs_forecast_order:
            _check_ordered(forecasts.frame)
            numbered = forecasts.frame.withColumn(ORDER, sql.monotonically_increasing_id())
            forecasts = type(self)(numbered)
        if forecasts is not None:
            theirs = [
                _recast(name, forecasts.frame, rows)
                if name in ids
                else _column(name).alias(_THEIRS + name)
                for name in forecasts.names()
            ]
            theirs = forecasts.frame.select(*theirs, sql.lit(True).alias(_THEIRS))
            rows = rows.unionByName(theirs, allowMissingColumns=True)
        rows = _shuffled(rows, ids) if ids else rows.repartition(1)
        result = self._map(rows, partial(_run, task, ids), task.run_schema, task.threads)
        if task.plan.merges:
            merge = partial(_merge, task)
            result = self._map(result.repartition(1), merge, task.result_schema, task.threads)
        return result.toDF(*map(original, result.columns))

    def _map(self, rows: Any, work: Work, result: pl.Schema, threads: int) -> Any:
        """Columns are numbered on the way in, where `mapInArrow` would trip over their names."""
        schema, names = _schema(_as_arrow(result.to_frame())), rows.columns
        large = rows.sparkSession.conf.get("spark.sql.execution.arrow.useLargeVarTypes") == "true"
        arrow = to_arrow_schema(schema, prefers_large_types=large, **_IN_UTC)
        each = partial(_partition, cloudpickle.dumps(work), threads, names, self._zone, arrow)
        return rows.toDF(*(f"c{n}" for n in range(len(names)))).mapInArrow(each, schema)


def _check_ordered(frame: Any) -> None:
    """Spark reads files largest first, so only a sort says which of their rows is the last."""
    if len(frame.inputFiles()) < 2:
        return
    with contextlib.redirect_stdout(io.StringIO()) as plan:
        frame.explain(extended=True)
    if not re.search(r"\bSort \[.*\], true", plan.getvalue()):
        raise FastcvError(
            'Spark reads several files in no order, and "last" and timezone= rely on one. '
            "Sort the frame by when its rows were written, or by file with "
            '.orderBy("_metadata.file_path", "_metadata.row_index").',
        )


def _recast(name: str, theirs: Any, ours: Any) -> Any:
    """Their id in our type. Null if that changes it: "007" and 7.5 are not the series 7."""
    column = _column(name)
    cast = column.try_cast(ours.schema[name].dataType)
    return sql.when(cast.try_cast(theirs.schema[name].dataType) == column, cast).alias(name)


def _shuffled(rows: Any, ids: list[str]) -> Any:
    """Unless their number is stated, Spark joins partitions by their small, compressed size."""
    setting = rows.sparkSession.conf.get("spark.sql.shuffle.partitions")
    count = int(setting) if setting.isdigit() else _USUAL_PARTITIONS
    return rows.repartition(count, *map(_column, ids))


def _zone_name(zone: str) -> str:
    """Java also takes offsets, such as GMT+1. Their names in the database have the other sign."""
    if offset := re.fullmatch(r"(?:GMT|UTC?)?([+-]\d\d?)(?::?00){0,2}", zone):
        return f"Etc/GMT{-int(offset[1]):+d}"
    return "UTC" if zone in ("Z", "UT") else zone


def _as_polars(table: pa.Table, zone: str) -> pl.DataFrame:
    """Spark's instants have no zone of their own: days and months follow the session's."""
    in_utc = [
        field.with_type(pa.timestamp(field.type.unit, "UTC"))
        if getattr(field.type, "tz", None)
        else field
        for field in table.schema
    ]
    frame = pl.DataFrame(pl.from_arrow(table.cast(pa.schema(in_utc)), rechunk=False))
    zoned = [column for column in frame if getattr(column.dtype, "time_zone", None)]
    if not zoned:
        return frame
    try:
        return frame.with_columns(column.dt.convert_time_zone(zone) for column in zoned)
    except pl.exceptions.PolarsError as error:
        raise FastcvError(
            f'spark.sql.session.timeZone is {zone!r}. Set it to a name such as "Europe/Paris".'
        ) from error


def _as_arrow(frame: pl.DataFrame) -> pa.Table:
    worded = pl.selectors.categorical() | pl.selectors.enum()
    plain = frame.with_columns(
        worded.cast(pl.String), pl.selectors.unsigned_integer().cast(pl.Int64)
    )
    return plain.to_arrow(compat_level=pl.CompatLevel.oldest())


def _schema(table: pa.Table) -> Any:
    return from_arrow_schema(table.schema, prefer_timestamp_ntz=True)


def _partition(
    work: bytes,
    threads: int,
    names: list[str],
    zone: str,
    schema: pa.Schema,
    batches: Iterator[pa.RecordBatch],
) -> Iterator[pa.RecordBatch]:
    """Batches cut through series, so all are joined. `work` is unpickled once threads are set."""
    limit_threads(threads)
    if held := [batch for batch in batches if batch.num_rows]:
        rows = _as_polars(pa.Table.from_batches(held).rename_columns(names), zone)
        del held
        for frame in pickle.loads(work)(rows):
            yield from _as_arrow(frame).cast(schema).to_batches()


def _run(task: Task, ids: list[str], rows: pl.DataFrame) -> Iterable[pl.DataFrame]:
    if _THEIRS not in rows:
        return task.run(rows, None)
    theirs, mark = pl.selectors.starts_with(_THEIRS), rows[_THEIRS].is_not_null()
    forecasts = rows.drop(_THEIRS).select(pl.selectors.by_name(ids) | theirs).filter(mark)
    forecasts = forecasts.rename(lambda name: name.removeprefix(_THEIRS))
    known, notices = forecasts.drop_nulls(pl.selectors.by_name(ids)), Notices()
    note_unknown_series(forecasts.height - known.height, notices)
    notices.warn()
    return task.run(rows.drop(theirs).filter(~mark), known)


def _merge(task: Task, parcels: pl.DataFrame) -> Iterable[pl.DataFrame]:
    return [task.merge(parcels)]
