"""HTML in which everything is escaped, unless it was built here."""

from __future__ import annotations

import base64
import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fastcv.plot.canvas import rendered

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Html(str):
    """Text that is already markup."""


def joined(pieces: Iterable[str]) -> Html:
    return Html("".join(p if isinstance(p, Html) else html.escape(p) for p in pieces))


def tag(name: str, /, *content: str, **attributes: str) -> Html:
    """`css` stands for the class attribute."""
    written = "".join(
        f' {"class" if key == "css" else key}="{html.escape(value)}"'
        for key, value in attributes.items()
        if value
    )
    closing = "" if name in ("img", "meta") else f"{joined(content)}</{name}>"
    return Html(f"<{name}{written}>{closing}")


def section(heading: str, *content: str) -> Html:
    return tag("section", tag("h2", heading), *content)


def note(text: str) -> Html:
    return tag("p", text, css="note")


def bullets(lines: Iterable[str]) -> Html:
    return tag("ul", *(tag("li", line) for line in lines))


@dataclass(frozen=True)
class Column:
    heading: str
    cells: Sequence[str]
    css: str = ""  # "text" is set left and may wrap; "extra" is left out on a phone


def table(columns: Sequence[Column]) -> Html:
    head = tag("tr", *(tag("th", c.heading, css=c.css, scope="col") for c in columns))
    rows = [
        tag("tr", *(tag("td", c.cells[row], css=c.css) for c in columns))
        for row in range(len(columns[0].cells))
    ]
    return tag("div", tag("table", tag("thead", head), tag("tbody", *rows)), css="scroll")


def bar(shares: Iterable[tuple[str, float]]) -> Html:
    """A bar in segments, each with a class and a share of the width."""
    segments = [tag("i", css=css, style=f"width:{share:.2%}") for css, share in shares if share]
    return tag("span", *segments, css="bar")


def chart(figure: Figure, heading: str, caption: str) -> Html:
    """As an image, an SVG keeps its ids and styles to itself."""
    source = "data:image/svg+xml;base64," + base64.b64encode(rendered(figure, "svg")).decode()
    image = tag("img", src=source, alt=f"Chart: {heading}")
    return tag("figure", tag("figcaption", tag("h3", heading), note(caption)), image)
