"""What a user may say about how a source becomes a panel."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import polars as pl

from fastcv.calendar.periods import Periods
from fastcv.calendar.zones import check_zone
from fastcv.columns.names import safe
from fastcv.errors import FastcvError, check_choice, check_count
from fastcv.io.conventions import Conventions
from fastcv.io.options import Columns, Format
from fastcv.panel.season import LONGEST_SEASON


class _Usual(str):
    """A column name that the user did not choose."""


USUAL_ID, USUAL_TIME, USUAL_VALUE = _Usual("unique_id"), _Usual("ds"), _Usual("y")
SERIES = "series"  # the id that holds the names of value columns


@dataclass(frozen=True)
class Policy:
    """How rows become series."""

    freq: str | int | None = None
    gaps: str = "missing"
    duplicates: str = "error"
    resample: str | None = None
    calendar: pl.Series | None = field(default=None, compare=False)  # the periods' stamps, as given
    timezone: str | None = None
    # What all blocks must share, once it is known:
    end: int | None = None  # the panel's last stamp, as its physical integer
    periods: Periods | None = field(default=None, compare=False)  # that rows are gathered into

    def __post_init__(self) -> None:
        check_choice("gaps", self.gaps, ("missing", "zero", "ignore"))
        check_choice("duplicates", self.duplicates, ("error", "sum", "mean", "last"))
        check_choice("resample", self.resample, (None, "sum", "mean", "last"))
        if self.timezone is not None:
            check_zone(self.timezone)
        if self.freq is not None and self.calendar is not None:
            raise FastcvError("Give freq= or calendar=, not both.", options=("freq", "calendar"))
        if self.resample and not self.states_calendar:
            raise FastcvError(
                'resample= needs the periods to gather rows into. Add freq=, such as "1w".',
                options=("freq",),
            )
        if self.resample and self.duplicates != "error":
            raise FastcvError(
                "resample= merges all rows of a period, so leave out duplicates=.",
                options=("duplicates",),
            )

    @property
    def states_calendar(self) -> bool:
        return self.freq is not None or self.calendar is not None

    @property
    def needs_order(self) -> bool:
        """Whether the order of the rows can change the panel."""
        return "last" in (self.duplicates, self.resample) or self.timezone is not None


@dataclass(frozen=True)
class Reading:
    """Everything about how a source becomes a panel."""

    id: str | Sequence[str] | None = USUAL_ID
    time: str = USUAL_TIME
    value: str = USUAL_VALUE
    policy: Policy = Policy()
    format: Format = Format()
    wide: bool = False
    period: int | None = None
    time_parts: tuple[str, ...] = ()  # the source's columns that make up `time`, if several do
    value_columns: tuple[str, ...] = ()  # the source's columns of values, if each is a series
    attribute_columns: frozenset[str] = frozenset()  # of the source; in a wide one, no periods
    header: set[str] = field(default_factory=set, repr=False, compare=False)  # as in `Columns`

    def __post_init__(self) -> None:
        if self.period is not None:
            check_count("period", self.period, most=LONGEST_SEASON)
        if len(self.time_parts) > 3:
            raise FastcvError(
                "time= takes a year, and then a quarter, a month, a week, or a month and a day.",
                options=("time",),
            )
        if self.wide and (self.time_parts or self.value_columns):
            raise FastcvError(
                "A wide table has a column for each period, so time= and value= cannot list "
                "columns. For a column for each series, leave out wide=.",
                options=("wide",),
            )

    def with_columns(self, time: str | Sequence[str], value: str | Sequence[str]) -> "Reading":
        """With `time=` and `value=` as the user gave them, each one column or several."""
        times = _names("time", time)
        named: dict[str, Any] = {"time": times[0]} if len(times) == 1 else {"time_parts": times}
        named["value" if isinstance(value, str) else "value_columns"] = (
            safe(value) if isinstance(value, str) else _names("value", value)
        )
        return replace(self, **named)

    @contextlib.contextmanager
    def learning(self) -> Iterator["Reading"]:
        """While the data is read, a copy whose format notes how the data is written."""
        conventions = Conventions(closed=False)
        yield replace(self, format=replace(self.format, conventions=conventions))
        conventions.closed = True

    def settled(self, ids: Sequence[str]) -> "Reading":
        """As the panel turned out: with these ids, and one column of values."""
        return replace(self, id=list(ids), value_columns=())

    @property
    def ids(self) -> tuple[str, ...]:
        names = [self.id] if isinstance(self.id, str) else self.id or []
        return tuple(safe(str(name)) for name in names)

    def check_names(self) -> None:
        made = (*self.ids, *([SERIES] if self.value_columns else []), self.time, self.value)
        for names in (made, (*self.ids, *self.time_columns, *(self.value_columns or [self.value]))):
            if len(set(names)) < len(names):
                raise FastcvError(f"id, time and value must be different columns, not {names}.")

    @property
    def time_columns(self) -> tuple[str, ...]:
        return self.time_parts or (self.time,)

    @property
    def columns(self) -> Columns:
        self.check_names()
        optional = frozenset(self.ids if isinstance(self.id, _Usual) else ())
        if self.wide:
            return Columns(self.ids, optional=optional, rest=True, skipped=self.attribute_columns)
        times = () if self.time_parts else (self.time,)
        values = self.value_columns or (self.value,)
        keys = (*self.ids, *self.time_parts)  # as ids, the parts of a time stay as they are
        ordered = self.policy.duplicates == "last"
        return Columns(keys, times, values, optional, ordered=ordered, header=self.header)


def _names(option: str, given: object) -> tuple[str, ...]:
    if isinstance(given, str):
        return (safe(given),)
    if not isinstance(given, Iterable) or not (names := tuple(safe(str(n)) for n in given)):
        raise FastcvError(f"{option}= takes a column's name, or a list of them.", options=(option,))
    return names
