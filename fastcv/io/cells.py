"""What the parsers of text cells share: the words for "nothing here", and how faults are told."""

from collections.abc import Callable

import polars as pl

from fastcv.errors import FastcvError, counted

Locator = Callable[[int], str]  # from a row's position to words such as "line 7 of sales.csv"

# Compared in lower case, and never applied to ids: NA is also Namibia.
MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "<na>", "\\n", "(blank)"),
    *(".", "..", "-", "--", "\N{EN DASH}", "\N{EM DASH}"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)


def frame_row(position: int) -> str:
    return f"row {position:,} (counting from 0)"


def present(text: pl.Series) -> pl.Series:
    """Text without outer spaces or typographic variants, and null where it means nothing."""
    text = text.str.replace_all(r"\p{No}", "?")  # or a raised footnote mark would become a digit
    text = text.str.normalize("NFKC").str.strip_chars()
    return text.set(text.str.to_lowercase().is_in(MISSING), None)


def quoted(text: object, limit: int = 40) -> str:
    shown = str(text)
    return repr(shown if len(shown) <= limit else shown[:limit] + "...")


def refuse_cells(column: pl.Series, bad: pl.Series, where: Locator, kind: str, fix: str) -> None:
    """Raise if any cell is marked as `bad`."""
    if bad.any():
        rows = bad.arg_true()
        raise FastcvError(
            f"Column {column.name!r} has {counted(len(rows), 'value')} that cannot be read as "
            f"{kind}, first {quoted(column[rows[0]])} in {where(rows[0])}. {fix}"
        )
