"""sigma2 of the four benchmarks in a sliding window, with no sum of squares that could cancel.

Merging two stretches of rows yields one more estimate of the slope: the one from stretch to
stretch. The residual sum of squares of Trend and Drift is the weighted scatter of all those
estimates about their mean; that of Mean and Naive is their scatter about zero.
"""

from typing import Any

import numpy as np

from fastcv.kernels.compiler import DONE, helper, inline, kernel
from fastcv.kernels.memory import Floats, struct_at
from fastcv.kernels.models.lines import fill_variances
from fastcv.kernels.models.protocol import Fit, Slot, Tile
from fastcv.kernels.models.scanning import UNBOUNDED, row
from fastcv.kernels.models.sliding import Summary, queue_rows, slider
from fastcv.kernels.simd import LANES, load, store, where

Slopes = tuple[Any, Any, Any, Any]  # how many, their weight, their mean, their scatter
POOLED, QUEUE = 4, 8  # rows: the Slopes of each season, then those of all seasons
ROWS = QUEUE + queue_rows(9)


@inline
def _pool(a: Slopes, b: Slopes) -> Slopes:
    weight, apart = a[1] + b[1], b[2] - a[2]
    share = b[1] / (weight + 1e-300)  # 0 where neither has any
    return a[0] + b[0], weight, a[2] + share * apart, a[3] + b[3] + a[1] * share * apart * apart


@inline
def _single(time: float, value: float) -> Summary:
    """Rows, the time and value of the first end and of the last, then Slopes."""
    return 1.0, time, value, time, value, 0.0, 0.0, 0.0, 0.0


@helper
def _merge(fit: Fit, a: Summary, b: Summary) -> Summary:
    if a[0] == 0.0 or b[0] == 0.0:
        return b if a[0] == 0.0 else a
    rows, run, rise = a[0] + b[0], b[1] - a[3], b[2] - a[4]
    if fit.settings[0]:  # a random walk steps from one stretch's last row to the other's first
        weight, ends = run * fit.period, (a[1], a[2], b[3], b[4])
    else:  # in a regression both ends of a stretch are its centre
        share = b[0] / rows
        time, value = a[1] + share * run, a[2] + share * rise
        weight, ends = a[0] * share * run * run, (time, value, time, value)
    slopes = _pool(_pool(a[5:], b[5:]), (1.0, weight, rise / run, 0.0))
    return rows, ends[0], ends[1], ends[2], ends[3], slopes[0], slopes[1], slopes[2], slopes[3]


@inline
def _fetch(p: Floats) -> Summary:
    return p[0], p[1], p[2], p[3], p[4], p[5], p[6], p[7], p[8]


@inline
def _emit(out: Floats, pitch: int, found: Summary, count: int, start: float, base: float) -> None:
    out[0], out[pitch], out[2 * pitch], out[3 * pitch] = found[5:]


_slide = slider((0.0,) * 9, _single, _merge, _fetch, _emit, QUEUE)
_fit_at = struct_at(Fit)


@inline
def _read(rows: Floats, pitch: int, t: int) -> Slopes:
    return (
        load(rows, t),
        load(rows, pitch + t),
        load(rows, 2 * pitch + t),
        load(rows, 3 * pitch + t),
    )


@inline
def _write(rows: Floats, pitch: int, t: int, slopes: Slopes) -> None:
    for field in range(4):
        store(rows, field * pitch + t, slopes[field])


@helper
def _pool_band(tile: Tile, source: Floats, target: Floats, pitch: int, width: int) -> None:
    """As `scanning.add_band`, but for Slopes, and in place."""
    lowest, size, taken = tile.begin - width + 1, 1, 0
    while size <= width:
        if width & size:
            for t in range(tile.begin, tile.end, LANES):
                _write(
                    target,
                    pitch,
                    t,
                    _pool(_read(target, pitch, t), _read(source, pitch, t - taken)),
                )
            taken += size
        if 2 * size <= width:
            lowest += size
            for t in range(tile.end - LANES, lowest - LANES, -LANES):
                _write(
                    source, pitch, t, _pool(_read(source, pitch, t), _read(source, pitch, t - size))
                )
        size *= 2


@kernel
def sliding_spread(tile: Tile, slot: Slot) -> int:
    fit = _fit_at(slot.context)
    seasons, pooled, pitch = row(fit, tile, 0), row(fit, tile, POOLED), fit.pitch
    if fit.serial != tile.serial:
        fit.serial = tile.serial
        _slide(fit, tile, UNBOUNDED)
        for t in range(tile.begin, tile.end, LANES):
            _write(pooled, pitch, t, (0.0, 0.0, 0.0, 0.0))
        _pool_band(tile, seasons, pooled, pitch, fit.fuller)
        _pool_band(tile, seasons + (fit.apart - fit.fuller), pooled, pitch, fit.period - fit.fuller)
    for t in range(tile.begin, tile.end, LANES):
        count, weight, slope, scatter = _read(pooled, pitch, t)
        squares, freedom = scatter + (1 - slot.sloped) * weight * slope * slope, count - slot.sloped
        store(slot.sigma2, LANES + t - tile.begin, where(freedom > 0.0, squares / freedom, np.nan))
    fill_variances(tile, slot, slot.fit[0])
    return DONE
