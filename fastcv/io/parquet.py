"""Parquet files on the disk. Neighbours that are alike are read together, by one query.

A lake has a small file for each day, and a query for each would cost more than its rows.
"""

import itertools
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from fastcv.columns.stretches import bounds_of, edges_of
from fastcv.io.paths import File, partitions_of
from fastcv.io.raw import reading


@dataclass(frozen=True)
class ParquetFiles:
    """Files with the same columns, and the same keys in the names of their folders."""

    files: Sequence[File]
    schema: pl.Schema
    bounds: np.ndarray  # of each file's rows

    @property
    def name(self) -> str:
        return self.files[0].name

    @property
    def size(self) -> int:
        return sum(file.size for file in self.files)

    def frames(self, fields: list[pl.Expr], rows: int | None) -> Iterator[pl.DataFrame]:
        """All rows in order: whole files, up to so many rows; or slices of a larger one."""
        sizes = np.diff(self.bounds)
        for low, high in itertools.pairwise(edges_of(sizes, rows or np.inf)):
            files, count = self.files[low:high], int(sizes[low:high].sum())
            query = _scan(files).select(fields)
            if rows is None or count <= rows:
                yield _collected(query, files)
            else:  # slices skip what lies outside them, and unlike batches they read nothing ahead
                for start in range(0, count, rows):
                    yield _collected(query.slice(start, rows), files)

    def where(self, row: int) -> str:
        file = int(self.bounds.searchsorted(row, side="right")) - 1
        return f"row {row - self.bounds[file] + 1:,} of {self.files[file].name}"


def is_plain_parquet(part: object) -> bool:
    if not isinstance(part, File) or part.data is not None:
        return False
    with reading(part.name):
        return part.start.startswith(b"PAR1")


def alike_together(files: Sequence[File]) -> Iterator[ParquetFiles]:
    scans, outlines = [_scan([file]) for file in files], []
    for file, scan in zip(files, scans, strict=True):
        with reading(file.name):
            outlines.append((scan.collect_schema(), list(partitions_of(file.name))))
    count = pl.len()
    with reading(files[0].name):
        sizes = [found.item() for found in pl.collect_all(scan.select(count) for scan in scans)]
    low = 0
    for (schema, _), alike in itertools.groupby(outlines):
        high = low + len(list(alike))
        yield ParquetFiles(files[low:high], schema, bounds_of(np.array(sizes[low:high])))
        low = high


def _scan(files: Sequence[File]) -> pl.LazyFrame:
    paths = [os.path.abspath(file.name) for file in files]
    return pl.scan_parquet(paths, glob=False, hive_partitioning=False)


def _collected(query: pl.LazyFrame, files: Sequence[File]) -> pl.DataFrame:
    with reading(files[0].name):
        try:
            return query.collect()
        except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError):
            for file in files[1:]:  # the error does not say which is at fault
                with reading(file.name):
                    _scan([file]).collect()
            raise
