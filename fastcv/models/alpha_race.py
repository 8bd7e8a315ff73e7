"""SES with every alpha of a grid side by side, and which has had the least squared error."""

import numpy as np

from fastcv.jit import Floats, Struct, helper, inline
from fastcv.jit.buffers import aligned, padded, rounded_up
from fastcv.jit.vectors import LANES, Vec, fma, last_lane, least, load, ramp, splat, store, where

GRID = 100  # alpha is one of 0.01, 0.02, ..., 1
_PLACES = rounded_up(GRID)
_STRIDE = 4  # values that an alpha takes in while it is in registers. Stores would bound the speed.


class Runners(Struct):
    level: Floats
    squares: Floats  # of the one-step errors so far


class Race(Struct):
    inertia: Floats  # 1 - alpha
    now: Runners  # before `values`
    next: Runners
    count: int
    values: Floats  # those of a last, short stride; then the new ones
    # After each of those values:
    best_alpha: Floats
    best_level: Floats


def new_race(most_values: int) -> Race:
    inertia = aligned(_PLACES, 0.0)
    inertia[:GRID] = 1 - np.arange(1, GRID + 1) / GRID
    now, then = Runners.with_buffers(_PLACES), Runners.with_buffers(_PLACES)
    return Race.with_buffers(padded(most_values + _STRIDE), inertia=inertia, now=now, next=then)


@inline
def start_race(race: Race) -> None:
    for k in range(0, _PLACES, LANES):
        store(race.now.level, k, 0.0)
        store(race.now.squares, k, where(ramp(k) < GRID, 0.0, np.inf))
    race.count = 0


@inline
def _step(inertia: Vec, runners: tuple[Vec, Vec], value: float) -> tuple[Vec, Vec]:
    behind = runners[0] - value
    return fma(inertia, behind, value), fma(behind, behind, runners[1])


@inline
def _leaders(leaders: tuple[Vec, Vec], squares: Vec, places: Vec) -> tuple[Vec, Vec]:
    """In each lane, the least squared error and the first place that has it."""
    lowest, earliest = leaders
    return where(lowest < squares, lowest, squares), where(lowest < squares, earliest, places)


@inline
def _name_winner(race: Race, first: int, steps: int, leaders: tuple[Vec, Vec]) -> None:
    """Its level is worked out again, which costs less than keeping everyone's."""
    best = int(least(where(leaders[0] > least(leaders[0]), GRID - 1, leaders[1])))
    inertia, runner = splat(race.inertia[best]), (splat(race.now.level[best]), splat(0.0))
    for step in range(steps):
        runner = _step(inertia, runner, race.values[first + step])
    race.best_alpha[first + steps - 1] = (best + 1) / GRID
    race.best_level[first + steps - 1] = last_lane(runner[0])


@inline
def _stride(race: Race, first: int) -> None:
    values, now, then = race.values + first, race.now, race.next
    a, b, c, d = values[0], values[1], values[2], values[3]
    after_a = after_b = after_c = after_d = splat(np.inf), splat(0.0)
    places = ramp(_PLACES - LANES)
    for k in range(_PLACES - LANES, -1, -LANES):
        inertia = load(race.inertia, k)
        runners = _step(inertia, (load(now.level, k), load(now.squares, k)), a)
        after_a, runners = _leaders(after_a, runners[1], places), _step(inertia, runners, b)
        after_b, runners = _leaders(after_b, runners[1], places), _step(inertia, runners, c)
        after_c, runners = _leaders(after_c, runners[1], places), _step(inertia, runners, d)
        after_d, places = _leaders(after_d, runners[1], places), places - LANES
        store(then.level, k, runners[0])
        store(then.squares, k, runners[1])
    _name_winner(race, first, 1, after_a)
    _name_winner(race, first, 2, after_b)
    _name_winner(race, first, 3, after_c)
    _name_winner(race, first, 4, after_d)


@helper
def run_race(race: Race, y: Floats, length: int, base: float) -> int:
    """Take in the observed values, less `base`. Return where the first one's winner stands."""
    values, waiting = race.values, race.count % _STRIDE
    for k in range(waiting):
        values[k] = values[race.count - waiting + k]
    count = waiting
    for t in range(length):
        values[count] = y[t] - base
        count += y[t] == y[t]
    store(values, count, 0.0)
    for first in range(0, count, _STRIDE):
        _stride(race, first)
        if first + _STRIDE <= count:
            race.now, race.next = race.next, race.now
    race.count = count
    return waiting
