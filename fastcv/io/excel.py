"""Workbooks. Cells are read as text, so that they share the rules of CSV."""

from collections.abc import Iterator
from typing import Any

import polars as pl

from fastcv.errors import FastcvError, require
from fastcv.io import headers
from fastcv.io.dates import encode
from fastcv.io.options import Columns, Format
from fastcv.io.paths import File
from fastcv.io.raw import RawBatch, RawTable, damaged


def open_excel(file: File, columns: Columns, format: Format) -> RawTable:
    fastexcel = require("fastexcel", "excel")
    format.used.update(("sheet", "decimal"))
    try:
        book = fastexcel.read_excel(file.read())
        sheet, cells, index = _find_table(book, columns, format, file.name)
        source = f"sheet {sheet!r} of {file.name}"
        header = _head(cells)[index]
        if columns.rest:
            header = [cell.removesuffix(" 00:00:00") for cell in header]
        positions = headers.match_columns(header, columns, source)
        # As text, numbers come rounded to nine places. Read as booleans, text cells are null.
        numbers, as_booleans = _load(book, sheet, "float"), _load(book, sheet, "boolean")
    except fastexcel.FastExcelError as error:
        raise damaged(file.name, error) from error

    def column(name: str, position: int) -> pl.Series:
        text = cells.to_series(position)[index + 1 :]
        if columns.keeps_type(name):
            return text
        if name in columns.times:
            return encode(text)
        exact = _without_mark(numbers.to_series(position)[index + 1 :])
        numeric = as_booleans.to_series(position)[index + 1 :].is_not_null()
        return exact.zip_with(numeric & ~text.is_in(["true", "false"]), text)

    frame = pl.DataFrame({name: column(name, position) for name, position in positions.items()})

    def batches(rows: int | None) -> Iterator[RawBatch]:
        yield RawBatch(frame, lambda row: f"row {index + row + 2:,} of {source}")

    schema = dict.fromkeys(positions, pl.String())
    return RawTable(file.name, schema, batches, typed=False, point_is_usual=False)


def _find_table(
    book: Any, columns: Columns, format: Format, name: str
) -> tuple[str, pl.DataFrame, int]:
    """The one sheet that holds the table, its cells, and the position of its header."""
    sheets = book.sheet_names
    if format.sheet is not None:
        sheets = [sheet for sheet in sheets if sheet.casefold() == str(format.sheet).casefold()]
        if not sheets:
            known = ", ".join(map(repr, book.sheet_names))
            raise FastcvError(f"There is no sheet {format.sheet!r} in {name}. It has {known}.")
    named, guessed = [], []
    for sheet in sheets:
        cells = _load(book, sheet, "string")
        rows = _head(cells)
        if (index := headers.row_with_names(rows, columns)) is not None:
            named.append((sheet, cells, index))
        elif (index := headers.first_table_row(rows)) is not None:
            guessed.append((sheet, cells, index))
    if not named and not guessed:
        raise FastcvError(f"{name} is empty.")
    if not named:
        guessed.sort(key=lambda found: -found[1].width)
        if set(columns.names) - columns.optional:
            return guessed[0]  # whose columns the error will list
        named = [found for found in guessed if found[1].width > 1] or guessed
    if len(named) > 1:
        choices = ", ".join(repr(sheet) for sheet, _, _ in named)
        raise FastcvError(
            f"Several sheets of {name} hold a table: {choices}. Pick one with sheet=.",
            options=("sheet",),
        )
    return named[0]


def _load(book: Any, sheet: str, dtype: str) -> pl.DataFrame:
    # Without skip_rows=0, empty rows at the top are dropped and row numbers shift.
    loaded = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes=dtype)
    return pl.DataFrame(loaded) if loaded.width else pl.DataFrame()


def _head(cells: pl.DataFrame) -> list[list[str]]:
    return [[cell or "" for cell in row] for row in cells.head(headers.HEAD_ROWS).rows()]


def _without_mark(numbers: pl.Series) -> pl.Series:
    """1.25 as 125e-2: exact, and the same whichever decimal mark the text cells use."""
    parts = numbers.cast(pl.String).str.extract_groups(r"^([^.e]+)\.?([0-9]*)e?(.*)$").struct
    whole, fraction, power = (parts[i] for i in range(3))
    exponent = power.cast(pl.Int64, strict=False).fill_null(0) - fraction.str.len_bytes()
    return whole + fraction + "e" + exponent.cast(pl.String)
