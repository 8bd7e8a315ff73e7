"""Lake tables: folders with a log of which files count. The others hold deleted rows."""

import os
import re
from collections.abc import Callable, Container
from dataclasses import dataclass
from typing import Any

import polars as pl

from fastcv.errors import FastcvError, require
from fastcv.io.storage_options import for_iceberg
from fastcv.io.urls import ObjectStore

ICEBERG_VERSION = r"v?(\d+)\b.*\.metadata\.json(\.gz)?"
# A folder in a table's own, and the name of a file in it, that show what kind of table it is.
_MARKS = {
    "Delta": ("_delta_log", r".+"),
    "Iceberg": ("metadata", ICEBERG_VERSION),
    "Hudi": (".hoodie", r".+"),
    "Paimon": ("snapshot", r"snapshot-\d+"),
}

Names = Callable[[str], list[str]]  # of what lies in a folder


@dataclass(frozen=True)
class Lake:
    kind: str
    name: str  # its folder, or the file of one version of an Iceberg table
    versions: tuple[str, ...] = ()  # Iceberg's metadata files


def lake_at(folder: str, names: Names, within: Container[str] | None = None) -> Lake | None:
    """`within` has the folder's own names, if they are known."""
    for kind, (inner, mark) in _MARKS.items():
        if within is not None and inner not in within:
            continue
        if found := [name for name in names(f"{folder}/{inner}") if re.fullmatch(mark, name)]:
            return Lake(kind, folder, tuple(f"{folder}/{inner}/{name}" for name in found))
    return None


def unreadable(kind: str, folder: str) -> FastcvError:
    return FastcvError(
        f"{folder} is a {kind} table, whose files include deleted rows. Read it with Spark and "
        "pass the frame, or export it to Parquet."
    )


def scan(lake: Lake, store: ObjectStore | None) -> pl.LazyFrame:
    """The present rows. Every run of the query sees the same version."""
    if lake.kind == "Iceberg":
        return _scan_iceberg(lake, store)
    if lake.kind != "Delta":
        raise unreadable(lake.kind, lake.name)
    require("deltalake", "delta")
    if store is None:
        return pl.scan_delta(os.path.abspath(lake.name))
    return pl.scan_delta(lake.name, storage_options=store.options)


def _scan_iceberg(lake: Lake, store: ObjectStore | None) -> pl.LazyFrame:
    require("pyiceberg", "iceberg")
    from pyiceberg.catalog.noop import NoopCatalog
    from pyiceberg.io import load_file_io
    from pyiceberg.table import StaticTable
    from pyiceberg.table.metadata import TableMetadataUtil

    options = None if store is None else store.options

    def read(path: str) -> Any:
        lines = pl.scan_lines(path, glob=False, storage_options=options).collect()
        return TableMetadataUtil.parse_raw("\n".join(lines.to_series()))

    path, metadata = _present_version(lake, read)
    location = os.path.abspath(path) if store is None else path
    properties = {} if store is None else for_iceberg(store.options, store.cloud)
    files = load_file_io(properties, location)
    table = StaticTable(("fastcv", location), metadata, location, files, NoopCatalog("fastcv"))
    return pl.scan_iceberg(table, storage_options=options)


def _present_version(lake: Lake, read: Callable[[str], Any]) -> tuple[str, Any]:
    """The highest, unless a commit failed or the table was made anew: only its catalog knows."""
    by_number: dict[int, list[str]] = {}
    for path in lake.versions:
        numbered = re.fullmatch(ICEBERG_VERSION, os.path.basename(path))
        by_number.setdefault(int(numbered[1]) if numbered else 0, []).append(path)
    latest, *rivals = by_number[max(by_number)]
    metadata = read(latest)
    firsts = [path for path in by_number[min(by_number)] if path != latest]
    rivals += [path for path in firsts if read(path).table_uuid != metadata.table_uuid]
    if rivals:
        raise FastcvError(
            f"Cannot tell the present version of the Iceberg table {lake.name}: "
            f"{os.path.basename(latest)} and {os.path.basename(rivals[0])} are of different "
            "histories. Give the path of the metadata file that its catalog names."
        )
    return latest, metadata
