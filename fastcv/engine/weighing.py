"""`weigh_by`: a pooled metric as the weighted mean of each series' own.

That mean is one more quotient of two sums, which are filled once a series has been scored. From
there on it is pooled, finished and tested like any other metric.
"""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

import numpy as np

from fastcv.engine.quotients import Quotient, quotient_at, quotient_of
from fastcv.errors import FastcvError
from fastcv.io.frames import as_numbers
from fastcv.jit import Bound, Floats, Struct, helper, kernel
from fastcv.jit.vectors import LANES, load, splat, store, where
from fastcv.metrics.base import Loss, Metric, Sum
from fastcv.metrics.point import N
from fastcv.metrics.relative import VOLUME
from fastcv.metrics.runs import Cells, total_of
from fastcv.panel.block import Block


@dataclass(frozen=True)
class Weighed(Loss):
    metric: Metric

    derived = True


def weighed(metric: Metric) -> Metric:
    total, weight = Sum(Weighed(metric), "total"), Sum(Weighed(metric), "weight")
    return Metric(metric.name, total, weight, ideal=metric.ideal)


def weight_attribute(weigh_by: str, attributes: Collection[str]) -> str | None:
    """None for the volume."""
    if weigh_by in list(attributes):
        return weigh_by
    if weigh_by != "volume":
        raise FastcvError(
            f"weigh_by cannot be {weigh_by!r}. Choose from "
            f"{', '.join(map(repr, ['volume', *attributes]))}, or give a column of numbers as "
            "attributes= of Panel.",
            options=("attributes",),
        )
    return None


def weights_of(block: Block, attribute: str) -> np.ndarray:
    """NaN where a series has none."""
    (column,) = block.labels([attribute])
    weights = as_numbers(column, block.format).cast(float).to_numpy()
    if len(wrong := weights[(weights < 0) | (weights == np.inf)]):
        raise FastcvError(
            f"Weights must be finite and not negative, but {attribute!r} holds {wrong[0]:g}.",
            options=("weigh_by",),
        )
    return weights


class WeighedMetric(Struct):
    own: Quotient  # its `out` takes the weight times the metric
    weight: Floats  # 0 where the metric is undefined


class Weigher(Struct):
    metrics: list[WeighedMetric]
    count: int
    n: Floats
    volume: Floats  # the weights of the cells, unless there are `weights`
    weights: Floats  # of the series


@dataclass(frozen=True)
class Weighing:
    attribute: str | None  # or else by the absolute actuals that are scored
    metrics: tuple[Metric, ...]  # each series' own
    over_cutoffs: bool  # cells are by cutoff, but a series' own metric is of them all

    @property
    def sums(self) -> list[Sum]:
        own = [one for metric in self.metrics for one in metric.sums]
        return own if self.attribute else [*own, VOLUME]

    def kernel(self, block: Block, sums: Mapping[Sum, np.ndarray]) -> Bound:
        pairs = [(metric, weighed(metric)) for metric in self.metrics]
        state = Weigher(
            metrics=[
                WeighedMetric(own=quotient_of(own, sums, sums[new.total]), weight=sums[new.count])
                for own, new in pairs
            ],
            count=len(pairs),
            n=sums[N],
            volume=None if self.attribute else sums[VOLUME],
            weights=np.nan_to_num(weights_of(block, self.attribute)) if self.attribute else None,
        )
        return (_weigh_over_cutoffs if self.over_cutoffs else _weigh_cells).bound(state)


@kernel
def _weigh_cells(cells: Cells, weigher: Weigher) -> None:
    weight = splat(weigher.weights[cells.series.number] if weigher.weights else 0.0)
    for cell in range(0, cells.size, LANES):
        if weigher.volume:
            weight = load(weigher.volume, cell)
        for number in range(weigher.count):
            metric = weigher.metrics[number]
            value = quotient_at(metric.own, cell)
            defined = abs(value) < np.inf
            store(metric.own.out, cell, where(defined, weight * value, 0.0))
            store(metric.weight, cell, where(defined, weight, 0.0))


@helper
def _share_out(metric: WeighedMetric, n: Floats, first: int, size: int, weight: float) -> None:
    """Give each cutoff the part that it has in the metric, so that a test over time can be made."""
    own, errors = metric.own, total_of(n + first, size)
    whole, count = total_of(own.total + first, size), total_of(own.count + first, size)
    if own.left_out:
        count -= total_of(own.left_out + first, size)
    value = whole / count * own.factor
    value, by_loss = (np.sqrt(value), 0.5) if own.rooted else (value, 1.0)
    if not abs(value) < np.inf:
        return
    # A root moves half as much as its sum, so the other half is spread evenly.
    per_loss = weight * value * by_loss / whole if whole else 0.0
    per_error, even = weight / errors, value * (1.0 - by_loss)
    for cell in range(first, first + size):
        metric.weight[cell] = n[cell] * per_error
        own.out[cell] = own.total[cell] * per_loss + metric.weight[cell] * even


@kernel
def _weigh_over_cutoffs(cells: Cells, weigher: Weigher) -> None:
    size = max(cells.series.cutoff_count, 1)
    for first in range(0, cells.size, size):
        if weigher.volume:
            weight = total_of(weigher.volume + first, size)
        else:
            weight = weigher.weights[cells.series.number]
        for number in range(weigher.count):
            _share_out(weigher.metrics[number], weigher.n, first, size, weight)
