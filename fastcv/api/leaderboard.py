"""`leaderboard`: how the models stand over a whole panel."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Unpack

import numpy as np
import polars as pl

from fastcv.api import arguments
from fastcv.api.scoring_plan import ScoringPlan, checked_scoring, fitted_to
from fastcv.api.select import series_badness
from fastcv.backends import Options, open_backend
from fastcv.engine import pooling, result_columns
from fastcv.engine.finishing import Finisher, finish
from fastcv.engine.groups import Groups
from fastcv.engine.scoring import BlockScorer
from fastcv.engine.sums import Sums, merge
from fastcv.engine.traversal import OK, TOO_SHORT
from fastcv.errors import FastcvError
from fastcv.forecasts import Forecasts
from fastcv.metrics import loss_named, metrics_named
from fastcv.metrics.point import MAE, N
from fastcv.metrics.scale import Scale
from fastcv.metrics.ties import best, ranking
from fastcv.models import Models, Naive
from fastcv.notices import Notices
from fastcv.runtime import Runtime
from fastcv.schemes import CV, Scheme


def leaderboard(
    data: Any,
    forecasts: Any = None,
    *,
    scheme: Scheme | None = None,
    models: Models = None,
    metric: str = "mae",
    metrics: str | Sequence[str] = ("mae", "rmse", "mase", "wape"),
    by: str | Sequence[str] = (),
    scale: Scale = Scale(),
    cutoff: Any = None,
    h: int | None = None,
    **options: Unpack[Options],
) -> pl.DataFrame:
    """Pooled metrics, the share of series "won", and "skill" against Naive; best model first.

    Example:
        >>> import fastcv as fc
        >>> fc.leaderboard(fc.demo_panel())["model"][0]
        'naive'
    """
    if forecasts is not None and scheme is not None:
        raise FastcvError("The forecasts' own rows say what is scored. Leave out scheme.")
    checked = arguments.check_models(models)
    if not any(map(_is_naive, checked)):
        checked = arguments.check_models([*checked, Naive()])
    names = [loss_named(metric).name, *([metrics] if isinstance(metrics, str) else metrics)]
    scoring = checked_scoring(scheme or CV(), checked, metrics_named(names), scale)
    table = None if forecasts is None else Forecasts.of(forecasts, cutoff, h)
    backend = open_backend(data, table, **options)
    scoring, user_names = fitted_to(scoring, backend)
    renamed = [
        replace(m, name=f"{m.name}_benchmark") if m.name in user_names else m for m in checked
    ]
    groups = Groups.parse(by, backend.outline.ids, times=())
    shown = [one.name for one in scoring.metrics]
    arguments.check_columns(
        *groups.ids,
        "model",
        "n",
        "n_series",
        *shown,
        "won",
        "skill",
        "skill_lo",
        "skill_hi",
        "status",
    )
    return backend.run(Leaderboard(replace(scoring, models=tuple(renamed)), user_names, groups))


def _is_naive(model: Any) -> bool:
    return isinstance(model, Naive) and model.period == 1


@dataclass(frozen=True)
class Leaderboard(ScoringPlan):
    groups: Groups

    merges: ClassVar[bool] = True

    @property
    def naive(self) -> int:
        return len(self.user_names) + list(map(_is_naive, self.scoring.models)).index(True)

    @property
    def order(self) -> np.ndarray:
        """A tie goes to the benchmark."""
        return np.roll(np.arange(len(self.names)), -len(self.user_names))

    def take(self, scorer: BlockScorer, notices: Notices) -> dict[Any, Sums]:
        metric = self.scoring.metrics[0]
        finisher = Finisher(scorer, [*self.scoring.sums, *{metric, MAE}])
        status, scores = scorer.run(finisher.taker), finisher.scores()
        self.note_unscored(scorer, status, notices)
        winner = best(series_badness(scores, metric)[0][:, self.order])
        totals: Any = {one: scores[one] for one in self.scoring.sums}
        loss = totals[metric.total]
        totals.update(series=scores[N] > 0, own=loss * loss, joint=loss * loss[:, self.naive, None])
        totals["won"] = np.append(self.order, -1)[winner, None] == np.arange(len(self.names))
        each, scored = Sums(scorer.block.keys, totals), status == OK
        return {
            tuple(scorers): each.rows(np.flatnonzero((scored == scorers).all(axis=1))).by(
                self.groups.ids
            )
            for scorers in np.unique(scored, axis=0)
        }

    def merge(self, pieces: Iterable[Any], runtime: Runtime) -> pl.DataFrame:
        from scipy.special import stdtrit

        pooled = pooling.comparable(merge(pieces), self.groups.ids)
        sums, keys = pooled.totals, pooled.keys
        metric, series, naive = self.scoring.metrics[0], sums["series"], [self.naive]
        with np.errstate(all="ignore"):
            error, loss = finish(metric, sums), sums[metric.total]
            ratio, base = error / error[:, naive], loss[:, naive]
            # The delta method's variance of the log of a ratio of two sums over series.
            scatter = (
                sums["own"] / loss**2
                - 2 * sums["joint"] / (loss * base)
                + sums["own"][:, naive] / base**2
            )
            deviation = metric.power * np.sqrt(np.maximum(scatter, 0) * series / (series - 1))
            deviation[:, naive] = 0.0
            spread = np.exp(stdtrit(series - 1, 0.975) * deviation)
            table = pl.DataFrame(
                [
                    *result_columns.each_model(self.names, keys.get_columns(), len(series)),
                    result_columns.integers("n", sums[N]),
                    result_columns.integers("n_series", series),
                    *(
                        result_columns.numbers(m.name, finish(m, sums))
                        for m in self.scoring.metrics
                    ),
                    result_columns.numbers("won", sums["won"] / series),
                    result_columns.numbers("skill", 1 - ratio),
                    result_columns.numbers("skill_lo", 1 - ratio * spread),
                    result_columns.numbers("skill_hi", 1 - ratio / spread),
                    result_columns.statuses(np.where(sums[N] > 0, OK, TOO_SHORT)),
                ]
            )
        places = self.order[ranking(error[:, self.order])]
        return table[(places + len(self.names) * np.arange(len(places))[:, None]).ravel()]
