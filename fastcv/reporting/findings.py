"""Running the verbs whose results fill the report."""

from dataclasses import dataclass, replace

import polars as pl

from fastcv.api.compare import compare
from fastcv.api.leaderboard import leaderboard
from fastcv.forecasts import LEAD, MODEL
from fastcv.models import Naive
from fastcv.reporting import beyond_verbs
from fastcv.reporting.contests import Duel, benchmark_contest, user_contests
from fastcv.reporting.question import Question


@dataclass(frozen=True)
class Findings:
    question: Question  # with the benchmarks as the leaderboard names them
    contests: list[Duel]  # best first: the user's models, or else the best benchmark alone
    board: pl.DataFrame  # the leaderboard, whose order is the ranking
    group_boards: pl.DataFrame | None  # the same for each group of `by`
    by_lead: pl.DataFrame

    @property
    def focus(self) -> Duel:
        """The model that the page is about."""
        return self.contests[0]

    def foremost(self, most: int) -> list[str]:
        """That model, then the top of the leaderboard."""
        return list(dict.fromkeys([self.focus.model, *self.board[MODEL]]))[:most]


def find(question: Question) -> Findings:
    panel, arguments = question.panel, question.arguments
    group_boards = leaderboard(panel, by=question.by, **arguments) if question.by else None
    board = leaderboard(panel, **arguments)
    judge = _judge_benchmarks if question.forecasts is None else _judge_users_models
    question, contests = judge(question, board[MODEL].to_list())
    return Findings(question, contests, board, group_boards, beyond_verbs.errors_by(question, LEAD))


def _judge_users_models(question: Question, ranking: list[str]) -> tuple[Question, list[Duel]]:
    verdicts = compare(question.panel, alpha=question.alpha, weights=True, **question.arguments)
    # The leaderboard renames a benchmark whose name one of the user's columns has taken.
    taken = set(verdicts[MODEL].unique())
    renamed = {m.name: f"{m.name}_benchmark" for m in question.models if m.name in taken}
    models = tuple(replace(m, name=renamed.get(m.name, m.name)) for m in question.models)
    contests = user_contests(question, verdicts.with_columns(pl.col("benchmark").replace(renamed)))
    return replace(question, models=models), [contests[name] for name in ranking if name in taken]


def _judge_benchmarks(question: Question, ranking: list[str]) -> tuple[Question, list[Duel]]:
    # The leaderboard adds Naive if it was not asked for, and it may well be the best.
    added = set(ranking) - {model.name for model in question.models}
    question = replace(question, models=(*question.models, *(Naive(name=name) for name in added)))
    return question, [benchmark_contest(question, ranking[0])]
