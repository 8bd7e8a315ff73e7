"""Forecasts from a line that was fitted to each cutoff's adjusted values, with the season put back.

The indices need no normalising here, as long as the fit follows a change of units and of origin.
"""

import numpy as np

from fastcv.jit import Bound, Floats, Struct, call, kernel
from fastcv.jit.buffers import padded
from fastcv.jit.vectors import LANES, fma, load, root, store, where
from fastcv.models.protocol import Forecast, Forecaster, Workspace
from fastcv.models.seasonal.indices import Indices, adjustment_rows, adjustments
from fastcv.models.tiles import Tile, cutoff_positions


class AdjustedLines(Struct):
    """One for each cutoff of the tile."""

    level: Floats
    slope: Floats
    idle: Floats  # periods from the last observed value to the cutoff
    sigma2: Floats
    growth: Floats  # the variance gained each period, over sigma2


class Projection(Struct):
    find_indices: Bound
    indices: Indices
    fit: Bound
    lines: AdjustedLines
    floored: bool  # no forecast is negative until a value has been
    forecast: Forecast


def new_adjusted_lines(workspace: Workspace) -> AdjustedLines:
    return AdjustedLines.with_buffers(padded(workspace.tile_cutoffs))


def projected(
    workspace: Workspace, find_indices: Bound, fit: Bound, *, floored: bool
) -> Forecaster:
    """`fit` fills the `lines` of its state."""
    state = Projection(
        find_indices=find_indices,
        indices=find_indices.state,
        fit=fit,
        lines=fit.state.lines,
        floored=floored,
        forecast=workspace.forecast(workspace.tile_cutoffs),
    )
    return Forecaster(predict=_project.bound(state), forecast=state.forecast)


@kernel
def _project(tile: Tile, state: Projection) -> None:
    call(state.find_indices, tile)
    call(state.fit, tile)
    indices, lines, out = state.indices, state.lines, state.forecast
    floored_until = indices.first_negative if state.floored else -np.inf
    for j in range(tile.series.lead_count):
        lead = tile.series.leads[j]
        rows = adjustment_rows(indices, lead)
        for k in range(0, tile.count, LANES):
            factor, offset = adjustments(indices, tile, rows, k)
            ahead = load(lines.idle, k) + lead
            mean = fma(fma(load(lines.slope, k), ahead, load(lines.level, k)), factor, offset)
            below = (mean < 0.0) & (cutoff_positions(tile, k) < floored_until)
            store(out.mean, j * out.stride + k, where(below, 0.0, mean))
            if out.deviation:
                variance = load(lines.sigma2, k) * fma(load(lines.growth, k), ahead - 1.0, 1.0)
                store(out.deviation, j * out.stride + k, root(variance) * factor)
