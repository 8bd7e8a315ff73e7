"""`leaderboard`: how all models stand over a whole panel."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Unpack

import numpy as np
import polars as pl

from fastcv.api import arguments
from fastcv.api.contest_plan import (
    ContestPlan,
    baseline_model,
    contenders,
    contest_scoring,
    deciding_metrics,
    named_apart,
)
from fastcv.api.scoring_plan import checked_scoring, fitted_to, groups_of
from fastcv.backends import Options, open_backend
from fastcv.engine import result_columns
from fastcv.engine.date_range import DateRange
from fastcv.engine.evidence import Match
from fastcv.engine.finishing import finish
from fastcv.engine.pooling import SERIES
from fastcv.engine.standings import WON, Contest, Standing, Standings
from fastcv.errors import check_choice
from fastcv.forecasts import Forecasts
from fastcv.metrics import metrics_named
from fastcv.metrics.base import Metric
from fastcv.metrics.point import N
from fastcv.metrics.scale import Scale
from fastcv.metrics.ties import ranking
from fastcv.models import Model, Models
from fastcv.schemes import CV, Scheme

_COLUMNS = (
    "model", "n", "n_series", "metric", "won", "benchmark", "skill", "skill_lo", "skill_hi",
    "status",
)  # fmt: skip


def leaderboard(
    data: Any,
    forecasts: Any = None,
    *,
    scheme: Scheme | None = None,
    models: Models = None,
    baseline: Model | str | None = None,
    metric: str | None = None,
    metrics: str | Sequence[str] = ("mae", "rmse", "mase", "wape"),
    by: str | Sequence[str] = (),
    weigh_by: str | None = None,
    since: Any = None,
    until: Any = None,
    rows: str = "shared",
    scale: Scale = Scale(),
    cutoff: Any = None,
    h: int | None = None,
    **options: Unpack[Options],
) -> pl.DataFrame:
    """Pooled metrics, the share of series "won", and "skill" as in `compare`; best model first.

    Args:
        forecasts, cutoff, h, rows: As in `score`. Your models and the benchmarks are then judged
            on that table's rows.
        scheme: Without `forecasts`, how the benchmarks are tried. By default `CV()`.
        models: The benchmarks. By default those of `benchmarks(data)`.
        baseline: The model that skill is measured against, in place of the best benchmark.
        metric: What ranks the models: any loss. By default "mae", but "rmse" for sparse demand.
        metrics: Others to show.
        by: The models are ranked in each of these groups.

    The other arguments are those of `evaluate`.

    Example:
        >>> import fastcv as fc
        >>> fc.leaderboard(fc.demo_panel()).select("model", "skill").row(0)
        ('ses', 0.0)
    """
    check_choice("rows", rows, ("shared", "own"))
    own_rows = None if rows == "shared" else rows
    arguments.check_what_is_judged(forecasts, scheme, cutoff=cutoff, h=h, rows=own_rows)
    listed = arguments.check_models("benchmarks" if models is None else models)
    deciding = deciding_metrics(metric)
    shown = tuple(dict.fromkeys([*deciding, *(metrics_named(metrics) if metrics else ())]))
    scoring = checked_scoring(scheme or CV(), listed, shown, scale, DateRange(since, until))
    table = None if forecasts is None else Forecasts.of(forecasts, cutoff, h)
    backend = open_backend(data, options, forecasts=table, weigh_by=weigh_by)
    groups = groups_of(by, backend)
    arguments.check_columns(*groups.names, *_COLUMNS, *(one.name for one in shown))

    built_in = contenders(listed, deciding, backend)
    rival = None if baseline is None else baseline_model(baseline, backend)
    if isinstance(rival, Model) and rival not in built_in:
        built_in = list(arguments.check_models([*built_in, rival]))
    scoring, names = fitted_to(replace(scoring, models=tuple(built_in)), backend, forecasts=True)
    if isinstance(rival, Model):
        rival = len(names) + built_in.index(rival)
    own_names = [named_apart(model, names) for model in built_in]
    scoring = contest_scoring(replace(scoring, models=tuple(own_names)), groups, weigh_by, backend)
    matches = _matches(len(names), len(built_in), rival, rows)
    ranking_by, calendar = scoring.metrics[: len(deciding)], backend.outline.calendar
    contest = Contest(matches, groups, ranking_by, calendar, counts_wins=True)
    # Cells are kept to see who won each.
    scoring = replace(scoring, pairs=contest.pairs, keeps_cells=not groups.span_cutoffs)
    return backend.run(Leaderboard(scoring, names, groups, contest))


def _matches(users: int, built_in: int, baseline: int | None, rows: str) -> tuple[Match, ...]:
    """Benchmarks come before the user's models, so that a tie goes to them."""
    benchmarks = tuple(range(users, users + built_in))
    rivals = benchmarks if baseline is None else (baseline,)
    if rows == "shared":
        return (Match((*benchmarks, *range(users)), rivals),)
    return tuple(Match((*benchmarks, own), rivals) for own in range(users))


@dataclass(frozen=True)
class Leaderboard(ContestPlan):
    """With several matches, the benchmarks are shown on the rows of the one that has most."""

    def table(self, standings: Standings, kept: Any, keys: list[pl.Series]) -> pl.DataFrame:
        matches, users = self.contest.matches, len(self.user_names)
        names = [*self.names[users:], *self.user_names]
        fullest = np.argmax([one.totals[N][:, 0] for one in standings.of_match], axis=0)

        def by_model(found: Sequence[np.ndarray]) -> np.ndarray:
            """[group, model], from each match's [group, judged model], or its one value a group."""
            shape = (standings.rows, len(matches[0].judged))
            own = [np.broadcast_to(v.reshape(shape[0], -1)[:, : shape[1]], shape) for v in found]
            if len(matches) == 1:
                return own[0][kept]
            benchmarks = np.stack(own)[fullest, np.arange(standings.rows), :-1]
            return np.column_stack([benchmarks, *(values[:, -1] for values in own)])[kept]

        def each(values: Callable[[Standing], np.ndarray]) -> np.ndarray:
            return by_model([values(standing) for standing in standings.of_match])

        def shown(metric: Metric) -> pl.Series:
            return result_columns.numbers(metric.name, each(lambda s: finish(metric, s.totals)))

        error, skill = each(lambda s: s.error), each(lambda s: s.finding.skill)
        series = each(lambda s: s.totals[SERIES])
        benchmark = by_model(self.benchmarks_of(standings))
        table = pl.DataFrame(
            [
                *result_columns.each_model(names, keys, len(error)),
                result_columns.integers("n", each(lambda s: s.totals[N])),
                result_columns.integers("n_series", series),
                self.metric_column(each(lambda s: s.choice)),
                *map(shown, self.scoring.metrics),
                result_columns.numbers("won", each(lambda s: s.totals[WON]) / series),
                result_columns.labels("benchmark", [None, *self.names], benchmark + 1),
                result_columns.numbers("skill", skill),
                result_columns.numbers("skill_lo", each(lambda s: s.finding.skill_lo)),
                result_columns.numbers("skill_hi", each(lambda s: s.finding.skill_hi)),
                result_columns.statuses(each(lambda s: s.status)),
            ]
        )
        # Errors on different rows do not compare, but skills do.
        order = ranking(error if len(matches) == 1 else 1 - skill)
        return table[(order + len(names) * np.arange(len(order))[:, None]).ravel()]
