"""Files, globs and folders as typed frames, whole or in batches."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from fastcv.errors import FastcvError
from fastcv.io import headers, typed
from fastcv.io.conversion import Converter
from fastcv.io.delimited import open_delimited
from fastcv.io.excel import open_excel
from fastcv.io.options import Columns, Format
from fastcv.io.paths import KINDS, File, FileSource, list_paths, load, plain_suffix
from fastcv.io.raw import HEAD_BYTES, RawBatch, RawTable, damaged, reading
from fastcv.runtime import Runtime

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
_FOREIGN_SUFFIXES = (".zip", ".zst", ".xz", ".7z", ".orc", ".avro")
_PACKING_RATIO = 5  # typical of gzipped tables
_BYTES_PER_ROW = 20  # of formats whose rows cannot be counted cheaply
_FILES_AT_ONCE = 4  # so that Polars has work while Python opens the next file


def read_files(source: FileSource, columns: Columns, format: Format) -> pl.DataFrame:
    """The requested columns of every file that `source` means, with times and values parsed."""
    tables = _open_tables(source, columns, format)
    converter = Converter(tables, columns, format)
    loaded = _threads().each(
        lambda table: [(table, batch) for batch in _batches(table, None)], tables
    )
    pairs = [pair for batches in loaded for pair in batches]
    for pair in pairs:
        converter.observe(*pair)
    converter.settle()
    frames = converter.convert_at_once(pairs, _threads())
    if not any(frame.height for frame in frames):
        raise _no_rows(tables)
    return pl.concat(frames, rechunk=False)


def file_batches(
    source: FileSource, columns: Columns, format: Format, rows: int
) -> Iterator[pl.DataFrame]:
    """What `read_files` gives, in frames of about `rows` rows where the format allows.

    Files with times or values in text are read twice: the first pass settles how to parse them.
    """
    tables = _open_tables(source, columns, format)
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


def estimated_rows(source: FileSource) -> int:
    """About how many rows there are, from metadata and sizes. Pipes count as 0."""
    return sum(_threads().each(_estimate, _regular_files(source)))


def stored_bytes(source: FileSource) -> int:
    return sum(file.size for file in _regular_files(source))


def _regular_files(source: FileSource) -> list[File]:
    with reading(str(source)):
        return [File(path) for path in list_paths(source) if path != "-" and os.path.isfile(path)]


def _estimate(file: File) -> int:
    with reading(file.name):
        kind = _kind(file) if file.size else "text"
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


def _open_tables(source: FileSource, columns: Columns, format: Format) -> list[RawTable]:
    if twice := [name for name in columns.names if columns.names.count(name) > 1]:
        raise FastcvError(f"Column {twice[0]!r} is named twice. Give each role its own column.")
    with reading(str(source)):
        files = [load(path) for path in list_paths(source)]
        # Spark leaves an empty part for a task without rows.
        filled = [f for f in files if f.size or not os.path.basename(f.name).startswith("part-")]
    return _threads().each(partial(_open_table, columns=columns, format=format), filled or files)


def _open_table(file: File, columns: Columns, format: Format) -> RawTable:
    """A file's table. Folder names supply the keys that the file itself lacks."""
    partitions = file.partitions
    keys, texts = list(partitions), list(partitions.values())
    offered = {
        name: texts[position]
        for name in (*columns.ids, *columns.times)
        if (position := headers.find_name(keys, name, file.name)) is not None
    }
    inside = replace(columns, optional=columns.optional | set(offered))
    with reading(file.name):
        table = _OPENERS[_kind(file)](file, inside, format)
    return replace(table, partitions={k: v for k, v in offered.items() if k not in table.schema})


def _kind(file: File) -> str:
    """The format, by the first bytes: pipes have no suffix, and some suffixes lie."""
    with file.open() as stream:
        start = stream.read(8)
    if not start:
        raise FastcvError(f"{file.name} is empty.")
    suffix = plain_suffix(file.name)
    named = KINDS.get(suffix, "text")
    if suffix in _FOREIGN_SUFFIXES or (suffix, start[:1]) == (".json", b"["):
        raise FastcvError(
            f"Cannot read {file.name}: the formats are Parquet, Arrow, CSV, JSON Lines and Excel, "
            "plain or packed with gzip or bzip2. Unpack or convert it."
        )
    kind = next((kind for sign, kind in _SIGNATURES.items() if start.startswith(sign)), None)
    if kind is None and named in _SCANNERS:
        raise damaged(file.name, f"it does not start as {named} files do")
    return kind or (named if named == "JSON Lines" else "text")


def _batches(table: RawTable, rows: int | None) -> Iterator[RawBatch]:
    with reading(table.name):
        yield from table.batches(rows)


def _threads() -> Runtime:
    return Runtime(min(_FILES_AT_ONCE, pl.thread_pool_size()))


def _no_rows(tables: Sequence[RawTable]) -> FastcvError:
    others = " or the files beside it" if len(tables) > 1 else ""
    return FastcvError(f"There are no rows of data in {tables[0].name}{others}.", kind="no_rows")
