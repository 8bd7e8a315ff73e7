"""What a model's residuals say of its fit."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from fastcv.engine.forecasting import Predicted, estimates_of, in_sample
from fastcv.engine.traversal import Traversal, open_series, predict_tile, status_of, tiles_end
from fastcv.jit import Floats, Ints, Struct, helper, inline, kernel
from fastcv.jit.buffers import empty, padded
from fastcv.jit.vectors import (
    LANES,
    any_lane,
    fma,
    known,
    load,
    present,
    splat,
    store,
    total,
    unlike,
    where,
)
from fastcv.models.base import Model
from fastcv.models.protocol import shift_of
from fastcv.panel.block import Block

_EXACT = 4e-30  # squared errors this small beside the squared values are only rounding


class ResidualStatistics(Struct):
    """Of one model."""

    # For each series:
    n: Floats
    log_lik: Floats  # Gaussian, at its best variance; infinite for an exact fit
    r2: Floats
    standardised: Floats  # for each period, if they are kept: over their deviation, less their mean
    # Of the series in hand. All models share the last two.
    errors: Floats
    deviation: Floats
    actuals: Floats
    ratios: Floats


def _new_statistics(bounds: np.ndarray, models: int, *, keep: bool) -> list[ResidualStatistics]:
    longest = padded(int(np.diff(bounds).max()))
    actuals, ratios = np.zeros((2, longest))
    return [
        ResidualStatistics.with_buffers(
            longest,
            **{name: empty(len(bounds) - 1) for name in ("n", "log_lik", "r2")},
            standardised=empty(padded(int(bounds[-1]))) if keep else None,
            actuals=actuals,
            ratios=ratios,
        )
        for _ in range(models)
    ]


class Describing(Struct):
    bounds: Ints
    models: list[ResidualStatistics]
    status: Ints  # [series, model]


def fit_and_summarise(
    block: Block, models: Sequence[Model], bounds: np.ndarray
) -> tuple[list[ResidualStatistics], list[Any], np.ndarray]:
    """Each model's statistics and `Estimates`, and the statuses. Fitted values stay in cache."""
    traversal, _ = in_sample(block, models)
    job = Describing(
        bounds=bounds,
        models=_new_statistics(bounds, len(models), keep=True),
        status=empty((len(block), len(models)), np.int64),
    )
    _describe(traversal, job)
    return job.models, estimates_of(traversal, models), job.status


class StoredFit(Struct):
    series_count: int
    bounds: Ints
    actual: Floats
    mean: Floats  # NaN where there is no fitted value
    deviation: Floats


def residual_statistics(fit: Predicted, model: int) -> ResidualStatistics:
    """Of fitted values that were written out."""
    stored = StoredFit(
        series_count=len(fit.bounds) - 1,
        bounds=fit.bounds,
        actual=fit.actual,
        mean=fit.mean[model],
        deviation=fit.deviation[model],
    )
    (found,) = _new_statistics(fit.bounds, 1, keep=False)
    _summarise_stored(stored, found)
    return found


def information_criteria(
    log_lik: np.ndarray, n: np.ndarray, k: np.ndarray | float
) -> dict[str, np.ndarray]:
    """For `k` estimated parameters."""
    aic = 2 * k - 2 * log_lik
    correction = np.where(n > k + 1, 2 * k * (k + 1) / (n - k - 1), np.nan)
    return {"aic": aic, "aicc": aic + correction, "bic": aic + k * (np.log(n) - 2)}


@helper
def _take_in(
    found: ResidualStatistics,
    first: int,
    count: int,
    actual: Floats,
    mean: Floats,
    shift: float,
    deviation: Floats,
) -> None:
    """So many fitted values, `mean + shift`, from the series' position `first` on."""
    for t in range(count):
        found.errors[first + t] = actual[t] - (mean[t] + shift)
        found.actuals[first + t], found.deviation[first + t] = actual[t], deviation[t]


@inline
def _log_deviations(found: ResidualStatistics, length: int) -> float:
    """Their sum where there is an error. They seldom change, and logarithms are slow."""
    logs, last, repeats = 0.0, 1.0, 0
    for t in range(length):
        if found.errors[t] == found.errors[t]:
            if found.deviation[t] != last:
                logs, last, repeats = logs + repeats * math.log(last), found.deviation[t], 0
            repeats += 1
    return logs + repeats * math.log(last)


@helper
def _summarise(found: ResidualStatistics, series: int, first: int, length: int) -> None:
    """Of the series that was taken in, whose standardised residuals go from `first` on."""
    store(found.errors, length, np.nan)
    usual, varies = found.deviation[max(length - 1, 0)], False
    counts = squares = actuals = sizes = ratio_counts = ratios = ratio_squares = splat(0.0)
    for t in range(0, length, LANES):
        error, deviation = load(found.errors, t), load(found.deviation, t)
        ratio, actual = error / deviation, where(error == error, load(found.actuals, t), 0.0)
        store(found.ratios, t, ratio)
        varies |= any_lane((error == error) & unlike(deviation, usual))
        counts, ratio_counts = counts + present(error), ratio_counts + present(ratio)
        error, ratio = known(error, 0.0), known(ratio, 0.0)
        squares, ratio_squares = fma(error, error, squares), fma(ratio, ratio, ratio_squares)
        actuals, sizes, ratios = actuals + actual, fma(actual, actual, sizes), ratios + ratio
    n, variation = total(counts), splat(0.0)
    mean_actual, mean_ratio = total(actuals) / n, total(ratios) / total(ratio_counts)
    for t in range(0, length, LANES):
        error = load(found.errors, t)
        centred = where(error == error, load(found.actuals, t) - mean_actual, 0.0)
        variation = fma(centred, centred, variation)
        if found.standardised:
            store(found.standardised, first + t, load(found.ratios, t) - mean_ratio)
    logs = _log_deviations(found, length) if varies else n * math.log(usual)
    log_lik = -0.5 * n * (math.log(2 * math.pi * total(ratio_squares) / n) + 1.0) - logs
    found.n[series], found.r2[series] = n, 1.0 - total(squares) / total(variation)
    found.log_lik[series] = np.inf if n and total(squares) <= _EXACT * total(sizes) else log_lik


@kernel
def _summarise_stored(fit: StoredFit, found: ResidualStatistics) -> None:
    for series in range(fit.series_count):
        first, length = fit.bounds[series], fit.bounds[series + 1] - fit.bounds[series]
        _take_in(found, 0, length, fit.actual + first, fit.mean + first, 0.0, fit.deviation + first)
        _summarise(found, series, first, length)


@kernel
def _describe(traversal: Traversal, job: Describing) -> None:
    tile = traversal.tile
    for number in range(traversal.series_count):
        open_series(traversal, number)
        for begin in range(0, tiles_end(traversal), tile.span):
            predict_tile(traversal, begin)
            first, actual = tile.earlier_cutoffs, tile.series.y + tile.earlier_cutoffs
            for model in range(traversal.models):
                found, fit = job.models[model], traversal.entrants[model].forecast
                _take_in(
                    found, first, tile.count, actual, fit.mean, shift_of(fit, tile), fit.deviation
                )
        for model in range(traversal.models):
            found = job.models[model]
            _summarise(found, number, job.bounds[number], tile.series.length)
            status = status_of(traversal, model, found.n[number] > 0)
            job.status[number * traversal.models + model] = status
