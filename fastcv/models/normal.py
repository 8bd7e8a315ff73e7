"""A normal forecast's quantiles, for a holder that has to transform or combine them."""

from statistics import NormalDist

import numpy as np

from fastcv.jit import Floats, Struct, call, kernel
from fastcv.jit.vectors import LANES, fma, load, store
from fastcv.models.protocol import Forecast, Forecaster, Workspace
from fastcv.models.tiles import Tile


class NormalQuantiles(Struct):
    inner: Forecaster
    z: Floats
    forecast: Forecast


def with_quantiles(inner: Forecaster, workspace: Workspace) -> Forecaster:
    """The same forecaster, with those of the workspace filled in."""
    if inner.forecast.quantile_count or not workspace.quantiles:
        return inner
    z = np.array([NormalDist().inv_cdf(probability) for probability in workspace.quantiles])
    forecast = workspace.forecast(
        workspace.tile_cutoffs, quantiles=len(z), shifted=inner.forecast.shifted
    )
    state = NormalQuantiles(inner=inner, z=z, forecast=forecast)
    return Forecaster(
        predict=_add_quantiles.bound(state), rehearse=inner.rehearse, forecast=forecast
    )


@kernel
def _add_quantiles(tile: Tile, state: NormalQuantiles) -> None:
    inner, out = state.inner.forecast, state.forecast
    call(state.inner.predict, tile)
    out.failed = inner.failed
    for j in range(tile.series.lead_count):
        for k in range(0, tile.count, LANES):
            source, target = j * inner.stride + k, j * out.stride + k
            mean, deviation = load(inner.mean, source), load(inner.deviation, source)
            store(out.mean, target, mean)
            store(out.deviation, target, deviation)
            for number in range(out.quantile_count):
                quantile = fma(state.z[number], deviation, mean)
                store(out.quantiles, number * out.quantile_stride + target, quantile)
