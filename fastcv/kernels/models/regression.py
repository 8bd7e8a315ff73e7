"""Mean and Trend: each season's mean, and one least-squares slope for all seasons.

Both scans gather the same five sums over a season's observed rows. Values and times are taken
from a row inside the window, so a high level or a late date costs no digits.
"""

import numpy as np

from fastcv.kernels.compiler import DONE, helper, inline, kernel
from fastcv.kernels.memory import Floats, pointer_to
from fastcv.kernels.models.protocol import Fit, Tile
from fastcv.kernels.models.scanning import (
    SCAN,
    SPARE,
    UNBOUNDED,
    publish,
    reach_back,
    remembered,
    roll,
    row,
    set_precision,
    set_rise,
)
from fastcv.kernels.simd import LANES, final, known, load, prefix, present, ramp, splat, store

# Sums of 1, t, t², y and t·y; the centred sums; the value that y is taken from; then what each scan needs besides.
COUNT, TIMES, SQUARES, TOTAL, MOMENT, SXX, SXY, PIVOT_VALUE, EXTRA = range(SCAN, SCAN + 9)
CARRIES = EXTRA - COUNT  # expanding: each sum's carry lies this many rows below it
PIVOT_TIME, QUEUE = EXTRA, EXTRA + 1  # sliding
ROWS = QUEUE + 10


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
        _running(fit, tile, spare, np.int64(COUNT), 0.0)
        _running(fit, tile, times, np.int64(TIMES), 0.0)
        _running(fit, tile, times, np.int64(SQUARES), 1.0)
        _centre_times(fit, tile, np.int64(0), False)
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
    _running(fit, tile, values, np.int64(TOTAL), 0.0)
    _running(fit, tile, values, np.int64(MOMENT), 1.0)
    _centre_values(fit, tile, np.int64(0), False)
    set_rise(fit, tile, row(fit, tile, SXY))
    return DONE


@helper
def _slide(fit: Fit, tile: Tile, first: int, reach: int, most: int, apart: int) -> None:
    """The sums of one season's windows, from the one that ends at `first`.

    The rows in a window are a queue. Those up to a pivot are summed backwards once, and later ones
    forwards as they come, so a window is two sums added and nothing is ever taken away.
    """
    y, period, pitch, end = tile.y, fit.period, fit.pitch, tile.end
    sums = row(fit, tile, 0) + apart
    queue = pointer_to(fit.work + QUEUE * pitch, np.int64)
    behind = fit.work + (QUEUE + 2) * pitch
    t, held = first, 0
    while t - period >= max(0, first - reach) and held < most:
        t -= period
        held += y[t] == y[t]
    head = tail = 0
    pivot = -1
    base = start = times = squares = values = moment = 0.0
    while t < end:
        if y[t] == y[t]:
            queue[tail] = t
            tail += 1
            time, value = t - start, y[t] - base
            times, squares = times + time, squares + time * time
            values, moment = values + value, moment + time * value
        while head < tail and (queue[head] < t - reach or tail - head > most):
            head += 1
        if t >= first and pivot < head < tail:
            pivot = place = tail - 1
            start, base = np.float64(queue[pivot]), y[queue[pivot]]
            times = squares = values = moment = 0.0
            while place >= head:
                time, value = queue[place] - start, y[queue[place]] - base
                times, squares = times + time, squares + time * time
                values, moment = values + value, moment + time * value
                kept = behind + 4 * place
                kept[0], kept[1], kept[2], kept[3] = times, squares, values, moment
                place -= 1
            times = squares = values = moment = 0.0
        if t >= first:
            kept, out = behind + 4 * head, sums + t
            filled = head < tail
            out[COUNT * pitch] = tail - head
            out[TIMES * pitch] = times + kept[0] if filled else 0.0
            out[SQUARES * pitch] = squares + kept[1] if filled else 0.0
            out[TOTAL * pitch] = values + kept[2] if filled else 0.0
            out[MOMENT * pitch] = moment + kept[3] if filled else 0.0
            out[PIVOT_TIME * pitch], out[PIVOT_VALUE * pitch] = start, base
        t += period


@kernel
def sliding(tile: Tile, fit: Fit) -> int:
    """Fit to a window of periods, and to at most `settings[0]` values of each season if not 0."""
    publish(fit, tile)
    period, most = fit.period, np.int64(fit.settings[0]) or UNBOUNDED
    ready, low = remembered(fit, tile), max(tile.begin - period, 0)
    for shorter in range(1 + (fit.fuller < period)):
        apart, reach = shorter * fit.apart, reach_back(fit, tile) - shorter * period
        for number in range(COUNT, SXX):
            for t in range(tile.begin - period, low):
                row(fit, tile, number)[apart + t] = 0.0
        for first in range(low, min(low + period, tile.end)):
            _slide(fit, tile, first, reach, most, apart)
        if not ready:
            _centre_times(fit, tile, apart, True)
        _centre_values(fit, tile, apart, True)
    if not ready:
        set_precision(fit, tile, row(fit, tile, SXX))
    set_rise(fit, tile, row(fit, tile, SXY))
    return DONE
