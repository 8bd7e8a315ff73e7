"""A table of two columns needs no names: one holds the times, and the other the values."""

from dataclasses import replace
from typing import Any

import polars as pl

from fastcv.calendar import regularity
from fastcv.errors import FastcvError
from fastcv.io.batches import Batches, may_stream, read_within
from fastcv.io.conventions import Conventions
from fastcv.io.frames import read_table
from fastcv.io.options import Columns
from fastcv.io.times import as_times
from fastcv.panel.options import USUAL_ID, USUAL_TIME, USUAL_VALUE, Reading
from fastcv.runtime import Runtime


def only_reading(
    source: Any, names: list[str], reading: Reading, runtime: Runtime
) -> Reading | None:
    """With the table's own column `names`, if just one way to read them makes sense."""
    several = reading.wide or reading.time_parts or reading.value_columns
    if several or len(names) != 2 or reading.id not in (USUAL_ID, None) or USUAL_ID in names:
        return None
    ways = [
        replace(reading, time=time, value=value)
        for time, value in (names, names[::-1])
        if (reading.time is USUAL_TIME or reading.time == time)
        and (reading.value is USUAL_VALUE or reading.value == value)
        and (time, value) not in ((USUAL_VALUE, value), (time, USUAL_TIME))
    ]
    readable = [(way, times) for way in ways if (times := _times(source, way, runtime)) is not None]
    for is_likelier in (_are_dates, _are_regular):
        if len(readable) > 1:
            readable = [(way, times) for way, times in readable if is_likelier(times)] or readable
    return readable[0][0] if len(readable) == 1 else None


def _are_dates(times: pl.Series) -> bool:
    return times.dtype.is_temporal()


def _are_regular(times: pl.Series) -> bool:
    return times.is_unique().all() and regularity(times) > 0.9


def _times(source: Any, way: Reading, runtime: Runtime) -> pl.Series | None:
    """The first times, or None if the table cannot be read this way."""
    columns = Columns(times=(way.time,), values=(way.value,))
    format = replace(way.format, conventions=Conventions())
    try:
        if not may_stream(source, runtime):
            return read_table(source, columns, format).others[way.time]
        found = read_within(source, columns, format, runtime)
        table = next(found.tables, None) if isinstance(found, Batches) else found
        return None if table is None else as_times(table.others[way.time], format)
    except FastcvError as error:
        if error.kind == "ambiguous_dates":  # they are dates, which the real reading will ask about
            return pl.Series(dtype=pl.Date)
        return None
