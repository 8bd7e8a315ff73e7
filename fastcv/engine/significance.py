"""Whether a difference in losses is more than chance."""

import numpy as np

from fastcv.engine.measuring import LOSSES
from fastcv.engine.sums import Scored
from fastcv.kernels import statistics

# Under either of these the test rejects far too often, so it is not made.
FEWEST_CUTOFFS = 8
FEWEST_HORIZONS = 5  # cutoffs, in units of the number that one horizon overlaps


def diebold_mariano(
    scored: Scored, model: int, rival: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Each series' two-sided p-value; a cautious one; and 1 or -1 as the model is ahead or behind.

    Where horizons overlap, the textbook test gives tiny p-values far too often: its variance rests
    on about n / 2h independent stretches, not n. The cautious one allows for that. Without overlap
    the two are equal.
    """
    from scipy.special import stdtr

    series, origins, losses = len(rival), scored.origins, scored.sums[LOSSES]
    n, h = np.empty((2, series), np.int64)
    mean, statistic, cautious = np.empty((3, series))
    furthest = np.maximum(origins.step_at(np.arange(series), origins.horizon - 1), 1)
    job = statistics.Differences(
        series=series, first_cell=scored.first_cell,
        loss=losses[model], losses=losses, pitch=losses.shape[1], rival=rival,
        first=origins.first, count=origins.count, origins=origins.listed, furthest=furthest,
        work=np.empty(2 * origins.count.max()),
        cutoffs=n, overlap=h, mean=mean, statistic=statistic, cautious=cautious,
    )  # fmt: skip
    statistics.diebold_mariano(job)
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
