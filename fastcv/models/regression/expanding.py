"""The fit to all rows up to each position, where there are no seasons: running sums in vectors."""

import numpy as np

from fastcv.jit import Struct, inline, kernel
from fastcv.jit.vectors import (
    LANES,
    Vec,
    known,
    last_lane,
    load,
    prefix,
    prefix_end,
    present,
    ramp,
    splat,
    store,
)
from fastcv.models.lines.scan import LineRows, Lines, Scan, new_lines
from fastcv.models.protocol import Workspace
from fastcv.models.tiles import Tile, carry_over


class Carry(Struct):
    """The sum over earlier tiles, in two parts, so that rounding does not grow with the length."""

    small: float  # the tile's own sum starts from this
    large: float  # and this is added afterwards


class ExpandingSums(Struct):
    lines: Lines
    count: Carry
    times: Carry
    squares: Carry
    total: Carry
    moment: Carry


def expanding_scan(workspace: Workspace) -> Scan:
    lines = new_lines(workspace, shifted=True)
    carries = {name: Carry() for name in ("count", "times", "squares", "total", "moment")}
    return Scan(fill=_expanding.bound(ExpandingSums(lines=lines, **carries)), lines=lines)


@inline
def centred_times(count: Vec, times: Vec, squares: Vec) -> tuple[Vec, Vec, Vec]:
    """1 / count, the mean time, and the sum of squares about it."""
    share = 1.0 / count
    return share, known(times * share, 0.0), known((count * squares - times * times) * share, 0.0)


@inline
def centred_values(total: Vec, moment: Vec, share: Vec, centre: Vec) -> tuple[Vec, Vec]:
    """The mean value, and the sum of products about both means."""
    return total * share, moment - centre * total


@inline
def lost_in_sum(a: float, b: float) -> float:
    """What a + b loses when it is rounded."""
    from_b = (a + b) - a
    return (a - ((a + b) - from_b)) + (b - from_b)


@inline
def _resume(tile: Tile, carry: Carry) -> Vec:
    if tile.begin == 0:
        carry.small = carry.large = 0.0
    return splat(carry.small)


@inline
def _advance(large: float, before: Vec, terms: Vec) -> tuple[Vec, Vec]:
    """The tile's own sum after these terms, and the whole sum at each of them."""
    return before + prefix_end(terms), (prefix(terms) + before) + large


@inline
def _suspend(carry: Carry, own: Vec) -> None:
    carry.small = lost_in_sum(last_lane(own), carry.large)
    carry.large += last_lane(own)


@inline
def fit_next(
    rows: LineRows, t: int, terms: Vec, time: Vec, own: tuple[Vec, Vec], large: tuple[float, float]
) -> tuple[Vec, Vec, Vec, Vec]:
    """Take in a vector. Return the tile's `own` total and moment, the mean and the rise."""
    totals, total = _advance(large[0], own[0], terms)
    moments, moment = _advance(large[1], own[1], terms * time)
    mean, rise = centred_values(total, moment, load(rows.uncertainty, t), load(rows.when, t))
    store(rows.value, t, mean)
    store(rows.rise, t, rise)
    return totals, moments, mean, rise


@kernel
def _expanding(tile: Tile, sums: ExpandingSums) -> None:
    y, rows, complete = tile.near.shifted, sums.lines.rows, tile.series.complete
    for row in (rows.value, rows.when, rows.uncertainty, rows.rise, rows.precision):
        carry_over(tile, row, 1, 0.0)
    if tile.begin == 0:
        rows.value[-1] = np.nan
    if not sums.lines.positions_ready:
        counts, times = _resume(tile, sums.count), _resume(tile, sums.times)
        squares, time = _resume(tile, sums.squares), ramp(tile.begin)
        for t in range(tile.begin, tile.end, LANES):
            seen = present(load(y, t))
            counts, count = _advance(sums.count.large, counts, seen)
            times, time_sum = _advance(sums.times.large, times, seen * time)
            squares, square_sum = _advance(sums.squares.large, squares, seen * time * time)
            share, centre, information = centred_times(count, time_sum, square_sum)
            store(rows.uncertainty, t, share)
            store(rows.when, t, centre)
            store(rows.precision, t, 1.0 / information)
            time += LANES
        _suspend(sums.count, counts)
        _suspend(sums.times, times)
        _suspend(sums.squares, squares)
    totals, moments, time = _resume(tile, sums.total), _resume(tile, sums.moment), ramp(tile.begin)
    for t in range(tile.begin, tile.end, LANES):
        terms = load(y, t) if complete else known(load(y, t), 0.0)
        carried = sums.total.large, sums.moment.large
        totals, moments, _, _ = fit_next(rows, t, terms, time, (totals, moments), carried)
        time += LANES
    _suspend(sums.total, totals)
    _suspend(sums.moment, moments)
