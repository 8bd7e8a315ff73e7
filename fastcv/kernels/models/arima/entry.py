"""The ARIMA kernel."""

from fastcv.kernels.compiler import DONE, helper, kernel
from fastcv.kernels.models.arena import Arena, numbers, vectors
from fastcv.kernels.models.arima.forecasts import absorb, forecast
from fastcv.kernels.models.arima.process import MEAN, MOST, MOST_SEASONAL, Arima
from fastcv.kernels.models.arima.search import FORMS, estimate
from fastcv.kernels.models.arima.summary import summarise
from fastcv.kernels.models.optimiser import Fitting, lay_out_fit
from fastcv.kernels.models.protocol import Slot, Tile
from fastcv.kernels.models.rolling import roller


@helper
def lay_out(model: Arima, fit: Fitting, arena: Arena, tile: Tile, slot: Slot, longest: int) -> None:
    model.period = slot.period
    lost = slot.period + 2
    size = MOST + MOST_SEASONAL * slot.period + lost + 1
    lay_out_fit(fit, arena, MEAN + 1, longest)
    model.differenced = numbers(arena, longest)
    model.differencing = numbers(arena, lost + 1)
    model.ar = vectors(arena, size)
    model.ma = vectors(arena, size)
    model.factor = vectors(arena, MOST + 1)
    model.impulses = vectors(arena, 2 * size)
    model.moments = vectors(arena, 3 * size)
    model.spare = vectors(arena, size)
    model.state = vectors(arena, size)
    model.column = vectors(arena, size)
    model.integrated = vectors(arena, size)
    model.covariance = vectors(arena, size * size)
    model.unknown_paths = numbers(arena, lost * lost)
    model.responses = numbers(arena, tile.steps[tile.horizon - 1])
    model.shocks = numbers(arena, tile.steps[tile.horizon - 1] + 1)
    model.scratch = numbers(arena, 3 * longest + 2 * lost)
    model.best = numbers(arena, fit.parameters)
    model.tried = numbers(arena, FORMS)


_run = roller(Arima, lay_out, estimate, absorb, forecast, summarise)


@kernel
def arima(tile: Tile, slot: Slot) -> int:
    _run(tile, slot)
    return DONE
