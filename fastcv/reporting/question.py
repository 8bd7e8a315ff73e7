"""What a report was asked, and how that is put to the verbs. All of them share one reading."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from fastcv.api.arguments import check_columns
from fastcv.api.compare import compare
from fastcv.api.evaluate import evaluate, score
from fastcv.api.leaderboard import leaderboard
from fastcv.api.scoring_plan import groups_of
from fastcv.backends.local import LocalBackend
from fastcv.columns.names import with_safe_names
from fastcv.forecasts import MODEL, Forecasts, UserModel
from fastcv.metrics import metric_named
from fastcv.metrics.point import N
from fastcv.metrics.scale import Scale
from fastcv.models import Model
from fastcv.models.stand_in import with_stand_in
from fastcv.plot.results import deciding_error, key_names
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
        """The table of `compare` with weights. Benchmarks get the same, but for the verdicts."""
        if self.forecasts:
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
        check_columns(*by, "error", "benchmark_error", "weight")
        board = self.leaderboard(by, ["mae", "wape"])
        group = pl.int_range(pl.len()) // len(self.benchmarks)
        is_rival = pl.col(MODEL) == pl.col("benchmark")
        per_forecast = self.metric is None or metric_named(self.metric).count == N
        return board.with_columns(
            benchmark_error=pl.when(is_rival).then("error").max().over(group),
            weight=pl.col("n") * (1 if per_forecast else pl.col("mae") / pl.col("wape")),
        )

    def scores(self, focus: str, by: Sequence[str], metrics: Sequence[str]) -> pl.DataFrame:
        """Of the user's models, each on its own rows; or else of the one benchmark `focus`."""
        shared: dict[str, Any] = {"metrics": metrics, **self._counting(by)}
        if self.scheme:
            as_ranked = with_stand_in(self.benchmarks[focus])
            return evaluate(self.inputs, self.scheme, models=as_ranked, **shared)
        return score(self.inputs, self.forecasts, rows="own", **shared)
