"""What the combinations have in common."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastcv.jit import Floats, Struct, call, helper, inline, kernel
from fastcv.jit.vectors import LANES, Mask, Vec, load, store, where
from fastcv.models.base import Model
from fastcv.models.holding import Holder, held_model
from fastcv.models.normal import with_quantiles
from fastcv.models.protocol import Estimates, Forecast, Forecaster, Workspace, shift_of
from fastcv.models.random_walk import Drift, Naive
from fastcv.models.regression.model import Mean, Trend
from fastcv.models.tiles import Tile

THE_FOUR = (Mean(), Naive(), Drift(), Trend())


@dataclass(frozen=True, init=False)
class Combination(Holder):
    models: tuple[Model, ...] = THE_FOUR

    def __init__(self, models: Sequence[Any], **others: Any) -> None:
        if len(models) == 1 and isinstance(models[0], list | tuple):
            models = models[0]
        checked = tuple(held_model(self, model) for model in models) or THE_FOUR
        for name, value in {"models": checked, **others}.items():
            object.__setattr__(self, name, value)
        self.__post_init__()

    @property
    def held(self) -> Sequence[Model]:
        return self.models

    def estimates(self, forecaster: Forecaster) -> Estimates:
        return forecaster.predict.state.members.estimates


class Members(Struct):
    forecasters: list[Forecaster]  # they have quantiles if the combination does
    count: int
    deviations: bool  # are wanted, and all have them
    forecast: Forecast  # the combination's
    estimates: Estimates  # all NaN


def new_members(combination: Combination, workspace: Workspace) -> Members:
    models, quantiles = combination.models, 0
    forecasters = [model.forecaster(workspace) for model in models]
    if workspace.intervals and combination.has_intervals and not combination.has_variance:
        quantiles = len(workspace.quantiles)
        forecasters = [with_quantiles(one, workspace) for one in forecasters]
    return Members(
        forecasters=forecasters,
        count=len(models),
        deviations=workspace.intervals and combination.has_variance,
        forecast=workspace.forecast(workspace.tile_cutoffs, quantiles=quantiles),
        estimates=workspace.estimates(Estimates),
    )


@kernel
def rehearse_members(tile: Tile, members: Members) -> None:
    for number in range(members.count):
        call(members.forecasters[number].rehearse, tile)


@helper
def predict_members(members: Members, tile: Tile) -> None:
    members.forecast.failed = False
    for number in range(members.count):
        call(members.forecasters[number].predict, tile)
        members.forecast.failed |= members.forecasters[number].forecast.failed


@inline
def clear_lead(members: Members, tile: Tile, j: int) -> None:
    out = members.forecast
    for place in range(j * out.stride, j * out.stride + tile.count, LANES):
        store(out.mean, place, np.nan)
        if members.deviations:
            store(out.deviation, place, np.nan)
        for number in range(out.quantile_count):
            store(out.quantiles, number * out.quantile_stride + place, np.nan)


@inline
def _replace(row: Floats, place: int, wins: Mask, value: Vec) -> None:
    store(row, place, where(wins, value, load(row, place)))


@inline
def take_over(members: Members, tile: Tile, own: Forecast, j: int, k: int, wins: Mask) -> None:
    """Where it wins, make a member's forecast the combination's: a vector from cutoff `k` on."""
    out, base = members.forecast, shift_of(own, tile)
    source, target = j * own.stride + k, j * out.stride + k
    _replace(out.mean, target, wins, load(own.mean, source) + base)
    if members.deviations:
        _replace(out.deviation, target, wins, load(own.deviation, source))
    for number in range(out.quantile_count):
        quantile = load(own.quantiles, number * own.quantile_stride + source) + base
        _replace(out.quantiles, number * out.quantile_stride + target, wins, quantile)
