"""Results and messages for a terminal."""

from __future__ import annotations

import math
import shutil
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import polars as pl

_ROWS = 60


def printable(text: str) -> str:
    """Control characters spelt out, so that an id cannot drive the terminal or forge a log line."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def _cells(column: pl.Series) -> list[str]:
    """The header and the values at one width. Numbers show four digits of a typical one."""
    spec = ""
    if column.dtype.is_float():
        sizes: Any = column.abs().filter(column != 0)
        typical, largest = sizes.median() or 1.0, sizes.max() or 1.0
        decimals = max(3 - math.floor(math.log10(typical)), 0)
        spec = f".{decimals}f" if decimals < 8 and largest < 1e12 else ".3e"
    texts = [column.name, *("-" if value is None else format(value, spec) for value in column)]
    texts = list(map(printable, texts))
    width = max(map(len, texts))
    return [t.rjust(width) if column.dtype.is_numeric() else t.ljust(width) for t in texts]


def as_table(result: pl.DataFrame) -> str:
    """The first rows. Columns that do not fit the terminal follow below, beside the same keys."""
    columns = [_cells(column) for column in result.head(_ROWS)]
    keys = next(
        (k for k, column in enumerate(result) if column.name == "n" or column.dtype.is_float()), 0
    )
    room, pages = shutil.get_terminal_size().columns, [columns[:keys]]
    for column in columns[keys:]:
        if len(pages[-1]) > keys and sum(len(c[0]) + 2 for c in [*pages[-1], column]) - 2 > room:
            pages.append(columns[:keys])
        pages[-1].append(column)
    text = "\n\n".join(
        "\n".join("  ".join(row).rstrip() for row in zip(*page, strict=True)) for page in pages
    )
    if result.height > _ROWS:
        text += f"\n... and {result.height - _ROWS:,} more rows. Save them all with -o FILE."
    return text
