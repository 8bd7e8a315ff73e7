"""`select`: one winner for each series."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Unpack

import numpy as np
import polars as pl

from fastcv.api import arguments
from fastcv.api.fitting_plan import FittingPlan
from fastcv.api.scoring_plan import ScoringPlan, checked_scoring, fitted_to, groups_of
from fastcv.backends import Options, open_backend
from fastcv.engine import result_columns
from fastcv.engine.criteria import CRITERIA, comparable_criterion
from fastcv.engine.date_range import DateRange
from fastcv.engine.finishing import Finisher
from fastcv.engine.scorer import BlockScorer
from fastcv.engine.sparsity import sparse_series
from fastcv.engine.traversal import OK, TOO_SHORT
from fastcv.errors import FastcvError
from fastcv.metrics import metric_named
from fastcv.metrics.point import MAE, RMSE, N
from fastcv.metrics.scale import Scale
from fastcv.metrics.ties import best, ties
from fastcv.models import Models
from fastcv.notices import Notices
from fastcv.panel.block import Block
from fastcv.schemes import CV, InSample, Scheme

_COLUMNS = ("model", "metric", "error", "runner_up", "margin", "n", "status")
_UNSTATED = CV()


def select(
    data: Any,
    scheme: Scheme = _UNSTATED,
    *,
    models: Models = None,
    metric: str | None = None,
    since: Any = None,
    until: Any = None,
    scale: Scale = Scale(),
    intervals: str = "normal",
    **options: Unpack[Options],
) -> pl.DataFrame:
    """Each series' best model, the runner-up, and the margin between them.

    A tie goes to the earlier model. To forecast with each winner, pass the result to `predict`.
    The winner's "error" flatters it, as it won on those very errors. `Best` gives a fair figure.

    Args:
        metric: Any metric; or "aic", "aicc" or "bic", which judge the fit in sample. By default
            "mae", but "rmse" for a series of which a third or more is zeros.

    The other arguments are those of `evaluate`.

    Example:
        >>> import fastcv as fc
        >>> fc.select([1, 2, 3, 4, 5]).select("model", "error", "runner_up").row(0)
        ('drift', 0.0, 'trend')
    """
    checked, name = arguments.check_models(models), str(metric).lower()
    dates = DateRange(since, until)
    if name in CRITERIA:
        if dates:
            raise FastcvError(f"{name} judges the whole fit. Leave out since and until.")
        if scheme is not _UNSTATED and not isinstance(scheme, InSample):
            raise FastcvError(
                f"{name} judges the fit in sample. Use InSample(), or a metric like mae."
            )
        if intervals != "normal":
            raise FastcvError(f"{name} reads no intervals. Leave them out, or use pinball_90.")
        if lacking := [model.name for model in checked if not model.has_likelihood]:
            raise FastcvError(
                f"{lacking[0]} has no likelihood, so no {name}. Use a metric like mae."
            )
        return CriterionSelection(checked, name).run_on(open_backend(data, options))
    metrics = [MAE, RMSE] if metric is None else [metric_named(name, CRITERIA)]
    scoring = checked_scoring(scheme, checked, metrics, scale, dates, intervals)
    backend = open_backend(data, options)
    arguments.check_columns(*backend.outline.ids, *_COLUMNS)
    return backend.run(Selection(*fitted_to(scoring, backend), groups_of("series", backend)))


class Selection(ScoringPlan):
    """By one metric; or by the second of two, in sparse series."""

    def take(self, scorer: BlockScorer, notices: Notices) -> pl.DataFrame:
        metrics, block = self.scoring.metrics, scorer.block
        finisher = Finisher(scorer, list(dict.fromkeys([*metrics, MAE])), counts=[N])
        status, scores = scorer.run(finisher.taker), finisher.scores()
        self.note_unscored(scorer, status, notices)
        sparse = sparse_series(block) if len(metrics) > 1 else np.zeros(len(block), bool)
        error = scores[metrics[0]]
        if sparse.any():
            error = np.where(sparse[:, None], scores[metrics[-1]], error)
        badness = metrics[0].badness(error).copy()
        if (undefined := ~np.isfinite(error)).any():
            badness[undefined] = np.nan
            stuck = undefined.all(axis=1) & scores[N].any(axis=1)
            badness[stuck] = scores[MAE][stuck]
            text = f"ranked by mae, where {metrics[0].name} is undefined"
            notices.add("ranked_by_mae", stuck.sum(), "series", text)
        metric = result_columns.labels("metric", [one.name for one in metrics], sparse)
        return _winners(block, self.names, metric, error, badness, scores[N], status)


@dataclass(frozen=True)
class CriterionSelection(FittingPlan):
    criterion: str

    columns: ClassVar = _COLUMNS

    @property
    def row_bytes(self) -> int:
        return 64 + 48 * len(self.models)  # fitted values and deviations, and their temporaries

    def rows(self, block: Block, notices: Notices) -> pl.DataFrame:
        value, n, status = comparable_criterion(block, self.models, self.criterion)
        result_columns.note_unscored(status, notices)
        metric = result_columns.cycled("metric", [self.criterion], len(block))
        return _winners(block, self.names, metric, value, value.copy(), n, status)


def _winners(
    block: Block,
    names: Sequence[str],
    metric: pl.Series,
    error: np.ndarray,
    badness: np.ndarray,
    n: np.ndarray,
    status: np.ndarray,
) -> pl.DataFrame:
    """The arrays are [series, model]. `badness` is used up."""
    series, winner = np.arange(len(block)), best(badness)
    least, own_error = badness[series, winner], np.where(winner >= 0, error[series, winner], np.nan)
    badness[series, winner] = np.nan
    second = best(badness)
    behind = badness[series, second]
    margin = np.where(ties(behind, least), 0.0, behind - least) + 0.0 * own_error
    outcome = np.where(winner >= 0, OK, np.maximum(status.max(axis=1), TOO_SHORT))
    return pl.DataFrame(
        [
            *block.keys,
            result_columns.labels("model", [None, *names], winner + 1),
            metric,
            result_columns.numbers("error", own_error),
            result_columns.labels("runner_up", [None, *names], second + 1),
            result_columns.numbers("margin", margin),
            result_columns.integers("n", n[series, winner] * (winner >= 0)),
            result_columns.statuses(outcome),
        ]
    )
