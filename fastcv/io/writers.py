"""Frames to an open file or a URL, as they come, by Polars' writers."""

import contextlib
import io
import itertools
import queue
import tempfile
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import IO, Any, BinaryIO

import polars as pl

from fastcv.errors import FastcvError
from fastcv.io.storage_options import StorageOptions
from fastcv.io.urls import ObjectStore

TEXT_FORMATS = ("csv", "ndjson")
_GROUP_CELLS, _MOST_GROUP_ROWS = 2_000_000, 120_000  # formatted or encoded at a time
_GROUP_OPTIONS = {"parquet": "row_group_size", "ipc": "record_batch_size"}


def _printable(frame: pl.DataFrame) -> pl.DataFrame:
    if pl.Duration not in frame.dtypes:
        return frame
    return frame.with_columns(pl.selectors.duration().dt.to_string("iso"))


def write_text(frames: Iterable[pl.DataFrame], file: BinaryIO, format: str) -> None:
    header = True
    for frame in map(_printable, frames):
        for start in range(0, frame.height or 1, rows := _group_rows(frame)):
            # Through a buffer, because Polars would hide which error the file raised.
            piece, buffer = frame.slice(start, rows), io.BytesIO()
            try:
                if format == "csv":
                    piece.write_csv(buffer, include_header=header)
                else:
                    piece.write_ndjson(buffer)
            except pl.exceptions.PolarsError as error:
                raise FastcvError(f"Cannot write these rows as text: {error}") from error
            _write_all(file, buffer.getvalue())
            header = False
    file.flush()


def _write_all(file: BinaryIO, data: bytes) -> None:
    while data:  # an unbuffered file may take only some
        data = data[file.write(data) or len(data) :]


class _Relay:
    """A file for Polars that remembers the error which Polars would reword."""

    def __init__(self, file: IO[bytes]) -> None:
        self.file = file
        self.error: OSError | None = None

    def write(self, data: bytes) -> int:
        try:
            return self.file.write(data)
        except OSError as error:
            self.error = error
            raise

    def flush(self) -> None:
        """The owner of the file flushes it."""


def _group_rows(frame: pl.DataFrame) -> int:
    """A writer holds several groups of rows at once, so those of a wide table must be short."""
    return min(max(_GROUP_CELLS // max(frame.width, 1), 1000), _MOST_GROUP_ROWS)


def _pieces(frames: Iterable[pl.DataFrame], first: pl.DataFrame) -> Iterator[pl.DataFrame]:
    """A writer takes a dozen ahead of those that it writes, whatever their size."""
    for frame in frames:
        yield from _cast_like(frame, first).iter_slices(_group_rows(first) // 4)


def write_typed(frames: Iterable[pl.DataFrame], file: IO[bytes], format: str) -> None:
    """Polars' writers pull their rows, so one runs on a thread while the caller's makes them."""
    from polars.io.plugins import register_io_source

    first = next(frames := iter(frames), pl.DataFrame())
    handed: queue.Queue[pl.DataFrame] = queue.Queue(1)
    relay, finished = _Relay(file), False

    def rows(*_: Any) -> Iterator[pl.DataFrame]:
        while not (finished and handed.empty()):
            with contextlib.suppress(queue.Empty):
                yield handed.get(timeout=0.01)

    sink = getattr(register_io_source(rows, schema=first.schema), f"sink_{format}")
    with ThreadPoolExecutor(1, "fastcv-writer") as pool:
        try:
            writing = pool.submit(sink, relay, **{_GROUP_OPTIONS[format]: _group_rows(first)})
            for alike in _pieces(itertools.chain([first], frames), first):
                while not writing.done():
                    with contextlib.suppress(queue.Full):
                        handed.put(alike, timeout=0.05)
                        break
                if writing.done():
                    break
        finally:
            finished = True
    if relay.error is not None:
        raise relay.error
    writing.result()


def upload(
    frames: Iterable[pl.DataFrame], url: str, format: str, options: StorageOptions | None
) -> None:
    """By way of a temporary file: a sink may publish the rows so far if its source fails."""
    store = ObjectStore(url, options)
    with tempfile.TemporaryFile() as draft:
        write_typed(map(_printable, frames) if format in TEXT_FORMATS else frames, draft, "parquet")
        draft.seek(0)
        with store.failures("write", url):
            getattr(pl.scan_parquet(draft), f"sink_{format}")(url, storage_options=store.options)


def upload_text(text: str, url: str, options: StorageOptions | None) -> None:
    """Polars uploads only tables, so the text goes as a CSV of one bare cell."""
    store = ObjectStore(url, options)
    with store.failures("write", url):
        pl.LazyFrame({"text": [text.removesuffix("\n")]}).sink_csv(
            url, include_header=False, quote_style="never", storage_options=store.options
        )


def _cast_like(frame: pl.DataFrame, first: pl.DataFrame) -> pl.DataFrame:
    try:
        return frame if frame.schema == first.schema else frame.cast(first.schema)
    except pl.exceptions.InvalidOperationError as error:
        raise FastcvError("Later times outgrow their integer type. Make them Int64.") from error
