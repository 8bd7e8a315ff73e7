"""`evaluate` and `score`: one table of metrics, for built-in models or for anyone's."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, ClassVar, Unpack

import numpy as np
import polars as pl

from fastcv.api import arguments
from fastcv.api.scoring_plan import ScoringPlan, checked_scoring, fitted_to, groups_of, weighed_by
from fastcv.backends import Backend, Options, open_backend
from fastcv.columns.arrays import take
from fastcv.engine import pooling, result_columns, sums
from fastcv.engine.cell_groups import cell_groups
from fastcv.engine.date_range import DateRange
from fastcv.engine.finishing import Finisher, Scores, finish
from fastcv.engine.groups import families, rows_to_show
from fastcv.engine.scorer import BlockScorer
from fastcv.engine.scoring import Scoring
from fastcv.engine.traversal import OK, TOO_SHORT
from fastcv.errors import check_choice
from fastcv.forecasts import LEAD, Forecasts
from fastcv.metrics import metrics_named
from fastcv.metrics.point import ZEROS, N
from fastcv.metrics.scale import Scale
from fastcv.models import Models
from fastcv.notices import Notices
from fastcv.runtime import Runtime
from fastcv.schemes import CV, InSample, Scheme


def evaluate(
    data: Any,
    scheme: Scheme = CV(),
    *,
    models: Models = None,
    metrics: str | Sequence[str] | None = None,
    by: str | Sequence[str] = "series",
    weigh_by: str | None = None,
    since: Any = None,
    until: Any = None,
    scale: Scale = Scale(),
    intervals: str = "normal",
    **options: Unpack[Options],
) -> pl.DataFrame:
    """How well each model forecasts: one row for each key of `by` and model.

    Args:
        data: A `Panel`, or anything that it reads with its defaults.
        scheme: Which cutoffs and leads. By default, one period ahead from every cutoff.
        models: By default Mean, Naive, Drift and Trend.
        metrics: Names such as "mae" or "coverage_95". By default, nine.
        by: Any of "series", "h", "cutoff", "time", ids and attributes; [] is the whole panel.
        weigh_by: A numeric attribute, or "volume". A pooled metric is then the weighted mean of
            the series' own.
        since, until: Only the targets between these dates, both included.
        scale: What scaled metrics divide by.
        intervals: Where metrics of intervals get them: "normal" from each model's formula, and
            "empirical" from its own earlier errors at the same lead.
        options: sum_by, threads, memory, progress and output, as for every verb.

    Example:
        >>> import fastcv as fc
        >>> fc.evaluate([1, 2, 4, 7, 11], models="naive", metrics="mae").select("n", "mae").row(0)
        (2, 3.5)
    """
    checked, dates = arguments.check_models(models), DateRange(since, until)
    scoring = checked_scoring(scheme, checked, metrics_named(metrics), scale, dates, intervals)
    backend = open_backend(data, options, weigh_by=weigh_by)
    return backend.run(scores_plan(scoring, by, backend, weigh_by))


def score(
    data: Any,
    forecasts: Any,
    *,
    metrics: str | Sequence[str] | None = None,
    by: str | Sequence[str] = "series",
    weigh_by: str | None = None,
    since: Any = None,
    until: Any = None,
    rows: str = "shared",
    scale: Scale = Scale(),
    cutoff: Any = None,
    h: int | None = None,
    **options: Unpack[Options],
) -> pl.DataFrame:
    """The table of `evaluate`, for anyone's forecasts. Actuals come from `data`.

    Args:
        forecasts: A frame or file with the ids, the time, "cutoff", and a column for each model; or
            a "model" column and a "forecast" column.
        cutoff, h: When they were made, or how far ahead, if no column says.
        rows: "shared" scores the models on the rows that all of them forecast, so that they
            compare; "own" scores each on all of its own.

    The other arguments are those of `evaluate`.

    Example:
        >>> import fastcv as fc
        >>> import polars as pl
        >>> mine = pl.DataFrame({"ds": [3, 4], "mine": [6, 12]})
        >>> fc.score([1, 2, 4, 7, 11], mine, cutoff=2, metrics="mae").select("model", "mae").row(0)
        ('mine', 1.0)
    """
    check_choice("rows", rows, ("shared", "own"))
    scoring = checked_scoring(CV(), (), metrics_named(metrics), scale, DateRange(since, until))
    scoring = replace(scoring, own_rows=rows == "own")
    table = Forecasts.of(forecasts, cutoff, h)
    backend = open_backend(data, options, forecasts=table, weigh_by=weigh_by)
    return backend.run(scores_plan(scoring, by, backend, weigh_by))


def scores_plan(
    scoring: Scoring, by: str | Sequence[str], backend: Backend, weigh_by: str | None = None
) -> ScoringPlan:
    groups = groups_of(by, backend)
    scoring, user_names = fitted_to(scoring, backend)
    scoring = groups.with_cells(replace(scoring, other_sums=(ZEROS,)), from_table=bool(user_names))
    scoring = weighed_by(scoring, weigh_by, groups, backend)
    counts = ["n", "n_series"] if groups.pool_series else ["n"]
    metrics = [metric.name for metric in scoring.metrics]
    arguments.check_columns(*groups.names, "model", *counts, *metrics, "n_zero", "status")
    return (PooledScores if groups.pool_series else SeriesScores)(scoring, user_names, groups)


class _ScoresPlan(ScoringPlan):
    def _shown(
        self, family: np.ndarray, times: list[pl.Series], n: np.ndarray
    ) -> tuple[np.ndarray | slice, list[pl.Series]]:
        if isinstance(self.scoring.scheme, InSample):  # fitted values have no lead
            times = [c.clear(len(c)) if c.name == LEAD else c for c in times]
        return rows_to_show(family, times, n)

    def _table(
        self, keys: list[pl.Series], scores: Scores, status: np.ndarray, *counts: pl.Series
    ) -> pl.DataFrame:
        return pl.DataFrame(
            [
                *result_columns.each_model(self.names, keys, len(status)),
                result_columns.integers("n", scores[N]),
                *counts,
                *(result_columns.numbers(one.name, scores[one]) for one in self.scoring.metrics),
                result_columns.integers("n_zero", scores[ZEROS]),
                result_columns.statuses(status),
            ]
        )


class SeriesScores(_ScoresPlan):
    """Every group lies within one series, so each block gives finished rows."""

    def take(self, scorer: BlockScorer, notices: Notices) -> pl.DataFrame:
        finisher = Finisher(scorer, self.scoring.metrics, counts=(N, ZEROS))
        status, scores = scorer.run(finisher.taker), finisher.scores()
        self.note_unscored(scorer, status, notices)
        labels = scorer.block.labels(self.groups.labels)
        if not self.groups.times:
            return self._table(labels, scores, status)
        series, times = self.groups.of_cells(scorer)
        kept, times = self._shown(series, times, scores[N])
        scores, status = {key: values[kept] for key, values in scores.items()}, status[series[kept]]
        if not scores[N].all():
            status[(scores[N] == 0) & (status == OK)] = TOO_SHORT
        return self._table([*(take(c, series[kept]) for c in labels), *times], scores, status)


class PooledScores(_ScoresPlan):
    merges: ClassVar[bool] = True

    def take(self, scorer: BlockScorer, notices: Notices) -> dict[pooling.Scorers, sums.Sums]:
        used = [one for metric in self.scoring.metrics for one in metric.sums]
        wanted = {one: scorer.sums[one] for one in (N, ZEROS, *used)}
        pooler = pooling.Pooler(scorer, wanted, cell_groups(scorer, self.groups), count_series=True)
        found, status = pooling.pool_by_scorers(scorer, pooler)
        self.note_unscored(scorer, status, notices)
        return found

    def merge(self, pieces: Iterable[Any], runtime: Runtime) -> pl.DataFrame:
        labels = self.groups.labels
        pooled = pooling.comparable(sums.merge(pieces), labels)
        times = [pooled.keys[name] for name in self.groups.times]
        kept, times = self._shown(families(pooled.keys, labels, len(pooled)), times, pooled[N])
        pooled = pooled.rows(np.arange(len(pooled))[kept])
        scores = pooled.totals | {one: finish(one, pooled.totals) for one in self.scoring.metrics}
        return self._table(
            [*(pooled.keys[name] for name in labels), *times],
            scores,
            np.where(pooled[N] > 0, OK, TOO_SHORT),
            result_columns.integers("n_series", pooled[pooling.SERIES]),
        )
