"""From paths, globs, folders and URLs to the files and lake tables that they mean."""

import fnmatch
import glob
import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from fastcv.errors import FastcvError
from fastcv.io.lakes import Lake, lake_at, unreadable
from fastcv.io.paths import KINDS, PathLike, plain_suffix
from fastcv.io.storage_options import StorageOptions
from fastcv.io.urls import ObjectStore, cloud_of, is_url

FileSource = PathLike | Sequence[PathLike]

_WILD = re.compile(r"[*?[]")
# What Spark, Office and the system leave behind. It holds no rows of its own.
_LITTER = re.compile(
    r"\._.*|~\$.*|\..*\.crc|\.~lock.*|\.DS_Store|\.git.*|\.ipynb_checkpoints|__MACOSX|Thumbs\.db"
    r"|desktop\.ini|.*_\$folder\$|_SUCCESS|_temporary|_(common_|spark_)?metadata|_committed_.*"
    r"|_started_.*"
)
_NOTE = re.compile(
    r"(?i)(readme|licen[cs]e)(\.txt)?"
    r"|.*\.(md|rst|pdf|docx?|pptx?|html?|png|jpe?g|svg|py|ipynb|r|sql|sh|ya?ml|toml|ini|log|md5)"
)
_DOUBTFUL_SUFFIXES = (".txt", ".json", ".dat", "")  # data, or else notes and manifests
_HIVE_TRANSACTION = re.compile(r"(delete_)?delta_\d{7}_\d{7}.*")


@dataclass(frozen=True)
class Entry:
    name: str
    store: ObjectStore | None = None  # of a URL
    lake: Lake | None = None
    doubtful: bool = False  # by its name, a folder's note as likely as its data


@dataclass(frozen=True)
class SourceListing:
    entries: list[Entry]
    skipped: list[str]  # files and folders that the user must be told of


def list_source(source: FileSource, options: StorageOptions | None = None) -> SourceListing:
    """All that `source` means, each once and in a fixed order. Nothing is read."""
    items = _items(source)
    if not items:
        raise FastcvError("The list of files is empty.")
    entries: dict[str, Entry] = {}
    skipped: list[str] = []
    for item in items:
        search = _Search(ObjectStore(item, options) if is_url(item) else None)
        for entry in search.entries(item):
            entries.setdefault(entry.name if entry.store else os.path.abspath(entry.name), entry)
        skipped += search.skipped
    return SourceListing(
        list(entries.values()), [s for s in skipped if os.path.abspath(s) not in entries]
    )


def input_names(source: FileSource) -> list[str]:
    """Local files and tables by their full paths, and URLs as given: no server is asked."""
    items = _items(source)
    urls = [item for item in items if is_url(item) and cloud_of(item)]
    local = [item for item in items if item not in urls and item != "-"]
    entries = list_source(local).entries if local else []
    return [*urls, *(os.path.abspath(entry.name) for entry in entries)]


def _items(source: FileSource) -> list[str]:
    items = [source] if isinstance(source, str | os.PathLike) else source
    return [os.fspath(item) for item in items]


def _local_names(folder: str) -> list[str]:
    return sorted(os.listdir(folder)) if os.path.isdir(folder) else []


class _Search:
    """Looks through the disk, or a store, for one item of a source."""

    def __init__(self, store: ObjectStore | None) -> None:
        self._store = store
        self._names = _local_names if store is None else store.names
        self._is_folder = os.path.isdir if store is None else store.is_folder
        self._outside_lakes: set[str] = set()
        self.skipped: list[str] = []

    def entries(self, item: str) -> list[Entry]:
        if item == "-":
            return [Entry(item)]
        if item.endswith(".metadata.json") and not _WILD.search(item):
            path = os.path.expanduser(item)
            return [Entry(path, self._store, Lake("Iceberg", path, (path,)))]
        found = []
        for match in self._matches(os.path.expanduser(item)):
            within = self._in_folder(match) if self._is_folder(match) else [self._file(match)]
            if any(entry.lake is None and _may_be_part(entry.name) for entry in within):
                self._refuse_inside_lake(match)
            found += within
        unnamed = found == [self._file(item)] and plain_suffix(item) not in KINDS  # a folder?
        if self._store and self._store.refusal and (unnamed or not found):
            raise self._store.refusal
        if not found:
            raise FastcvError(
                f"Found no Parquet, Arrow, CSV, JSON Lines or Excel files in {item}.",
                kind="not_found",
            )
        return found

    def _file(self, path: str) -> Entry:
        return Entry(path, self._store)

    def _matches(self, item: str) -> list[str]:
        if self._store is None and os.path.exists(item):
            return [item]
        if not _WILD.search(item):
            if self._store is None:
                raise FastcvError(f"There is no file or folder {item}.", kind="not_found")
            return [item.rstrip("/")]
        # A bracket that matches nothing as a pattern is likely part of a name.
        found = self._glob(item) or self._glob(item.replace("[", "[[]"))
        fixed = re.split(r"[^/\\]*[*?[]", item)[0]
        return [path for path in sorted(found) if not self._passes_over(fixed, path[len(fixed) :])]

    def _glob(self, pattern: str) -> list[str]:
        if self._store is None:
            return glob.glob(pattern, recursive=True)
        top = re.split(r"/[^/]*[*?[]", pattern)[0]
        if top.endswith(":/"):
            raise FastcvError(f"The bucket of {pattern} cannot be a pattern. Name it in full.")
        return list(self._matching(top, pattern[len(top) :].strip("/").split("/")))

    def _matching(self, path: str, parts: list[str]) -> Iterator[str]:
        if not parts:
            yield path
        elif parts[0] == "**":
            yield from self._matching(path, parts[1:])
            for name in self._names(path):
                yield from self._matching(f"{path}/{name}", parts)
        else:
            for name in self._names(path):
                if fnmatch.fnmatchcase(name, parts[0]):
                    yield from self._matching(f"{path}/{name}", parts[1:])

    def _passes_over(self, folder: str, relative: str) -> bool:
        """Whether a path is hidden or litter. Only litter goes unmentioned."""
        parts = re.split(r"[/\\]", relative)
        if any(map(_LITTER.fullmatch, parts)):
            return True
        hidden = any(part.startswith((".", "_")) and "=" not in part for part in parts)
        if hidden:
            self.skipped.append(folder + relative)
        return hidden

    def _in_folder(self, folder: str) -> list[Entry]:
        """A file of an unknown kind stays in, so that reading it says what is wrong."""
        found = list(self._walk(folder.rstrip("/") or folder))
        doubtful = [e.lake is None and plain_suffix(e.name) in _DOUBTFUL_SUFFIXES for e in found]
        for entry, in_doubt in zip(found, doubtful, strict=True):
            if not (in_doubt or entry.lake or plain_suffix(entry.name) in KINDS):
                raise FastcvError(
                    f"Cannot tell the format of {entry.name}. Convert it, move it out of the "
                    f"folder, or name the files to read with a pattern such as {folder}/**/*.csv."
                )
        return [replace(e, doubtful=True) if d else e for e, d in zip(found, doubtful, strict=True)]

    def _walk(self, folder: str) -> Iterator[Entry]:
        names = self._names(folder)
        if lake := lake_at(folder, self._names, names):
            yield Entry(folder, self._store, lake)
            return
        for name in names:
            path = f"{folder}/{name}"
            if self._passes_over(f"{folder}/", name):
                continue
            if _HIVE_TRANSACTION.fullmatch(name):
                raise unreadable("transactional Hive", folder)
            if self._is_folder(path):
                yield from self._walk(path)
            elif _NOTE.fullmatch(name):
                self.skipped.append(path)
            else:
                yield self._file(path)

    def _refuse_inside_lake(self, path: str) -> None:
        for folder in self._folders_above(path):
            if folder in self._outside_lakes:
                return
            if lake := lake_at(folder, self._names):
                raise FastcvError(
                    f"{path} lies inside the {lake.kind} table {folder}, whose files include "
                    "deleted rows. Give the table's own folder."
                )
            self._outside_lakes.add(folder)

    def _folders_above(self, path: str) -> Iterator[str]:
        path = os.path.realpath(path) if self._store is None else path
        while (parent := os.path.dirname(path)) != path and not parent.endswith(":"):
            yield (path := parent)


def _may_be_part(path: str) -> bool:
    """Whether a file could be one of a lake table's."""
    return KINDS.get(plain_suffix(path)) == "Parquet"
