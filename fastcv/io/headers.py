"""Finding the header among a table's first rows, and the requested columns in it."""

import re
import unicodedata
from collections.abc import Callable, Sequence

from fastcv.columns.names import original, safe
from fastcv.errors import FastcvError, MissingColumn
from fastcv.io.faults import quoted
from fastcv.io.options import Columns

HEAD_ROWS = 100  # how far down a header is looked for
UNNAMED = "unnamed column "  # and its position, for a column under an empty header cell
_LISTED = 15

Row = Sequence[str]


def _folded(name: str) -> str:
    return unicodedata.normalize("NFKC", original(name)).strip().casefold()


def _as_words(name: str) -> str:
    return re.sub(r"[\s_]+", " ", _folded(name))


_SPELLINGS: tuple[Callable[[str], str], ...] = (str, str.strip, _folded, _as_words)


def find_name(header: Row, name: str, source: str) -> int | None:
    """The position of the closest spelling of `name`."""
    for spell in _SPELLINGS:
        wanted = spell(name)
        found = [position for position, cell in enumerate(header) if spell(cell) == wanted]
        if len(found) > 1:
            twins = " and ".join(quoted(header[position]) for position in found[:2])
            raise FastcvError(f"The columns {twins} of {source} both match {name!r}. Rename one.")
        if found:
            return found[0]
    return None


def match_columns(header: Row, columns: Columns, source: str) -> dict[str, int]:
    """From the name of each column of the result to its position in the header."""
    labelled = [cell if cell.strip() else f"{UNNAMED}{n}" for n, cell in enumerate(header, 1)]
    found = {
        name: find_name(labelled if original(name) else header, name, source)
        for name in columns.names
    }
    absent = [name for name in _required(columns) if found[name] is None]
    if absent:
        names = [quoted(cell) for cell in header if cell.strip()]
        more = f" and {len(names) - _LISTED:,} more" if len(names) > _LISTED else ""
        raise MissingColumn(
            f"There is no column {' or '.join(map(repr, absent))} in {source}. It has "
            f"{', '.join(names[:_LISTED]) or 'none'}{more}.",
            [cell.strip() for cell in header if cell.strip()],
        )
    positions = {name: position for name, position in found.items() if position is not None}
    columns.header.update(header)
    if columns.rest:
        taken = set(positions.values())
        for position, cell in enumerate(labelled):
            name = safe(cell.strip())
            if position in taken or name in columns.skipped:
                continue
            if name in positions:
                raise FastcvError(f"Two columns of {source} are named {name!r}. Rename one.")
            positions[name] = position
    return positions


def row_with_names(rows: Sequence[Row], columns: Columns) -> int | None:
    """The first row that holds every required name, or if none is, every optional one."""
    wanted = set(map(_as_words, _required(columns) or columns.names))
    holders = (index for index, row in enumerate(rows) if wanted <= set(map(_as_words, row)))
    return next(holders, None) if wanted else None


def stacked(rows: Sequence[Row], index: int) -> list[str]:
    """The header in that row, where pandas names only its index if columns have levels."""
    header, width = list(rows[index]), _filled_width(rows[index])
    levels = rows[:index]
    if width == len(header) or not levels:
        return header
    if any(len(row) != len(header) or any(row[1:width]) or not all(row[width:]) for row in levels):
        return header
    return header[:width] + ["_".join(names) for names in zip(*levels, strict=True)][width:]


def first_table_row(rows: Sequence[Row]) -> int | None:
    """The first row over half as wide as the widest, which passes over titles and notes."""
    widths = list(map(_filled_width, rows))
    widest = max(widths, default=0)
    return next((index for index, width in enumerate(widths) if 2 * width > widest), None)


def _filled_width(row: Row) -> int:
    return next((end for end in range(len(row), 0, -1) if row[end - 1].strip()), 0)


def _required(columns: Columns) -> list[str]:
    return [name for name in columns.names if name not in columns.optional]
