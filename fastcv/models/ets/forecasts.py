"""The filter at fixed parameters, and forecasts from its states."""

import math

from fastcv.jit import helper, inline
from fastcv.jit.vectors import LANES
from fastcv.models.ets.recursion import (
    LEVEL,
    MULTIPLICATIVE,
    SLOPE,
    Ets,
    combine,
    cycle,
    needs_positive,
    unpack,
    update,
)
from fastcv.models.likelihood.lanes import first, lane
from fastcv.models.likelihood.optimiser import Fitting, broadcast
from fastcv.models.likelihood.refitting import breaks_exact_fit, error_variance


@helper
def restart(model: Ets, fit: Fitting) -> None:
    """Put the filter before the first value, with the parameters of `fit.point`."""
    broadcast(fit)
    alpha, beta, gamma, phi = unpack(model, fit.trial)
    model.alpha, model.beta = lane(alpha, 0), lane(beta, 0)
    model.gamma, model.phi = lane(gamma, 0), lane(phi, 0)
    model.level, model.slope = fit.point[LEVEL], fit.point[SLOPE] if model.trend else 0.0
    model.sigma2 = error_variance(fit)
    model.position = model.gap = model.known = 0


@helper
def _advance(model: Ets, value: float) -> tuple[float, float]:
    """Move the states on by one period. Gives the expected value and the error."""
    slope = model.phi * model.slope
    base, season = model.level + slope, first(model.ring, model.position)
    expected = combine(model.season, model.unit, base, season)
    model.level, model.slope, error = base, slope, 0.0
    if not math.isnan(value):
        error, rates = value - expected, (model.alpha, model.beta, model.gamma)
        model.level, model.slope, model.ring[LANES * model.position] = update(
            model.season, model.unit, rates, base, slope, season, error
        )
    model.position = model.position + 1 if model.position + 1 < cycle(model) else 0
    model.known = 0
    return expected, error


@helper
def absorb(model: Ets, fit: Fitting, value: float) -> bool:
    """Filter one period. False when the form no longer suits the series."""
    if math.isnan(value) and model.bridges_gaps:
        model.gap += 1
        return True
    for _ in range(model.gap):
        _advance(model, math.nan)
    model.gap = 0
    expected, error = _advance(model, value)
    # The margin is for rounding: a standardised zero need not come back as exactly zero.
    vanishes = 1.0 + model.unit * value < 1e-15 or 1.0 + model.unit * expected <= 0.0
    return not (vanishes and needs_positive(model)) and not breaks_exact_fit(fit, error)


@inline
def _season(model: Ets, ahead: int) -> float:
    return first(model.ring, (model.position + ahead) % model.period) if model.season else 0.0


@inline
def _effect(model: Ets, lag: int) -> float:
    """Of an error on the base, `lag` periods later."""
    return model.alpha + model.beta * model.reaches[lag - 1]


@helper
def _inherited(model: Ets, ahead: int) -> float:
    """The variance, over σ², that the errors of the periods before pass on to a forecast.

    Exact, except for a multiplicative season with additive errors or beyond one cycle, where each
    error's effect is taken to first order.
    """
    m, rescaled = cycle(model), model.season == MULTIPLICATIVE
    if model.error != MULTIPLICATIVE and not rescaled:  # all errors are alike: one more term
        if ahead == 0:
            return 0.0
        effect = _effect(model, ahead) + (model.gamma if ahead % m == 0 else 0.0)
        return model.variances[ahead - 1] - 1.0 + effect * effect
    result, whole_cycle = 0.0, m
    for lag in range(1, ahead + 1):
        source = ahead - lag
        effect = _effect(model, lag) * model.factors[ahead] / model.factors[source]
        if lag == whole_cycle:
            whole_cycle += m
            now, then = (
                1.0 + model.unit * model.bases[ahead],
                1.0 + model.unit * model.bases[source],
            )
            effect += model.gamma * (now / then if rescaled and min(now, then) > 0.0 else 1.0)
        result += effect * effect * model.weights[source]
    return result


@helper
def forecast(model: Ets, lead: int, with_variance: bool) -> tuple[float, float]:
    """The mean and variance of the value `lead` periods after the last one absorbed."""
    target = model.gap + lead - 1
    while model.known <= target:
        ahead = model.known
        reach = model.phi * (1.0 + (model.reaches[ahead - 1] if ahead else 0.0))  # φ + φ² + ...
        model.reaches[ahead] = reach
        model.bases[ahead] = model.level + reach * model.slope
        if with_variance:
            season = _season(model, ahead)
            model.factors[ahead] = (
                1.0 + model.unit * season if model.season == MULTIPLICATIVE else 1.0
            )
            inherited, weight = _inherited(model, ahead), 1.0
            if model.error == MULTIPLICATIVE:
                mean = combine(model.season, model.unit, model.bases[ahead], season)
                weight = (
                    1.0 + model.unit * mean
                ) ** 2 + model.unit * model.sigma2 * model.unit * inherited
            model.weights[ahead], model.variances[ahead] = weight, weight + inherited
        model.known += 1
    mean = combine(model.season, model.unit, model.bases[target], _season(model, target))
    return mean, model.sigma2 * model.variances[target] if with_variance else math.nan
