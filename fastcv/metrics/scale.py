"""What scaled metrics divide by: the mean absolute, and the mean squared, change over a lag."""

from dataclasses import dataclass

import numpy as np

from fastcv.errors import check_choice, check_count
from fastcv.jit import Floats, Struct, helper, inline, kernel
from fastcv.jit.buffers import padded
from fastcv.jit.vectors import (
    LANES,
    Vec,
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
from fastcv.metrics.runs import Cells
from fastcv.models.lines.scan import add_band
from fastcv.models.protocol import Workspace
from fastcv.models.tiles import Series, Tile, TileRows, at_cutoffs, follow


@dataclass(frozen=True)
class Scale:
    """What MASE, RMSSE and MSIS divide by: the size of a series' own changes.

    Args:
        lag: The changes are over so many periods. Give the season's length for seasonal data.
        per: "series" takes them from all rows up to the series' last scored cutoff, and "window"
            from each forecast's own training rows.
        start: "first_value"; or "first_sale", to leave out a series' leading zeros as M5 does.

    Example:
        >>> import fastcv as fc
        >>> y = [1, 9, 2, 10, 3, 11]
        >>> fc.evaluate(y, fc.Holdout(2), models="naive:period=2", scale=fc.Scale(2))["mase"][0]
        1.0
    """

    lag: int = 1
    per: str = "series"
    start: str = "first_value"

    def __post_init__(self) -> None:
        check_count("lag", self.lag)
        check_choice("per", self.per, ("series", "window"))
        check_choice("start", self.start, ("first_value", "first_sale"))

    @property
    def from_first_sale(self) -> bool:
        return self.start == "first_sale"


class ScaledSum(Struct):
    unscaled: Floats
    scaled: Floats
    power: int


class SeriesScale(Struct):
    lag: int
    from_first_sale: bool
    in_sample: bool  # use the whole series
    sums: list[ScaledSum]
    count: int


@inline
def _first_sale(series: Series) -> int:
    """The position of the first value that is observed and not 0; or the length."""
    t = 0
    while t < series.length and not abs(series.y[t]) > 0.0:
        t += 1
    return t


@inline
def _mean_changes(y: Floats, complete: bool, lag: int, end: int) -> tuple[float, float]:
    """Both scales from the rows before `end`, over pairs with both ends observed."""
    t, pairs, sizes, squares = lag, splat(0.0), splat(0.0), splat(0.0)
    while t + 2 * LANES <= end:
        a, b = load(y, t) - load(y, t - lag), load(y, t + LANES) - load(y, t + LANES - lag)
        if not complete:
            pairs, a, b = pairs + (present(a) + present(b)), known(a, 0.0), known(b, 0.0)
        sizes, squares = sizes + (abs(a) + abs(b)), squares + fma(a, a, b * b)
        t += 2 * LANES
    count, size, square = t - lag if complete else total(pairs), total(sizes), total(squares)
    while t < end:
        change, t = y[t] - y[t - lag], t + 1
        if change == change:
            count, size, square = count + 1, size + abs(change), square + change * change
    return size / count, square / count


@kernel
def scale_series(cells: Cells, scale: SeriesScale) -> None:
    """Fill the scaled sums from the plain ones. Without a scale they are 0."""
    series = cells.series
    end = series.length if scale.in_sample else cells.last_scored + 1
    start = _first_sale(series) if scale.from_first_sale else 0
    size, square = _mean_changes(series.y + start, series.complete, scale.lag, end - start)
    for number in range(scale.count):
        pair = scale.sums[number]
        unit = square if pair.power == 2 else size if pair.power else 1.0
        inverse, cell = 1.0 / unit if unit < np.inf else np.nan, 0
        while cell < cells.size:
            store(
                pair.scaled, cell, load(pair.unscaled, cell) * inverse if size > 0.0 else splat(0.0)
            )
            cell += LANES


class ChangeRows(TileRows):
    """The terms of the scales at each position, and their sums over its training rows."""

    pair: Floats
    size: Floats
    square: Floats
    pairs: Floats
    sizes: Floats
    squares: Floats
    spare: Floats


class WindowScales(Struct):
    lag: int
    from_first_sale: bool
    first_change: int  # where it ends, in the series in hand
    window: int
    rows: ChangeRows
    inverse: Floats  # for each cutoff of the tile; 0 where it has no scale
    inverse_squared: Floats


def new_window_scales(workspace: Workspace, scale: Scale) -> WindowScales:
    halo = padded(min(workspace.window, workspace.periods))
    rows = ChangeRows.with_buffers(padded(halo + workspace.periods), halo=halo)
    room = padded(workspace.tile_cutoffs)
    return WindowScales.with_buffers(
        room,
        lag=scale.lag,
        from_first_sale=scale.from_first_sale,
        window=workspace.window,
        rows=rows,
    )


@helper
def _add_up(tile: Tile, scales: WindowScales, terms: Floats, sums: Floats) -> None:
    if scales.window:
        for t in range(tile.begin, tile.end, LANES):
            store(sums, t, 0.0)
        add_band(terms, sums, scales.rows.spare, tile.begin, tile.end, scales.window - scales.lag)
        return
    before = splat(sums[tile.begin + tile.span - 1] if tile.begin else 0.0)
    for t in range(tile.begin, tile.end, LANES):
        partial = prefix(load(terms, t))
        store(sums, t, partial + before)
        before += final(partial)


@inline
def _inverse(pairs: Vec, changes: Vec) -> Vec:
    """Infinite if the changes overflowed, so that the metric is null."""
    return where(changes == np.inf, changes, where(changes > 0.0, pairs / changes, 0.0))


@kernel
def window_scales(tile: Tile, scales: WindowScales) -> None:
    """The inverse scales of each cutoff's own training rows."""
    y, rows, lag = tile.series.y, scales.rows, scales.lag
    follow(rows, tile)
    low = tile.begin - max(scales.window - lag, 0)
    if not tile.begin:
        scales.first_change = lag + (_first_sale(tile.series) if scales.from_first_sale else 0)
    for t in range(low, min(scales.first_change, tile.end)):
        rows.spare[t] = np.nan
    for t in range(max(low, scales.first_change), tile.end):
        rows.spare[t] = y[t] - y[t - lag]
    for t in range(low, tile.end, LANES):
        change = known(load(rows.spare, t), 0.0)
        store(rows.pair, t, present(load(rows.spare, t)))
        store(rows.size, t, abs(change))
        store(rows.square, t, change * change)
    _add_up(tile, scales, rows.pair, rows.pairs)
    _add_up(tile, scales, rows.size, rows.sizes)
    _add_up(tile, scales, rows.square, rows.squares)
    for k in range(0, tile.count, LANES):
        pairs = at_cutoffs(tile, rows.pairs, k)
        store(scales.inverse, k, _inverse(pairs, at_cutoffs(tile, rows.sizes, k)))
        store(scales.inverse_squared, k, _inverse(pairs, at_cutoffs(tile, rows.squares, k)))
