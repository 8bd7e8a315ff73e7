"""`compare`: does a user's model beat the best benchmark, series by series?"""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, ClassVar, Unpack

import numpy as np
import polars as pl

from fastcv.api import arguments
from fastcv.api.scoring_plan import ScoringPlan, checked_scoring, fitted_to
from fastcv.backends import Options, open_backend
from fastcv.engine import result_columns
from fastcv.engine.finishing import Finisher, finish
from fastcv.engine.scoring import BlockScorer
from fastcv.engine.significance import benjamini_hochberg, diebold_mariano
from fastcv.engine.traversal import OK
from fastcv.errors import FastcvError
from fastcv.forecasts import Forecasts
from fastcv.metrics import loss_named
from fastcv.metrics.base import Metric
from fastcv.metrics.point import N
from fastcv.metrics.relative import VOLUME
from fastcv.metrics.scale import Scale
from fastcv.metrics.ties import best, ties
from fastcv.models import Models
from fastcv.notices import Notices
from fastcv.runtime import Runtime
from fastcv.schemes import CV

WEIGHT = "weight"
_COLUMNS = ("model", "benchmark", "n", "error", "benchmark_error", "skill", "p_value", "verdict")
_CAUTIOUS = "__p_value"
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

    Example:
        >>> import fastcv as fc
        >>> sales = fc.demo_panel(1)
        >>> fc.compare(sales, fc.predict(sales, fc.CV(), models="zero"))["verdict"][0]
        'loses'
    """
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise FastcvError(f"alpha must be between 0 and 1, not {alpha!r}.")
    scoring = checked_scoring(CV(), arguments.check_models(models), [loss_named(metric)], scale)
    backend = open_backend(data, Forecasts.of(forecasts, cutoff, h), **options)
    arguments.check_columns(*backend.outline.ids, *_COLUMNS, "status", *[WEIGHT] * weights)
    scoring, user_names = fitted_to(replace(scoring, by_cutoff=True), backend)
    return backend.run(Comparison(scoring, user_names, alpha, weights))


def overall_skill(verdicts: pl.DataFrame, metric: Metric) -> dict[str, float | None]:
    """Each model's skill over the panel, from `compare`'s table with weights."""

    def pooled(name: str) -> pl.Expr:
        return (pl.col(name) ** (1 / metric.power) * pl.col(WEIGHT)).sum() ** metric.power

    ours, theirs = pooled("error"), pooled("benchmark_error")
    skill = pl.when(ours == theirs).then(0.0).otherwise(1 - ours / theirs)
    scored = verdicts.drop_nulls(["error", "benchmark_error"])
    found = dict(scored.group_by("model").agg(skill).iter_rows())
    return {name: found.get(name) for name in verdicts["model"].unique(maintain_order=True)}


@dataclass(frozen=True)
class Comparison(ScoringPlan):
    alpha: float
    weights: bool

    merges: ClassVar[bool] = True  # a verdict depends on the p-values of all series

    def take(self, scorer: BlockScorer, notices: Notices) -> pl.DataFrame:
        """Until `merge`, a verdict only says which way the losses lean."""
        (metric,), users, block = self.scoring.metrics, len(self.user_names), scorer.block
        finisher = Finisher(scorer, list(dict.fromkeys([N, *metric.sums])))
        status, cells = scorer.run(finisher.taker), finisher.scores()
        self.note_unscored(scorer, status, notices)
        sums: Any = {one: np.add.reduceat(v, scorer.first_cell[:-1]) for one, v in cells.items()}
        error, rows = finish(metric, sums), np.arange(len(block))
        benchmark = best(np.where(np.isfinite(error), error, np.nan)[:, users:])
        against = np.where(benchmark >= 0, error[rows, users + benchmark], np.nan)
        count = cells[N] if metric.count == VOLUME else metric.divisor(cells)  # type: ignore[arg-type]
        losses = cells[metric.total] / count
        rival = losses[
            np.arange(len(losses)), np.repeat(users + benchmark, np.diff(scorer.first_cell))
        ]
        tests = [diebold_mariano(scorer, losses[:, model] - rival) for model in range(users)]
        p_value, cautious, lean = (np.column_stack(column) for column in zip(*tests, strict=True))
        status, benchmarks = status[:, :users], status[:, users:]
        alone = (benchmarks != OK).all(axis=1, keepdims=True)
        status = np.where((status == OK) & alone, benchmarks.max(axis=1, keepdims=True), status)
        fine, error = status == OK, error[:, :users]
        against = np.where(fine, against[:, None], np.nan)
        for p in (p_value, cautious):
            p[~np.isfinite(error + against)] = np.nan
            p[(p == p) & ties(error, against)] = 1.0
        lean[lean != np.sign(against - error)] = 0
        names, weight = [None, *self.names[users:]], metric.divisor(sums)[:, :users]
        return pl.DataFrame(
            [
                *result_columns.each_model(self.user_names, block.keys.get_columns(), len(block)),
                result_columns.labels("benchmark", names, (benchmark[:, None] + 1) * fine),
                result_columns.integers("n", sums[N][:, :users] * fine),
                result_columns.numbers("error", np.where(fine, error, np.nan)),
                result_columns.numbers("benchmark_error", against),
                result_columns.numbers("skill", 1 - error / against),
                result_columns.numbers("p_value", p_value),
                result_columns.labels("verdict", _VERDICTS, lean + 1),
                result_columns.statuses(status),
                *([result_columns.numbers(WEIGHT, weight)] if self.weights else []),
                result_columns.numbers(_CAUTIOUS, cautious),
            ]
        )

    def merge(self, pieces: Iterable[pl.DataFrame], runtime: Runtime) -> pl.DataFrame:
        rows = pl.concat(pieces, how="vertical_relaxed")
        p_value, found = rows[_CAUTIOUS].to_numpy(), np.zeros(rows.height, bool)
        for name in self.user_names:
            own = (rows["model"] == name).to_numpy()
            found[own] = benjamini_hochberg(p_value[own], self.alpha)
        verdict = pl.when(pl.Series(found)).then("verdict").otherwise(pl.lit("unclear"))
        return rows.with_columns(verdict=verdict).drop(_CAUTIOUS)
