"""`fitted` and `forecast`: pictures of one series."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from fastcv.api import arguments
from fastcv.api.benchmarks import expanded
from fastcv.backends import open_backend
from fastcv.errors import FastcvError, check_count
from fastcv.forecasts import Forecasts
from fastcv.models import Models
from fastcv.panel.panel import Panel
from fastcv.plot import canvas
from fastcv.plot.canvas import Destination, Size
from fastcv.plot.choosing import one_key
from fastcv.plot.formatting import series_name
from fastcv.plot.notices import gathered
from fastcv.plot.series_chart import draw
from fastcv.plot.supplied_tracks import supplied_tracks
from fastcv.plot.tracks import VALUE, OneSeries
from fastcv.schemes import CV, InSample, Scheme

if TYPE_CHECKING:
    from matplotlib.figure import Figure


def fitted(
    data: Any,
    *,
    series: Any = None,
    models: Models = None,
    title: str | None = None,
    size: Size = None,
    path: Destination = None,
) -> Figure:
    """Draw a series, with each model's fitted values.

    Args:
        data: A `Panel`, or anything that it reads with its defaults.
        series: An id, a tuple of ids, or a dict by id column. Not needed for a lone series.
        models: By default Mean, Naive, Drift and Trend. Each gets its own chart.
        title: The heading. By default, the series' id.
        size: The width and height, in inches.
        path: A .png or .svg file to save to.

    Returns:
        A matplotlib figure.

    Example:
        >>> import fastcv as fc
        >>> figure = fc.plot.fitted(fc.demo_panel(), series="sku_1", models=["naive", "trend"])
        >>> [chart.get_title("left") for chart in figure.axes]
        ['naive', 'trend']
    """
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
    """Draw a series' forecasts and their intervals, against its actuals or into the future.

    Args:
        data: A `Panel`, or anything that it reads with its defaults.
        forecasts: A scheme under which to run `models`, such as `Holdout(8)` or `Future(13)`. Or
            a table of your own, as for `score`, which brings its own intervals.
        series: An id, a tuple of ids, or a dict by id column. Not needed for a lone series.
        models: Under a scheme, by default Mean, Naive, Drift and Trend. Beside a table, none by
            default; those given forecast from the table's cutoffs.
        levels: The intervals to draw under a scheme, in percent.
        history: How many periods to show before the first forecast.
        cutoff, h: When a table's forecasts were made, or their lead, if no column says.
        title: The heading. By default, the series' id.
        size: The width and height, in inches.
        path: A .png or .svg file to save to.

    Returns:
        A matplotlib figure.

    Example:
        >>> import fastcv as fc
        >>> figure = fc.plot.forecast(fc.demo_panel(), fc.Future(13), series="sku_1", models="ses")
        >>> [text.get_text() for text in figure.legends[0].get_texts()]
        ['actual', 'ses', '80%', '95%']
    """
    if history is not None:
        check_count("history", history, least=0)
    if isinstance(forecasts, CV) and forecasts.total:
        raise FastcvError(
            "Totals cannot be drawn against single periods. Leave out total=True.",
            options=("total",),
        )
    checked = arguments.check_models(models)
    with gathered() as notices:
        panel = data if isinstance(data, Panel) else Panel(data)
        checked = expanded(checked, open_backend(panel))
        key = one_key(panel.keys, series)
        one = OneSeries(panel, key)
        if isinstance(forecasts, Scheme):
            tracks = one.predicted(forecasts, checked, np.atleast_1d(levels or ()).tolist())
        else:
            (tracks,) = supplied_tracks(
                open_backend(panel, forecasts=Forecasts.of(forecasts, cutoff, h)), key
            )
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
