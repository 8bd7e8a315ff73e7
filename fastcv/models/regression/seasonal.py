"""The fits that keep each season's sums at every position: expanding, or in a sliding window."""

import numpy as np

from fastcv.jit import Floats, Struct, helper, inline, kernel
from fastcv.jit.vectors import LANES, known, load, present, ramp, store
from fastcv.models.lines.scan import Lines, Scan, new_lines, new_rows, sloped_scan, window_lengths
from fastcv.models.lines.window_queue import Summary, WindowQueue, new_queue, slider
from fastcv.models.protocol import Workspace
from fastcv.models.regression.expanding import centred_times, centred_values, lost_in_sum
from fastcv.models.tiles import Tile, TileRows, carry_over, follow


class SeasonSums(TileRows):
    """Over the rows of a position's season, with t and y measured from the pivot's."""

    pivot_time: Floats
    pivot_value: Floats
    count: Floats
    times: Floats
    squares: Floats
    total: Floats
    moment: Floats
    centre: Floats  # the mean t


@helper
def _to_lines(tile: Tile, sums: SeasonSums, lines: Lines) -> None:
    rows, low = lines.rows, tile.begin - (sums.halo - LANES)
    for shorter in range(window_lengths(lines.seasons)):
        apart = shorter * lines.seasons.apart
        if not lines.positions_ready:
            for t in range(low + apart, tile.end + apart, LANES):
                share, centre, information = centred_times(
                    load(sums.count, t), load(sums.times, t), load(sums.squares, t)
                )
                store(rows.uncertainty, t, share)
                store(sums.centre, t, centre)
                store(rows.when, t, centre + load(sums.pivot_time, t))
                store(rows.information, t, information)
        for t in range(low + apart, tile.end + apart, LANES):
            share, centre = load(rows.uncertainty, t), load(sums.centre, t)
            mean, rise = centred_values(load(sums.total, t), load(sums.moment, t), share, centre)
            store(rows.value, t, mean + load(sums.pivot_value, t))
            store(rows.rise, t, rise)


class SeasonalFit(Struct):
    """For each sum, a `Carry` of every season: all the large parts, then all the small ones."""

    lines: Lines
    sums: SeasonSums
    count: Floats
    times: Floats
    squares: Floats
    total: Floats
    moment: Floats


def seasonal_scan(workspace: Workspace, period: int) -> Scan:
    lines = new_lines(workspace, period)
    sums = new_rows(SeasonSums, lines.seasons)
    state = SeasonalFit.with_buffers(2 * period, lines=lines, sums=sums)
    return sloped_scan(_seasonal.bound(state), lines)


@helper
def _running(tile: Tile, period: int, terms: Floats, sums: Floats, carry: Floats) -> None:
    """Running sums of `terms` within each season."""
    begin, end, large, small = tile.begin, tile.end, carry, carry + period
    for season in range(period):
        large[season] = sums[begin - period + season + tile.span] if begin else 0.0
        sums[begin - period + season] = small[season] if begin > tile.span else 0.0
    for t in range(begin, end):
        sums[t] = sums[t - period] + terms[t]
    if begin == 0:
        return
    for season in range(period):
        t, earlier = begin + season, large[season]
        sums[t - period] = earlier
        while t < end:
            if t + period >= end:
                small[t + period - end] = lost_in_sum(earlier, sums[t])
            sums[t] += earlier
            t += period


@inline
def _times_position(tile: Tile, terms: Floats) -> None:
    for t in range(tile.begin, tile.end, LANES):
        store(terms, t, load(terms, t) * ramp(t))


@kernel
def _seasonal(tile: Tile, fit: SeasonalFit) -> None:
    """Fit to all rows up to each position. Each season's pivot is its first value."""
    y, sums, period, terms = tile.near.y, fit.sums, fit.lines.seasons.period, fit.lines.rows.spare
    follow(sums, tile)
    if not fit.lines.positions_ready:
        for t in range(tile.begin, tile.end, LANES):
            store(terms, t, present(load(y, t)))
        _running(tile, period, terms, sums.count, fit.count)
        _times_position(tile, terms)
        _running(tile, period, terms, sums.times, fit.times)
        _times_position(tile, terms)
        _running(tile, period, terms, sums.squares, fit.squares)
    carry_over(tile, sums.pivot_value, period, np.nan)
    for t in range(tile.begin, tile.end):
        earlier = sums.pivot_value[t - period]
        sums.pivot_value[t] = earlier if earlier == earlier else y[t]
    for t in range(tile.begin, tile.end, LANES):
        store(terms, t, known(load(y, t) - load(sums.pivot_value, t), 0.0))
    _running(tile, period, terms, sums.total, fit.total)
    _times_position(tile, terms)
    _running(tile, period, terms, sums.moment, fit.moment)
    _to_lines(tile, sums, fit.lines)


class SlidingFit(Struct):
    lines: Lines
    sums: SeasonSums
    queue: WindowQueue


_NOTHING = (0.0,) * 4  # the sums of t, t², y and t·y


def sliding_scan(workspace: Workspace, period: int, most: int | None = None) -> Scan:
    """Fit to the workspace's window, if it has one, and to at most `most` values of a season."""
    lines = new_lines(workspace, period)
    sums, queue = new_rows(SeasonSums, lines.seasons), new_queue(lines.seasons, _NOTHING, most)
    return sloped_scan(_sliding.bound(SlidingFit(lines=lines, sums=sums, queue=queue)), lines)


@inline
def _single(time: float, value: float) -> Summary:
    return time, time * time, value, time * value


@inline
def _add(fit: SlidingFit, a: Summary, b: Summary) -> Summary:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]


@inline
def _fetch(p: Floats) -> Summary:
    return p[0], p[1], p[2], p[3]


@inline
def _emit(fit: SlidingFit, t: int, window: Summary, count: int, start: float, base: float) -> None:
    sums = fit.sums
    sums.count[t], sums.pivot_time[t], sums.pivot_value[t] = count, start, base
    sums.times[t], sums.squares[t], sums.total[t], sums.moment[t] = window


_slide = slider(_NOTHING, _single, _add, _fetch, _emit)


@kernel
def _sliding(tile: Tile, fit: SlidingFit) -> None:
    follow(fit.sums, tile)
    _slide(tile, fit)
    _to_lines(tile, fit.sums, fit.lines)
