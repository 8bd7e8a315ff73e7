"""Tiles of a holder's own, which show its models the series in hand in another way."""

from dataclasses import replace

from fastcv.jit import Floats, Struct, helper, inline
from fastcv.jit.buffers import empty, padded
from fastcv.models.protocol import Workspace
from fastcv.models.tiles import Series, Tile, load_tile, series_cutoff


class OtherValues(Struct):
    """The driver's cutoffs and leads, on values that the holder writes for each series."""

    values: Floats
    tile: Tile


def other_values(workspace: Workspace) -> tuple[OtherValues, Workspace]:
    """With the workspace of the models that see them."""
    other = OtherValues(values=empty(padded(workspace.longest)), tile=workspace.tile())
    return other, replace(workspace, shared={})


def every_cutoff(workspace: Workspace) -> tuple[Tile, Workspace]:
    """For point forecasts from all cutoffs up to the driver's last, and so for past errors.

    Scans do not depend on cutoffs, so they stay shared with the driver's own models.
    """
    own = replace(workspace, cutoffs=workspace.longest, in_sample=False, intervals=False)
    tile = Tile(series=Series(step=1), span=workspace.span, consecutive=True)
    return tile, replace(own, quantiles=(), estimates_for=0)


@inline
def _copy_series(series: Series, own: Series) -> None:
    own.number, own.serial, own.y = series.number, series.serial, series.y
    own.length, own.complete = series.length, series.complete
    own.leads, own.lead_count = series.leads, series.lead_count


@inline
def needs_values(other: OtherValues, tile: Tile) -> bool:
    return other.tile.series.serial != tile.series.serial


@helper
def show_other_values(other: OtherValues, tile: Tile) -> Tile:
    series, own = tile.series, other.tile
    _copy_series(series, own.series)
    own.series.y, own.series.cutoff_count = other.values, series.cutoff_count
    own.series.first_cutoff, own.series.step = series.first_cutoff, series.step
    own.series.listed_cutoffs = series.listed_cutoffs
    own.serial, own.earlier_cutoffs, own.count = tile.serial, tile.earlier_cutoffs, tile.count
    own.first_cutoff, own.consecutive = tile.first_cutoff, tile.consecutive
    own.cutoffs, own.cutoffs_as_floats = tile.cutoffs, tile.cutoffs_as_floats
    load_tile(own, tile.begin, series.leads[series.lead_count - 1])
    return own


@helper
def show_every_cutoff(own: Tile, tile: Tile) -> Tile:
    series = tile.series
    _copy_series(series, own.series)
    own.series.cutoff_count = max(series_cutoff(series, series.cutoff_count - 1), 0) + 1
    own.serial, own.begin, own.end, own.near = tile.serial, tile.begin, tile.end, tile.near
    own.earlier_cutoffs = own.first_cutoff = tile.begin
    own.count = max(min(tile.end, own.series.cutoff_count) - tile.begin, 0)
    return own
