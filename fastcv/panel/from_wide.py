"""A wide table, which has a row for each series and a column for each period."""

import numpy as np
import polars as pl

from fastcv.columns.grouping import Grouping, group_rows
from fastcv.errors import FastcvError
from fastcv.io import dates
from fastcv.io.frames import Table, as_numbers, is_label
from fastcv.io.options import Format
from fastcv.panel.options import Reading
from fastcv.panel.rows import Rows
from fastcv.runtime import Runtime


def wide_rows(table: Table, reading: Reading, runtime: Runtime) -> Rows:
    """Headers that are dates or whole numbers are the times. Otherwise periods count from 1."""
    time, value, format = reading.time, reading.value, reading.format
    periods = [column for column in table.others if not is_label(column, format)]
    if not periods or not table.others.height:
        raise FastcvError("The wide table has no rows, or no columns of numbers.", kind="no_rows")
    times = _header_times(pl.Series(time, [column.name for column in periods]), format)
    numbers = pl.DataFrame([as_numbers(column, format).cast(pl.Float64) for column in periods])
    height, width = numbers.shape
    ids = table.ids or {"unique_id": pl.int_range(height, eager=True)}
    series = group_rows(ids, height, runtime)
    grouping = Grouping(series.keys, series.of_rows(), np.arange(height + 1) * width)
    times = pl.Series(time, np.tile(times.to_physical().to_numpy(), height)).cast(times.dtype)
    return Rows(grouping, times, numbers.to_numpy(order="c").reshape(-1), value)


def _header_times(names: pl.Series, format: Format) -> pl.Series:
    def is_time(text: pl.Series) -> bool:
        return bool(text.str.contains(r"^\s*(\d|[A-Za-z]{3,9}[ .\-/]+\d|[QW]\d+\D+\d)").all())

    if is_time(names) or format.date_format:
        return dates.parse_times(names, format)
    stems = names.str.replace_all(r"\d+", "")
    odd = [h for h, stem in zip(names, stems, strict=True) if h == stem]
    if odd and len(odd) < len(names) / 2:
        raise FastcvError(
            f"Column {odd[0]!r} holds numbers, but is not a period like the others. "
            "Name it with id=, or remove it.",
            options=("id",),
        )
    return pl.int_range(1, len(names) + 1, eager=True)
