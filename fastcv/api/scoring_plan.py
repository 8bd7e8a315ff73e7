"""What the plans of all verbs that score have in common."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from fastcv.api import arguments
from fastcv.api.benchmarks import expanded
from fastcv.backends import Backend
from fastcv.engine import result_columns
from fastcv.engine.date_range import DateRange
from fastcv.engine.groups import Groups, note_null_groups
from fastcv.engine.offered import fitted_metrics
from fastcv.engine.plan import Plan
from fastcv.engine.scorer import BlockScorer
from fastcv.engine.scoring import Scoring
from fastcv.engine.scoring_jobs import score_blocks
from fastcv.engine.traversal import OK
from fastcv.engine.user_models import note_missing_forecasts
from fastcv.engine.weighing import weight_attribute, weights_of
from fastcv.errors import FastcvError
from fastcv.forecasts import MatchedForecasts
from fastcv.metrics.base import Metric
from fastcv.metrics.owa import OWA
from fastcv.metrics.scale import Scale
from fastcv.models import Model, Naive2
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
    groups: Groups

    @property
    def names(self) -> list[str]:
        """Of all models, in the order of the scorer."""
        return [*self.user_names, *(model.name for model in self.scoring.models)]

    def run(
        self, block: Block, matched: MatchedForecasts | None, runtime: Runtime
    ) -> Iterator[Any]:
        self.note_lacking_attributes(block, runtime.notices)

        def take(scorer: BlockScorer) -> Any:
            return self.take(scorer, runtime.notices)

        return score_blocks(self.scoring, block, matched, take, runtime, pooled=self.merges)

    def take(self, scorer: BlockScorer, notices: Notices) -> Any:
        """Run the scorer, and make a piece of the result."""
        raise NotImplementedError

    def note_lacking_attributes(self, block: Block, notices: Notices) -> None:
        note_null_groups(block, self.groups.labels, notices)
        if self.scoring.weighing and (attribute := self.scoring.weighing.attribute):
            count = np.isnan(weights_of(block, attribute)).sum()
            notices.add("no_weight", count, "series", "without a weight, left out of the metrics")

    def note_unscored(self, scorer: BlockScorer, status: np.ndarray, notices: Notices) -> None:
        """`status` is [series, model]."""
        if (outside := scorer.out_of_range).any():
            notices.add("out_of_range", outside.sum(), "series", "with no period in those dates")
            status = np.where(outside[:, None], OK, status)
        if scorer.table is None:
            return result_columns.note_unscored(status, notices)
        infinite = scorer.block.infinite > 0
        result_columns.note_unscored(status[infinite], notices)
        unscored = ~infinite & (status != OK).all(axis=1)
        notices.add("no_forecast", unscored.sum(), "series", "with no forecast to score")
        note_missing_forecasts(scorer.supplied, notices)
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
    dates: DateRange = DateRange(),
    intervals: str = "normal",
) -> Scoring:
    """All that can be checked before the data is read."""
    arguments.check_scored_scheme(scheme, models)
    models = with_intervals(models, intervals)
    if intervals != "normal" and not any(metric.needs_spread for metric in metrics):
        raise FastcvError("Empirical intervals need a metric that reads them, like pinball_90.")
    return Scoring(scheme, models, tuple(metrics), arguments.check_scale(scale), dates=dates)


def groups_of(by: str | Sequence[str] | None, backend: Backend) -> Groups:
    outline = backend.outline
    return Groups.parse(by, outline.ids, list(outline.attributes), outline.time)


def weighed_by(scoring: Scoring, weigh_by: str | None, groups: Groups, backend: Backend) -> Scoring:
    """Once the scoring has its metrics and its cells."""
    if weigh_by is None:
        return scoring
    if not groups.pool_series:
        raise FastcvError(
            "weigh_by weighs the series of a pool, but by= keeps each apart. Give by=[], or "
            "name the pools.",
            options=("by",),
        )
    over_cutoffs = scoring.by_cutoff and groups.span_cutoffs
    if over_cutoffs and OWA in scoring.metrics:
        raise FastcvError("Only evaluate and score can weigh owa. Leave it out of metrics=.")
    attribute = weight_attribute(weigh_by, backend.outline.attributes)
    return scoring.weighed(attribute, over_cutoffs=over_cutoffs)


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
    if OWA in scoring.metrics:
        scoring = replace(scoring, reference=_owa_reference(scoring, backend))
    if scoring.needs_spread:
        arguments.note_no_intervals(scoring.scheme, scoring.models, notices)
    if layout is None:
        return scoring, ()
    if backend.outline.summed and scoring.needs_spread:
        raise FastcvError(
            "Quantiles and intervals do not add up, so sums of forecasts have none. Leave out "
            "sum_by=, or use metrics of point forecasts.",
            options=("sum_by",),
        )
    scoring = replace(scoring, metrics=fitted_metrics(scoring.metrics, layout.models, notices))
    if layout.in_sample:
        if forecasts:
            raise FastcvError("These are fitted values (h is null). Give forecasts, with cutoffs.")
        scoring = replace(scoring, scheme=InSample())
    return scoring, tuple(model.name for model in layout.models)


def _owa_reference(scoring: Scoring, backend: Backend) -> Model:
    """The Naive2 among the models; or that of the scale's lag, as in M4; or that of the season."""
    layout = backend.outline.layout
    if scoring.own_rows or isinstance(scoring.scheme, InSample) or (layout and layout.in_sample):
        raise FastcvError(
            "owa sets all models against Naive2's forecasts of the same rows, so it is not for "
            'fitted values or rows="own".'
        )
    listed = (model for model in scoring.models if isinstance(model, Naive2))
    lag = scoring.scale.lag
    return next(listed, None) or Naive2(lag if lag > 1 else backend.period())
