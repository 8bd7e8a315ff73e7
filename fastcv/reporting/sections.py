"""The rows that each section's template shows, picked from the findings."""

from collections import Counter
from typing import Any

import polars as pl

from fastcv.forecasts import LEAD, MODEL
from fastcv.plot.formatting import numbers, series_name
from fastcv.plot.results import is_behind, key_names, metrics_in
from fastcv.reporting import beyond_verbs, charts
from fastcv.reporting.contests import Duel
from fastcv.reporting.findings import Findings

# Lists are capped, so that the page stays small for any panel.
MOST_MODELS = 40
MOST_GROUPS = 30
MOST_SIDE_BY_SIDE = 6
MOST_LOSSES_LISTED = 10
MOST_LOSSES_DRAWN = 4

Values = dict[str, Any]


def gather(findings: Findings) -> dict[str, Values | None]:
    """The values of each template in templates/sections, by its name. None leaves it out."""
    return {
        "answer": _answer(findings),
        "verdicts": _verdicts(findings),
        "leaderboard": _leaderboard(findings),
        "patterns": _patterns(findings),
        "groups": _groups(findings),
        "losses": _losses(findings),
        "method": _method(findings),
    }


def _answer(findings: Findings) -> Values:
    metric, leads = findings.question.metric, findings.by_lead[LEAD]
    error = pl.col(metric)
    ranked = findings.board.drop_nulls(metric).with_columns(
        error=error, skill_of_first=beyond_verbs.skill_against(error.first(), error)
    )
    return {
        "ranked": ranked.to_dicts(),
        "tied": [] if findings.question.forecasts else _tied_with_first(ranked, findings.focus),
        "series": len(findings.question.panel),
        "forecasts": findings.board["n"].max(),
        "first_lead": leads.min(),
        "last_lead": leads.max(),
    }


def _tied_with_first(ranked: pl.DataFrame, first: Duel) -> list[str]:
    errors = ranked["error"]
    ties = ~is_behind(errors, pl.repeat(errors.min(), len(errors), eager=True))
    # Errors of mere rounding may differ by any ratio. Only `select` tells that they are level.
    rivals = first.rows.drop_nulls(["error", "benchmark_error"])
    if (rivals["error"] == rivals["benchmark_error"]).all() and rivals["benchmark"].n_unique() == 1:
        ties |= ranked[MODEL] == rivals["benchmark"][0]
    return [name for name in ranked[MODEL].filter(ties) if name != first.model]


def _verdicts(findings: Findings) -> Values | None:
    if findings.question.forecasts is None or not findings.focus.scored:
        return None
    return {"shown": findings.contests[:MOST_SIDE_BY_SIDE]}


def _leaderboard(findings: Findings) -> Values | None:
    board = findings.board.head(MOST_MODELS)
    if not board["n"].sum():
        return None
    return {
        "rows": board.to_dicts(),
        "errors": {metric.name: numbers(board[metric.name]) for metric in metrics_in(board)},
        "yours": [contest.model for contest in findings.contests if findings.question.forecasts],
        "series": board["n_series"].max(),
        "has_intervals": (board["skill_lo"] < board["skill_hi"]).any(),
        "total": findings.board.height,
    }


def _patterns(findings: Findings) -> Values | None:
    found = {"skill": charts.spread_of_skill(findings), "by_lead": charts.error_by_lead(findings)}
    return found if any(found.values()) else None


def _groups(findings: Findings) -> Values | None:
    """A row for each of the largest groups, with the foremost models side by side."""
    boards, metric = findings.group_boards, findings.question.metric
    if boards is None or not boards[metric].count() or not (ids := key_names(boards)):
        return None
    winners = boards.unique(ids, keep="first", maintain_order=True)
    winners = winners.with_columns(pl.when(pl.col(metric).is_not_null()).then(MODEL))
    shown = winners.sort("n_series", metric, descending=True, nulls_last=True, maintain_order=True)
    shown = shown.head(MOST_GROUPS)
    keys, models = shown.select(ids), findings.foremost(MOST_SIDE_BY_SIDE)
    wins = winners[MODEL].drop_nulls().value_counts().sort("count", MODEL, descending=True)
    errors = {
        model: keys.join(boards.filter(model=model), ids, "left", maintain_order="left")[metric]
        for model in models
    }
    verdicts = ("beats", "loses") if findings.question.forecasts else ()
    return {
        "ids": ids,
        "names": [series_name(key) for key in keys.iter_rows()],
        "rows": shown.select(MODEL, "n_series").to_dicts(),
        "errors": errors,
        "verdicts": {verdict: _tally(findings.focus, verdict, keys) for verdict in verdicts},
        "wins": wins.head(MOST_SIDE_BY_SIDE).rows(),
        "total": winners.height,
    }


def _tally(contest: Duel, verdict: str, keys: pl.DataFrame) -> list[int]:
    """How many series of each group have this verdict."""
    found = contest.ids.filter(contest.rows["verdict"] == verdict).select(keys.columns)
    counts = Counter(found.iter_rows())
    return [counts[key] for key in keys.iter_rows()]


def _losses(findings: Findings) -> Values | None:
    contest = findings.focus
    if not contest.scored:
        return None
    listed = contest.losses.head(MOST_LOSSES_LISTED)
    drawn = listed["series"].head(MOST_LOSSES_DRAWN).to_list()
    if not drawn:  # an example, so that the reader sees some forecasts
        drawn = contest.rows["benchmark_error"].is_not_null().arg_true().head(1).to_list()
    return {
        "rows": [{**row, "name": _name(contest, row["series"])} for row in listed.to_dicts()],
        "share": listed["share"].sum(),
        "total": contest.losses.height,
        "charts": [
            {"name": _name(contest, series), "image": image}
            for series, image in charts.latest_forecasts(findings, drawn).items()
        ],
    }


def _name(contest: Duel, series: int) -> str | None:
    """None for a lone series that has no id."""
    return series_name(contest.ids.row(series)) if contest.ids.width else None


def _method(findings: Findings) -> Values:
    question = findings.question
    return {
        "benchmarks": [model.name for model in question.models],
        "scheme": question.scheme,
        "scheme_name": type(question.scheme).__name__,
        "alpha": question.alpha,
        "test_needs": beyond_verbs.TEST_NEEDS,
    }
