"""What the scans share: rows of working space indexed by position, and sums along them."""

import numpy as np

from fastcv.kernels.compiler import DONE, helper, inline, kernel
from fastcv.kernels.memory import Floats, call
from fastcv.kernels.models.protocol import Fit, Tile
from fastcv.kernels.simd import LANES, Vec, fma, gather, load, prefetch, splat, store, total, where

# The first rows of every scan's working space. Its own start at SCAN.
VALUE, WHEN, UNCERTAINTY, GROWTH, RISE, PRECISION, SPARE, SCAN = range(8)
SHORTEST_ROW = 208  # a scan may keep this many values in a row, however short the tile
UNBOUNDED = 1 << 60


@helper
def load_tile(tile: Tile, begin: int, beyond: int) -> None:
    """Move to the tile at `begin`, with the values up to `beyond` periods after it at hand."""
    y, length, base = tile.y, tile.length, tile.y[0]
    tile.begin, tile.end, tile.fresh = begin, min(begin + tile.span, length), begin == 0
    near = tile.buffer + (LANES - begin)
    shifted, reciprocal = near + tile.pitch, near + 2 * tile.pitch
    tile.near, tile.shifted, tile.reciprocal = near, shifted, reciprocal
    near[begin - 1] = y[begin - 1] if begin else np.nan
    shifted[begin - 1] = near[begin - 1] - base
    stop = min(tile.end + beyond, length)
    whole = stop - (stop - begin) % LANES
    store(near, whole, np.nan)
    for t in range(whole, stop):
        near[t] = y[t]
    zeros = splat(0.0)
    for t in range(begin, whole + 1, LANES):
        prefetch(y, t + 320)  # about the next series, while this one is worked on
        value = load(y if t < whole else near, t)
        store(near, t, value)
        store(shifted, t, value - base)
        store(reciprocal, t, inverse(value))
        zeros += where(value == 0.0, 1.0, 0.0)
    tile.zeros = total(zeros) > 0.0


@inline
def inverse(value: Vec) -> Vec:
    return where(abs(value) > 0.0, 1.0 / value, 0.0)


@inline
def at_origins(series: Floats, origins: Floats, first: int, k: int) -> Vec:
    """`series` at origins k onwards. `first` is the first origin, or below -1 if they are apart."""
    return load(series, first + k) if first >= -1 else gather(series, origins + k)


@inline
def origin_in(tile: Tile, k: int) -> int:
    return tile.origins[0] + k if tile.consecutive else tile.origins[k]


@inline
def first_origin(tile: Tile) -> int:
    return tile.origins[0] if tile.consecutive else -2


@inline
def line(value: Vec, when: Vec, slope: Vec, target: Vec) -> Vec:
    """The forecast of every closed-form model."""
    return fma(slope, target - when, value)


@inline
def row(fit: Fit, tile: Tile, number: int) -> Floats:
    return fit.work + (number * fit.pitch + fit.halo - tile.begin)


@inline
def publish(fit: Fit, tile: Tile) -> None:
    """Point the fit at its usual rows."""
    fit.value, fit.when = row(fit, tile, VALUE), row(fit, tile, WHEN)
    fit.uncertainty, fit.growth = row(fit, tile, UNCERTAINTY), row(fit, tile, GROWTH)
    fit.rise, fit.precision = row(fit, tile, RISE), row(fit, tile, PRECISION)


@inline
def remembered(fit: Fit, tile: Tile) -> bool:
    """Whether what depends on positions alone is still there from an earlier series."""
    alike = tile.complete and tile.fresh
    if alike and tile.end <= fit.memo:
        return True
    fit.memo = tile.end if alike else 0
    return False


@helper
def roll(tile: Tile, series: Floats, count: int, empty: float) -> None:
    """Fill the `count` positions before the tile from the end of the previous one."""
    for t in range(tile.begin - count, tile.begin):
        series[t] = empty if tile.fresh else series[t + tile.span]


@inline
def reach_back(fit: Fit, tile: Tile) -> int:
    """How far a window reaches behind the anchor of a fuller season. Others reach a cycle less."""
    if not tile.window:
        return UNBOUNDED
    return (tile.window - 1) // fit.period * fit.period


@helper
def add_band(source: Floats, target: Floats, spare: Floats, low: int, end: int, width: int) -> None:
    """target[t] += source[t] + ... + source[t - width + 1], for t from `low`.

    Sums of 1, 2, 4, ... values are built by doubling, so nothing is ever subtracted and an outlier
    leaves no trace outside the sums that hold it.
    """
    lowest, size, taken = low - width + 1, 1, 0
    while size <= width:
        if width & size:
            for t in range(low, end, LANES):
                store(target, t, load(target, t) + load(source, t - taken))
            taken += size
        if 2 * size <= width:
            lowest += size
            for t in range(end - LANES, lowest - LANES, -LANES):
                store(spare, t, load(source, t) + load(source, t - size))
            source = spare
        size *= 2


@kernel
def pool_seasons(tile: Tile, fit: Fit) -> int:
    """At each origin, `pooled` becomes the sum of `unpooled` over the anchors of all seasons."""
    low, spare, target = tile.begin - 1, row(fit, tile, SPARE), fit.pooled
    for t in range(low, tile.end, LANES):
        store(target, t, 0.0)
    add_band(fit.unpooled, target, spare, low, tile.end, fit.fuller)
    others = fit.unpooled + (fit.apart - fit.fuller)
    add_band(others, target, spare, low, tile.end, fit.period - fit.fuller)
    return DONE


@inline
def set_slope(fit: Fit, tile: Tile, rise: Floats, information: Floats, ready: bool) -> None:
    """All seasons share one slope: their total rise over their total information."""
    precision = fit.precision
    if fit.period == 1:
        fit.rise = rise
    else:
        fit.unpooled, fit.pooled = rise, fit.rise
        call(fit.pool_kernel, tile, fit)
        if not ready:
            fit.unpooled, fit.pooled, information = information, precision, precision
            call(fit.pool_kernel, tile, fit)
    for t in range(tile.begin - LANES, tile.begin - LANES if ready else tile.end, LANES):
        store(precision, t, 1.0 / load(information, t))
