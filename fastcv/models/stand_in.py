"""Benchmarks that never cost a row: where one has no forecast yet, a plainer one stands in."""

from dataclasses import dataclass, replace

from fastcv.jit import Struct, call, helper, kernel
from fastcv.jit.vectors import LANES, load, present, ramp, splat, store, total, where
from fastcv.models.base import Model
from fastcv.models.combinations.first import FirstWhole
from fastcv.models.lines.model import SeasonalForm
from fastcv.models.protocol import Forecast, Forecaster, Workspace
from fastcv.models.random_walk import Naive
from fastcv.models.tiles import Tile


def with_stand_in(model: Model) -> Model:
    """A seasonal form falls back on its plain form, and any other model on Naive."""
    if isinstance(model, SeasonalForm) and model.period > 1:
        return StandingIn(model, with_stand_in(replace(model, period=1)), name=model.name)
    if model.has_intervals and not model.has_variance:
        return FirstWhole(model, Naive(), name=model.name)
    if isinstance(model, Naive):
        return model
    return StandingIn(model, Naive(), name=model.name)


@dataclass(frozen=True)
class StandingIn(Model):
    model: Model
    stand_in: Model

    @property
    def has_intervals(self) -> bool:
        return self.model.has_intervals

    @property
    def gapless(self) -> bool:
        return self.model.gapless

    @property
    def leads_may_vary(self) -> bool:
        return self.model.leads_may_vary

    @property
    def shortest_tile(self) -> int:
        return self.model.shortest_tile

    @property
    def cost(self) -> float:
        return self.model.cost

    def forecaster(self, workspace: Workspace) -> Forecaster:
        first = self.model.forecaster(workspace)
        room = workspace.forecast(workspace.tile_cutoffs)
        state = StandInState(
            first=first,
            second=self.stand_in.forecaster(workspace),
            needs_deviation=workspace.intervals and self.has_intervals,
            room=room,
            forecast=Forecast(
                mean=room.mean, deviation=room.deviation, shifted=first.forecast.shifted
            ),
        )
        rehearse = _rehearse_both.bound(state) if workspace.in_sample else None
        return Forecaster(predict=_fill_in.bound(state), rehearse=rehearse, forecast=state.forecast)


class StandInState(Struct):
    first: Forecaster
    second: Forecaster
    needs_deviation: bool  # a forecast without one is as good as none
    room: Forecast
    forecast: Forecast  # the first model's own, unless it has gaps


@kernel
def _rehearse_both(tile: Tile, state: StandInState) -> None:
    call(state.first.rehearse, tile)
    call(state.second.rehearse, tile)


@helper
def _has_gaps(tile: Tile, state: StandInState) -> bool:
    forecast, gaps = state.first.forecast, splat(0.0)
    values = forecast.deviation if state.needs_deviation else forecast.mean
    for j in range(tile.series.lead_count if forecast.stride else 1):
        for k in range(0, tile.count, LANES):
            value = load(values, j * forecast.stride + k) + load(
                forecast.mean, j * forecast.stride + k
            )
            gaps += where(ramp(k) < tile.count, 1.0 - present(value), 0.0)
    return total(gaps) > 0.0


@kernel
def _fill_in(tile: Tile, state: StandInState) -> None:
    first, second, shown, series = (
        state.first.forecast,
        state.second.forecast,
        state.forecast,
        tile.series,
    )
    call(state.first.predict, tile)
    has_gaps = _has_gaps(tile, state)
    if has_gaps or tile.end < series.length or tile.begin:  # it must see every tile, or none
        call(state.second.predict, tile)
    source = state.room if has_gaps else first
    shown.mean, shown.deviation, shown.stride = source.mean, source.deviation, source.stride
    shown.failed = first.failed
    if not has_gaps:
        return
    shift = (series.y[0] if second.shifted else 0.0) - (series.y[0] if first.shifted else 0.0)
    for j in range(series.lead_count):
        for k in range(0, tile.count, LANES):
            own, other, out = j * first.stride + k, j * second.stride + k, j * shown.stride + k
            mean = load(first.mean, own)
            made = mean == mean
            if state.needs_deviation:
                deviation = load(first.deviation, own)
                made = made & (deviation == deviation)
                store(shown.deviation, out, where(made, deviation, load(second.deviation, other)))
            store(shown.mean, out, where(made, mean, load(second.mean, other) + shift))
