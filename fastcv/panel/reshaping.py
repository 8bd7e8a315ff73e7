"""Tables with a period in several columns, or a column for each series, as long ones."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Any

import numpy as np
import polars as pl

from fastcv.calendar import parse_frequency
from fastcv.columns.arrays import as_polars, take
from fastcv.columns.grouping import group_rows
from fastcv.errors import FastcvError, Offence
from fastcv.io.days import read_day
from fastcv.io.frames import Table
from fastcv.panel.options import SERIES, Reading
from fastcv.runtime import Runtime

# What a bare number after the year counts, by the column's name, or else by `freq=`.
_MARKER_BY_NAME = {
    "Q": r"quart|trim|kwart|\b(q|qtr|qr|fq)\b",
    "W": r"week|woche|sem(ai|an)|settim|\b(w|wk|kw|cw|woy|ww)\b",
    "M": r"month|monat|maand|\b(m|mm|mo|mon|mth|mnth|mois|mes|mese|mês|moy)\b",
    "H": r"half|semest|halb",
}
_MARKER_BY_FREQUENCY = {"1q": "Q", "1w": "W", "1mo": "M", "2q": "H"}


def long_tables(table: Table, reading: Reading, runtime: Runtime) -> Iterator[Table]:
    """Tables with one column of times and one of values: one for each column of values."""
    if reading.time_parts:
        parts = {name: table.ids[name] for name in reading.time_parts}
        ids = {name: column for name, column in table.ids.items() if name not in parts}
        table = Table(ids, table.others.with_columns(period_starts(parts, reading, runtime)))
    if not reading.value_columns:
        yield table
    for name in reading.value_columns:
        names = pl.Series(SERIES, [name]).new_from_index(0, table.others.height)
        values = table.others[name].cast(pl.Float64).alias(reading.value)
        yield Table(
            {**table.ids, SERIES: names}, pl.DataFrame([table.others[reading.time], values])
        )


def joined(tables: list[Table]) -> Table:
    if len(tables) == 1:
        return tables[0]
    ids = {name: pl.concat(as_polars(t.ids[name]) for t in tables) for name in tables[0].ids}
    return Table(ids, pl.concat(table.others for table in tables))


def period_starts(parts: dict[str, Any], reading: Reading, runtime: Runtime) -> pl.Series:
    """The first day of each row's period. Only distinct periods are read."""
    periods = group_rows(parts, len(next(iter(parts.values()))), runtime)
    cells = [[_text(cell) for cell in row] for row in periods.keys.rows()]
    days = pl.Series(reading.time, [_first_day(row, reading) for row in cells], pl.Date)
    of_rows = periods.of_rows()
    if days.has_nulls():
        bad = np.flatnonzero(days.is_null().to_numpy()[of_rows])
        raise Offence(
            "The columns {column} name no period in {count}, first {first}. Correct them. time= "
            "takes a year, and then a quarter, a month, an ISO week, or a month and a day.",
            kind="bad_time",
            count=len(bad),
            unit="row",
            first=", ".join(cells[of_rows[bad[0]]]),
            options=("time",),
            column=", ".join(map(repr, parts)),
        )
    return take(days, of_rows)


def _text(cell: object) -> str:
    return re.sub(r"\.0+$", "", str(cell).strip())


def _first_day(cells: list[str], reading: Reading) -> date | None:
    year, part, *day = cells
    if digits := re.fullmatch(r"(?i)(?:[fc]y)?\s*([0-9]{2})", year):
        year = str(getattr(read_day(f"Jan {digits[1]}", "ymd"), "year", ""))
    if part.isdigit():
        marker = _marker(reading)
        part = part if day and marker == "M" else marker + part
    return read_day(" ".join([year, part, *day]), "ymd") if re.search(r"\d{4}", year) else None


def _marker(reading: Reading) -> str:
    name, freq = reading.time_parts[1], reading.policy.freq
    words = re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()
    for marker, pattern in _MARKER_BY_NAME.items():
        if re.search(pattern, words):
            return marker
    if len(reading.time_parts) == 3:
        return "M"
    if freq is not None and not reading.policy.resample:
        stated = parse_frequency(freq, pl.Date()).calendar.freq
        if stated in _MARKER_BY_FREQUENCY:
            return _MARKER_BY_FREQUENCY[stated]
    raise FastcvError(
        f'Column {name!r} may count quarters, months or weeks. Say which with freq="1q", "1mo" '
        'or "1w" (without resample=), or name it "quarter", "month" or "week".',
        kind="ambiguous_dates",
        options=("freq",),
    )
