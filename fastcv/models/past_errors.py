"""The errors that a model has made so far, whatever cutoffs the scheme wants."""

import numpy as np

from fastcv.jit import Floats, Struct, call, helper, inline
from fastcv.jit.buffers import aligned, padded
from fastcv.jit.vectors import LANES, load, store
from fastcv.models.protocol import Forecaster, Workspace, shift_of
from fastcv.models.tiles import Tile
from fastcv.runtime import check_fits


class PastErrors(Struct):
    forecaster: Forecaster  # from every cutoff
    total: bool  # it forecasts the sum over all leads, whose errors are the one row
    forecasts: Floats  # [lead, cutoff], from `halo` before the tile
    halo: int
    stride: int
    errors: Floats  # at the lead in hand, for each position of the tile


def new_past_errors(forecaster: Forecaster, workspace: Workspace, *, total: bool) -> PastErrors:
    halo = min(workspace.furthest_lead, workspace.longest)
    stride = padded(halo + workspace.periods)
    size = stride * (1 if total else workspace.leads)
    check_fits(8 * size, "One series' earlier forecasts", "Use a shorter h.")
    return PastErrors(
        forecaster=forecaster,
        total=total,
        forecasts=aligned(size, 0.0),
        halo=halo,
        stride=stride,
        errors=aligned(padded(workspace.periods), 0.0),
    )


@inline
def rows_of(past: PastErrors, tile: Tile) -> int:
    return 1 if past.total else tile.series.lead_count


@helper
def forecast_all(past: PastErrors, tile: Tile) -> None:
    """Take the next tile of `views.show_every_cutoff`."""
    call(past.forecaster.predict, tile)
    made = past.forecaster.forecast
    base = shift_of(made, tile)
    for j in range(rows_of(past, tile)):
        row = past.forecasts + (j * past.stride + past.halo)
        for k in range(-past.halo, 0):
            row[k] = row[k + tile.span] if tile.begin else np.nan
        for k in range(0, tile.count, LANES):
            store(row, k, load(made.mean, j * made.stride + k) + base)


@helper
def errors_seen(past: PastErrors, tile: Tile, j: int) -> Floats:
    """For each position of the tile, the error at the `j`-th lead that is first known there.

    It is NaN for none. They are right as far as one position past the last cutoff.
    """
    series, length = tile.series, tile.end - tile.begin
    lead = series.leads[series.lead_count - 1 if past.total else j]
    row = past.forecasts + (j * past.stride + past.halo - min(lead, past.halo))
    if not past.total:
        for k in range(0, length, LANES):
            store(past.errors, k, load(tile.near.y, tile.begin + k) - load(row, k))
        return past.errors
    for k in range(length):
        cutoff, actual = tile.begin + k - lead, 0.0
        for part in range(series.lead_count if cutoff >= 0 else 0):
            actual += series.y[cutoff + series.leads[part]]
        past.errors[k] = actual - row[k]
    return past.errors
