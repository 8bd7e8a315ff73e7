"""`select`: one winner for each series."""

from collections.abc import Sequence
from typing import Any, Unpack

import numpy as np
import polars as pl

from fastcv.columns.grouping import ranges
from fastcv.engine import tables
from fastcv.engine.forecasting import count_by_series, criteria, fit_block, residual_statistics
from fastcv.engine.measuring import finish
from fastcv.engine.sums import Scored
from fastcv.errors import FastcvError
from fastcv.forecasts import Layout
from fastcv.metrics import Measure, Scale, measure
from fastcv.models import Model, Models
from fastcv.panel.block import Block as Part
from fastcv.runtime import Runtime
from fastcv.schemes import CV, InSample, Scheme
from fastcv.verbs import arguments
from fastcv.verbs.evaluating import Scoring, request_for
from fastcv.verbs.execution import Options, execute
from fastcv.verbs.fitting import Fitting

CRITERIA = ("aic", "aicc", "bic")
COLUMNS = ("model", "error", "runner_up", "margin", "n", "status")
_UNSTATED = CV()
TIE = 1e-12  # errors this close, relative to their size, differ only by rounding


def select(
    data: Any,
    scheme: Scheme = _UNSTATED,
    *,
    models: Models = None,
    metric: str = "mae",
    scale: Scale = Scale(),
    **options: Unpack[Options],
) -> pl.DataFrame:
    """Each series' best model by `metric`, the runner-up, and the margin between them.

    `metric` is any measure; or "aic", "aicc" or "bic", which judge the fit in sample. A tie goes
    to the earlier model. Pass the result to `predict` as `winners` to forecast with each winner.
    """
    checked, name = arguments.check_models(models), str(metric).lower()
    if name not in CRITERIA:
        request = request_for(scheme, checked, [measure(name, CRITERIA).name], scale)
        return execute(Selection(request), data, None, **options)
    if scheme is not _UNSTATED and not isinstance(scheme, InSample):
        raise FastcvError(
            f"{name} judges the fit in sample. Use InSample(), or a measure like mae."
        )
    if lacking := [model.name for model in checked if not model.has_intervals]:
        raise FastcvError(f"{lacking[0]} has no likelihood, so no {name}. Use a measure like mae.")
    return execute(CriterionSelection(checked, name), data, None, **options)


def best(badness: np.ndarray) -> np.ndarray:
    """Each row's earliest least column, or -1 where all are NaN."""
    least = badness[:, 0].copy()
    for column in badness.T[1:]:
        np.fmin(least, column, out=least)
    bar = np.fmax(least, least + TIE * np.abs(least))
    winner = np.full(len(badness), -1)
    for number in reversed(range(badness.shape[1])):
        np.putmask(winner, badness[:, number] <= bar, number)
    return winner


def ranking(scored: Scored, metric: Measure) -> tuple[np.ndarray, np.ndarray, int]:
    """Each series' errors, and what they are ranked by: MAE, if the measure is undefined for all.

    The count of such series comes last.
    """
    sums = scored.sums
    error = finish(metric, sums)
    badness, undefined = metric.badness(error).copy(), ~np.isfinite(error)
    if metric.ideal in (None, 0) and not metric.terms.probabilistic:
        badness[scored.exact()] = 0.0
    if not undefined.any():
        return error, badness, 0
    badness[undefined] = np.nan
    stuck = undefined.all(axis=1) & sums["n"].any(axis=1)
    badness[stuck] = sums["size"][stuck] / sums["n"][stuck]
    return error, badness, int(stuck.sum())


def _winners(
    part: Part,
    names: Sequence[str],
    error: np.ndarray,
    badness: np.ndarray,
    n: np.ndarray,
    status: np.ndarray,
) -> pl.DataFrame:
    series, winner = np.arange(len(part)), best(badness)
    lead = badness[series, winner]
    badness[series, winner] = np.nan
    second = best(badness)
    margin = np.maximum(badness[series, second] - lead, 0.0) + 0.0 * error[series, winner]
    outcome = np.where(winner >= 0, tables.OK, np.maximum(status.max(axis=1), tables.TOO_SHORT))
    return pl.DataFrame(
        [
            *part.keys,
            tables.labels("model", [None, *names], winner + 1),
            tables.numbers("error", np.where(winner >= 0, error[series, winner], np.nan)),
            tables.labels("runner_up", [None, *names], second + 1),
            tables.numbers("margin", margin),
            tables.whole("n", n[series, winner] * (winner >= 0)),
            tables.statuses(outcome),
        ]
    )


class Selection(Scoring):
    def prepare(self, part: Part, layout: Layout | None, runtime: Runtime) -> None:
        super().prepare(part, layout, runtime)
        arguments.check_names(part.keys.columns, COLUMNS)

    def rows(self, scored: Scored, runtime: Runtime) -> pl.DataFrame:
        (metric,) = self.request.measures
        error, badness, stuck = ranking(scored, metric)
        runtime.notices.add(
            "ranked_by_mae", stuck, "series", f"ranked by mae, where {metric.name} is undefined"
        )
        return _winners(scored.part, self.names, error, badness, scored.sums["n"], scored.status)


class CriterionSelection(Fitting):
    """Criteria compare only on the same observations; otherwise the winner depends on the units."""

    columns = COLUMNS

    def __init__(self, models: Sequence[Model], criterion: str) -> None:
        super().__init__(models)
        self.criterion = criterion

    def rows(self, part: Part, runtime: Runtime) -> pl.DataFrame:
        fit = fit_block(part, self.models)
        fitted, deviation, summaries = fit.mean, fit.deviation, list(fit.summaries)
        fitted += 0.0 * fit.actual  # a fitted value counts only where there is an actual
        reach = count_by_series(fitted == fitted, fit.bounds)
        running = (reach > 0) & (4 * reach >= reach.max(axis=0))
        fit.status[~running.T & (fit.status == tables.OK)] = tables.TOO_SHORT
        tables.note_unscored(fit.status, runtime.notices)
        # A model that needs fewer rows to start is fitted again without the rows it has to spare.
        seen = np.cumsum(fitted == fitted, axis=1)
        before = np.pad(seen, ((0, 0), (1, 0)))[:, fit.bounds[:-1]]
        warm_up = (
            count_by_series(seen == np.repeat(before, part.length, axis=1), fit.bounds) * running
        )
        for number, skip in enumerate((warm_up.max(axis=0) - warm_up) * running):
            if skip.any():
                later = part.trimmed(skip)
                again = fit_block(later, self.models[number : number + 1])
                places = ranges(fit.bounds[:-1] + later.start - part.start, later.length)
                fitted[number], summaries[number] = np.nan, again.summaries[0]
                fitted[number, places] = again.mean[0] + 0.0 * again.actual
                deviation[number, places] = again.deviation[0]
        running &= count_by_series(fitted == fitted, fit.bounds) > 0
        fitted[:, ((fitted != fitted) & np.repeat(running, part.length, axis=1)).any(axis=0)] = (
            np.nan
        )
        values, counts = [], []
        for number, model in enumerate(self.models):
            row = residual_statistics(fit, number)
            found = criteria(row["log_lik"], row["n"], model.parameters(summaries[number]))
            values.append(np.where(running[number], found[self.criterion], np.nan))
            counts.append(row["n"])
        value = np.column_stack(values)
        return _winners(part, self.names, value, value.copy(), np.column_stack(counts), fit.status)
