"""`Panel`: the data, checked and arranged once."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from fastcv.errors import FastcvError
from fastcv.panel import shapes
from fastcv.panel.arranging import arrange, inspected
from fastcv.panel.part import Part
from fastcv.panel.rows import Policy, rows_of
from fastcv.runtime import Runtime
from fastcv.sources.frames import read_table
from fastcv.sources.request import Columns, Format


class _Usual(str):
    """A default column name, which the data need not have."""


USUAL_ID = _Usual("unique_id")


@dataclass(frozen=True)
class Reading:
    """Everything about how a source becomes a panel."""

    id: str | Sequence[str] | None = USUAL_ID
    time: str = "ds"
    value: str = "y"
    policy: Policy = Policy()
    format: Format = Format()
    wide: bool = False

    @property
    def ids(self) -> tuple[str, ...]:
        names = [self.id] if isinstance(self.id, str) else self.id or []
        return tuple(map(str, names))

    @property
    def columns(self) -> Columns:
        names = (*self.ids, self.time, self.value)
        if len(set(names)) < len(names):
            raise FastcvError(f"id, time and value must be different columns, not {names}.")
        optional = frozenset(self.ids if isinstance(self.id, _Usual) else ())
        if self.wide:
            return Columns(self.ids, optional=optional, rest=True)
        return Columns(self.ids, (self.time,), (self.value,), optional)


class Panel:
    """Many time series, from a frame, an array, a file or a folder.

    id: the column or columns that tell series apart. Without any, the data is one series.
    time, value: the columns of stamps and of numbers.
    freq: a Polars duration such as "1w", or "1bd" for business days. Inferred by default.
    gaps: what an absent row means: "missing", "zero" or "ignore".
    duplicates: what several rows in a period mean: "error", "sum", "mean" or "last".
    date_format, decimal, encoding, sheet: settle what is ambiguous in a file.
    """

    def __init__(
        self,
        source: Any,
        *,
        id: str | Sequence[str] | None = USUAL_ID,
        time: str = "ds",
        value: str = "y",
        freq: str | int | None = None,
        gaps: str = "missing",
        duplicates: str = "error",
        date_format: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        threads: int | None = None,
        wide: bool = False,
    ) -> None:
        policy, format = (
            Policy(freq, gaps, duplicates),
            Format(date_format, decimal, encoding, sheet),
        )
        runtime = Runtime(threads)
        self._load(source, Reading(id, time, value, policy, format, wide), runtime)
        runtime.notices.warn()

    @classmethod
    def from_wide(
        cls, source: Any, *, id: str | Sequence[str] | None = USUAL_ID, **options: Any
    ) -> Panel:
        """From a table with one row a series and one column a period. Options are `Panel`'s."""
        return cls(source, id=id, wide=True, **options)

    @classmethod
    def of(cls, data: Any, runtime: Runtime, reading: Reading | None = None) -> Panel:
        """For the verbs: the data as a panel, whose notices join those of the call."""
        if isinstance(data, Panel):
            return data
        panel = cls.__new__(cls)
        panel._load(data, reading or Reading(), runtime)
        return panel

    def _load(self, source: Any, reading: Reading, runtime: Runtime) -> None:
        self.reading = reading
        self._part = read_part(source, reading, runtime)
        self.notices = runtime.notices.lines()

    def parts(self, runtime: Runtime) -> Iterator[Part]:
        """For the verbs: the series, in key order."""
        yield self._part

    @property
    def freq(self) -> str | None:
        """The frequency, or None for consecutive observations that fit no grid."""
        return self._part.calendar.freq if self._part.calendar else None

    @property
    def keys(self) -> pl.DataFrame:
        """The ids of the series, sorted."""
        return self._part.keys

    def __len__(self) -> int:
        return len(self._part)

    def __repr__(self) -> str:
        return f"Panel({len(self):,} series, freq={self.freq!r})"

    def to_frame(self) -> pl.DataFrame:
        """The rows as they were understood: one a period, sorted, with null where not observed."""
        return pl.concat([part.to_frame() for part in self.parts(Runtime())])


def read_part(source: Any, reading: Reading, runtime: Runtime) -> Part:
    """Read and arrange a source that fits in memory."""
    time, value, columns = reading.time, reading.value, reading.columns
    if shapes.is_array(source):
        part = shapes.array_part(source, (*reading.ids, USUAL_ID)[0], time, value)
        if reading.policy.gaps != "ignore" and reading.policy.freq is None:
            return inspected(part, runtime)
        rows = shapes.array_rows(part)
    elif reading.wide:
        table = read_table(source, columns, reading.format)
        rows = shapes.wide_rows(table, time, value, reading.format, runtime)
    else:
        rows = rows_of(read_table(source, columns, reading.format), time, value, runtime)
    return arrange(rows, reading.policy, runtime)
