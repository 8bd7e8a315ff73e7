"""What a model's residuals say of its fit."""

import math

import numpy as np

from fastcv.engine.forecasting import Predicted
from fastcv.jit import Floats, Ints, Struct, helper, kernel
from fastcv.jit.buffers import empty, padded
from fastcv.jit.vectors import LANES, fma, known, load, present, splat, store, total
from fastcv.models.base import Absorbed

_EXACT = 4e-30  # squared errors this small beside the squared values are only rounding
_LEAST_FREEDOM = 3  # lags are added until ARMA terms leave so many
_NOTHING = Absorbed()


class ResidualStatistics(Struct):
    """For each series."""

    n: Floats
    log_lik: Floats  # Gaussian, at its best variance; infinite for an exact fit
    r2: Floats
    ljung_box: Floats
    freedom: Floats  # of that statistic


class Residuals(Struct):
    series_count: int
    bounds: Ints
    actual: Floats
    mean: Floats  # NaN where there is no fitted value
    deviation: Floats
    period: int
    arma_terms: Ints  # these two are as in `Absorbed`
    seasonal_means: Ints
    found: ResidualStatistics
    # Of the series in hand:
    errors: Floats
    scored_actuals: Floats
    standardised: Floats


def residual_statistics(
    fit: Predicted, model: int, period: int = 1, absorbed: Absorbed = _NOTHING
) -> ResidualStatistics:
    series = len(fit.bounds) - 1
    found = ResidualStatistics(**{name: empty(series) for name in ResidualStatistics.hints})
    state = Residuals.with_buffers(
        padded(int(np.diff(fit.bounds).max())),
        series_count=series,
        bounds=fit.bounds,
        actual=fit.actual,
        mean=fit.mean[model],
        deviation=fit.deviation[model],
        period=period,
        arma_terms=np.full(series, absorbed.arma_terms, np.int64),
        seasonal_means=np.full(series, absorbed.seasonal_means, np.int64),
        found=found,
    )
    _find_statistics(state)
    return found


def information_criteria(
    log_lik: np.ndarray, n: np.ndarray, k: np.ndarray | float
) -> dict[str, np.ndarray]:
    """For `k` estimated parameters."""
    aic = 2 * k - 2 * log_lik
    correction = np.where(n > k + 1, 2 * k * (k + 1) / (n - k - 1), np.nan)
    return {"aic": aic, "aicc": aic + correction, "bic": aic + k * (np.log(n) - 2)}


@helper
def _moments(values: Floats, length: int) -> tuple[float, float, float]:
    """The count, sum and sum of squares of the values that are not NaN."""
    store(values, length, np.nan)
    count = sums = squares = splat(0.0)
    for t in range(0, length, LANES):
        value = known(load(values, t), 0.0)
        count += present(load(values, t))
        sums, squares = sums + value, fma(value, value, squares)
    return total(count), total(sums), total(squares)


@helper
def _centre(values: Floats, length: int) -> tuple[float, float]:
    """Subtract the mean from the values. Return their sum of squares before, and after."""
    count, sums, before = _moments(values, length)
    for t in range(0, length, LANES):
        store(values, t, load(values, t) - sums / count)
    return before, _moments(values, length)[2]


@helper
def _ljung_box(
    centred: Floats, length: int, n: float, squares: float, lags: int, means: int
) -> float:
    """For residuals about so many `means`, each of which serves every `means`-th period.

    Several leave fewer free values, and make those of one season correlate negatively.
    """
    statistic = 0.0
    for lag in range(1, lags + 1):
        products = pairs = splat(0.0)
        for t in range(lag, length, LANES):
            product = load(centred, t) * load(centred, t - lag)
            products, pairs = products + known(product, 0.0), pairs + present(product)
        correlation = total(products) * n / ((total(pairs) + lag) * squares)
        if means > 1 and lag % means == 0:
            correlation += (n - lag) / n * means / (n - means)
        statistic += min(1.0, correlation * correlation) / (n - lag)
    return (n - means + 1.0) * (n + 2.0) * statistic


@helper
def _log_deviations(errors: Floats, deviation: Floats, length: int) -> float:
    """Their sum where there is an error. They seldom change, and logarithms are slow."""
    logs, last, repeats = 0.0, 1.0, 0
    for t in range(length):
        if errors[t] == errors[t]:
            if deviation[t] != last:
                logs, last, repeats = logs + repeats * math.log(last), deviation[t], 0
            repeats += 1
    return logs + repeats * math.log(last)


@kernel
def _find_statistics(job: Residuals) -> None:
    found = job.found
    for series in range(job.series_count):
        first, length = job.bounds[series], job.bounds[series + 1] - job.bounds[series]
        actual, mean, deviation = job.actual + first, job.mean + first, job.deviation + first
        for t in range(length):
            job.errors[t] = error = actual[t] - mean[t]
            job.scored_actuals[t] = actual[t] + 0.0 * error
            job.standardised[t] = error / deviation[t]
        logs = _log_deviations(job.errors, deviation, length)
        n, _, squares = _moments(job.errors, length)
        size, variation = _centre(job.scored_actuals, length)
        weighted, scatter = _centre(job.standardised, length)
        lags = min(10 if job.period == 1 else 2 * job.period, int(n) // 5)
        terms = job.arma_terms[series]
        if lags and terms:
            lags = max(lags, terms + _LEAST_FREEDOM)
        found.n[series], found.r2[series] = n, 1.0 - squares / variation
        found.freedom[series] = lags - terms
        found.log_lik[series] = -0.5 * n * (math.log(2 * math.pi * weighted / n) + 1.0) - logs
        found.ljung_box[series] = np.nan
        if n and squares <= _EXACT * size:
            found.log_lik[series] = np.inf
        elif 0 < lags < n and scatter > 0.0:
            means = job.period if job.seasonal_means[series] else 1
            found.ljung_box[series] = _ljung_box(job.standardised, length, n, scatter, lags, means)
