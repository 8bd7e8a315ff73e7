"""An ARIMA fit's coefficients and their standard errors."""

import math

from fastcv.jit import Floats, helper, spliced
from fastcv.jit.vectors import LANES
from fastcv.models.arima.likelihood import run_filter
from fastcv.models.arima.process import MEAN, PLACES, Arima, expand_factor, orders
from fastcv.models.likelihood.algebra import factorise, solve
from fastcv.models.likelihood.lanes import first, lane
from fastcv.models.likelihood.optimiser import Fitting, broadcast, deviances
from fastcv.models.likelihood.refitting import FitEstimates, Sample


class ArimaEstimates(FitEstimates):
    p: Floats
    d: Floats
    q: Floats
    seasonal_p: Floats
    seasonal_d: Floats
    seasonal_q: Floats
    values: Floats  # [series, place]
    errors: Floats


_STEP = 4e-5  # two of them stay short of the edge of stationarity
_CORNERS = ((1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0))


@spliced
def _factorise_information(model: Arima, fit: Fitting) -> bool:
    """Half the deviance's second derivatives, by central differences with a corner in each lane."""
    for i in range(fit.size):
        for j in range(i + 1):
            broadcast(fit)
            for index in range(LANES):
                along_i, along_j = _CORNERS[index % len(_CORNERS)]
                fit.trial[LANES * fit.varied[i] + index] += _STEP * along_i
                fit.trial[LANES * fit.varied[j] + index] += _STEP * along_j
            values, _ = deviances(fit, run_filter(model, fit, fit.errors))
            twist = (lane(values, 0) - lane(values, 1)) - (lane(values, 2) - lane(values, 3))
            fit.factor[i * fit.size + j] = twist / (8.0 * _STEP * _STEP)
    return factorise(fit.factor, fit.size)


@helper
def summarise(
    model: Arima, fit: Fitting, sample: Sample, kept: ArimaEstimates, series: int
) -> None:
    kept.freedom[series] = fit.rows
    kept.p[series], kept.d[series], kept.q[series] = model.p, model.d, model.q
    kept.seasonal_p[series], kept.seasonal_d[series] = model.seasonal_p, model.seasonal_d
    kept.seasonal_q[series] = model.seasonal_q
    estimates, errors = kept.values + series * fit.parameters, kept.errors + series * fit.parameters
    broadcast(fit)
    to_constant = sample.scale  # the constant is the mean times the AR polynomials at 1
    for which in range(4):
        expand_factor(model, fit.trial, which)
        at_one = 1.0
        for i in range(orders(model)[which]):
            coefficient = fit.point[PLACES[which] + i] = first(model.factor, i + 1)
            estimates[PLACES[which] + i] = coefficient if which % 2 else -coefficient
            at_one += coefficient
        to_constant *= 1.0 if which % 2 else at_one
    if model.constant:
        level = 0.0 if model.lost else sample.centre / sample.scale
        estimates[MEAN] = (fit.point[MEAN] + level) * to_constant
    model.expanded = True
    has_errors = _factorise_information(model, fit)
    model.expanded = False
    if has_errors:
        for i in range(fit.size):
            for j in range(fit.size):
                fit.step[j] = i == j
            solve(fit.factor, fit.size, fit.step)
            place = fit.varied[i]
            errors[place] = math.sqrt(fit.step[i]) * (to_constant if place == MEAN else 1.0)
