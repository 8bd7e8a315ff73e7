"""What the plans of all verbs that score have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastcv.api import arguments
from fastcv.api.benchmarks import expanded
from fastcv.backends import Backend
from fastcv.engine import result_columns
from fastcv.engine.offered import fitted_metrics
from fastcv.engine.plan import Plan
from fastcv.engine.scoring import BlockScorer, Scoring, score_blocks
from fastcv.engine.traversal import OK
from fastcv.engine.user_models import lacking_rows
from fastcv.errors import FastcvError
from fastcv.forecasts import MatchedForecasts
from fastcv.metrics.base import Metric
from fastcv.metrics.scale import Scale
from fastcv.models import Model
from fastcv.models.empirical.model import with_intervals
from fastcv.notices import Notices
from fastcv.panel.block import Block
from fastcv.runtime import Runtime
from fastcv.schemes import InSample, Scheme

_SHARED, _UNSHARED = "shared_forecasts", "unshared_forecasts"


@dataclass(frozen=True)
class ScoringPlan(Plan):
    scoring: Scoring
    user_names: tuple[str, ...]  # of the models in the table of forecasts, if there is one

    @property
    def names(self) -> list[str]:
        """Of all models, in the order of the scorer."""
        return [*self.user_names, *(model.name for model in self.scoring.models)]

    def run(
        self, block: Block, matched: MatchedForecasts | None, runtime: Runtime
    ) -> Iterator[Any]:
        def take(scorer: BlockScorer) -> Any:
            return self.take(scorer, runtime.notices)

        return score_blocks(self.scoring, block, matched, take, runtime, pooled=self.merges)

    def take(self, scorer: BlockScorer, notices: Notices) -> Any:
        """Run the scorer, and make a piece of the result."""
        raise NotImplementedError

    def note_unscored(self, scorer: BlockScorer, status: np.ndarray, notices: Notices) -> None:
        """`status` is [series, model]."""
        if scorer.table is None:
            return result_columns.note_unscored(status, notices)
        infinite = scorer.block.infinite > 0
        result_columns.note_unscored(status[infinite], notices)
        unscored = ~infinite & (status != OK).all(axis=1)
        notices.add("no_forecast", unscored.sum(), "series", "with no forecast to score")
        for model in scorer.supplied:
            text = f"of {model.name} left out, being null or infinite"
            notices.add("missing_forecasts", len(lacking_rows(model)), "forecast", text)
        shared, unshared = scorer.user_forecasts
        notices.tally(_SHARED, shared)
        notices.add(_UNSHARED, unshared, "forecast", "left out, in rows that another model lacks")

    def conclude(self, notices: Notices) -> None:
        if notices.count(_UNSHARED) and not notices.tallies[_SHARED]:
            raise FastcvError(
                f"No row has a forecast from each of {', '.join(self.user_names)}, so they cannot "
                'be scored on the same rows. Give rows="own", or choose some with columns=.',
                kind="no_shared_rows",
                options=("rows", "columns"),
            )


def checked_scoring(
    scheme: Scheme,
    models: Sequence[Model],
    metrics: Sequence[Metric],
    scale: Scale,
    intervals: str = "normal",
) -> Scoring:
    """All that can be checked before the data is read."""
    arguments.check_scored_scheme(scheme, models)
    models = with_intervals(models, intervals)
    if intervals != "normal" and not any(metric.needs_spread for metric in metrics):
        raise FastcvError("Empirical intervals need a metric that reads them, like pinball_90.")
    return Scoring(scheme, models, tuple(metrics), arguments.check_scale(scale))


def fitted_to(
    scoring: Scoring, backend: Backend, *, forecasts: bool = False
) -> tuple[Scoring, tuple[str, ...]]:
    """The scoring of these inputs, and the names of the user's models.

    With `forecasts`, a table of fitted values will not do.
    """
    layout, notices = backend.outline.layout, backend.runtime.notices
    if (models := expanded(scoring.models, backend)) != scoring.models:
        arguments.check_scheme(scoring.scheme, models)
        scoring = replace(scoring, models=models)
    if scoring.needs_spread:
        arguments.note_no_intervals(scoring.scheme, scoring.models, notices)
    if layout is None:
        return scoring, ()
    scoring = replace(scoring, metrics=fitted_metrics(scoring.metrics, layout.models, notices))
    if layout.in_sample:
        if forecasts:
            raise FastcvError("These are fitted values (h is null). Give forecasts, with cutoffs.")
        scoring = replace(scoring, scheme=InSample())
    return scoring, tuple(model.name for model in layout.models)
