"""`compare`: does a user's model beat the benchmarks?"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Unpack

import numpy as np
import polars as pl

from fastcv.api import arguments
from fastcv.api.contest_plan import (
    ContestPlan,
    baseline_model,
    benchmark_error,
    contenders,
    contest_scoring,
    deciding_metrics,
)
from fastcv.api.scoring_plan import checked_scoring, fitted_to, groups_of
from fastcv.backends import Options, open_backend
from fastcv.engine import result_columns
from fastcv.engine.date_range import DateRange
from fastcv.engine.evidence import MISSING, Match
from fastcv.engine.pooling import SERIES
from fastcv.engine.significance import benjamini_hochberg
from fastcv.engine.standings import Contest, Standing, Standings
from fastcv.errors import FastcvError
from fastcv.forecasts import Forecasts
from fastcv.metrics.point import N
from fastcv.metrics.scale import Scale
from fastcv.models import Model, Models
from fastcv.models.empirical.model import with_intervals
from fastcv.schemes import CV

_COLUMNS = (
    "model", "benchmark", "metric", "n", "n_missing", "error", "benchmark_error", "skill",
    "skill_lo", "skill_hi", "p_value", "verdict", "status",
)  # fmt: skip
_VERDICTS = ("loses", "unclear", "beats", "untested")


def compare(
    data: Any,
    forecasts: Any,
    *,
    models: Models = None,
    baseline: Model | str | None = None,
    metric: str | None = None,
    by: str | Sequence[str] = "series",
    weigh_by: str | None = None,
    since: Any = None,
    until: Any = None,
    alpha: float = 0.05,
    scale: Scale = Scale(),
    intervals: str = "normal",
    cutoff: Any = None,
    h: int | None = None,
    weights: bool = False,
    **options: Unpack[Options],
) -> pl.DataFrame:
    """Each of your models against the benchmarks, on exactly its own rows: a skill and a verdict.

    A group's "benchmark" is the best of them over its rows, and "skill" is 1 - error /
    benchmark_error. The "verdict" is "beats" (better than every benchmark), "loses" (worse than
    one), "unclear" or "untested".

    Args:
        forecasts, cutoff, h: As in `score`.
        models: The benchmarks. By default those of `benchmarks(data)`.
        baseline: One model to measure against instead: built in, or one of your table's.
        metric: Any loss. By default "mae", but "rmse" where demand is sparse.
        by: The groups. [] gives the answer for the whole panel.
        alpha: The share of verdicts across the groups that may be due to chance.
        weights: Add a column "weight", with what each error counts for when they are pooled.

    The other arguments are those of `evaluate`.

    Example:
        >>> import fastcv as fc
        >>> sales = fc.demo_panel()
        >>> mine = fc.predict(sales, fc.CV(last=52), models=fc.Mean(name="mine"))
        >>> fc.compare(sales, mine, by=[]).select("benchmark", "verdict").row(0)
        ('ses', 'loses')
    """
    if not (isinstance(alpha, Real) and 0 < alpha < 1):
        raise FastcvError(f"alpha must be between 0 and 1, not {alpha!r}.")
    if models is not None and baseline is not None:
        raise FastcvError("baseline takes the place of models. Give one or the other.")
    listed = arguments.check_models("benchmarks" if models is None else models)
    dates = DateRange(since, until)
    scoring = checked_scoring(CV(), listed, deciding_metrics(metric), scale, dates, intervals)
    table = Forecasts.of(forecasts, cutoff, h)
    backend = open_backend(data, options, forecasts=table, weigh_by=weigh_by)
    groups = groups_of(by, backend)
    extra = ["n_series"] * groups.pool_series + ["weight"] * bool(weights)
    arguments.check_columns(*groups.names, *_COLUMNS, *extra)

    rival = None if baseline is None else baseline_model(baseline, backend)
    built_in = listed if rival is None else [] if isinstance(rival, int) else [rival]
    built_in = contenders(with_intervals(built_in, intervals), scoring.metrics, backend)
    scoring, names = fitted_to(replace(scoring, models=tuple(built_in)), backend, forecasts=True)
    rivals = (rival,) if isinstance(rival, int) else range(len(names), len(names) + len(built_in))
    matches = tuple(Match((own,), tuple(rivals)) for own in range(len(names)) if own not in rivals)
    if not matches:
        raise FastcvError(f"The table has no model to compare with {baseline!r}, its only one.")
    scoring = contest_scoring(scoring, groups, weigh_by, backend)
    contest = Contest(matches, groups, scoring.metrics, backend.outline.calendar)
    scoring = replace(scoring, pairs=contest.pairs)
    return backend.run(Comparison(scoring, names, groups, contest, alpha, weights))


@dataclass(frozen=True)
class Comparison(ContestPlan):
    alpha: float
    weights: bool

    def table(self, standings: Standings, kept: Any, keys: list[pl.Series]) -> pl.DataFrame:
        """Without verdicts, which hang on the p-values of all groups."""

        def each(values: Callable[[Standing], np.ndarray]) -> np.ndarray:
            """[group, model], from the first column of each match's, which is the user's model."""
            found = [
                values(standing).reshape(standings.rows, -1) for standing in standings.of_match
            ]
            return np.column_stack([columns[:, 0] for columns in found])[kept]

        names = [self.names[match.judged[0]] for match in self.contest.matches]
        n = each(lambda s: s.totals[N])
        benchmark = np.column_stack(self.benchmarks_of(standings))[kept]
        counts = {"n": n, "n_series": each(lambda s: s.totals[SERIES])}
        if not self.groups.pool_series:
            del counts["n_series"]
        counts["n_missing"] = each(lambda s: s.totals[MISSING])
        numbers = {
            "error": each(lambda s: s.error),
            "benchmark_error": each(benchmark_error),
            "skill": each(lambda s: s.finding.skill),
            "skill_lo": each(lambda s: s.finding.skill_lo),
            "skill_hi": each(lambda s: s.finding.skill_hi),
            "p_value": each(lambda s: s.finding.p_value),
        }
        weight = [result_columns.numbers("weight", each(self._weight))] if self.weights else []
        return pl.DataFrame(
            [
                *result_columns.each_model(names, keys, len(n)),
                result_columns.labels("benchmark", [None, *self.names], benchmark + 1),
                self.metric_column(each(lambda s: s.choice)),
                *(result_columns.integers(name, values) for name, values in counts.items()),
                *(result_columns.numbers(name, values) for name, values in numbers.items()),
                result_columns.statuses(each(lambda s: s.status)),
                *weight,
            ]
        )

    def _weight(self, standing: Standing) -> np.ndarray:
        return self.contest.metrics[0].divisor(standing.totals)  # mae and rmse have the same

    def concluded(self, table: pl.DataFrame) -> pl.DataFrame:
        models = len(self.contest.matches)
        p_value = table["p_value"].to_numpy().reshape(-1, models)
        found = np.column_stack([benjamini_hochberg(own, self.alpha) for own in p_value.T]).ravel()
        ahead = (table["error"] < table["benchmark_error"]).fill_null(False).to_numpy()
        verdict = np.select(
            [np.isnan(p_value.ravel()), ~found, ahead],
            [_VERDICTS.index(name) for name in ("untested", "unclear", "beats")],
            _VERDICTS.index("loses"),
        )
        column = result_columns.labels("verdict", _VERDICTS, verdict)
        return table.insert_column(table.get_column_index("status"), column)
