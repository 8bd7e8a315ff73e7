"""From a file to its bytes, and what its name says."""

import importlib
import io
import os
import sys
import threading
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import IO, Any, BinaryIO
from urllib.parse import unquote

PathLike = str | os.PathLike[str]

KINDS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv", ".txt"), "text"),
    **dict.fromkeys((".parquet", ".parq", ".pq"), "Parquet"),
    **dict.fromkeys((".arrow", ".arrows", ".ipc", ".feather"), "Arrow"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "JSON Lines"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "Excel"),
}
_COMPRESSED_SUFFIXES = (".gz", ".bz2", ".xz")
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2", b"\xfd7zXZ": "lzma"}
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class Extent:
    """A stretch of an open file that threads share."""

    file: IO[bytes]
    lock: threading.Lock
    start: int
    size: int

    def __len__(self) -> int:
        return self.size


class _ExtentReader(io.RawIOBase):
    def __init__(self, extent: Extent) -> None:
        self._extent, self._done = extent, 0

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        extent = self._extent
        with extent.lock:
            extent.file.seek(extent.start + self._done)
            data = extent.file.read(min(len(buffer), extent.size - self._done))
        buffer[: len(data)] = data
        self._done += len(data)
        return len(data)


@dataclass(frozen=True)
class File:
    """A file on disk; or the bytes of a pipe, which can be read only once, or of an object."""

    name: str
    data: bytes | Extent | None = field(default=None, repr=False)
    doubtful: bool = False  # may be a note, and no table

    @property
    def size(self) -> int:
        return os.path.getsize(self.name) if self.data is None else len(self.data)

    def open_raw(self) -> BinaryIO:
        if isinstance(self.data, Extent):
            return io.BufferedReader(_ExtentReader(self.data))
        return open(self.name, "rb") if self.data is None else io.BytesIO(self.data)

    @cached_property
    def start(self) -> bytes:
        """The first bytes, as they are stored."""
        with self.open_raw() as stream:
            return stream.read(8)

    def compression(self) -> str | None:
        """The standard module that unpacks this file, if it is packed."""
        signs = _COMPRESSIONS.items()
        return next((name for sign, name in signs if self.start.startswith(sign)), None)

    def open(self) -> BinaryIO:
        """The contents, unpacked."""
        module = self.compression()
        if module is None:
            return self.open_raw()
        packed = self.name if self.data is None else self.open_raw()
        return importlib.import_module(module).open(packed)

    def read(self) -> bytes:
        with self.open() as stream:
            return stream.read()

    def is_plain(self) -> bool:
        """Whether Polars can map the file itself."""
        return self.data is None and not self.compression()

    def for_polars(self) -> str | bytes:
        return os.path.abspath(self.name) if self.is_plain() else self.read()


def partitions_of(name: str) -> dict[str, str | None]:
    """The keys and values in folder names such as `store=007`."""
    folders = os.path.dirname(name).replace(os.sep, "/").split("/")
    pairs = (folder.split("=", 1) for folder in folders if "=" in folder)
    return {unquote(key): None if text == _HIVE_NULL else unquote(text) for key, text in pairs}


def plain_suffix(name: str) -> str:
    """The suffix in lower case, under that of any compression."""
    stem, suffix = os.path.splitext(name.lower())
    return os.path.splitext(stem)[1] if suffix in _COMPRESSED_SUFFIXES else suffix


def load(path: str) -> File:
    if path == "-":
        return File("standard input", sys.stdin.buffer.read())
    return File(path) if os.path.isfile(path) else File(path, Path(path).read_bytes())
