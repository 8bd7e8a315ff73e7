"""`compare`: does a user's model beat the best benchmark, series by series?"""

from dataclasses import replace
from numbers import Real
from typing import Any, Unpack

import numpy as np
import polars as pl

from fastcv.engine import tables
from fastcv.engine.measuring import finish
from fastcv.engine.significance import benjamini_hochberg, diebold_mariano
from fastcv.engine.sums import Request, Scored
from fastcv.errors import FastcvError
from fastcv.forecasts import Forecasts as Source
from fastcv.forecasts import Layout
from fastcv.metrics import Measure, Scale, loss_measure
from fastcv.models import Models
from fastcv.panel.block import Block as Part
from fastcv.runtime import Runtime
from fastcv.schemes import CV
from fastcv.verbs import arguments
from fastcv.verbs.evaluating import WEIGHT, Scoring, request_for
from fastcv.verbs.execution import Options, execute
from fastcv.verbs.selecting import best

_COLUMNS = (
    "model",
    "benchmark",
    "n",
    "error",
    "benchmark_error",
    "skill",
    "p_value",
    "verdict",
    "status",
)
_CAUTIOUS = "__p_value"
_DRAW = 1e-9  # errors this close are those of the same forecasts, but for rounding
_VERDICTS = ("loses", "unclear", "beats")


def compare(
    data: Any,
    forecasts: Any,
    *,
    models: Models = None,
    metric: str = "mae",
    alpha: float = 0.05,
    scale: Scale = Scale(),
    cutoff: Any = None,
    h: int | None = None,
    weights: bool = False,
    **options: Unpack[Options],
) -> pl.DataFrame:
    """Each series' forecasts against the best of `models`, on exactly the same targets.

    "skill" is 1 - error / benchmark_error. "p_value" is a two-sided Diebold-Mariano test, and the
    verdicts keep the false discovery rate across series at `alpha`. `forecasts` is as in `score`.
    With `weights`, a last column "weight" says what each error counts for when they are pooled.
    """
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise FastcvError(f"alpha must be between 0 and 1, not {alpha!r}.")
    request = request_for(CV(), arguments.check_models(models), [loss_measure(metric).name], scale)
    job = Comparison(replace(request, by_origin=True, finished=True), alpha, weights)
    return execute(job, data, Source(forecasts, cutoff, h), **options)


def overall_skill(verdicts: pl.DataFrame, metric: Measure) -> dict[str, float | None]:
    """Each model's skill over the panel, from `compare`'s table with weights."""

    def pooled(name: str) -> pl.Expr:
        return (pl.col(name) ** (1 / metric.power) * pl.col(WEIGHT)).sum() ** metric.power

    ours, theirs = pooled("error"), pooled("benchmark_error")
    skill = pl.when(ours == theirs).then(0.0).otherwise(1 - ours / theirs)
    scored = verdicts.drop_nulls(["error", "benchmark_error"])
    found = dict(scored.group_by("model").agg(skill).iter_rows())
    return {name: found.get(name) for name in verdicts["model"].unique(maintain_order=True)}


class Comparison(Scoring):
    merges = True  # a verdict depends on the p-values of all series

    def __init__(self, request: Request, alpha: float, weights: bool) -> None:
        super().__init__(request, weights)
        self.alpha = alpha

    def prepare(self, part: Part, layout: Layout | None, runtime: Runtime) -> None:
        super().prepare(part, layout, runtime)
        arguments.check_names(part.keys.columns, [*_COLUMNS, *[WEIGHT] * self.weights])
        self.theirs = len(self.names) - len(self.request.models)

    def rows(self, scored: Scored, runtime: Runtime) -> pl.DataFrame:
        """Until `merge`, a verdict only says which way the losses lean."""
        (metric,), theirs, part = self.request.measures, self.theirs, scored.part
        sums = {name: scored.sums[name] for name in ("n", "zeros", metric.loss, metric.count)}
        error = finish(metric, sums)
        if not metric.terms.probabilistic:
            error[scored.exact()] *= 0.0
        benchmark = best(np.where(np.isfinite(error), error, np.nan)[:, theirs:])
        against = np.where(benchmark >= 0, error[np.arange(len(part)), theirs + benchmark], np.nan)
        tests = [diebold_mariano(scored, model, theirs + benchmark) for model in range(theirs)]
        p_value, cautious, lean = (np.column_stack(column) for column in zip(*tests, strict=True))
        status, benchmarks = scored.status[:, :theirs], scored.status[:, theirs:]
        alone = (benchmarks != tables.OK).all(axis=1, keepdims=True)
        status = np.where(
            (status == tables.OK) & alone, benchmarks.max(axis=1, keepdims=True), status
        )
        fine, error = status == tables.OK, error[:, :theirs]
        against = np.where(fine, against[:, None], np.nan)
        for p in (p_value, cautious):
            p[~np.isfinite(error + against)] = np.nan
            p[(p == p) & (abs(error - against) <= _DRAW * against)] = 1.0
        lean[lean != np.sign(against - error)] = 0
        return pl.DataFrame(
            [
                *tables.each_model(self.names[:theirs], part.keys.get_columns(), len(part)),
                tables.labels(
                    "benchmark", [None, *self.names[theirs:]], (benchmark[:, None] + 1) * fine
                ),
                tables.whole("n", sums["n"][:, :theirs] * fine),
                tables.numbers("error", np.where(fine, error, np.nan)),
                tables.numbers("benchmark_error", against),
                tables.numbers("skill", 1 - error / against),
                tables.numbers("p_value", p_value),
                tables.labels("verdict", _VERDICTS, lean + 1),
                tables.statuses(status),
                *self.weight_column({name: values[:, :theirs] for name, values in sums.items()}),
                tables.numbers(_CAUTIOUS, cautious),
            ]
        )

    def merge(self, partials: pl.DataFrame, runtime: Runtime) -> pl.DataFrame:
        p_value, found = partials[_CAUTIOUS].to_numpy(), np.zeros(partials.height, bool)
        for name in self.names[: self.theirs]:
            own = (partials["model"] == name).to_numpy()
            found[own] = benjamini_hochberg(p_value[own], self.alpha)
        verdict = pl.when(pl.Series(found)).then("verdict").otherwise(pl.lit("unclear"))
        return partials.with_columns(verdict=verdict).drop(_CAUTIOUS)
