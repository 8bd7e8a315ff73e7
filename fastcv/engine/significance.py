"""Whether a ratio of two models' errors is further from 1 than chance would take it."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fastcv.engine.time_test import CONTENDS_UP_TO, FAR_APART, OverTime
from fastcv.metrics.ties import ties

# A test over time alone needs so many cutoffs, and so many for each that one horizon spans.
FEWEST_CUTOFFS = 8
FEWEST_HORIZONS = 5
FEWEST_SERIES = 5  # for a test across series
FEWEST_NON_ZERO = 5  # actuals, for any test
_ROUNDING = 1e-12
_FEW_DOMINATE = 10  # with fewer degrees of freedom across series, a good test over time is enough


@dataclass(frozen=True)
class Uncertainty:
    """Of the log of the ratio of total losses, as [group, judged, rival]. NaN is no test."""

    variance: np.ndarray
    freedom: np.ndarray
    # Where the totals are far apart: of their difference over the larger. A model that is exact but
    # for a few errors leaves the ratio vague, and yet is plainly the better.
    plain_variance: np.ndarray
    plain_freedom: np.ndarray

    def only_in(self, groups: np.ndarray) -> "Uncertainty":
        """`groups` is a mask by group, or in full."""
        kept = groups if groups.ndim > 1 else groups[:, None, None]
        return replace(self, variance=np.where(kept, self.variance, np.nan))


@dataclass(frozen=True)
class Finding:
    """Each as [group, judged]. Without a test, all but `skill` are NaN."""

    skill: np.ndarray
    skill_lo: np.ndarray
    skill_hi: np.ndarray
    p_value: np.ndarray


def across_series(
    totals: np.ndarray,
    squares: np.ndarray,
    products: np.ndarray,
    series: np.ndarray,
    places: tuple[Sequence[int], Sequence[int]],
) -> Uncertainty:
    """From sums over series of their losses, their squares, and the products of each pair."""
    judged, rivals = places
    # A model without any loss has the same share of it in every series.
    concentration = np.where(totals > 0, squares / totals**2, 1 / series[:, None])
    both = totals[:, judged, None] * totals[:, None, rivals]
    shared = np.where(both > 0, products / both, 1 / series[:, None, None])
    scatter = concentration[:, judged, None] - 2 * shared + concentration[:, None, rivals]
    scatter[scatter < _ROUNDING * shared] = 0.0  # where two models are as good as the same
    # A few large series count for less than their number, and pull the ratio towards their own.
    freedom = np.maximum(1 / concentration[:, None, rivals] - 1, 1) + 0 * scatter
    ratio = totals[:, None, rivals] / totals[:, judged, None]
    own, other = concentration[:, judged, None], concentration[:, None, rivals]
    worse, better = np.where(ratio < 1, own, other), np.where(ratio < 1, other, own)
    lesser, plain_freedom = np.minimum(ratio, 1 / ratio), np.maximum(1 / worse - 1, 1)
    plain = (
        worse - lesser * (2 * shared - lesser * better) - (1 - lesser) ** 2 / series[:, None, None]
    )
    plain = np.where(lesser * FAR_APART < 1, np.maximum(plain, 0) * (1 + 1 / plain_freedom), np.nan)
    found = Uncertainty(scatter * (freedom + 1) / freedom, freedom, plain, plain_freedom)
    return found.only_in(series >= FEWEST_SERIES)


def usable_tests(
    over_time: OverTime | None, across: Uncertainty | None, non_zero: np.ndarray
) -> list[Uncertainty]:
    """Those that a verdict must pass. `non_zero` counts each group's actuals that are not 0."""
    if over_time is None:
        return [] if across is None else [across.only_in(non_zero >= FEWEST_NON_ZERO)]
    lively = non_zero >= FEWEST_NON_ZERO * over_time.overlap  # as each is forecast that often
    long = over_time.cutoffs >= np.maximum(FEWEST_CUTOFFS, FEWEST_HORIZONS * over_time.overlap)
    plain = over_time.plain_variance, over_time.plain_freedom
    in_time = Uncertainty(over_time.variance, over_time.freedom, *plain).only_in(lively)
    if across is None:
        return [in_time.only_in(long)]
    needless = long[:, None, None] & (across.freedom < _FEW_DOMINATE)
    backed = long[:, None, None] | np.isfinite(across.variance)
    return [in_time.only_in(backed), across.only_in(lively).only_in(~needless)]


def judge(
    errors: np.ndarray,
    rival_errors: np.ndarray,
    benchmark: np.ndarray,
    power: np.ndarray,
    tests: Sequence[Uncertainty],
) -> Finding:
    """`errors` is [group, judged], and `benchmark` the best of `rival_errors`, [group, rival].

    To beat the benchmarks a model must pass every test against every contender among them. To
    lose it need only fail against one, which is allowed for by their number.
    """
    groups, power = np.arange(len(errors)), power[:, None]
    least = rival_errors[groups, benchmark][:, None]
    level = ties(errors[:, :, None], rival_errors[:, None, :])
    ratio = np.where(level, 1.0, errors[:, :, None] / rival_errors[:, None, :])
    contends = np.broadcast_to((rival_errors <= CONTENDS_UP_TO * least)[:, None, :], ratio.shape)
    lesser = np.minimum(ratio, 1 / ratio) ** (1 / power[:, :, None])  # of the total losses
    p_values, shrink = np.full(ratio.shape, np.nan), np.full(errors.shape, np.nan)
    at_benchmark = (groups, slice(None), benchmark)
    for test in tests:
        deviation = np.sqrt(test.variance)
        own = _two_sided(_gap(lesser, deviation), deviation, test.freedom, contends)
        plain = _two_sided(1 - lesser, np.sqrt(test.plain_variance), test.plain_freedom, own == own)
        p_values = np.fmax(p_values, np.fmin(own, 2 * plain))  # doubled, as it is a second chance
        least_ratio = _least_ratio(deviation[at_benchmark], test.freedom[at_benchmark])
        shrink = np.fmin(shrink, least_ratio**power)
    against_best = ratio[groups, :, benchmark]
    contenders = np.maximum(contends.sum(axis=2), 2)
    behind = np.fmin.reduce(np.where(ratio > 1, p_values, np.nan), axis=2) * contenders / 2
    p_value = np.where(against_best > 1, np.minimum(behind, 1), np.fmax.reduce(p_values, axis=2))
    low, high = 1 - against_best / shrink, 1 - against_best * shrink
    clear = p_values[at_benchmark] < 0.05  # even where only the plain difference shows it
    low = np.where(clear & (against_best < 1), np.maximum(low, 0), low)
    high = np.where(clear & (against_best > 1), np.minimum(high, 0), high)
    return Finding(1 - against_best, low, high, p_value)


def _gap(ratio: np.ndarray, deviation: np.ndarray) -> np.ndarray:
    """How far a ratio is under 1: the difference of the two totals, over a mean of them.

    That is close to the ratio's log, but bounded. Where few errors make up the totals, the mean
    leans to the larger, so that one wild error is one deviation and proves nothing.
    """
    lean = _lean(deviation)
    return (1 - ratio) / (lean + (1 - lean) * ratio)


def _lean(deviation: np.ndarray) -> np.ndarray:
    return (1 + np.minimum(deviation, 1)) / 2


def _least_ratio(deviation: np.ndarray, freedom: np.ndarray) -> np.ndarray:
    """The ratio under 1 whose gap is just significant at 5%; 0 if none is."""
    lean, reach = _lean(deviation), deviation * _t_quantile(freedom)
    return np.maximum(1 - lean * reach, 0) / (1 + (1 - lean) * reach)


def _two_sided(
    gap: np.ndarray, deviation: np.ndarray, freedom: np.ndarray, wanted: np.ndarray
) -> np.ndarray:
    from scipy.special import stdtr

    p_value, tested = np.full(gap.shape, np.nan), wanted & np.isfinite(gap + deviation)
    gap = gap[tested]
    p_value[tested] = np.where(gap > 0, 2 * stdtr(freedom[tested], -gap / deviation[tested]), 1.0)
    return p_value


def _t_quantile(freedom: np.ndarray) -> np.ndarray:
    """For a 95% interval. It is looked up, as working it out takes longer than scoring a series."""
    return np.exp(np.interp(1 / freedom, *_t_quantiles()))


@functools.cache
def _t_quantiles() -> tuple[np.ndarray, np.ndarray]:
    from scipy.special import stdtrit

    inverse_freedom = np.linspace(1e-9, 1, 1025)
    return inverse_freedom, np.log(stdtrit(1 / inverse_freedom, 0.975))


def benjamini_hochberg(p_value: np.ndarray, alpha: float) -> np.ndarray:
    """Which tests are discoveries, at that false discovery rate. NaN is no test."""
    ranked = np.sort(p_value[p_value == p_value])
    passing = ranked[ranked * len(ranked) <= alpha * np.arange(1, len(ranked) + 1)]
    return p_value <= (passing[-1] if len(passing) else -1.0)
