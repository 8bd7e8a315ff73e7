"""An ARIMA fit's coefficients and their standard errors."""

import math

from fastcv.kernels.compiler import helper, spliced
from fastcv.kernels.memory import Floats
from fastcv.kernels.models.algebra import factorise, solve
from fastcv.kernels.models.arima.likelihood import run_filter
from fastcv.kernels.models.arima.process import MEAN, PLACES, Arima, expand_factor, orders
from fastcv.kernels.models.lanes import first, lane
from fastcv.kernels.models.optimiser import Fitting, deviances, spread
from fastcv.kernels.models.protocol import FREEDOM, OWN
from fastcv.kernels.models.rolling import Sample
from fastcv.kernels.simd import LANES

# In `Slot.summary`.
FORM = OWN  # p, d, q, P, D, Q
ESTIMATES = FORM + 6  # by place
ERRORS = ESTIMATES + MEAN + 1
END = ERRORS + MEAN + 1

_STEP = 4e-5  # two of them stay short of the edge of stationarity
_CORNERS = ((1.0, 1.0), (1.0, -1.0), (-1.0, 1.0), (-1.0, -1.0))


@spliced
def _factorise_information(model: Arima, fit: Fitting) -> bool:
    """Half the deviance's second derivatives, by central differences with a corner in each lane."""
    for i in range(fit.size):
        for j in range(i + 1):
            spread(fit)
            for index in range(LANES):
                fit.trial[LANES * fit.varied[i] + index] += _STEP * _CORNERS[index][0]
                fit.trial[LANES * fit.varied[j] + index] += _STEP * _CORNERS[index][1]
            values, _ = deviances(fit, run_filter(model, fit, fit.errors))
            twist = (lane(values, 0) - lane(values, 1)) - (lane(values, 2) - lane(values, 3))
            fit.factor[i * fit.size + j] = twist / (8.0 * _STEP * _STEP)
    return factorise(fit.factor, fit.size)


@helper
def summarise(model: Arima, fit: Fitting, sample: Sample, summary: Floats) -> None:
    summary[FREEDOM] = fit.rows
    form, estimates, errors = summary + FORM, summary + ESTIMATES, summary + ERRORS
    form[0], form[1], form[2] = model.p, model.d, model.q
    form[3], form[4], form[5] = model.seasonal_p, model.seasonal_d, model.seasonal_q
    spread(fit)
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
    model.expanded = 1
    if _factorise_information(model, fit):
        for i in range(fit.size):
            for j in range(fit.size):
                fit.step[j] = i == j
            solve(fit.factor, fit.size, fit.step)
            place = fit.varied[i]
            errors[place] = math.sqrt(fit.step[i]) * (to_constant if place == MEAN else 1.0)
