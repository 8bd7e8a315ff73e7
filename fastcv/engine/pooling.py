"""Adding the cells of many series into groups, such that the models' rows compare."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import polars as pl

from fastcv.engine.cell_groups import CellGroups
from fastcv.engine.scorer import BlockScorer
from fastcv.engine.sums import Sums, number_groups
from fastcv.engine.traversal import OK
from fastcv.jit import Floats, Ints, Struct, kernel
from fastcv.jit.vectors import LANES, load, store, where
from fastcv.metrics.point import N
from fastcv.metrics.runs import Cells

SERIES = "series"  # among the totals: how many series have an error in the group
Scorers = tuple[bool, ...]  # which models scored a series


class PooledSum(Struct):
    cells: Floats
    groups: Floats  # [model, group]


class Pool(Struct):
    first_stretch: Ints  # these four are as in `CellGroups`
    cell: Ints
    size: Ints
    group: Ints
    group_count: int
    needs_all_models: bool  # to have scored a series
    sums: list[PooledSum]
    sum_count: int
    series: PooledSum  # counts the cells that have errors


@kernel
def _pool(cells: Cells, pool: Pool) -> None:
    if pool.needs_all_models and not cells.all_scored:
        return
    number, stride = cells.series.number, cells.cell_stride
    for stretch in range(pool.first_stretch[number], pool.first_stretch[number + 1]):
        size = pool.size[stretch]
        whole = size - size % LANES if stride == 1 else 0  # what vectors can take
        for model in range(cells.models):
            source = model * cells.model_stride + pool.cell[stretch] * stride
            target = model * pool.group_count + pool.group[stretch]
            for one in range(pool.sum_count):
                own, pooled = pool.sums[one].cells + source, pool.sums[one].groups + target
                for k in range(0, whole, LANES):
                    store(pooled, k, load(pooled, k) + load(own, k))
                k = whole
                while k < size:
                    pooled[k], k = pooled[k] + own[k * stride], k + 1
            if pool.series:
                n, series = pool.series.cells + source, pool.series.groups + target
                for k in range(0, whole, LANES):
                    store(series, k, load(series, k) + where(load(n, k) > 0.0, 1.0, 0.0))
                k = whole
                while k < size:
                    series[k], k = series[k] + (n[k * stride] > 0.0), k + 1


class Pooler:
    """Takes sums away from a scorer, added up by group. `wanted` has the cells of each."""

    def __init__(
        self,
        scorer: BlockScorer,
        wanted: Mapping[Any, np.ndarray],
        groups: CellGroups,
        *,
        count_series: bool,
    ) -> None:
        self._keys, self._names = groups.keys, [*wanted, *[SERIES] * count_series]
        self._shown_models = scorer.shown_models
        self._table = np.zeros((len(self._names), len(scorer.models), groups.keys.height or 1))
        sums = [
            PooledSum(cells=cells, groups=pooled)
            for cells, pooled in zip([*wanted.values(), scorer.sums[N]], self._table, strict=False)
        ]
        state = Pool(
            first_stretch=groups.first_stretch,
            cell=groups.cell,
            size=groups.size,
            group=groups.group,
            group_count=self._table.shape[2],
            needs_all_models=scorer.table is None or scorer.cutoffs.in_sample,
            sums=sums,
            sum_count=len(wanted),
            series=sums[-1] if count_series else None,
        )
        self.needs_all_models, self.taker = state.needs_all_models, _pool.bound(state)

    def take(self) -> Sums:
        """What has been added since the last time, as [group, model]."""
        shown = self._table[:, : self._shown_models].transpose(0, 2, 1).copy()
        totals = dict(zip(self._names, shown, strict=True))
        self._table.fill(0.0)
        return Sums(self._keys, totals)


def pool_by_scorers(scorer: BlockScorer, pooler: Pooler) -> tuple[dict[Scorers, Sums], np.ndarray]:
    """The sums of the series that each set of models scored, and the statuses.

    As a rule all models score every series. Any others are scored again, a set at a time.
    """
    status = scorer.run(pooler.taker)
    found = {(True,) * status.shape[1]: pooler.take()}
    if not (pooler.needs_all_models and np.count_nonzero(status)):
        return found, status
    scored = status == OK
    for scorers in np.unique(scored[scored.any(axis=1) & ~scored.all(axis=1)], axis=0):
        scorer.run(pooler.taker, enabled=scored & (scored == scorers).all(axis=1, keepdims=True))
        found[tuple(scorers.tolist())] = pooler.take()
    return found, status


def comparable(by_scorers: dict[Scorers, Sums], labels: Sequence[str]) -> Sums:
    """The sums of the series scored by every model that scored any with the same `labels`."""
    parts = list(by_scorers.values())
    if len(parts) == 1:
        return parts[0]
    sizes = [len(part) for part in parts]
    columns = [pl.concat([part.keys[name] for part in parts]) for name in labels]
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
