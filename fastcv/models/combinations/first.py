"""Standing in for a model whose intervals are quantiles, where it lacks one of them."""

from dataclasses import dataclass

from fastcv.jit import kernel
from fastcv.jit.vectors import LANES, load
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
from fastcv.models.protocol import Forecaster, Workspace
from fastcv.models.tiles import Tile


@dataclass(frozen=True, init=False)
class FirstWhole(Combination):
    """The first model that has a forecast with all of its quantiles; or else the last model."""

    def __init__(self, *models: Model, name: str) -> None:
        super().__init__(models, name=name)

    def forecaster(self, workspace: Workspace) -> Forecaster:
        members = new_members(self, workspace)
        rehearse = rehearse_members.bound(members) if workspace.in_sample else None
        return Forecaster(
            predict=_first.bound(members), rehearse=rehearse, forecast=members.forecast
        )


@kernel
def _first(tile: Tile, members: Members) -> None:
    predict_members(members, tile)
    for j in range(tile.series.lead_count):
        clear_lead(members, tile, j)
        for number in range(members.count - 1, -1, -1):
            own = members.forecasters[number].forecast
            for k in range(0, tile.count, LANES):
                needed = load(own.mean, j * own.stride + k)
                for quantile in range(own.quantile_count if number < members.count - 1 else 0):
                    needed += load(
                        own.quantiles, quantile * own.quantile_stride + j * own.stride + k
                    )
                take_over(members, tile, own, j, k, needed == needed)
