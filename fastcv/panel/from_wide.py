"""A wide table, which has a row for each series and a column for each period."""

import re
from dataclasses import replace

import numpy as np
import polars as pl

from fastcv.columns.arrays import as_polars
from fastcv.columns.grouping import Grouping, group_rows
from fastcv.errors import FastcvError
from fastcv.io import dates
from fastcv.io.conventions import Conventions
from fastcv.io.days import read_day
from fastcv.io.frames import Table, as_numbers, is_label
from fastcv.io.options import Format
from fastcv.io.times import as_times
from fastcv.panel.options import Reading
from fastcv.panel.rows import Rows
from fastcv.runtime import Runtime

_TIME_NAMES = (
    "ds",
    "date",
    "time",
    "timestamp",
    "day",
    "week",
    "month",
    "quarter",
    "year",
    "period",
)
_LOOKED_AT = 1000


def wide_rows(table: Table, reading: Reading, runtime: Runtime) -> Rows:
    """Headers that are dates or whole numbers are the times. Other periods count from 1."""
    time, value, format = reading.time, reading.value, reading.format
    periods = [column for column in table.others if not is_label(column, format)]
    if not periods or not table.others.height:
        raise FastcvError("The wide table has no rows, or no columns of numbers.", kind="no_rows")
    names = pl.Series(time, [column.name for column in periods])
    if not _are_times(names, format):
        _refuse_series_in_columns(table, names, format)
    times = _header_times(names, format)
    numbers = pl.DataFrame([as_numbers(column, format).cast(pl.Float64) for column in periods])
    height, width = numbers.shape
    ids = table.ids or {"unique_id": pl.int_range(height, eager=True)}
    series = group_rows(ids, height, runtime)
    grouping = Grouping(series.keys, series.of_rows(), np.arange(height + 1) * width)
    times = pl.Series(time, np.tile(times.to_physical().to_numpy(), height)).cast(times.dtype)
    return Rows(grouping, times, numbers.to_numpy(order="c").reshape(-1), value, format)


def _are_times(names: pl.Series, format: Format) -> bool:
    """Whether the headers are meant as times, even if some cannot be read."""
    if format.date_format or names.str.contains(r"^\s*\d").all():
        return True
    return 2 * sum(read_day(name, "dmy") is not None for name in names) > len(names)


def _refuse_series_in_columns(table: Table, names: pl.Series, format: Format) -> None:
    """A table with a row for each date is the other way round."""
    ids = [as_polars(column).alias(name) for name, column in table.ids.items()]
    for column in ids or table.others.get_columns():
        if len(ids) < 2 and _is_time_column(column, format):
            values = [name for name in names if name != column.name]
            raise FastcvError(
                f"This table has a row for each time in {column.name!r}, so it is not wide. Leave "
                f"out wide=, and name its columns: time={column.name!r}, value={values[:3]}"
                f"{', and so on' * (len(values) > 3)}.",
                kind="not_wide",
                options=("time", "value"),
            )


def _is_time_column(column: pl.Series, format: Format) -> bool:
    if column.name.strip().lower() in _TIME_NAMES:
        return True
    if column.dtype.is_numeric() or not column.is_unique().all():
        return False
    try:
        times = as_times(column.head(_LOOKED_AT), replace(format, conventions=Conventions()))
    except FastcvError as error:
        return error.kind == "ambiguous_dates"
    return times.dtype.is_temporal() and not column.cast(pl.String).str.contains(r"^\d+$").all()


def _header_times(names: pl.Series, format: Format) -> pl.Series:
    if _are_times(names, format):
        return dates.parse_times(names, format)
    stems = names.str.replace_all(r"\d+", "")
    odd = [h for h, stem in zip(names, stems, strict=True) if h == stem]
    if odd and len(odd) < len(names) / 2:
        raise FastcvError(
            f"Column {odd[0]!r} holds numbers, but is not a period like the others. "
            "Name it with id=, or remove it.",
            options=("id",),
        )
    numbers = [tuple(map(int, re.findall("[0-9]{1,18}", name))) for name in names]
    if stems.n_unique() > 1 or len(set(numbers)) < len(numbers) or not all(numbers):
        return pl.int_range(1, len(names) + 1, eager=True)
    if max(map(len, numbers)) > 1:  # sales_2024_1
        places = {key: place for place, key in enumerate(sorted(numbers), start=1)}
        return pl.Series([places[key] for key in numbers])
    counts = as_times(pl.Series(names.name, [number for (number,) in numbers]), format)
    return counts if counts.dtype.is_temporal() else counts - counts.min() + 1
