"""What all pictures share. Style is set on each figure, so matplotlib's settings stay untouched."""

from __future__ import annotations

import functools
import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from fastcv.errors import FastcvError, require
from fastcv.io import outputs
from fastcv.plot.formatting import MINUS
from fastcv.plot.lettering import literal, make_literal

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Destination = outputs.PathLike | None
Size = tuple[float, float] | None

INK, MUTED, GRID = "#1c2530", "#596573", "#e4e8ed"
# Blue against orange stays distinct with the common kinds of colour blindness.
VERDICT_COLOURS = {
    "beats": "#1f6fb5",
    "unclear": "#b9c1cb",
    "loses": "#d9631e",
    "untested": "#e2ddd0",
}
_COLOURS = ("#1f6fb5", "#d9631e", "#1b9470", "#a855a0", "#b8900a", "#4fb0d8", "#7a5c46", "#7d8794")
_DASHES = ("-", "--", ":", "-.")
_LEGEND_LETTERS = 24


def new_figure(count: int, size: Size, *, same_y: bool = True) -> tuple[Figure, list[Axes]]:
    """Charts one above the other, on one horizontal scale."""
    size = size or (8.0, 2.2 + 1.8 * count)
    figure = require("matplotlib.figure", "plot").Figure(size, layout="constrained")
    figure.set_facecolor("white")
    charts = list(figure.subplots(count, sharex=True, sharey=same_y, squeeze=False)[:, 0])
    for chart in charts:
        chart.set(facecolor="white", axisbelow=True)
        chart.spines[["top", "right", "left"]].set_visible(False)
        chart.spines["bottom"].set_color(MUTED)
        chart.grid(axis="y", color=GRID)
        chart.tick_params(colors=MUTED, labelsize=10, left=False)
        chart.yaxis.set_major_formatter(functools.partial(_tick, chart))
    return figure, charts


def _tick(chart: Axes, value: float, _: int) -> str:
    low, high = chart.get_ylim()
    rounding = abs(value) < 1e-9 * abs(high - low)
    return f"{0 if rounding else value:,.12g}".replace("-", MINUS)


def line_style(number: int) -> dict[str, Any]:
    turn, colour = divmod(number, len(_COLOURS))
    return {"color": _COLOURS[colour], "linestyle": _DASHES[turn % len(_DASHES)], "linewidth": 1.7}


def set_heading(chart: Axes, text: str) -> None:
    letters = int(9 * chart.figure.bbox.width / chart.figure.dpi)
    chart.set_title(literal(text, letters), loc="left", fontsize=10, color=INK)


def set_axis_labels(chart: Axes, x: str = "", y: str = "") -> None:
    chart.set_xlabel(literal(x, 70), color=MUTED, fontsize=10)
    chart.set_ylabel(literal(y, 26), color=MUTED, fontsize=10)


def add_legend(figure: Figure, entries: list[tuple[str, Any]]) -> None:
    names, handles = zip(*entries, strict=True)
    shown = [literal(name, _LEGEND_LETTERS) for name in names]
    inches_each = 0.55 + 0.085 * max(map(len, shown))
    legend = figure.legend(
        handles,
        ["x"] * len(shown),  # the real labels come later: those that start with _ would be dropped
        loc="outside lower center",
        ncols=max(1, int(figure.get_figwidth() / inches_each)),
        frameon=False,
        fontsize=10,
        labelcolor=INK,
        handlelength=1.5,
        columnspacing=1.4,
    )
    for text, name in zip(legend.get_texts(), shown, strict=True):
        text.set_text(name)


def finish(figure: Figure, title: str, path: Destination) -> Figure:
    """Add the title, make all text literal, and save."""
    heading = None
    if title:
        shown = literal(str(title), int(9 * figure.get_figwidth()))
        heading = figure.suptitle(shown, x=0.012, ha="left", fontsize=12, color=INK)
    make_literal(figure)
    if heading is not None:  # wide letters may still overrun
        room = 0.94 * figure.bbox.width / max(heading.get_window_extent().width, 1)
        heading.set_fontsize(12 * min(room, 1))
    # Without pyplot, this is what makes a notebook show the figure.
    figure._repr_png_ = functools.partial(rendered, figure, "png")  # type: ignore[attr-defined]
    if path is not None:
        _save(figure, path)
    return figure


def _save(figure: Figure, path: outputs.PathLike) -> None:
    ending = Path(path).suffix.lower()
    if ending not in (".png", ".svg"):
        raise FastcvError(
            f"path must end in .png or .svg, not {os.fspath(path)!r}.", options=("path",)
        )
    with outputs.replacing(path) as file:
        file.write(rendered(figure, "png" if ending == ".png" else "svg"))


def rendered(figure: Figure, kind: Literal["png", "svg"]) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=150, facecolor="white", metadata={"Date": None})
    return buffer.getvalue()
