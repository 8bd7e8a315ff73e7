"""Numbers written as text, with either decimal mark."""

from collections.abc import Sequence

import numpy as np
import polars as pl

from fastcv.errors import FastcvError
from fastcv.io.blanks import present
from fastcv.io.faults import Locator, bad_cells, frame_row, quoted
from fastcv.io.options import Format

_OTHER_MARK = {".": ",", ",": "."}
_SAMPLE = 200  # rows that nearly always settle a question, which spares a pass over the rest
_PARALLEL_FROM = 100_000


def parse_numbers(column: pl.Series, format: Format) -> pl.Series:
    """A text column as Float64. Nulls and words such as NA become null."""
    text = column.cast(pl.String)
    mark = DecimalMark(format)
    mark.observe([text], frame_row)
    return to_floats([text], mark.settle(), frame_row)[0]


class DecimalMark:
    """Works out the decimal mark of a whole input, which it is shown piece by piece."""

    def __init__(self, format: Format) -> None:
        if format.decimal not in (None, *_OTHER_MARK):
            raise FastcvError(f"decimal must be '.' or ',', not {format.decimal!r}.")
        self.known, self._format = format.decimal, format
        self._doubts: dict[str, str] = {}  # for each mark, where a value such as 1.234 stands
        self._point_is_usual = True
        self._has_hundreds = False

    def observe(
        self, columns: Sequence[pl.Series], where: Locator, *, point_is_usual: bool = False
    ) -> None:
        """Take evidence from text columns of equal length."""
        if columns:
            self._format.used.add("decimal")
        if self.known or not columns or not len(columns[0]):
            return
        self._point_is_usual &= point_is_usual
        for height in sorted({min(_SAMPLE, len(columns[0])), len(columns[0])}):
            text = _stack([column.head(height) for column in columns])
            rows = _each(text, pl.first().str.contains_any([".", ","])).arg_true()
            marked = _bare(text.gather(rows))
            fits = {mark: marked.str.contains(_pattern(mark)) for mark in _OTHER_MARK}
            votes = {mark: (fits[mark] & ~fits[other]).sum() for mark, other in _OTHER_MARK.items()}
            if any(votes.values()):
                self.known = max(votes, key=votes.__getitem__)
                return
        for mark in _OTHER_MARK:
            doubtful = rows.filter(fits[mark] & marked.str.contains(mark, literal=True))
            if len(doubtful) and mark not in self._doubts:
                self._doubts[mark] = f"{quoted(text[doubtful[0]])} in {where(doubtful[0] % height)}"
        if "," in self._doubts and not self._has_hundreds:
            self._has_hundreds = bool(_bare(text).str.contains(r"^[1-9]\d\d$").any())

    def settle(self) -> str:
        if self.known or not self._doubts:
            return self.known or "."
        # Where points are the custom, 1.234 is a fraction, and 1,234 beside 987 is a whole number.
        if self._point_is_usual and ("." in self._doubts or self._has_hundreds):
            return "."
        mark, example = next(iter(self._doubts.items()))
        raise FastcvError(
            f"The number {example} is ambiguous, and no other value settles it. Pass "
            f"decimal={mark!r} if it is a fraction, or decimal={_OTHER_MARK[mark]!r} if "
            f"{mark!r} separates thousands.",
            kind="ambiguous_decimal",
            options=("decimal",),
        )


def to_floats(columns: Sequence[pl.Series], mark: str, where: Locator) -> list[pl.Series]:
    """Text columns of equal length as Float64, in one go, as a wide table has thousands."""
    if not columns:
        return []
    height = len(columns[0])
    text = _stack(columns)
    numbers, unreadable = _convert(text, mark)
    if unreadable:
        culprit = unreadable[0] // height
        bad = pl.int_range(culprit * height, (culprit + 1) * height, eager=True).is_in(unreadable)
        fix = f"Correct it or leave it empty. The decimal mark is taken as {mark!r}; see decimal=."
        raise bad_cells(columns[culprit], bad.arg_true(), where, "number", fix, "decimal")
    return [numbers.slice(i * height, height).alias(c.name) for i, c in enumerate(columns)]


def kinds_of_content(columns: Sequence[pl.Series]) -> tuple[set[str], set[str]]:
    """The names of the text columns that hold some number, and of those with only other text."""
    numeric: set[str] = set()
    worded: set[str] = set()
    for height in (_SAMPLE, None):
        columns = [column for column in columns if column.name not in numeric]
        if not columns or not len(columns[0]):
            return numeric, set()
        text = _bare(_stack([column.slice(0, height) for column in columns]))
        is_number = text.str.contains(f"{_pattern('.')}|{_pattern(',')}")
        is_word = text.str.contains(r"(?i)^[+-]?inf(inity)?$").not_()
        for names, flags in ((numeric, is_number), (worded, is_word)):
            found = flags.fill_null(False).to_numpy().reshape(len(columns), -1).any(axis=1)
            names.update(columns[i].name for i in np.flatnonzero(found))
    return numeric, worded - numeric


def _convert(text: pl.Series, mark: str) -> tuple[pl.Series, list[int]]:
    """The numbers, and the positions of unreadable cells. Plain cells cost one cast."""
    plain = pl.first()
    if mark == ",":
        plain = plain.str.replace_many([",", "."], [".", "?"])
    numbers = _each(text, plain.cast(pl.Float64, strict=False))
    if numbers.null_count() == text.null_count():
        return numbers, []
    rows = (numbers.is_null() & text.is_not_null()).arg_true()
    rows = rows.filter(~text.gather(rows).is_in(["", "NA"]))  # too common for the slow way
    bare = _bare(text.gather(rows))
    digits = bare.str.replace_all(f"[{_OTHER_MARK[mark]} ']", "").str.replace(",", ".")
    fits = bare.str.contains(_pattern(mark) + r"|(?i)^[+-]?inf(inity)?$")
    numbers = numbers.scatter(rows, digits.cast(pl.Float64, strict=False))
    return numbers, rows.filter(~fits).to_list()


def _pattern(mark: str) -> str:
    """A number with this decimal mark. Digits may be grouped in threes, or the Indian way."""
    group = f"[{_OTHER_MARK[mark]} ']"
    whole = f"[0-9]+|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{2,3}})*{group}[0-9]{{3}}"
    return f"^[+-]?(?:(?:{whole})(?:[{mark}][0-9]*)?|[{mark}][0-9]+)(?:[eE][+-]?[0-9]+)?$"


def _bare(text: pl.Series) -> pl.Series:
    """Without currency and percent signs, and with an accountant's minus moved to the front."""
    symbols = ["\N{MINUS SIGN}", "\N{RIGHT SINGLE QUOTATION MARK}"]
    text = text.str.replace_many(symbols, ["-", "'"]).str.replace_all(r"\s*\p{Sc}\s*", "")
    return present(text).str.replace(r"^\((.+)\)$|^(.+)-$", "-${1}${2}").str.replace(r"\s*%$", "")


def _stack(columns: Sequence[pl.Series]) -> pl.Series:
    return pl.concat(columns, rechunk=len(columns) > 1 and len(columns[0]) < _PARALLEL_FROM)


def _each(text: pl.Series, expression: pl.Expr) -> pl.Series:
    """Apply an element-wise expression; the streaming engine spreads a long column over threads."""
    frame = text.to_frame("text")
    if len(text) < _PARALLEL_FROM:
        return frame.select(expression).to_series()
    return frame.lazy().select(expression).collect(engine="streaming").to_series()
