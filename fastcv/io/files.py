"""Files, folders, lake tables and URLs as typed frames, whole or in batches."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from fastcv.errors import FastcvError, MissingColumn
from fastcv.io import headers, typed
from fastcv.io.conversion import Converter
from fastcv.io.delimited import open_delimited
from fastcv.io.excel import open_excel
from fastcv.io.inputs import Inputs, Part, ScannedTable, open_inputs, threads
from fastcv.io.listing import FileSource
from fastcv.io.options import Columns, Format
from fastcv.io.parquet import ParquetFiles
from fastcv.io.paths import KINDS, File, partitions_of, plain_suffix
from fastcv.io.raw import HEAD_BYTES, Folders, RawBatch, RawTable, damaged, reading
from fastcv.notices import Notices

_SCANNERS = {"Parquet": typed.scan_parquet, "Arrow": typed.scan_arrow}
_OPENERS: dict[str, Callable[[File, Columns, Format], RawTable]] = {
    **{kind: partial(typed.open_scanned, scanner) for kind, scanner in _SCANNERS.items()},
    "Arrow stream": typed.open_arrow_stream,
    "JSON Lines": typed.open_json_lines,
    "Excel": open_excel,
    "text": open_delimited,
}
_SIGNATURES = {
    b"PAR1": "Parquet",
    b"ARROW1": "Arrow",
    b"\xff\xff\xff\xff": "Arrow stream",
    b"PK\x03\x04": "Excel",
    b"\xd0\xcf\x11\xe0": "Excel",
    b'{"': "JSON Lines",
}
_FOREIGN_SUFFIXES = (".zip", ".zst", ".7z", ".snappy", ".lz4", ".deflate", ".orc", ".avro")
_PACKING_RATIO = 5  # typical of gzipped tables
_BYTES_PER_ROW = 20  # of formats whose rows cannot be counted cheaply
_NAMED = 3  # of the files that were skipped


def read_files(
    source: FileSource | Inputs, columns: Columns, format: Format, notices: Notices | None = None
) -> pl.DataFrame:
    """The requested columns of every file that `source` means, with times and values parsed."""
    tables = _open_tables(open_inputs(source, format), columns, format, notices)
    converter = Converter(tables, columns, format)
    loaded = threads().each(
        lambda table: [(table, batch) for batch in _batches(table, None)], tables
    )
    pairs = [pair for batches in loaded for pair in batches]
    for pair in pairs:
        converter.observe(*pair)
    converter.settle()
    frames = converter.convert_at_once(pairs, threads())
    if not any(frame.height for frame in frames):
        raise _no_rows(tables)
    return pl.concat(frames, rechunk=False)


def file_batches(
    source: FileSource | Inputs,
    columns: Columns,
    format: Format,
    rows: int,
    notices: Notices | None = None,
) -> Iterator[pl.DataFrame]:
    """What `read_files` gives, in frames of about `rows` rows where the format allows.

    Files with times or values in text are read twice: the first pass settles how to parse them.
    """
    tables = _open_tables(open_inputs(source, format), columns, format, notices)
    converter = Converter(tables, columns, format)
    for table in filter(converter.needs_to_see, tables):
        for batch in _batches(table, rows):
            converter.observe(table, batch)
    converter.settle()
    pairs = ((table, batch) for table in tables for batch in _batches(table, rows))
    empty = True
    for frame in converter.convert_in_turn(pairs):
        empty &= frame.is_empty()
        yield frame
    if empty:
        raise _no_rows(tables)


def column_names(inputs: Inputs, columns: Columns, format: Format) -> list[str]:
    """Those of `columns` that any file has, and the keys in the names of its folders."""
    tables = _open_tables(inputs, columns, format, None)
    names = (name for table in tables for name in (*table.schema, *partitions_of(table.name)))
    return list(dict.fromkeys(names))


def estimated_rows(inputs: Inputs) -> int:
    """About how many rows there are, from metadata and sizes."""
    return sum(threads().each(_estimate, list(filter(_is_table, inputs.parts))))


def stored_bytes(inputs: Inputs) -> int:
    return sum(part.size for part in inputs.parts if not isinstance(part, ScannedTable))


def _is_table(part: Part) -> bool:
    """Spark and Hive leave an empty part for a task without rows."""
    if not isinstance(part, File) or part.size:
        return True
    return not (part.doubtful or os.path.basename(part.name).startswith("part-"))


def _estimate(file: Part) -> int:
    if isinstance(file, ParquetFiles):
        return int(file.bounds[-1])
    if isinstance(file, ScannedTable):
        with file.failures():
            return typed.count_rows(file.query)
    with reading(file.name):
        kind = _kind(file) if file.size and not _is_json_document(file) else "text"
        if kind in _SCANNERS:
            return typed.count_rows(_SCANNERS[kind](file))
        if kind not in ("text", "JSON Lines"):
            return file.size // _BYTES_PER_ROW
        with file.open() as stream:
            sample = stream.read(HEAD_BYTES)
        lines = max(sample.count(b"\n"), sample.count(b"\r"))
        if len(sample) < HEAD_BYTES:
            return lines
        return file.size * (_PACKING_RATIO if file.compression() else 1) * lines // len(sample)


def _open_tables(
    inputs: Inputs, columns: Columns, format: Format, notices: Notices | None
) -> list[RawTable]:
    if twice := [name for name in columns.names if columns.names.count(name) > 1]:
        raise FastcvError(f"Column {twice[0]!r} is named twice. Give each role its own column.")
    parts = list(filter(_is_table, inputs.parts)) or inputs.parts
    opened = threads().each(partial(_open_unless_note, columns=columns, format=format), parts)
    tables = [table for table in opened if table is not None]
    if not tables:
        return [_open_table(parts[0], columns, format)]  # which says what is wrong with it
    notes = [part.name for part, table in zip(parts, opened, strict=True) if table is None]
    if notices is not None and (skipped := sorted({*inputs.skipped, *notes})):
        more = f" and {len(skipped) - _NAMED:,} more" if len(skipped) > _NAMED else ""
        text = f"skipped as hidden or not data: {', '.join(skipped[:_NAMED])}{more}"
        notices.remark("skipped_files", text)
    return tables


def _open_unless_note(part: Part, columns: Columns, format: Format) -> RawTable | None:
    """A file whose name leaves doubt is a note if it is plain text without the columns."""
    if not (isinstance(part, File) and part.doubtful):
        return _open_table(part, columns, format)
    with reading(part.name):
        if _is_json_document(part):
            return None
        is_text = part.size and _kind(part) in ("text", "JSON Lines")
    try:
        return _open_table(part, columns, format)
    except MissingColumn:
        if not is_text:
            raise
        return None


def _open_table(part: Part, columns: Columns, format: Format) -> RawTable:
    """A file's table. Folder names supply the keys that the file itself lacks."""
    keys = list(partitions_of(part.name))
    offered = {
        name: keys[position]
        for name in (*columns.ids, *columns.times)
        if (position := headers.find_name(keys, name, part.name)) is not None
    }
    inside = replace(columns, optional=columns.optional | set(offered))
    names, bounds = [part.name], None
    if isinstance(part, ScannedTable):
        table = typed.open_scan(part, inside)
    elif isinstance(part, ParquetFiles):
        table = typed.open_parquet(part, inside)
        names, bounds = [file.name for file in part.files], part.bounds
    else:
        with reading(part.name):
            table = _OPENERS[_kind(part)](part, inside, format)
    texts = {
        name: [partitions_of(file)[key] for file in names]
        for name, key in offered.items()
        if name not in table.schema
    }
    return replace(table, folders=Folders(texts, names, bounds))


def _is_json_document(file: File) -> bool:
    """An array, or an object over several lines; not a row on each line."""
    if plain_suffix(file.name) != ".json":
        return False
    with file.open() as stream:
        line = stream.readline(HEAD_BYTES).strip()
    return line.startswith(b"[") or line == b"{"


def _kind(file: File) -> str:
    """The format, by the first bytes: pipes have no suffix, and some suffixes lie."""
    with file.open() as stream:
        start = stream.read(8)
    if not start:
        raise FastcvError(f"{file.name} is empty.")
    suffix = plain_suffix(file.name)
    named = KINDS.get(suffix, "text")
    if suffix in _FOREIGN_SUFFIXES or _is_json_document(file):
        raise FastcvError(
            f"Cannot read {file.name}: the formats are Parquet, Arrow, CSV, JSON Lines and Excel, "
            "plain or packed with gzip, bzip2 or xz. Unpack or convert it."
        )
    kind = next((kind for sign, kind in _SIGNATURES.items() if start.startswith(sign)), None)
    if kind is None and named in _SCANNERS:
        raise damaged(file.name, f"it does not start as {named} files do")
    return kind or (named if named == "JSON Lines" else "text")


def _batches(table: RawTable, rows: int | None) -> Iterator[RawBatch]:
    with reading(table.name):
        yield from table.batches(rows)


def _no_rows(tables: Sequence[RawTable]) -> FastcvError:
    several = len(tables) > 1 or len(tables[0].folders.files) > 1
    others = " or the files beside it" if several else ""
    return FastcvError(f"There are no rows of data in {tables[0].name}{others}.", kind="no_rows")
