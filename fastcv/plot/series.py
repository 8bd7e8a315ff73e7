"""Pictures of one series."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from fastcv.errors import FastcvError, check_count
from fastcv.forecasts import CUTOFF, LEAD, Forecasts
from fastcv.models import Models
from fastcv.panel.panel import Panel
from fastcv.plot import canvas
from fastcv.plot.canvas import Destination, Size
from fastcv.plot.inputs import one_key
from fastcv.plot.labels import series_name
from fastcv.plot.notices import gathered
from fastcv.plot.tracks import TIME, VALUE, OneSeries, Track, bound_names, supplied_tracks
from fastcv.schemes import CV, InSample, Scheme
from fastcv.verbs import arguments

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_FEW_POINTS = 16  # so few are marked one by one
_MANY_POINTS = 100  # a thick line through so many would bury the actuals


def fitted(
    data: Any,
    *,
    series: Any = None,
    models: Models = None,
    title: str | None = None,
    size: Size = None,
    path: Destination = None,
) -> Figure:
    """A series, with each model's fitted values. Arguments are those of `forecast`."""
    return forecast(
        data, InSample(), series=series, models=models, levels=(), title=title, size=size, path=path
    )


def forecast(
    data: Any,
    forecasts: Any,
    *,
    series: Any = None,
    models: Models = None,
    levels: float | Sequence[float] = (80, 95),
    history: int | None = None,
    cutoff: Any = None,
    h: int | None = None,
    title: str | None = None,
    size: Size = None,
    path: Destination = None,
) -> Figure:
    """A series' forecasts and their bands, against its actuals or into the future.

    forecasts: a scheme under which to run `models`, like Holdout(8) or Future(13). Or a table as
    in `score`, with `cutoff` and `h`; it brings its own bands, and `models` are drawn beside it.
    series: an id, a tuple of ids, or a dict by id column.
    history: the periods to show before the first forecast.
    size, path: the width and height in inches, and a .png or .svg file to save to.
    """
    if history is not None:
        check_count("history", history, least=0)
    if isinstance(forecasts, CV) and forecasts.total:
        raise FastcvError("Totals cannot be drawn against single periods. Leave out total=True.")
    checked = arguments.check_models(models)
    with gathered() as notices:
        panel = data if isinstance(data, Panel) else Panel(data)
        key = one_key(panel.keys, series)
        one = OneSeries(panel, key)
        if isinstance(forecasts, Scheme):
            tracks = one.predicted(forecasts, checked, np.atleast_1d(levels or ()).tolist())
        else:
            (tracks,) = supplied_tracks(panel, Forecasts(forecasts, cutoff, h), key)
            tracks = [track for track in tracks if track.rows.height]
            if tracks and models is not None:
                tracks += one.alongside(tracks[0], checked)
    name = series_name(key.row(0)) if key.width else ""
    if not any(track.rows[VALUE].is_finite().any() for track in tracks):
        raise FastcvError(
            f"There is no forecast of {name or 'the series'} to draw. It is too short for the "
            "models, holds an infinite value, or is not in the table of forecasts."
        )
    notices.warn()
    return canvas.finish(draw(one, tracks, history, size), name if title is None else title, path)


def draw(one: OneSeries, tracks: Sequence[Track], history: int | None, size: Size) -> Figure:
    """Several models' bands or fitted values would hide one another, so each gets a panel."""
    tracks = [track.without_overlap() for track in tracks]
    tracks = [track for track in tracks if track.rows.height]
    apart = sum(bool(track.levels) or track.in_sample for track in tracks) > 1
    figure, panels = canvas.new_figure(len(tracks) if apart else 1, size)
    actuals = _recent(one.actuals, tracks, history)
    for panel in panels:
        (line,) = panel.plot(
            _positions(actuals[TIME]),
            actuals[VALUE].to_numpy(),
            color=canvas.INK,
            linewidth=1.2,
            marker=".",
            markevery=_isolated(actuals[VALUE].to_numpy()),
            zorder=2.5,
        )
        canvas.set_axis_labels(panel, y=one.value_name)
    entries, bands = [("actual", line)], {}
    for number, track in enumerate(tracks):
        panel, style = panels[number * apart], canvas.line_style(0 if apart else number)
        line, shades = _draw_track(panel, track, style)
        bands.update(shades)
        if apart:
            canvas.set_heading(panel, track.name)
        if not (apart and number):
            kind = "fitted" if track.in_sample else "forecast"
            entries.append((kind if apart else track.name, line))
    _mark_time(panels[-1], actuals[TIME].dtype, one.time_name)
    canvas.add_legend(figure, [*entries, *((f"{p:g}%", bands[p]) for p in sorted(bands))])
    return figure


def _recent(actuals: pl.DataFrame, tracks: Sequence[Track], history: int | None) -> pl.DataFrame:
    if not tracks:
        return actuals.tail(history) if history else actuals
    if history is None:
        history = max(52, 3 * max(track.rows.height for track in tracks))
    before = int((actuals[TIME] < min(track.rows[TIME][0] for track in tracks)).sum())
    return actuals[max(0, before - history) :]


def _draw_track(panel: Axes, track: Track, style: dict[str, Any]) -> tuple[Any, dict[float, Any]]:
    """One path for each cutoff, or a single line if every forecast looks equally far ahead."""
    rows = track.rows
    several_steps = rows[LEAD].drop_nulls().n_unique() > 1
    breaks = np.flatnonzero(np.diff(rows[CUTOFF].rle_id().to_numpy()) * several_steps) + 1
    times = _positions(rows[TIME])
    times = np.insert(times, breaks, times[breaks])

    def broken(column: str) -> np.ndarray:
        return np.insert(rows[column].to_numpy(), breaks, np.nan)

    bands: dict[float, Any] = {}
    for level in track.levels:
        low, high = map(broken, bound_names(level))
        shade = {"color": style["color"], "alpha": 0.1 + 0.6 * (1 - level / 100)}
        if len(times) > 1:
            bands[level] = panel.fill_between(times, low, high, linewidth=0, **shade)
        else:
            bands[level] = panel.vlines(times, low, high, linewidth=9, **shade)
    if rows.height > _MANY_POINTS:
        style = {**style, "linewidth": 1.0}
    values = broken(VALUE)
    marked = None if rows.height <= _FEW_POINTS else _isolated(values)
    (line,) = panel.plot(times, values, marker=".", markevery=marked, zorder=3, **style)
    return line, bands


def _isolated(values: np.ndarray) -> list[int]:
    """The points that no line would show, since both neighbours are missing."""
    seen = np.pad(np.isfinite(values), 1)
    return np.flatnonzero(seen[1:-1] & ~seen[:-2] & ~seen[2:]).tolist()


def _positions(times: pl.Series) -> np.ndarray:
    """Stamps with a time zone are drawn as the clock there shows them."""
    return (times.dt.replace_time_zone(None) if times.dtype == pl.Datetime else times).to_numpy()


def _mark_time(panel: Axes, dtype: pl.DataType, name: str) -> None:
    from matplotlib import dates, ticker

    if dtype.is_temporal():
        locator = dates.AutoDateLocator(minticks=3, maxticks=7)
        panel.xaxis.set_major_locator(locator)
        panel.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator))
    else:
        panel.xaxis.set_major_locator(ticker.MaxNLocator(6, integer=True))
        panel.ticklabel_format(axis="x", style="plain", useOffset=False)
        canvas.set_axis_labels(panel, name, panel.get_ylabel())
