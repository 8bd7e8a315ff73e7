"""The Kalman filter at fixed parameters, and forecasts from its state."""

import math

from fastcv.jit import helper
from fastcv.jit.vectors import splat
from fastcv.models.arima.kalman import advance, baseline, covariance_row, move_path, start
from fastcv.models.arima.process import MEAN, Arima, checked
from fastcv.models.likelihood.lanes import first, lane
from fastcv.models.likelihood.optimiser import Fitting, broadcast, copy
from fastcv.models.likelihood.refitting import breaks_exact_fit, error_variance


@helper
def restart(model: Arima, fit: Fitting) -> None:
    """Put the filter before the first value, with the parameters of `fit.point`."""
    broadcast(fit)
    start(model, fit.trial)
    model.mean, model.sigma2, model.known = fit.point[MEAN], error_variance(fit), 0


@helper
def absorb(model: Arima, fit: Fitting, value: float) -> bool:
    """Filter one period. False when the model no longer suits the series."""
    counted, error, variance = advance(model, value, splat(model.mean))
    spoilt = math.isnan(lane(checked(variance), 0)) or breaks_exact_fit(fit, lane(error, 0))
    return not (counted and spoilt)


@helper
def _extend_responses(model: Arima) -> None:
    ahead, responses = model.known, model.responses
    response = 0.0 if ahead else 1.0
    for lag in range(1, min(ahead, model.size) + 1):
        response -= first(model.integrated, lag) * responses[ahead - lag]
    responses[ahead] = response
    impulse = 0.0
    for lag in range(min(ahead, model.ma_degree) + 1):
        impulse += first(model.ma, lag) * responses[ahead - lag]
    model.shocks[ahead + 1] = model.shocks[ahead] + impulse * impulse
    model.known += 1


@helper
def _depends_on_unknown(model: Arima, ahead: int) -> bool:
    """As in a season that has never been observed."""
    for k in range(model.unknowns):
        copy(model.unknown_paths + k * model.lost, model.scratch, model.lost)
        for _ in range(ahead):
            move_path(model, model.scratch)
        if abs(model.scratch[0]) >= 1e-9:
            return True
    return False


@helper
def forecast(model: Arima, lead: int, with_variance: bool) -> tuple[float, float]:
    """The mean and variance of the value `lead` periods after the last one absorbed."""
    ahead = lead - 1
    if _depends_on_unknown(model, ahead):
        return math.nan, math.nan
    model.shocks[0] = 0.0
    while model.known <= ahead:
        _extend_responses(model)
    reaching, responses = min(lead, model.size), model.responses + ahead
    mean = 0.0
    for i in range(reaching):
        mean += responses[-i] * first(model.state, i)
    variance = model.shocks[lead]
    if with_variance and not model.settled:
        variance = model.shocks[ahead]
        for i in range(reaching):
            row, across = covariance_row(model, i), 0.0
            for j in range(i):
                across += first(row, j) * responses[-j]
            variance += responses[-i] * (2.0 * across + first(row, i) * responses[-i])
        variance = max(variance, model.shocks[lead])  # less could only be rounding
    return mean + model.mean * baseline(model, model.time + ahead), model.sigma2 * variance
