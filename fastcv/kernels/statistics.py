"""What is worked out from finished sums or residuals."""

import math

import numpy as np

from fastcv.kernels.compiler import DONE, helper, kernel
from fastcv.kernels.memory import Floats, Ints, Struct


class Pool(Struct):
    source: Floats
    cells: int
    group: Ints  # of each cell
    target: Floats


@kernel
def pool(job: Pool) -> int:
    """Add cells up by group, in a fixed order."""
    source, group, target = job.source, job.group, job.target
    for cell in range(job.cells):
        target[group[cell]] += source[cell]
    return DONE


class Residuals(Struct):
    series: int
    bounds: Ints
    actual: Floats
    error: Floats  # NaN where there is none
    deviation: Floats
    period: int
    standard: Floats  # working space, as long as `error`
    n: Floats
    log_lik: Floats
    r2: Floats
    ljung_box: Floats
    lags: Floats


@helper
def _centre(values: Floats, length: int, n: int) -> float:
    """Subtract the mean from the values, and return their sum of squares."""
    mean = squares = 0.0
    for t in range(length):
        mean += values[t] if values[t] == values[t] else 0.0
    for t in range(length):
        values[t] -= mean / n
        squares += values[t] * values[t] if values[t] == values[t] else 0.0
    return squares


@helper
def _ljung_box(centred: Floats, length: int, n: int, squares: float, lags: int) -> float:
    statistic = 0.0
    for lag in range(1, lags + 1):
        products = pairs = 0.0
        for t in range(lag, length):
            product = centred[t] * centred[t - lag]
            if product == product:
                products, pairs = products + product, pairs + 1.0
        statistic += min(1.0, (products * n / ((pairs + lag) * squares)) ** 2) / (n - lag)
    return n * (n + 2.0) * statistic


@kernel
def residual_statistics(job: Residuals) -> int:
    """The Gaussian likelihood at its best variance, R², and the Ljung-Box statistic."""
    for series in range(job.series):
        first, length = job.bounds[series], job.bounds[series + 1] - job.bounds[series]
        actual, error, deviation = job.actual + first, job.error + first, job.deviation + first
        work, n = job.standard + first, 0
        squares = weighted = logs = largest = last = last_log = 0.0
        for t in range(length):
            work[t] = actual[t] + 0.0 * error[t]
            if error[t] == error[t]:
                if deviation[t] != last:
                    last, last_log = deviation[t], math.log(deviation[t])
                n, squares, logs = n + 1, squares + error[t] ** 2, logs + last_log
                weighted += (error[t] / deviation[t]) ** 2
                largest = max(largest, abs(actual[t]))
        job.n[series], job.r2[series] = n, 1.0 - squares / _centre(work, length, n)
        job.log_lik[series] = -0.5 * n * (math.log(2 * math.pi * weighted / n) + 1.0) - logs
        job.lags[series] = lags = min(10 if job.period == 1 else 2 * job.period, n // 5)
        job.ljung_box[series] = np.nan
        if n and squares <= n * (1e-15 * largest) ** 2:  # an exact fit, but for rounding
            job.log_lik[series] = np.inf
        elif lags:
            for t in range(length):
                work[t] = error[t] / deviation[t]
            spread = _centre(work, length, n)
            if spread > 0.0:
                job.ljung_box[series] = _ljung_box(work, length, n, spread, lags)
    return DONE


class Differences(Struct):
    """One model's loss at each cutoff of each series, against that series' rival."""

    series: int
    first_cell: Ints
    loss: Floats  # NaN where nothing was scored
    losses: Floats  # the same for every model, in rows of `pitch`
    pitch: int
    rival: Ints  # each series' row there
    first: Ints  # each series' place in `origins`
    count: Ints
    origins: Ints
    furthest: Ints  # each series' longest step
    work: Floats  # two for each origin of a series
    cutoffs: Ints
    overlap: Ints  # the horizon, in cutoffs
    mean: Floats
    statistic: Floats
    cautious: Floats  # the same, with the larger of two estimates of the variance


@kernel
def diebold_mariano(job: Differences) -> int:
    """The statistic with Harvey, Leybourne and Newbold's correction for small samples."""
    for series in range(job.series):
        loss, count = job.loss + job.first_cell[series], job.count[series]
        rival = job.losses + (job.rival[series] * job.pitch + job.first_cell[series])
        d, origin, n, mean = job.work, job.work + count, 0, 0.0
        for k in range(count):
            difference = loss[k] - rival[k]
            if difference == difference:
                d[n], origin[n], mean = (
                    difference,
                    job.origins[job.first[series] + k],
                    mean + difference,
                )
                n += 1
        mean, h, earliest = mean / n, 1, 0
        for k in range(n):
            d[k] -= mean
            while origin[earliest] + job.furthest[series] <= origin[k]:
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
        job.cutoffs[series], job.overlap[series], job.mean[series] = n, h, mean
        job.statistic[series] = mean * math.sqrt(correction / variance)
        job.cautious[series] = mean * n * math.sqrt(correction / max(plain, tapered))
    return DONE
