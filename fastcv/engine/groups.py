"""`by`: what a result has a row for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from fastcv.columns.names import safe
from fastcv.engine.scoring import BlockScorer
from fastcv.errors import FastcvError
from fastcv.forecasts import CUTOFF, LEAD

TIME_KEYS = (LEAD, CUTOFF)


@dataclass(frozen=True)
class Groups:
    ids: tuple[str, ...]  # in the panel's order
    times: tuple[str, ...]  # in the user's
    pool_series: bool

    @classmethod
    def parse(
        cls, by: str | Sequence[str] | None, ids: Sequence[str], times: Sequence[str] = TIME_KEYS
    ) -> Self:
        keys = [safe(str(key)) for key in ([by] if isinstance(by, str) else by or ())]
        for key in keys:
            if key not in (valid := ("series", *times, *ids)):
                raise FastcvError(
                    f"by cannot be {key!r}. Choose any of {', '.join(map(repr, valid))}, "
                    "or [] for the panel."
                )
        every = "series" in keys and "series" not in ids
        chosen = tuple(name for name in ids if every or name in keys)
        pool_series = len(chosen) < len(ids) or not (ids or every)
        return cls(chosen, tuple(dict.fromkeys(key for key in keys if key in times)), pool_series)

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.ids, *self.times)

    def of_cells(self, scorer: BlockScorer) -> tuple[np.ndarray, list[pl.Series]]:
        """Each cell's series, and its columns of `times`. In sample, the lead is 0."""
        block, (series, cutoff, lead) = scorer.block, scorer.cell_keys()
        if scorer.cutoffs.in_sample:
            cutoff, lead = block.length - 1, 0 * series
        columns = [
            (pl.Series(lead) if name == LEAD else block.times(series, cutoff)).alias(name)
            for name in self.times
        ]
        return series, columns


def rows_to_show(
    family: np.ndarray, times: list[pl.Series], n: np.ndarray
) -> tuple[np.ndarray | slice, list[pl.Series]]:
    """The rows where any model has an error, in order, and their times.

    A family, which is the rows that have the same ids, keeps one with null times if it has none.
    """
    if not times or (len(times) == 1 and n.all()):
        return slice(None), times
    scored = n.max(axis=1) > 0
    opens = np.diff(family, prepend=-1) > 0
    kept = np.flatnonzero(scored | (opens & (np.bincount(family, scored) == 0)[family]))
    if len(times) > 1:
        later_keys = [column.to_physical().to_numpy()[kept] for column in reversed(times)]
        kept = kept[np.lexsort([*later_keys, family[kept]])]
    unscored = np.flatnonzero(~scored[kept])
    return kept, [column.gather(kept).scatter(unscored, None) for column in times]


def families(keys: pl.DataFrame, ids: Sequence[str], rows: int) -> np.ndarray:
    """For sorted keys, a number that rises whenever the ids change."""
    if not ids:
        return np.zeros(rows, np.int64)
    return (
        keys.select(pl.struct(keys[name] for name in ids).rle_id())
        .to_series()
        .to_numpy()
        .astype(int)
    )
