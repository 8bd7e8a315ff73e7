"""Handing a run of one model's forecasts to the losses, with the cell that it adds to."""

from fastcv.jit import Bound, Struct, call, inline
from fastcv.metrics.runs import Cells, Run
from fastcv.metrics.scale import WindowScales
from fastcv.models.protocol import Forecast
from fastcv.models.tiles import Tile


class Feeder(Struct):
    """A model has one cell in a series; or one for each lead, each cutoff, or both (by lead)."""

    own_rows: bool  # each model is scored on all its own targets, and not just on shared ones
    needs_spread: bool  # some loss reads more than the mean
    by_lead: bool
    by_cutoff: bool
    along_leads: bool  # in this series, a run is the leads of one cutoff, and not the reverse
    first_target: int  # in this series, of those that count
    stop_target: int
    cells: Cells
    run: Run
    window_scales: WindowScales
    losses: list[Bound]
    complete_losses: list[Bound]  # the same, for a run with no error missing and one cell
    loss_count: int


@inline
def first_cell(feeder: Feeder, tile: Tile, lead_number: int) -> int:
    """The cell of the tile's first cutoff at that lead."""
    series, cell = tile.series, 0
    if feeder.by_lead:
        cell = series.lead_places[lead_number] if series.banded else lead_number
    return cell * series.cutoff_count + tile.earlier_cutoffs if feeder.by_cutoff else cell


@inline
def feed(
    feeder: Feeder, losses: list[Bound], model: int, cell: int, forecast: Forecast, start: int
) -> None:
    """The run's targets are set. Its forecasts are those from `start` on."""
    run, cells = feeder.run, feeder.cells
    run.cell = model * cells.model_stride + cell * cells.cell_stride
    run.mean = forecast.mean + start
    if feeder.needs_spread:
        run.deviation, run.has_quantiles = forecast.deviation + start, forecast.quantile_count > 0
        run.quantiles, run.quantile_stride = forecast.quantiles + start, forecast.quantile_stride
        run.has_crps, run.crps = bool(forecast.crps), forecast.crps + start
    for number in range(feeder.loss_count):
        call(losses[number], run)


@inline
def use_tile_scales(feeder: Feeder, start: int) -> None:
    """For a run from the tile's `start`-th cutoff on."""
    if feeder.window_scales:
        feeder.run.inverse_scale = feeder.window_scales.inverse + start
        feeder.run.inverse_squared_scale = feeder.window_scales.inverse_squared + start
