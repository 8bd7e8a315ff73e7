"""What all pictures share. Style is set on each figure, so matplotlib's settings stay untouched."""

from __future__ import annotations

import functools
import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

from fastcv.errors import FastcvError, require
from fastcv.io import outputs
from fastcv.plot.labels import MINUS, shortened

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

Destination = outputs.PathLike | None
Size = tuple[float, float] | None

INK, MUTED, GRID = "#1c2530", "#596573", "#e4e8ed"
# Blue against orange stays distinct with the common kinds of colour blindness.
VERDICT_COLOURS = {"beats": "#1f6fb5", "unclear": "#b9c1cb", "loses": "#d9631e"}
_COLOURS = ("#1f6fb5", "#d9631e", "#1b9470", "#a855a0", "#b8900a", "#4fb0d8", "#7a5c46", "#7d8794")
_DASHES = ("-", "--", ":", "-.")
_FONT = "DejaVu Sans"  # ships with matplotlib
_LEGEND_LETTERS = 24


def new_figure(panels: int, size: Size, *, same_y: bool = True) -> tuple[Figure, list[Axes]]:
    """Panels one above the other, on one horizontal scale."""
    size = size or (8.0, 2.2 + 1.8 * panels)
    figure = require("matplotlib.figure", "plot").Figure(size, layout="constrained")
    figure.set_facecolor("white")
    axes = list(figure.subplots(panels, sharex=True, sharey=same_y, squeeze=False)[:, 0])
    for panel in axes:
        panel.set(facecolor="white", axisbelow=True)
        panel.spines[["top", "right", "left"]].set_visible(False)
        panel.spines["bottom"].set_color(MUTED)
        panel.grid(axis="y", color=GRID)
        panel.tick_params(colors=MUTED, labelsize=10, left=False)
        panel.yaxis.set_major_formatter(functools.partial(_tick, panel))
    return figure, axes


def _tick(panel: Axes, value: float, _: int) -> str:
    low, high = panel.get_ylim()
    rounding = abs(value) < 1e-9 * abs(high - low)
    return f"{0 if rounding else value:,.12g}".replace("-", MINUS)


def line_style(number: int) -> dict[str, Any]:
    turn, colour = divmod(number, len(_COLOURS))
    return {"color": _COLOURS[colour], "linestyle": _DASHES[turn % len(_DASHES)], "linewidth": 1.7}


def set_heading(panel: Axes, text: str) -> None:
    letters = int(9 * panel.figure.bbox.width / panel.figure.dpi)
    panel.set_title(literal(text, letters), loc="left", fontsize=10, color=INK)


def set_axis_labels(panel: Axes, x: str = "", y: str = "") -> None:
    panel.set_xlabel(literal(x, 70), color=MUTED, fontsize=10)
    panel.set_ylabel(literal(y, 26), color=MUTED, fontsize=10)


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


def literal(text: str, most: int) -> str:
    """One line that fits. Letters that no installed font has are spelt as their code points."""
    letters = (
        letter if letter.isprintable() and _font_with(letter) else ascii(letter)[1:-1]
        for letter in shortened(text, most)
    )
    return shortened("".join(letters), most)


@functools.cache
def _font_with(letter: str) -> str | None:
    from matplotlib import font_manager

    fonts = [
        font
        for font in font_manager.fontManager.ttflist
        if font.style == "normal" and font.weight == 400 and "Last Resort" not in font.name
    ]
    for font in sorted(fonts, key=lambda font: (font.name != _FONT, font.name)):
        try:
            if font_manager.get_font(font.fname).get_char_index(ord(letter)):
                return font.name
        except (OSError, RuntimeError):  # removed since matplotlib listed it, or unreadable
            continue
    return None


def finish(figure: Figure, title: str, path: Destination) -> Figure:
    """Add the title, make all text literal, and save."""
    from matplotlib.text import Text

    heading = None
    if title:
        shown = literal(str(title), int(9 * figure.get_figwidth()))
        heading = figure.suptitle(shown, x=0.012, ha="left", fontsize=12, color=INK)
    for text in figure.findobj(Text):
        fallbacks = {_font_with(letter) or _FONT for letter in text.get_text()} - {_FONT}
        text.set(parse_math=False, usetex=False, fontfamily=[_FONT, *sorted(fallbacks)])
    if heading is not None:  # wide letters may still overrun
        room = 0.94 * figure.bbox.width / max(heading.get_window_extent().width, 1)
        heading.set_fontsize(12 * min(room, 1))
    # Without pyplot, this is what makes a notebook show the figure.
    figure._repr_png_ = functools.partial(rendered, figure, "png")  # type: ignore[attr-defined]
    if path is not None:
        kind = Path(path).suffix.lower()
        if kind not in (".png", ".svg"):
            raise FastcvError(f"path must end in .png or .svg, not {os.fspath(path)!r}.")
        with outputs.replacing(path) as file:
            file.write(rendered(figure, "png" if kind == ".png" else "svg"))
    return figure


def rendered(figure: Figure, kind: Literal["png", "svg"]) -> bytes:
    buffer = io.BytesIO()
    figure.savefig(buffer, format=kind, dpi=150, facecolor="white", metadata={"Date": None})
    return buffer.getvalue()
