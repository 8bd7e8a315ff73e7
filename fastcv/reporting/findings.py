"""The numbers behind the report, all from the verbs."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import polars as pl

from fastcv.engine.sums import Request
from fastcv.forecasts import LEAD, MODEL, Forecasts
from fastcv.metrics import Measure, Scale
from fastcv.models import Model, Naive
from fastcv.panel.panel import Panel
from fastcv.plot.inputs import key_names
from fastcv.schemes import CV, Scheme
from fastcv.verbs.comparing import compare, overall_skill
from fastcv.verbs.evaluating import WEIGHT, Evaluation, request_for
from fastcv.verbs.execution import Options, execute
from fastcv.verbs.ranking import leaderboard
from fastcv.verbs.selecting import best


@dataclass(frozen=True)
class Question:
    """What the report was asked. It has a source of forecasts, or else a scheme."""

    panel: Panel
    source: Forecasts | None
    scheme: Scheme | None
    models: tuple[Model, ...]
    metric: Measure
    alpha: float
    scale: Scale
    by: str | Sequence[str] | None
    options: Options

    @property
    def request(self) -> Request:
        return request_for(self.scheme or CV(), self.models, self.metric.name, self.scale)

    @property
    def arguments(self) -> dict[str, Any]:
        """What `compare` and `leaderboard` both take."""
        shared = {"models": self.models, "metric": self.metric.name, "scale": self.scale}
        if self.source:
            shared |= {"forecasts": self.source.source, "cutoff": self.source.cutoff}
            shared |= {"h": self.source.h}
        return {**shared, **self.options}


@dataclass(frozen=True)
class Contest:
    """One model against the best benchmark of each series. Both frames have a row a series."""

    model: str
    keys: pl.DataFrame
    rows: pl.DataFrame  # as in `compare`; benchmarks among themselves have no verdict
    metric: Measure

    @cached_property
    def skill(self) -> float | None:
        """Over the panel; minus infinity if the benchmarks are exact and the model is not."""
        found = overall_skill(self.rows, self.metric)[self.model]
        return None if found is None or math.isnan(found) else found

    @cached_property
    def judged(self) -> int:
        return self.rows.drop_nulls(["error", "benchmark_error"]).height

    @cached_property
    def tested(self) -> int:
        return self.rows["p_value"].count()

    def count(self, verdict: str) -> int:
        """Among the series that were tested."""
        return self.rows.drop_nulls("p_value").filter(verdict=verdict).height

    @cached_property
    def shortfall(self) -> np.ndarray:
        """Each series' total loss beyond its benchmark's, or 0."""
        ours, theirs = (self.rows[name].to_numpy() for name in ("error", "benchmark_error"))
        with np.errstate(all="ignore"):
            excess = ours ** (1 / self.metric.power) - theirs ** (1 / self.metric.power)
            return np.where(ours > theirs * (1 + 1e-9), excess * self.rows[WEIGHT].to_numpy(), 0.0)

    def worst(self, most: int) -> np.ndarray:
        order = np.argsort(-self.shortfall, kind="stable")[:most]
        return order[self.shortfall[order] > 0]


@dataclass(frozen=True)
class Findings:
    question: Question
    contests: list[Contest]  # best first: the user's models, or else the leading benchmark
    board: pl.DataFrame
    groups: pl.DataFrame | None  # the leaderboard for each value of `by`
    by_step: pl.DataFrame

    def leading(self, most: int) -> list[str]:
        """The model that the page is about, then the top of the leaderboard."""
        return list(dict.fromkeys([self.contests[0].model, *self.board[MODEL]]))[:most]


def find(question: Question) -> Findings:
    panel = question.panel
    if question.source:
        question, contests = _compared(question)
    asked = {"scheme": question.scheme, **question.arguments}
    groups = leaderboard(panel, by=question.by, **asked) if question.by else None
    board = leaderboard(panel, **asked)
    if not question.source:
        # The leaderboard adds Naive if it was not asked for, and it may well lead.
        added = set(board[MODEL]) - {model.name for model in question.models}
        question = replace(question, models=(*question.models, *(Naive(name=n) for n in added)))
        contests = [_leader_against_the_rest(question, board[MODEL][0])]
    # `score` would leave out the benchmarks, and `evaluate` the user's rows.
    by_step = execute(
        Evaluation(question.request, LEAD), panel, question.source, **question.options
    )
    return Findings(question, contests, board, groups, by_step)


def _compared(question: Question) -> tuple[Question, list[Contest]]:
    """Benchmarks that share a name with a user's column are renamed, as in the leaderboard."""
    verdicts = compare(question.panel, alpha=question.alpha, weights=True, **question.arguments)
    ids, theirs = key_names(verdicts), verdicts[MODEL].unique(maintain_order=True)
    renamed = {m.name: f"{m.name}_benchmark" for m in question.models if m.name in theirs}
    verdicts = verdicts.with_columns(pl.col("benchmark").replace(renamed))
    models = tuple(replace(m, name=renamed.get(m.name, m.name)) for m in question.models)
    contests = [
        Contest(rows[MODEL][0], rows.select(ids), rows.drop(ids), question.metric)
        for rows in verdicts.partition_by(MODEL)
    ]
    contests.sort(key=lambda contest: (contest.skill is None, -(contest.skill or 0)))
    return replace(question, models=models), contests


def _leader_against_the_rest(question: Question, leader: str) -> Contest:
    names, metric = [model.name for model in question.models], question.metric
    job = Evaluation(question.request, "series", weights=True)
    scores = execute(job, question.panel, None, **question.options)
    own = scores.filter(model=leader)
    others = scores[metric.name].to_numpy().reshape(-1, len(names)).copy()
    others[:, names.index(leader)] = np.nan
    rival = best(others)
    rows = pl.DataFrame(
        {
            MODEL: own[MODEL],
            "benchmark": pl.Series([None, *names], dtype=pl.String).gather(rival + 1),
            "n": own["n"],
            WEIGHT: own[WEIGHT],
            "error": own[metric.name],
            "benchmark_error": pl.Series(others[np.arange(len(rival)), rival], nan_to_null=True),
        }
    )
    ours, theirs = pl.col("error"), pl.col("benchmark_error")
    rows = rows.with_columns(skill=pl.when(theirs > 0).then(1 - ours / theirs))
    return Contest(leader, own.select(key_names(own)), rows, metric)
