"""What a report was asked, and how that is put to the verbs. All of them share one reading."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from fastcv.api.compare import compare
from fastcv.api.evaluate import evaluate, score
from fastcv.api.leaderboard import leaderboard
from fastcv.api.scoring_plan import groups_of
from fastcv.api.select import select
from fastcv.backends.local import LocalBackend
from fastcv.columns.names import with_safe_names
from fastcv.forecasts import MODEL, Forecasts, UserModel
from fastcv.metrics import metric_named
from fastcv.metrics.point import N
from fastcv.metrics.scale import Scale
from fastcv.models import Model
from fastcv.models.stand_in import with_stand_in
from fastcv.plot.results import deciding_error, key_names, ranked_by
from fastcv.schemes import Scheme


@dataclass(frozen=True)
class Keyed:
    """A verb's result, with its keys apart from the rest, as ids may have any names."""

    keys: pl.DataFrame
    rows: pl.DataFrame

    @classmethod
    def of(cls, result: pl.DataFrame, model: str) -> "Keyed":
        """One model's rows."""
        own, names = with_safe_names(result).filter(model=model), key_names(result)
        return cls(own[:, : len(names)], own[:, len(names) :])


@dataclass(frozen=True)
class Question:
    """It has the user's forecasts, or else a scheme."""

    inputs: LocalBackend
    forecasts: Forecasts | None
    scheme: Scheme | None
    benchmarks: dict[str, Model]
    baseline: Model | str | None  # a name is that of one of the user's models
    metric: str | None
    alpha: float
    scale: Scale
    weigh_by: str | None
    since: Any
    until: Any

    def _counting(self, by: Sequence[str]) -> dict[str, Any]:
        """Which errors count, and for how much. Weights are only for series that are pooled."""
        weigh_by = self.weigh_by if groups_of(by, self.inputs).pool_series else None
        dates = {"since": self.since, "until": self.until}
        return {"by": by, "scale": self.scale, "weigh_by": weigh_by, **dates}

    @property
    def each_series(self) -> Sequence[str]:
        """As `by`. An id may itself be called "series"."""
        return self.inputs.outline.ids or ["series"]

    @property
    def user_models(self) -> dict[str, UserModel]:
        layout = self.inputs.outline.layout
        return {model.name: model for model in layout.models} if layout else {}

    def leaderboard(self, by: Sequence[str], metrics: Sequence[str]) -> pl.DataFrame:
        """With the "error" that ranks the models."""
        board = leaderboard(
            self.inputs,
            self.forecasts,
            scheme=self.scheme,
            models=list(self.benchmarks.values()),
            baseline=self.baseline,
            metric=self.metric,
            metrics=metrics,
            rows="own" if self.forecasts else "shared",
            **self._counting(by),
        )
        return board.with_columns(error=deciding_error(board))

    def standings(self, by: Sequence[str]) -> pl.DataFrame:
        """Skill by group: `compare` with its weights, or for the benchmarks the leaderboard."""
        if not self.forecasts:
            return self.leaderboard(by, [])
        return compare(
            self.inputs,
            self.forecasts,
            models=list(self.benchmarks.values()) if self.baseline is None else None,
            baseline=self.baseline,
            metric=self.metric,
            alpha=self.alpha,
            weights=True,
            **self._counting(by),
        )

    def benchmark_by_series(self, focus: str) -> Keyed:
        """Like the rows of `compare`. A leaderboard would test all pairs in every series."""
        assert self.scheme is not None
        rivals = [self.baseline] if isinstance(self.baseline, Model) else self.benchmarks.values()
        winners = select(
            self.inputs,
            self.scheme,
            models=list(map(with_stand_in, rivals)),
            metric=self.metric,
            scale=self.scale,
            since=self.since,
            until=self.until,
        )
        metrics = [*ranked_by(winners), "mae", "wape"]
        own = Keyed.of(self.scores(focus, self.each_series, metrics), focus)
        rows = own.rows.with_columns(
            winners["metric"], benchmark=winners[MODEL], benchmark_error=winners["error"]
        )
        per_forecast = self.metric is None or metric_named(self.metric).count == N
        rows = rows.with_columns(
            error=deciding_error(rows),
            weight=pl.col("n") * (1 if per_forecast else pl.col("mae") / pl.col("wape")),
        )
        ratio = (pl.col("error") / pl.col("benchmark_error")).fill_nan(1)  # both may be exact
        return Keyed(own.keys, rows.with_columns(skill=pl.when(ratio.is_finite()).then(1 - ratio)))

    def scores(self, focus: str, by: Sequence[str], metrics: Sequence[str]) -> pl.DataFrame:
        """Of the user's models, each on its own rows; or else of the one benchmark `focus`."""
        shared: dict[str, Any] = {"metrics": metrics, **self._counting(by)}
        if self.scheme:
            as_ranked = with_stand_in(self.benchmarks[focus])
            return evaluate(self.inputs, self.scheme, models=as_ranked, **shared)
        return score(self.inputs, self.forecasts, rows="own", **shared)
