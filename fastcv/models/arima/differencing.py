"""How often to difference: seasonal strength from a loess decomposition, then the KPSS test."""

import math

from fastcv.jit import Floats, helper
from fastcv.models.arima.process import Arima
from fastcv.models.likelihood.optimiser import NEGLIGIBLE, copy

_STRONG_SEASON = 0.64
_KPSS_AT_5_PERCENT = 0.463
_CYCLES = 11  # that a seasonal effect is averaged over


@helper
def difference(model: Arima) -> int:
    """Apply the model's differences. Gives how many of the results are not missing."""
    differenced, polynomial = model.differenced, model.differencing
    copy(model.values, differenced, model.length)
    polynomial[0], model.lost = 1.0, 0
    for order in range(model.seasonal_d + model.d):
        lag = model.period if order < model.seasonal_d else 1
        for i in range(model.lost + lag, 0, -1):
            own = polynomial[i] if i <= model.lost else 0.0
            polynomial[i] = own - (polynomial[i - lag] if i >= lag else 0.0)
        model.lost += lag
        for t in range(model.length - model.lost):
            differenced[t] = differenced[t + lag] - differenced[t]
    count = 0
    for t in range(model.length - model.lost):
        count += not math.isnan(differenced[t])
    return count


@helper
def _centre(values: Floats, length: int, target: Floats) -> tuple[int, float]:
    """Pack the observed values, less their mean, into `target`. Gives their count and variance."""
    count, level, squares = 0, 0.0, 0.0
    for t in range(length):
        if not math.isnan(values[t]):
            target[count] = values[t]
            level += values[t]
            count += 1
    for t in range(count):
        target[t] -= level / count
        squares += target[t] * target[t]
    return count, squares / count if count else 0.0


@helper
def has_unit_root(model: Arima) -> bool:
    """Whether the KPSS test rejects that the differenced series has a constant level."""
    errors = model.scratch
    count, long_run = _centre(model.differenced, model.length - model.lost, errors)
    if long_run < NEGLIGIBLE:
        return False
    lags = int(4.0 * (count / 100.0) ** 0.25)  # fable's rule, the better one on short series
    for lag in range(1, lags + 1):
        products = 0.0
        for t in range(lag, count):
            products += errors[t] * errors[t - lag]
        long_run += 2.0 * (1.0 - lag / (lags + 1.0)) * products / count
    partial = squares = 0.0
    for t in range(count):
        partial += errors[t]
        squares += partial * partial
    return squares > _KPSS_AT_5_PERCENT * long_run * count * count


@helper
def _loess(values: Floats, count: int, stride: int, at: int, span: int, sloped: bool) -> float:
    """A tricube-weighted mean or line through the `span` positions nearest `at`; NaN with none."""
    low = max(0, min(at - span // 2, count - span))
    high = min(low + span, count)
    radius = max(at - low, high - 1 - at) + max(0, span - count) // 2
    weights = offsets = squares = levels = products = 0.0
    for i in range(low, high):
        value, offset = values[i * stride], float(i - at)
        if not math.isnan(value):
            weight = (1.0 - (abs(offset) / radius) ** 3) ** 3
            weights += weight
            offsets += weight * offset
            squares += weight * offset * offset
            levels += weight * value
            products += weight * offset * value
    spread = weights * squares - offsets * offsets
    if sloped and spread > 1e-6 * weights * weights:
        return (squares * levels - offsets * products) / spread
    return levels / weights


@helper
def _moving_average(values: Floats, length: int, width: int) -> None:
    """Of the observed values, in place, leaving `length - width + 1` results."""
    running, count = 0.0, 0
    for t in range(length):
        if not math.isnan(values[t]):
            running, count = running + values[t], count + 1
        if t >= width - 1:
            leaving = values[t - width + 1]
            values[t - width + 1] = running / count if count else math.nan
            if not math.isnan(leaving):
                running, count = running - leaving, count - 1


@helper
def is_seasonal(model: Arima) -> bool:
    """Whether the season explains most of what the trend leaves, after two rounds of STL."""
    n, m, values = model.length, model.period, model.values
    rest, season, cycles = model.scratch, model.scratch + n, model.scratch + 2 * n
    trend_span = math.ceil(1.5 * m / (1.0 - 1.5 / _CYCLES)) | 1
    copy(values, rest, n)
    for _ in range(2):
        for phase in range(m):
            count = (n - phase + m - 1) // m
            for at in range(-1, count + 1):  # a cycle beyond each end, for the averages below
                cycles[phase + (at + 1) * m] = _loess(rest + phase, count, m, at, _CYCLES, False)
        copy(cycles + m, season, n)
        _moving_average(cycles, n + 2 * m, m)
        _moving_average(cycles, n + m + 1, m)
        _moving_average(cycles, n + 2, 3)
        for t in range(n):
            season[t] -= _loess(cycles, n, 1, t, m | 1, True)
        for t in range(n):
            cycles[t] = values[t] - season[t]
        for t in range(n):
            rest[t] = values[t] - _loess(cycles, n, 1, t, trend_span, True)
    for t in range(n):
        season[t] = rest[t] - season[t]
    detrended, remainder = _centre(rest, n, rest)[1], _centre(season, n, season)[1]
    return detrended > NEGLIGIBLE and remainder < (1.0 - _STRONG_SEASON) * detrended
