"""Information criteria on the same observations. On others, the winner depends on the units."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastcv.columns.stretches import ranges
from fastcv.engine.forecasting import Predicted, fitted_values
from fastcv.engine.residuals import information_criteria, residual_statistics
from fastcv.engine.score_driver import LEAST_REACH
from fastcv.engine.traversal import OK, TOO_SHORT
from fastcv.models.base import Model
from fastcv.panel.block import Block

CRITERIA = ("aic", "aicc", "bic")


def comparable_criterion(
    block: Block, models: Sequence[Model], criterion: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The criterion, the number of observations and the status, each as [series, model]."""
    fit, estimates = fitted_values(block, models)
    fit.mean[:] += 0.0 * fit.actual  # a fitted value counts only where there is an actual
    reach = _count_by_series(~np.isnan(fit.mean), fit.bounds)
    running = (reach > 0) & (reach >= LEAST_REACH * reach.max(axis=0))  # [model, series]
    fit.status[~running.T & (fit.status == OK)] = TOO_SHORT
    # A model that needs fewer rows to start is fitted again without the rows that it has to spare.
    warm_up = _warm_up(fit, block) * running
    for number, spare in enumerate((warm_up.max(axis=0) - warm_up) * running):
        if spare.any():
            estimates[number] = _fit_again(fit, number, models[number], block, spare)
    running &= _count_by_series(~np.isnan(fit.mean), fit.bounds) > 0
    unshared = (np.isnan(fit.mean) & np.repeat(running, block.length, axis=1)).any(axis=0)
    fit.mean[:, unshared] = np.nan
    values, counts = [], []
    for number, model in enumerate(models):
        found, parameters = residual_statistics(fit, number), model.parameters(estimates[number])
        value = information_criteria(found.log_lik, found.n, parameters)[criterion]
        values.append(np.where(running[number], value, np.nan))
        counts.append(found.n)
    return np.column_stack(values), np.column_stack(counts), fit.status


def _count_by_series(flags: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """How many of [model, row] flags are set, as [model, series]."""
    counts = np.zeros((len(flags), len(bounds) - 1), np.int64)
    filled = bounds[1:] > bounds[:-1]
    if filled.any():
        counts[:, filled] = np.add.reduceat(flags, bounds[:-1][filled], axis=1, dtype=np.int64)
    return counts


def _warm_up(fit: Predicted, block: Block) -> np.ndarray:
    """[model, series]: the rows before the first fitted value."""
    seen = np.cumsum(~np.isnan(fit.mean), axis=1)
    before = np.pad(seen, ((0, 0), (1, 0)))[:, fit.bounds[:-1]]
    return _count_by_series(seen == np.repeat(before, block.length, axis=1), fit.bounds)


def _fit_again(fit: Predicted, number: int, model: Model, block: Block, skip: np.ndarray) -> Any:
    """Replace a model's fitted values by those of a fit that starts later. Return its estimates."""
    later = block.trimmed(skip)
    again, (estimates,) = fitted_values(later, [model])
    places = ranges(fit.bounds[:-1] + later.start - block.start, later.length)
    fit.mean[number] = np.nan
    fit.mean[number, places] = again.mean[0] + 0.0 * again.actual
    fit.deviation[number, places] = again.deviation[0]
    return estimates
