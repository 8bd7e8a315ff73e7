"""Reading a table of forecasts, whose ids and times may go by other names than the panel's."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
import polars as pl

from fastcv.columns.grouping import Grouping, group_rows
from fastcv.errors import FastcvError, MissingColumn
from fastcv.forecasts.layout import CUTOFF, MODEL
from fastcv.io.batches import Batches, may_stream, read_within
from fastcv.io.frames import Table, read_table
from fastcv.io.options import Columns
from fastcv.panel.options import Reading
from fastcv.runtime import Runtime

T = TypeVar("T")


def forecast_columns(ids: tuple[str, ...], time: str) -> Columns:
    return Columns((*ids, MODEL), (time, CUTOFF), optional=frozenset({CUTOFF, MODEL}), rest=True)


def read_by_any_name(reading: Reading, read: Callable[[Columns, dict[str, str]], T]) -> T:
    """Call `read` with the columns to look for, and the panel's name for each that has another.

    statsforecast's output has its own names, whatever the data's are.
    """
    ids, time = reading.ids, reading.time
    usual_ids = ("unique_id",) if len(ids) == 1 else ids
    absences = []
    for their_ids, their_time in dict.fromkeys([(ids, time), (usual_ids, "ds"), (ids, "ds")]):
        pairs = zip((*their_ids, their_time), (*ids, time), strict=True)
        names = {theirs: ours for theirs, ours in pairs if theirs != ours}
        try:
            return read(forecast_columns(their_ids, their_time), names)
        except MissingColumn as error:
            absences.append(error.absence)
    raise FastcvError(
        f"The forecasts do not match the data. {absences[0]} Give them the data's own columns: "
        f"{', '.join([*ids, time])}.",
        kind="missing_column",
    )


def read_whole(source: Any, reading: Reading) -> Table:
    def read(columns: Columns, names: dict[str, str]) -> Table:
        return read_table(source, columns, reading.format).renamed(names)

    return read_by_any_name(reading, read)


def read_in_budget(source: Any, reading: Reading, runtime: Runtime) -> Table | Batches:
    def read(columns: Columns, names: dict[str, str]) -> Table | Batches:
        found = read_within(source, columns, reading.format, runtime)
        if isinstance(found, Table):
            return found.renamed(names)
        opening = list(itertools.islice(found.tables, 1))  # so that a missing column shows now
        tables = itertools.chain(opening, found.tables)
        return Batches((table.renamed(names) for table in tables), found.rows)

    if not may_stream(source, runtime):
        return read_whole(source, reading)
    with runtime.stage(None, "reading forecasts", counts=False):
        return read_by_any_name(reading, read)


@dataclass(frozen=True)
class ForecastRows:
    """Some rows of the table, by series. In a long table, the column MODEL has model numbers."""

    grouping: Grouping
    frame: pl.DataFrame

    @classmethod
    def of(cls, table: Table, models: list[str], runtime: Runtime) -> "ForecastRows":
        """`models` are the names that a long table's rows may have."""
        frame, height = table.others, table.others.height
        if not height:  # a block's series may have no forecasts
            nobody = Grouping(pl.DataFrame(), np.empty(0, np.int32), None)
            return cls(nobody, frame.with_columns(pl.Series(MODEL, [], pl.Int64)))
        ids = dict(table.ids)
        if MODEL in ids:
            owners = group_rows({MODEL: ids.pop(MODEL)}, height, runtime)
            numbers = np.array([models.index(str(name)) for name in owners.keys[MODEL]])
            frame = frame.with_columns(pl.Series(MODEL, numbers[owners.of_rows()]))
        return cls(group_rows(ids, height, runtime), frame)
