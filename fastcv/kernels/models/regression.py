"""Mean and Trend: each season's mean, and one least-squares slope for all seasons.

All three scans gather the same five sums over a season's observed rows. Values and times are taken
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
    UNCERTAINTY,
    VALUE,
    WHEN,
    publish,
    remembered,
    roll,
    row,
    set_slope,
)
from fastcv.kernels.models.sliding import Summary, queue_rows, slider
from fastcv.kernels.simd import LANES, Vec, final, known, load, prefix, present, ramp, splat, store

# Rows: sums of 1, t, t², y and t·y; where t and y are measured from; the centred results.
COUNT, TIMES, SQUARES, TOTAL, MOMENT = range(SCAN, SCAN + 5)
PIVOT_TIME, PIVOT_VALUE, CENTRE, SXX, SXY, CARRIES = range(SCAN + 5, SCAN + 11)
QUEUE = CARRIES  # a scan has one or the other
ROWS = QUEUE + queue_rows(4)


@inline
def _centred_times(count: Vec, times: Vec, squares: Vec) -> tuple[Vec, Vec, Vec]:
    """1 / count, the mean time, and the sum of squares about it."""
    share = 1.0 / count
    return share, known(times * share, 0.0), known((count * squares - times * times) * share, 0.0)


@inline
def _centred_values(values: Vec, moment: Vec, share: Vec, centre: Vec) -> tuple[Vec, Vec]:
    """The mean value, and the sum of products about both means."""
    return values * share, moment - centre * values


@inline
def _rounding(a: Vec, b: Vec) -> Vec:
    """What a + b loses when it is rounded."""
    from_b = (a + b) - a
    return (a - ((a + b) - from_b)) + (b - from_b)


# A tile adds up from zero, and the sum of earlier tiles is carried in two parts, so that rounding
# does not grow with the length of the series.


@inline
def _carried(fit: Fit, tile: Tile, number: int) -> tuple[Vec, Vec]:
    """What the tile's own sum starts from, and the large part that is added afterwards."""
    carry = fit.work + (COUNT * fit.pitch + 2 * LANES * number)
    return (load(carry, 0), load(carry, LANES)) if tile.begin else (splat(0.0), splat(0.0))


@inline
def _advance(carry: tuple[Vec, Vec], terms: Vec) -> tuple[tuple[Vec, Vec], Vec]:
    partial = prefix(terms)
    return (carry[0] + final(partial), carry[1]), (partial + carry[0]) + carry[1]


@inline
def _keep(fit: Fit, number: int, carry: tuple[Vec, Vec]) -> None:
    kept = fit.work + (COUNT * fit.pitch + 2 * LANES * number)
    store(kept, 0, _rounding(carry[0], carry[1]))
    store(kept, LANES, carry[0] + carry[1])


@kernel
def expanding(tile: Tile, fit: Fit) -> int:
    """Fit to all rows up to each position, where there are no seasons."""
    publish(fit, tile)
    y, begin, end, complete = tile.shifted, tile.begin, tile.end, tile.complete
    value, when, shares, rise, precision = (
        fit.value,
        fit.when,
        fit.uncertainty,
        fit.rise,
        fit.precision,
    )
    for number in range(SPARE if tile.intervals else 0):
        roll(tile, row(fit, tile, number), 1, np.nan if number == VALUE else 0.0)
    if not remembered(fit, tile):
        counts, times, squares = (
            _carried(fit, tile, 0),
            _carried(fit, tile, 1),
            _carried(fit, tile, 2),
        )
        time = ramp(begin)
        for t in range(begin, end, LANES):
            seen = present(load(y, t))
            counts, count = _advance(counts, seen)
            times, time_sum = _advance(times, seen * time)
            squares, square_sum = _advance(squares, seen * time * time)
            share, centre, spread = _centred_times(count, time_sum, square_sum)
            store(shares, t, share)
            store(when, t, centre)
            store(precision, t, 1.0 / spread)
            time += LANES
        _keep(fit, 0, counts)
        _keep(fit, 1, times)
        _keep(fit, 2, squares)
    totals, moments, time = _carried(fit, tile, 3), _carried(fit, tile, 4), ramp(begin)
    for t in range(begin, end, LANES):
        terms = load(y, t) if complete else known(load(y, t), 0.0)
        totals, total = _advance(totals, terms)
        moments, moment = _advance(moments, terms * time)
        mean, product = _centred_values(total, moment, load(shares, t), load(when, t))
        store(value, t, mean)
        store(rise, t, product)
        time += LANES
    _keep(fit, 3, totals)
    _keep(fit, 4, moments)
    return DONE


@helper
def _finish(fit: Fit, tile: Tile, ready: bool) -> None:
    """From each season's rows of sums, about its pivot, to its line."""
    pitch, low = fit.pitch, tile.begin - (fit.halo - LANES)
    for shorter in range(1 + (fit.fuller < fit.period)):
        sums = row(fit, tile, 0) + shorter * fit.apart
        for t in range(low, low if ready else tile.end, LANES):
            at = sums + t
            share, centre, spread = _centred_times(
                load(at, COUNT * pitch), load(at, TIMES * pitch), load(at, SQUARES * pitch)
            )
            store(at, UNCERTAINTY * pitch, share)
            store(at, CENTRE * pitch, centre)
            store(at, WHEN * pitch, centre + load(at, PIVOT_TIME * pitch))
            store(at, SXX * pitch, spread)
        for t in range(low, tile.end, LANES):
            at = sums + t
            share, centre = load(at, UNCERTAINTY * pitch), load(at, CENTRE * pitch)
            mean, product = _centred_values(
                load(at, TOTAL * pitch), load(at, MOMENT * pitch), share, centre
            )
            store(at, VALUE * pitch, mean + load(at, PIVOT_VALUE * pitch))
            store(at, SXY * pitch, product)
    set_slope(fit, tile, row(fit, tile, SXY), row(fit, tile, SXX), ready)


@helper
def _running(fit: Fit, tile: Tile, terms: Floats, number: int, timed: bool) -> None:
    """Running sums of `terms`, or of t times them, within each season."""
    period, begin, end = fit.period, tile.begin, tile.end
    sums = row(fit, tile, number)
    high = fit.work + (number - COUNT + CARRIES) * fit.pitch
    low = high + period
    for season in range(period):
        high[season] = sums[begin - period + season + tile.span] if begin else 0.0
        sums[begin - period + season] = low[season] if begin > tile.span else 0.0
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
def seasonal(tile: Tile, fit: Fit) -> int:
    """Fit to all rows up to each position. Each season is measured from its own first value."""
    publish(fit, tile)
    begin, end, period, ready = tile.begin, tile.end, fit.period, remembered(fit, tile)
    near, bases, terms = tile.near, row(fit, tile, PIVOT_VALUE), row(fit, tile, SPARE)
    if not ready:
        for t in range(begin, end, LANES):
            store(terms, t, present(load(near, t)))
        _running(fit, tile, terms, COUNT, False)
        _running(fit, tile, terms, TIMES, True)
        for t in range(begin, end, LANES):
            store(terms, t, load(terms, t) * ramp(t))
        _running(fit, tile, terms, SQUARES, True)
    roll(tile, bases, period, np.nan)
    for t in range(begin, end):
        earlier = bases[t - period]
        bases[t] = earlier if earlier == earlier else near[t]
    for t in range(begin, end, LANES):
        store(terms, t, known(load(near, t) - load(bases, t), 0.0))
    _running(fit, tile, terms, TOTAL, False)
    _running(fit, tile, terms, MOMENT, True)
    _finish(fit, tile, ready)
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
    _finish(fit, tile, ready)
    return DONE
