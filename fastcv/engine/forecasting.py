"""The other driver: it writes forecasts out, one row for each cutoff and target."""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Any

import numpy as np

from fastcv.columns.stretches import bounds_of
from fastcv.engine.cutoffs import Cutoffs, scheme_cutoffs
from fastcv.engine.traversal import (
    Traversal,
    actual_total,
    enable,
    new_traversal,
    open_series,
    predict_tile,
    status_of,
    tiles_end,
    workspace_for,
)
from fastcv.jit import Floats, Ints, Struct, helper, inline, kernel
from fastcv.jit.buffers import empty, rows
from fastcv.models.base import Model
from fastcv.models.protocol import Forecast, shift_of
from fastcv.models.tiles import series_cutoff, tile_cutoff
from fastcv.panel.block import Block
from fastcv.schemes import InSample


class Predicted(Struct):
    bounds: Ints  # of each series' rows
    cutoff: Ints
    lead: Ints
    actual: Floats
    mean: Floats  # [column, row]; NaN at first
    deviation: Floats
    quantiles: Floats  # [quantile, column, row]
    z: Floats  # of each quantile, for forecasts that are normal
    quantile_count: int
    quantile_stride: int
    column_stride: int  # from one model's column to the next; 0 if they share one
    open_ended: bool
    status: Ints  # [series, model]; OK if it made any forecast


def predict_block(
    block: Block,
    cutoffs: Cutoffs,
    models: Sequence[Model],
    *,
    quantiles: Sequence[float] = (),
    chosen: np.ndarray | None = None,
) -> Predicted:
    """With `chosen`, each series runs only the model of that number, and there is one column."""
    workspace = workspace_for(
        block, cutoffs, models, intervals=bool(quantiles), quantiles=quantiles
    )
    traversal = new_traversal(block, cutoffs, models, workspace)
    if chosen is not None:
        enable(traversal, chosen[:, None] == np.arange(len(models)))
    columns = len(models) if chosen is None else 1
    return _predicted(traversal, block, cutoffs, columns, quantiles=quantiles)


def fitted_values(block: Block, models: Sequence[Model]) -> tuple[Predicted, list[Any]]:
    """With their deviations; and each model's `Estimates`."""
    traversal, cutoffs = in_sample(block, models)
    predicted = _predicted(traversal, block, cutoffs, len(models), deviations=True)
    return predicted, estimates_of(traversal, models)


def fit_only(block: Block, models: Sequence[Model]) -> tuple[np.ndarray, list[Any]]:
    """The statuses, OK unless a fit failed; and each model's `Estimates`."""
    traversal, _ = in_sample(block, models)
    status = empty((len(block), len(models)), np.int64)
    _fit(traversal, Predicted(status=status))
    return status, estimates_of(traversal, models)


def in_sample(block: Block, models: Sequence[Model]) -> tuple[Traversal, Cutoffs]:
    cutoffs = scheme_cutoffs(InSample(), block)
    workspace = workspace_for(block, cutoffs, models, intervals=True, estimates=True)
    return new_traversal(block, cutoffs, models, workspace), cutoffs


def estimates_of(traversal: Traversal, models: Sequence[Model]) -> list[Any]:
    pairs = zip(models, traversal.entrants, strict=True)
    return [model.estimates(entrant) for model, entrant in pairs]


def _predicted(
    traversal: Traversal,
    block: Block,
    cutoffs: Cutoffs,
    columns: int,
    *,
    deviations: bool = False,
    quantiles: Sequence[float] = (),
) -> Predicted:
    bounds = bounds_of(cutoffs.targets(block.length))
    planes = 1 + deviations + len(quantiles)
    table = rows(3 + columns * planes, int(bounds[-1]))  # one allocation has fewer faults
    (cutoff, lead, actual), forecasts = table[:3], table[3:]
    forecasts.fill(np.nan)
    predicted = Predicted(
        bounds=bounds,
        cutoff=cutoff.view(np.int64),
        lead=lead.view(np.int64),
        actual=actual,
        mean=forecasts[:columns],
        deviation=forecasts[columns : 2 * columns] if deviations else None,
        quantiles=forecasts.reshape(planes, columns, len(actual))[1 + deviations :],
        z=np.array([NormalDist().inv_cdf(probability) for probability in quantiles], float),
        quantile_count=len(quantiles),
        quantile_stride=columns * len(actual),
        column_stride=len(actual) if columns > 1 else 0,
        open_ended=cutoffs.open_ended,
        status=empty((len(block), traversal.models), np.int64),
    )
    _predict(traversal, predicted)
    return predicted


@inline
def _leads_written(traversal: Traversal, out: Predicted, cutoff: int) -> int:
    series = traversal.tile.series
    if traversal.total:
        return 1
    if out.open_ended:
        return series.lead_count
    return min(series.lead_count, traversal.length[series.number] - cutoff - series.leads[0])


@helper
def _write_keys(traversal: Traversal, out: Predicted, row: int) -> None:
    series = traversal.tile.series
    for k in range(series.cutoff_count):
        cutoff = series_cutoff(series, k)
        for j in range(_leads_written(traversal, out, cutoff)):
            lead = series.leads[series.lead_count - 1 if traversal.total else j]
            out.cutoff[row], out.lead[row] = cutoff, lead
            if cutoff + lead >= traversal.length[series.number]:
                out.actual[row] = np.nan
            elif traversal.total:
                out.actual[row] = actual_total(traversal.tile, cutoff)
            else:
                out.actual[row] = series.y[cutoff + lead]
            row += 1


@inline
def _write_column(
    traversal: Traversal,
    out: Predicted,
    forecast: Forecast,
    source: Floats,
    base: float,
    z: float,
    column: Floats,
) -> int:
    """Write `source + base`, and `z` deviations, for the tile's rows. Return how many."""
    tile, deviation, row = traversal.tile, forecast.deviation, 0
    if tile.series.lead_count == 1:  # the same as below, in a loop simple enough for vectors
        for k in range(tile.count):
            column[k] = source[k] + base + z * deviation[k] if z else source[k] + base
        return tile.count
    for k in range(tile.count):
        j, leads = 0, _leads_written(traversal, out, tile_cutoff(tile, k))
        while j < leads:
            place = j * forecast.stride + k
            column[row] = source[place] + base + z * deviation[place] if z else source[place] + base
            j, row = j + 1, row + 1
    return row


@helper
def _write_forecasts(traversal: Traversal, out: Predicted, forecast: Forecast, first: int) -> int:
    """Write the tile's forecasts from `first` on. Return how many."""
    base = shift_of(forecast, traversal.tile)
    if out.deviation:
        _write_column(traversal, out, forecast, forecast.deviation, 0.0, 0.0, out.deviation + first)
    for number in range(out.quantile_count):
        source, z = forecast.mean, out.z[number]
        if forecast.quantile_count:
            source, z = forecast.quantiles + number * forecast.quantile_stride, 0.0
        column = out.quantiles + (number * out.quantile_stride + first)
        _write_column(traversal, out, forecast, source, base, z, column)
    return _write_column(traversal, out, forecast, forecast.mean, base, 0.0, out.mean + first)


@kernel
def _predict(traversal: Traversal, out: Predicted) -> None:
    for number in range(traversal.series_count):
        open_series(traversal, number)
        row, stop = out.bounds[number], out.bounds[number + 1]
        _write_keys(traversal, out, row)
        for begin in range(0, tiles_end(traversal), traversal.tile.span):
            predict_tile(traversal, begin)
            written = 0
            for model in range(traversal.models):
                entrant, first = traversal.entrants[model], model * out.column_stride + row
                if entrant.active:
                    written = _write_forecasts(traversal, out, entrant.forecast, first)
            row += written
        for model in range(traversal.models):
            mean, row = out.mean + model * out.column_stride, out.bounds[number]
            while row < stop and np.isnan(mean[row]):
                row += 1
            out.status[number * traversal.models + model] = status_of(traversal, model, row < stop)


@kernel
def _fit(traversal: Traversal, out: Predicted) -> None:
    for number in range(traversal.series_count):
        open_series(traversal, number)  # in sample, this rehearses
        for model in range(traversal.models):
            fitted = not traversal.entrants[model].forecast.failed
            out.status[number * traversal.models + model] = status_of(traversal, model, fitted)
