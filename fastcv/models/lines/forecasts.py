"""Forecasts from every cutoff of a tile, read off a scan's lines."""

from fastcv.jit import Bound, Floats, Struct, call, inline, kernel
from fastcv.jit.vectors import LANES, Vec, gather, load, ramp, store
from fastcv.models.lines.scan import Lines, Scan, anchor, on_line, run_scan
from fastcv.models.protocol import Forecast
from fastcv.models.tiles import Tile, at_cutoffs


class LineUse(Struct):
    """How one model reads a scan."""

    scan: Scan
    sloped: bool
    factor: float  # what the value is multiplied by, where there is no slope
    rebased: bool  # subtract the series' first value, which the scan has not


class LineForecasts(Struct):
    use: LineUse
    forecast: Forecast
    room: Floats  # where `forecast.mean` lies, unless the scan's own row will do
    deviations: Bound


@inline
def base_of(use: LineUse, tile: Tile) -> float:
    return tile.series.y[0] if use.rebased else 0.0


@kernel
def flat_forecasts(tile: Tile, state: LineForecasts) -> None:
    """Without seasons, slope, factor or deviations, the scan's values are all leads' forecasts."""
    value, forecast = run_scan(state.use.scan, tile).value, state.forecast
    forecast.stride = 0
    if tile.consecutive:
        forecast.mean = value + tile.first_cutoff
        return
    forecast.mean = state.room
    for k in range(0, tile.count, LANES):
        store(state.room, k, gather(value, tile.cutoffs + k))


@kernel
def level_forecasts(tile: Tile, state: LineForecasts) -> None:
    lines, series, factor = run_scan(state.use.scan, tile), tile.series, state.use.factor
    for j in range(series.lead_count):
        value = lines.value + anchor(lines.seasons, series.leads[j])
        out = state.room + j * state.forecast.stride
        for k in range(0, tile.count, LANES):
            store(out, k, at_cutoffs(tile, value, k) * factor)
    if state.deviations:
        call(state.deviations, tile)


@inline
def _from_listed(tile: Tile, lines: Lines, lead: int, base: float, out: Floats) -> None:
    shift = anchor(lines.seasons, lead)
    value, when = lines.value + shift, lines.rows.when + shift
    for k in range(0, tile.count, LANES):
        at, target = tile.cutoffs + k, load(tile.cutoffs_as_floats, k) + lead
        slope = gather(lines.rise, at) * gather(lines.rows.precision, at)
        store(out, k, on_line(gather(value, at) - base, gather(when, at), slope, target))


@inline
def sloped_at(when: Floats, precision: Floats, t: int, value: Vec, rise: Vec, target: Vec) -> Vec:
    """The forecasts from the cutoffs from `t` on."""
    return on_line(value, load(when, t), rise * load(precision, t), target)


@inline
def _from_range(lines: Lines, first: int, stop: int, lead: int, base: float, out: Floats) -> None:
    shift = anchor(lines.seasons, lead)
    value, when, target = lines.value + shift, lines.rows.when + shift, ramp(first + lead)
    for t in range(first, stop, LANES):
        level, rise = load(value, t) - base, load(lines.rise, t)
        store(out, t - first, sloped_at(when, lines.rows.precision, t, level, rise, target))
        target += LANES


@kernel
def sloped_forecasts(tile: Tile, state: LineForecasts) -> None:
    lines, base, series = run_scan(state.use.scan, tile), base_of(state.use, tile), tile.series
    first, stop = tile.first_cutoff, tile.first_cutoff + tile.count
    early = first % LANES if tile.consecutive else 0  # starting so early aligns the loads
    for j in range(series.lead_count):
        out = state.room + j * state.forecast.stride
        if not tile.consecutive:
            _from_listed(tile, lines, series.leads[j], base, out)
        elif tile.count:
            _from_range(lines, first - early, stop, series.leads[j], base, out)
    state.forecast.mean = state.room + early
    if state.deviations:
        call(state.deviations, tile)
