"""The values that each section's template shows."""

import contextlib
import functools
import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from fastcv.api.profile import profile
from fastcv.errors import FastcvError
from fastcv.forecasts import CUTOFF, LEAD, MODEL
from fastcv.plot.formatting import numbers, series_name
from fastcv.plot.results import is_behind
from fastcv.plot.supplied_tracks import shown_levels
from fastcv.reporting import charts
from fastcv.reporting.findings import Findings
from fastcv.reporting.question import Keyed, Question
from fastcv.reporting.recent import bias_has_moved, recent_count

# Lists are capped, so that the page stays small for any panel.
MOST_MODELS = 40
MOST_GROUPS = 30
MOST_LEADS = 13
MOST_QUANTILES_LISTED = 4
MOST_SIDE_BY_SIDE = 6
MOST_LOSSES_LISTED = 10
MOST_LOSSES_DRAWN = 3

Values = dict[str, Any]


def answer(findings: Findings) -> Values:
    ranked = findings.board.drop_nulls("error")
    least = pl.repeat(ranked["error"].min(), ranked.height, eager=True)
    return {
        "ranked": ranked.to_dicts(),
        "tied": ranked[MODEL].filter(~is_behind(ranked["error"], least)).to_list(),
    }


def scope(findings: Findings) -> Values:
    """What the answer covers, and what it leaves out."""
    question, times = findings.question, findings.periods(findings.focus)["time"]
    unscored = findings.own_series.rows["error"].is_null()
    volume = profile(question.inputs, since=times[0], until=times[-1])["total"].abs()
    cutoffs = findings.own_scores([CUTOFF], ["me"])["n_series"].sum()
    return {
        "series": len(unscored),
        "unscored": unscored.sum(),
        "unscored_volume": float(volume.filter(unscored).sum()) / float(volume.sum() or 1),
        "first": times[0],
        "last": times[-1],
        "one_cutoff": cutoffs == findings.overall["n_series"] and not findings.in_sample,
    }


def over_time(findings: Findings) -> Values | None:
    """Accuracy and bias in each period, and the recent periods against the earlier ones.

    Any of the user's current models may raise an alert, as a new bias can cost one the lead.
    """
    question, focus = findings.question, findings.focus

    @functools.cache
    def between(first: Any, last: Any) -> pl.DataFrame:
        return replace(question, since=first, until=last).scores(focus, [], ["wape", "bias"])

    def pooled(model: str, times: pl.Series) -> Values:
        scores = between(times[0], times[-1]).filter(model=model).row(0, named=True)
        return scores | {"first": times[0], "last": times[-1], "periods": len(times)}

    own = findings.periods(focus)
    found: dict[str, Values] = {}
    for model in findings.foremost(MOST_SIDE_BY_SIDE if question.forecasts else 1):
        periods = findings.periods(model)
        times = periods["time"]
        if len(times) < 2 or times[-1] < own["time"][-1]:
            continue
        count = recent_count(times)
        earlier, recent = pooled(model, times[:-count]), pooled(model, times[-count:])
        biases = earlier["bias"], recent["bias"]
        moved = None not in biases and bias_has_moved(periods, count, *biases)
        found[model] = {"earlier": earlier, "recent": recent, "moved": moved}
    if focus not in found or not own["wape"].count():
        return None
    count = found[focus]["recent"]["periods"]
    return found[focus] | {
        "alerts": [one for one in found.values() if one["moved"]],
        "charts": [charts.over_time(own, metric, count) for metric in ("wape", "bias")],
    }


def series(findings: Findings) -> Values | None:
    """How many series have each verdict, for the foremost of the user's models."""
    if findings.own_series.rows.height < 2 or not findings.question.forecasts:
        return None
    table = findings.by_series
    outcome = pl.when(pl.col("error").is_not_null()).then("verdict").otherwise(pl.lit("not scored"))
    return {
        model: dict(table.filter(model=model).select(outcome).to_series().value_counts().rows())
        for model in findings.foremost(MOST_SIDE_BY_SIDE)
    }


def leaderboard(findings: Findings) -> Values:
    board, judged = findings.board.head(MOST_MODELS), findings.judged
    rows_judged = {(row["n"], row.get("benchmark_error")) for row in judged.values()}
    return {
        "rows": [judged.get(row[MODEL], row) for row in board.to_dicts()],
        "errors": numbers(board[findings.overall["metric"]]),
        "rows_differ": len(rows_judged) > 1,
        "total": findings.board.height,
    }


def leads(findings: Findings) -> Values | None:
    """Error by lead, and what each of the user's models adds to the one before it."""
    if findings.in_sample:
        return None
    question = replace(findings.question, metric=findings.overall["metric"])
    if question.forecasts and (best := question.benchmarks.get(findings.overall["benchmark"])):
        question = replace(question, baseline=best)  # and not one for each lead, in hindsight
    table = question.standings([LEAD]).drop_nulls(LEAD)
    every = table[LEAD].unique().sort()
    chain = list(question.user_models)[:MOST_SIDE_BY_SIDE]
    links = [table.filter(model=name) for name in chain]
    for place, (before, name) in enumerate(itertools.pairwise(chain), 1):
        if (link := _added(question, before, name)) is not None:
            links[place] = link
    links = [link for link in links if link["n"].sum()]  # the baseline has none
    return {
        "all": every.to_list(),
        "shown": every.head(MOST_LEADS).to_list(),
        "links": [{row[LEAD]: row for row in link.to_dicts() if row["n"]} for link in links],
        "chain": len(question.user_models),
        "most_in_chain": MOST_SIDE_BY_SIDE,
        "chart": charts.error_by_lead(table, findings.foremost(MOST_SIDE_BY_SIDE)),
    }


def _added(question: Question, before: str, name: str) -> pl.DataFrame | None:
    """One of the user's models against another, by lead. None if they share no row."""
    with _unless("no_shared_rows"):
        link = replace(question, baseline=before).standings([LEAD]).filter(model=name)
        if link["n"].sum():
            return link
    return None


def calibration(findings: Findings) -> Values | None:
    """What was stated against what was observed, for the foremost model that has quantiles."""
    question = findings.question
    ranked = (question.user_models.get(name) for name in findings.foremost(MOST_MODELS))
    model = next((one for one in ranked if one and (one.quantiles or one.samples)), None)
    if model is None:
        return None

    def observed(metric: str, levels: Sequence[float]) -> list[tuple[float, float]]:
        names = [f"{metric}_{level:g}" for level in levels]
        if not names:
            return []
        found = Keyed.of(question.scores(model.name, [], names), model.name).rows
        pairs = zip(levels, found.select(names).row(0), strict=True)
        return [(level / 100, share) for level, share in pairs if share is not None]

    # Beside a few bounds, the median may be only the point forecast standing in for one.
    stated = [p for p in model.quantiles if p != 0.5 or len(model.quantiles) > 3]
    quantiles = []
    with _unless("not_normal"):  # another model's lopsided bounds cannot give these quantiles
        quantiles = observed("below", [100 * p for p in stated] or range(10, 100, 10))
    chart = charts.calibration(quantiles) if len(quantiles) > MOST_QUANTILES_LISTED else None
    return {
        "model": model.name,
        "intervals": observed("coverage", shown_levels(model)),
        "quantiles": [] if chart else quantiles,
        "chart": chart,
    }


@contextlib.contextmanager
def _unless(kind: str) -> Iterator[None]:
    """For a part of the page that some inputs cannot give."""
    try:
        yield
    except FastcvError as error:
        if error.kind != kind:
            raise


def segments(findings: Findings, by: Sequence[str]) -> Values:
    """The focus in each of the largest groups."""
    groups = Keyed.of(findings.question.standings(by), findings.focus)
    scores = findings.own_scores(by, ["wape", "bias"])
    rows = groups.rows.with_columns(
        *scores.select("wape", "bias"),
        n_series=groups.rows.get_column("n_series", default=groups.rows["n"].sign()),
    ).with_row_index("place")
    shown = rows.sort("n_series", "error", descending=True, nulls_last=True, maintain_order=True)
    return {
        "by": groups.keys.columns,
        "rows": _named(shown.head(MOST_GROUPS).sort("place"), groups.keys),
        "total": rows.height,
    }


def losses(findings: Findings) -> Values:
    """The series in which the focus has more error than its rival, the costliest first."""
    own = findings.own_series
    rows = own.rows.with_row_index("place")
    extra = (pl.col("error") - pl.col("benchmark_error")) * pl.col("weight")
    lost = (
        rows.filter(is_behind(rows["error"], rows["benchmark_error"]))
        .sort(extra, descending=True, maintain_order=True)
        .with_columns(share=extra / extra.sum())
    )
    listed = lost.head(MOST_LOSSES_LISTED)
    # Without a loss, an example, so that the reader sees some forecasts.
    drawn = lost.head(MOST_LOSSES_DRAWN) if lost.height else rows.drop_nulls("benchmark").head(1)
    images = charts.latest_forecasts(findings, drawn)
    return {
        "rows": _named(listed, own.keys),
        "share": listed["share"].sum(),
        "total": lost.height,
        "spread": charts.spread_of_skill(own.rows),
        "charts": list(zip(_named(drawn, own.keys), images, strict=False)),
    }


def _named(rows: pl.DataFrame, keys: pl.DataFrame) -> list[Values]:
    """Each row with the name of the key at its "place". A lone series may have none."""
    return [
        row | {"name": series_name(keys.row(row["place"])) if keys.width else None}
        for row in rows.to_dicts()
    ]
