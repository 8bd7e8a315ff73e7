"""Forecasts of a block as arrays, and what the residuals of an in-sample fit say."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from fastcv.columns.grouping import bounds_of
from fastcv.engine.origins import Origins, origins_of
from fastcv.engine.workspace import Workspace, floats, padded
from fastcv.kernels import predicting, residuals
from fastcv.models.base import Model
from fastcv.panel.block import Block as Part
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
    fits_only: bool = False,
    chosen: np.ndarray | None = None,
) -> Predicted:
    """With `chosen`, each series runs only the model of that number, and there is one column."""
    space = Workspace(
        part, origins, models, intervals=intervals, summaries=summaries, chosen=chosen
    )
    bounds = bounds_of(origins.rows(part.length) * (not fits_only))
    rows, columns = int(bounds[-1]), len(models) if chosen is None else 1
    room = floats((3 + columns * (1 + intervals)) * rows, np.empty)
    origin, step = room[: 2 * rows].view(np.int64).reshape(2, rows)
    actual, mean, deviation = np.split(room[2 * rows :], [rows, (1 + columns) * rows])
    room[3 * rows :] = np.nan
    status = np.empty((len(part), len(models)), np.int64)
    table = predicting.Table(
        origin=origin, step=step, actual=actual, mean=mean, deviation=deviation,
        rows=rows, fits_only=fits_only, open_ended=origins.open_ended, status=status,
    )  # fmt: skip
    predicting.predict(space.block, table)
    if chosen is not None:
        status = np.take_along_axis(status, chosen[:, None], axis=1)
    mean, deviation = mean.reshape(columns, rows), deviation.reshape(columns, rows * intervals)
    return Predicted(bounds, origin, step, actual, mean, deviation, status, space.summaries)


def fit_block(part: Part, models: Sequence[Model], *, fits_only: bool = False) -> Predicted:
    """Each model's summary and, unless `fits_only`, its fitted values and their deviations."""
    origins = origins_of(InSample(), part)
    return predict_block(part, origins, models, intervals=True, summaries=True, fits_only=fits_only)


def residual_statistics(fit: Predicted, model: int, period: int = 1) -> dict[str, np.ndarray]:
    """For each series: n, log_lik (infinite for an exact fit), r2, ljung_box and its lags."""
    series, pitch = len(fit.bounds) - 1, padded(np.diff(fit.bounds).max())
    results = {name: np.empty(series) for name in ("n", "log_lik", "r2", "ljung_box", "lags")}
    job = residuals.Residuals(
        series=series, bounds=fit.bounds, actual=fit.actual, mean=fit.mean[model],
        deviation=fit.deviation[model], period=period, work=floats(3 * pitch), pitch=pitch,
        **results,
    )  # fmt: skip
    residuals.residual_statistics(job)
    return results


def criteria(log_lik: np.ndarray, n: np.ndarray, k: np.ndarray | float) -> dict[str, np.ndarray]:
    """Information criteria, for `k` estimated parameters."""
    aic = 2 * k - 2 * log_lik
    correction = np.where(n > k + 1, 2 * k * (k + 1) / (n - k - 1), np.nan)
    return {"aic": aic, "aicc": aic + correction, "bic": aic + k * (np.log(n) - 2)}
