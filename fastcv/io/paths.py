"""From paths, globs and folders to the files they mean, and from a file to its bytes."""

import glob
import importlib
import io
import os
import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import BinaryIO
from urllib.parse import unquote

from fastcv.errors import FastcvError

PathLike = str | os.PathLike[str]
FileSource = PathLike | Sequence[PathLike]

KINDS = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv", ".txt"), "text"),
    **dict.fromkeys((".parquet", ".parq", ".pq"), "Parquet"),
    **dict.fromkeys((".arrow", ".arrows", ".ipc", ".feather"), "Arrow"),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), "JSON Lines"),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), "Excel"),
}
_COMPRESSED_SUFFIXES = (".gz", ".bz2")
_COMPRESSIONS = {b"\x1f\x8b": "gzip", b"BZh": "bz2"}
_HIVE_NULL = "__HIVE_DEFAULT_PARTITION__"


@dataclass(frozen=True)
class File:
    """A file on disk, or the bytes of a pipe, which can be read only once."""

    name: str
    data: bytes | None = field(default=None, repr=False)

    @property
    def size(self) -> int:
        return os.path.getsize(self.name) if self.data is None else len(self.data)

    @property
    def partitions(self) -> dict[str, str | None]:
        """The keys and values in folder names such as `store=007`."""
        pairs = (part.split("=", 1) for part in Path(self.name).parent.parts if "=" in part)
        return {unquote(key): None if text == _HIVE_NULL else unquote(text) for key, text in pairs}

    def open_raw(self) -> BinaryIO:
        return open(self.name, "rb") if self.data is None else io.BytesIO(self.data)

    def compression(self) -> str | None:
        """The standard module that unpacks this file, if it is packed."""
        with self.open_raw() as stream:
            start = stream.read(8)
        return next((name for sign, name in _COMPRESSIONS.items() if start.startswith(sign)), None)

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

    def for_polars(self) -> str | bytes:
        """The path where Polars can map the file itself, and otherwise the contents."""
        direct = self.data is None and not self.compression()
        return os.path.abspath(self.name) if direct else self.read()


def plain_suffix(name: str) -> str:
    """The suffix in lower case, under that of any compression."""
    stem, suffix = os.path.splitext(name.lower())
    return os.path.splitext(stem)[1] if suffix in _COMPRESSED_SUFFIXES else suffix


def list_paths(source: FileSource) -> list[str]:
    """Every file that `source` means, each once and in a fixed order. Nothing is read."""
    items = [source] if isinstance(source, str | os.PathLike) else source
    if not items:
        raise FastcvError("The list of files is empty.")
    paths = (path for item in items for path in _expand(os.fspath(item)))
    return list({os.path.abspath(path): path for path in paths}.values())


def load(path: str) -> File:
    if path == "-":
        return File("standard input", sys.stdin.buffer.read())
    return File(path) if os.path.isfile(path) else File(path, Path(path).read_bytes())


def _expand(item: str) -> list[str]:
    if item == "-":
        return [item]
    if re.match(r"[A-Za-z][A-Za-z0-9+.-]+://", item):
        raise FastcvError(
            "fastcv reads local files only, and this is a URL. Download the data, or read it "
            "with Polars and pass the frame."
        )
    item = os.path.expanduser(item)
    if os.path.isdir(item):
        matches = [item]
    elif os.path.exists(item):
        return [item]
    elif not re.search(r"[*?[]", item):
        raise FastcvError(f"There is no file or folder {item}.")
    else:
        # A bracket that matches nothing as a pattern is likely part of a folder's name.
        found = glob.glob(item, recursive=True) or glob.glob(
            item.replace("[", "[[]"), recursive=True
        )
        fixed = re.split(r"[^/\\]*[*?[]", item)[0]
        matches = [path for path in sorted(found) if not _hides(path[len(fixed) :])]
    paths = [path for match in matches for path in _data_files(match)]
    if not paths:
        raise FastcvError(f"Found no Parquet, Arrow, CSV, JSON Lines or Excel files in {item}.")
    return paths


def _data_files(path: str) -> list[str]:
    if not os.path.isdir(path):
        return [path]
    found = list(_walk(path))
    # Files of these kinds beside plainer data are notes and manifests.
    doubtful = (".txt", ".json", "")
    known = [name for name in found if plain_suffix(name) in (*KINDS, *doubtful)]
    return [name for name in known if plain_suffix(name) not in doubtful] or known


def _walk(folder: str) -> Iterator[str]:
    names = sorted(os.listdir(folder))
    if "_delta_log" in names:
        raise FastcvError(
            f"{folder} is a Delta table, whose files include deleted rows. "
            "Pass polars.scan_delta(path) instead."
        )
    for name in names:
        path = os.path.join(folder, name)
        if not _hides(name):
            yield from _walk(path) if os.path.isdir(path) else [path]


def _hides(path: str) -> bool:
    """Whether this is a marker, checksum, lock or scratch folder of Spark, Office or the system."""
    return any(part.startswith((".", "_", "~$")) and "=" not in part for part in Path(path).parts)
