"""The sections with charts: where skill and error lie, and the series that lose most."""

from __future__ import annotations

from dataclasses import replace

import numpy as np
import polars as pl

from fastcv import plot
from fastcv.errors import counted
from fastcv.forecasts import LEAD
from fastcv.plot import canvas
from fastcv.plot.labels import MISSING, number, percent, series_name
from fastcv.plot.notices import gathered
from fastcv.plot.series import draw
from fastcv.plot.tracks import OneSeries, Track, supplied_tracks
from fastcv.reporting import markup
from fastcv.reporting.findings import Contest, Findings, Question
from fastcv.reporting.markup import Column, Html, note, section, tag
from fastcv.reporting.wording import quoted, short

SIZE = (4.8, 3.3)  # inches; text stays readable when a phone shrinks the chart
MOST_LISTED, MOST_DRAWN, MOST_LINES, MOST_HISTOGRAMS = 10, 4, 6, 3
MOST_TARGETS, HISTORY = 52, 13


def patterns(findings: Findings) -> Html:
    charts = [chart for chart in (_spread(findings), _horizon(findings)) if chart]
    return section("Patterns", tag("div", *charts, css="charts")) if charts else Html()


def _spread(findings: Findings) -> Html:
    contests = [c for c in findings.contests[:MOST_HISTOGRAMS] if c.rows["skill"].count() > 1]
    if not contests:
        return Html()
    size = (SIZE[0], max(SIZE[1], 0.9 + 1.2 * len(contests)))
    figure = plot.skill(pl.concat([contest.rows for contest in contests]), title="", size=size)
    caption = f"Each series against {_rival(findings)}."
    return markup.chart(figure, "The spread of skill", caption)


def _rival(findings: Findings) -> str:
    return "its best benchmark" if findings.question.source else "the best other benchmark"


def _horizon(findings: Findings) -> Html:
    metric = findings.question.metric.name
    scores = findings.by_step.drop_nulls([LEAD, metric])
    if scores[LEAD].n_unique() < 2:
        return Html()
    scores = pl.concat([scores.filter(model=name) for name in findings.leading(MOST_LINES)])
    figure = plot.horizon(scores, metric, title="", size=SIZE)
    return markup.chart(figure, "Error by horizon", "Over all series. Lower is better.")


def losses(findings: Findings) -> Html:
    contest, question = findings.contests[0], findings.question
    worst, name = contest.worst(MOST_LISTED), quoted(contest.model)
    if not contest.judged:
        return Html()
    if not len(worst):
        example = np.flatnonzero(contest.rows["benchmark_error"].is_not_null().to_numpy())[:1]
        nowhere = note(f"In no series does {name} have more error than {_rival(findings)}.")
        return section("Where most is lost", nowhere, _series_charts(question, contest, example))
    shares = contest.shortfall[worst] / contest.shortfall.sum()
    behind, rows = int((contest.shortfall > 0).sum()), contest.rows[worst]
    about = f"In {counted(behind, 'series')}, {name} has more error than {_rival(findings)}."
    if behind > len(worst):
        about += f" These {len(worst)} hold {percent(shares.sum())} of that extra error."
    metric = question.metric.name.upper()
    columns = [
        Column("Series", [_name(contest, series) for series in worst], "text"),
        Column(metric, [number(error) for error in rows["error"]], "extra"),
        Column("Better", [short(model or MISSING) for model in rows["benchmark"]], "text"),
        Column(f"Its {metric}", [number(error) for error in rows["benchmark_error"]], "extra"),
        Column("Skill", [percent(skill, signed=True) for skill in rows["skill"]]),
        Column("Share of extra error", [percent(share) for share in shares], "extra"),
    ]
    if question.source:
        verdicts = [tag("span", verdict, css=f"verdict-{verdict}") for verdict in rows["verdict"]]
        columns.append(Column("Verdict", verdicts))
    charts = _series_charts(question, contest, worst[:MOST_DRAWN])
    return section("Where most is lost", note(about), markup.table(columns), charts)


def _name(contest: Contest, series: int) -> str:
    return short(series_name(contest.keys.row(series))) if contest.keys.width else "The series"


def _series_charts(question: Question, contest: Contest, chosen: np.ndarray) -> Html:
    if getattr(question.scheme, "total", False):  # totals are not on the scale of the series
        return Html()
    keys = contest.keys[chosen] if contest.keys.width else contest.keys
    models, charts = {model.name: model for model in question.models}, []
    with gathered():  # whatever these calls note was counted for the whole panel
        if question.source:
            supplied = supplied_tracks(question.panel, question.source, keys, **question.options)
        for place, series in enumerate(chosen.tolist()):
            one = OneSeries(question.panel, keys[place] if keys.width else keys)
            rival = models[contest.rows["benchmark"][series]]
            if question.scheme:
                both = one.predicted(question.scheme, [models[contest.model], rival])
                tracks = [_latest(track) for track in both]
            else:
                own = _latest(next(t for t in supplied[place] if t.name == contest.model))
                tracks = [own, *one.alongside(own, [rival])]
            figure = canvas.finish(draw(one, tracks, HISTORY, SIZE), "", None)
            caption = "The latest forecasts, against what happened."
            charts.append(markup.chart(figure, _name(contest, series), caption))
    return tag("div", *charts, css="charts")


def _latest(track: Track) -> Track:
    """The rows that were scored and can be told apart in a small chart."""
    scored = track.rows if track.in_sample else track.rows.drop_nulls(LEAD)
    rows = replace(track, rows=scored).without_overlap().rows
    return replace(track, rows=rows.tail(MOST_TARGETS))
