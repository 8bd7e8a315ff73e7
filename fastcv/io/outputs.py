"""Output files, which appear whole or not at all."""

import contextlib
import io
import itertools
import os
import queue
import re
import stat
from collections.abc import Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import Any, BinaryIO

import polars as pl

from fastcv.errors import FastcvError

PathLike = str | os.PathLike[str]
Target = PathLike | BinaryIO

FORMATS = {
    ".parquet": "parquet",
    ".csv": "csv",
    **dict.fromkeys((".jsonl", ".ndjson"), "ndjson"),
    **dict.fromkeys((".arrow", ".ipc", ".feather"), "ipc"),
}
_TEXT_ROWS = 100_000  # formatted at a time
_DESCRIPTOR = re.compile(r"/dev/(std(out|err)|fd/\d+)|/proc/\w+/fd/\d+")


def check_target(target: Target, endings: Collection[str] = FORMATS) -> None:
    """Refuse, before any work, what could not be written. A device or pipe needs no ending."""
    if not isinstance(target, str | os.PathLike):
        if isinstance(target, io.TextIOBase) or not hasattr(target, "write"):
            raise FastcvError(
                f'output must be a path, or a file opened with "wb"; not {type(target).__name__}.'
            )
        return
    path = os.path.expanduser(target)
    _check_place(path)
    if _ending(path) not in endings and not _is_stream(path):
        raise FastcvError(f"Cannot tell the format of {path}. End it in {', '.join(endings)}.")


def check_not_input(target: Target, inputs: Iterable[str]) -> None:
    """Refuse to write over one of the call's own files."""
    if isinstance(target, str | os.PathLike) and os.path.isfile(path := os.path.expanduser(target)):
        for name in inputs:
            if os.path.isfile(name) and os.path.samefile(name, path):
                raise FastcvError(f"The output {path} is also an input. Write to another file.")


def _check_place(path: str) -> None:
    folder = os.path.dirname(os.path.realpath(path))
    if os.path.isdir(path) or path.endswith(os.sep):
        raise FastcvError(f"The output {path} is a folder. Give the name of a file.")
    if _is_stream(path):
        return
    if not os.path.isdir(folder):
        raise FastcvError(f"Cannot write {path}: there is no folder {folder}.")
    for place in (folder, path):
        if os.path.exists(place) and not os.access(place, os.W_OK):
            raise FastcvError(f"Cannot write {path}: {place} is read-only.")


def _ending(path: PathLike) -> str:
    return os.path.splitext(path)[1].lower()


def _is_stream(path: str) -> bool:
    """A device, a pipe, or an open descriptor, which the shell may have sent to a plain file."""
    if not os.path.exists(path):
        return False
    while not _DESCRIPTOR.fullmatch(os.path.abspath(path)):
        if not os.path.islink(path):
            return not os.path.isfile(path)
        path = os.path.join(os.path.dirname(path), os.readlink(path))
    return True


@contextlib.contextmanager
def replacing(path: PathLike) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if, and when, the block ends without an error."""
    _check_place(path := os.path.expanduser(path))
    if _is_stream(path):
        with open(path, "ab") as stream:
            yield stream
        return
    folder, _ = os.path.split(final := os.path.realpath(path))
    draft = os.path.join(folder, f".fastcv-{os.urandom(8).hex()}.part")
    nameless = _nameless_file(folder)
    try:
        with open(draft, "xb") if nameless is None else open(nameless, "wb") as file:
            _copy_permissions(final, draft if nameless is None else nameless)
            yield file
            file.flush()
            os.fsync(file.fileno())  # some file systems only now find the disk full
            if nameless is not None:
                # The descriptor is not used, but with one Python asks the system to follow links.
                os.link(f"/proc/self/fd/{nameless}", draft, src_dir_fd=nameless)
        os.replace(draft, final)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.unlink(draft)


def _nameless_file(folder: str) -> int | None:
    """On Linux, a file that even a killed process does not leave behind."""
    if hasattr(os, "O_TMPFILE") and os.path.isdir("/proc/self/fd"):
        with contextlib.suppress(OSError):
            return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o666)
    return None


def _copy_permissions(old: str, new: str | int) -> None:
    with contextlib.suppress(OSError):  # no old file, or a file system without permissions
        status = os.stat(old)
        os.chmod(new, stat.S_IMODE(status.st_mode))
        if hasattr(os, "chown"):
            os.chown(new, -1, status.st_gid)
            os.chown(new, status.st_uid, -1)


def write(frames: Iterable[pl.DataFrame], target: Target) -> None:
    """Write frames of one schema as they come. An open file, a device or a pipe gets CSV."""
    check_target(target)
    if not isinstance(target, str | os.PathLike):
        return _write_text(frames, target, "csv")
    format = FORMATS.get(_ending(target), "csv")
    with replacing(target) as file:
        (_write_text if format in ("csv", "ndjson") else _write_typed)(frames, file, format)


def _write_text(frames: Iterable[pl.DataFrame], file: BinaryIO, format: str) -> None:
    header = True
    for frame in frames:
        if pl.Duration in frame.dtypes:
            frame = frame.with_columns(pl.selectors.duration().dt.to_string("iso"))
        for start in range(0, frame.height or 1, _TEXT_ROWS):
            # Through a buffer, because Polars would hide which error the file raised.
            piece, buffer = frame.slice(start, _TEXT_ROWS), io.BytesIO()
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

    def __init__(self, file: BinaryIO) -> None:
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


def _write_typed(frames: Iterable[pl.DataFrame], file: BinaryIO, format: str) -> None:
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
            writing = pool.submit(sink, relay)
            for frame in itertools.chain([first], frames):
                alike = _cast_like(frame, first)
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


def _cast_like(frame: pl.DataFrame, first: pl.DataFrame) -> pl.DataFrame:
    try:
        return frame if frame.schema == first.schema else frame.cast(first.schema)
    except pl.exceptions.InvalidOperationError as error:
        raise FastcvError("Later times outgrow their integer type. Make them Int64.") from error
