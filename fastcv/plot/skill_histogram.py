"""`skill`: how skill is spread over the series."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import polars as pl

from fastcv.errors import FastcvError, counted
from fastcv.forecasts import CUTOFF, LEAD, MODEL
from fastcv.plot import canvas
from fastcv.plot.canvas import Destination, Size
from fastcv.plot.formatting import percent
from fastcv.plot.results import key_names, result_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

_MOST_MODELS = 12


def skill(
    verdicts: Any, *, title: str | None = None, size: Size = None, path: Destination = None
) -> Figure:
    """Draw a histogram of the series' or groups' skills for each model, coloured by verdict.

    Args:
        verdicts: The result of `compare`, for up to 12 models.
        title: The heading. By default, "The spread of skill".
        size: The width and height, in inches.
        path: A .png or .svg file to save to.

    Returns:
        A matplotlib figure.

    Example:
        >>> import fastcv as fc
        >>> sales = fc.demo_panel(50)
        >>> mine = fc.predict(sales, fc.CV(last=52), models=fc.SES(name="mine"))
        >>> fc.plot.skill(fc.compare(sales, mine)).axes[0].get_title("left")
        'mine'
    """
    table = result_table(verdicts, (MODEL, "skill"), "compare")
    models = table[MODEL].unique(maintain_order=True)
    if len(models) > _MOST_MODELS:
        raise FastcvError(f"{len(models)} models are too many. Filter to {_MOST_MODELS} or fewer.")
    values = table["skill"].drop_nulls().to_numpy()
    if not len(values):
        raise FastcvError("No series has a skill: each is unscored, or has an exact benchmark.")
    edges = _bin_edges(values)
    pooled = "n_series" in table or {LEAD, CUTOFF} & set(key_names(table))
    unit, units = ("group", "Groups") if pooled else ("series", "Series")
    figure, charts = canvas.new_figure(len(models), size, same_y=False)
    for model, chart in zip(models, charts, strict=True):
        rows = table.filter(model=model)
        entries = _draw_histogram(chart, rows.drop_nulls("skill"), edges)
        if without := rows["skill"].null_count():
            model += f" (undefined in {counted(without, unit)})"
        canvas.set_axis_labels(chart, y=units)
        canvas.set_heading(chart, model)
    label = "Skill"
    if np.abs(values).max() > edges[-1]:
        label += " (the end bars hold all beyond them)"
    canvas.set_axis_labels(charts[-1], label, units)
    charts[-1].xaxis.set_major_formatter(lambda value, _: percent(round(value, 9), signed=True))
    charts[-1].set_xticks(np.linspace(-1, 1, 5) * edges[-2:].mean())
    if "verdict" in table:
        canvas.add_legend(figure, entries)
    return canvas.finish(figure, "The spread of skill" if title is None else title, path)


def _bin_edges(skills: np.ndarray) -> np.ndarray:
    """Ties sit in a middle bar, on neither side. Skill has no floor, so tails are cut."""
    most = np.quantile(np.abs(skills), 0.99)
    reach = next((limit for limit in (0.1, 0.2, 0.4, 0.6, 0.8) if most <= limit), 1.0)
    each_side = 20 if len(skills) > 300 else 10
    return np.arange(-each_side - 0.5, each_side + 1) * reach / each_side


def _draw_histogram(chart: Axes, rows: pl.DataFrame, edges: np.ndarray) -> list[tuple[str, Any]]:
    skills = rows["skill"].to_numpy().clip(edges[0], edges[-1])
    verdicts = rows["verdict"].to_numpy() if "verdict" in rows else np.full(len(skills), "unclear")
    below, entries = np.zeros(len(edges) - 1), {}
    for verdict in ("loses", "beats", "unclear", "untested"):
        counts = np.histogram(skills[verdicts == verdict], edges)[0]
        middles, colour = (edges[:-1] + edges[1:]) / 2, canvas.VERDICT_COLOURS[verdict]
        entries[verdict] = chart.bar(middles, counts, 0.9 * np.diff(edges), below, color=colour)
        below = below + counts
    chart.set_ylim(0, max(1.08 * below.max(), 1))
    chart.locator_params(axis="y", integer=True, nbins=4)
    chart.axvline(0, color=canvas.INK, linewidth=0.9)
    shown = ["loses", "unclear", "beats", *["untested"] * ("untested" in verdicts)]
    return [(verdict, entries[verdict]) for verdict in shown]
