"""Users' names in a picture: shown as they are, in fonts that have their letters."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING

from fastcv.plot.formatting import shortened

if TYPE_CHECKING:
    from matplotlib.figure import Figure

_FONT = "DejaVu Sans"  # ships with matplotlib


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


def make_literal(figure: Figure) -> None:
    """Read no text of the figure as mathematics, and give each the fonts that it needs."""
    from matplotlib.text import Text

    for text in figure.findobj(Text):
        fallbacks = {_font_with(letter) or _FONT for letter in text.get_text()} - {_FONT}
        text.set(parse_math=False, usetex=False, fontfamily=[_FONT, *sorted(fallbacks)])
