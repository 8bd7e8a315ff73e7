"""Sources that carry their types: Parquet, Arrow IPC, JSON Lines, and Polars queries."""

import io
import struct
from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import partial
from typing import BinaryIO

import polars as pl

from fastcv.errors import FastcvError
from fastcv.io import headers
from fastcv.io.dates import encode
from fastcv.io.faults import Locator, frame_row
from fastcv.io.inputs import ScannedTable
from fastcv.io.options import Columns, Format
from fastcv.io.parquet import ParquetFiles
from fastcv.io.paths import File
from fastcv.io.raw import RawBatch, RawTable, line_chunks

Pieces = Callable[[int | None], Iterator[pl.LazyFrame]]  # of about so many rows, or all
Frames = Callable[[int | None], Iterator[pl.DataFrame]]
Select = Callable[[list[pl.Expr], int | None], Iterator[pl.DataFrame]]  # `Frames` of some columns

_SCHEMA_ROWS = 200_000  # lines of JSON whose types are inferred at a time
_RECORD_BATCH = 3  # Arrow's code for a message that holds rows


def scan_parquet(file: File) -> pl.LazyFrame:
    return pl.scan_parquet(file.for_polars(), glob=False, hive_partitioning=False)


def scan_arrow(file: File) -> pl.LazyFrame:
    return pl.scan_ipc(file.for_polars(), glob=False, hive_partitioning=False)


def count_rows(scan: pl.LazyFrame) -> int:
    return scan.select(pl.len()).collect().item()


def open_parquet(files: ParquetFiles, columns: Columns) -> RawTable:
    return _selected(files.name, files.schema, files.frames, columns, files.where)


def open_scanned(
    scanner: Callable[[File], pl.LazyFrame], file: File, columns: Columns, format: Format
) -> RawTable:
    def pieces(rows: int | None) -> Iterator[pl.LazyFrame]:
        scan = scanner(file)  # anew each time, as one of unpacked bytes would hold on to them all
        if rows is None:
            yield scan
        else:
            yield from (scan.slice(start, rows) for start in range(0, count_rows(scan), rows))

    return _table(file.name, scanner(file).collect_schema(), pieces, columns)


def open_scan(scan: ScannedTable, columns: Columns) -> RawTable:
    if scan.lake and columns.ordered:
        raise FastcvError(
            f'The rows of the table {scan.name} have no order, which "last" and timezone= rely on. '
            "Scan it with Polars, sort it by when its rows were written, and pass that frame.",
        )
    with scan.failures():
        schema = scan.query.collect_schema()

    def frames(fields: list[pl.Expr], rows: int | None) -> Iterator[pl.DataFrame]:
        # In one run: slices would each plan the table, or fetch their row groups, again.
        query = scan.query.select(fields)
        with scan.failures():
            yield from [query.collect()] if rows is None else query.collect_batches(chunk_size=rows)

    return _selected(scan.name, schema, frames, columns)


def open_json_lines(file: File, columns: Columns, format: Format) -> RawTable:
    def chunks(rows: int) -> Iterator[bytes]:
        with file.open() as stream:
            for chunk in line_chunks(stream, rows, quotes=False):
                if not chunk.isspace():
                    yield chunk.removeprefix(b"\xef\xbb\xbf")

    outlines = [
        pl.DataFrame(schema=pl.scan_ndjson(chunk, infer_schema_length=None).collect_schema())
        for chunk in chunks(_SCHEMA_ROWS)
    ]
    schema = pl.concat([pl.DataFrame(), *outlines], how="diagonal_relaxed").schema

    def pieces(rows: int | None) -> Iterator[pl.LazyFrame]:
        return (pl.scan_ndjson(chunk, schema=schema) for chunk in chunks(rows or _SCHEMA_ROWS))

    return _table(file.name, schema, pieces, columns)


def open_arrow_stream(file: File, columns: Columns, format: Format) -> RawTable:
    def pieces(rows: int | None) -> Iterator[pl.LazyFrame]:
        # Polars reads only whole streams, so each batch is made into one.
        preamble, found = b"", False
        with file.open() as stream:
            for kind, message in _messages(stream):
                if kind == _RECORD_BATCH:
                    found = True
                    yield pl.read_ipc_stream(io.BytesIO(preamble + message)).lazy()
                else:
                    preamble += message
        if not found:
            yield pl.read_ipc_stream(io.BytesIO(preamble)).lazy()

    return _table(file.name, next(pieces(None)).collect_schema(), pieces, columns)


def _messages(stream: BinaryIO) -> Iterator[tuple[int, bytes]]:
    """The kind and the bytes of each message of an Arrow stream."""

    def take(size: int) -> bytes:
        if size < 0 or len(data := stream.read(size)) < size:
            raise EOFError("the stream ends inside a message")
        return data

    while (prefix := stream.read(8)) and (size := int.from_bytes(prefix[4:], "little")):
        metadata = take(size)
        try:
            kind, body = _message_field(metadata, 1, "<B"), _message_field(metadata, 3, "<q")
        except struct.error as error:
            raise EOFError("a message is malformed") from error
        yield kind, prefix + metadata + take(body)


def _message_field(flatbuffer: bytes, index: int, code: str) -> int:
    """A number in the root table of a FlatBuffer, or 0 where it is left out."""
    (table,) = struct.unpack_from("<I", flatbuffer)
    directory = table - struct.unpack_from("<i", flatbuffer, table)[0]
    entry = 4 + 2 * index
    if entry >= struct.unpack_from("<H", flatbuffer, directory)[0]:
        return 0
    (offset,) = struct.unpack_from("<H", flatbuffer, directory + entry)
    return struct.unpack_from(code, flatbuffer, table + offset)[0] if offset else 0


def _table(
    source: str, schema: Mapping[str, pl.DataType], pieces: Pieces, columns: Columns
) -> RawTable:
    def frames(fields: list[pl.Expr], rows: int | None) -> Iterator[pl.DataFrame]:
        return (piece.select(fields).collect() for piece in pieces(rows))

    return _selected(source, schema, frames, columns)


def _selected(
    source: str,
    schema: Mapping[str, pl.DataType],
    select: Select,
    columns: Columns,
    where: Locator | None = None,
) -> RawTable:
    positions, dtypes = headers.match_columns(list(schema), columns, source), [*schema.values()]
    fields = [pl.nth(position).alias(name) for name, position in positions.items()]
    found = {name: dtypes[position] for name, position in positions.items()}
    frames = partial(select, fields)
    where = where or (lambda row: f"row {row + 1:,} of {source}")
    table = _of_frames(found, frames, columns, where)
    return replace(table, name=source, point_is_usual=True)


def open_query(schema: Mapping[str, pl.DataType], frames: Frames, columns: Columns) -> RawTable:
    return _of_frames(schema, frames, columns, frame_row)


def _of_frames(
    schema: Mapping[str, pl.DataType], frames: Frames, columns: Columns, where: Locator
) -> RawTable:
    worded = (pl.String, pl.Categorical, pl.Enum)
    text = [
        name for name, dtype in schema.items() if not columns.keeps_type(name) and dtype in worded
    ]

    def where_after(first: int, row: int) -> str:
        return where(first + row)

    def batches(rows: int | None) -> Iterator[RawBatch]:
        first = 0
        for frame in frames(rows):
            if text:
                frame = frame.with_columns(
                    encode(frame[name]) if name in columns.times else frame[name].cast(pl.String)
                    for name in text
                )
            yield RawBatch(frame, partial(where_after, first), first)
            first += frame.height

    plain = {**schema, **dict.fromkeys(text, pl.String())}
    return RawTable("the frame", plain, batches, typed=True, point_is_usual=False)
