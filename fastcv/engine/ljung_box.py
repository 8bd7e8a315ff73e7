"""The Ljung-Box test: whether a fit left its residuals correlated."""

import numpy as np

from fastcv.engine.residuals import ResidualStatistics
from fastcv.jit import Floats, Ints, Struct, helper, kernel
from fastcv.jit.buffers import empty, padded
from fastcv.jit.vectors import LANES, fma, known, load, present, ramp, splat, store, total, where
from fastcv.models.base import Absorbed

_LEAST_FREEDOM = 3  # lags are added until ARMA terms leave so many


class LjungBox(Struct):
    series_count: int
    bounds: Ints
    residuals: ResidualStatistics
    period: int
    arma_terms: Ints  # these two are as in `Absorbed`
    seasonal_means: Ints
    statistic: Floats
    freedom: Floats
    # Of the series in hand, and 0 where there is no residual:
    values: Floats
    present: Floats


def ljung_box_p(
    residuals: ResidualStatistics, bounds: np.ndarray, period: int, absorbed: Absorbed
) -> np.ndarray:
    """For each series. `residuals` must have kept their standardised values."""
    from scipy.special import chdtrc

    series = len(bounds) - 1
    test = LjungBox.with_buffers(
        padded(int(np.diff(bounds).max()) + 2 * LANES),
        series_count=series,
        bounds=bounds,
        residuals=residuals,
        period=period,
        arma_terms=np.full(series, absorbed.arma_terms, np.int64),
        seasonal_means=np.full(series, absorbed.seasonal_means, np.int64),
        statistic=empty(series),
        freedom=empty(series),
    )
    _test(test)
    return chdtrc(test.freedom, test.statistic)


@helper
def _lagged_products(values: Floats, length: int, lag: int) -> float:
    products, others, t = splat(0.0), splat(0.0), lag
    while t < length:
        products = fma(load(values, t), load(values, t - lag), products)
        others = fma(load(values, t + LANES), load(values, t + LANES - lag), others)
        t += 2 * LANES
    return total(products + others)


@helper
def _statistic(
    test: LjungBox, centred: Floats, length: int, n: float, lags: int, means: int
) -> float:
    """For residuals about so many `means`, each of which serves every `means`-th period.

    Several leave fewer free values, and make those of one season correlate negatively.
    """
    while length and np.isnan(centred[0]):
        centred, length = centred + 1, length - 1
    counts = splat(0.0)
    for t in range(0, length, LANES):
        value = where(ramp(t) < length, load(centred, t), np.nan)
        store(test.values, t, known(value, 0.0))
        store(test.present, t, present(value))
        counts += present(value)
    for t in range(length, length + 2 * LANES):
        test.values[t] = test.present[t] = 0.0
    squares, has_gaps, statistic = (
        _lagged_products(test.values, length, 0),
        total(counts) < length,
        0.0,
    )
    if not squares > 0.0:
        return np.nan
    for lag in range(1, lags + 1):
        pairs = _lagged_products(test.present, length, lag) if has_gaps else max(length - lag, 0)
        correlation = _lagged_products(test.values, length, lag) * n / ((pairs + lag) * squares)
        if means > 1 and lag % means == 0:
            correlation += (n - lag) / n * means / (n - means)
        statistic += min(1.0, correlation * correlation) / (n - lag)
    return (n - means + 1.0) * (n + 2.0) * statistic


@kernel
def _test(test: LjungBox) -> None:
    residuals = test.residuals
    for series in range(test.series_count):
        n, terms = residuals.n[series], test.arma_terms[series]
        lags = min(10 if test.period == 1 else 2 * test.period, int(n) // 5)
        if lags and terms:
            lags = max(lags, terms + _LEAST_FREEDOM)
        test.freedom[series], test.statistic[series] = lags - terms, np.nan
        if 0 < lags < n and residuals.log_lik[series] != np.inf:
            first, length = test.bounds[series], test.bounds[series + 1] - test.bounds[series]
            means = test.period if test.seasonal_means[series] else 1
            test.statistic[series] = _statistic(
                test, residuals.standardised + first, length, n, lags, means
            )
