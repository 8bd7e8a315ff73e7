"""Any model's forecast of the sum over all leads."""

from dataclasses import replace

from fastcv.jit import Struct, call, kernel
from fastcv.jit.vectors import LANES, load, store
from fastcv.models.base import Model
from fastcv.models.protocol import Forecast, Forecaster, Workspace, shift_of
from fastcv.models.tiles import Tile


class Totals(Struct):
    inner: Forecaster
    forecast: Forecast


def totalled(model: Model, workspace: Workspace) -> Forecaster:
    """Every lead's row is the one row of totals. They have no deviation."""
    inner = model.forecaster(replace(workspace, intervals=False))
    forecast = workspace.forecast(workspace.tile_cutoffs)
    forecast.stride = 0
    return Forecaster(
        predict=_add_leads.bound(Totals(inner=inner, forecast=forecast)), forecast=forecast
    )


@kernel
def _add_leads(tile: Tile, state: Totals) -> None:
    inner, leads = state.inner.forecast, tile.series.lead_count
    call(state.inner.predict, tile)
    state.forecast.failed = inner.failed
    base = leads * shift_of(inner, tile)
    for k in range(0, tile.count, LANES):
        sums = load(inner.mean, k)
        for j in range(1, leads):
            sums += load(inner.mean, j * inner.stride + k)
        store(state.forecast.mean, k, sums + base)
