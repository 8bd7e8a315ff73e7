"""At each cutoff and lead, the forecast of the model that has had the least error so far."""

from dataclasses import dataclass

import numpy as np

from fastcv.errors import check_choice
from fastcv.jit import Bound, Floats, Struct, call, helper, inline, kernel
from fastcv.jit.buffers import aligned, padded
from fastcv.jit.vectors import (
    LANES,
    final,
    known,
    last_lane,
    load,
    prefix,
    present,
    splat,
    store,
    where,
)
from fastcv.models.base import Model
from fastcv.models.combinations.members import (
    Combination,
    Members,
    clear_lead,
    new_members,
    predict_members,
    rehearse_members,
    take_over,
)
from fastcv.models.past_errors import PastErrors, errors_seen, forecast_all, new_past_errors
from fastcv.models.protocol import Forecast, Forecaster, Workspace
from fastcv.models.tiles import Tile, at_cutoffs
from fastcv.models.views import every_cutoff, show_every_cutoff

_TO_BEAT = 1 - 1e-9  # of an earlier model's error, so that rounding picks no winner
_UNTRIED = 1e300  # the error of a model that has made none yet


@dataclass(frozen=True, init=False)
class Best(Combination):
    """At each cutoff and lead, the model with the least error so far at that lead.

    Unlike `select`, it has no hindsight: its score is what picking winners would have earned.

    Args:
        models: Without any, Mean, Naive, Drift and Trend. A tie goes to the earlier one.
        metric: "mae" or "rmse".
        name: What results call the model.

    Example:
        >>> import fastcv as fc
        >>> model = fc.Best(fc.Naive(), fc.Drift())
        >>> fc.predict([1, 2, 3, 4, 5], fc.CV(init=2), models=model)["best_naive_drift"].to_list()
        [2.0, 4.0, 5.0]
    """

    metric: str = "mae"

    def __init__(self, *models: Model | str, metric: str = "mae", name: str = "") -> None:
        check_choice("metric", metric, ("mae", "rmse"))
        super().__init__(models, metric=metric, name=name)

    @property
    def cost(self) -> float:
        return 2 * super().cost

    def forecaster(self, workspace: Workspace) -> Forecaster:
        tile, own = every_cutoff(workspace)
        records = [
            Record.with_buffers(
                workspace.leads, past=new_past_errors(model.forecaster(own), own, total=False)
            )
            for model in self.models
        ]
        state = Choosing(
            members=new_members(self, workspace),
            records=records,
            tile=tile,
            squared=self.metric == "rmse",
            in_sample=workspace.in_sample,
            mean_loss=aligned(padded(workspace.periods), 0.0),
            to_beat=aligned(padded(workspace.tile_cutoffs), 0.0),
        )
        rehearse = None
        if workspace.in_sample:
            state.rehearse_members = rehearse_members.bound(state.members)
            rehearse = _rehearse.bound(state)
        return Forecaster(
            predict=_choose.bound(state), rehearse=rehearse, forecast=state.members.forecast
        )


class Record(Struct):
    """A model's losses before the tile, by lead."""

    past: PastErrors
    count: Floats
    losses: Floats
    final_loss: float  # in sample: the mean over the whole series


class Choosing(Struct):
    members: Members
    rehearse_members: Bound
    records: list[Record]
    tile: Tile  # of every cutoff
    squared: bool
    in_sample: bool
    mean_loss: Floats  # of the model and lead in hand, at each position of the tile
    to_beat: Floats  # at each cutoff


@helper
def _add_losses(state: Choosing, record: Record, j: int) -> None:
    tile = state.tile
    errors = errors_seen(record.past, tile, j)
    count = splat(record.count[j] if tile.begin else 0.0)
    losses = splat(record.losses[j] if tile.begin else 0.0)
    for k in range(0, tile.end - tile.begin, LANES):
        error = load(errors, k)
        loss = error * error if state.squared else abs(error)
        count = prefix(present(loss)) + final(count)
        losses = prefix(known(loss, 0.0)) + final(losses)
        store(state.mean_loss, k, known(losses / count, _UNTRIED))
    record.count[j], record.losses[j] = last_lane(count), last_lane(losses)


@kernel
def _rehearse(tile: Tile, state: Choosing) -> None:
    call(state.rehearse_members, tile)
    own = show_every_cutoff(state.tile, tile)
    for number in range(state.members.count):
        record = state.records[number]
        forecast_all(record.past, own)
        _add_losses(state, record, 0)
        record.final_loss = state.mean_loss[tile.end - tile.begin - 1]


@inline
def _challenge(tile: Tile, state: Choosing, record: Record, own: Forecast, j: int) -> None:
    """Put in this model's forecasts where it has one, and less loss than the models before it."""
    for k in range(0, tile.count, LANES):
        loss = splat(record.final_loss)
        if not state.in_sample:
            loss = at_cutoffs(tile, state.mean_loss - tile.begin, k)
        mean, to_beat = load(own.mean, j * own.stride + k), load(state.to_beat, k)
        wins = (loss < to_beat) & (mean == mean)
        store(state.to_beat, k, where(wins, loss * _TO_BEAT, to_beat))
        take_over(state.members, tile, own, j, k, wins)


@kernel
def _choose(tile: Tile, state: Choosing) -> None:
    members = state.members
    predict_members(members, tile)
    if not state.in_sample:
        own = show_every_cutoff(state.tile, tile)
        for number in range(members.count):
            forecast_all(state.records[number].past, own)
    for j in range(tile.series.lead_count):
        clear_lead(members, tile, j)
        for k in range(0, tile.count, LANES):
            store(state.to_beat, k, np.inf)
        for number in range(members.count):
            record = state.records[number]
            if not state.in_sample:
                _add_losses(state, record, j)
            _challenge(tile, state, record, members.forecasters[number].forecast, j)
