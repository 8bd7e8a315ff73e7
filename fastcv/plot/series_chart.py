"""Drawing one series with its tracks."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from fastcv.forecasts import CUTOFF, LEAD
from fastcv.plot import canvas
from fastcv.plot.canvas import Size
from fastcv.plot.tracks import TIME, VALUE, OneSeries, Track, bound_names

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FEW_POINTS = 16  # so few are marked one by one
_MANY_POINTS = 100  # a thick line through so many would bury the actuals


def draw(one: OneSeries, tracks: Sequence[Track], history: int | None, size: Size) -> Figure:
    """Several models' bands or fitted values would hide one another, so each gets a chart."""
    tracks = [track.without_overlap() for track in tracks]
    tracks = [track for track in tracks if track.rows.height]
    apart = sum(bool(track.levels) or track.in_sample for track in tracks) > 1
    figure, charts = canvas.new_figure(len(tracks) if apart else 1, size)
    actuals = _recent(one.actuals, tracks, history)
    for chart in charts:
        actual_line = _draw_actuals(chart, actuals)
        canvas.set_axis_labels(chart, y=one.value_name)
    lines, bands = _draw_apart(charts, tracks) if apart else _draw_together(charts[0], tracks)
    mark_time(charts[-1], actuals[TIME].dtype, one.time_name)
    shades = [(f"{level:g}%", bands[level]) for level in sorted(bands)]
    canvas.add_legend(figure, [("actual", actual_line), *lines, *shades])
    return figure


def _draw_together(
    chart: Axes, tracks: Sequence[Track]
) -> tuple[list[tuple[str, Any]], dict[float, Any]]:
    """Each track in its own colour. Return the legend's lines, and its bands by level."""
    lines, bands = [], {}
    for number, track in enumerate(tracks):
        line, own_bands = _draw_track(chart, track, canvas.line_style(number))
        lines.append((track.name, line))
        bands.update(own_bands)
    return lines, bands


def _draw_apart(
    charts: Sequence[Axes], tracks: Sequence[Track]
) -> tuple[list[tuple[str, Any]], dict[float, Any]]:
    """Each track under its own heading, so one line in the legend stands for all."""
    bands = {}
    for chart, track in zip(charts, tracks, strict=True):
        line, own_bands = _draw_track(chart, track, canvas.line_style(0))
        canvas.set_heading(chart, track.name)
        bands.update(own_bands)
    return [("fitted" if tracks[0].in_sample else "forecast", line)], bands


def _draw_actuals(chart: Axes, actuals: pl.DataFrame) -> Any:
    values = actuals[VALUE].to_numpy()
    (line,) = chart.plot(
        time_positions(actuals[TIME]),
        values,
        color=canvas.INK,
        linewidth=1.2,
        marker=".",
        markevery=_isolated(values),
        zorder=2.5,
    )
    return line


def _recent(actuals: pl.DataFrame, tracks: Sequence[Track], history: int | None) -> pl.DataFrame:
    if not tracks:
        return actuals.tail(history) if history else actuals
    if history is None:
        history = max(52, 3 * max(track.rows.height for track in tracks))
    before = int((actuals[TIME] < min(track.rows[TIME][0] for track in tracks)).sum())
    return actuals[max(0, before - history) :]


def _draw_track(chart: Axes, track: Track, style: dict[str, Any]) -> tuple[Any, dict[float, Any]]:
    """One path for each cutoff, or a single line if every forecast looks equally far ahead."""
    rows = track.rows
    several_leads = rows[LEAD].drop_nulls().n_unique() > 1
    breaks = np.flatnonzero(np.diff(rows[CUTOFF].rle_id().to_numpy()) * several_leads) + 1
    times = time_positions(rows[TIME])
    times = np.insert(times, breaks, times[breaks])

    def broken(column: str) -> np.ndarray:
        return np.insert(rows[column].to_numpy(), breaks, np.nan)

    bands: dict[float, Any] = {}
    for level in track.levels:
        low, high = map(broken, bound_names(level))
        shade = {"color": style["color"], "alpha": 0.1 + 0.6 * (1 - level / 100)}
        if len(times) > 1:
            bands[level] = chart.fill_between(times, low, high, linewidth=0, **shade)
        else:
            bands[level] = chart.vlines(times, low, high, linewidth=9, **shade)
    if rows.height > _MANY_POINTS:
        style = {**style, "linewidth": 1.0}
    values = broken(VALUE)
    marked = None if rows.height <= _FEW_POINTS else _isolated(values)
    (line,) = chart.plot(times, values, marker=".", markevery=marked, zorder=3, **style)
    return line, bands


def _isolated(values: np.ndarray) -> list[int]:
    """The points that no line would show, since both neighbours are missing."""
    seen = np.pad(np.isfinite(values), 1)
    return np.flatnonzero(seen[1:-1] & ~seen[:-2] & ~seen[2:]).tolist()


def time_positions(times: pl.Series) -> np.ndarray:
    """Stamps with a time zone are drawn as the clock there shows them."""
    return (times.dt.replace_time_zone(None) if times.dtype == pl.Datetime else times).to_numpy()


def mark_time(chart: Axes, dtype: pl.DataType, name: str) -> None:
    from matplotlib import dates, ticker

    if dtype.is_temporal():
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)
        chart.xaxis.set_major_locator(locator)
        chart.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    else:
        chart.xaxis.set_major_locator(ticker.MaxNLocator(6, integer=True))
        chart.ticklabel_format(axis="x", style="plain", useOffset=False)
        canvas.set_axis_labels(chart, name, chart.get_ylabel())
