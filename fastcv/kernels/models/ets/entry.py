"""The ETS kernel."""

import math

from fastcv.kernels.compiler import DONE, helper, kernel
from fastcv.kernels.memory import Floats
from fastcv.kernels.models.arena import Arena, numbers, vectors
from fastcv.kernels.models.ets.forecasts import absorb, forecast, restart
from fastcv.kernels.models.ets.recursion import DAMPED, MULTIPLICATIVE, SEASONS, Ets
from fastcv.kernels.models.ets.search import estimate
from fastcv.kernels.models.lanes import first
from fastcv.kernels.models.optimiser import Fitting, lay_out_fit
from fastcv.kernels.models.protocol import FREEDOM, OWN, SIGMA2, Slot, Tile
from fastcv.kernels.models.rolling import Sample, roller

# In `Slot.summary`.
FORM = OWN  # error, trend, season
RATES = FORM + 3  # alpha, beta, gamma, phi
STATES = RATES + 4  # l[0], b[0], s[0], s[-1], ...


@helper
def lay_out(model: Ets, fit: Fitting, arena: Arena, tile: Tile, slot: Slot, longest: int) -> None:
    model.period, model.bridges_gaps = slot.period, not tile.in_sample
    lay_out_fit(fit, arena, SEASONS + slot.period - 1, longest)
    model.ring = vectors(arena, slot.period)
    model.polynomial = vectors(arena, slot.period + 2)
    model.best_start = numbers(arena, fit.parameters)
    model.best_form = numbers(arena, fit.parameters)
    farthest = longest + tile.steps[tile.horizon - 1]
    model.bases = numbers(arena, farthest)
    model.factors = numbers(arena, farthest)
    model.reaches = numbers(arena, farthest)
    model.weights = numbers(arena, farthest)
    model.variances = numbers(arena, farthest)


@helper
def summarise(model: Ets, fit: Fitting, sample: Sample, summary: Floats) -> None:
    restart(model, fit)
    summary[FREEDOM] = fit.rows - fit.size
    if model.error == MULTIPLICATIVE:
        summary[SIGMA2] = model.unit * model.sigma2 * model.unit
    form, rates, states = summary + FORM, summary + RATES, summary + STATES
    form[0], form[1], form[2] = model.error, model.trend, model.season
    rates[0], rates[1] = model.alpha, model.beta if model.trend else math.nan
    rates[2] = model.gamma if model.season else math.nan
    rates[3] = model.phi if model.trend == DAMPED else math.nan
    states[0] = sample.centre + sample.scale * model.level
    states[1] = sample.scale * model.slope if model.trend else math.nan
    for lag in range(model.period if model.season else 0):
        state = first(model.ring, model.period - 1 - lag)
        is_factor = model.season == MULTIPLICATIVE
        states[2 + lag] = 1.0 + model.unit * state if is_factor else sample.scale * state


_run = roller(Ets, lay_out, estimate, absorb, forecast, summarise)


@kernel
def ets(tile: Tile, slot: Slot) -> int:
    _run(tile, slot)
    return DONE
