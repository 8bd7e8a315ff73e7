"""Exponential smoothing of the level, and of intermittent demand. A missing period is skipped."""

import numpy as np

from fastcv.kernels.compiler import DONE, helper, inline, kernel
from fastcv.kernels.memory import Floats
from fastcv.kernels.models.protocol import Fit, Tile
from fastcv.kernels.models.scanning import SCAN, SPARE, publish, roll, row
from fastcv.kernels.simd import LANES, fma, known, load, present, ramp, splat, store, where

GRID = 100  # alpha is one of 0.01, 0.02, ..., 1
STATE = SCAN  # what is carried from tile to tile
FLAGS = STATE + 1
ROWS = FLAGS + 4


@inline
def _smooth(level: float, value: float, weight: float) -> float:
    # Not level + weight * (value - level): this waits for one multiplication, not three steps.
    return (1.0 - weight) * level + weight * value


@inline
def _state(fit: Fit) -> Floats:
    return fit.work + STATE * fit.pitch


@helper
def _start_level(fit: Fit, tile: Tile) -> None:
    """Carry the level into the tile, and note when it was last updated."""
    publish(fit, tile)
    roll(tile, fit.value, 1, np.nan)
    if tile.intervals:
        near, when = tile.near, fit.when
        roll(tile, when, 1, 0.0)
        roll(tile, fit.growth, 1, 0.0)
        last = when[tile.begin - 1]
        for t in range(tile.begin, tile.end):
            last = t if near[t] == near[t] else last
            when[t] = last


@helper
def _level(fit: Fit, tile: Tile, alpha: float) -> None:
    values, value, growth = tile.shifted, fit.value, fit.growth
    level = 0.0 if tile.fresh else value[tile.begin - 1]
    for t in range(tile.begin, tile.end):
        if values[t] == values[t]:
            level = _smooth(level, values[t], alpha)
        value[t], growth[t] = level, alpha * alpha


@kernel
def ses(tile: Tile, fit: Fit) -> int:
    """Smooth with the alpha in `settings`."""
    _start_level(fit, tile)
    _level(fit, tile, fit.settings[0])
    return DONE


@helper
def _race(levels: Floats, value: float, best: int) -> int:
    """Move every alpha on by one value. Return the one with the least squared error so far."""
    squares, least, spare = levels + GRID, splat(np.inf), levels + 2 * GRID
    for k in range(0, GRID, LANES):
        error = value - load(levels, k)
        store(levels, k, fma(ramp(k + 1) * (1.0 / GRID), error, load(levels, k)))
        sums = fma(error, error, load(squares, k))
        store(squares, k, sums)
        least = where(sums < least, sums, least)
    store(spare, 0, least)
    lowest = spare[0]
    for lane in range(1, LANES):
        lowest = min(lowest, spare[lane])
    if squares[best] > lowest:
        best = 0
        while squares[best] > lowest:
            best += 1
    return best


@kernel
def ses_grid(tile: Tile, fit: Fit) -> int:
    """Smooth with every alpha of the grid side by side, and take the best so far at each origin."""
    _start_level(fit, tile)
    state, y = _state(fit), tile.y
    levels, begin, end = state + 1, tile.begin, tile.end
    if tile.in_sample:  # one alpha for the whole series, chosen as its rehearsal starts
        begin, end = 0, tile.length if tile.fresh and tile.rehearsal else 0
    if begin == 0 and end:
        for k in range(2 * GRID + 1):
            state[k] = 0.0
    best = int(state[0])
    for t in range(begin, end):
        if y[t] == y[t]:
            best = _race(levels, y[t] - y[0], best)
        if not tile.in_sample:
            fit.value[t], fit.growth[t] = levels[best], ((best + 1) / GRID) ** 2
    state[0] = best
    if tile.in_sample:
        _level(fit, tile, (best + 1) / GRID)
    return DONE


@inline
def _flags(fit: Fit, tile: Tile) -> tuple[Floats, Floats, Floats, Floats]:
    """Rows of the values, and of 1 or 0 for observed, non-zero and positive.

    The loops multiply by these. Demand is unpredictable, so a branch on it would cost far more.
    """
    publish(fit, tile)
    roll(tile, fit.value, 1, np.nan)
    values, near = row(fit, tile, FLAGS), tile.near
    seen, events, sales = values + fit.pitch, values + 2 * fit.pitch, values + 3 * fit.pitch
    for t in range(tile.begin, tile.end, LANES):
        value = load(near, t)
        store(values, t, known(value, 0.0))
        store(seen, t, present(value))
        store(events, t, where(abs(value) > 0.0, 1.0, 0.0))
        store(sales, t, where(value > 0.0, 1.0, 0.0))
    return values, seen, events, sales


@inline
def _smooth_if(
    flag: float, level: float, first: float, value: float, alpha: float
) -> tuple[float, float]:
    """Smooth where `flag` is 1. `first` is 1 until then, so that the level starts at that value."""
    return _smooth(level, value, flag * (alpha + first * (1.0 - alpha))), first * (1.0 - flag)


@kernel
def croston(tile: Tile, fit: Fit) -> int:
    """The smoothed size of a demand over the smoothed time between demands."""
    values, seen, events, sales = _flags(fit, tile)
    state, alpha = _state(fit), fit.settings[0]
    size, interval, waited = (0.0, 0.0, 0.0) if tile.fresh else (state[0], state[1], state[2])
    sizes, intervals = fit.value, row(fit, tile, SPARE)
    unsold, unmoved = 1.0 * (size == 0.0), 1.0 * (interval == 0.0)
    for t in range(tile.begin, tile.end):
        size, unsold = _smooth_if(sales[t], size, unsold, values[t], alpha)
        interval, unmoved = _smooth_if(events[t], interval, unmoved, waited + 1.0, alpha)
        sizes[t], intervals[t], waited = size, interval, (waited + seen[t]) * (1.0 - events[t])
    state[0], state[1], state[2] = size, interval, waited
    for t in range(tile.begin, tile.end, LANES):
        store(sizes, t, known(load(sizes, t) / load(intervals, t), 0.0))
    return DONE


@kernel
def tsb(tile: Tile, fit: Fit) -> int:
    """The smoothed size of a demand times the smoothed chance of one."""
    values, seen, events, sales = _flags(fit, tile)
    state, value, alpha_d, alpha_p = _state(fit), fit.value, fit.settings[0], fit.settings[1]
    size, chance = (0.0, events[0]) if tile.fresh else (state[0], state[1])
    unsold = 1.0 * (size == 0.0)
    for t in range(tile.begin, tile.end):
        size, unsold = _smooth_if(sales[t], size, unsold, values[t], alpha_d)
        chance = _smooth(chance, events[t], seen[t] * alpha_p)
        value[t] = size * chance
    state[0], state[1] = size, chance
    return DONE


@kernel
def zero(tile: Tile, fit: Fit) -> int:
    """The working space is zero already."""
    publish(fit, tile)
    return DONE
