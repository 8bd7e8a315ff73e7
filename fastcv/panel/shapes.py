"""Data that is not a long table: arrays, and tables with one row a series."""

from typing import Any

import numpy as np
import polars as pl

from fastcv.calendar import Calendar
from fastcv.columns.grouping import Grouping, group_rows
from fastcv.errors import FastcvError
from fastcv.io import dates
from fastcv.io.frames import Table, as_numbers, is_label, is_path
from fastcv.io.options import Format
from fastcv.panel.block import Block
from fastcv.panel.rows import Rows
from fastcv.runtime import Runtime


def is_array(source: Any) -> bool:
    if isinstance(source, pl.Series):
        return source.dtype != pl.Struct
    return isinstance(source, np.ndarray | list | tuple) and not is_path(source)


def array_block(source: Any, id: str, time: str, value: str) -> Block:
    """One series, or one a row. Series and time count from 0, as the array's indices do."""
    try:
        if np.iscomplexobj(source) or getattr(np.asarray(source).dtype, "kind", "") in "mMV":
            raise TypeError(f"its type is {np.asarray(source).dtype}")
        array = np.ascontiguousarray(np.ma.asarray(source, np.float64).filled(np.nan))
    except (TypeError, ValueError) as error:
        raise FastcvError(f"The array must hold numbers, in rows of one length: {error}") from error
    if array.ndim not in (1, 2) or not array.size:
        raise FastcvError(
            f"The array has shape {array.shape}. Give one series, or one row for each series."
        )
    count, periods = array.size // array.shape[-1], array.shape[-1]
    keys = pl.DataFrame({id: np.arange(count)} if array.ndim == 2 else {})
    start, zeros = np.arange(count) * periods, np.zeros(count, np.int64)
    calendar = Calendar(pl.Int64(), "plain", 1)
    values, length = array.reshape(-1), zeros + periods
    return Block(
        keys, time, value, values, start, length, zeros, zeros, pl.Int64(), calendar, zeros
    )


def array_rows(block: Block) -> Rows:
    """An array as a long table, for the rules that work on rows."""
    bounds = np.append(block.start, len(block.values))
    times = pl.Series(block.time, np.tile(np.arange(block.length[0]), len(block)))
    grouping = Grouping(block.keys, np.arange(len(block), dtype=np.int32), bounds)
    return Rows(grouping, times, block.values, block.value)


def wide_rows(table: Table, time: str, value: str, format: Format, runtime: Runtime) -> Rows:
    """Headers that are dates or whole numbers are the times. Otherwise periods count from 1."""
    periods = [column for column in table.others if not is_label(column, format)]
    if not periods or not table.others.height:
        raise FastcvError("The wide table has no rows, or no columns of numbers.")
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
            "Name it with id=, or remove it."
        )
    return pl.int_range(1, len(names) + 1, eager=True)
