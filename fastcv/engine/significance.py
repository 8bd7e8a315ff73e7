"""Whether a difference in losses is more than chance."""

import numpy as np

from fastcv.kernels import statistics

# Under either of these the test rejects far too often, so it is not made.
FEWEST_CUTOFFS = 8
FEWEST_HORIZONS = 5  # cutoffs, in units of the number that one horizon overlaps


def diebold_mariano(
    loss: np.ndarray,
    rival: np.ndarray,
    origin: np.ndarray,
    bounds: np.ndarray,
    furthest: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each series' two-sided p-value, and 1, 0 or -1 as `loss` is lower, equal or higher."""
    from scipy.special import stdtr

    series = len(bounds) - 1
    cutoffs, overlap = np.empty(series, np.int64), np.empty(series, np.int64)
    mean, statistic = np.empty(series), np.empty(series)
    difference = loss - rival
    difference[np.abs(difference) <= 1e-12 * rival] = 0.0  # the same forecast, but for rounding
    job = statistics.Differences(
        series=series, bounds=bounds, difference=difference, origin=origin.copy(),
        furthest=np.maximum(furthest, 1), cutoffs=cutoffs, overlap=overlap, mean=mean, statistic=statistic,
    )  # fmt: skip
    statistics.diebold_mariano(job)
    p_value = np.where(mean == 0, 1.0, 2 * stdtr(cutoffs - 1, -np.abs(statistic)))
    p_value[cutoffs < np.maximum(FEWEST_CUTOFFS, FEWEST_HORIZONS * overlap)] = np.nan
    return p_value, -np.sign(np.nan_to_num(mean))


def benjamini_hochberg(p_value: np.ndarray, alpha: float) -> np.ndarray:
    """Which tests are discoveries, at that false discovery rate. NaN is no test."""
    ranked = np.sort(p_value[p_value == p_value])
    passing = ranked[ranked * len(ranked) <= alpha * np.arange(1, len(ranked) + 1)]
    return p_value <= (passing[-1] if len(passing) else -1.0)
