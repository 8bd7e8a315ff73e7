"""Naive on adjusted values, at every cutoff without a refit."""

import numpy as np

from fastcv.jit import Bound, Floats, Ints, Struct, call, helper, inline, kernel
from fastcv.jit.buffers import empty, padded
from fastcv.jit.vectors import LANES, fma, load, splat, store, total
from fastcv.models.protocol import Forecaster, Workspace
from fastcv.models.seasonal.indices import (
    PLAIN,
    Indices,
    adjustment,
    adjustment_rows,
    adjustments,
    basis_of,
    find_weights,
    shared_indices,
)
from fastcv.models.seasonal.projection import AdjustedLines, new_adjusted_lines, projected
from fastcv.models.tiles import Tile, at_cutoffs, tile_cutoff


class Changes(Struct):
    """The adjusted values' squared changes so far, as a quadratic in the seasons' weights."""

    form: int  # that the sums by season are for
    position: int  # the next to take in
    last: int  # observed
    count: int
    plain: float  # their sum without adjustment
    # By season. Changes over one period are summed; those across gaps are listed.
    weights: Floats  # with the last season's before the first
    linear: Floats
    square: Floats
    with_previous: Floats
    gaps: Ints  # where each starts and ends
    gap_count: int


class Squares(Struct):
    indices: Indices
    lines: AdjustedLines
    changes: Changes


class AdjustedWalk(Struct):
    indices: Indices
    lines: AdjustedLines
    last: int  # the latest observed position up to `seen`
    seen: int
    find_sigma2: Bound


def adjusted_walk(workspace: Workspace, period: int) -> Forecaster:
    find_indices = shared_indices(workspace, period)
    state = AdjustedWalk(indices=find_indices.state, lines=new_adjusted_lines(workspace))
    if workspace.intervals:
        gaps = empty(workspace.longest, np.int64)
        changes = Changes.with_buffers(padded(state.indices.period + 1), gaps=gaps)
        squares = Squares(indices=state.indices, lines=state.lines, changes=changes)
        state.find_sigma2 = _mean_squared_changes.bound(squares)
        state.lines.growth.fill(1.0)
    return projected(workspace, find_indices, _last_values.bound(state), floored=False)


@kernel
def _last_values(tile: Tile, state: AdjustedWalk) -> None:
    y, indices, lines = tile.series.y, state.indices, state.lines
    if tile.series.complete:
        rows = adjustment_rows(indices, 0)
        for k in range(0, tile.count, LANES):
            factor, offset = adjustments(indices, tile, rows, k)
            store(lines.level, k, (at_cutoffs(tile, tile.near.y, k) - offset) / factor)
            store(lines.idle, k, 0.0)
    else:
        last, seen = (state.last, state.seen) if tile.begin else (0, 0)
        for k in range(tile.count):
            cutoff = tile_cutoff(tile, k)
            while seen < cutoff:
                seen += 1
                last = seen if y[seen] == y[seen] else last
            factor_then, offset_then = adjustment(indices, cutoff, last)
            lines.level[k], lines.idle[k] = (y[last] - offset_then) / factor_then, cutoff - last
        state.last, state.seen = last, seen
    if state.find_sigma2:
        call(state.find_sigma2, tile)


@helper
def _restart(changes: Changes, period: int, form: int) -> None:
    changes.form, changes.position, changes.last = form, 1, 0
    changes.count, changes.gap_count, changes.plain = 0, 0, 0.0
    for season in range(period):
        changes.linear[season] = changes.square[season] = changes.with_previous[season] = 0.0


@inline
def _take_in(changes: Changes, y: Floats, t: int, period: int) -> None:
    last, change = changes.last, y[t] - y[changes.last]
    changes.plain += change * change / (t - last)
    changes.count, changes.last = changes.count + 1, t
    if t - last > 1:
        changes.gaps[2 * changes.gap_count], changes.gaps[2 * changes.gap_count + 1] = last, t
        changes.gap_count += 1
        return
    now, before = basis_of(changes.form, y[t]), basis_of(changes.form, y[last])
    season = t % period
    previous = season - 1 if season else period - 1
    changes.linear[season] += 2.0 * change * now
    changes.linear[previous] -= 2.0 * change * before
    changes.square[season] += now * now
    changes.square[previous] += before * before
    changes.with_previous[season] -= 2.0 * now * before


@inline
def _gained_by_adjusting(changes: Changes, y: Floats, indices: Indices, cutoff: int) -> float:
    period, form, weights = indices.period, changes.form, changes.weights + 1
    find_weights(indices, cutoff, form, weights)
    weights[-1] = weights[period - 1]
    terms = splat(0.0)
    for season in range(0, period, LANES):
        weight = load(weights, season)
        slope = fma(weight, load(changes.square, season), load(changes.linear, season))
        slope = fma(load(weights, season - 1), load(changes.with_previous, season), slope)
        terms = fma(weight, slope, terms)
    gained = total(terms)
    for gap in range(changes.gap_count):
        start, end = changes.gaps[2 * gap], changes.gaps[2 * gap + 1]
        extra = weights[end % period] * basis_of(form, y[end])
        extra -= weights[start % period] * basis_of(form, y[start])
        gained += extra * (extra + 2.0 * (y[end] - y[start])) / (end - start)
    return gained


@kernel
def _mean_squared_changes(tile: Tile, state: Squares) -> None:
    y, indices, changes = tile.series.y, state.indices, state.changes
    if tile.begin == 0:
        _restart(changes, indices.period, PLAIN)
    for k in range(tile.count):
        cutoff = tile_cutoff(tile, k)
        form = int(indices.rows.form[cutoff])
        if form != PLAIN and form != changes.form:
            _restart(changes, indices.period, form)
        while changes.position <= cutoff:
            if not np.isnan(y[changes.position]):
                _take_in(changes, y, changes.position, indices.period)
            changes.position += 1
        squares = changes.plain
        if form != PLAIN:
            squares = max(squares + _gained_by_adjusting(changes, y, indices, cutoff), 0.0)
        state.lines.sigma2[k] = squares / changes.count
