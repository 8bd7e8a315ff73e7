"""The mean or median of several models' forecasts."""

from dataclasses import dataclass

from fastcv.errors import check_choice
from fastcv.jit import Floats, Struct, inline, kernel
from fastcv.jit.buffers import empty
from fastcv.jit.vectors import LANES, Vec, load, splat, store, where
from fastcv.models.base import Model
from fastcv.models.combinations.members import (
    Combination,
    Members,
    new_members,
    predict_members,
    rehearse_members,
)
from fastcv.models.protocol import Forecaster, Workspace, shift_of
from fastcv.models.tiles import Tile


@dataclass(frozen=True, init=False)
class Average(Combination):
    """The mean of several models' forecasts, where all of them have one.

    Args:
        models: Without any, Mean, Naive, Drift and Trend.
        median: Take their median.
        name: What results call the model.

    Example:
        >>> import fastcv as fc
        >>> model = fc.Average(fc.Mean(), fc.Naive())
        >>> fc.predict([1, 2, 6], fc.Future(1), models=model)["average_mean_naive"].to_list()
        [4.5]
    """

    median: bool = False

    def __init__(self, *models: Model | str, median: bool = False, name: str = "") -> None:
        check_choice("median", median, (False, True))
        super().__init__(models, median=median, name=name)

    @property
    def leads_may_vary(self) -> bool:
        return all(model.leads_may_vary for model in self.held)

    def forecaster(self, workspace: Workspace) -> Forecaster:
        members = new_members(self, workspace)
        ranked = empty(LANES * len(self.models)) if self.median else None
        state = Averaging(members=members, ranked=ranked)
        rehearse = rehearse_members.bound(members) if workspace.in_sample else None
        return Forecaster(
            predict=_average.bound(state), rehearse=rehearse, forecast=members.forecast
        )


class Averaging(Struct):
    members: Members
    ranked: Floats  # for a median: a vector from each model, sorted in every lane


@inline
def _rank(ranked: Floats, count: int, value: Vec) -> None:
    """Add a vector to `count` sorted ones."""
    for place in range(0, count * LANES, LANES):
        other = load(ranked, place)
        store(ranked, place, where(value < other, value, other))
        value = where(value < other, other, value)
    store(ranked, count * LANES, value)


@inline
def _centre(tile: Tile, state: Averaging, j: int, k: int) -> Vec:
    count, ranked, sums = state.members.count, state.ranked, splat(0.0)
    for number in range(count):
        forecast = state.members.forecasters[number].forecast
        mean = load(forecast.mean, j * forecast.stride + k) + shift_of(forecast, tile)
        sums += mean
        if ranked:
            _rank(ranked, number, mean)
    if not ranked:
        return sums / count
    median = 0.5 * (load(ranked, (count - 1) // 2 * LANES) + load(ranked, count // 2 * LANES))
    return where(sums == sums, median, sums)


@inline
def _average_spread(members: Members, j: int, k: int, centre: Vec) -> None:
    """A bound lies as far from the forecast as the models' own do, on average."""
    out, deviations = members.forecast, splat(0.0)
    if members.deviations:
        for number in range(members.count):
            forecast = members.forecasters[number].forecast
            deviations += load(forecast.deviation, j * forecast.stride + k)
        store(out.deviation, j * out.stride + k, deviations / members.count)
    for quantile in range(out.quantile_count):
        reach = splat(0.0)
        for number in range(members.count):
            forecast = members.forecasters[number].forecast
            place = j * forecast.stride + k
            bound = load(forecast.quantiles, quantile * forecast.quantile_stride + place)
            reach += bound - load(forecast.mean, place)
        place = quantile * out.quantile_stride + j * out.stride + k
        store(out.quantiles, place, centre + reach / members.count)


@kernel
def _average(tile: Tile, state: Averaging) -> None:
    predict_members(state.members, tile)
    out = state.members.forecast
    for j in range(tile.series.lead_count):
        for k in range(0, tile.count, LANES):
            centre = _centre(tile, state, j, k)
            store(out.mean, j * out.stride + k, centre)
            _average_spread(state.members, j, k, centre)
