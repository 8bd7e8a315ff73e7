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


def _pages(keys: list[list[str]], others: list[list[str]], room: int) -> list[list[list[str]]]:
    """The keys, each time with as many of the other columns as fit, and at least one."""
    pages = [list(keys)]
    for column in others:
        width = len("  ".join(cells[0] for cells in [*pages[-1], column]))
        if width > room and len(pages[-1]) > len(keys):
            pages.append(list(keys))
        pages[-1].append(column)
    return pages


def as_table(result: pl.DataFrame) -> str:
    """The first rows. Columns that do not fit the terminal follow below, beside the same keys."""
    columns = [_cells(column) for column in result.head(_ROWS)]
    # The keys end at the first column of results.
    is_result = [column.name == "n" or column.dtype.is_float() for column in result]
    key_count = is_result.index(True) if any(is_result) else 0
    pages = _pages(columns[:key_count], columns[key_count:], shutil.get_terminal_size().columns)
    text = "\n\n".join(
        "\n".join("  ".join(row).rstrip() for row in zip(*page, strict=True)) for page in pages
    )
    if result.height > _ROWS:
        text += f"\n... and {result.height - _ROWS:,} more rows. Save them all with -o FILE."
    return text
