"""Simple exponential smoothing. A missing period is skipped."""

from dataclasses import dataclass

import numpy as np

from fastcv.jit import Floats, Struct, helper, inline, kernel
from fastcv.jit.buffers import rounded_up
from fastcv.jit.vectors import LANES, fma, least, load, ramp, splat, store, where
from fastcv.models.base import Coefficient, check_weight
from fastcv.models.lines.fitted import LineEstimates
from fastcv.models.lines.model import ClosedForm, shared_scan
from fastcv.models.lines.scan import LineRows, Scan, new_lines
from fastcv.models.protocol import Workspace
from fastcv.models.tiles import Tile, carry_over

GRID = 100  # alpha is one of 0.01, 0.02, ..., 1
_PLACES = rounded_up(GRID)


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
        return 10.0 if self.alpha is None else 1.0

    def scan(self, workspace: Workspace) -> Scan:
        return shared_scan(ses_scan, workspace, self.alpha)

    def coefficients(self, estimates: LineEstimates) -> dict[str, Coefficient]:
        return {"alpha": Coefficient(estimates.growth**0.5)}

    def parameters(self, estimates: LineEstimates) -> float:
        return 2 if self.alpha is None else 1


class AlphaGrid(Struct):
    """Every alpha of the grid, side by side."""

    inertia: Floats  # 1 - alpha
    level: Floats
    squares: Floats  # of its one-step errors so far
    best: int


class Smoothing(Struct):
    rows: LineRows
    alpha: float
    grid: AlphaGrid
    series_serial: int  # of the series that `alpha` was chosen for
    intervals: bool


def ses_scan(workspace: Workspace, alpha: float | None) -> Scan:
    lines = new_lines(workspace, shifted=True)
    state = Smoothing(rows=lines.rows, alpha=alpha or 0.0, intervals=workspace.intervals)
    fill = _with_given_alpha
    if alpha is None:
        state.grid = AlphaGrid.with_buffers(_PLACES)
        state.grid.inertia[:GRID] = 1 - np.arange(1, GRID + 1) / GRID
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


@inline
def _reset(grid: AlphaGrid) -> None:
    for k in range(0, _PLACES, LANES):
        store(grid.level, k, 0.0)
        store(grid.squares, k, where(ramp(k) < GRID, 0.0, np.inf))
    grid.best = 0


@inline
def _race(grid: AlphaGrid, value: float) -> None:
    """Move every alpha on by one value. The best stays so until another has less squared error."""
    lowest = splat(np.inf)
    for k in range(0, _PLACES, LANES):
        behind = load(grid.level, k) - value
        store(grid.level, k, fma(load(grid.inertia, k), behind, value))
        squares = fma(behind, behind, load(grid.squares, k))
        store(grid.squares, k, squares)
        lowest = where(squares < lowest, squares, lowest)
    to_match = least(lowest)
    if grid.squares[grid.best] > to_match:
        earliest = splat(GRID - 1)
        for k in range(_PLACES - LANES, -1, -LANES):
            earliest = where(load(grid.squares, k) == to_match, ramp(k), earliest)
        grid.best = int(least(earliest))


@kernel
def _with_given_alpha(tile: Tile, state: Smoothing) -> None:
    _smooth_tile(tile, state)


@kernel
def _with_best_alpha(tile: Tile, state: Smoothing) -> None:
    """At each position, the alpha that has been best so far."""
    _open_tile(tile, state)
    y, grid, rows = tile.near.shifted, state.grid, state.rows
    if tile.begin == 0:
        _reset(grid)
    for t in range(tile.begin, tile.end):
        if y[t] == y[t]:
            _race(grid, y[t])
        rows.value[t], rows.growth[t] = grid.level[grid.best], ((grid.best + 1) / GRID) ** 2


@kernel
def _with_final_alpha(tile: Tile, state: Smoothing) -> None:
    """In sample: one alpha, the best over the whole series."""
    series, y = tile.series, tile.series.y
    if state.series_serial != series.serial:
        _reset(state.grid)
        for t in range(series.length):
            if y[t] == y[t]:
                _race(state.grid, y[t] - y[0])
        state.series_serial, state.alpha = series.serial, (state.grid.best + 1) / GRID
    _smooth_tile(tile, state)
