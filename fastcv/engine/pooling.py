"""Sums over series. Partial tables from any blocks, parts or machines merge into the same whole."""

from collections.abc import Callable, Sequence

import numpy as np
import polars as pl

from fastcv.columns.grouping import group_rows
from fastcv.engine import tables
from fastcv.kernels import statistics
from fastcv.kernels.tiling import OK
from fastcv.runtime import Runtime

SCORERS = "__scorers"  # which models scored the series of a partial row, as text like "1101"
SUM = "__sum"  # the prefix of a column of sums


def _groups(keys: Sequence[pl.Series]) -> tuple[pl.DataFrame, np.ndarray]:
    grouping = group_rows({key.name: key for key in keys}, len(keys[0]), Runtime(1))
    return grouping.keys, grouping.of_rows().astype(np.int64)


def _adder(group: np.ndarray, groups: int) -> Callable[[np.ndarray], np.ndarray]:
    """A function that sums values by these groups."""
    bounds = np.flatnonzero(np.diff(group, prepend=-2, append=-2) != 1)

    def add(values: np.ndarray) -> np.ndarray:
        source, sums = np.ascontiguousarray(values, float), np.zeros(groups)
        job = statistics.Pool(
            source=source, runs=len(bounds) - 1, bounds=bounds, group=group, target=sums
        )
        statistics.pool(job)
        return sums

    return add


def partial(
    ids: Sequence[pl.Series],
    status: np.ndarray,
    series: np.ndarray,
    cell_keys: Sequence[pl.Series],
    sums: dict[str, np.ndarray],
) -> pl.DataFrame:
    """A block's [cell, model] sums by group. `ids` and `status` are by series, `series` by cell."""
    marks = np.ascontiguousarray(status == OK).view(np.uint8) + ord("0")
    scorers = pl.Series(SCORERS, marks.view(f"S{status.shape[1]}").ravel()).cast(pl.String)
    keys, group = _groups([*ids, scorers])
    if len(series) > len(group) or cell_keys:
        cells, group = _groups([pl.Series(SUM, group[series]), *cell_keys])
        keys = keys[cells[SUM]].hstack(cells.drop(SUM))
    add = _adder(group, keys.height)
    return keys.hstack(
        [
            pl.Series(f"{SUM} {name} {model}", add(values[:, model]))
            for name, values in sums.items()
            for model in range(status.shape[1])
        ]
    )


def merge(partials: pl.DataFrame, ids: Sequence[str]) -> tuple[pl.DataFrame, dict[str, np.ndarray]]:
    """The sorted keys, and their [key, model] sums over series that every scoring model scored.

    A model is a scoring one if it scored any series that has the same `ids`.
    """
    marks = partials[SCORERS].cast(pl.Binary).to_numpy().astype("S").view(np.uint8)
    scored = marks.reshape(partials.height, -1) == ord("1")
    family = _groups([partials[n] for n in ids])[1] if ids else np.zeros(partials.height, np.int64)
    scoring = np.column_stack([np.bincount(family, column) > 0 for column in scored.T])
    kept = (scored == scoring[family]).all(axis=1)
    names = [name for name in partials.columns if name != SCORERS and not name.startswith(SUM)]
    keys, group = _groups([partials[name] for name in names]) if names else (pl.DataFrame(), family)
    sums: dict[str, list[np.ndarray]] = {}
    add = _adder(group, keys.height or 1)
    for column in partials:
        if column.name.startswith(SUM):
            values = np.where(kept, column.to_numpy(), 0.0)
            sums.setdefault(column.name.split()[1], []).append(add(values))
    return keys, {name: np.column_stack(columns) for name, columns in sums.items()}


def status_of(n: np.ndarray) -> pl.Series:
    return tables.statuses(np.where(n > 0, OK, tables.TOO_SHORT))
