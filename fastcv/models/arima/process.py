"""An ARIMA model's lag polynomials and stationary moments, with a trial point in each lane.

Both filters use the state whose element i is what the past adds to the value i periods ahead:
`state'[i] = state[i + 1] - ar[i + 1] * state[0] + ma[i] * error`.
"""

import math

from fastcv.jit import Floats, Ints, Struct, helper, inline
from fastcv.jit.vectors import LANES, Vec, fma, splat, where
from fastcv.models.likelihood.algebra import step_down, step_up
from fastcv.models.likelihood.lanes import clear, get, put
from fastcv.models.likelihood.last_fits import LastFits

MOST, MOST_SEASONAL = 12, 2  # orders
# Places in `Fitting.point`. A factor is held as its reflection coefficients: every root is
# outside the unit circle just when they all lie within (-1, 1).
AR, MA, SEASONAL_AR = 0, MOST, 2 * MOST
SEASONAL_MA = SEASONAL_AR + MOST_SEASONAL
MEAN = SEASONAL_MA + MOST_SEASONAL  # of the differenced series
PLACES = (AR, MA, SEASONAL_AR, SEASONAL_MA)

_MOST_VARIANCE = 1e9  # of the autoregression, over σ². Beyond it, rounding swamps the filters


class Arima(Struct):
    """A form, the values it is fitted to, and the state of its filters."""

    wanted_orders: Ints  # as in `PLACES`. These four may be CHOOSE
    wanted_d: int
    wanted_seasonal_d: int
    wanted_constant: int
    p: int
    q: int
    seasonal_p: int
    seasonal_q: int
    d: int
    seasonal_d: int
    constant: int
    period: int
    values: Floats
    length: int
    differenced: Floats
    differencing: Floats  # its polynomial
    lost: int  # that polynomial's degree
    exact_gaps: bool  # use the Kalman filter for the likelihood
    expanded: bool  # the trial points hold the factors' own coefficients
    # Vectors. Polynomials are 1 + c[1] B + ..., padded with zeros.
    ar: Floats
    ma: Floats
    ar_degree: int
    ma_degree: int
    factor: Floats
    impulses: Floats
    moments: Floats
    spare: Floats
    state: Floats
    column: Floats  # the covariance of the state with its first element, over σ²
    # The Kalman filter, whose state is of the undifferenced series.
    size: int
    integrated: Floats  # `ar` times `differencing`
    covariance: Floats  # lower triangle, in rows of size + 1
    settled: bool  # the past holds no more uncertainty, so the covariance is constant
    unknowns: int  # starting values that no observation has fixed yet
    unknown_paths: Floats  # how each would move the coming values, as a state of `differencing`
    time: int
    # Forecasts. These are numbers, by lead less one.
    mean: float
    sigma2: float
    known: int
    responses: Floats  # of the series to the state's first element
    shocks: Floats  # the variance that the errors still to come add, over σ²
    # The search.
    scratch: Floats
    best: Floats
    last: LastFits


@inline
def orders(model: Arima) -> tuple[int, int, int, int]:
    """In the order of `PLACES`."""
    return model.p, model.q, model.seasonal_p, model.seasonal_q


@inline
def checked(variance: Vec) -> Vec:
    """A one-step variance over σ² is at least 1. NaN where rounding has overwhelmed it."""
    return where(variance > 0.999, variance, math.nan)


@helper
def expand_factor(model: Arima, trial: Floats, which: int) -> None:
    """Put one of the four factors in `model.factor`."""
    for i in range(1, orders(model)[which] + 1):
        put(model.factor, i, get(trial, PLACES[which] + i - 1))
        if not model.expanded:
            step_up(model.factor, i)


@helper
def expand(model: Arima, trial: Floats) -> None:
    """Multiply the factors out."""
    model.ar_degree = model.p + model.period * model.seasonal_p
    model.ma_degree = model.q + model.period * model.seasonal_q
    model.size = max(model.ar_degree + model.lost, model.ma_degree + 1)
    for side in range(2):
        polynomial, order = model.ma if side else model.ar, orders(model)[side]
        clear(polynomial, 1, model.size + 1)
        put(polynomial, 0, splat(1.0))
        expand_factor(model, trial, side)
        for i in range(1, order + 1):
            put(polynomial, i, get(model.factor, i))
        expand_factor(model, trial, side + 2)
        for i in range(order, -1, -1):
            for k in range(1, orders(model)[side + 2] + 1):
                lag = i + k * model.period
                put(
                    polynomial,
                    lag,
                    fma(get(model.factor, k), get(polynomial, i), get(polynomial, lag)),
                )


@helper
def _products(a: Floats, b: Floats, count: int, direction: int) -> Vec:
    """Σ a[i] b[i * direction] over i < count."""
    even = odd = splat(0.0)
    for i in range(0, count - 1, 2):
        even = fma(get(a, i), get(b, i * direction), even)
        odd = fma(get(a, i + 1), get(b, (i + 1) * direction), odd)
    if count > 0 and count & 1:
        even = fma(get(a, count - 1), get(b, (count - 1) * direction), even)
    return even + odd


@helper
def _autocovariances(model: Arima) -> None:
    """Lags 0 to `ar_degree` into `spare`: those of the pure autoregression, put through `ma`."""
    p, q, spare = model.ar_degree, model.ma_degree, model.spare
    pure = model.moments + LANES * q  # from lag -q to lag p + q
    for i in range(1, p + 1):
        put(spare, i, get(model.ar, i))
    variance = 1.0 / step_down(spare, p)
    put(pure, 0, where(variance < _MOST_VARIANCE, variance, math.nan))
    for lag in range(1, p + q + 1):
        if lag <= p:
            step_up(spare, lag)
        put(pure, lag, 0.0 - _products(spare + LANES, pure + LANES * (lag - 1), min(lag, p), -1))
    overlaps = model.impulses + LANES * q  # the moving average's own, from lag -q to lag q
    for lag in range(q + 1):
        put(pure, -lag, get(pure, lag))
        put(overlaps, lag, _products(model.ma, model.ma + LANES * lag, q + 1 - lag, 1))
        put(overlaps, -lag, get(overlaps, lag))
    for lag in range(p + 1):
        put(spare, lag, _products(model.impulses, model.moments + LANES * lag, 2 * q + 1, 1))


@helper
def stationary_column(model: Arima) -> None:
    """Fill `column` for the differenced series before any value is seen."""
    p, q, ar, ma, impulses = model.ar_degree, model.ma_degree, model.ar, model.ma, model.impulses
    if p:
        _autocovariances(model)
    for lag in range(q + 1):
        echo = _products(ar + LANES, impulses + LANES * (lag - 1), min(lag, p), -1)
        put(impulses, lag, get(ma, lag) - echo)
    for i in range(model.size + 1):
        from_errors = _products(ma + LANES * i, impulses, q + 1 - i, 1)
        from_values = _products(ar + LANES * (i + 1), model.spare + LANES, p - i, 1)
        put(model.column, i, from_errors - from_values)
