"""Simple exponential smoothing. A missing period is skipped."""

from dataclasses import dataclass

import numpy as np

from fastcv.jit import Struct, helper, inline, kernel
from fastcv.models.alpha_race import Race, new_race, run_race, start_race
from fastcv.models.base import Coefficient, check_weight
from fastcv.models.lines.fitted import LineEstimates
from fastcv.models.lines.model import ClosedForm, shared_scan
from fastcv.models.lines.scan import LineRows, Scan, new_lines
from fastcv.models.protocol import Workspace
from fastcv.models.tiles import Tile, carry_over


@dataclass(frozen=True)
class SES(ClosedForm):
    """A level that starts at the first value and moves part of the way to each new one.

    Args:
        alpha: That part, from 0 to 1. Without it, each cutoff takes the best of 0.01, 0.02, ..., 1
            on its own training rows.
        name: What results call the model.

    Example:
        >>> import fastcv as fc
        >>> fc.predict([4, 8, 2], fc.Future(1), models=fc.SES(0.5))["ses_0.5"].to_list()
        [4.0]
    """

    alpha: float | None = None

    def __post_init__(self) -> None:
        if self.alpha is not None:
            check_weight("alpha", self.alpha)
        super().__post_init__()

    @property
    def cost(self) -> float:
        return 7.0 if self.alpha is None else 1.0

    def scan(self, workspace: Workspace) -> Scan:
        return shared_scan(ses_scan, workspace, self.alpha)

    def coefficients(self, estimates: LineEstimates) -> dict[str, Coefficient]:
        return {"alpha": Coefficient(estimates.growth**0.5)}

    def parameters(self, estimates: LineEstimates) -> float:
        return 2 if self.alpha is None else 1


class Smoothing(Struct):
    rows: LineRows
    alpha: float
    race: Race
    series_serial: int  # of the series that `alpha` was chosen for
    intervals: bool


def ses_scan(workspace: Workspace, alpha: float | None) -> Scan:
    lines = new_lines(workspace, shifted=True)
    state = Smoothing(rows=lines.rows, alpha=alpha or 0.0, intervals=workspace.intervals)
    fill = _with_given_alpha
    if alpha is None:
        state.race = new_race(workspace.periods)
        fill = _with_final_alpha if workspace.in_sample else _with_best_alpha
    return Scan(fill=fill.bound(state), lines=lines)


@inline
def smooth(level: float, value: float, weight: float) -> float:
    # Not level + weight * (value - level): this waits for one multiplication, not three steps.
    return (1.0 - weight) * level + weight * value


@helper
def _open_tile(tile: Tile, state: Smoothing) -> None:
    """Carry the level into the tile, and note when it was last updated."""
    y, rows = tile.near.y, state.rows
    carry_over(tile, rows.value, 1, np.nan)
    if state.intervals:
        carry_over(tile, rows.when, 1, 0.0)
        carry_over(tile, rows.growth, 1, 0.0)
        last = rows.when[tile.begin - 1]
        for t in range(tile.begin, tile.end):
            last = t if y[t] == y[t] else last
            rows.when[t] = last


@helper
def _smooth_tile(tile: Tile, state: Smoothing) -> None:
    _open_tile(tile, state)
    y, rows, alpha = tile.near.shifted, state.rows, state.alpha
    level = rows.value[tile.begin - 1] if tile.begin else 0.0
    for t in range(tile.begin, tile.end):
        if y[t] == y[t]:
            level = smooth(level, y[t], alpha)
        rows.value[t], rows.growth[t] = level, alpha * alpha


@kernel
def _with_given_alpha(tile: Tile, state: Smoothing) -> None:
    _smooth_tile(tile, state)


@kernel
def _with_best_alpha(tile: Tile, state: Smoothing) -> None:
    """At each position, the alpha that has been best so far."""
    _open_tile(tile, state)
    y, race, rows = tile.series.y, state.race, state.rows
    if tile.begin == 0:
        start_race(race)
    place = run_race(race, y + tile.begin, tile.end - tile.begin, y[0])
    level = rows.value[tile.begin - 1]
    for t in range(tile.begin, tile.end):
        if y[t] == y[t]:
            level, state.alpha = race.best_level[place], race.best_alpha[place]
            place += 1
        rows.value[t], rows.growth[t] = level, state.alpha * state.alpha


@kernel
def _with_final_alpha(tile: Tile, state: Smoothing) -> None:
    """In sample: one alpha, the best over the whole series."""
    series, race = tile.series, state.race
    if state.series_serial != series.serial:
        start_race(race)
        for begin in range(0, series.length, tile.span):
            length = min(tile.span, series.length - begin)
            if run_race(race, series.y + begin, length, series.y[0]) < race.count:
                state.alpha = race.best_alpha[race.count - 1]
        state.series_serial = series.serial
    _smooth_tile(tile, state)
