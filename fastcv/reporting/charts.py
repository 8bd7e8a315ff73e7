"""The report's charts, each as the address of an image that the page itself holds."""

from __future__ import annotations

import base64
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from fastcv import plot
from fastcv.forecasts import LEAD
from fastcv.plot import canvas
from fastcv.plot.notices import gathered
from fastcv.plot.series_chart import draw
from fastcv.plot.supplied_tracks import supplied_tracks
from fastcv.plot.tracks import OneSeries, Track
from fastcv.reporting.findings import Findings
from fastcv.schemes import CV

if TYPE_CHECKING:
    from matplotlib.figure import Figure

WIDTH, HEIGHT = 4.8, 3.3  # inches; text stays readable when a phone shrinks the chart
MOST_HISTOGRAMS = 3
MOST_LINES = 6
MOST_TARGETS = 52
HISTORY = 13  # periods before the first forecast that is drawn


def spread_of_skill(findings: Findings) -> str | None:
    tables = [contest.rows for contest in findings.contests[:MOST_HISTOGRAMS]]
    tables = [rows for rows in tables if rows["skill"].count() > 1]
    if not tables:
        return None
    height = max(HEIGHT, 0.9 + 1.2 * len(tables))
    return _image(plot.skill(pl.concat(tables), title="", size=(WIDTH, height)))


def error_by_lead(findings: Findings) -> str | None:
    metric = findings.question.metric
    scores = findings.by_lead.drop_nulls([LEAD, metric])
    if scores[LEAD].n_unique() < 2:
        return None
    scores = pl.concat([scores.filter(model=name) for name in findings.foremost(MOST_LINES)])
    return _image(plot.horizon(scores, metric, title="", size=(WIDTH, HEIGHT)))


def latest_forecasts(findings: Findings, chosen: list[int]) -> dict[int, str]:
    """For each chosen series, the forecasts of the page's model and of its rival there."""
    question, contest = findings.question, findings.focus
    if isinstance(question.scheme, CV) and question.scheme.total:
        return {}  # totals are not on the scale of the series
    keys = contest.ids[chosen] if contest.ids.width else contest.ids
    models, images = {model.name: model for model in question.models}, {}
    with gathered():  # whatever these calls note was counted for the whole panel
        if question.forecasts:
            supplied = supplied_tracks(question.panel, question.forecasts, keys, **question.options)
        for place, series in enumerate(chosen):
            one = OneSeries(question.panel, keys[place] if keys.width else keys)
            rival = models[contest.rows["benchmark"][series]]
            if question.scheme:
                both = one.predicted(question.scheme, [models[contest.model], rival])
                tracks = [_latest(track) for track in both]
            else:
                own = _latest(next(t for t in supplied[place] if t.name == contest.model))
                tracks = [own, *one.alongside(own, [rival])]
            figure = draw(one, tracks, HISTORY, (WIDTH, HEIGHT))
            images[series] = _image(canvas.finish(figure, title="", path=None))
    return images


def _latest(track: Track) -> Track:
    """The rows that were scored and can be told apart in a small chart."""
    scored = track.rows if track.in_sample else track.rows.drop_nulls(LEAD)
    rows = replace(track, rows=scored).without_overlap().rows
    return replace(track, rows=rows.tail(MOST_TARGETS))


def _image(figure: Figure) -> str:
    """As an image, an SVG keeps its ids and styles to itself."""
    return "data:image/svg+xml;base64," + base64.b64encode(canvas.rendered(figure, "svg")).decode()
