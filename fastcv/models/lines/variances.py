"""The residual variance at every position, and how a forecast's own variance grows from it."""

from fastcv.jit import Bound, Floats, Struct, call, inline, kernel
from fastcv.jit.vectors import (
    LANES,
    Vec,
    final,
    fma,
    known,
    last_lane,
    load,
    prefix,
    present,
    ramp,
    root,
    splat,
    store,
    total,
)
from fastcv.models.lines.forecasts import LineUse, base_of
from fastcv.models.lines.scan import anchor, on_line
from fastcv.models.protocol import Forecast
from fastcv.models.tiles import Tile, TileRows, at_cutoffs, cutoff_positions, follow


class Sigma2(TileRows):
    values: Floats
    # Of the one-step errors up to the end of the tile:
    count: float
    errors: float
    squares: float


class ErrorVariance(Struct):
    use: LineUse
    sigma2: Sigma2
    of_next_error: bool  # for `about_their_mean`: allow for the error of that mean


class Deviations(Struct):
    use: LineUse
    find_sigma2: Bound
    sigma2: Sigma2
    widens: bool  # with the lead, and with the uncertainty of the line
    forecast: Forecast


@inline
def widening(uncertainty: Vec, growth: Vec, slope_variance: Vec, ahead: Vec, period: int) -> Vec:
    """A forecast's variance over sigma2, `ahead` periods after its `when`."""
    return fma(slope_variance * ahead, ahead, fma(growth, ahead - period, 1.0 + uncertainty))


@inline
def _one_step_errors(tile: Tile, use: LineUse, t: int) -> Vec:
    lines, slope = use.scan.lines, splat(0.0)
    if use.sloped:
        slope = load(lines.rise, t - 1) * load(lines.rows.precision, t - 1)
    cycle_before = t - lines.seasons.period
    value = load(lines.value, cycle_before) - base_of(use, tile)
    actual = load(tile.near.shifted if lines.shifted or use.rebased else tile.near.y, t)
    return actual - on_line(value, load(lines.rows.when, cycle_before), slope, ramp(t))


@inline
def _open(tile: Tile, sigma2: Sigma2) -> tuple[Vec, Vec, Vec]:
    follow(sigma2, tile)
    if tile.begin == 0:
        sigma2.count = sigma2.errors = sigma2.squares = 0.0
    return splat(sigma2.count), splat(sigma2.errors), splat(sigma2.squares)


@inline
def _shares(tile: Tile, use: LineUse, t: int) -> tuple[Vec, Vec]:
    """Each squared error over its own widening adds just what a refit adds to its sum of squares.

    So nothing cancels. Return also 1 for each error, as their number is the degrees of freedom.
    """
    rows, period = use.scan.lines.rows, use.scan.lines.seasons.period
    error, slope_variance = _one_step_errors(tile, use, t), splat(0.0)
    if use.sloped:
        slope_variance = load(rows.precision, t - 1) * use.scan.lines.gain
    uncertainty, growth = load(rows.uncertainty, t - period), load(rows.growth, t - 1)
    ahead = ramp(t) - load(rows.when, t - period)
    share = error * error / widening(uncertainty, growth, slope_variance, ahead, period)
    return known(share, 0.0), present(error)


@kernel
def from_one_step_errors(tile: Tile, state: ErrorVariance) -> None:
    sigma2 = state.sigma2
    count, _, squares = _open(tile, sigma2)
    for t in range(tile.begin, tile.end, LANES):
        share, one = _shares(tile, state.use, t)
        count, squares = prefix(one) + final(count), prefix(share) + final(squares)
        store(sigma2.values, t, squares / count)
    sigma2.count, sigma2.squares = last_lane(count), last_lane(squares)


@kernel
def at_end_from_one_step_errors(tile: Tile, state: ErrorVariance) -> None:
    """At the tile's last position alone, which is all that fitted values need."""
    sigma2, counts, squares = state.sigma2, splat(0.0), splat(0.0)
    _open(tile, sigma2)
    for t in range(tile.begin, tile.end, LANES):
        share, one = _shares(tile, state.use, t)
        counts, squares = counts + one, squares + share
    sigma2.count += total(counts)
    sigma2.squares += total(squares)
    sigma2.values[tile.end - 1] = sigma2.squares / sigma2.count


@kernel
def about_their_mean(tile: Tile, state: ErrorVariance) -> None:
    """The moving average's rule: the sample variance of the one-step errors."""
    sigma2 = state.sigma2
    count, errors, squares = _open(tile, sigma2)
    for t in range(tile.begin, tile.end, LANES):
        error = _one_step_errors(tile, state.use, t)
        count, error = prefix(present(error)) + final(count), known(error, 0.0)
        errors, squares = prefix(error) + final(errors), prefix(error * error) + final(squares)
        variance = abs(squares - errors * errors / count) / (count - 1.0)
        if state.of_next_error:
            variance += variance / (count + 1.0)
        store(sigma2.values, t, variance)
    sigma2.count, sigma2.errors = last_lane(count), last_lane(errors)
    sigma2.squares = last_lane(squares)


@inline
def _widening_at(tile: Tile, use: LineUse, lead: int, shift: int, k: int) -> Vec:
    lines, rows, slope_variance = use.scan.lines, use.scan.lines.rows, splat(0.0)
    if use.sloped:
        slope_variance = at_cutoffs(tile, rows.precision, k) * lines.gain
    return widening(
        at_cutoffs(tile, rows.uncertainty + shift, k),
        at_cutoffs(tile, rows.growth, k),
        slope_variance,
        cutoff_positions(tile, k) + lead - at_cutoffs(tile, rows.when + shift, k),
        lines.seasons.period,
    )


@kernel
def deviations(tile: Tile, state: Deviations) -> None:
    """The standard deviation of the forecast from every cutoff, at every lead."""
    call(state.find_sigma2, tile)
    for j in range(tile.series.lead_count):
        lead, out = tile.series.leads[j], state.forecast.deviation + j * state.forecast.stride
        shift = anchor(state.use.scan.lines.seasons, lead)
        for k in range(0, tile.count, LANES):
            variance = at_cutoffs(tile, state.sigma2.values, k)
            if state.widens:
                variance *= _widening_at(tile, state.use, lead, shift, k)
            store(out, k, root(variance))
