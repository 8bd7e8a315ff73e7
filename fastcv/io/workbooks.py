"""Frames to a workbook of one sheet. Text stays text: it never becomes a formula or a link."""

import io
import math
import tempfile
from collections.abc import Iterable
from datetime import date
from typing import Any, BinaryIO

import polars as pl

from fastcv.errors import FastcvError, require

_MOST_ROWS, _MOST_COLUMNS, _LONGEST_TEXT = 1_048_576, 16_384, 32_767  # Excel's limits
_EXACT_BELOW = 10**15  # Excel keeps fifteen digits of a number
_FIRST_DAY, _LAST_DAY = date(1900, 3, 1), date(9999, 12, 31)  # which Excel counts rightly
_DATE_FORMATS = {pl.Date: "yyyy-mm-dd", pl.Datetime: "yyyy-mm-dd hh:mm:ss"}
_NARROWEST = 11  # characters, which hold a date


def write_workbook(frames: Iterable[pl.DataFrame], file: BinaryIO) -> None:
    xlsxwriter = require("xlsxwriter", "excel")
    rows, packed = _gathered(frames), io.BytesIO()
    with (
        tempfile.TemporaryDirectory() as scratch,
        xlsxwriter.Workbook(packed, {"constant_memory": True, "tmpdir": scratch}) as book,
    ):
        _fill(book, pl.DataFrame([_for_sheet(column) for column in rows]))
    file.write(packed.getbuffer())


def _gathered(frames: Iterable[pl.DataFrame]) -> pl.DataFrame:
    """All the rows, so that too many are refused before the slow work of writing any."""
    held, height = [], 1  # the header
    for frame in frames:
        held.append(frame)
        height += frame.height
        if height > _MOST_ROWS or frame.width > _MOST_COLUMNS:
            raise _too_large(f"{_MOST_ROWS - 1:,} rows of {_MOST_COLUMNS:,} columns")
    return pl.concat(held, how="vertical_relaxed")


def _too_large(limit: str) -> FastcvError:
    return FastcvError(
        f"The result does not fit a sheet, which holds {limit}. Write to .parquet or .csv.",
        kind="too_large",
        options=("output",),
    )


def _for_sheet(column: pl.Series) -> pl.Series:
    """The column as text, unless a cell holds its values exactly."""
    dtype = column.dtype
    if dtype.is_float() or dtype == pl.Boolean:
        return column
    if dtype.is_integer() and not (column.cast(pl.Float64).abs() >= _EXACT_BELOW).any():
        return column
    zoned = getattr(dtype, "time_zone", None)
    dated = dtype.base_type() in _DATE_FORMATS and not zoned
    if dated and column.cast(pl.Date).is_between(_FIRST_DAY, _LAST_DAY).all():
        return column
    if dtype.is_nested():
        raise FastcvError(f"A sheet cannot hold column {column.name!r}. Write to .parquet.")
    text = column.dt.to_string("iso") if dtype.is_temporal() else column.cast(pl.String)
    if (text.str.len_chars() > _LONGEST_TEXT).any():
        raise _too_large(f"{_LONGEST_TEXT:,} characters in a cell")
    return text


def _fill(book: Any, rows: pl.DataFrame) -> None:
    sheet, bold = book.add_worksheet("fastcv"), book.add_format({"bold": True})

    def write_text(row: int, place: int, text: str, style: Any = None) -> None:
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter would take it as markup
            sheet.write_rich_string(row, place, text[:1], text[1:2], text[2:])
        else:
            sheet.write_string(row, place, text, style)

    styles = []
    for place, (name, dtype) in enumerate(rows.schema.items()):
        shown = _DATE_FORMATS.get(dtype.base_type(), "General")
        width = max(len(name), len(shown), _NARROWEST) + 2
        sheet.set_column(place, place, width)
        styles.append(book.add_format({"num_format": shown}))
        write_text(0, place, name, bold)
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, rows.height, rows.width - 1)
    for row, cells in enumerate(rows.iter_rows(), 1):
        for place, cell in enumerate(cells):
            if isinstance(cell, str) or (isinstance(cell, float) and not math.isfinite(cell)):
                write_text(row, place, str(cell))
            elif isinstance(cell, date):
                sheet.write_datetime(row, place, cell, styles[place])
            elif cell is not None:
                sheet.write(row, place, cell)
