"""Which periods are recent, and whether bias has moved in them by more than it usually does."""

from datetime import timedelta

import numpy as np
import polars as pl
from scipy.special import stdtrit

_SPAN = timedelta(weeks=4)
_PERIODS_WITHOUT_DATES = 4
_FEWEST_RECENT = 3  # so a quarter, in months
_FEWEST_EARLIER = 4  # to know how bias usually moves
_CHANCE = 0.01
_LEAST_BIAS = 5  # percent; over many series a trifle may be significant
_MOST_PERSISTENCE = 0.9


def recent_count(times: pl.Series) -> int:
    """How many of these sorted periods are recent: four weeks' worth, but never over half."""
    count = _PERIODS_WITHOUT_DATES
    if times.dtype.is_temporal():
        count = max(int((times > times[-1] - _SPAN).sum()), _FEWEST_RECENT)
    return min(count, len(times) // 2)


def bias_has_moved(periods: pl.DataFrame, count: int, earlier: float, recent: float) -> bool:
    """`periods` has the "n", "bias" and "me" of each, and the last `count` have the bias `recent`.

    The yardstick is how the panel's bias varied over the earlier periods. So a shock that series
    share counts once, however many they are.
    """
    if periods.height - count < _FEWEST_EARLIER:
        return False
    if min(abs(recent), abs(recent - earlier)) < _LEAST_BIAS:
        return False
    # Over the mean of forecast and actual, so that a period with few sales or none is bounded.
    share = pl.col("bias") / 100
    bounded = (2 * share / (1 + (1 + share).abs())).fill_null(-2 * pl.col("me").sign())
    values = periods.select(bounded).to_series().to_numpy()
    before, after = values[:-count], values[-count:]
    deviation, freedom = _usual_shift(before, count)
    # Where series end at different times, the last periods hold fewer forecasts, and vary more.
    thinness = 1 / periods["n"].to_numpy()
    deviation *= np.sqrt(max(thinness[-count:].mean() / thinness[:-count].mean(), 1))
    shift = (after.mean() - before.mean()) * np.sign(recent - earlier)
    return bool(shift > deviation * stdtrit(freedom, 1 - _CHANCE / 2))


def _usual_shift(before: np.ndarray, count: int) -> tuple[float, float]:
    """The deviation of the mean of `count` more values from that of these, and its freedom.

    Errors last, as one forecast spans several periods, so they are taken as an AR(1).
    """
    size, centred = len(before), before - before.mean()
    squares = centred @ centred
    found = centred[1:] @ centred[:-1] / squares if squares else 0.0
    # A short sample understates the autocorrelation by about this much.
    persistence = np.clip(found + (1 + 4 * found) / size, 0, _MOST_PERSISTENCE)

    def variance_of_mean(values: int) -> float:
        lags = np.arange(1, values)
        return (1 + 2 * ((1 - lags / values) * persistence**lags).sum()) / values

    variance = squares / size / (1 - variance_of_mean(size))
    freedom = max((size - 1) * (1 - persistence**2) / (1 + persistence**2), 2)
    return np.sqrt(variance * (variance_of_mean(count) + variance_of_mean(size))), freedom
