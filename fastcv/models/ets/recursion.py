"""The ETS recursion and its likelihood.

Values are standardised, so a state x stands for `centre * (1 + unit * x)`, with
`unit = scale / centre`. A multiplicative seasonal state s likewise stands for the factor
`1 + unit * s`. Every form then has states of a like size, and keeps its precision at any level.
"""

import math
from typing import TypeVar

from fastcv.jit import Floats, Struct, helper, inline
from fastcv.jit.vectors import Vec, splat, where
from fastcv.models.likelihood.algebra import root_barrier
from fastcv.models.likelihood.lanes import add_logarithm, get, logarithms, put
from fastcv.models.likelihood.last_fits import LastFits
from fastcv.models.likelihood.optimiser import Fitting

T = TypeVar("T", float, Vec)

NONE, ADDITIVE, MULTIPLICATIVE = range(3)  # errors and seasons
DAMPED = 2  # trends are NONE, ADDITIVE or this

# Places in `Fitting.point`. Beta and gamma are held as shares of the room that alpha leaves them,
# so that their limits form a box. The seasonal states sum to zero, so the last has no place.
ALPHA, BETA_SHARE, GAMMA_SHARE, PHI, LEVEL, SLOPE, SEASONS = range(7)
LEAST = 1e-4  # of a smoothing parameter


class Ets(Struct):
    """A form, the values it is fitted to, and the filter that runs on from the fit."""

    wanted_error: int  # these three may be CHOOSE
    wanted_trend: int
    wanted_season: int
    error: int
    trend: int
    season: int
    period: int
    values: Floats
    length: int
    unit: float
    most_beta: float
    ring: Floats  # the seasonal states, as vectors
    polynomial: Floats
    last: LastFits
    best_start: Floats  # points kept during the search
    best_form: Floats
    # The running filter.
    alpha: float
    beta: float
    gamma: float
    phi: float
    sigma2: float
    level: float
    slope: float
    position: int  # in the ring
    gap: int  # missing periods since the states' time
    bridges_gaps: bool  # a forecast's variance counts those periods too
    # The path ahead of the states, by lead less one.
    known: int
    bases: Floats  # level plus trend
    factors: Floats  # the seasonal factor
    reaches: Floats  # how many slopes the base has moved by
    weights: Floats  # the error's variance over σ²
    variances: Floats


@inline
def cycle(model: Ets) -> int:
    return model.period if model.season else 1


@inline
def needs_positive(model: Ets) -> bool:
    return model.error == MULTIPLICATIVE or model.season == MULTIPLICATIVE


@inline
def combine(kind: int, unit: float, base: T, season: T) -> T:
    """The expected value, from level plus trend and a seasonal state of that `kind`."""
    if kind == MULTIPLICATIVE:
        return base * (1.0 + unit * season) + season
    return base + season if kind == ADDITIVE else base


@inline
def update(
    kind: int, unit: float, rates: tuple[T, T, T], base: T, slope: T, season: T, error: T
) -> tuple[T, T, T]:
    """The next level, slope and seasonal state. `slope` has been damped already."""
    alpha, beta, gamma = rates
    if kind == MULTIPLICATIVE:
        inverse = 1.0 / (1.0 + unit * season)
        alpha, beta, gamma = alpha * inverse, beta * inverse, gamma / (1.0 + unit * base)
    return base + alpha * error, slope + beta * error, season + gamma * error


@helper
def unpack(model: Ets, trial: Floats) -> tuple[Vec, Vec, Vec, Vec]:
    """The trial points' alpha, beta, gamma and phi. Fills the ring with their seasonal states."""
    alpha, zero = get(trial, ALPHA), splat(0.0)
    room = where(alpha < model.most_beta, alpha, model.most_beta)
    beta = LEAST + get(trial, BETA_SHARE) * (room - LEAST) if model.trend else zero
    gamma = LEAST + get(trial, GAMMA_SHARE) * (1.0 - LEAST - alpha) if model.season else zero
    last = zero
    for i in range(cycle(model) - 1):
        put(model.ring, i, get(trial, SEASONS + i))
        last -= get(trial, SEASONS + i)
    put(model.ring, cycle(model) - 1, last)
    return alpha, beta, gamma, get(trial, PHI) if model.trend == DAMPED else splat(1.0)


@helper
def _stability_barrier(model: Ets, alpha: Vec, beta: Vec, gamma: Vec, phi: Vec) -> Vec:
    """NaN where an old error's effect on the filter grows more than e-fold over the series.

    The box of limits rules that out unless there is both a trend and a season. The polynomial is
    the moving-average side of the equivalent ARIMA model.
    """
    m, polynomial = model.period, model.polynomial
    previous = splat(1.0)
    for j in range(1, m + 1):
        term = alpha + gamma - 1.0 if j == m else alpha
        put(polynomial, j, term + phi * (beta - previous))
        previous = term
    put(polynomial, m + 1, 0.0 - phi * previous)
    return root_barrier(polynomial, m + 1, 1.0 - max(1.0 / model.length, 1e-4))


@helper
def run_filter(model: Ets, fit: Fitting, errors: Floats) -> Vec:
    """The errors of the trial points and Σ ln v, as the optimiser wants them."""
    alpha, beta, gamma, phi = unpack(model, fit.trial)
    level = get(fit.trial, LEVEL)
    slope = get(fit.trial, SLOPE) if model.trend else splat(0.0)
    kind, unit, period = model.season, model.unit, cycle(model)
    ring, values = model.ring, model.values
    relative, positive = model.error == MULTIPLICATIVE, needs_positive(model)
    logs, product = splat(0.0), splat(1.0)
    if model.trend and kind and not fit.probing:
        logs = _stability_barrier(model, alpha, beta, gamma, phi)
    rows = position = 0
    for t in range(model.length):
        slope *= phi
        level += slope
        if not math.isnan(values[t]):
            season = get(ring, position)
            expected = combine(kind, unit, level, season)
            error = values[t] - expected
            level, slope, season = update(
                kind, unit, (alpha, beta, gamma), level, slope, season, error
            )
            put(ring, position, season)
            if positive:
                size = 1.0 + unit * expected
                logs = where(size > 0.0, logs, math.nan)
                if relative:
                    error /= size
                    logs, product = add_logarithm(logs, product, size, rows)
            put(errors, rows, error)
            rows += 1
        position = position + 1 if position + 1 < period else 0
    fit.rows = rows
    return 2.0 * (logs + logarithms(product)) if relative else logs
