"""The words for "nothing here" in a cell of text."""

import polars as pl

# Compared in lower case, and never applied to ids: NA is also Namibia.
MISSING = (
    *("", "na", "n/a", "n.a.", "nan", "nat", "null", "none", "<na>", "\\n", "(blank)"),
    *(".", "..", "-", "--", "\N{EN DASH}", "\N{EM DASH}"),
    *("#n/a", "#div/0!", "#value!", "#ref!", "#num!", "#name?", "#null!"),
)


def present(text: pl.Series) -> pl.Series:
    """Text without outer spaces or typographic variants, and null where it means nothing."""
    text = text.str.replace_all(r"\p{No}", "?")  # or a raised footnote mark would become a digit
    text = text.str.normalize("NFKC").str.strip_chars()
    return text.set(text.str.to_lowercase().is_in(MISSING), None)
