"""At every position of a series: whether it has been seasonal so far, and its seasons' indices.

An index here is a season's mean ratio to the centred moving average, or its mean difference from
it. They are not yet normalised, so only one of them changes from a position to the next.
"""

import numpy as np

from fastcv.jit import Bound, Bytes, Floats, Struct, helper, inline, kernel, move_buffers
from fastcv.jit.buffers import padded, rounded_up
from fastcv.jit.vectors import (
    LANES,
    Vec,
    final,
    fma,
    known,
    load,
    prefix,
    present,
    ramp,
    splat,
    store,
    where,
)
from fastcv.models.lines.scan import add_band
from fastcv.models.protocol import Workspace
from fastcv.models.tiles import Series, Tile, at_cutoffs

PLAIN, MULTIPLIED, ADDED = range(3)  # how a fit is adjusted
_CRITICAL = 1.645  # of the test, at 90%


class SeasonRows(Struct):
    """Indexed by position, from two cycles before the series."""

    form: Floats
    # Of the season whose latest moving average ends at this position:
    ratio: Floats
    difference: Floats
    # Working space:
    shifted: Floats
    count: Floats
    sums: Floats
    mean: Floats
    inverse_variation: Floats
    limit: Floats
    band: Floats
    spare: Floats
    season_count: Floats
    season_sum: Floats


class Indices(Struct):
    period: int
    halo: int
    rows: SeasonRows
    moved: bool  # the rows' index 0 is past the halo
    series_serial: int
    first_not_positive: int  # a position, or the series' length
    first_negative: int
    stop: Bytes


def shared_indices(workspace: Workspace, period: int) -> Bound:
    """A kernel that finds the `Indices` that are its state, once for all models of this period."""
    period = period if 3 * period <= workspace.longest else 1  # no series can be seasonal
    if (key := (Indices, period)) not in workspace.shared:
        halo = rounded_up(2 * period + LANES)
        rows = SeasonRows.with_buffers(padded(halo + workspace.longest))
        rows.shifted[:halo] = np.nan
        indices = Indices(period=period, halo=halo, rows=rows, stop=workspace.stop)
        workspace.shared[key] = _find_indices.bound(indices)
    return workspace.shared[key]


@inline
def _back(indices: Indices, lead: int) -> int:
    """How far before a cutoff the index of `cutoff + lead` stands."""
    return (-lead - indices.period // 2) % indices.period


@inline
def index_row(indices: Indices, form: int) -> Floats:
    return indices.rows.ratio if form == MULTIPLIED else indices.rows.difference


@inline
def adjustment(indices: Indices, cutoff: int, position: int) -> tuple[float, float]:
    """At a cutoff, the value at a position is its adjusted value times a factor, plus an offset."""
    form = int(indices.rows.form[cutoff])
    if form == PLAIN:
        return 1.0, 0.0
    index = index_row(indices, form)[cutoff - _back(indices, position - cutoff)]
    return (index, 0.0) if form == MULTIPLIED else (1.0, index)


@inline
def adjustment_rows(indices: Indices, lead: int) -> tuple[Floats, Floats]:
    """For `adjustments`, at this lead."""
    back = _back(indices, lead)
    return indices.rows.ratio - back, indices.rows.difference - back


@inline
def adjustments(
    indices: Indices, tile: Tile, rows: tuple[Floats, Floats], k: int
) -> tuple[Vec, Vec]:
    """`adjustment` for the tile's cutoffs from the `k`-th on."""
    form = at_cutoffs(tile, indices.rows.form, k)
    factor = where(form == MULTIPLIED, at_cutoffs(tile, rows[0], k), 1.0)
    return factor, where(form == ADDED, at_cutoffs(tile, rows[1], k), 0.0)


@helper
def normalised_cycle(indices: Indices, cutoff: int, factors: Floats, offsets: Floats) -> None:
    """Each season's `adjustment`, such that factors average 1 and offsets 0."""
    period, mean_factor, mean_offset = indices.period, 0.0, 0.0
    for season in range(period):
        factors[season], offsets[season] = adjustment(indices, cutoff, season)
        mean_factor, mean_offset = mean_factor + factors[season], mean_offset + offsets[season]
    for season in range(period):
        factors[season] /= mean_factor / period
        offsets[season] -= mean_offset / period


@inline
def weight_of(form: int, index: float) -> float:
    """An adjusted value is `y + weight * basis_of(form, y)`, which keeps digits at a high level."""
    return 1.0 / index - 1.0 if form == MULTIPLIED else -index


@inline
def basis_of(form: int, y: float) -> float:
    return y if form == MULTIPLIED else 1.0


@helper
def find_weights(indices: Indices, cutoff: int, form: int, weights: Floats) -> None:
    """Each season's `weight_of`."""
    period, row = indices.period, index_row(indices, form)
    place = cutoff - _back(indices, -cutoff)
    for season in range(period):
        weights[season] = weight_of(form, row[place])
        place = place + 1 if place < cutoff else place + 1 - period


@helper
def _load(series: Series, indices: Indices) -> None:
    y, shifted, base = series.y, indices.rows.shifted, series.y[0]
    not_positive = negative = series.length
    for t in range(series.length):
        shifted[t] = y[t] - base
        not_positive = min(not_positive, t if y[t] <= 0.0 else series.length)
        negative = min(negative, t if y[t] < 0.0 else series.length)
    store(shifted, series.length, np.nan)
    indices.first_not_positive, indices.first_negative = not_positive, negative


@helper
def _find_moments(rows: SeasonRows, length: int) -> None:
    count = sums = squares = splat(0.0)
    for t in range(0, length, LANES):
        value = known(load(rows.shifted, t), 0.0)
        count = prefix(present(load(rows.shifted, t))) + final(count)
        sums, squares = prefix(value) + final(sums), prefix(value * value) + final(squares)
        mean = sums / count
        store(rows.count, t, count)
        store(rows.sums, t, sums)
        store(rows.mean, t, mean)
        store(rows.inverse_variation, t, 1.0 / (squares - sums * mean))
        store(rows.limit, t, 1.0)


@inline
def _correlate(rows: SeasonRows, length: int, lag: int, complete: bool) -> None:
    """Put the squared autocorrelation, over the pairs that are observed, in `spare`."""
    products = pairs = ends = splat(0.0)
    for t in range(0, length, LANES):
        now, then, mean = load(rows.shifted, t), load(rows.shifted, t - lag), load(rows.mean, t)
        products = prefix(known(now * then, 0.0)) + final(products)
        if complete:
            pairs = load(rows.count, t) - lag
            ends = load(rows.sums, t) - rows.sums[lag - 1] + load(rows.sums, t - lag)
        else:
            pairs = prefix(present(now + then)) + final(pairs)
            ends = prefix(known(now + then, 0.0)) + final(ends)
        correlation = fma(fma(mean, pairs, 0.0 - ends), mean, products)
        correlation *= load(rows.inverse_variation, t)
        store(rows.limit, t, fma(load(rows.spare, t), 2.0, load(rows.limit, t)))
        store(rows.spare, t, correlation * correlation)


@helper
def _test(series: Series, indices: Indices, ready: int) -> None:
    """Seasonal is an autocorrelation at the period beyond Bartlett's limit, with three cycles."""
    rows, length = indices.rows, series.length
    _find_moments(rows, length)
    for t in range(0, length, LANES):
        store(rows.spare, t, 0.0)
    for lag in range(1, indices.period + 1):  # each adds the lag before it to `limit`
        if indices.stop[0]:
            break
        if series.complete:
            _correlate(rows, length, lag, True)
        else:
            _correlate(rows, length, lag, False)
    for t in range(0, length, LANES):
        count = load(rows.count, t)
        beyond = load(rows.spare, t) * count > _CRITICAL**2 * load(rows.limit, t)
        seasonal = beyond & (count > 3 * indices.period - 1) & (ramp(t) > ready - 1)
        form = where(ramp(t) < indices.first_not_positive, MULTIPLIED, ADDED)
        store(rows.form, t, where(seasonal, form, PLAIN))


@helper
def _average_seasons(series: Series, indices: Indices, form: int) -> int:
    """Fill the form's row. Return the first position at which every season has an index."""
    rows, period, base, out = indices.rows, indices.period, series.y[0], index_row(indices, form)
    for t in range(0, series.length, LANES):
        average = (load(rows.band, t) + load(rows.band, t - 1 + period % 2)) * (0.5 / period)
        value = load(rows.shifted, t - period // 2)
        one = (value + base) / (average + base) if form == MULTIPLIED else value - average
        store(rows.season_sum, t, known(one, 0.0))
        store(rows.season_count, t, present(one))
    sums, counts, ready = rows.season_sum, rows.season_count, period - 1
    for t in range(series.length):
        sums[t] += sums[t - period]
        counts[t] += counts[t - period]
        ready = ready if counts[t] else t + period
    for t in range(0, series.length, LANES):
        store(out, t, load(sums, t) / load(counts, t))
    return ready


@kernel
def _find_indices(tile: Tile, indices: Indices) -> None:
    series, rows = tile.series, indices.rows
    if indices.series_serial == series.serial:
        return
    if not indices.moved:
        move_buffers(rows, indices.halo)
    indices.series_serial, indices.moved = series.serial, True
    _load(series, indices)
    if indices.period == 1 or series.length < 3 * indices.period:
        for t in range(0, series.length, LANES):
            store(rows.form, t, PLAIN)
        return
    for t in range(-1, series.length, LANES):
        store(rows.band, t, 0.0)
    add_band(rows.shifted, rows.band, rows.spare, -1, series.length, indices.period)
    ready = 0
    if indices.first_not_positive > 0:
        ready = _average_seasons(series, indices, MULTIPLIED)
    if indices.first_not_positive < series.length:
        ready = _average_seasons(series, indices, ADDED)
    _test(series, indices, ready)
