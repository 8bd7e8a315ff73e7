"""Naive and Drift: each season's last value, and the slope between first and last values."""

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fastcv.jit import Bound, Ints, Struct, helper, inline, kernel
from fastcv.jit.vectors import LANES, final, known, latest, load, ramp, splat, store, where
from fastcv.models.base import Coefficient, Model
from fastcv.models.lines.fitted import LineEstimates
from fastcv.models.lines.forecasts import LineUse
from fastcv.models.lines.model import SeasonalForm, shared_scan, slope_of
from fastcv.models.lines.scan import UNBOUNDED, Lines, Scan, new_lines, sloped_scan, window_lengths
from fastcv.models.lines.variances import Sigma2
from fastcv.models.lines.window_variances import in_window
from fastcv.models.protocol import Workspace
from fastcv.models.tiles import Tile, carry_over


@dataclass(frozen=True)
class _RandomWalk(SeasonalForm):
    def scan(self, workspace: Workspace) -> Scan:
        return shared_scan(_walk_scan, workspace, self.period)

    def find_sigma2(self, workspace: Workspace, use: LineUse, sigma2: Sigma2) -> Bound:
        if workspace.window:
            return in_window(workspace, use, sigma2, walks=True)
        return super().find_sigma2(workspace, use, sigma2)


@dataclass(frozen=True)
class Naive(_RandomWalk):
    """The last observed value.

    Args:
        period: The length of a season. The forecast is then the last value of the target's season.
        name: What results call the model.

    Example:
        >>> import fastcv as fc
        >>> fc.predict([1, 5, 2, 6], fc.Future(2), models=fc.Naive(2))["naive_2"].to_list()
        [2.0, 6.0]
    """

    def sigma2_from(self) -> Model:
        return Drift(self.period)  # as in fable: the variance of the changes about their mean


@dataclass(frozen=True)
class Drift(_RandomWalk):
    """Naive, plus the mean change so far for each period ahead.

    Args:
        period: The length of a season. Changes are then from one cycle to the next.
        name: What results call the model.

    Example:
        >>> import fastcv as fc
        >>> fc.predict([1, 5, 2, 7], fc.Future(2), models=fc.Drift())["drift"].to_list()
        [9.0, 11.0]
    """

    sloped: ClassVar[bool] = True

    def coefficients(self, estimates: LineEstimates) -> dict[str, Coefficient]:
        return {"drift": slope_of(estimates, self.period)}

    def parameters(self, estimates: LineEstimates) -> float:
        return 2


class WalkEnds(Struct):
    """The first and last observed position of each season, for both lengths of window."""

    lines: Lines
    first: Ints
    last: Ints


def _walk_scan(workspace: Workspace, period: int) -> Scan:
    lines = new_lines(workspace, period, gain=1 / period)
    lines.rows.growth.fill(1 / period)  # sigma2 is gained each cycle
    return sloped_scan(_walk.bound(WalkEnds.with_buffers(2 * period, lines=lines)), lines)


@helper
def _find_ends(tile: Tile, ends: WalkEnds, shorter: int) -> None:
    y, rows, seasons = tile.series.y, ends.lines.rows, ends.lines.seasons
    period, apart = seasons.period, shorter * seasons.apart
    reach, firsts, lasts = seasons.reach - shorter * period, ends.first, ends.last
    value, when = rows.value + apart, rows.when + apart
    change, elapsed = rows.rise + apart, rows.information + apart
    carry_over(tile, value, period, np.nan)
    for row in (when, change, elapsed):
        carry_over(tile, row, period, 0.0)
    season = tile.begin % period
    for t in range(tile.begin, min(tile.begin + period, tile.end)):
        place = shorter * period + season
        first, last = (firsts[place], lasts[place]) if tile.begin else (season, -1)
        while t < tile.end:
            last = t if y[t] == y[t] else last
            while first <= t and (first < t - reach or y[first] != y[first]):
                first += period
            if first <= t:
                value[t], when[t] = y[last], last
                change[t], elapsed[t] = y[last] - y[first], last - first
            else:
                value[t], when[t], change[t], elapsed[t] = np.nan, 0.0, 0.0, 0.0
            t += period
        firsts[place], lasts[place] = first, last
        season = season + 1 if season + 1 < period else 0


@inline
def read_ends_off_tile(lines: Lines, tile: Tile) -> None:
    """In a complete series with no seasons and no window, the ends are y[0] and y[t]."""
    lines.value, lines.rise = tile.near.y, tile.near.shifted


@inline
def _carry_forward(tile: Tile, lines: Lines) -> None:
    """With no seasons and no window, the first end is position 0."""
    rows, first = lines.rows, tile.series.y[0]
    carry_over(tile, rows.value, 1, np.nan)
    for row in (rows.when, rows.rise, rows.information):
        carry_over(tile, row, 1, 0.0)
    value, when = splat(rows.value[tile.begin - 1]), splat(rows.when[tile.begin - 1])
    for t in range(tile.begin, tile.end, LANES):
        y = load(tile.near.y, t)
        value = known(latest(y), final(value))
        when = known(latest(where(y == y, ramp(t), y)), final(when))
        store(rows.value, t, value)
        store(rows.when, t, when)
        store(rows.rise, t, value - first)
        store(rows.information, t, when)


@kernel
def _walk(tile: Tile, ends: WalkEnds) -> None:
    lines, seasons = ends.lines, ends.lines.seasons
    plain = seasons.period == 1 and seasons.reach == UNBOUNDED
    if plain and lines.positions_ready and tile.end == tile.series.length:
        read_ends_off_tile(lines, tile)
        return
    if plain:
        _carry_forward(tile, lines)
        return
    for shorter in range(window_lengths(seasons)):
        _find_ends(tile, ends, shorter)
