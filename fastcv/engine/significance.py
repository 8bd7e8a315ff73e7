"""Whether a difference in losses is more than chance."""

import math

import numpy as np

from fastcv.engine.scoring import BlockScorer
from fastcv.jit import Floats, Ints, Struct, kernel
from fastcv.jit.buffers import empty

# Under either of these the test rejects far too often, so it is not made.
FEWEST_CUTOFFS = 8
FEWEST_HORIZONS = 5  # cutoffs, in units of the number that one horizon overlaps


class Differences(Struct):
    series_count: int
    first_cell: Ints
    difference: Floats  # of each cell; NaN where nothing was scored
    first: Ints  # each series' place in `cutoffs`
    count: Ints
    cutoffs: Ints
    furthest: Ints  # each series' longest lead
    kept: Floats
    kept_cutoffs: Ints
    n: Ints
    overlap: Ints  # the horizon, in cutoffs
    mean: Floats
    statistic: Floats
    cautious: Floats  # the same, with the larger of two estimates of the variance


@kernel
def _diebold_mariano(job: Differences) -> None:
    """The statistic with Harvey, Leybourne and Newbold's correction for small samples."""
    d, cutoff = job.kept, job.kept_cutoffs
    for series in range(job.series_count):
        n, mean = 0, 0.0
        for k in range(job.count[series]):
            difference = job.difference[job.first_cell[series] + k]
            if difference == difference:
                d[n], cutoff[n] = difference, job.cutoffs[job.first[series] + k]
                n, mean = n + 1, mean + difference
        mean, h, earliest = mean / n, 1, 0
        for k in range(n):
            d[k] -= mean
            while cutoff[earliest] + job.furthest[series] <= cutoff[k]:
                earliest += 1
            h = max(h, k - earliest + 1)
        plain = tapered = 0.0
        for lag in range(h):
            products = 0.0
            for k in range(lag, n):
                products += d[k] * d[k - lag]
            weight = 2.0 if lag else 1.0
            plain, tapered = plain + weight * products, tapered + weight * products * (1 - lag / h)
        # The plain estimate can be negative. Bartlett's cannot, and still allows for the overlap.
        variance = (plain if plain > 0.0 else tapered) / n / n
        correction = (n + 1 - 2 * h + h * (h - 1) / n) / n
        job.n[series], job.overlap[series], job.mean[series] = n, h, mean
        job.statistic[series] = mean * math.sqrt(correction / variance)
        job.cautious[series] = mean * n * math.sqrt(correction / max(plain, tapered))


def diebold_mariano(scorer: BlockScorer, difference: np.ndarray) -> tuple[np.ndarray, ...]:
    """Each series' two-sided p-value; a cautious one; and 1 or -1 as the model is ahead or behind.

    Where horizons overlap, the textbook test gives tiny p-values far too often: its variance rests
    on about n / 2h independent stretches, not n. The cautious one allows for that.
    """
    from scipy.special import stdtr

    series, cutoffs = len(scorer.block), scorer.cutoffs
    n, h = empty((2, series), np.int64)
    mean, statistic, cautious = empty((3, series))
    job = Differences.with_buffers(
        int(cutoffs.count.max()) + 1,
        series_count=series,
        first_cell=scorer.first_cell,
        difference=difference,
        first=cutoffs.first,
        count=cutoffs.count,
        cutoffs=cutoffs.listed,
        furthest=np.maximum(cutoffs.lead_at(np.arange(series), cutoffs.lead_count - 1), 1),
        n=n,
        overlap=h,
        mean=mean,
        statistic=statistic,
        cautious=cautious,
    )
    _diebold_mariano(job)
    enough = n >= np.maximum(FEWEST_CUTOFFS, FEWEST_HORIZONS * h)

    def p_value(t: np.ndarray, freedom: np.ndarray) -> np.ndarray:
        return np.where(enough, np.where(mean == 0, 1.0, 2 * stdtr(freedom, -np.abs(t))), np.nan)

    lean = -np.sign(np.nan_to_num(mean))
    return p_value(statistic, n - 1), p_value(cautious, (n - h) / (2 * h - 1)), lean


def benjamini_hochberg(p_value: np.ndarray, alpha: float) -> np.ndarray:
    """Which tests are discoveries, at that false discovery rate. NaN is no test."""
    ranked = np.sort(p_value[p_value == p_value])
    passing = ranked[ranked * len(ranked) <= alpha * np.arange(1, len(ranked) + 1)]
    return p_value <= (passing[-1] if len(passing) else -1.0)
