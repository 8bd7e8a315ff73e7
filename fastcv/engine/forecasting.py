"""Forecasts of a block as arrays, and what the residuals of an in-sample fit say."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastcv.columns.grouping import bounds_of
from fastcv.engine.origins import Origins, origins_of
from fastcv.engine.workspace import Workspace
from fastcv.kernels import predicting, statistics
from fastcv.kernels.scoring import FIT_FAILED, NON_FINITE, OK, TOO_SHORT
from fastcv.models.base import Model
from fastcv.panel.part import Part
from fastcv.schemes import InSample


@dataclass(frozen=True)
class Predicted:
    bounds: np.ndarray  # of each series' rows
    origin: np.ndarray
    step: np.ndarray
    actual: np.ndarray
    mean: np.ndarray  # [model, row]
    deviation: np.ndarray
    status: np.ndarray  # [series, model]; ok if there is any forecast
    summaries: list[np.ndarray]


def count_by_series(flags: np.ndarray, bounds: np.ndarray) -> np.ndarray:
    """How many flags are set in each series' rows, along the last axis."""
    counts = np.zeros((*flags.shape[:-1], len(bounds) - 1), np.int64)
    filled = bounds[1:] > bounds[:-1]
    if filled.any():
        counts[..., filled] = np.add.reduceat(flags, bounds[:-1][filled], axis=-1, dtype=np.int64)
    return counts


def predict_block(
    part: Part,
    origins: Origins,
    models: Sequence[Model],
    *,
    intervals: bool = False,
    summaries: bool = False,
    chosen: np.ndarray | None = None,
) -> Predicted:
    """With `chosen`, each series runs only the model of that number, and there is one column."""
    space = Workspace(
        part, origins, models, intervals=intervals, summaries=summaries, chosen=chosen
    )
    bounds = bounds_of(origins.rows(part.length))
    rows, columns = int(bounds[-1]), len(models) if chosen is None else 1
    origin, step, actual = np.empty(rows, np.int64), np.empty(rows, np.int64), np.empty(rows)
    mean, deviation = np.full((columns, rows), np.nan), np.full((columns, rows * intervals), np.nan)
    failed = np.empty((len(part), len(models)), np.int64)
    table = predicting.Table(
        origin=origin, step=step, actual=actual, mean=mean, deviation=deviation,
        rows=rows, open_ended=origins.open_ended, failed=failed,
    )  # fmt: skip
    predicting.predict(space.block, table)
    failed = failed if chosen is None else failed.max(axis=1, keepdims=True)
    some = count_by_series(mean == mean, bounds).T > 0
    status = np.where(some, OK, np.where(failed, FIT_FAILED, TOO_SHORT))
    status[part.infinite > 0] = NON_FINITE
    return Predicted(bounds, origin, step, actual, mean, deviation, status, space.summaries)


def fit_block(part: Part, models: Sequence[Model]) -> Predicted:
    """Fitted values, their deviations, and each model's summary."""
    return predict_block(part, origins_of(InSample(), part), models, intervals=True, summaries=True)


def residual_statistics(
    bounds: np.ndarray, actual: np.ndarray, error: np.ndarray, deviation: np.ndarray, period: int
) -> dict[str, np.ndarray]:
    """For each series: n, log_lik (infinite for an exact fit), r2, ljung_box and its lags."""
    series = len(bounds) - 1
    results = {name: np.empty(series) for name in ("n", "log_lik", "r2", "ljung_box", "lags")}
    job = statistics.Residuals(
        series=series, bounds=bounds, actual=actual, error=error, deviation=deviation,
        period=period, standard=np.empty(len(error)), **results,
    )  # fmt: skip
    statistics.residual_statistics(job)
    return results


def criteria(log_lik: np.ndarray, n: np.ndarray, k: np.ndarray | float) -> dict[str, np.ndarray]:
    """Information criteria, for `k` estimated parameters."""
    aic = 2 * k - 2 * log_lik
    correction = np.where(n > k + 1, 2 * k * (k + 1) / (n - k - 1), np.nan)
    return {"aic": aic, "aicc": aic + correction, "bic": aic + k * (np.log(n) - 2)}
