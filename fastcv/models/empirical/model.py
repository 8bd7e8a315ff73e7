"""Any model, with quantiles from its own earlier errors at the same lead.

They are whole numbers while all values have been, and none is negative until a value has been.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from fastcv.errors import check_choice
from fastcv.jit import Floats, Struct, call, helper, inline, kernel
from fastcv.jit.vectors import LANES, load, splat, store, where
from fastcv.models.base import Model
from fastcv.models.empirical.ranks import (
    Ranks,
    add_error,
    clear,
    is_sorted,
    new_ranks,
    quantile_of,
)
from fastcv.models.holding import Holder
from fastcv.models.past_errors import (
    PastErrors,
    errors_seen,
    forecast_all,
    new_past_errors,
    rows_of,
)
from fastcv.models.protocol import Forecast, Forecaster, Workspace, shift_of
from fastcv.models.tiles import Tile, cutoff_positions, tile_cutoff
from fastcv.models.totals import totalled
from fastcv.models.views import every_cutoff, show_every_cutoff

INTERVALS = ("normal", "empirical")
_ROUNDER = 1.5 * 2.0**52  # adding it and taking it off again leaves the nearest whole number


def with_intervals(models: Sequence[Model], intervals: str) -> tuple[Model, ...]:
    """The models to run for a verb's `intervals` argument. They keep their names."""
    check_choice("intervals", intervals, INTERVALS)
    if intervals == "normal":
        return tuple(models)
    return tuple(Empirical(model, name=model.name) for model in models)


@dataclass(frozen=True)
class Empirical(Holder):
    model: Model

    has_intervals = True
    has_variance = False

    @property
    def held(self) -> Sequence[Model]:
        return (self.model,)

    @property
    def cost(self) -> float:
        return 5 + 2 * self.model.cost

    def forecaster(self, workspace: Workspace) -> Forecaster:
        return _with_errors(self.model.forecaster, workspace, total=False)

    def totals_forecaster(self, workspace: Workspace) -> Forecaster:
        return _with_errors(lambda own: totalled(self.model, own), workspace, total=True)


class ErrorQuantiles(Struct):
    inner: Forecaster
    past: PastErrors
    tile: Tile  # of every cutoff
    ranks: Ranks
    in_sample: bool
    # Positions, as far as the tiles have gone; or the series' length:
    first_negative: int
    first_fraction: int
    forecast: Forecast


def _with_errors(
    build: Callable[[Workspace], Forecaster], workspace: Workspace, *, total: bool
) -> Forecaster:
    if not workspace.intervals:
        return build(workspace)
    tile, own = every_cutoff(workspace)
    rows = replace(workspace, leads=1 if total else workspace.leads)
    state = ErrorQuantiles(
        inner=build(replace(workspace, intervals=False, quantiles=())),
        tile=tile,
        in_sample=workspace.in_sample,
        forecast=rows.forecast(workspace.tile_cutoffs, quantiles=len(workspace.quantiles)),
    )
    if total:
        state.forecast.stride = 0
    if workspace.quantiles:
        state.past = new_past_errors(build(own), own, total=total)
        state.ranks = new_ranks(workspace.quantiles, rows.leads, workspace.longest)
    rehearse = _rehearse.bound(state) if workspace.in_sample else None
    return Forecaster(predict=_predict.bound(state), rehearse=rehearse, forecast=state.forecast)


@helper
def _open_tile(tile: Tile, state: ErrorQuantiles) -> None:
    series = tile.series
    forecast_all(state.past, show_every_cutoff(state.tile, tile))
    first_negative = state.first_negative if tile.begin else series.length
    first_fraction = state.first_fraction if tile.begin else series.length
    for t in range(tile.begin, tile.end):
        y = series.y[t]
        first_negative = min(first_negative, t if y < 0.0 else series.length)
        first_fraction = min(first_fraction, t if y > np.floor(y) else series.length)
    state.first_negative, state.first_fraction = first_negative, first_fraction
    for j in range(0 if tile.begin else rows_of(state.past, tile)):
        clear(state.ranks, j, series.length)


@inline
def _add_errors(
    ranks: Ranks, j: int, errors: Floats, first: int, stop: int, in_order: bool
) -> None:
    while first < stop:
        if not np.isnan(errors[first]):
            add_error(ranks, j, errors[first], in_order)
        first += 1


@inline
def _rank_errors(tile: Tile, state: ErrorQuantiles, j: int, in_order: bool) -> None:
    """Write the quantiles of the errors that each cutoff has seen."""
    errors, ranks, out, seen = (
        errors_seen(state.past, state.tile, j),
        state.ranks,
        state.forecast,
        0,
    )
    for k in range(tile.count):
        stop = tile_cutoff(tile, k) + 1 - tile.begin
        _add_errors(ranks, j, errors, seen, stop, in_order)
        number, seen = 0, stop
        while number < out.quantile_count:
            place = number * out.quantile_stride + j * out.stride + k
            out.quantiles[place], number = quantile_of(ranks, j, number, in_order), number + 1
    _add_errors(ranks, j, errors, seen, state.tile.count, in_order)


@kernel
def _rehearse(tile: Tile, state: ErrorQuantiles) -> None:
    """A fit to the whole series has seen all of its errors."""
    call(state.inner.rehearse, tile)
    if state.ranks:
        _open_tile(tile, state)
        errors = errors_seen(state.past, state.tile, 0)
        _add_errors(state.ranks, 0, errors, 0, tile.end - tile.begin, is_sorted(state.ranks))


@inline
def _find_error_quantiles(tile: Tile, state: ErrorQuantiles) -> None:
    ranks, out = state.ranks, state.forecast
    if state.in_sample:
        for number in range(out.quantile_count):
            quantile = quantile_of(ranks, 0, number, is_sorted(ranks))
            for k in range(0, tile.count, LANES):
                store(out.quantiles, number * out.quantile_stride + k, quantile)
        return
    _open_tile(tile, state)
    for j in range(rows_of(state.past, tile)):
        if is_sorted(ranks):
            _rank_errors(tile, state, j, True)
        else:
            _rank_errors(tile, state, j, False)


@kernel
def _predict(tile: Tile, state: ErrorQuantiles) -> None:
    series, inner, out = tile.series, state.inner.forecast, state.forecast
    call(state.inner.predict, tile)
    out.failed = inner.failed
    if state.ranks:
        _find_error_quantiles(tile, state)
    for j in range(series.lead_count if out.stride else 1):
        for k in range(0, tile.count, LANES):
            mean = load(inner.mean, j * inner.stride + k) + shift_of(inner, tile)
            store(out.mean, j * out.stride + k, mean)
            seen = splat(series.length - 1) if state.in_sample else cutoff_positions(tile, k)
            floor = where(seen < state.first_negative, 0.0, -np.inf)
            rounder = where(seen < state.first_fraction, _ROUNDER, 0.0)
            for number in range(out.quantile_count):
                place = number * out.quantile_stride + j * out.stride + k
                bound = mean + load(out.quantiles, place) + rounder - rounder
                store(out.quantiles, place, where(bound < floor, floor, bound))
