"""sigma2 of the four benchmarks in a sliding window, with no sum of squares that could cancel.

Merging two stretches of rows yields one more estimate of the slope: the one from stretch to
stretch. The residual sum of squares of Trend and Drift is the weighted scatter of all those
estimates about their mean; that of Mean and Naive is their scatter about zero.
"""

from typing import Any

import numpy as np

from fastcv.jit import Bound, Floats, Struct, helper, inline, kernel
from fastcv.jit.vectors import LANES, load, store, where
from fastcv.models.lines.forecasts import LineUse
from fastcv.models.lines.scan import new_rows
from fastcv.models.lines.variances import Sigma2
from fastcv.models.lines.window_queue import Summary, WindowQueue, new_queue, slider
from fastcv.models.protocol import Workspace
from fastcv.models.tiles import Tile, TileRows, follow

Slopes = tuple[Any, Any, Any, Any]  # as in `SlopeRows`
# A stretch of rows is: how many, the time and value of its first end and of its last, then Slopes.
_NOTHING = (0.0,) * 9


class SlopeRows(TileRows):
    count: Floats
    weight: Floats
    mean: Floats
    scatter: Floats


class WindowSlopes(Struct):
    """What models with one scan share."""

    queue: WindowQueue
    walks: bool  # a random walk, and not a regression
    of_season: SlopeRows
    of_all: SlopeRows
    tile_serial: int


class WindowVariance(Struct):
    slopes: WindowSlopes
    sloped: bool
    sigma2: Sigma2


def in_window(workspace: Workspace, use: LineUse, sigma2: Sigma2, *, walks: bool) -> Bound:
    """The kernel that fills `sigma2`."""
    seasons = use.scan.lines.seasons
    if (key := (WindowSlopes, seasons.period, walks)) not in workspace.shared:
        workspace.shared[key] = WindowSlopes(
            queue=new_queue(seasons, _NOTHING),
            walks=walks,
            of_season=new_rows(SlopeRows, seasons),
            of_all=new_rows(SlopeRows, seasons),
        )
    state = WindowVariance(slopes=workspace.shared[key], sloped=use.sloped, sigma2=sigma2)
    return _from_slopes.bound(state)


@inline
def _pool(a: Slopes, b: Slopes) -> Slopes:
    (a_count, a_weight, a_mean, a_scatter), (b_count, b_weight, b_mean, b_scatter) = a, b
    weight, apart = a_weight + b_weight, b_mean - a_mean
    share = b_weight / (weight + 1e-300)  # 0 where neither has any
    scatter = a_scatter + b_scatter + a_weight * share * apart * apart
    return a_count + b_count, weight, a_mean + share * apart, scatter


@inline
def _single(time: float, value: float) -> Summary:
    return 1.0, time, value, time, value, 0.0, 0.0, 0.0, 0.0


@helper
def _merge(state: WindowSlopes, a: Summary, b: Summary) -> Summary:
    a_rows, first_time, first_value, a_time, a_value = a[:5]
    b_rows, b_time, b_value, last_time, last_value = b[:5]
    if a_rows == 0.0 or b_rows == 0.0:
        return b if a_rows == 0.0 else a
    rows, run, rise = a_rows + b_rows, b_time - a_time, b_value - a_value
    if state.walks:  # it steps from one stretch's last row to the other's first
        weight = run * state.queue.seasons.period
    else:  # both ends of a stretch are its centre
        share = b_rows / rows
        first_time = last_time = first_time + share * run
        first_value = last_value = first_value + share * rise
        weight = a_rows * share * run * run
    count, weight, mean, scatter = _pool(_pool(a[5:], b[5:]), (1.0, weight, rise / run, 0.0))
    return rows, first_time, first_value, last_time, last_value, count, weight, mean, scatter


@inline
def _fetch(p: Floats) -> Summary:
    return p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], p[8]


@inline
def _emit(state: WindowSlopes, t: int, found: Summary, _: int, __: float, ___: float) -> None:
    rows = state.of_season
    rows.count[t], rows.weight[t], rows.mean[t], rows.scatter[t] = found[5:]


_slide = slider(_NOTHING, _single, _merge, _fetch, _emit)


@inline
def _read(rows: SlopeRows, t: int) -> Slopes:
    return load(rows.count, t), load(rows.weight, t), load(rows.mean, t), load(rows.scatter, t)


@inline
def _write(rows: SlopeRows, t: int, slopes: Slopes) -> None:
    count, weight, mean, scatter = slopes
    store(rows.count, t, count)
    store(rows.weight, t, weight)
    store(rows.mean, t, mean)
    store(rows.scatter, t, scatter)


@helper
def _pool_band(tile: Tile, state: WindowSlopes, shift: int, width: int) -> None:
    """As `scan.add_band`, but for Slopes. It spoils its source."""
    source, target = state.of_season, state.of_all
    lowest, size, taken = tile.begin - width + 1, 1, 0
    while size <= width:
        if width & size:
            for t in range(tile.begin, tile.end, LANES):
                _write(target, t, _pool(_read(target, t), _read(source, shift + t - taken)))
            taken += size
        if 2 * size <= width:
            lowest += size
            for t in range(shift + tile.end - LANES, shift + lowest - LANES, -LANES):
                _write(source, t, _pool(_read(source, t), _read(source, t - size)))
        size *= 2


@kernel
def _from_slopes(tile: Tile, state: WindowVariance) -> None:
    slopes, seasons = state.slopes, state.slopes.queue.seasons
    if slopes.tile_serial != tile.serial:
        slopes.tile_serial = tile.serial
        follow(slopes.of_season, tile)
        follow(slopes.of_all, tile)
        _slide(tile, slopes)
        for t in range(tile.begin, tile.end, LANES):
            _write(slopes.of_all, t, (0.0, 0.0, 0.0, 0.0))
        _pool_band(tile, slopes, 0, seasons.fuller)
        _pool_band(tile, slopes, seasons.apart - seasons.fuller, seasons.period - seasons.fuller)
    follow(state.sigma2, tile)
    for t in range(tile.begin, tile.end, LANES):
        freedom, weight, slope, squares = _read(slopes.of_all, t)
        if state.sloped:
            freedom -= 1.0
        else:
            squares += weight * slope * slope
        store(state.sigma2.values, t, where(freedom > 0.0, squares / freedom, np.nan))
