"""For models that forecast from all of a series' cutoffs at once, and not tile by tile."""

from fastcv.jit import Struct, inline
from fastcv.models.protocol import Forecast, Workspace
from fastcv.models.tiles import Tile


class WholeSeries(Struct):
    all: Forecast
    shown: Forecast  # the part of it that belongs to the tile
    series_serial: int


def new_whole_series(workspace: Workspace, quantiles: int = 0) -> WholeSeries:
    room = workspace.forecast(workspace.cutoffs, quantiles=quantiles)
    shown = Forecast(**{name: getattr(room, name) for name in Forecast.hints})
    return WholeSeries(all=room, shown=shown)


@inline
def is_new_series(whole: WholeSeries, tile: Tile) -> bool:
    """True once a series, even if a driver goes through its tiles again."""
    seen, whole.series_serial = whole.series_serial, tile.series.serial
    return seen != tile.series.serial


@inline
def show_tile(whole: WholeSeries, tile: Tile) -> None:
    room, shown, first = whole.all, whole.shown, tile.earlier_cutoffs
    shown.mean, shown.failed = room.mean + first, room.failed
    if room.deviation:
        shown.deviation = room.deviation + first
    if room.quantiles:
        shown.quantiles = room.quantiles + first
    if room.crps:
        shown.crps = room.crps + first
