"""The metrics of one quantile: its loss, and how many actuals are below it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import ClassVar

import numpy as np

from fastcv.jit import Floats, Kernel, Struct, inline, kernel
from fastcv.jit.vectors import LANES, Vec, known, present, splat, where
from fastcv.metrics.base import Loss, Metric, Quantile, Sum
from fastcv.metrics.intervals import above_quantile
from fastcv.metrics.runs import Run, close, tally


class QuantilePlace(Struct):
    """Where a kernel finds one quantile."""

    probability: float
    z: float  # in a normal forecast
    place: int  # among the quantiles of any other


def place_of(wanted: Quantile, quantiles: Sequence[Quantile]) -> QuantilePlace:
    z = NormalDist().inv_cdf(wanted.probability)
    return QuantilePlace(probability=wanted.probability, z=z, place=quantiles.index(wanted))


@inline
def quantile_loss(over: Vec, probability: float) -> Vec:
    """Of an actual that is so far above the quantile."""
    above, below = over * probability, over * (probability - 1.0)
    return where(above > below, above, below)


class PinballSums(Struct):
    quantile: QuantilePlace
    n: Floats
    pinball: Floats
    below: Floats


@dataclass(frozen=True)
class PinballLoss(Loss):
    level: float  # of the quantile, in percent

    needs_spread: ClassVar[bool] = True

    @property
    def quantiles(self) -> tuple[Quantile, ...]:
        return (Quantile(round(self.level / 100, 10), exact=False),)

    def state(self, sums: Mapping[str, np.ndarray], quantiles: Sequence[Quantile]) -> Struct:
        return PinballSums(quantile=place_of(self.quantiles[0], quantiles), **sums)

    def kernel(self, *, complete: bool) -> Kernel:
        return _add_pinball


def _pinball(name: str, level: float) -> Metric:
    return Metric(name, Sum(PinballLoss(level), "pinball"), Sum(PinballLoss(level), "n"), factor=2)


def _below(name: str, level: float) -> Metric:
    loss = PinballLoss(level)
    return Metric(name, Sum(loss, "below"), Sum(loss, "n"), ideal=level / 100)


AT_LEVEL = {"pinball": _pinball, "below": _below}


@kernel
def _add_pinball(run: Run, sums: PinballSums) -> None:
    n = losses = below = splat(0.0)
    for k in range(0, run.count, LANES):
        over = above_quantile(run, k, sums.quantile.place, sums.quantile.z)
        loss = quantile_loss(over, sums.quantile.probability)
        n = tally(run, sums.n, k, n, present(over))
        losses = tally(run, sums.pinball, k, losses, known(loss, 0.0))
        below = tally(run, sums.below, k, below, where(over <= 0.0, 1.0, 0.0))
    close(run, sums.n, n)
    close(run, sums.pinball, losses)
    close(run, sums.below, below)
