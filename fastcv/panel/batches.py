"""Files and queries, whole if they fit the budget and otherwise in batches."""

import itertools
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from fastcv.errors import FastcvError, counted
from fastcv.io.frames import Table, as_times, is_path, read_table
from fastcv.io.options import Columns, Format
from fastcv.runtime import Runtime

_WHOLE_BYTES = 24  # a cell's cost in a table that is read whole, with that of arranging it
_BATCH_BYTES = 64  # the same in a batch: readers and allocators hold on to earlier ones
_MOST_CELLS = 24_000_000  # larger batches are no faster, and slower to interrupt
_PIECES = 8  # a batch is read in so many: parsing, and reading ahead, cost a multiple of each
_COPIES = 4  # reading a table whole takes up to so many times its size
_LEAST_DATE_KEY = 100_000  # yyyymm is the shortest
_COUNT = re.compile(r"(.*? (?:in|are) )([\d,]+) (period|stamp|row)s?\b(.*, first .*)", re.DOTALL)


def batch_rows(width: int, runtime: Runtime) -> int:
    """How many rows of so many columns to handle at a time."""
    return max(int(min(runtime.room / _BATCH_BYTES, _MOST_CELLS) / width), 1)


def whole_rows(width: int, runtime: Runtime) -> int:
    """The most rows of so many columns that are read at once."""
    return int(runtime.room / _WHOLE_BYTES / width)


@dataclass(frozen=True)
class Batches:
    """Tables in the source's order. Times that are numbers are left for a `TimeKeys` to settle."""

    tables: Iterator[Table]
    rows: int | None  # an estimate


def read_within(source: Any, columns: Columns, format: Format, runtime: Runtime) -> Table | Batches:
    width, rows = max(len(columns.names), 3), None
    if is_path(source):
        from fastcv.io import files
        from fastcv.io.paths import list_paths

        # The other columns of a file are not known yet: assume a few models with intervals.
        width += 12 * columns.rest
        rows, size = files.estimated_rows(source), batch_rows(width, runtime)
        stored = sum(os.path.getsize(path) for path in list_paths(source) if os.path.isfile(path))
        if rows <= whole_rows(width, runtime) and stored <= runtime.room / _COPIES:
            return read_table(source, columns, format)
        pieces = files.file_batches(source, columns, format, max(size // _PIECES, 1))
        return Batches(_tables(_joined(pieces, size, runtime), columns, format), rows)
    try:
        names = source.collect_schema().names()
    except pl.exceptions.PolarsError:
        return read_table(source, columns, format)  # which words the error
    if any(name not in names and name not in columns.optional for name in columns.names):
        return read_table(source, columns, format)
    query = (
        source
        if columns.rest
        else source.select(pl.nth([names.index(n) for n in columns.names if n in names]))
    )
    width = max(width, len(names) * columns.rest)
    size, limit = batch_rows(width, runtime), whole_rows(width, runtime)
    if isinstance(query, pl.DataFrame) and (rows := query.height) <= limit:
        return read_table(query, columns, format)
    # A query's size is known only by running it, so its batches are held until they are too many.
    piece = max(size // _PIECES, 1)
    pieces, held, height, weight = _frames(query, piece), [], 0, 0.0
    for frame in pieces:
        held.append(frame)
        height, weight = height + frame.height, weight + frame.estimated_size()
        if height > limit or weight > runtime.room / _COPIES:
            pieces = _parsed(query, itertools.chain(_drained(held), pieces), columns, format, piece)
            return Batches(_tables(_joined(pieces, size, runtime), columns, format), rows)
    return read_table(pl.concat(held, rechunk=False) if held else query.clear(), columns, format)


def _drained(held: list[pl.DataFrame]) -> Iterator[pl.DataFrame]:
    while held:
        yield held.pop(0)


def _joined(pieces: Iterable[pl.DataFrame], rows: int, runtime: Runtime) -> Iterator[pl.DataFrame]:
    """Batches of about so many rows, or of fewer where their text is long."""
    held, height, weight = [], 0, 0.0
    for piece in pieces:
        held.append(piece)
        height, weight = height + piece.height, weight + piece.estimated_size()
        if height + piece.height > rows or weight > runtime.room / _COPIES / 3:
            yield pl.concat(list(_drained(held)), rechunk=False)
            height, weight = 0, 0.0
    if held:
        yield pl.concat(list(_drained(held)), rechunk=False)


def _frames(query: pl.DataFrame | pl.LazyFrame, rows: int) -> Iterator[pl.DataFrame]:
    if isinstance(query, pl.DataFrame):
        yield from query.iter_slices(rows)
        return
    try:
        yield from query.collect_batches(chunk_size=rows)
    except pl.exceptions.PolarsError as error:
        raise FastcvError(f"Could not read the data: {str(error).splitlines()[0]}") from error


def _parsed(
    query: pl.DataFrame | pl.LazyFrame,
    frames: Iterator[pl.DataFrame],
    columns: Columns,
    format: Format,
    rows: int,
) -> Iterator[pl.DataFrame]:
    """Times and numbers in text are parsed as a file's are: a first pass settles how."""
    schema = dict(query.collect_schema())
    worded = (pl.String, pl.Categorical, pl.Enum)
    text = [name for name, dtype in schema.items() if name not in columns.ids and dtype in worded]
    if not text:
        yield from frames
        return
    from fastcv.io import cells, conversion, dates, tables

    def blocks(frames: Iterable[pl.DataFrame]) -> Iterator[tables.Block]:
        first = 0
        for frame in frames:
            plain = (
                dates.encode(frame[name]) if name in columns.times else frame[name].cast(pl.String)
                for name in text
            )

            def where(row: int, first: int = first) -> str:
                return cells.frame_row(first + row)

            yield tables.Block(frame.with_columns(plain), where)
            first += frame.height

    schema |= dict.fromkeys(text, pl.String())
    table = tables.Table(
        "the frame",
        schema,
        lambda _: blocks(_frames(query, rows)),
        typed=True,
        point_is_usual=False,
    )
    converter = conversion.Converter([table], columns, format)
    for block in blocks(frames):
        converter.observe(table, block)
    converter.settle()
    yield from (converter.convert(table, block) for block in table.blocks(rows))


def _tables(frames: Iterable[pl.DataFrame], columns: Columns, format: Format) -> Iterator[Table]:
    errors, first = [], 0
    for frame in frames:
        try:
            table = read_settled(frame, columns, format)
        except FastcvError as error:
            shifted = str(error)
            if row := re.search(r"first in row (\d+)", shifted):
                shifted = shifted.replace(row[0], f"first in row {first + int(row[1])}")
            if not _COUNT.fullmatch(shifted):
                raise
            errors.append(FastcvError(shifted))
        else:
            if table.others.height and not errors:
                yield table
            del table
        first += frame.height
        del frame  # before the next batch is read
    if errors:
        raise summed(errors)


def read_settled(frame: pl.DataFrame, columns: Columns, format: Format) -> Table:
    """`read_table` for some of a table's rows, which leaves times that are numbers as they are."""
    # They pass as ids, which are checked for nulls but not converted.
    raw = [name for name in columns.times if name in frame and frame[name].dtype.is_numeric()]
    if inexact := [name for name in raw if not frame[name].dtype.is_integer()]:
        frame = frame.with_columns(frame[name].cast(pl.Float64).fill_nan(None) for name in inexact)
    times = tuple(name for name in columns.times if name not in raw)
    wanted = replace(columns, ids=(*columns.ids, *raw), times=times)
    table = read_table(frame, wanted, format, nullable=[n for n in raw if n in columns.optional])
    ids = {name: column for name, column in table.ids.items() if name not in raw}
    return Table(ids, pl.DataFrame([*(table.ids[name] for name in raw), *table.others]))


def offenders(error: FastcvError) -> int:
    """The count that an error's message gives, or 0."""
    match = _COUNT.fullmatch(str(error))
    return int(match[2].replace(",", "")) if match else 0


def summed(errors: Sequence[FastcvError]) -> FastcvError:
    """The first of the errors of several batches or parts, with the offenders of all counted."""
    if (first := _COUNT.fullmatch(str(errors[0]))) is None:
        return errors[0]
    total = sum(offenders(error) for error in errors if str(error).startswith(first[1]))
    return type(errors[0])(first[1] + counted(total, first[3]) + first[4])


class TimeKeys:
    """What a time column's raw values mean. Whether 20240131 is a date depends on all of them."""

    def __init__(self) -> None:
        self._distinct: pl.Series | None = None
        self._meanings: pl.Series | None = None

    @staticmethod
    def are_plain(times: pl.Series) -> bool:
        """Whether these times show that their column is to be taken as it is."""
        if not times.dtype.is_integer():
            return times.dtype.is_temporal()
        least: Any = times.min()
        return least is not None and least < _LEAST_DATE_KEY

    def observe(self, times: pl.Series) -> None:
        times = times.fill_nan(None) if times.dtype.is_float() else times
        if self._distinct is not None and self.are_plain(self._distinct):
            return
        seen = times if self._distinct is None else pl.concat([self._distinct, times])
        self._distinct = seen.bottom_k(1) if self.are_plain(seen) else seen.unique().drop_nulls()

    def settle(self, format: Format) -> None:
        if self._distinct is not None:
            meanings = as_times(self._distinct, format)
            self._meanings = None if meanings.dtype == self._distinct.dtype else meanings

    def apply(self, times: pl.Series) -> pl.Series:
        if self._distinct is None or self._meanings is None:
            return times
        if times.null_count() == len(times):
            return self._meanings.clear(len(times)).alias(times.name)
        times = times.fill_nan(None) if times.dtype.is_float() else times
        return times.cast(self._distinct.dtype).replace_strict(self._distinct, self._meanings)

    def latest(self) -> pl.Series | None:
        """The last stamp, unless the raw values are the stamps."""
        return None if self._meanings is None else self._meanings.top_k(1)
