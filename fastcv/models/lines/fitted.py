"""Fitted values: a rehearsal finds the fit to the whole series, which is then read backwards."""

from fastcv.jit import Bound, Floats, Struct, call, inline, kernel
from fastcv.jit.vectors import LANES, load, ramp, root, store
from fastcv.models.lines.forecasts import LineUse, base_of
from fastcv.models.lines.scan import Lines, on_line, run_scan
from fastcv.models.lines.variances import Sigma2, widening
from fastcv.models.protocol import Estimates, Forecast
from fastcv.models.tiles import Tile


class LineEstimates(Estimates):
    base: Floats  # what `value` is less
    slope: Floats
    slope_variance: Floats  # over sigma2, as the next is
    growth: Floats
    value: Floats  # these three are [series, season]
    when: Floats
    uncertainty: Floats


class FinalFit(Struct):
    """The lines at the series' last position."""

    slope: float
    growth: float
    sigma2: float
    value: Floats  # by season, running on into the next cycle so that a vector can start anywhere
    when: Floats


class FittedLines(Struct):
    use: LineUse
    find_sigma2: Bound
    sigma2: Sigma2
    final: FinalFit
    estimates: LineEstimates
    forecast: Forecast


@inline
def _last_of_season(last: int, season: int, period: int) -> int:
    return last - (last - season) % period


@inline
def _keep_estimates(tile: Tile, state: FittedLines, lines: Lines) -> None:
    kept, final, number = state.estimates, state.final, tile.series.number
    last, period = tile.series.length - 1, lines.seasons.period
    if state.find_sigma2:
        kept.sigma2[number], kept.freedom[number] = final.sigma2, state.sigma2.count
    kept.base[number] = tile.series.y[0] if lines.shifted else 0.0
    kept.slope[number], kept.growth[number] = final.slope, final.growth
    slope_variance = lines.rows.precision[last] * lines.gain
    kept.slope_variance[number] = slope_variance if state.use.sloped else 0.0
    for season in range(period):
        place = number * period + season
        kept.value[place], kept.when[place] = final.value[season], final.when[season]
        kept.uncertainty[place] = lines.rows.uncertainty[_last_of_season(last, season, period)]


@kernel
def rehearse(tile: Tile, state: FittedLines) -> None:
    lines, final, last = run_scan(state.use.scan, tile), state.final, tile.series.length - 1
    if state.find_sigma2:
        call(state.find_sigma2, tile)
    if tile.end <= last:
        return
    final.slope = lines.rise[last] * lines.rows.precision[last] if state.use.sloped else 0.0
    final.growth = lines.rows.growth[last]
    if state.find_sigma2:
        final.sigma2 = state.sigma2.values[last]
    for season in range(lines.seasons.period + LANES):
        anchor = _last_of_season(last, season, lines.seasons.period)
        final.value[season], final.when[season] = lines.value[anchor], lines.rows.when[anchor]
    if state.estimates:
        _keep_estimates(tile, state, lines)


@inline
def _write(tile: Tile, state: FittedLines, k: int, value: Floats, when: Floats) -> None:
    use, final, forecast = state.use, state.final, state.forecast
    target, level = ramp(tile.first_cutoff + 1 + k), load(value, 0) * use.factor
    store(forecast.mean, k, on_line(level - base_of(use, tile), load(when, 0), final.slope, target))
    if state.find_sigma2:
        ahead, period = target - load(when, 0), use.scan.lines.seasons.period
        variance = final.sigma2 * widening(0.0, final.growth, 0.0, ahead, period)
        store(forecast.deviation, k, root(variance))


@kernel
def from_final_means(tile: Tile, state: FittedLines) -> None:
    """A regression's fitted values: each season's final line."""
    period = state.use.scan.lines.seasons.period
    season, advance = (tile.first_cutoff + 1) % period, LANES % period
    for k in range(0, tile.count, LANES):
        _write(tile, state, k, state.final.value + season, state.final.when + season)
        season += advance - period if season + advance >= period else advance


@kernel
def from_cycle_before(tile: Tile, state: FittedLines) -> None:
    """Any other model's: the line as it stood a cycle earlier, with the final slope."""
    lines = run_scan(state.use.scan, tile)
    first = tile.first_cutoff + 1 - lines.seasons.period
    for k in range(0, tile.count, LANES):
        _write(tile, state, k, lines.value + (first + k), lines.rows.when + (first + k))
