"""`horizon`: error against lead."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import polars as pl

from fastcv.errors import FastcvError
from fastcv.forecasts import LEAD, MODEL
from fastcv.plot import canvas
from fastcv.plot.canvas import Destination, Size
from fastcv.plot.choosing import one_key
from fastcv.plot.formatting import series_name
from fastcv.plot.results import chosen_metric, key_names, metrics_in, ranked_by, result_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_MARKED = 30  # with more leads than this, a line has no dots


def horizon(
    scores: Any,
    metric: str | None = None,
    *,
    series: Any = None,
    title: str | None = None,
    size: Size = None,
    path: Destination = None,
) -> Figure:
    """Draw how each model's error grows with the lead.

    Args:
        scores: The result of `evaluate`, `score`, `leaderboard` or `compare`, with "h" in `by`.
            That of `compare` also gives a line for the benchmark of its first model.
        metric: The column to draw. By default the one that ranked the models, or else MAE.
        series: Which series or group to draw, if `by` had more than "h": an id, a tuple of ids,
            or a dict by id column.
        title: The heading. By default, "Error by lead".
        size: The width and height, in inches.
        path: A .png or .svg file to save to.

    Returns:
        A matplotlib figure.

    Example:
        >>> import fastcv as fc
        >>> scores = fc.evaluate(fc.demo_panel(), fc.CV(h=8), by="h")
        >>> fc.plot.horizon(scores, "rmse").axes[0].get_ylabel()
        'RMSE'
    """
    table = result_table(scores, (LEAD, MODEL), 'evaluate or score with by="h"')
    ids = [name for name in key_names(table) if name != LEAD]
    key = one_key(table.select(ids).unique(maintain_order=True), series)
    if ids:
        table = table.join(key, ids, "semi", nulls_equal=True, maintain_order="left")
    deciding = ranked_by(table)
    if "benchmark_error" in table and not metrics_in(table):
        table = _as_scores(table, deciding)
    chosen = chosen_metric(table, metric or next(reversed(deciding), None))
    models = table[MODEL].unique(maintain_order=True)
    table = table.drop_nulls([LEAD, chosen.name]).sort(LEAD)
    if table.is_empty():
        raise FastcvError(f"The table has no {chosen.name} at any h. Use CV or Holdout.")
    figure, (chart,) = canvas.new_figure(1, size)
    canvas.add_legend(figure, _draw_lines(chart, table, models, chosen.name))
    if chosen.ideal is None:
        chart.set_ylim(0, 1.08 * max(table[chosen.name]) or 1)
    else:
        chart.axhline(chosen.ideal, color=canvas.MUTED, linewidth=0.8)
    chart.locator_params(axis="x", integer=True, min_n_ticks=1)
    canvas.set_axis_labels(chart, "Lead (periods ahead)", chosen.name.upper())
    usual = f"Error by lead: {series_name(key.row(0))}" if ids else "Error by lead"
    return canvas.finish(figure, usual if title is None else title, path)


def _as_scores(verdicts: pl.DataFrame, metrics: list[str]) -> pl.DataFrame:
    """The errors of `compare`, and those of the first model's benchmark, under their metric."""
    if len(metrics) > 1:
        raise FastcvError(
            f"The table's errors are in {' and '.join(metrics)}. Give compare one with metric=.",
            options=("metric",),
        )
    first = verdicts.filter(model=verdicts[MODEL][0])
    names = first["benchmark"].cast(pl.String).drop_nulls().unique()
    name = names[0] if len(names) == 1 else "best benchmark"
    scores = [verdicts.select(LEAD, MODEL, "error")]
    if name not in verdicts[MODEL]:
        scores.append(first.select(LEAD, model=pl.lit(name), error="benchmark_error"))
    return pl.concat(scores).rename({"error": metrics[0]})


def _draw_lines(
    chart: Axes, table: pl.DataFrame, models: pl.Series, column: str
) -> list[tuple[str, Any]]:
    """A line for each model that has rows, the earlier on top. Return the legend's entries."""
    marker = "o" if table[LEAD].n_unique() <= _MOST_MARKED else None
    entries = []
    for number, model in enumerate(models):
        if (rows := table.filter(model=model)).height:
            style = {**canvas.line_style(number), "marker": marker, "markersize": 4}
            (line,) = chart.plot(rows[LEAD], rows[column], zorder=2 + 1 / (number + 2), **style)
            entries.append((model, line))
    return entries
