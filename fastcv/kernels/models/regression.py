"""Mean and Trend: each season's mean, and one least-squares slope for all seasons.

Both scans gather the same five sums over a season's observed rows. Values and times are taken
from a row inside the window, so a high level or a late date costs no digits.
"""

import numpy as np

from fastcv.kernels.compiler import DONE, helper, inline, kernel
from fastcv.kernels.memory import Floats
from fastcv.kernels.models.protocol import Fit, Tile
from fastcv.kernels.models.scanning import (
    SCAN,
    SPARE,
    UNBOUNDED,
    publish,
    remembered,
    roll,
    row,
    set_precision,
    set_rise,
)
from fastcv.kernels.models.sliding import Summary, queue_rows, slider
from fastcv.kernels.simd import LANES, final, known, load, prefix, present, ramp, splat, store

# Rows: sums of 1, t, t², y and t·y; two centred sums; the value that y is measured from.
COUNT, TIMES, SQUARES, TOTAL, MOMENT, SXX, SXY, PIVOT_VALUE, EXTRA = range(SCAN, SCAN + 9)
CARRIES = EXTRA - COUNT  # expanding: each sum's carry lies this many rows below it
PIVOT_TIME, QUEUE = EXTRA, EXTRA + 1  # sliding
ROWS = QUEUE + queue_rows(4)


@inline
def _centre_times(fit: Fit, tile: Tile, apart: int, sliding: bool) -> None:
    sums, pitch = row(fit, tile, 0) + apart, fit.pitch
    when, uncertainty = fit.when + apart, fit.uncertainty + apart
    for t in range(tile.begin - (fit.halo - LANES), tile.end, LANES):
        count, times = load(sums, COUNT * pitch + t), load(sums, TIMES * pitch + t)
        share = 1.0 / count
        store(uncertainty, t, share)
        centre = known(times * share, 0.0)
        store(when, t, centre + load(sums, PIVOT_TIME * pitch + t) if sliding else centre)
        spread = count * load(sums, SQUARES * pitch + t) - times * times
        store(sums, SXX * pitch + t, known(spread * share, 0.0))


@inline
def _centre_values(fit: Fit, tile: Tile, apart: int, sliding: bool) -> None:
    sums, pitch = row(fit, tile, 0) + apart, fit.pitch
    shifted = fit.shifted
    value, when, uncertainty = fit.value + apart, fit.when + apart, fit.uncertainty + apart
    for t in range(tile.begin - (fit.halo - LANES), tile.end, LANES):
        values, share = load(sums, TOTAL * pitch + t), load(uncertainty, t)
        mean, centre = values * share, load(when, t)
        if not shifted:
            mean += load(sums, PIVOT_VALUE * pitch + t)
        if sliding:
            centre = known(load(sums, TIMES * pitch + t) * share, 0.0)
        store(value, t, mean)
        store(sums, SXY * pitch + t, load(sums, MOMENT * pitch + t) - centre * values)


@inline
def _rounding(a: float, b: float) -> float:
    """What a + b loses when it is rounded."""
    from_b = (a + b) - a
    return (a - ((a + b) - from_b)) + (b - from_b)


@helper
def _running(fit: Fit, tile: Tile, terms: Floats, number: int, timed: float) -> None:
    """Running sums of `terms`, or of t times them, within each season.

    A tile adds up from zero, and the earlier tiles' sum is carried in two parts, so that rounding
    does not grow with the length of the series.
    """
    period, begin, end = fit.period, tile.begin, tile.end
    sums = row(fit, tile, number)
    high = fit.work + (number + CARRIES) * fit.pitch
    low = high + period
    for season in range(period):
        high[season] = sums[begin - period + season + tile.span] if begin else 0.0
        sums[begin - period + season] = low[season] if begin > tile.span else 0.0
    if period == 1:
        carry, earlier = splat(sums[begin - 1]), high[0]
        weight = ramp(begin) * timed + (1.0 - timed)
        for t in range(begin, end, LANES):
            partial = prefix(load(terms, t) * weight)
            store(sums, t, (partial + carry) + earlier)
            carry += final(partial)
            weight += LANES * timed
        store(low, 0, carry)
        sums[begin - 1], low[0] = earlier, _rounding(earlier, low[0])
        return
    for t in range(begin, end):
        sums[t] = sums[t - period] + (terms[t] * t if timed else terms[t])
    for season in range(period if begin else 0):
        t, earlier = begin + season, high[season]
        sums[t - period] = earlier
        while t < end:
            if t + period >= end:
                low[t + period - end] = _rounding(earlier, sums[t])
            sums[t] += earlier
            t += period


@kernel
def expanding(tile: Tile, fit: Fit) -> int:
    """Fit to all rows up to each position."""
    publish(fit, tile)
    values, spare = tile.shifted, row(fit, tile, SPARE)
    begin, end, period = tile.begin, tile.end, fit.period
    if not remembered(fit, tile):
        times = row(fit, tile, SXX)
        for t in range(begin, end, LANES):
            store(spare, t, present(load(values, t)))
            store(times, t, load(spare, t) * ramp(t))
        _running(fit, tile, spare, COUNT, 0.0)
        _running(fit, tile, times, TIMES, 0.0)
        _running(fit, tile, times, SQUARES, 1.0)
        _centre_times(fit, tile, 0, False)
        set_precision(fit, tile, row(fit, tile, SXX))
    if not fit.shifted:  # each season from its own first value, so that a flat one stays exact
        near, bases = tile.near, row(fit, tile, PIVOT_VALUE)
        roll(tile, bases, period, np.nan)
        for t in range(begin, end):
            earlier = bases[t - period]
            bases[t] = earlier if earlier == earlier else near[t]
        for t in range(begin, end, LANES):
            store(spare, t, known(load(near, t) - load(bases, t), 0.0))
        values = spare
    elif not tile.complete:
        for t in range(begin, end, LANES):
            store(spare, t, known(load(values, t), 0.0))
        values = spare
    _running(fit, tile, values, TOTAL, 0.0)
    _running(fit, tile, values, MOMENT, 1.0)
    _centre_values(fit, tile, 0, False)
    set_rise(fit, tile, row(fit, tile, SXY))
    return DONE


@inline
def _single(time: float, value: float) -> Summary:
    return time, time * time, value, time * value


@inline
def _add(fit: Fit, a: Summary, b: Summary) -> Summary:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2], a[3] + b[3]


@inline
def _fetch(p: Floats) -> Summary:
    return p[0], p[1], p[2], p[3]


@inline
def _emit(out: Floats, pitch: int, sums: Summary, count: int, start: float, base: float) -> None:
    out[COUNT * pitch], out[PIVOT_TIME * pitch], out[PIVOT_VALUE * pitch] = count, start, base
    out[TIMES * pitch], out[SQUARES * pitch], out[TOTAL * pitch], out[MOMENT * pitch] = sums


_slide = slider((0.0,) * 4, _single, _add, _fetch, _emit, QUEUE)


@kernel
def sliding(tile: Tile, fit: Fit) -> int:
    """Fit to a window of periods, and to at most `settings[0]` values of each season if not 0."""
    publish(fit, tile)
    ready = remembered(fit, tile)
    _slide(fit, tile, int(fit.settings[0]) or UNBOUNDED)
    for shorter in range(1 + (fit.fuller < fit.period)):
        if not ready:
            _centre_times(fit, tile, shorter * fit.apart, True)
        _centre_values(fit, tile, shorter * fit.apart, True)
    if not ready:
        set_precision(fit, tile, row(fit, tile, SXX))
    set_rise(fit, tile, row(fit, tile, SXY))
    return DONE
