"""Totals by group. Those of any blocks or machines merge into the same whole."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import polars as pl

from fastcv.columns.grouping import group_rows
from fastcv.jit import Floats, Ints, Struct, kernel
from fastcv.runtime import Runtime

_WORTH_MERGING = 4e6  # bytes of sums that wait
_PART_BYTES = 1e5  # what a part counts for beside its sums, so that small ones do not pile up


def number_groups(keys: Sequence[pl.Series], rows: int) -> tuple[pl.DataFrame, np.ndarray]:
    """The sorted distinct keys, and each row's place among them. Null comes last."""
    if any(key.has_nulls() for key in keys):
        ranks = [key.rank("dense").fill_null(rows + 1) if key.has_nulls() else key for key in keys]
        group = number_groups(ranks, rows)[1]
        return pl.DataFrame(keys)[first_rows(group)], group
    grouping = group_rows({key.name: key for key in keys}, rows, Runtime(1))
    return grouping.keys, grouping.of_rows().astype(np.int64)


def as_keys(columns: Sequence[np.ndarray]) -> list[pl.Series]:
    """Arrays as keys, named by their places."""
    return [pl.Series(str(number), values) for number, values in enumerate(columns)]


def first_rows(group: np.ndarray) -> np.ndarray:
    """Of each group, given the number of each row's."""
    first = np.empty(group.max() + 1, np.int64)
    first[group[::-1]] = np.arange(len(group))[::-1]
    return first


class RowAdding(Struct):
    rows: int
    width: int
    group: Ints
    values: Floats
    totals: Floats


@kernel
def _add_rows(adding: RowAdding) -> None:
    for row in range(adding.rows):
        values = adding.values + row * adding.width
        totals = adding.totals + adding.group[row] * adding.width
        for column in range(adding.width):
            totals[column] += values[column]


def _add_to(totals: np.ndarray, group: np.ndarray, values: np.ndarray) -> None:
    """Add the rows of `values`, in order, to those of their groups."""
    values, width = np.ascontiguousarray(values, float), totals[0].size
    _add_rows(RowAdding(rows=len(group), width=width, group=group, values=values, totals=totals))


def added_by(group: np.ndarray, count: int, values: np.ndarray) -> np.ndarray:
    """The rows of `values`, added in order into `count` groups."""
    _add_to(totals := np.zeros((count, *values.shape[1:])), group, values)
    return totals


@dataclass(frozen=True)
class Sums:
    keys: pl.DataFrame  # a row a group; no columns if there is one group
    totals: dict[Any, np.ndarray]  # each with a row a group

    def __len__(self) -> int:
        return len(next(iter(self.totals.values())))

    def __getitem__(self, name: Hashable) -> np.ndarray:
        return self.totals[name]

    def rows(self, chosen: np.ndarray) -> Self:
        """Those at these places."""
        keys = self.keys[chosen] if self.keys.width else self.keys
        return type(self)(keys, {name: values[chosen] for name, values in self.totals.items()})

    def columns(self, chosen: Sequence[int]) -> Self:
        return type(self)(self.keys, {name: v[:, chosen] for name, v in self.totals.items()})

    def by(self, names: Sequence[str]) -> Self:
        """Added up by some of the keys, in the order of the rows, and sorted."""
        return self.added([replace(self, keys=pl.DataFrame([self.keys[name] for name in names]))])

    @classmethod
    def added(cls, parts: Sequence[Self]) -> Self:
        """By all of the keys."""
        keys = pl.concat([part.keys for part in parts], how="vertical_relaxed")
        keys, group = number_groups(keys.get_columns(), sum(map(len, parts)))
        groups = np.split(group, np.cumsum([len(part) for part in parts]))
        totals = {n: np.zeros((keys.height or 1, *v.shape[1:])) for n, v in parts[0].totals.items()}
        for part, own in zip(parts, groups, strict=False):
            for name, total in totals.items():
                _add_to(total, own, part[name])
        return cls(keys, totals)

    @property
    def bytes(self) -> int:
        return sum(values.nbytes for values in self.totals.values())


def merge(pieces: Iterable[dict[Any, Sums]]) -> dict[Any, Sums]:
    """Add up the sums of each label as they come. Those that wait never outweigh the rest."""
    held: dict[Any, list[Sums]] = {}
    for piece in pieces:
        for label, sums in piece.items():
            parts = held.setdefault(label, [])
            parts.append(sums)
            waiting = sum(part.bytes + _PART_BYTES for part in parts[1:])
            if waiting >= max(parts[0].bytes, _WORTH_MERGING):
                parts[:] = [Sums.added(parts)]
    return {label: Sums.added(parts) for label, parts in held.items()}
