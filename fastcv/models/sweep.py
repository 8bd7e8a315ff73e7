"""Loading a tile and forecasting with Mean, Naive, Drift and Trend, in one loop.

Apart, each step waits on its own slowest instruction: a division, or a running sum. Together they
fill each other's waits. The steps are the models' own functions, so the bits are the same.
"""

from collections.abc import Sequence

from fastcv.jit import Bound, Struct, inline, kernel
from fastcv.jit.vectors import LANES, Vec, load, ramp, splat, store
from fastcv.models.base import Model
from fastcv.models.lines.forecasts import LineForecasts, sloped_at
from fastcv.models.lines.scan import has_positions, open_scan
from fastcv.models.protocol import Forecaster, Workspace
from fastcv.models.random_walk import Drift, Naive, read_ends_off_tile
from fastcv.models.regression.expanding import fit_next
from fastcv.models.regression.model import Mean, Trend
from fastcv.models.tiles import Tile, close_tile, hold, open_tile, read_ahead

SMALLEST = 200_000  # periods in a block; for fewer, loading this kernel costs more than it saves
_SWEPT = {"mean": Mean(), "naive": Naive(), "drift": Drift(), "trend": Trend()}


class Sweep(Struct):
    mean: LineForecasts
    naive: LineForecasts
    drift: LineForecasts
    trend: LineForecasts


def new_sweep(
    models: Sequence[Model], forecasters: Sequence[Forecaster], workspace: Workspace
) -> tuple[Bound | None, list[int]]:
    """With the numbers of the models that it stands for. Cutoffs must follow one another."""
    plain = not (workspace.window or workspace.in_sample or workspace.intervals)
    unnamed = [model.named(type(model).__name__.lower()) for model in models]
    if not (plain and workspace.leads == 1 and all(one in unnamed for one in _SWEPT.values())):
        return None, []
    numbers = {name: unnamed.index(model) for name, model in _SWEPT.items()}
    state = Sweep(**{name: forecasters[number].predict.state for name, number in numbers.items()})
    return _sweep.bound(state), list(numbers.values())


@inline
def can_sweep(state: Sweep, tile: Tile) -> bool:
    """The series must be one whole tile, and no longer than one that the models have just seen."""
    series, fit, ends = tile.series, state.trend.use.scan.lines, state.drift.use.scan.lines
    return has_positions(fit, series, series.length) and has_positions(ends, series, series.length)


@inline
def _step(tile: Tile, state: Sweep, t: int, value: Vec, sums: tuple[Vec, ...]) -> tuple[Vec, ...]:
    inverses, totals, moments, time, target = sums
    fit, ends = state.trend.use.scan.lines.rows, state.drift.use.scan.lines.rows
    shifted = value - tile.near.base
    inverses += hold(tile.near, t, value)
    totals, moments, mean, rise = fit_next(fit, t, shifted, time, (totals, moments), (-0.0, -0.0))
    store(state.trend.room, t, sloped_at(fit.when, fit.precision, t, mean, rise, target))
    store(state.drift.room, t, sloped_at(ends.when, ends.precision, t, shifted, shifted, target))
    return inverses, totals, moments, time + LANES, target + LANES


@kernel
def _sweep(tile: Tile, state: Sweep) -> None:
    """In the place of `load_tile` and the four models' own kernels."""
    y, tail, t = tile.series.y, open_tile(tile, 0, 0), 0
    fit, ends = open_scan(state.trend.use.scan, tile), open_scan(state.drift.use.scan, tile)
    sums = splat(0.0), splat(0.0), splat(0.0), ramp(0), ramp(tile.series.leads[0])
    while t < tail:
        read_ahead(y, t)
        sums, t = _step(tile, state, t, load(y, t), sums), t + LANES
    _step(tile, state, tail, load(tile.near.y, tail), sums)
    close_tile(tile, tail, sums[0])
    read_ends_off_tile(ends, tile)
    first = tile.series.first_cutoff
    state.mean.forecast.mean, state.naive.forecast.mean = fit.value + first, ends.value + first
    state.drift.forecast.mean = state.drift.room + first
    state.trend.forecast.mean = state.trend.room + first
