"""Any model on adjusted values: refitted at each cutoff, or fitted once in sample."""

from fastcv.jit import Bound, Floats, Struct, call, helper, inline, kernel
from fastcv.jit.buffers import empty, padded
from fastcv.models.base import Coefficient, Model
from fastcv.models.protocol import Estimates, Forecast, Forecaster, Workspace, shift_of
from fastcv.models.restarting import Restart, fit_afresh, keep_forecast, new_restart
from fastcv.models.seasonal.indices import (
    ADDED,
    PLAIN,
    Indices,
    normalised_cycle,
    shared_indices,
)
from fastcv.models.tiles import Tile, tile_cutoff
from fastcv.models.views import OtherValues, needs_values, other_values, show_other_values


class SeasonEstimates(Estimates):
    count: Floats  # of the indices that were free to vary
    factor: Floats  # these two are [series, season]; a series has one or the other
    offset: Floats


class Cycle(Struct):
    """The normalised indices of one cutoff, by season."""

    find_indices: Bound
    indices: Indices
    factors: Floats
    offsets: Floats
    period: int  # as the model states it; that of `indices` is 1 if no series is long enough
    estimates: SeasonEstimates


def new_cycle(workspace: Workspace, period: int) -> Cycle:
    find_indices = shared_indices(workspace, period)
    return Cycle.with_buffers(
        period,
        find_indices=find_indices,
        indices=find_indices.state,
        period=period,
        estimates=workspace.estimates(SeasonEstimates, factor=period, offset=period),
    )


def season_terms(found: SeasonEstimates) -> dict[str, Coefficient]:
    period = found.factor.shape[1]
    return {
        f"{kind}_{season + 1}": Coefficient(getattr(found, kind)[:, season])
        for kind in ("factor", "offset")
        for season in range(period if period > 1 else 0)
    }


@helper
def adjust(cycle: Cycle, tile: Tile, cutoff: int, values: Floats) -> None:
    """Write the series up to the cutoff, adjusted by that cutoff's indices."""
    call(cycle.find_indices, tile)
    normalised_cycle(cycle.indices, cutoff, cycle.factors, cycle.offsets)
    y, period = tile.series.y, cycle.indices.period
    for start in range(0, cutoff + 1, period):
        for season in range(min(period, cutoff + 1 - start)):
            t = start + season
            values[t] = (y[t] - cycle.offsets[season]) / cycle.factors[season]


@helper
def adjust_whole(cycle: Cycle, tile: Tile, values: Floats) -> None:
    """The same for the last position, whose indices are the estimates."""
    last, kept = tile.series.length - 1, cycle.estimates
    adjust(cycle, tile, last, values)
    if not kept:
        return
    form, first = cycle.indices.rows.form[last], tile.series.number * cycle.period
    kept.count[tile.series.number] = 0 if form == PLAIN else cycle.period - 1
    for season in range(cycle.period):
        if form == ADDED:
            kept.offset[first + season] = cycle.offsets[season]
        else:
            kept.factor[first + season] = 1.0 if form == PLAIN else cycle.factors[season]


@inline
def adjustment_at(cycle: Cycle, position: int) -> tuple[float, float]:
    season = position % cycle.indices.period
    return cycle.factors[season], cycle.offsets[season]


class AdjustedRefits(Struct):
    cycle: Cycle
    values: Floats
    restart: Restart


def adjusted_refits(model: Model, workspace: Workspace, period: int) -> Forecaster:
    state = AdjustedRefits(
        cycle=new_cycle(workspace, period),
        values=empty(padded(workspace.longest)),
        restart=new_restart(model, workspace),
    )
    return Forecaster(predict=_refit.bound(state), forecast=state.restart.forecast)


@kernel
def _refit(tile: Tile, state: AdjustedRefits) -> None:
    series = tile.series
    for k in range(tile.count):
        if state.restart.stop[0]:
            return
        cutoff = tile_cutoff(tile, k)
        adjust(state.cycle, tile, cutoff, state.values)
        fit_afresh(state.restart, series, state.values, cutoff + 1)
        for j in range(series.lead_count):
            factor, offset = adjustment_at(state.cycle, cutoff + series.leads[j])
            keep_forecast(state.restart, j, k, factor, offset)


class AdjustedFit(Struct):
    cycle: Cycle
    other: OtherValues
    inner: Forecaster
    forecast: Forecast


def adjusted_fit(model: Model, workspace: Workspace, period: int) -> Forecaster:
    other, own = other_values(workspace)
    inner = model.forecaster(own)
    forecast = workspace.forecast(workspace.tile_cutoffs, quantiles=inner.forecast.quantile_count)
    state = AdjustedFit(
        cycle=new_cycle(workspace, period), other=other, inner=inner, forecast=forecast
    )
    return Forecaster(
        predict=_fitted_values.bound(state), rehearse=_rehearse.bound(state), forecast=forecast
    )


@kernel
def _rehearse(tile: Tile, state: AdjustedFit) -> None:
    if needs_values(state.other, tile):
        adjust_whole(state.cycle, tile, state.other.values)
    call(state.inner.rehearse, show_other_values(state.other, tile))
    state.forecast.failed = state.inner.forecast.failed


@kernel
def _fitted_values(tile: Tile, state: AdjustedFit) -> None:
    own, inner, out = show_other_values(state.other, tile), state.inner.forecast, state.forecast
    call(state.inner.predict, own)
    base = shift_of(inner, own)
    for k in range(tile.count):
        factor, offset = adjustment_at(state.cycle, tile_cutoff(tile, k) + 1)
        out.mean[k] = (inner.mean[k] + base) * factor + offset
        if out.deviation:
            out.deviation[k] = inner.deviation[k] * factor
        for number in range(out.quantile_count):
            quantile = inner.quantiles[number * inner.quantile_stride + k] + base
            out.quantiles[number * out.quantile_stride + k] = quantile * factor + offset
