"""The benchmarks for demand that is often zero. A missing period is skipped."""

from dataclasses import dataclass

import numpy as np

from fastcv.errors import check_choice
from fastcv.jit import Floats, Kernel, Struct, inline, kernel
from fastcv.jit.vectors import LANES, known, load, present, store, where
from fastcv.models.base import check_weight
from fastcv.models.lines.model import ClosedForm, shared_scan
from fastcv.models.lines.scan import LineRows, Scan, new_lines, new_rows
from fastcv.models.protocol import Workspace
from fastcv.models.ses import smooth
from fastcv.models.tiles import Tile, TileRows, carry_over, follow

_CROSTON_ALPHA = 0.1


@dataclass(frozen=True)
class _Demand(ClosedForm):
    has_intervals = False


@dataclass(frozen=True)
class Croston(_Demand):
    """The smoothed size of a demand over the smoothed time between demands.

    Args:
        sba: Take off the method's upward bias, as Syntetos and Boylan do.
        name: What results call the model.

    Example:
        >>> import fastcv as fc
        >>> fc.predict([0, 6, 0, 6], fc.Future(1), models=fc.Croston())["croston"].to_list()
        [3.0]
    """

    sba: bool = False

    def __post_init__(self) -> None:
        check_choice("sba", self.sba, (False, True))
        super().__post_init__()

    @property
    def factor(self) -> float:
        return 1 - _CROSTON_ALPHA / 2 if self.sba else 1.0

    def scan(self, workspace: Workspace) -> Scan:
        return shared_scan(_demand_scan, workspace, _croston, _CROSTON_ALPHA, _CROSTON_ALPHA)


@dataclass(frozen=True)
class TSB(_Demand):
    """The smoothed size of a demand times the smoothed chance of one.

    Args:
        alpha_d, alpha_p: How fast the size and the chance move, from 0 to 1.
        name: What results call the model.

    Example:
        >>> import fastcv as fc
        >>> fc.predict([6, 0], fc.Future(1), models=fc.TSB(0.1, 0.5, name="tsb"))["tsb"].to_list()
        [3.0]
    """

    alpha_d: float
    alpha_p: float

    def __post_init__(self) -> None:
        check_weight("alpha_d", self.alpha_d)
        check_weight("alpha_p", self.alpha_p)
        super().__post_init__()

    def scan(self, workspace: Workspace) -> Scan:
        return shared_scan(_demand_scan, workspace, _tsb, self.alpha_d, self.alpha_p)


@dataclass(frozen=True)
class Zero(_Demand):
    """Always 0: the forecast to beat when most periods have no demand.

    Args:
        name: What results call the model.

    Example:
        >>> import fastcv as fc
        >>> fc.predict([0, 6, 0], fc.Future(1), models=fc.Zero())["zero"].to_list()
        [0.0]
    """

    def slides(self, workspace: Workspace) -> bool:
        return True

    def scan(self, workspace: Workspace) -> Scan:
        lines = new_lines(workspace)
        return Scan(fill=_leave_zero.bound(lines.rows), lines=lines)


class DemandRows(TileRows):
    """The loops multiply by these flags of 1 or 0. Demand is too unpredictable to branch on."""

    y: Floats  # 0 where missing
    observed: Floats
    non_zero: Floats
    positive: Floats


class DemandState(Struct):
    rows: LineRows
    demand: DemandRows
    size_alpha: float
    timing_alpha: float
    # At the end of the tile before:
    size: float
    timing: float  # Croston's time between demands, or TSB's chance of one
    waited: float


def _demand_scan(workspace: Workspace, fill: Kernel, size: float, timing: float) -> Scan:
    lines = new_lines(workspace)
    demand = new_rows(DemandRows, lines.seasons)
    state = DemandState(rows=lines.rows, demand=demand, size_alpha=size, timing_alpha=timing)
    return Scan(fill=fill.bound(state), lines=lines)


@inline
def _open_tile(tile: Tile, state: DemandState) -> DemandRows:
    demand = state.demand
    follow(demand, tile)
    carry_over(tile, state.rows.value, 1, np.nan)
    for t in range(tile.begin, tile.end, LANES):
        value = load(tile.near.y, t)
        store(demand.y, t, known(value, 0.0))
        store(demand.observed, t, present(value))
        store(demand.non_zero, t, where(abs(value) > 0.0, 1.0, 0.0))
        store(demand.positive, t, where(value > 0.0, 1.0, 0.0))
    if tile.begin == 0:
        state.size = state.timing = state.waited = 0.0
    return demand


@inline
def _smooth_if(
    flag: float, level: float, unset: float, value: float, alpha: float
) -> tuple[float, float]:
    """Smooth where `flag` is 1. `unset` is 1 until then, so that the level starts at that value."""
    return smooth(level, value, flag * (alpha + unset * (1.0 - alpha))), unset * (1.0 - flag)


@kernel
def _croston(tile: Tile, state: DemandState) -> None:
    demand, sizes, intervals = _open_tile(tile, state), state.rows.value, state.rows.spare
    size, interval, waited = state.size, state.timing, state.waited
    no_size, no_interval = 1.0 * (size == 0.0), 1.0 * (interval == 0.0)
    for t in range(tile.begin, tile.end):
        event = demand.non_zero[t]
        size, no_size = _smooth_if(demand.positive[t], size, no_size, demand.y[t], state.size_alpha)
        interval, no_interval = _smooth_if(
            event, interval, no_interval, waited + 1.0, state.timing_alpha
        )
        sizes[t], intervals[t] = size, interval
        waited = (waited + demand.observed[t]) * (1.0 - event)
    state.size, state.timing, state.waited = size, interval, waited
    for t in range(tile.begin, tile.end, LANES):
        store(sizes, t, known(load(sizes, t) / load(intervals, t), 0.0))


@kernel
def _tsb(tile: Tile, state: DemandState) -> None:
    demand = _open_tile(tile, state)
    size, chance = state.size, state.timing if tile.begin else demand.non_zero[0]
    no_size = 1.0 * (size == 0.0)
    for t in range(tile.begin, tile.end):
        size, no_size = _smooth_if(demand.positive[t], size, no_size, demand.y[t], state.size_alpha)
        chance = smooth(chance, demand.non_zero[t], demand.observed[t] * state.timing_alpha)
        state.rows.value[t] = size * chance
    state.size, state.timing = size, chance


@kernel
def _leave_zero(tile: Tile, rows: LineRows) -> None:
    """The rows are zero as they are made."""
