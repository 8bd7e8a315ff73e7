"""What `compare` and `leaderboard` have in common: models against the best of their rivals."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
import polars as pl

from fastcv.api import arguments
from fastcv.api.benchmarks import Benchmarks, expanded
from fastcv.api.scoring_plan import ScoringPlan, weighed_by
from fastcv.backends import Backend
from fastcv.engine import result_columns
from fastcv.engine.evidence import MISSING
from fastcv.engine.groups import Groups, families, rows_to_show
from fastcv.engine.scorer import BlockScorer
from fastcv.engine.scoring import Scoring
from fastcv.engine.standings import Contest, Standing, Standings
from fastcv.errors import FastcvError
from fastcv.metrics import loss_named
from fastcv.metrics.base import Metric
from fastcv.metrics.point import MAE, RMSE, ZEROS, N
from fastcv.models import Model
from fastcv.models.stand_in import with_stand_in
from fastcv.notices import Notices
from fastcv.runtime import Runtime
from fastcv.schemes import InSample


def deciding_metrics(name: str | None) -> tuple[Metric, ...]:
    return (MAE, RMSE) if name is None else (loss_named(name),)


def baseline_model(baseline: Model | str, backend: Backend) -> Model | int:
    """The number of the user's model of that name, or else a built-in model."""
    layout = backend.outline.layout
    names = [model.name for model in layout.models] if layout else []
    if baseline in names:
        return names.index(str(baseline))
    try:
        (model,) = arguments.check_models([baseline])
    except FastcvError as error:
        yours = f" Or name one of your own: {', '.join(names)}." if names else ""
        raise FastcvError(f"baseline is no model. {error}{yours}") from None
    if isinstance(model, Benchmarks):
        raise FastcvError("baseline is one model. Leave it out for the best of the benchmarks.")
    return model


def contenders(models: Sequence[Model], metrics: Sequence[Metric], backend: Backend) -> list[Model]:
    """Of the default benchmarks, only those that the deciding metric can score."""
    return [
        model
        for model in expanded(models, backend)
        if model in models or model.has_intervals or not metrics[0].needs_spread
    ]


def named_apart(benchmark: Model, taken: Collection[str]) -> Model:
    """Under a name that none of the user's models has."""
    return benchmark.named(f"{benchmark.name}_benchmark") if benchmark.name in taken else benchmark


def contest_scoring(
    scoring: Scoring, groups: Groups, weigh_by: str | None, backend: Backend
) -> Scoring:
    in_sample = isinstance(scoring.scheme, InSample)
    if in_sample and groups.times:
        raise FastcvError(
            f"Fitted values are not ranked by {groups.times[0]}. Leave it out of by=."
        )
    scoring = replace(
        groups.with_cells(scoring, from_table=backend.outline.layout is not None),
        models=tuple(map(with_stand_in, scoring.models)),
        other_sums=(ZEROS,),
        by_cutoff=not in_sample,  # for the test over time
    )
    return weighed_by(scoring, weigh_by, groups, backend)


@dataclass(frozen=True)
class ContestPlan(ScoringPlan):
    contest: Contest

    merges: ClassVar[bool] = True

    def table(self, standings: Standings, kept: Any, keys: list[pl.Series]) -> pl.DataFrame:
        """The rows of the groups that are `kept`, which have these `keys`."""
        raise NotImplementedError

    def concluded(self, table: pl.DataFrame) -> pl.DataFrame:
        """The result, from the rows of all groups."""
        return table

    def take(self, scorer: BlockScorer, notices: Notices) -> Any:
        piece, statuses = self.contest.piece(scorer)
        self.note_unscored(scorer, np.hstack(statuses), notices)
        stood_in = "in which a model failed to fit, so that Naive stood in"
        notices.add("fit_failed", scorer.failed_series, "series", stood_in)
        return self._rows(piece) if isinstance(piece, Standings) else piece

    def merge(self, pieces: Iterable[Any], runtime: Runtime) -> pl.DataFrame:
        if self.groups.pool_series:
            return self.concluded(self._rows(self.contest.pooled(pieces)))
        return self.concluded(pl.concat(pieces, how="vertical_relaxed"))

    def _rows(self, standings: Standings) -> pl.DataFrame:
        groups, keys = self.groups, standings.keys
        kept: Any = slice(None)
        times = [keys[name] for name in groups.times]
        if times:
            rows = np.hstack([one.totals[N] + one.totals[MISSING] for one in standings.of_match])
            kept, times = rows_to_show(families(keys, groups.labels, standings.rows), times, rows)
        with np.errstate(all="ignore"):
            return self.table(standings, kept, [*(keys[n][kept] for n in groups.labels), *times])

    def metric_column(self, choice: np.ndarray) -> pl.Series:
        return result_columns.labels("metric", [one.name for one in self.contest.metrics], choice)

    def benchmarks_of(self, standings: Standings) -> list[np.ndarray]:
        """For each match, the model number of each group's benchmark, or -1."""
        pairs = zip(self.contest.matches, standings.of_match, strict=True)
        return [np.append(match.members, -1)[standing.benchmark] for match, standing in pairs]


def benchmark_error(standing: Standing) -> np.ndarray:
    found = standing.error[np.arange(len(standing.error)), standing.benchmark]
    return np.where(standing.benchmark >= 0, found, np.nan)
