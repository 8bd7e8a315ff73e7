"""Pictures of a table of results."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from fastcv.errors import FastcvError, counted
from fastcv.forecasts import LEAD, MODEL
from fastcv.plot import canvas
from fastcv.plot.canvas import Destination, Size
from fastcv.plot.inputs import chosen_measure, key_names, one_key, result_table
from fastcv.plot.labels import percent, series_name

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_PANELS = 12


def horizon(
    scores: Any,
    metric: str | None = None,
    *,
    series: Any = None,
    title: str | None = None,
    size: Size = None,
    path: Destination = None,
) -> Figure:
    """Each model's error by steps ahead, from the table of `evaluate` or `score` with by="h".

    series: which series or group to draw, if the table has other keys than "h".
    """
    table = result_table(scores, (LEAD, MODEL), 'evaluate or score with by="h"')
    measure = chosen_measure(table, metric)
    ids = [name for name in key_names(table) if name != LEAD]
    key = one_key(table.select(ids).unique(maintain_order=True), series)
    if ids:
        table = table.join(key, ids, "semi", nulls_equal=True, maintain_order="left")
    models = table[MODEL].unique(maintain_order=True)
    table = table.drop_nulls([LEAD, measure.name]).sort(LEAD)
    if table.is_empty():
        raise FastcvError(f"The table has no {measure.name} at any h. Use CV or Holdout.")
    figure, (panel,) = canvas.new_figure(1, size)
    marker, entries = "o" if table[LEAD].n_unique() <= 30 else None, []
    for number, model in enumerate(models):
        if (rows := table.filter(model=model)).height:
            style = {**canvas.line_style(number), "marker": marker, "markersize": 4}
            on_top = 2 + 1 / (number + 2)
            (line,) = panel.plot(rows[LEAD], rows[measure.name], zorder=on_top, **style)
            entries.append((model, line))
    if measure.ideal is None:
        panel.set_ylim(0, 1.08 * max(table[measure.name]) or 1)
    else:
        panel.axhline(measure.ideal, color=canvas.MUTED, linewidth=0.8)
    panel.locator_params(axis="x", integer=True, min_n_ticks=1)
    canvas.set_axis_labels(panel, "Periods ahead", measure.name.upper())
    canvas.add_legend(figure, entries)
    usual = f"Error by horizon: {series_name(key.row(0))}" if ids else "Error by horizon"
    return canvas.finish(figure, usual if title is None else title, path)


def skill(
    verdicts: Any, *, title: str | None = None, size: Size = None, path: Destination = None
) -> Figure:
    """How skill is spread over the series, coloured by verdict, from the table of `compare`."""
    table = result_table(verdicts, (MODEL, "skill"), "compare")
    models = table[MODEL].unique(maintain_order=True)
    if len(models) > _MOST_PANELS:
        raise FastcvError(f"{len(models)} models are too many. Filter to {_MOST_PANELS} or fewer.")
    values = table["skill"].drop_nulls().to_numpy()
    if not len(values):
        raise FastcvError("No series has a skill: each is unscored, or has an exact benchmark.")
    edges = _bin_edges(values)
    figure, panels = canvas.new_figure(len(models), size, same_y=False)
    for model, panel in zip(models, panels, strict=True):
        rows = table.filter(model=model)
        entries = _draw_histogram(panel, rows.drop_nulls("skill"), edges)
        if without := rows["skill"].null_count():
            model += f" (undefined in {counted(without, 'series')})"
        canvas.set_heading(panel, model)
    label = "Skill"
    if np.abs(values).max() > edges[-1]:
        label += " (the end bars hold all beyond them)"
    canvas.set_axis_labels(panels[-1], label, "Series")
    panels[-1].xaxis.set_major_formatter(lambda value, _: percent(round(value, 9), signed=True))
    panels[-1].set_xticks(np.linspace(-1, 1, 5) * edges[-2:].mean())
    if "verdict" in table:
        canvas.add_legend(figure, entries)
    return canvas.finish(figure, "The spread of skill" if title is None else title, path)


def _bin_edges(skills: np.ndarray) -> np.ndarray:
    """Ties sit in a middle bar, on neither side. Skill has no floor, so tails are cut."""
    most = np.quantile(np.abs(skills), 0.99)
    reach = next((limit for limit in (0.1, 0.2, 0.4, 0.6, 0.8) if most <= limit), 1.0)
    each_side = 20 if len(skills) > 300 else 10
    return np.arange(-each_side - 0.5, each_side + 1) * reach / each_side


def _draw_histogram(panel: Axes, rows: pl.DataFrame, edges: np.ndarray) -> list[tuple[str, Any]]:
    skills = rows["skill"].to_numpy().clip(edges[0], edges[-1])
    verdicts = rows["verdict"].to_numpy() if "verdict" in rows else np.full(len(skills), "unclear")
    below, entries = np.zeros(len(edges) - 1), {}
    for verdict in ("loses", "beats", "unclear"):
        counts = np.histogram(skills[verdicts == verdict], edges)[0]
        middles, colour = (edges[:-1] + edges[1:]) / 2, canvas.VERDICT_COLOURS[verdict]
        entries[verdict] = panel.bar(middles, counts, 0.9 * np.diff(edges), below, color=colour)
        below = below + counts
    panel.set_ylim(0, max(1.08 * below.max(), 1))
    panel.locator_params(axis="y", integer=True, nbins=4)
    panel.axvline(0, color=canvas.INK, linewidth=0.9)
    canvas.set_axis_labels(panel, y="Series")
    return [(verdict, entries[verdict]) for verdict in ("loses", "unclear", "beats")]
