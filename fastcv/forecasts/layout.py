"""What the columns of a user's table of forecasts mean."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

from fastcv.columns.arrays import as_polars
from fastcv.errors import FastcvError, check_count
from fastcv.io.frames import Table, is_label
from fastcv.io.options import Format
from fastcv.panel.options import Reading

CUTOFF, LEAD, MODEL = "cutoff", "h", "model"
_BOUND = re.compile(r"(?:(?P<owner>.*)[-_])??(?P<side>lo|hi)[-_]?(?P<level>\d+(?:\.\d+)?)")
_ACTUAL_NAMES = ("y", "actual", "actuals")
_FORECAST_NAMES = ("forecast", "yhat", "y_hat", "prediction")


@dataclass(frozen=True)
class Forecasts:
    """A user's table of forecasts, and what they said of it."""

    source: Any
    cutoff: Any = None
    h: int | None = None

    @classmethod
    def of(cls, given: Any, cutoff: Any, h: int | None) -> "Forecasts":
        """For the verbs: what they were given as `forecasts`, with their own `cutoff` and `h`."""
        return cls(given, cutoff, h)


@dataclass(frozen=True)
class UserModel:
    name: str
    column: str
    bounds: dict[float, tuple[str, str]]  # the low and the high column, by level in percent

    @property
    def columns(self) -> list[str]:
        return [self.column, *(name for pair in self.bounds.values() for name in pair)]


@dataclass(frozen=True)
class Layout:
    """What a table's columns mean. It is settled once, however many batches the table has."""

    time: str
    models: tuple[UserModel, ...]
    long: bool  # a column says whose forecast each row is
    in_sample: bool
    cutoff: Any  # stated for the whole table, or None
    h: int | None  # likewise
    format: Format


@dataclass
class Contents:
    """What has been seen of a table, batch by batch. Its layout follows from this alone."""

    reading: Reading  # of the panel
    rows: int = 0
    columns: list[str] = field(default_factory=list)  # all but the ids
    numeric: list[str] = field(default_factory=list)  # those that may hold forecasts or leads
    models: list[str] = field(default_factory=list)  # of a long table, as they first appear
    has_leads: bool = False  # fitted values have a column of leads that are all null

    def observe(self, batch: Table) -> None:
        others = batch.others
        if not self.rows:
            known = (self.reading.time, CUTOFF, MODEL)
            unknown = [column for column in others if column.name not in known]
            self.columns = others.columns
            self.numeric = [c.name for c in unknown if not is_label(c, self.reading.format)]
        if MODEL in batch.ids:
            names = as_polars(batch.ids[MODEL]).unique(maintain_order=True)
            self.models = list(dict.fromkeys([*self.models, *map(str, names)]))
        self.has_leads |= LEAD in others and others[LEAD].null_count() < others.height
        self.rows += others.height


@dataclass(frozen=True)
class _BoundColumn:
    name: str
    owner: str  # the column of the forecast that it bounds, or "" if it does not say
    side: str
    level: float


def layout_of(contents: Contents, forecasts: Forecasts) -> Layout:
    if not contents.rows:
        raise FastcvError("The table of forecasts has no rows.", kind="no_rows")
    models = _models(contents)
    _check_timing(contents, forecasts)
    return Layout(
        time=contents.reading.time,
        models=models,
        long=bool(contents.models),
        in_sample=LEAD in contents.columns and not contents.has_leads,
        cutoff=forecasts.cutoff,
        h=forecasts.h,
        format=contents.reading.format,
    )


def _models(contents: Contents) -> tuple[UserModel, ...]:
    bounds = [bound for name in contents.numeric if (bound := _as_bound(name))]
    taken = {LEAD, *(bound.name for bound in bounds)}
    points = _point_columns(contents, [name for name in contents.numeric if name not in taken])

    def model(name: str, column: str) -> UserModel:
        own = [bound for bound in bounds if bound.owner == column]
        if not own and len(points) == 1:
            own = [bound for bound in bounds if not bound.owner]
        return UserModel(name, column, _intervals(own))

    if contents.models:
        return tuple(model(name, points[0]) for name in contents.models)
    return tuple(model(column, column) for column in points)


def _as_bound(name: str) -> _BoundColumn | None:
    match = _BOUND.fullmatch(name)
    if match is None or not 0 < float(match["level"]) < 100:
        return None
    return _BoundColumn(name, match["owner"] or "", match["side"], float(match["level"]))


def _intervals(bounds: list[_BoundColumn]) -> dict[float, tuple[str, str]]:
    levels: dict[float, dict[str, str]] = defaultdict(dict)
    for bound in bounds:
        levels[bound.level][bound.side] = bound.name
    for sides in levels.values():
        if len(sides) == 1:
            (name,) = sides.values()
            raise FastcvError(f"Column {name!r} is one bound of an interval. Add the other.")
    return {level: (sides["lo"], sides["hi"]) for level, sides in levels.items()}


def _point_columns(contents: Contents, candidates: list[str]) -> list[str]:
    """A column for each model, or the one column of a long table."""
    actuals = (contents.reading.value.casefold(), *_ACTUAL_NAMES)
    points = [name for name in candidates if name.casefold() not in actuals]
    if not contents.models and points:
        return points
    if contents.models:
        usual = [name for name in points if name.casefold() in _FORECAST_NAMES]
        for narrowed in (candidates, points, usual):
            if len(narrowed) == 1:
                return narrowed
    raise FastcvError(
        f"Cannot tell which column holds the forecasts ({', '.join(contents.columns)}). Give "
        f"each model a column, named other than {actuals}, or have columns 'model' and 'forecast'."
    )


def _check_timing(contents: Contents, forecasts: Forecasts) -> None:
    ways = sum([CUTOFF in contents.columns, forecasts.cutoff is not None, forecasts.h is not None])
    if ways > 1 or (ways == 0 and LEAD not in contents.columns):
        raise FastcvError(
            "Say once when the forecasts were made: with a 'cutoff' column, with cutoff= (one date "
            "for the whole table), or with h= (periods ahead, for every row).",
            options=("cutoff", "h"),
        )
    if forecasts.h is not None:
        check_count("h", forecasts.h)
