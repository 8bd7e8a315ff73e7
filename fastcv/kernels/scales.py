"""What scaled measures divide by: the mean absolute, and mean squared, change over a lag."""

import numpy as np

from fastcv.kernels.compiler import DONE, helper, kernel
from fastcv.kernels.memory import Floats, Struct
from fastcv.kernels.models.protocol import Tile
from fastcv.kernels.models.scanning import add_band, at_origins, first_origin
from fastcv.kernels.simd import (
    LANES,
    final,
    fma,
    known,
    load,
    prefix,
    present,
    splat,
    store,
    total,
    where,
)


class WindowScales(Struct):
    lag: int
    inverse: Floats  # for each origin of the tile; the squared scale's follow at `pitch`
    work: Floats  # seven rows; a tile starts `halo` into each
    pitch: int
    halo: int


@helper
def series_scales(tile: Tile, lag: int, end: int) -> tuple[float, float]:
    """Both scales from the rows before `end`, over pairs with both ends observed."""
    y, complete, pairs = tile.y, tile.complete, splat(0.0)
    sizes = squares = pairs
    whole = max(end - (end - lag) % (2 * LANES), lag)
    for t in range(lag, whole, 2 * LANES):
        a, b = load(y, t) - load(y, t - lag), load(y, t + LANES) - load(y, t + LANES - lag)
        if not complete:
            pairs, a, b = pairs + (present(a) + present(b)), known(a, 0.0), known(b, 0.0)
        sizes, squares = sizes + (abs(a) + abs(b)), squares + fma(a, a, b * b)
    count = whole - lag if complete else total(pairs)
    size, square = total(sizes), total(squares)
    while whole < end:
        last = y[whole] - y[whole - lag]
        if last == last:
            count, size, square = count + 1, size + abs(last), square + last * last
        whole += 1
    return size / count, square / count


@kernel
def window_scales(tile: Tile, scales: WindowScales) -> int:
    """The inverse scales of each origin's own training rows; 0 where there is none."""
    y, lag, pitch, begin, end = tile.y, scales.lag, scales.pitch, tile.begin, tile.end
    terms = scales.work + (scales.halo - begin)  # rows of pairs, sizes and squares
    sums, spare = terms + 3 * pitch, terms + 6 * pitch
    width = max(tile.window - lag, 0)
    low = begin - width
    for t in range(low, min(lag, end)):
        spare[t] = np.nan
    for t in range(max(low, lag), end):
        spare[t] = y[t] - y[t - lag]
    for t in range(low, end, LANES):
        change = known(load(spare, t), 0.0)
        store(terms, t, present(load(spare, t)))
        store(terms, pitch + t, abs(change))
        store(terms, 2 * pitch + t, change * change)
    for number in range(3):
        source, target = terms + number * pitch, sums + number * pitch
        carry = splat(target[begin + tile.span - 1] if begin and not tile.window else 0.0)
        for t in range(begin, end, LANES):
            partial = carry if tile.window else prefix(load(source, t))
            store(target, t, partial + carry)
            carry += final(partial)
        add_band(source, target, spare, begin, end, width)
    origins, first = tile.origins, first_origin(tile)
    for k in range(0, tile.count, LANES):
        pairs = at_origins(sums, origins, first, k)
        for power in range(2):
            changes = at_origins(sums + (power + 1) * pitch, origins, first, k)
            store(scales.inverse, power * pitch + k, where(changes > 0.0, pairs / changes, 0.0))
    return DONE
