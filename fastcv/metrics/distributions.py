"""The metrics of one quantile and of the whole distribution: pinball loss and CRPS."""

import functools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import ClassVar

import numpy as np

from fastcv.jit import Floats, Kernel, Struct, kernel
from fastcv.jit.vectors import LANES, fma, known, load, lookup, present, splat, where
from fastcv.metrics.base import Loss, Metric, Quantile, Sum
from fastcv.metrics.intervals import above_quantile
from fastcv.metrics.runs import Run, close, errors_at, tally

_ROWS_A_UNIT, _LARGEST_Z = 256, 9  # of the table of the normal loss


class PinballSums(Struct):
    probability: float
    z: float
    place: int  # among a forecast's quantiles
    n: Floats
    pinball: Floats


@dataclass(frozen=True)
class PinballLoss(Loss):
    level: float  # of the quantile, in percent

    needs_spread: ClassVar[bool] = True

    @property
    def quantiles(self) -> tuple[Quantile, ...]:
        width = round(abs(2 * self.level - 100), 9)
        return (Quantile(width, upper=self.level > 50, exact=False),) if width else ()

    def state(self, sums: Mapping[str, np.ndarray], quantiles: Sequence[Quantile]) -> Struct:
        place = quantiles.index(self.quantiles[0]) if self.quantiles else 0
        z = NormalDist().inv_cdf(self.level / 100)
        return PinballSums(probability=self.level / 100, z=z, place=place, **sums)

    def kernel(self, *, complete: bool) -> Kernel:
        return _add_pinball


def _pinball(name: str, level: float) -> Metric:
    return Metric(name, Sum(PinballLoss(level), "pinball"), Sum(PinballLoss(level), "n"), factor=2)


@kernel
def _add_pinball(run: Run, sums: PinballSums) -> None:
    n = losses = splat(0.0)
    for k in range(0, run.count, LANES):
        over = above_quantile(run, k, sums.place, sums.z) if sums.z else errors_at(run, k)
        loss = over * where(over < 0.0, sums.probability - 1.0, sums.probability)
        n = tally(run, sums.n, k, n, present(loss))
        losses = tally(run, sums.pinball, k, losses, known(loss, 0.0))
    close(run, sums.n, n)
    close(run, sums.pinball, losses)


class CrpsSums(Struct):
    table: Floats
    n: Floats
    crps: Floats


@dataclass(frozen=True)
class CrpsLoss(Loss):
    needs_spread: ClassVar[bool] = True

    def state(self, sums: Mapping[str, np.ndarray], quantiles: Sequence[Quantile]) -> Struct:
        return CrpsSums(table=_normal_loss_table(), **sums)

    def kernel(self, *, complete: bool) -> Kernel:
        return _add_crps


@functools.cache
def _normal_loss_table() -> np.ndarray:
    """Cubic Hermite pieces of 2 (pdf(z) - z (1 - cdf(z))) - 1 / sqrt(pi), good to 1e-12."""
    z = np.arange(_LARGEST_Z * _ROWS_A_UNIT + 2) / _ROWS_A_UNIT
    tail = np.array([NormalDist().cdf(-point) for point in z])
    value = 2 * (np.exp(-z * z / 2) / math.sqrt(2 * math.pi) - z * tail) - 1 / math.sqrt(math.pi)
    rise, start, end = np.diff(value), -2 * tail[:-1] / _ROWS_A_UNIT, -2 * tail[1:] / _ROWS_A_UNIT
    return np.column_stack([start + end - 2 * rise, 3 * rise - 2 * start - end, start, value[:-1]])


@kernel
def _add_crps(run: Run, sums: CrpsSums) -> None:
    """Of a normal distribution: |error| + deviation * the table's value at |z|."""
    n = scores = splat(0.0)
    for k in range(0, run.count, LANES):
        size, deviation = abs(errors_at(run, k)), abs(load(run.deviation, k))
        z = size / deviation
        excess = lookup(sums.table, where(z < _LARGEST_Z, z, _LARGEST_Z) * _ROWS_A_UNIT)
        score = fma(deviation, excess, size)
        n = tally(run, sums.n, k, n, present(score))
        scores = tally(run, sums.crps, k, scores, known(score, 0.0))
    close(run, sums.n, n)
    close(run, sums.crps, scores)


METRICS = (Metric("crps", Sum(CrpsLoss(), "crps"), Sum(CrpsLoss(), "n")),)
AT_LEVEL = {"pinball": _pinball}
