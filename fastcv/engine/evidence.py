"""Gathering from a block what verdicts rest on: each model's losses by series, and by cutoff."""

import functools
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from fastcv.columns.stretches import bounds_of, owners
from fastcv.engine import time_test
from fastcv.engine.cell_groups import cell_groups
from fastcv.engine.finishing import Finisher
from fastcv.engine.groups import Groups
from fastcv.engine.moments import PRODUCTS, SPARSE, SQUARES, moments
from fastcv.engine.pooling import SERIES, Pooler
from fastcv.engine.scorer import BlockScorer
from fastcv.engine.sums import Sums
from fastcv.engine.time_test import OverTime
from fastcv.engine.user_models import lacking_rows, same_rows
from fastcv.forecasts import CUTOFF, LEAD
from fastcv.jit import Floats, Ints, Struct, kernel
from fastcv.jit.buffers import empty
from fastcv.metrics.base import Metric
from fastcv.metrics.point import ZEROS, N
from fastcv.metrics.runs import Cells, total_of

MISSING = "missing"  # among the totals: rows of the table that a model left null or infinite


@dataclass(frozen=True)
class Match:
    """Some models on the rows that they share. Both lists have model numbers.

    Where each of the user's models has a match of its own, it is the last of the judged.
    """

    judged: tuple[int, ...]
    rivals: tuple[int, ...]  # the best of these is the benchmark

    @property
    def members(self) -> list[int]:
        """The columns of the match's totals, in order."""
        return list(dict.fromkeys([*self.judged, *self.rivals]))

    @property
    def places(self) -> tuple[list[int], list[int]]:
        """Of the judged and of the rivals, among the members."""
        return list(range(len(self.judged))), list(map(self.members.index, self.rivals))


@dataclass(frozen=True)
class Evidence:
    """Of one match in one block. A unit is a series, or its part of a group that is by time."""

    totals: dict[Any, np.ndarray]  # each [unit, member]
    status: np.ndarray  # [series, member]
    over_time: OverTime | None = None  # of each unit, where series are not pooled
    by_cutoff: Sums | None = None  # of each group, where they are


@dataclass(frozen=True)
class PooledEvidence:
    """In the place of `Evidence`, where units are too many to be worth holding."""

    sums: Sums
    status: np.ndarray


class Units:
    def __init__(self, scorer: BlockScorer, groups: Groups) -> None:
        self.span_cutoffs = groups.span_cutoffs  # or else each cell is a unit
        self._scorer, self._groups = scorer, groups
        if self.span_cutoffs:
            sizes = np.diff(scorer.first_cell) // np.maximum(scorer.cutoffs.count, 1)
            self.first = bounds_of(
                sizes if scorer.scoring.by_cutoff else np.diff(scorer.first_cell)
            )
        else:
            self.first = scorer.first_cell

    def __len__(self) -> int:
        return int(self.first[-1])

    @functools.cached_property
    def series(self) -> np.ndarray:
        return owners(np.diff(self.first))

    def leads(self) -> np.ndarray:
        """The furthest of each unit that spans cutoffs."""
        cutoffs = self._scorer.cutoffs
        by_lead = self._scorer.scoring.by_lead and not cutoffs.total
        own = np.arange(len(self)) - self.first[self.series]
        return cutoffs.lead_at(self.series, own if by_lead else cutoffs.lead_count[self.series] - 1)

    def times(self) -> list[pl.Series]:
        if not self._groups.times:
            return []
        if self.span_cutoffs:
            return [pl.Series(LEAD, self.leads())]
        return self._groups.of_cells(self._scorer)[1]

    def of_rows(self, rows: np.ndarray) -> np.ndarray:
        """The unit of each of these rows of the user's table."""
        scorer, table = self._scorer, self._scorer.table
        assert table is not None
        series = np.searchsorted(table.bounds, rows, side="right") - 1
        place = table.lead[rows] if scorer.scoring.by_lead else 0
        if scorer.scoring.by_target:
            place = table.target[rows] - scorer.first_cell_target[series]
        elif not self.span_cutoffs:
            place = place * scorer.cutoffs.count[series] + table.cutoff[rows]
        return self.first[series] + place


class UnitSum(Struct):
    cells: Floats
    units: Floats  # [unit, model]


class UnitSums(Struct):
    first_unit: Ints
    sums: list[UnitSum]
    sum_count: int


@kernel
def _add_up_cutoffs(cells: Cells, state: UnitSums) -> None:
    first = state.first_unit[cells.series.number]
    units = state.first_unit[cells.series.number + 1] - first
    size = cells.count // units
    for number in range(state.sum_count):
        one = state.sums[number]
        for model in range(cells.models):
            for unit in range(units):
                row = one.cells + (model * cells.model_stride + unit * size * cells.cell_stride)
                one.units[(first + unit) * cells.models + model] = total_of(row, size)


def gather_evidence(
    scorer: BlockScorer,
    matches: Sequence[Match],
    groups: Groups,
    units: Units,
    metrics: Sequence[Metric],
    choice: np.ndarray,
) -> list[Evidence]:
    """`choice` says which of `metrics` judges each series, if they are not pooled."""
    found: dict[Match, Evidence] = {}
    for together in _on_the_same_rows(scorer, matches):
        found.update(_run(scorer, together, groups, units, metrics, choice))
    return [found[match] for match in matches]


def pool_evidence(
    scorer: BlockScorer,
    matches: Sequence[Match],
    groups: Groups,
    metrics: Sequence[Metric],
    sparse: np.ndarray,
) -> list[PooledEvidence]:
    """For pools whose units are cells, and which are not asked who won each."""
    cells, units, found = cell_groups(scorer, groups), Units(scorer, groups), {}
    plain = [N, ZEROS, *(one for metric in metrics for one in metric.sums)]
    for together in _on_the_same_rows(scorer, matches):
        judged = [model for match in together for model in match.judged]
        multiply, derived = moments(scorer, metrics, judged, sparse)
        wanted = {**{one: scorer.sums[one] for one in plain}, **derived}
        pooler = Pooler(scorer, wanted, cells, count_series=True)
        status = scorer.run(multiply, pooler.taker, enabled=_enabled(scorer, together))
        pooled = pooler.take()
        for match in together:
            own = {name: pooled[name][:, match.members] for name in [*plain, SERIES]}
            own[SPARSE] = pooled[SPARSE][:, match.members[0]]
            own[MISSING] = _missing(
                scorer, match, lambda r: cells.of(units.of_rows(r)), len(pooled)
            )
            for metric in metrics:
                own[SQUARES, metric] = pooled[SQUARES, metric][:, match.members]
                products = [
                    pooled[PRODUCTS, metric, j][:, list(match.rivals)] for j in match.judged
                ]
                own[PRODUCTS, metric] = np.stack(products, axis=1)
            found[match] = PooledEvidence(Sums(pooled.keys, own), status[:, match.members])
    return [found[match] for match in matches]


def _enabled(scorer: BlockScorer, matches: Sequence[Match]) -> np.ndarray:
    enabled = np.zeros((len(scorer.block), scorer.shown_models), bool)
    enabled[:, [model for match in matches for model in match.members]] = True
    return enabled


def _on_the_same_rows(scorer: BlockScorer, matches: Sequence[Match]) -> Iterator[list[Match]]:
    """Matches whose user's models forecast the same rows can share one run of the benchmarks."""
    left = list(matches)
    while left:
        first, *others = left
        alike = [
            m for m in others if same_rows(*(scorer.supplied[x.judged[-1]] for x in (first, m)))
        ]
        yield [first, *alike]
        left = [match for match in others if match not in alike]


def _run(
    scorer: BlockScorer,
    matches: Sequence[Match],
    groups: Groups,
    units: Units,
    metrics: Sequence[Metric],
    choice: np.ndarray,
) -> Iterator[tuple[Match, Evidence]]:
    wanted, models = scorer.scoring.sums, len(scorer.models)
    over_time: dict[Match, OverTime] = {}
    pooler = finisher = None
    if units.span_cutoffs:
        totals: dict[Any, np.ndarray] = {one: empty((len(units), models)) for one in wanted}
        sums = [UnitSum(cells=scorer.sums[one], units=totals[one]) for one in wanted]
        state = UnitSums(first_unit=units.first, sums=sums, sum_count=len(sums))
        takers = [_add_up_cutoffs.bound(state)]
    else:
        finisher = Finisher(scorer, wanted)
        takers = [finisher.taker]
    if units.span_cutoffs and scorer.scoring.by_cutoff and groups.pool_series:
        by_cutoff = cell_groups(scorer, replace(groups, times=(*groups.times, CUTOFF)))
        losses_and_n = {one: scorer.sums[one] for one in (N, *(m.total for m in metrics))}
        pooler = Pooler(scorer, losses_and_n, by_cutoff, count_series=False)
        takers.append(pooler.taker)
    elif units.span_cutoffs and scorer.scoring.by_cutoff:
        losses = [(scorer.sums[metric.total], metric.power) for metric in metrics]
        for match in matches:
            test, over_time[match] = time_test.new_time_test(
                scorer.sums[N],
                losses,
                choice,
                (match.judged, match.rivals),
                units.first,
                int(scorer.cutoffs.count.max()),
            )
            test.by_lead = scorer.scoring.by_lead and not scorer.cutoffs.total
            takers.append(time_test.of_series.bound(test))
    status = scorer.run(*takers, enabled=_enabled(scorer, matches))
    totals = finisher.scores() if finisher else totals
    pooled = pooler.take() if pooler else None
    for match in matches:
        own = {key: values[:, match.members] for key, values in totals.items()}
        own[MISSING] = _missing(scorer, match, units.of_rows, len(units))
        by_member = pooled.columns(match.members) if pooled is not None else None
        yield match, Evidence(own, status[:, match.members], over_time.get(match), by_member)


def _missing(
    scorer: BlockScorer, match: Match, place_of: Callable[[np.ndarray], np.ndarray], count: int
) -> np.ndarray:
    """[place, member]: the rows of the table that each left null or infinite."""
    missing = np.zeros((count, len(match.members)))
    for column, model in enumerate(match.members):
        if model < len(scorer.supplied) and len(rows := lacking_rows(scorer.supplied[model])):
            missing[:, column] = np.bincount(place_of(rows), minlength=count)
    return missing
