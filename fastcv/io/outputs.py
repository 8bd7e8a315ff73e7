"""Output files, which appear whole or not at all."""

import contextlib
import fnmatch
import io
import os
import re
import stat
from collections.abc import Collection, Iterable, Iterator
from typing import BinaryIO

import polars as pl

from fastcv.errors import FastcvError, require
from fastcv.io import writers
from fastcv.io.storage_options import StorageOptions
from fastcv.io.urls import cloud_of, is_url
from fastcv.io.workbooks import write_workbook

PathLike = str | os.PathLike[str]
Target = PathLike | BinaryIO

FORMATS = {
    ".parquet": "parquet",
    ".csv": "csv",
    **dict.fromkeys((".jsonl", ".ndjson"), "ndjson"),
    **dict.fromkeys((".arrow", ".ipc", ".feather"), "ipc"),
    ".xlsx": "excel",
}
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
    if _ending(path) == ".xlsx":
        require("xlsxwriter", "excel")


def check_not_input(target: Target, inputs: Iterable[str]) -> None:
    """Refuse to write over one of the call's own files, or into a table or URL that it reads."""
    if isinstance(target, str | os.PathLike):
        path = os.path.expanduser(target)
        if any(_is_part_of(path, name) for name in inputs):
            raise FastcvError(f"The output {path} is also an input. Write to another file.")


def _is_part_of(path: str, source: str) -> bool:
    if is_url(source):
        patterns = (source, source.replace("**/", ""), source.rstrip("/") + "/*")
        return path == source or any(fnmatch.fnmatchcase(path, pattern) for pattern in patterns)
    if os.path.isdir(source):
        return os.path.realpath(path).startswith(os.path.realpath(source) + os.sep)
    return os.path.isfile(path) and os.path.isfile(source) and os.path.samefile(source, path)


def _check_place(path: str) -> None:
    if is_url(path):
        cloud_of(path)
        if _ending(path) in (".xlsx", ".png"):
            raise FastcvError(f"A {_ending(path)} file cannot go to a URL. Give a local path.")
        return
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
def replacing(path: PathLike, storage_options: StorageOptions | None = None) -> Iterator[BinaryIO]:
    """A file that takes the place of `path` if, and when, the block ends without an error."""
    _check_place(path := os.path.expanduser(path))
    if is_url(path):
        yield (buffer := io.BytesIO())
        writers.upload_text(buffer.getvalue().decode(), path, storage_options)
        return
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


def write(
    frames: Iterable[pl.DataFrame], target: Target, storage_options: StorageOptions | None = None
) -> None:
    """Write frames of one schema as they come. An open file, a device or a pipe gets CSV."""
    check_target(target)
    if not isinstance(target, str | os.PathLike):
        return writers.write_text(frames, target, "csv")
    format = FORMATS.get(_ending(target), "csv")
    if is_url(target):
        return writers.upload(frames, str(target), format, storage_options)
    with replacing(target) as file:
        if format == "excel":
            write_workbook(frames, file)
        elif format in writers.TEXT_FORMATS:
            writers.write_text(frames, file, format)
        else:
            writers.write_typed(frames, file, format)
