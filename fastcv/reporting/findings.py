"""The results that several sections of the report share, and the model that it is about."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from fastcv.engine.groups import TIME
from fastcv.errors import FastcvError
from fastcv.forecasts import MODEL
from fastcv.reporting.question import Keyed, Question
from fastcv.schemes import InSample


@dataclass(frozen=True)
class Findings:
    question: Question
    board: pl.DataFrame  # the leaderboard, whose order is the ranking
    judged: dict[str, dict[str, Any]]  # best first: the user's models, or else the benchmarks
    focus: str

    @property
    def overall(self) -> dict[str, Any]:
        """The focus over the whole panel: its row of the leaderboard, and of `compare` if any."""
        return self.judged[self.focus]

    @property
    def in_sample(self) -> bool:
        return isinstance(self.question.scheme, InSample)

    def foremost(self, most: int) -> list[str]:
        return list(dict.fromkeys([self.focus, *self.judged]))[:most]

    @cached_property
    def by_series(self) -> pl.DataFrame:
        """Of the user's models."""
        return self.question.standings(self.question.each_series)

    @cached_property
    def own_series(self) -> Keyed:
        if self.question.forecasts:
            return Keyed.of(self.by_series, self.focus)
        return self.question.benchmark_by_series(self.focus)

    def own_scores(self, by: Sequence[str], metrics: Sequence[str]) -> pl.DataFrame:
        """Of the focus, without their keys."""
        return Keyed.of(self.question.scores(self.focus, by, metrics), self.focus).rows

    @cached_property
    def _by_time(self) -> pl.DataFrame:
        outline = self.question.inputs.outline
        key = outline.time if TIME in (*outline.ids, *outline.attributes) else TIME
        return self.question.scores(self.focus, [key], ["me", "wape", "bias"])

    def periods(self, model: str) -> pl.DataFrame:
        """The "time", "me", "wape" and "bias" of each period in which a model was scored."""
        found = Keyed.of(self._by_time, model)
        return found.rows.with_columns(time=found.keys[:, 0]).filter(pl.col("n") > 0)


def find(question: Question, focus: str | None) -> Findings:
    board = question.leaderboard([], ["wape", "bias", "mase"])
    judged = {row[MODEL]: row for row in board.to_dicts()}
    if question.forecasts:
        verdicts = {row[MODEL]: row for row in question.standings([]).to_dicts()}
        judged = {name: row | verdicts[name] for name, row in judged.items() if name in verdicts}
    if focus is None:
        # A column that is filled now and then may have much skill, and says little.
        enough = max(row["n"] for row in judged.values()) / 2
        focus = next(name for name, row in judged.items() if row["n"] >= enough)
    elif focus not in judged:
        raise FastcvError(
            f"focus cannot be {focus!r}. Choose from {', '.join(judged)}.", options=("focus",)
        )
    return Findings(question, board, judged, focus)
