"""Fitting afresh at each cutoff, for a model that has no quicker way, as in sliding windows."""

from dataclasses import replace

import numpy as np

from fastcv.jit import Bytes, Floats, Struct, call, helper, inline, kernel
from fastcv.jit.buffers import rounded_up
from fastcv.models.base import Model
from fastcv.models.protocol import Forecast, Forecaster, Workspace, shift_of
from fastcv.models.tiles import Series, Tile, load_tile, tile_cutoff


class Restart(Struct):
    """A model that takes the values of each fit as a series of their own, with one cutoff."""

    tile: Tile
    inner: Forecaster
    forecast: Forecast  # from all the cutoffs of the driver's tile
    series_serial: int  # of the driver's series at the last fit
    stop: Bytes


def new_restart(model: Model, workspace: Workspace) -> Restart:
    longest = min(workspace.window or workspace.longest, workspace.longest)
    span = max(workspace.span, rounded_up(longest))
    one = replace(workspace, span=span, longest=longest, cutoffs=1, window=0, shared={})
    inner = model.forecaster(one)
    forecast = workspace.forecast(workspace.tile_cutoffs, quantiles=inner.forecast.quantile_count)
    return Restart(tile=one.tile(), inner=inner, forecast=forecast, stop=workspace.stop)


@helper
def fit_afresh(restart: Restart, series: Series, y: Floats, length: int) -> None:
    """Forecast the series' leads from the last of these values. The first must be observed."""
    tile, own = restart.tile, restart.tile.series
    own.leads, own.lead_count, own.complete = series.leads, series.lead_count, series.complete
    own.y, own.length, own.cutoff_count = y, length, 1
    tile.count, tile.consecutive = 1, True
    tile.first_cutoff = own.first_cutoff = length - 1
    tile.serial = own.serial = own.serial + 1
    load_tile(tile, 0, 0)
    call(restart.inner.predict, tile)
    earlier = restart.forecast.failed and restart.series_serial == series.serial
    restart.forecast.failed = earlier or restart.inner.forecast.failed
    restart.series_serial = series.serial


@inline
def keep_forecast(restart: Restart, j: int, k: int, factor: float, offset: float) -> None:
    """Make the last fit's `j`-th lead, times `factor` plus `offset`, that of the `k`-th cutoff."""
    inner, out = restart.inner.forecast, restart.forecast
    source, target, base = j * inner.stride, j * out.stride + k, shift_of(inner, restart.tile)
    out.mean[target] = (inner.mean[source] + base) * factor + offset
    if out.deviation:
        out.deviation[target] = inner.deviation[source] * factor
    for number in range(out.quantile_count):
        quantile = inner.quantiles[number * inner.quantile_stride + source] + base
        out.quantiles[number * out.quantile_stride + target] = quantile * factor + offset


class Windows(Struct):
    width: int
    restart: Restart


def restarting(model: Model, workspace: Workspace) -> Forecaster:
    state = Windows(width=workspace.window, restart=new_restart(model, workspace))
    return Forecaster(predict=_each_window.bound(state), forecast=state.restart.forecast)


@kernel
def _each_window(tile: Tile, state: Windows) -> None:
    series = tile.series
    for k in range(tile.count):
        if state.restart.stop[0]:
            return
        cutoff = tile_cutoff(tile, k)
        first = max(cutoff - state.width + 1, 0)
        while first <= cutoff and np.isnan(series.y[first]):
            first += 1
        factor = 1.0
        if first <= cutoff:
            fit_afresh(state.restart, series, series.y + first, cutoff - first + 1)
        else:  # an empty window has no forecast, but `keep_forecast` needs a fit to read
            fit_afresh(state.restart, series, series.y, 1)
            factor = np.nan
        for j in range(series.lead_count):
            keep_forecast(state.restart, j, k, factor, 0.0)
