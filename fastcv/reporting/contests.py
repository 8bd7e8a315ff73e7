"""One model against the best benchmark of each series. The verbs pick the rivals."""

from dataclasses import dataclass
from functools import cached_property

import polars as pl

from fastcv.api.select import select
from fastcv.forecasts import MODEL
from fastcv.plot.results import is_behind, key_names
from fastcv.reporting import beyond_verbs
from fastcv.reporting.question import Question


@dataclass(frozen=True)
class Duel:
    """Both frames have a row for each series. They are apart, as ids may have any names."""

    model: str
    metric: str
    ids: pl.DataFrame
    rows: pl.DataFrame  # as in `compare`; a benchmark's have no p-value or verdict

    @cached_property
    def skill(self) -> float | None:
        return beyond_verbs.panel_skill(self.rows, self.metric)

    @cached_property
    def scored(self) -> int:
        """How many series have an error for both the model and its rival."""
        return self.rows.drop_nulls(["error", "benchmark_error"]).height

    @property
    def unscored(self) -> int:
        return self.rows.height - self.scored

    @property
    def tested(self) -> int:
        return self.rows["p_value"].count()

    @property
    def untested(self) -> int:
        return self.scored - self.tested

    def count(self, verdict: str) -> int:
        """Among the series that were tested."""
        return self.rows.drop_nulls("p_value").filter(verdict=verdict).height

    @cached_property
    def losses(self) -> pl.DataFrame:
        """The rows where the rival is better, the costliest first.

        "series" is the row's number, and "share" its part of all the model's extra loss.
        """
        own, rival = (beyond_verbs.total_loss(c, self.metric) for c in ("error", "benchmark_error"))
        extra = own - rival
        return (
            self.rows.with_row_index("series")
            .filter(is_behind(self.rows["error"], self.rows["benchmark_error"]))
            .sort(extra, descending=True, maintain_order=True)
            .with_columns(share=extra / extra.sum())
        )


def user_contests(question: Question, verdicts: pl.DataFrame) -> dict[str, Duel]:
    """Each of the user's models, by name, from the result of `compare`."""
    ids = key_names(verdicts)
    return {
        model: Duel(model, question.metric, rows.select(ids), rows.drop(ids))
        for (model,), rows in verdicts.partition_by(MODEL, as_dict=True).items()
    }


def benchmark_contest(question: Question, focus: str) -> Duel:
    """One benchmark against the winner of `select`, or the runner-up where it wins itself."""
    # A tie goes to the earlier model, so `focus` loses only where it is really behind.
    models = sorted(question.models, key=lambda model: model.name != focus)
    winners = select(question.panel, **{**question.arguments, "models": models})
    own = beyond_verbs.errors_by(question, "series").filter(model=focus)
    wins, least = pl.col(MODEL) == focus, pl.col("error")
    rows = winners.select(
        model=pl.lit(focus),
        benchmark=pl.when(wins).then("runner_up").otherwise(MODEL),
        error=pl.when(wins).then(least).otherwise(own[question.metric]),
        benchmark_error=pl.when(wins).then(least + pl.col("margin")).otherwise(least),
        weight=own["weight"],
    )
    skill = beyond_verbs.skill_against(pl.col("error"), pl.col("benchmark_error"))
    ids = winners.select(key_names(winners))
    return Duel(focus, question.metric, ids, rows.with_columns(skill=skill))
