"""The report's charts, each as the address of an image that the page itself holds."""

from __future__ import annotations

import base64
from dataclasses import replace
from typing import TYPE_CHECKING

import polars as pl

from fastcv import plot
from fastcv.forecasts import LEAD
from fastcv.plot import canvas
from fastcv.plot.formatting import MINUS
from fastcv.plot.series_chart import draw, mark_time, time_positions
from fastcv.plot.supplied_tracks import supplied_tracks
from fastcv.plot.tracks import OneSeries, Track
from fastcv.reporting.findings import Findings
from fastcv.schemes import CV

if TYPE_CHECKING:
    from matplotlib.figure import Figure

SIZE = 4.8, 3.3  # inches; text stays readable when a phone shrinks the chart
LOW_SIZE = 4.8, 2.3
MOST_PERIODS = 400
MOST_TARGETS = 52
HISTORY = 13  # periods before the first forecast that is drawn


def spread_of_skill(rows: pl.DataFrame) -> str | None:
    if rows["skill"].count() < 2:
        return None
    return _image(plot.skill(rows, title="", size=SIZE))


def error_by_lead(standings: pl.DataFrame, models: list[str]) -> str | None:
    shown = pl.concat([standings.filter(model=name) for name in models]).drop_nulls("error")
    if shown[LEAD].n_unique() < 2:
        return None
    return _image(plot.horizon(shown, shown["metric"][0], title="", size=SIZE))


def over_time(periods: pl.DataFrame, metric: str, recent: int) -> str:
    """A metric in percent, period by period, with the `recent` last ones shaded."""
    shown = periods.tail(max(MOST_PERIODS, 2 * recent))
    times, values = time_positions(shown["time"]), shown[metric].to_numpy() / 100
    figure, (chart,) = canvas.new_figure(1, LOW_SIZE)
    chart.axhline(0, color=canvas.MUTED, linewidth=0.8)
    chart.plot(times, values, marker=".", markersize=3, **canvas.line_style(0))
    step = times[-recent] - times[-recent - 1]
    chart.axvspan(times[-recent] - step / 2, times[-1] + step / 2, color=canvas.GRID, zorder=0)
    chart.yaxis.set_major_formatter(_percent_tick)
    mark_time(chart, shown["time"].dtype, "Period")
    return _image(figure)


def calibration(quantiles: list[tuple[float, float]]) -> str:
    """Pairs of a stated share and the observed one."""
    figure, (chart,) = canvas.new_figure(1, SIZE)
    (ideal,) = chart.plot([0, 1], [0, 1], color=canvas.MUTED, linewidth=0.8, linestyle="--")
    (line,) = chart.plot(*zip(*quantiles, strict=True), marker=".", **canvas.line_style(0))
    for axis in (chart.xaxis, chart.yaxis):
        axis.set_major_formatter(_percent_tick)
    canvas.set_axis_labels(chart, "Quantile", "Actuals at or under it")
    canvas.add_legend(figure, [("observed", line), ("ideal", ideal)])
    return _image(figure)


def latest_forecasts(findings: Findings, chosen: pl.DataFrame) -> list[str]:
    """For each chosen row of the series' standings, the forecasts of the focus and of its rival."""
    question, keys = findings.question, findings.own_series.keys
    if chosen.is_empty() or (isinstance(question.scheme, CV) and question.scheme.total):
        return []  # totals are not on the scale of the series
    keys = keys[chosen["place"]] if keys.width else keys
    if question.forecasts:
        supplied = supplied_tracks(question.inputs, keys)
    images = []
    for place, rival in enumerate(chosen["benchmark"]):
        one = OneSeries(question.inputs.panel, keys[place] if keys.width else keys)
        names = list(dict.fromkeys([findings.focus, rival]))
        built_in = [question.benchmarks[name] for name in names if name in question.benchmarks]
        if question.scheme:
            tracks = [_latest(track) for track in one.predicted(question.scheme, built_in)]
        else:
            by_name = {track.name: track for track in supplied[place]}
            own = _latest(by_name[findings.focus])
            rivals = one.alongside(own, built_in) if built_in else [_latest(by_name[rival])]
            tracks = [own, *(replace(track, levels=()) for track in rivals)]
        images.append(_image(draw(one, tracks, HISTORY, SIZE)))
    return images


def _latest(track: Track) -> Track:
    """The rows that were scored and can be told apart in a small chart."""
    scored = track.rows if track.in_sample else track.rows.drop_nulls(LEAD)
    rows = replace(track, rows=scored).without_overlap().rows
    return replace(track, rows=rows.tail(MOST_TARGETS))


def _percent_tick(share: float, _: float) -> str:
    return f"{round(100 * share, 6):z,g}%".replace("-", MINUS)


def _image(figure: Figure) -> str:
    """As an image, an SVG keeps its ids and styles to itself."""
    svg = canvas.rendered(canvas.finish(figure, title="", path=None), "svg")
    return "data:image/svg+xml;base64," + base64.b64encode(svg).decode()
