"""Bad cells: saying where the first is, and counting them over all batches."""

from collections.abc import Callable, Sequence

import polars as pl

from fastcv.errors import Offence

Locator = Callable[[int], str]  # from a row's position to words such as "line 7 of sales.csv"

# The kinds of fault, in the order in which a batch is checked for them.
_CHECKS = ("bad_number", "bad_time", "fraction", "empty_key", "null_key")


def frame_row(position: int) -> str:
    return f"row {position:,} (counting from 0)"


def quoted(text: object, limit: int = 40) -> str:
    shown = str(text)
    return repr(shown if len(shown) <= limit else shown[:limit] + "...")


def bad_cells(
    column: pl.Series, rows: pl.Series, where: Locator, wanted: str, fix: str, option: str
) -> Offence:
    """The error for these rows, which do not hold a "number" or a "time". `fix` names `option`."""
    return Offence(
        "Column {column!r} has {count} that cannot be read as a {wanted}, first {first}. {fix}",
        kind=f"bad_{wanted}",
        count=len(rows),
        unit="value",
        first=f"{quoted(column[rows[0]])} in {where(rows[0])}",
        options=(option,),
        column=column.name,
        wanted=wanted,
        fix=fix,
    )


class Faults:
    """The faults of a table's batches, added up to the error that the whole table would give.

    A batch stops at its first failed check, so only the earliest check of all is counted in full.
    """

    def __init__(self, columns: Sequence[str]) -> None:
        """`columns` are in the order in which they are checked."""
        self._places = {name: place for place, name in enumerate(columns)}
        self.found: Offence | None = None

    def _rank(self, fault: Offence) -> tuple[int, int]:
        return _CHECKS.index(fault.kind), self._places.get(fault.words["column"], len(self._places))

    def would_report(self, fault: Offence) -> bool:
        return self.found is None or self._rank(fault) < self._rank(self.found)

    def add(self, fault: Offence) -> None:
        if self.found is None or self.would_report(fault):
            self.found = fault.with_traceback(None)  # which would hold the batch
        else:
            self.found = self.found.plus([fault])

    def raise_any(self) -> None:
        if self.found is not None:
            raise self.found
