"""Gaussian maximum likelihood within bounds, by damped Gauss-Newton steps.

With standardised errors e and relative variances v, the deviance is `n ln(Σe²/n) + Σ ln v`. That is
`n ln` of the mean square of `e * geomean(√v)`, so the fit is a least-squares problem. A model's
filter runs a point in each lane at once: columns of the Jacobian, or lengths of a step.
"""

import math
from collections.abc import Callable
from concurrent.futures import CancelledError
from typing import Any

import numpy as np

from fastcv.jit import Bytes, Floats, Ints, Struct, helper, spliced
from fastcv.jit.buffers import empty, rounded_up
from fastcv.jit.vectors import LANES, Vec, fma, ramp, splat, store, where
from fastcv.models.likelihood.algebra import dot, factorise, solve
from fastcv.models.likelihood.lanes import get, lane, logarithms, put, vectors

# A mean square that counts as none, on standardised values. It lets exact fits tie.
NEGLIGIBLE = 1e-16

_NUDGE = 1e-6  # for forward differences
_LENGTHS = (1.0, 0.55, 0.2, 1.8)  # of a step, one for each lane; further lanes repeat them
_DAMPING_CHANGES = (0.1, 1.5, 8.0, 0.1)  # after the length in that place did best


class Fitting(Struct):
    """One minimisation. The model sets `point` and calls `vary` for what is to be estimated."""

    point: Floats  # every parameter, varied or not
    parameters: int
    trial: Floats  # the same, as vectors: what the filter reads
    probing: bool  # the trial points are within a nudge of an admissible one
    rows: int  # set by the filter: how many errors it wrote
    deviance: float  # at `point`; infinite where that is inadmissible
    squares: float  # Σe² there
    stop: Bytes  # as in `Workspace`
    # The rest is indexed by varied parameter.
    size: int
    varied: Ints  # places in `point`
    lower: Floats
    upper: Floats
    gradient: Floats
    curvature: Floats
    step: Floats
    pinned: Floats  # 1 where the step has met a bound
    factor: Floats
    change: Floats
    residuals: Floats  # by row: the scaled errors at `point`
    errors: Floats  # by row, as vectors; then the Jacobian, in groups of columns


def new_fitting(parameters: int, rows: int, stop: np.ndarray) -> Fitting:
    by_parameter = ("point", "lower", "upper", "gradient", "step", "pinned", "change")
    return Fitting(
        parameters=parameters,
        stop=stop,
        trial=vectors(parameters),
        varied=empty(parameters, np.int64),
        curvature=empty((parameters + LANES) ** 2),
        factor=empty(parameters**2),
        residuals=empty(rows),
        errors=vectors(rows * (parameters // LANES + 1)),
        **{name: empty(rounded_up(parameters)) for name in by_parameter},
    )


@helper
def vary(fit: Fitting, start: int, count: int, lower: float, upper: float) -> None:
    """Add `count` parameters, from place `start` on, to those that are estimated."""
    for place in range(start, start + count):
        fit.varied[fit.size] = place
        fit.lower[fit.size], fit.upper[fit.size] = lower, upper
        fit.size += 1


@helper
def copy(source: Floats, target: Floats, count: int) -> None:
    for i in range(count):
        target[i] = source[i]


@helper
def broadcast(fit: Fitting) -> None:
    """Make `point` the trial in every lane."""
    for place in range(fit.parameters):
        put(fit.trial, place, splat(fit.point[place]))


@helper
def deviances(fit: Fitting, log_variances: Vec) -> tuple[Vec, Vec]:
    """The deviance and Σe² of the errors that the filter has just written."""
    squares = splat(0.0)
    for row in range(fit.rows):
        error = get(fit.errors, row)
        squares = fma(error, error, squares)
    return fit.rows * logarithms(squares / fit.rows + NEGLIGIBLE) + log_variances, squares


@helper
def aicc(deviance: float, rows: int, count: int) -> float:
    """Up to a constant, for `count` estimates with the variance. Infinite with too few rows."""
    return deviance + 2.0 * count * rows / (rows - count - 1) if rows > count + 1 else math.inf


@helper
def _accept(fit: Fitting, log_variances: Vec) -> int:
    """Move to the best trial and give its lane, or -1 if none is better than `point`."""
    values, squares = deviances(fit, log_variances)
    best = -1
    for index in range(LANES):
        if lane(values, index) < fit.deviance:
            best, fit.deviance = index, lane(values, index)
    if best >= 0:
        fit.squares = lane(squares, best)
        for place in range(fit.parameters):
            fit.point[place] = fit.trial[LANES * place + best]
        scale = math.exp(0.5 * lane(log_variances, best) / fit.rows)
        for row in range(fit.rows):
            fit.residuals[row] = scale * fit.errors[LANES * row + best]
    return best


@helper
def _add_columns(fit: Fitting, group: int, log_variances: Vec) -> None:
    """Turn a group's errors into columns of the Jacobian J, and extend J'r and J'J by them."""
    rows, width = fit.rows, fit.size + LANES
    columns, residuals = fit.errors + LANES * rows * group, fit.residuals
    scale = splat(0.0)
    for index in range(LANES):
        value = math.exp(0.5 * lane(log_variances, index) / rows)
        scale = where(ramp(0.0) == index, value, scale)
    slope = splat(0.0)
    for row in range(rows):
        column = (get(columns, row) * scale - residuals[row]) * (1.0 / _NUDGE)
        put(columns, row, column)
        slope = fma(column, residuals[row], slope)
    to_deviance = 2.0 * math.exp(-fit.deviance / rows)
    put(fit.gradient, group, slope * to_deviance)
    for earlier in range(group + 1):
        others = fit.errors + LANES * rows * earlier
        for index in range(0, LANES, 4):  # four sums at once, so that none waits for another
            a = b = c = d = splat(0.0)
            for row in range(rows):
                other, own = get(others, row), columns + (LANES * row + index)
                a, b = fma(other, own[0], a), fma(other, own[1], b)
                c, d = fma(other, own[2], c), fma(other, own[3], d)
            block = fit.curvature + ((LANES * group + index) * width + LANES * earlier)
            store(block, 0, a * to_deviance)
            store(block, width, b * to_deviance)
            store(block, 2 * width, c * to_deviance)
            store(block, 3 * width, d * to_deviance)


@helper
def _reach(fit: Fitting, i: int, direction: float) -> float:
    """The longest move of a parameter in one step.

    It stops short of a far bound, since the likelihood often has a false optimum there.
    """
    room = (fit.upper[i] if direction > 0.0 else fit.lower[i]) - fit.point[fit.varied[i]]
    return room if abs(room) < 0.01 else 0.9 * room


@helper
def _plan_step(fit: Fitting, damping: float) -> float:
    """Minimise the quadratic model within the bounds. Gives the gain expected, or NaN."""
    size, width = fit.size, fit.size + LANES
    step, change, pinned, factor = fit.step, fit.change, fit.pinned, fit.factor
    for i in range(size):
        step[i] = 0.0
        pinned[i] = _reach(fit, i, -fit.gradient[i]) == 0.0
    remaining = 1.0  # the share of the gradient that is left on the parameters still free
    while True:
        for i in range(size):
            for j in range(i):
                free = pinned[i] + pinned[j] == 0.0
                factor[i * size + j] = fit.curvature[i * width + j] if free else 0.0
            factor[i * size + i] = fit.curvature[i * width + i] * (1.0 + damping) + 1e-6
            change[i] = 0.0 if pinned[i] else -remaining * fit.gradient[i]
        if not factorise(factor, size):
            return math.nan
        solve(factor, size, change)
        share, blocking = 1.0, -1
        for i in range(size):
            room = _reach(fit, i, change[i]) - step[i]
            if share * abs(change[i]) > abs(room):
                share, blocking = abs(room / change[i]), i
        for i in range(size):
            step[i] += share * change[i]
        if blocking < 0:
            return -0.5 * dot(fit.gradient, step, size)
        pinned[blocking] = 1.0
        remaining *= 1.0 - share


@helper
def _try_step(fit: Fitting) -> None:
    for i in range(fit.size):
        place = fit.varied[i]
        reach = _reach(fit, i, fit.step[i])
        for index in range(LANES):
            move = _LENGTHS[index % len(_LENGTHS)] * fit.step[i]
            value = fit.point[place] + (move if abs(move) < abs(reach) else reach)
            fit.trial[LANES * place + index] = min(max(value, fit.lower[i]), fit.upper[i])


def minimiser(run_filter: Callable[[Any, Fitting, Floats], Vec]) -> Callable[..., None]:
    """The optimiser for one family of models.

    `run_filter(model, fit, errors)` reads `fit.trial`, writes standardised errors and `fit.rows`,
    and gives Σ ln v, with NaN in a lane that is inadmissible.
    """

    @spliced
    def evaluate(model: Any, fit: Fitting, errors: Floats) -> Vec:
        if fit.stop[0]:
            raise CancelledError
        return run_filter(model, fit, errors)

    @spliced
    def linearise(model: Any, fit: Fitting) -> None:
        fit.probing = True
        for start in range(0, fit.size, LANES):
            broadcast(fit)
            for i in range(start, min(start + LANES, fit.size)):
                fit.trial[LANES * fit.varied[i] + i - start] += _NUDGE
            _add_columns(fit, start // LANES, evaluate(model, fit, fit.errors + fit.rows * start))
        fit.probing = False

    @helper
    def minimise(model: Any, fit: Fitting, iterations: int, tolerance: float) -> None:
        """Improve `fit.point` until a step gains less than `tolerance` in deviance."""
        broadcast(fit)
        fit.deviance = math.inf
        if _accept(fit, evaluate(model, fit, fit.errors)) < 0 or fit.size == 0:
            return
        damping = 1e-4
        for _ in range(iterations):
            linearise(model, fit)
            before, best = fit.deviance, -1
            while best < 0:
                gain = _plan_step(fit, damping)
                if gain < 0.1 * tolerance or damping > 1e4:
                    return
                if gain > 0.0:
                    _try_step(fit)
                    best = _accept(fit, evaluate(model, fit, fit.errors))
                if best < 0:
                    damping = max(30.0 * damping, 1e-2)
            damping = max(damping * _DAMPING_CHANGES[best], 1e-9)
            if before - fit.deviance < tolerance:
                return

    return minimise
