"""The metrics of a central interval: coverage, Winkler's score and MSIS."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from statistics import NormalDist
from typing import ClassVar

from numpy import ndarray

from fastcv.forecasts.patterns import bound_probability
from fastcv.jit import Floats, Kernel, Struct, inline, kernel
from fastcv.jit.vectors import LANES, Vec, fma, known, load, present, splat, where
from fastcv.metrics.base import Loss, Metric, Quantile, Sum
from fastcv.metrics.runs import Run, close, errors_at, inside, tally


def z_of(level: float) -> float:
    """Half the width of a central interval of the standard normal; `level` is in percent."""
    return NormalDist().inv_cdf(0.5 + level / 200)


class IntervalSums(Struct):
    z: float
    penalty: float  # for each unit outside
    lower: int  # places among a forecast's quantiles
    upper: int
    n: Floats
    covered: Floats
    winkler: Floats
    n_scaled: Floats
    winkler_scaled: Floats


@dataclass(frozen=True)
class IntervalLoss(Loss):
    level: float  # in percent

    needs_spread: ClassVar[bool] = True

    @property
    def quantiles(self) -> tuple[Quantile, ...]:
        ends = (bound_probability(self.level, upper=upper) for upper in (False, True))
        return tuple(Quantile(end, exact=True) for end in ends)

    def state(self, sums: Mapping[str, ndarray], quantiles: Sequence[Quantile]) -> Struct:
        lower, upper = map(quantiles.index, self.quantiles)
        penalty = 2 / (1 - self.level / 100)
        return IntervalSums(z=z_of(self.level), penalty=penalty, lower=lower, upper=upper, **sums)

    def kernel(self, *, complete: bool) -> Kernel:
        return _add_interval


def _coverage(name: str, level: float) -> Metric:
    loss = IntervalLoss(level)
    return Metric(name, Sum(loss, "covered"), Sum(loss, "n"), ideal=level / 100)


def _winkler(name: str, level: float) -> Metric:
    loss = IntervalLoss(level)
    return Metric(name, Sum(loss, "winkler"), Sum(loss, "n"))


def _msis(name: str, level: float) -> Metric:
    loss, plain = IntervalLoss(level), _winkler(name, level)
    total = Sum(loss, "winkler_scaled", unscaled=plain.total, power=1)
    return Metric(name, total, Sum(loss, "n_scaled", unscaled=plain.count))


AT_LEVEL = {"coverage": _coverage, "winkler": _winkler, "msis": _msis}


@inline
def above_quantile(run: Run, k: int, place: int, z: float) -> Vec:
    """How far the actuals are above a quantile: the forecast's own, or z deviations out."""
    if run.has_quantiles:
        quantile = load(run.quantiles, place * run.quantile_stride + k)
        return inside(run, k, load(run.target, k) - quantile)
    return errors_at(run, k) - z * load(run.deviation, k) if z else errors_at(run, k)


@kernel
def _add_interval(run: Run, sums: IntervalSums) -> None:
    n = covered = scores = n_scaled = scores_scaled = splat(0.0)
    for k in range(0, run.count, LANES):
        over_low = above_quantile(run, k, sums.lower, -sums.z)
        over_high = above_quantile(run, k, sums.upper, sums.z)
        outside = where(over_high > 0.0, over_high, 0.0) - where(over_low < 0.0, over_low, 0.0)
        score = fma(sums.penalty, outside, over_low - over_high)
        scored = present(score)
        n = tally(run, sums.n, k, n, scored)
        covered = tally(run, sums.covered, k, covered, where(outside == 0.0, scored, 0.0))
        scores = tally(run, sums.winkler, k, scores, known(score, 0.0))
        if sums.n_scaled:
            inverse = load(run.inverse_scale, k)
            n_scaled = tally(run, sums.n_scaled, k, n_scaled, where(inverse > 0.0, scored, 0.0))
            scaled = known(score * inverse, 0.0)
            scores_scaled = tally(run, sums.winkler_scaled, k, scores_scaled, scaled)
    close(run, sums.n, n)
    close(run, sums.covered, covered)
    close(run, sums.winkler, scores)
    close(run, sums.n_scaled, n_scaled)
    close(run, sums.winkler_scaled, scores_scaled)
