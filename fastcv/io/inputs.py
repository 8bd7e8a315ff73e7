"""A source's files and lake tables, made ready to be read as often as is needed."""

import io
import itertools
import tempfile
import threading
import weakref
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import polars as pl

from fastcv.errors import FastcvError
from fastcv.io import lakes
from fastcv.io.listing import Entry, FileSource, list_source
from fastcv.io.options import Format
from fastcv.io.parquet import ParquetFiles, alike_together, is_plain_parquet
from fastcv.io.paths import KINDS, Extent, File, load, plain_suffix
from fastcv.io.raw import reading
from fastcv.io.urls import ObjectStore
from fastcv.runtime import Runtime

_AT_ONCE = 4  # so that Polars has work while Python opens the next file
_SCANNERS: dict[str, Callable[..., pl.LazyFrame]] = {
    "Parquet": pl.scan_parquet,
    "Arrow": pl.scan_ipc,
}


@dataclass(frozen=True)
class ScannedTable:
    """A lake table or a typed object in a store, which Polars reads by itself."""

    name: str
    query: pl.LazyFrame
    failures: Callable[[], AbstractContextManager[None]]  # in which to run the query
    lake: bool = False


Part = File | ParquetFiles | ScannedTable


@dataclass(frozen=True)
class Inputs:
    parts: list[Part]
    skipped: list[str]


def threads() -> Runtime:
    return Runtime(min(_AT_ONCE, pl.thread_pool_size()))


def open_inputs(source: FileSource | Inputs, format: Format) -> Inputs:
    if isinstance(source, Inputs):
        return source
    with reading(str(source)):
        listing = list_source(source, format.storage_options)
        entries = listing.entries
        if not any(entry.store for entry in entries):
            return Inputs(_parts([_open_local(entry) for entry in entries]), listing.skipped)
    format.used.add("storage_options")
    copies = _Copies()
    return Inputs(_parts(threads().each(partial(_open, copies=copies), entries)), listing.skipped)


def _parts(opened: Sequence[Any]) -> list[Part]:
    parts: list[Part] = []
    for is_parquet, neighbours in itertools.groupby(opened, is_plain_parquet):
        listed = list(neighbours)
        parts += alike_together(listed) if is_parquet else listed
    return parts


def _open(entry: Entry, copies: "_Copies") -> File | ScannedTable:
    if entry.store is None:
        with reading(entry.name):
            return _open_local(entry)
    name, store = entry.name, entry.store
    failures = partial(store.failures, "read", name)
    if entry.lake is not None:
        with failures():
            return ScannedTable(name, lakes.scan(entry.lake, store), failures, lake=True)
    kind = KINDS.get(plain_suffix(name)) or _kind_by_trial(name, store)
    if kind == "Excel":
        raise FastcvError(f"A workbook cannot be read from a URL. Download {name} first.")
    if kind not in _SCANNERS:
        return File(name, copies.add(name, store), doubtful=entry.doubtful)
    with failures():
        return ScannedTable(name, _scan_object(name, kind, store), failures)


def _open_local(entry: Entry) -> File | ScannedTable:
    if entry.lake is None:
        return replace(load(entry.name), doubtful=entry.doubtful)
    failures = partial(_lake_failures, entry.name)
    with failures():
        return ScannedTable(entry.name, lakes.scan(entry.lake, None), failures, lake=True)


@contextmanager
def _lake_failures(name: str) -> Iterator[None]:
    """The lakes' libraries raise errors of many classes."""
    try:
        yield
    except (FastcvError, MemoryError, Warning):
        raise
    except (Exception, pl.exceptions.PanicException) as error:
        reason = str(error).strip().partition("\n")[0][:300].rstrip(".")
        raise FastcvError(
            f"Cannot read the table {name}: {reason}.", kind="damaged_file"
        ) from error


def _scan_object(url: str, kind: str, store: ObjectStore) -> pl.LazyFrame:
    return _SCANNERS[kind](url, glob=False, hive_partitioning=False, storage_options=store.options)


def _kind_by_trial(url: str, store: ObjectStore) -> str:
    """Hive and Athena give their Parquet parts no suffix, and Polars shows no first bytes."""
    try:
        with store.failures("read", url):
            _scan_object(url, "Parquet", store).collect_schema()
    except FastcvError as error:
        if error.kind != "damaged_file":
            raise
        return "text"
    return "Parquet"


class _Copies:
    """Text objects, fetched once into files without a name: one file for each thread."""

    def __init__(self) -> None:
        self._own = threading.local()

    def add(self, url: str, store: ObjectStore) -> Extent:
        if not hasattr(self._own, "file"):
            self._own.file, self._own.lock = tempfile.TemporaryFile(), threading.Lock()  # noqa: SIM115
            weakref.finalize(self._own.lock, self._own.file.close)  # the extents hold the lock
        file = self._own.file
        start = file.tell()
        for lines in _lines(url, store):
            buffer = io.BytesIO()
            lines.write_csv(buffer, include_header=False, quote_style="never")
            try:
                file.write(buffer.getbuffer())
                file.flush()
            except OSError as error:
                raise FastcvError(
                    f"Could not copy {url} to {tempfile.gettempdir()}: {error.strerror}. "
                    "Free some space, or set TMPDIR to another folder.",
                    kind="no_space",
                ) from error
        return Extent(file, self._own.lock, start, file.tell() - start)


def _lines(url: str, store: ObjectStore) -> Iterator[pl.DataFrame]:
    with store.failures("read", url):
        try:
            scan = pl.scan_lines(url, glob=False, storage_options=store.options)
            yield from scan.collect_batches()
        except pl.exceptions.ComputeError as error:
            if "utf8" not in str(error):
                raise
            raise FastcvError(
                f"{url} is not UTF-8, as text at a URL must be. Download it first.",
                kind="bad_encoding",
            ) from None
