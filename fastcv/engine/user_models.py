"""The models of a user's table, with the parts of their forecasts that the metrics need."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastcv.errors import FastcvError
from fastcv.forecasts import BlockForecasts, UserModel
from fastcv.metrics.base import Loss, Quantile
from fastcv.metrics.distributions import PinballLoss
from fastcv.metrics.intervals import z_of
from fastcv.models.supplied import PlacedRows, Supplied
from fastcv.notices import Notices


def check_bounds(models: Sequence[UserModel], losses: Sequence[Loss], notices: Notices) -> None:
    """Refuse metrics that no column can give, and note what is assumed for others."""
    for loss in losses:
        if not loss.needs_spread or loss == PinballLoss(50):  # the point is the median
            continue
        level, exact = (
            (loss.quantiles[0].level, loss.quantiles[0].exact) if loss.quantiles else (0, 0)
        )
        lacking = [m for m in models if (level not in m.bounds if exact else not m.bounds)]
        if len(lacking) == len(models):
            name, shown = models[0].column, level or 95
            raise FastcvError(
                "The metrics need intervals: add the columns "
                f"'{name}-lo-{shown:g}' and '{name}-hi-{shown:g}'.",
                kind="no_interval",
            )
        for model in models:
            if model in lacking:
                text = f"{model.name} has no interval for some metrics, which are null"
                notices.remark("no_interval", text)
            elif level and level not in model.bounds:
                text = f"the quantiles of {model.name} are taken from a normal distribution"
                notices.remark("assumed_normal", text)


def supplied_models(
    models: Sequence[UserModel], rows: BlockForecasts, quantiles: Sequence[Quantile], spread: bool
) -> list[Supplied]:
    """`rows` must hold places, as `table_cutoffs` leaves them."""
    placed = PlacedRows(bounds=rows.bounds, cutoff=rows.cutoff, lead=rows.lead, owner=rows.owner)
    supplied = []
    for number, model in enumerate(models):
        mean = rows.column(model.column)
        deviation = _deviation(model, rows) if spread else None
        given = [_quantile(model, rows, wanted, mean, deviation) for wanted in quantiles]
        supplied.append(Supplied(placed, number, mean, deviation, given, name=model.name))
    return supplied


def _deviation(model: UserModel, rows: BlockForecasts) -> np.ndarray:
    """Of the normal distribution that has the model's widest interval."""
    if not model.bounds:
        return np.full(len(rows.cutoff), np.nan)
    level = max(model.bounds)
    low, high = map(rows.column, model.bounds[level])
    return (high - low) / (2 * z_of(level))


def _quantile(
    model: UserModel, rows: BlockForecasts, wanted: Quantile, mean: np.ndarray, deviation: Any
) -> np.ndarray:
    if wanted.level in model.bounds:
        return rows.column(model.bounds[wanted.level][wanted.upper])
    z = np.nan if wanted.exact else z_of(wanted.level)
    return mean + (z if wanted.upper else -z) * deviation


def _own_rows(model: Supplied) -> np.ndarray:
    """A mask of the rows that are this model's, and have a place in the data."""
    rows = model.rows
    return (
        rows.cutoff >= 0 if rows.owner is None else (rows.cutoff >= 0) & (rows.owner == model.owner)
    )


def lacking_rows(model: Supplied) -> np.ndarray:
    """Those that it left null or infinite."""
    finite = np.isfinite(model.mean)
    return np.empty(0, np.int64) if finite.all() else np.flatnonzero(~finite & _own_rows(model))


def same_rows(one: Supplied, other: Supplied) -> bool:
    """Whether two models of a table have forecasts for the same targets, in the same order."""
    rows = one.rows
    if rows.owner is None:
        return np.array_equal(lacking_rows(one), lacking_rows(other))
    a, b = (np.flatnonzero(_own_rows(model) & np.isfinite(model.mean)) for model in (one, other))
    if not np.array_equal(np.searchsorted(a, rows.bounds), np.searchsorted(b, rows.bounds)):
        return False
    return all(np.array_equal(places[a], places[b]) for places in (rows.cutoff, rows.lead))
