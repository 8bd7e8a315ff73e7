"""The Kalman filter of the undifferenced series. It is exact with any values missing.

Differencing leaves d + mD starting values unknown. They have no prior: each is fixed by the first
observation that depends on it, and that observation is left out of the likelihood.
"""

import math

from fastcv.jit import Floats, helper, inline
from fastcv.jit.vectors import LANES, Vec, fma, splat, total
from fastcv.models.arima.process import Arima, expand, stationary_column
from fastcv.models.likelihood.lanes import clear, get, put


@inline
def covariance_row(model: Arima, i: int) -> Floats:
    return model.covariance + LANES * i * (model.size + 1)


@inline
def baseline(model: Arima, time: int) -> float:
    """The path whose differences are 1, which the constant multiplies."""
    return time / model.lost if model.lost else 1.0


@helper
def _move_covariance(model: Arima, weights: Floats, direction: int) -> None:
    """To the covariance of `state[i + 1] + weights[i] * state[0] + ma[i] * error`, in place.

    Going up the rows, each reads the old one below. Going down, it reads the new one, which
    solves for the stationary covariance.
    """
    size, ma, halves = model.size, model.ma, model.impulses
    for i in range(size):
        put(halves, i, fma(0.5 * get(model.column, 0), get(weights, i), get(model.column, i + 1)))
    for count in range(size):
        i = count if direction > 0 else size - 1 - count
        row, below = covariance_row(model, i), covariance_row(model, i + 1) + LANES
        weight, half, impulse = get(weights, i), get(halves, i), get(ma, i)
        for j in range(i + 1):
            moved = fma(weight, get(halves, j), fma(half, get(weights, j), get(below, j)))
            put(row, j, fma(impulse, get(ma, j), moved))
    excess = splat(0.0)
    for i in range(size):
        put(model.column, i, get(covariance_row(model, i), 0))
        excess += abs(get(covariance_row(model, i), i) - get(ma, i) * get(ma, i))
    model.settled = total(excess) < 1e-13


@helper
def _convolve(model: Arima, numbers: Floats, count: int, target: Floats) -> None:
    """`ar` times a polynomial that is the same in every lane."""
    clear(target, 0, model.size + 1)
    for k in range(count):
        if numbers[k] != 0.0:
            for i in range(model.ar_degree + 1):
                put(target, i + k, fma(get(model.ar, i), numbers[k], get(target, i + k)))


@helper
def start(model: Arima, trial: Floats) -> None:
    expand(model, trial)
    stationary_column(model)
    _convolve(model, model.differencing, model.lost + 1, model.integrated)
    clear(model.state, 0, model.size + 1)
    clear(covariance_row(model, model.size), 0, model.size + 1)
    for i in range(model.size):
        put(model.spare, i, 0.0 - get(model.ar, i + 1))
    _move_covariance(model, model.spare, -1)
    model.time, model.unknowns = 0, model.lost
    for k in range(model.lost):
        for i in range(model.lost):
            model.unknown_paths[k * model.lost + i] = i == k


@helper
def move_path(model: Arima, path: Floats) -> None:
    head = path[0]
    for i in range(1, model.lost):
        path[i - 1] = path[i] - model.differencing[i] * head
    path[model.lost - 1] = -model.differencing[model.lost] * head


@helper
def _fix_unknown(model: Arima, gain: Floats) -> bool:
    """If the next value depends on an unknown, spend it on that one and fill the state's `gain`."""
    lost, paths = model.lost, model.unknown_paths
    pivot = paths
    for k in range(model.unknowns):
        if abs(paths[k * lost]) > abs(pivot[0]):
            pivot = paths + k * lost
    head = pivot[0]
    if abs(head) < 1e-9:
        return False
    model.unknowns -= 1
    spent = paths + model.unknowns * lost
    for i in range(lost):
        pivot[i], spent[i] = spent[i], pivot[i] / head
    for k in range(model.unknowns):
        path = paths + k * lost
        head = path[0]
        if head:
            for i in range(lost):
                path[i] -= head * spent[i]
    _convolve(model, spent, lost, gain)
    return True


@helper
def advance(model: Arima, value: float, mean: Vec) -> tuple[bool, Vec, Vec]:
    """Filter one period. Gives whether it is in the likelihood, its error and that's variance."""
    size, state, weights = model.size, model.state, model.spare
    observed = not math.isnan(value)
    centred = value - mean * baseline(model, model.time) if observed else get(state, 0)
    error, variance = centred - get(state, 0), get(model.column, 0)
    counted = observed and not (model.unknowns and _fix_unknown(model, weights))
    if counted:
        gain, scale = model.column, -1.0 / variance
    else:
        gain, scale = weights if observed else model.integrated, splat(-1.0)
    for i in range(size):
        put(weights, i, get(gain, i + 1) * scale)
        moved = get(state, i + 1) - get(model.integrated, i + 1) * centred
        put(state, i, moved - get(weights, i) * error)
    if not (counted and model.settled):
        _move_covariance(model, weights, 1)
    for k in range(model.unknowns):
        move_path(model, model.unknown_paths + k * model.lost)
    model.time += 1
    return counted, error, variance
