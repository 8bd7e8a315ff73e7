"""Files and queries: whole if they fit the budget, and otherwise in batches."""

import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from fastcv.errors import Offence
from fastcv.io.faults import Faults
from fastcv.io.frames import Table, is_path, narrowed, read_table, reading_frames
from fastcv.io.options import Columns, Format
from fastcv.io.time_keys import read_piece
from fastcv.runtime import Runtime

_WHOLE_BYTES = 24  # a cell's cost in a table that is read whole, with that of arranging it
_BATCH_BYTES = 64  # the same in a batch: readers and allocators hold on to earlier ones
_MOST_CELLS = 24_000_000  # larger batches are no faster, and slower to interrupt
_PIECES = 8  # a batch is read in so many: parsing, and reading ahead, cost a multiple of each
_COPIES = 4  # reading a table whole takes up to so many times its size
_LEAST_WIDTH = 3  # columns
_LIKELY_OTHERS = 12  # a file's other columns, before they are known: a few models with intervals


@dataclass(frozen=True)
class Batches:
    """Tables in the source's order. Times that are numbers are left for a `TimeKeys` to settle."""

    tables: Iterator[Table]
    rows: int | None  # an estimate


def batch_rows(width: int, runtime: Runtime) -> int:
    """How many rows of so many columns to handle at a time."""
    return max(int(min(runtime.room / _BATCH_BYTES, _MOST_CELLS) / width), 1)


def whole_rows(width: int, runtime: Runtime) -> int:
    """The most rows of so many columns that are read at once."""
    return int(runtime.room / _WHOLE_BYTES / width)


def may_stream(source: Any, runtime: Runtime) -> bool:
    """Files and queries always keep to the budget; a frame in memory only to a stated one."""
    if isinstance(source, pl.DataFrame):
        return runtime.memory is not None
    return isinstance(source, pl.LazyFrame) or is_path(source)


def read_within(source: Any, columns: Columns, format: Format, runtime: Runtime) -> Table | Batches:
    """Read a source that `may_stream`."""
    return (files_within if is_path(source) else _read_query)(source, columns, format, runtime)


def files_within(
    source: Any, columns: Columns, format: Format, runtime: Runtime
) -> Table | Batches:
    from fastcv.io import files
    from fastcv.io.inputs import open_inputs

    inputs, notices = open_inputs(source, format), runtime.notices
    rows, width = files.estimated_rows(inputs), max(len(columns.names), _LEAST_WIDTH)
    if columns.rest:  # a row may have hundreds of samples, as columns or as a list
        floats = files.stored_bytes(inputs) // max(8 * rows, 1)
        width = max(width + _LIKELY_OTHERS, len(columns.header - columns.skipped), floats)
    size = batch_rows(width, runtime)
    if rows <= whole_rows(width, runtime) and files.stored_bytes(inputs) <= runtime.room / _COPIES:
        return read_table(files.read_files(inputs, columns, format, notices), columns, format)
    pieces = files.file_batches(inputs, columns, format, _piece_rows(size), notices)
    return Batches(_tables(rebatched(pieces, size, runtime), columns, format), rows)


def _read_query(source: Any, columns: Columns, format: Format, runtime: Runtime) -> Table | Batches:
    query = narrowed(source, columns)
    width = max(len(columns.names), len(query.collect_schema()), _LEAST_WIDTH)
    size, most_rows = batch_rows(width, runtime), whole_rows(width, runtime)
    rows = query.height if isinstance(query, pl.DataFrame) else None
    if rows is not None and rows <= most_rows:
        return read_table(query, columns, format)
    # A query's size is known only by running it, so its pieces are held until they are too many.
    pieces, pile = _pieces(query, _piece_rows(size)), _Pile()
    for piece in pieces:
        pile.add(piece)
        if pile.rows > most_rows or pile.bytes > runtime.room / _COPIES:
            break
    else:
        return read_table(pile.joined() if pile.frames else query.clear(), columns, format)
    pieces = itertools.chain(pile.drained(), pieces)
    parsed = _with_text_parsed(query, pieces, columns, format, _piece_rows(size))
    return Batches(_tables(rebatched(parsed, size, runtime), columns, format), rows)


def _piece_rows(batch: int) -> int:
    return max(batch // _PIECES, 1)


def _pieces(query: pl.DataFrame | pl.LazyFrame, rows: int) -> Iterator[pl.DataFrame]:
    if isinstance(query, pl.DataFrame):
        yield from query.iter_slices(rows)
        return
    with reading_frames():
        yield from query.collect_batches(chunk_size=rows)


def _with_text_parsed(
    query: pl.DataFrame | pl.LazyFrame,
    pieces: Iterator[pl.DataFrame],
    columns: Columns,
    format: Format,
    rows: int,
) -> Iterator[pl.DataFrame]:
    """Times and numbers in text are parsed as a file's are: a first pass settles how."""
    from fastcv.io import conversion, typed

    table = typed.open_query(query.collect_schema(), lambda _: _pieces(query, rows), columns)
    converter = conversion.Converter([table], columns, format)
    if not converter.needs_to_see(table):
        yield from pieces
        return
    # The query is already running, so that run serves as the first pass.
    for batch in typed.open_query(query.collect_schema(), lambda _: pieces, columns).batches(rows):
        converter.observe(table, batch)
    converter.settle()
    yield from converter.convert_in_turn((table, batch) for batch in table.batches(rows))


class _Pile:
    """Frames that wait to be used, and their size in all."""

    def __init__(self) -> None:
        self.frames: list[pl.DataFrame] = []
        self.rows, self.bytes = 0, 0.0

    def add(self, frame: pl.DataFrame) -> None:
        self.frames.append(frame)
        self.rows += frame.height
        self.bytes += frame.estimated_size()

    def drained(self) -> Iterator[pl.DataFrame]:
        """Each frame, which the pile then holds no longer."""
        self.rows, self.bytes = 0, 0.0
        while self.frames:
            yield self.frames.pop(0)

    def joined(self) -> pl.DataFrame:
        return pl.concat(list(self.drained()), rechunk=False)


def rebatched(
    frames: Iterable[pl.DataFrame], rows: int, runtime: Runtime
) -> Iterator[pl.DataFrame]:
    """Join small frames and cut large ones, to about so many rows, or fewer where text is long."""
    pile, most_bytes = _Pile(), runtime.room / _COPIES / 3
    for frame in frames:
        for piece in frame.iter_slices(max(rows // 4, 1)):  # so none overshoots by more
            pile.add(piece)
            no_room_for_another = pile.rows + piece.height > rows
            if no_room_for_another or pile.bytes > most_bytes:
                yield pile.joined()
    if pile.frames:
        yield pile.joined()


def _tables(frames: Iterable[pl.DataFrame], columns: Columns, format: Format) -> Iterator[Table]:
    faults, rows_before = Faults(columns.names), 0
    for frame in frames:
        try:
            table = read_piece(frame, columns, format)
        except Offence as fault:
            faults.add(fault.after_rows(rows_before))
        else:
            if table.others.height and not faults.found:
                yield table
            del table
        rows_before += frame.height
        del frame  # before the next batch is read
    faults.raise_any()
