"""What a model's residuals say of its fit."""

import math

import numpy as np

from fastcv.kernels.compiler import DONE, helper, kernel
from fastcv.kernels.memory import Floats, Ints, Struct
from fastcv.kernels.simd import LANES, fma, known, load, present, splat, store, total


class Residuals(Struct):
    series: int
    bounds: Ints
    actual: Floats
    mean: Floats  # NaN where there is no fitted value
    deviation: Floats
    period: int
    work: Floats  # three rows of `pitch`, which is two vectors more than the longest series
    pitch: int
    n: Floats
    log_lik: Floats
    r2: Floats
    ljung_box: Floats
    lags: Floats


@helper
def _moments(values: Floats, length: int) -> tuple[float, float, float]:
    """The count, sum and sum of squares of the values that are not NaN."""
    store(values, length, np.nan)
    count = sums = squares = splat(0.0)
    for t in range(0, length, LANES):
        value = known(load(values, t), 0.0)
        count, sums, squares = (
            count + present(load(values, t)),
            sums + value,
            fma(value, value, squares),
        )
    return total(count), total(sums), total(squares)


@helper
def _centre(values: Floats, length: int) -> tuple[float, float]:
    """Subtract the mean from the values. Return their sum of squares before, and after."""
    count, sums, before = _moments(values, length)
    for t in range(0, length, LANES):
        store(values, t, load(values, t) - sums / count)
    return before, _moments(values, length)[2]


@helper
def _ljung_box(centred: Floats, length: int, n: float, squares: float, lags: int) -> float:
    statistic = 0.0
    for lag in range(1, lags + 1):
        products = pairs = splat(0.0)
        for t in range(lag, length, LANES):
            product = load(centred, t) * load(centred, t - lag)
            products, pairs = products + known(product, 0.0), pairs + present(product)
        correlation = total(products) * n / ((total(pairs) + lag) * squares)
        statistic += min(1.0, correlation * correlation) / (n - lag)
    return n * (n + 2.0) * statistic


@kernel
def residual_statistics(job: Residuals) -> int:
    """The Gaussian likelihood at its best variance, R², and the Ljung-Box statistic."""
    errors, actuals, standard = job.work, job.work + job.pitch, job.work + 2 * job.pitch
    for series in range(job.series):
        first, length = job.bounds[series], job.bounds[series + 1] - job.bounds[series]
        actual, mean, deviation = job.actual + first, job.mean + first, job.deviation + first
        for t in range(length):
            errors[t] = error = actual[t] - mean[t]
            actuals[t], standard[t] = actual[t] + 0.0 * error, error / deviation[t]
        logs, last, repeats = 0.0, 1.0, 0
        for t in range(length):  # deviations seldom change, and logarithms are slow
            if errors[t] == errors[t]:
                if deviation[t] != last:
                    logs, last, repeats = logs + repeats * math.log(last), deviation[t], 0
                repeats += 1
        logs += repeats * math.log(last)
        n, _, squares = _moments(errors, length)
        size, spread = _centre(actuals, length)
        weighted, scatter = _centre(standard, length)
        lags = min(10 if job.period == 1 else 2 * job.period, int(n) // 5)
        job.n[series], job.r2[series], job.lags[series] = n, 1.0 - squares / spread, lags
        job.log_lik[series] = -0.5 * n * (math.log(2 * math.pi * weighted / n) + 1.0) - logs
        job.ljung_box[series] = np.nan
        if n and squares <= 4e-30 * size:  # an exact fit, but for rounding
            job.log_lik[series] = np.inf
        elif lags and scatter > 0.0:
            job.ljung_box[series] = _ljung_box(standard, length, n, scatter, lags)
    return DONE
