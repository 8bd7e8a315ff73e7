"""The exact Gaussian likelihood of an ARIMA model."""

import math

from fastcv.jit import Floats, helper, spliced
from fastcv.jit.vectors import Vec, fma, root, splat, total
from fastcv.models.arima.kalman import advance, start
from fastcv.models.arima.process import MEAN, Arima, checked, expand, stationary_column
from fastcv.models.likelihood.lanes import add_logarithm, clear, get, logarithms, put
from fastcv.models.likelihood.optimiser import Fitting


@spliced
def _filter_differences(model: Arima, fit: Fitting, errors: Floats) -> Vec:
    """Chandrasekhar's recursion: time a period grows with the state's size, not with its square.

    From a stationary start, the covariance falls each period by `change change' / variance`, so
    only its first column and that one vector are needed. That holds for complete series. A missing
    difference is taken to be its forecast, which is good enough to choose a form.
    """
    expand(model, fit.trial)
    stationary_column(model)
    size = max(model.ar_degree, model.ma_degree + 1)
    ar, state, column, change = model.ar, model.state, model.column, model.spare
    differenced, mean, variance = model.differenced, get(fit.trial, MEAN), get(column, 0)
    for i in range(size):
        put(change, i, get(column, i + 1) - get(ar, i + 1) * variance)
    clear(change, size, size + 1)
    clear(state, 0, size + 1)
    logs, product = splat(0.0), splat(1.0)
    precision = 1.0 / variance
    weight = root(precision)
    rows, settled = 0, False
    for t in range(model.length - model.lost):
        observed = not math.isnan(differenced[t])
        centred = differenced[t] - mean if observed else get(state, 0)
        error = centred - get(state, 0)
        if observed:
            put(errors, rows, error * weight)
            logs, product = add_logarithm(logs, product, checked(variance), rows)
            rows += 1
        correction, opposite = error * precision, 0.0 - centred
        if settled:
            for i in range(1, size + 1):
                moved = fma(get(ar, i), opposite, get(state, i))
                put(state, i - 1, fma(get(column, i), correction, moved))
            continue
        turn = 0.0 - get(change, 0) * precision
        variance = fma(turn, get(change, 0), variance)
        for i in range(1, size + 1):
            covariance, fall = get(column, i), get(change, i)
            moved = fma(get(ar, i), opposite, get(state, i))
            put(state, i - 1, fma(covariance, correction, moved))
            put(column, i, fma(turn, fall, covariance))
            put(change, i - 1, fma(turn, covariance, fall))
        precision = 1.0 / variance
        weight = root(precision)
        if t & 7 == 7:
            left = splat(0.0)
            for i in range(size):
                left += abs(get(change, i))
            settled = total(left) < 1e-7
    fit.rows = rows
    return logs + logarithms(product)


@spliced
def _filter_values(model: Arima, fit: Fitting, errors: Floats) -> Vec:
    start(model, fit.trial)
    logs, product, rows = splat(0.0), splat(1.0), 0
    for t in range(model.length):
        counted, error, variance = advance(model, model.values[t], get(fit.trial, MEAN))
        if counted:
            put(errors, rows, error / root(variance))
            logs, product = add_logarithm(logs, product, checked(variance), rows)
            rows += 1
    fit.rows = rows
    return logs + logarithms(product)


@helper
def run_filter(model: Arima, fit: Fitting, errors: Floats) -> Vec:
    """The errors of the trial points and Σ ln v, as the optimiser wants them."""
    if model.exact_gaps:
        return _filter_values(model, fit, errors)
    return _filter_differences(model, fit, errors)
