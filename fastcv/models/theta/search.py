"""Theta's fit at one cutoff after another: a slope, and the alpha and start of least error.

Theta is SES on the adjusted values less half their least-squares line, plus that half line. With
`b = 1 - alpha`, the errors `e` of SES from a level of 0 on values `v[0..n-1]` satisfy

    sum(e) = level / alpha
    sum(e * b**u) = (sum(v * b**u) + b**n * sum(e)) / (2 - alpha)
    sum(e**2) = (2 * sum(v * e) - level * sum(e)) / (2 - alpha)

and those three give the squared error for any slope and start. The sums on the right are linear or
quadratic in the seasons' weights, so when a weight changes they are corrected, not added up again.
"""

import numpy as np

from fastcv.jit import Floats, Struct, helper, inline
from fastcv.jit.buffers import empty
from fastcv.jit.vectors import LANES, fma, least, load, ramp, splat, store, where
from fastcv.models.seasonal.indices import PLAIN, basis_of

_WIDTH = 8  # alphas in a heat
_APART = 5  # places in the grid from one alpha of the first heat to the next
# Evenly spaced in arccos(1 - alpha), so that a step costs about the same share of squared error.
ALPHAS = np.clip(1 - np.cos(np.linspace(0, np.pi / 2, (_WIDTH - 1) * _APART + 1)), 1e-4, 0.9999)
_NEGLIGIBLE = 1e-100  # a smaller power would soon be subnormal, which is slow
_STALE = -1  # in place of a form


class HeatSums(Struct):
    """For each alpha of a heat."""

    alpha: Floats
    inverse: Floats  # 1 / alpha
    damping: Floats  # 1 / (2 - alpha)
    level: Floats
    products: Floats  # sum(v * e)
    opening: Floats  # sum(v * b**u)
    power: Floats  # b**n
    powers: Floats  # sum(b**u)
    squared_powers: Floats
    squared_lags: Floats  # of the errors on the line 0, 1, 2, ..., which are `powers` in turn
    unadjusted_level: Floats
    # Of the fit:
    squares: Floats
    start: Floats


class WeightEffects(Struct):
    """What a unit of each season's weight adds to the heat's sums."""

    total: Floats  # [season]
    moment: Floats
    level: Floats  # [season, alpha]
    opening: Floats
    products: Floats  # with the unadjusted values
    pairs: Floats  # [season, season, alpha]: products with each other


class Heat(Struct):
    """Some alphas, side by side. A heat catches up with the series only when it is asked for."""

    sums: HeatSums
    seasons: WeightEffects
    weights: Floats  # those that the sums are for
    form: int
    position: int  # the next to take in
    season: int  # of that position
    count: int
    last: int  # the latest observed position
    total: float  # sum(v)
    moment: float  # sum(v * u)


class AlphaSearch(Struct):
    """A first heat spans the grid. Each of its alphas has a heat of those around it."""

    heats: list[Heat]
    period: int
    corrects: bool  # keep `WeightEffects`; if not, new weights mean starting again


class ThetaFit(Struct):
    """Levels are less the series' first value."""

    alpha: float
    start: float
    level: float  # at the last observed value, half line included
    rise: float  # of the half line, from one observed value to the next
    squares: float
    count: int
    last: int


def new_search(period: int, *, corrects: bool) -> AlphaSearch:
    first = np.arange(_WIDTH) * _APART
    around = np.r_[1 - _APART : 0, 1:_APART]
    heats = []
    for places in [first, *(first[:, None] + around)]:
        sums = HeatSums.with_buffers(_WIDTH)
        sums.alpha[:] = alpha = ALPHAS.take(places, mode="clip")
        sums.inverse[:], sums.damping[:] = 1 / alpha, 1 / (2 - alpha)
        heat = Heat(sums=sums, weights=empty(period))
        if corrects:
            pairs = empty(period * period * _WIDTH)
            heat.seasons = WeightEffects.with_buffers(period * _WIDTH, pairs=pairs)
        heats.append(heat)
    return AlphaSearch(heats=heats, period=period)


@inline
def forget(search: AlphaSearch) -> None:
    for number in range(_WIDTH + 1):
        search.heats[number].form = _STALE


@inline
def _clear(row: Floats, count: int) -> None:
    for k in range(0, count, LANES):
        store(row, k, 0.0)


@inline
def _add(row: Floats, k: int, factor: float, value: float) -> None:
    store(row, k, fma(factor, value, load(row, k)))


@helper
def _restart(search: AlphaSearch, heat: Heat, form: int, weights: Floats) -> None:
    sums, period = heat.sums, search.period
    heat.form, heat.position, heat.season, heat.count = form, 0, 0, 0
    heat.total = heat.moment = 0.0
    for season in range(period):
        heat.weights[season] = 0.0 if form == PLAIN else weights[season]
    for row in (sums.level, sums.products, sums.opening, sums.unadjusted_level):
        _clear(row, _WIDTH)
    for row in (sums.powers, sums.squared_powers, sums.squared_lags):
        _clear(row, _WIDTH)
    for k in range(0, _WIDTH, LANES):
        store(sums.power, k, 1.0)
    if search.corrects:
        own = heat.seasons
        for row in (own.total, own.moment, own.level, own.opening, own.products):
            _clear(row, period * _WIDTH)
        _clear(own.pairs, period * period * _WIDTH)


@inline
def _take_in_season(heat: Heat, period: int, unadjusted: float, basis: float) -> None:
    sums, own, season = heat.sums, heat.seasons, heat.season
    levels, products, pairs = own.level, own.products, own.pairs + season * period * _WIDTH
    own.total[season] += basis
    own.moment[season] += basis * heat.count
    for k in range(0, _WIDTH, LANES):
        alpha, place = load(sums.alpha, k), season * _WIDTH + k
        inertia, other = 1.0 - alpha, k
        while other < period * _WIDTH:
            level = load(levels, other)
            _add(products, other, -unadjusted, level)
            _add(pairs, other, -basis, level)
            store(levels, other, level * inertia)
            other += _WIDTH
        error = unadjusted - load(sums.unadjusted_level, k)
        _add(products, place, basis, unadjusted + error)
        _add(pairs, place, basis, basis)
        _add(levels, place, basis, alpha)
        _add(own.opening, place, basis, load(sums.power, k))
        _add(sums.unadjusted_level, k, alpha, error)


@inline
def _take_in(heat: Heat, value: float) -> None:
    sums = heat.sums
    heat.total += value
    heat.moment += value * heat.count
    heat.count, heat.last = heat.count + 1, heat.position
    for k in range(0, _WIDTH, LANES):
        alpha, power, error = load(sums.alpha, k), load(sums.power, k), value - load(sums.level, k)
        _add(sums.level, k, alpha, error)
        _add(sums.products, k, value, error)
        _add(sums.opening, k, value, power)
        _add(sums.squared_lags, k, load(sums.powers, k), load(sums.powers, k))
        _add(sums.powers, k, 1.0, power)
        _add(sums.squared_powers, k, power, power)
        store(sums.power, k, where(power > _NEGLIGIBLE, power * (1.0 - alpha), 0.0))


@inline
def _correct(heat: Heat, period: int, season: int, weight: float) -> None:
    sums, own, change = heat.sums, heat.seasons, weight - heat.weights[season]
    heat.total += change * own.total[season]
    heat.moment += change * own.moment[season]
    heat.weights[season] += change / 2  # a quadratic's change is that of its slope half way
    for k in range(0, _WIDTH, LANES):
        place, other = season * _WIDTH + k, 0
        row, column = own.pairs + (season * period * _WIDTH + k), own.pairs + place
        slope = load(own.products, place)
        while other < period:
            both = load(row, other * _WIDTH) + load(column, other * period * _WIDTH)
            slope, other = fma(heat.weights[other], both, slope), other + 1
        _add(sums.products, k, change, slope)
        _add(sums.level, k, change, load(own.level, place))
        _add(sums.opening, k, change, load(own.opening, place))
    heat.weights[season] = weight


@inline
def _catch_up(
    search: AlphaSearch, heat: Heat, y: Floats, cutoff: int, form: int, weights: Floats
) -> None:
    period = search.period
    if heat.form != form or (form != PLAIN and not search.corrects):
        _restart(search, heat, form, weights)
    if search.corrects:
        for season in range(period):
            if heat.weights[season] != weights[season]:
                _correct(heat, period, season, weights[season])
    while heat.position <= cutoff:
        value = y[heat.position]
        if value == value:
            unadjusted, basis = value - y[0], basis_of(form, value)
            if search.corrects:
                _take_in_season(heat, period, unadjusted, basis)
            _take_in(heat, unadjusted + heat.weights[heat.season] * basis)
        heat.position += 1
        heat.season = heat.season + 1 if heat.season + 1 < period else 0


@inline
def _rise(heat: Heat) -> float:
    n = float(heat.count)
    return (6.0 * heat.moment - 3.0 * (n - 1.0) * heat.total) / max(n * (n * n - 1.0), 1.0)


@helper
def _run(
    search: AlphaSearch, heat: Heat, y: Floats, cutoff: int, form: int, weights: Floats
) -> int:
    """Fit each of the heat's alphas. Return the place of the first with least squared error."""
    _catch_up(search, heat, y, cutoff, form, weights)
    sums, rise, lowest = heat.sums, _rise(heat), splat(np.inf)
    for k in range(0, _WIDTH, LANES):
        level, damping, inverse = load(sums.level, k), load(sums.damping, k), load(sums.inverse, k)
        errors, squared_powers = level * inverse, load(sums.squared_powers, k)
        squares = (2.0 * load(sums.products, k) - level * errors) * damping
        opening = fma(load(sums.power, k), errors, load(sums.opening, k)) * damping
        # Take off the half line, whose errors are rise * (1 - b**u) / alpha; then the best start's.
        squares += rise * (rise * load(sums.squared_lags, k) - 2.0 * (errors - opening) * inverse)
        opening -= rise * (load(sums.powers, k) - squared_powers) * inverse
        start = opening / squared_powers
        squares -= opening * start
        store(sums.squares, k, squares)
        store(sums.start, k, start)
        lowest = where(squares < lowest, squares, lowest)
    to_match, earliest = least(lowest), splat(_WIDTH - 1)
    for k in range(_WIDTH - LANES, -1, -LANES):
        earliest = where(load(sums.squares, k) == to_match, ramp(k), earliest)
    return int(least(earliest))


@helper
def find_fit(
    search: AlphaSearch, y: Floats, cutoff: int, form: int, weights: Floats, fit: ThetaFit
) -> None:
    """Cutoffs must ascend until the search is told to `forget`."""
    heat = search.heats[0]
    best = _run(search, heat, y, cutoff, form, weights)
    finer = search.heats[1 + best]
    rival = _run(search, finer, y, cutoff, form, weights)
    if finer.sums.squares[rival] < heat.sums.squares[best]:
        heat, best = finer, rival
    sums = heat.sums
    fit.alpha, fit.start, fit.rise = sums.alpha[best], sums.start[best], _rise(heat)
    fit.squares, fit.count, fit.last = max(sums.squares[best], 0.0), heat.count, heat.last
    fit.level = sums.level[best] + fit.start * sums.power[best]
    fit.level += fit.rise * (sums.powers[best] - 1.0)
