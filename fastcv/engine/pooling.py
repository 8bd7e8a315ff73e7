"""Adding the cells of many series into groups, such that the models' rows compare."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fastcv.engine.scoring import BlockScorer
from fastcv.engine.sums import Sums, number_groups
from fastcv.engine.traversal import OK
from fastcv.jit import Floats, Ints, Struct, kernel
from fastcv.metrics.base import Sum
from fastcv.metrics.point import N
from fastcv.metrics.runs import Cells

SERIES = "series"  # among the totals: how many series have an error in the group
Scorers = tuple[bool, ...]  # which models scored a series


class PooledSum(Struct):
    cells: Floats
    groups: Floats  # [model, group]


class Pool(Struct):
    group: Ints  # of each cell of the block
    group_count: int
    sums: list[PooledSum]
    sum_count: int
    series: PooledSum


@kernel
def _pool(cells: Cells, pool: Pool) -> None:
    """Add a series that all its models scored. Its cutoffs mostly have consecutive groups."""
    group, stride, start = pool.group + cells.earlier, cells.cell_stride, 0
    while cells.all_scored and start < cells.count:
        size = 1
        while start + size < cells.count and group[start + size] == group[start] + size:
            size += 1
        for model in range(cells.models):
            source = model * cells.model_stride + start * stride
            target = model * pool.group_count + group[start]
            for number in range(pool.sum_count):
                own, pooled = pool.sums[number].cells + source, pool.sums[number].groups + target
                for k in range(size):
                    pooled[k] += own[k * stride]
            n, series = pool.series.cells + source, pool.series.groups + target
            for k in range(size):
                series[k] += 1.0 if n[k * stride] > 0.0 else 0.0
        start += size


class Pooler:
    """Takes sums away from a scorer, added up by `keys`, which have a row for each cell."""

    def __init__(
        self, scorer: BlockScorer, wanted: Sequence[Sum], keys: Sequence[pl.Series]
    ) -> None:
        self._keys, group = number_groups(keys, int(scorer.first_cell[-1]))
        groups = self._keys.height or 1
        self._names = [*wanted, SERIES]
        self._table = np.zeros((len(self._names), len(scorer.models), groups))
        *sums, series = (
            PooledSum(cells=scorer.sums[one], groups=pooled)
            for one, pooled in zip([*wanted, N], self._table, strict=True)
        )
        state = Pool(group=group, group_count=groups, sums=sums, sum_count=len(sums), series=series)
        self.taker = _pool.bound(state)

    def take(self) -> Sums:
        """What has been added since the last time, as [group, model]."""
        totals = dict(zip(self._names, self._table.transpose(0, 2, 1).copy(), strict=True))
        self._table.fill(0.0)
        return Sums(self._keys, totals)


def pool_by_scorers(scorer: BlockScorer, pooler: Pooler) -> tuple[dict[Scorers, Sums], np.ndarray]:
    """The sums of the series that each set of models scored, and the statuses.

    As a rule all models score every series. Any others are scored again, a set at a time.
    """
    status = scorer.run(pooler.taker)
    found = {(True,) * status.shape[1]: pooler.take()}
    scored = status == OK
    for scorers in np.unique(scored[scored.any(axis=1) & ~scored.all(axis=1)], axis=0):
        scorer.run(pooler.taker, enabled=scored & (scored == scorers).all(axis=1, keepdims=True))
        found[tuple(scorers.tolist())] = pooler.take()
    return found, status


def comparable(by_scorers: dict[Scorers, Sums], ids: Sequence[str]) -> Sums:
    """The sums of the series scored by every model that scored any with the same `ids`."""
    parts = list(by_scorers.values())
    if len(parts) == 1:
        return parts[0]
    sizes = [len(part) for part in parts]
    columns = [pl.concat([part.keys[name] for part in parts]) for name in ids]
    family = number_groups(columns, sum(sizes))[1]
    scorers = np.repeat(np.array(list(by_scorers)), sizes, axis=0)
    occupied = np.concatenate([part[SERIES].any(axis=1) for part in parts])
    scoring = np.column_stack([np.bincount(family, model & occupied) > 0 for model in scorers.T])
    kept = np.split((scorers == scoring[family]).all(axis=1), np.cumsum(sizes)[:-1])
    return Sums.added(
        [
            Sums(part.keys, {n: np.where(own[:, None], v, 0.0) for n, v in part.totals.items()})
            for part, own in zip(parts, kept, strict=True)
        ]
    )
