"""The continuous ranked probability score, of a normal distribution, of quantiles, or of samples.

Between two quantiles a distribution is taken as a stretch of a normal one, and the outermost
stretches run on for ever. So quantiles of a normal distribution score exactly as it does.
"""

import functools
import itertools
import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import ClassVar

import numpy as np

from fastcv.jit import Floats, Kernel, Struct, inline, kernel
from fastcv.jit.vectors import LANES, Vec, fma, known, load, lookup, present, splat, where
from fastcv.metrics.base import Loss, Metric, Offered, Quantile, Sum
from fastcv.metrics.pinball import place_of
from fastcv.metrics.quantiles import DECILES
from fastcv.metrics.runs import Run, close, errors_at, inside, tally

ENOUGH_QUANTILES = 5  # to interpolate between
_ROWS_A_UNIT, _LARGEST_Z = 256, 9  # of the table of the normal loss


class Stretch(Struct):
    """Of a distribution, between two neighbouring quantiles."""

    upper: int  # the place of the one that ends it
    low_z: float
    high_z: float
    outside: float  # what the rest of a standard normal distribution adds to its score


class CrpsSums(Struct):
    table: Floats
    lowest: int  # the place of the first quantile
    stretches: list[Stretch]
    count: int
    n: Floats
    crps: Floats


@dataclass(frozen=True)
class CrpsLoss(Loss):
    probabilities: tuple[float, ...] = DECILES  # for forecasts that have quantiles

    needs_spread: ClassVar[bool] = True

    @property
    def quantiles(self) -> tuple[Quantile, ...]:
        return tuple(Quantile(probability, exact=False) for probability in self.probabilities)

    def fitted_to(self, offered: Offered) -> Loss:
        """More quantiles on the same stretches change no score, so each model keeps all its own."""
        if len(offered.of_any) >= ENOUGH_QUANTILES:
            return CrpsLoss(offered.of_any)
        return CrpsLoss(tuple(sorted({*offered.of_any, *DECILES})))

    def state(self, sums: Mapping[str, np.ndarray], quantiles: Sequence[Quantile]) -> Struct:
        places = [place_of(wanted, quantiles) for wanted in self.quantiles]
        stretches = []
        for low, high in itertools.pairwise(places):
            below = 0.0 if low is places[0] else _squared_cdf_up_to(low.z)
            above = 0.0 if high is places[-1] else _squared_cdf_up_to(-high.z)
            stretches.append(
                Stretch(upper=high.place, low_z=low.z, high_z=high.z, outside=below + above)
            )
        return CrpsSums(
            table=_normal_loss_table(),
            lowest=places[0].place,
            stretches=stretches,
            count=len(stretches),
            **sums,
        )

    def kernel(self, *, complete: bool) -> Kernel:
        return _add_crps


METRICS = (Metric("crps", Sum(CrpsLoss(), "crps"), Sum(CrpsLoss(), "n")),)


def _squared_cdf_up_to(z: float) -> float:
    """The integral of the square of the standard normal distribution function."""
    cdf, pdf = NormalDist().cdf, NormalDist().pdf
    return z * cdf(z) ** 2 + 2 * pdf(z) * cdf(z) - cdf(math.sqrt(2) * z) / math.sqrt(math.pi)


@functools.cache
def _normal_loss_table() -> np.ndarray:
    """Cubic Hermite pieces of 2 (pdf(z) - z (1 - cdf(z))) - 1 / sqrt(pi), good to 1e-12."""
    z = np.arange(_LARGEST_Z * _ROWS_A_UNIT + 2) / _ROWS_A_UNIT
    tail = np.array([NormalDist().cdf(-point) for point in z])
    value = 2 * (np.exp(-z * z / 2) / math.sqrt(2 * math.pi) - z * tail) - 1 / math.sqrt(math.pi)
    rise, start, end = np.diff(value), -2 * tail[:-1] / _ROWS_A_UNIT, -2 * tail[1:] / _ROWS_A_UNIT
    return np.column_stack([start + end - 2 * rise, 3 * rise - 2 * start - end, start, value[:-1]])


@inline
def _of_normal(sums: CrpsSums, error: Vec, deviation: Vec) -> Vec:
    """|error| + deviation * the table's value at |z|."""
    z = abs(error) / deviation
    excess = lookup(sums.table, where(z < _LARGEST_Z, z, _LARGEST_Z) * _ROWS_A_UNIT)
    return fma(deviation, excess, abs(error))


@inline
def _of_quantiles(run: Run, k: int, sums: CrpsSums) -> Vec:
    """Each stretch scores as its own normal distribution does at the nearest point in it."""
    actual, score = inside(run, k, load(run.target, k)), splat(0.0)
    low = load(run.quantiles, sums.lowest * run.quantile_stride + k)
    for number in range(sums.count):
        stretch = sums.stretches[number]
        high = load(run.quantiles, stretch.upper * run.quantile_stride + k)
        high = where(high < low, low, high)  # a distribution cannot turn back
        deviation = (high - low) * (1.0 / (stretch.high_z - stretch.low_z))
        nearest = where(actual < low, low, actual) if number else actual
        if number < sums.count - 1:
            nearest = where(nearest > high, high, nearest)
        error = fma(deviation, stretch.low_z, nearest - low)
        score += _of_normal(sums, error, deviation) - deviation * stretch.outside
        low = high
    return score


@kernel
def _add_crps(run: Run, sums: CrpsSums) -> None:
    n = scores = splat(0.0)
    for k in range(0, run.count, LANES):
        if run.has_crps:
            score = where(errors_at(run, k) == errors_at(run, k), load(run.crps, k), np.nan)
        elif run.has_quantiles:
            score = _of_quantiles(run, k, sums)
        else:
            score = _of_normal(sums, errors_at(run, k), abs(load(run.deviation, k)))
        n = tally(run, sums.n, k, n, present(score))
        scores = tally(run, sums.crps, k, scores, known(score, 0.0))
    close(run, sums.n, n)
    close(run, sums.crps, scores)
