"""Naive and Drift: each season's last value, and the slope between first and last values."""

import numpy as np

from fastcv.kernels.compiler import DONE, helper, kernel
from fastcv.kernels.memory import pointer_to
from fastcv.kernels.models.protocol import Fit, Tile
from fastcv.kernels.models.scanning import (
    SCAN,
    VALUE,
    WHEN,
    publish,
    reach_back,
    remembered,
    roll,
    row,
    set_slope,
)

CHANGE, ELAPSED, ENDS = range(SCAN, SCAN + 3)
ROWS = ENDS + 1


@helper
def _find_ends(fit: Fit, tile: Tile, reach: int, apart: int) -> None:
    y, period, begin, end = tile.y, fit.period, tile.begin, tile.end
    value, when = fit.value + apart, fit.when + apart
    change, elapsed = row(fit, tile, CHANGE) + apart, row(fit, tile, ELAPSED) + apart
    for number in (VALUE, WHEN, CHANGE, ELAPSED):
        roll(tile, row(fit, tile, number) + apart, period, np.nan if number == VALUE else 0.0)
    ends = pointer_to(fit.work + (ENDS * fit.pitch + apart), np.int64)
    season = begin % period
    for start in range(begin, min(begin + period, end)):
        first, last = (ends[2 * season], ends[2 * season + 1]) if begin else (season, -1)
        t = start
        while t < end:
            last = t if y[t] == y[t] else last
            while first <= t and (first < t - reach or y[first] != y[first]):
                first += period
            if first <= t:
                value[t], when[t] = y[last], last
                change[t], elapsed[t] = y[last] - y[first], last - first
            else:
                value[t], when[t], change[t], elapsed[t] = np.nan, 0.0, 0.0, 0.0
            t += period
        ends[2 * season], ends[2 * season + 1] = first, last
        season = season + 1 if season + 1 < period else 0


@kernel
def walk(tile: Tile, fit: Fit) -> int:
    """Fit to the rows up to each position, within the window if there is one."""
    publish(fit, tile)
    period, ready = fit.period, remembered(fit, tile)
    if ready and period == 1 and not tile.window and tile.end == tile.length:
        fit.value, fit.rise = tile.near, tile.shifted  # the ends are y[0] and the value itself
        return DONE
    for shorter in range(1 + (fit.fuller < period)):
        _find_ends(fit, tile, reach_back(fit, tile) - shorter * period, shorter * fit.apart)
    set_slope(fit, tile, row(fit, tile, CHANGE), row(fit, tile, ELAPSED), ready)
    return DONE
