"""Scoring a tile in general: any cutoffs, and with actuals or forecasts missing anywhere."""

from dataclasses import replace

import numpy as np

from fastcv.engine.coverage import Coverage, copy_actuals, cut_down, load_coverage
from fastcv.engine.feeding import Feeder, feed, first_cell, use_tile_scales
from fastcv.engine.traversal import Traversal, actual_total
from fastcv.jit import Bound, Floats, Struct, helper, inline, kernel, spliced
from fastcv.jit.buffers import padded
from fastcv.jit.vectors import LANES, load, present, splat, store, total, where
from fastcv.metrics.runs import Run
from fastcv.models.protocol import Forecast, Workspace
from fastcv.models.tiles import Tile, reciprocal, tile_cutoff


class Masking(Struct):
    traversal: Traversal
    feeder: Feeder
    user_models: int  # they come first
    # Of their forecasts, where there are several models, how many are scored and how many not:
    shared_forecasts: int
    unshared_forecasts: int
    across: list[Forecast]  # for each model: room for one cutoff's leads, side by side
    coverage: Coverage
    # For the run in hand:
    wanted: Floats  # its actuals
    shared: Floats  # those that every active model forecast
    shifted: Floats
    reciprocal: Floats
    inverse_scale: Floats
    inverse_squared_scale: Floats


def _room_across(forecast: Forecast, workspace: Workspace) -> Forecast:
    room = replace(workspace, leads=1).forecast(workspace.leads, quantiles=forecast.quantile_count)
    if forecast.crps is not None:
        room.crps = np.zeros(room.stride)
    return room


def masked_scoring(
    traversal: Traversal, feeder: Feeder, workspace: Workspace, user_models: int
) -> Bound:
    entrants = traversal.entrants if workspace.leads > 1 else []
    across = [_room_across(entrant.forecast, workspace) for entrant in entrants]
    state = Masking.with_buffers(
        padded(max(workspace.tile_cutoffs, workspace.leads)),
        traversal=traversal,
        feeder=feeder,
        user_models=user_models,
        across=across,
    )
    return _score_masked.bound(state)


@inline
def _forecast_of(state: Masking, model: int, j: int) -> tuple[Forecast, int]:
    """Where a model's forecasts for the run are: at its `j`-th lead, or gathered across leads."""
    if state.feeder.along_leads:
        return state.across[model], 0
    forecast = state.traversal.entrants[model].forecast
    return forecast, j * forecast.stride


@inline
def _shared_actuals(state: Masking, count: int, j: int) -> Floats:
    """The actuals that every model forecast, unless each keeps its own. Count their reach."""
    traversal, kept, users, offered = state.traversal, state.wanted, 0, 0
    for model in range(traversal.models):
        entrant, reach = traversal.entrants[model], splat(0.0)
        if entrant.active:
            forecast, start = _forecast_of(state, model, j)
            for k in range(0, count, LANES):
                mean = load(forecast.mean, start + k)
                reach += where(mean == mean, present(load(state.wanted, k)), 0.0)
                store(state.shared, k, where(mean == mean, load(kept, k), np.nan))
            entrant.reach += int(total(reach))
            kept = state.wanted if state.feeder.own_rows else state.shared
            if model < state.user_models:
                users, offered = users + 1, offered + int(total(reach))
    if users > 1 and not state.feeder.own_rows:
        shared = splat(0.0)
        for k in range(0, count, LANES):
            shared += present(load(kept, k))
        state.shared_forecasts += users * int(total(shared))
        state.unshared_forecasts += offered - users * int(total(shared))
    return kept


@inline
def _set_targets(state: Masking, run: Run, actual: Floats, count: int) -> None:
    zeros, base = splat(0.0), state.traversal.tile.series.y[0]
    for k in range(0, count, LANES):
        value = load(actual, k)
        store(state.shifted, k, value - base)
        store(state.reciprocal, k, reciprocal(value))
        zeros += where(value == 0.0, 1.0, 0.0)
    run.count, run.actual, run.reciprocal = count, actual, state.reciprocal
    run.has_zeros = total(zeros) > 0.0


@helper
def _score_run(state: Masking, count: int, j: int, cell: int) -> int:
    """Score `wanted` where all models have a forecast. Return the last such place, or -1."""
    traversal, feeder = state.traversal, state.feeder
    store(state.wanted, count, np.nan)
    actual = _shared_actuals(state, count, j)
    _set_targets(state, feeder.run, actual, count)
    for model in range(traversal.models):
        if traversal.entrants[model].active:
            forecast, start = _forecast_of(state, model, j)
            shifted = traversal.entrants[model].forecast.shifted
            if state.coverage and model >= state.user_models:
                base = traversal.tile.series.y[0]
                forecast, start, shifted = (
                    cut_down(state.coverage, forecast, j, count, base),
                    0,
                    False,
                )
            feeder.run.target = state.shifted if shifted else actual
            feed(feeder, feeder.losses, model, cell, forecast, start)
    while count and np.isnan(actual[count - 1]):
        count -= 1
    return count - 1


@spliced
def _score_lead(tile: Tile, state: Masking, j: int) -> None:
    """Score one lead from all of the tile's cutoffs."""
    series, feeder, is_total = tile.series, state.feeder, state.traversal.total
    lead, count = series.leads[j], tile.count
    while count and tile_cutoff(tile, count - 1) + lead >= feeder.stop_target:
        count -= 1
    if state.coverage:
        copy_actuals(state.coverage, j, count, state.wanted)
    elif is_total or series.banded or not tile.consecutive:
        for k in range(count):
            cutoff = tile_cutoff(tile, k)
            state.wanted[k] = actual_total(tile, cutoff) if is_total else series.y[cutoff + lead]
    else:
        for k in range(0, count, LANES):
            store(state.wanted, k, load(tile.near.y, tile.first_cutoff + lead + k))
    k = 0
    while k < count and tile_cutoff(tile, k) + lead < feeder.first_target:
        state.wanted[k], k = np.nan, k + 1
    use_tile_scales(feeder, 0)
    cell = first_cell(feeder, tile, 0 if is_total else j)
    last = _score_run(state, count, j, cell) if count else -1
    if last >= 0:
        feeder.cells.last_scored = max(feeder.cells.last_scored, tile_cutoff(tile, last))


@helper
def _gather(source: Floats, stride: int, target: Floats, count: int) -> None:
    j = 0
    while j < count:  # not a for loop, which LLVM would make slow vector gathers of
        target[j], j = source[j * stride], j + 1


@spliced
def _score_cutoff(tile: Tile, state: Masking, k: int) -> None:
    """Score all leads from one cutoff."""
    series, feeder, scales = tile.series, state.feeder, state.feeder.window_scales
    cutoff, count = tile_cutoff(tile, k), 0
    while count < series.lead_count and cutoff + series.leads[count] < feeder.stop_target:
        target = cutoff + series.leads[count]
        state.wanted[count] = series.y[target] if target >= feeder.first_target else np.nan
        count += 1
    if scales:
        _gather(scales.inverse + k, 0, state.inverse_scale, count)
        _gather(scales.inverse_squared + k, 0, state.inverse_squared_scale, count)
        feeder.run.inverse_scale = state.inverse_scale
        feeder.run.inverse_squared_scale = state.inverse_squared_scale
    for model in range(state.traversal.models):
        entrant, across = state.traversal.entrants[model], state.across[model]
        if not entrant.active:
            continue
        forecast = entrant.forecast
        _gather(forecast.mean + k, forecast.stride, across.mean, count)
        if forecast.deviation:
            _gather(forecast.deviation + k, forecast.stride, across.deviation, count)
        if forecast.crps:
            _gather(forecast.crps + k, forecast.stride, across.crps, count)
        for number in range(forecast.quantile_count):
            source = forecast.quantiles + (number * forecast.quantile_stride + k)
            target = across.quantiles + number * across.quantile_stride
            _gather(source, forecast.stride, target, count)
    cell = tile.earlier_cutoffs + k if feeder.by_cutoff else 0
    if count and _score_run(state, count, 0, cell) >= 0:
        feeder.cells.last_scored = cutoff


@kernel
def _score_masked(tile: Tile, state: Masking) -> None:
    if state.coverage:
        load_coverage(state.coverage, tile)
    if state.feeder.along_leads:
        for k in range(tile.count):
            _score_cutoff(tile, state, k)
    else:  # a total is scored once, at the last lead
        leads = tile.series.lead_count
        for j in range(leads - 1 if state.traversal.total else 0, leads):
            _score_lead(tile, state, j)
