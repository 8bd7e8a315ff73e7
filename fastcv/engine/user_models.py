"""The models of a user's table, with the parts of their forecasts that the metrics need."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from fastcv.engine.cutoffs import Bands
from fastcv.engine.offered import can_give, is_one_interval
from fastcv.errors import FastcvError
from fastcv.forecasts import BlockForecasts, UserModel
from fastcv.metrics.base import Loss, Quantile
from fastcv.metrics.crps import ENOUGH_QUANTILES, CrpsLoss
from fastcv.metrics.samples import summarise
from fastcv.models.supplied import PlacedRows, Supplied
from fastcv.notices import Notices
from fastcv.panel.block import Block

_LOPSIDED = 0.02  # of an interval's width: a greater difference of its halves is not just rounding


def placed_rows(rows: BlockForecasts, bands: Bands | None) -> PlacedRows:
    """`rows` must hold places, as `table_cutoffs` leaves them."""
    lead = rows.lead if bands is None else bands.row_places
    return PlacedRows(bounds=rows.bounds, cutoff=rows.cutoff, lead=lead, owner=rows.owner)


def supplied_models(
    models: Sequence[UserModel],
    rows: BlockForecasts,
    block: Block,
    losses: Sequence[Loss],
    quantiles: Sequence[Quantile],
    bands: Bands | None = None,
) -> list[Supplied]:
    """`quantiles` are the losses'."""
    placed = placed_rows(rows, bands)
    # The CRPS of samples is worked out from them all, and not from its quantiles.
    others = [loss for loss in losses if not isinstance(loss, CrpsLoss)]
    of_samples = {one.probability for loss in others for one in loss.quantiles}
    wants_crps = len(others) < len(losses) and any(model.samples for model in models)
    actual = _actuals(rows, block) if wants_crps else None
    supplied = []
    for number, model in enumerate(models):
        if model.samples:
            mean, found, crps = from_samples(model, rows, sorted(of_samples), actual)
            given = [found.get(one.probability) for one in quantiles]
            supplied.append(Supplied(placed, number, mean, given, crps=crps, name=model.name))
        else:
            assert model.column is not None
            given, places = _given_quantiles(model, number, rows, quantiles)
            mean = rows.column(model.column)
            supplied.append(Supplied(placed, number, mean, given, places, name=model.name))
    return supplied


def _actuals(rows: BlockForecasts, block: Block) -> np.ndarray:
    """Of the rows that have a place."""
    return block.values.take(
        np.repeat(block.start, np.diff(rows.bounds)) + rows.target, mode="clip"
    )


def from_samples(
    model: UserModel,
    rows: BlockForecasts,
    probabilities: Sequence[float],
    actual: np.ndarray | None = None,
) -> tuple[np.ndarray, dict[float, np.ndarray], np.ndarray | None]:
    """The point and the quantiles, its own where it has them; and with `actual`, the CRPS."""
    lacking = [p for p in probabilities if p not in model.quantiles]
    summary = summarise(*rows.uncopied(model.samples), lacking, actual)
    found = dict(zip(lacking, summary.quantiles, strict=True))
    found |= {p: rows.column(name) for p, name in model.quantiles.items() if p in probabilities}
    return summary.mean if model.column is None else rows.column(model.column), found, summary.crps


def _given_quantiles(
    model: UserModel, number: int, rows: BlockForecasts, wanted: Sequence[Quantile]
) -> tuple[list[np.ndarray | None], np.ndarray | None]:
    """As `Supplied` takes them: the columns, and the rows' places in them."""
    own = model.quantiles or {0.5: str(model.column)}
    given = {one.probability for one in wanted if can_give(model, one)}
    if given <= own.keys():
        columns, places = rows.uncopied(list(own.values()))
        found = {
            p: np.ascontiguousarray(c) for p, c in zip(own, columns, strict=True) if p in given
        }
    else:
        found, places = {p: rows.column(name) for p, name in own.items()}, None
        if is_one_interval(model):
            _check_symmetric(model, number, rows)
        found |= {p: _interpolated(found, p) for p in given - own.keys()}
    return [found[one.probability] if can_give(model, one) else None for one in wanted], places


def _interpolated(quantiles: dict[float, np.ndarray], probability: float) -> np.ndarray:
    """On the normal distribution through the nearest two, as `metrics.crps` takes it to be."""
    known = list(quantiles)
    after = min(max(int(np.searchsorted(known, probability)), 1), len(known) - 1)
    low, high = known[after - 1], known[after]
    z, low_z, high_z = map(NormalDist().inv_cdf, (probability, low, high))
    return quantiles[low] + (z - low_z) / (high_z - low_z) * (quantiles[high] - quantiles[low])


def _check_symmetric(model: UserModel, number: int, rows: BlockForecasts) -> None:
    low, centre, high = values = np.array([rows.column(n) for n in model.quantiles.values()])
    rounding = (values == values.round()).all(axis=0)  # whole numbers may be out by one
    lopsided = abs(high + low - 2 * centre) > np.maximum(_LOPSIDED * abs(high - low), rounding)
    lopsided &= (rows.cutoff >= 0) & (rows.owner is None or rows.owner == number)
    if lopsided.any():
        row = int(lopsided.argmax())
        raise FastcvError(
            f"The bounds of {model.name} are not symmetric about its forecast, first for "
            f"{rows.describe(row)}: {low[row]:g}, {centre[row]:g} and {high[row]:g}. So it is not "
            f"normal, and these metrics need samples or {ENOUGH_QUANTILES} quantiles or more. Add "
            f"those, or score the bounds themselves with wql or winkler_{model.levels[0]:g}.",
            kind="not_normal",
        )


def note_quantile_faults(models: Sequence[Supplied], notices: Notices) -> None:
    """Once the models have run."""
    for model in models:
        crossed = f"of {model.name} with quantiles that cross, scored as given"
        notices.add("crossed_quantiles", model.crossed.sum(), "forecast", crossed)
        incomplete = f"of {model.name} left out of metrics whose quantiles are null or infinite"
        notices.add("missing_quantiles", model.incomplete.sum(), "forecast", incomplete)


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


def note_missing_forecasts(models: Sequence[Supplied], notices: Notices) -> None:
    for model in models:
        text = f"of {model.name} left out, being null or infinite"
        notices.add("missing_forecasts", len(lacking_rows(model)), "forecast", text)


def same_rows(one: Supplied, other: Supplied) -> bool:
    """Whether two models of a table have forecasts for the same targets, in the same order."""
    rows = one.rows
    if rows.owner is None:
        return np.array_equal(lacking_rows(one), lacking_rows(other))
    a, b = (np.flatnonzero(_own_rows(model) & np.isfinite(model.mean)) for model in (one, other))
    if not np.array_equal(np.searchsorted(a, rows.bounds), np.searchsorted(b, rows.bounds)):
        return False
    return all(np.array_equal(places[a], places[b]) for places in (rows.cutoff, rows.lead))
