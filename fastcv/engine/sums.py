"""Totals by group. Those of any blocks or machines merge into the same whole."""

from collections.abc import Hashable, Iterable, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
import polars as pl

from fastcv.columns.grouping import group_rows
from fastcv.runtime import Runtime


def number_groups(keys: Sequence[pl.Series], rows: int) -> tuple[pl.DataFrame, np.ndarray]:
    """The sorted distinct keys, and each row's place among them. No key may be null."""
    grouping = group_rows({key.name: key for key in keys}, rows, Runtime(1))
    return grouping.keys, grouping.of_rows().astype(np.int64)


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
        keys, group = number_groups([self.keys[name] for name in names], len(self))
        order = np.argsort(group, kind="stable")
        starts = np.flatnonzero(np.diff(group[order], prepend=-1))
        totals = {
            name: np.add.reduceat(values[order], starts, dtype=float)
            for name, values in self.totals.items()
        }
        return type(self)(keys, totals)

    @classmethod
    def added(cls, parts: Sequence[Self]) -> Self:
        keys = pl.concat([part.keys for part in parts], how="vertical_relaxed")
        totals = {name: np.concatenate([p[name] for p in parts]) for name in parts[0].totals}
        return cls(keys, totals).by(keys.columns)


def merge(pieces: Iterable[dict[Any, Sums]]) -> dict[Any, Sums]:
    """Add up the sums of each label as they come, so that few are held at once."""
    held: dict[Any, list[Sums]] = {}
    for piece in pieces:
        for label, sums in piece.items():
            merged, *waiting = parts = held[label] = [*held.get(label, []), sums]
            if len(waiting) >= 16 and sum(map(len, waiting)) >= len(merged):
                held[label] = [Sums.added(parts)]
    return {label: Sums.added(parts) for label, parts in held.items()}
