"""Sliding windows for a model that has no quicker way: each window is a series of its own."""

from dataclasses import replace

import numpy as np

from fastcv.jit import Struct, call, kernel
from fastcv.models.base import Model
from fastcv.models.protocol import Forecast, Forecaster, Workspace
from fastcv.models.tiles import Tile, load_tile, tile_cutoff


class Restarting(Struct):
    width: int
    window: Tile
    inner: Forecaster  # the model, set up for one cutoff of an expanding window
    forecast: Forecast


def restarting(model: Model, workspace: Workspace) -> Forecaster:
    longest = min(workspace.window, workspace.longest)
    one = replace(workspace, longest=longest, cutoffs=1, window=0, shared={})
    forecast = workspace.forecast(workspace.tile_cutoffs)
    state = Restarting(
        width=workspace.window, window=one.tile(), inner=model.forecaster(one), forecast=forecast
    )
    return Forecaster(predict=_each_window.bound(state), forecast=forecast)


@kernel
def _each_window(tile: Tile, state: Restarting) -> None:
    series, window, inner, out = tile.series, state.window, state.inner.forecast, state.forecast
    own = window.series
    own.leads, own.lead_count, own.complete = series.leads, series.lead_count, series.complete
    window.count, window.consecutive, own.cutoff_count = 1, True, 1
    for k in range(tile.count):
        cutoff = tile_cutoff(tile, k)
        first = max(cutoff - state.width + 1, 0)
        while first <= cutoff and np.isnan(series.y[first]):
            first += 1
        if first <= cutoff:
            own.y, own.length = series.y + first, cutoff - first + 1
            window.first_cutoff = own.first_cutoff = cutoff - first
            window.serial = own.serial = own.serial + 1
            load_tile(window, 0, 0)
            call(state.inner.predict, window)
        for j in range(series.lead_count):
            mean = deviation = np.nan
            if first <= cutoff:
                mean = inner.mean[j * inner.stride] + (own.y[0] if inner.shifted else 0.0)
                deviation = inner.deviation[j * inner.stride] if out.deviation else np.nan
            out.mean[j * out.stride + k] = mean
            if out.deviation:
                out.deviation[j * out.stride + k] = deviation
