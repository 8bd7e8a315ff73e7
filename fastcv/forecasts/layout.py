"""What the columns of a user's table of forecasts mean."""

import itertools
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from fastcv.errors import FastcvError
from fastcv.forecasts.contents import Contents
from fastcv.forecasts.keys import Keys
from fastcv.forecasts.lineup import ASIDE, UNUSED_ACTUAL, Lineup, UserModel
from fastcv.forecasts.parts import Parts, Unclear
from fastcv.forecasts.patterns import Role, meaning_of
from fastcv.forecasts.rows import Holds, element_names
from fastcv.forecasts.stated import TIMINGS, Stated
from fastcv.io.frames import as_numbers
from fastcv.io.options import Format
from fastcv.notices import Notices
from fastcv.panel.options import Reading

CUTOFF, LEAD, MODEL = "cutoff", "h", "model"  # as results name them
_LISTED = 12  # names, in a message


class ColumnRole(NamedTuple):
    column: str  # or "a to z", for many neighbours with one role
    role: str


class Unstacked(NamedTuple):
    """A column that is made of some of the rows of a table with a row a quantile or sample."""

    source: str
    holds: Holds
    label: float

    @property
    def name(self) -> str:
        return f"{self.source}[{self.holds.name} {self.label}]"


@dataclass(frozen=True)
class Layout:
    """What a table's columns mean. It is settled once, however many batches the table has."""

    keys: Keys
    models: tuple[UserModel, ...]
    owners: tuple[str, ...]  # what a column calls each model, if one does
    lists: dict[str, int]  # the columns of lists, and their lengths
    unstacked: tuple[Unstacked, ...]
    in_sample: bool
    duplicates: str
    format: Format
    freq: str | int | None  # as it was stated for the data
    roles: tuple[ColumnRole, ...]  # how each column was understood, for people to read
    set_aside: tuple[str, ...]

    @property
    def long(self) -> bool:
        """Whether a column says whose forecast each row is."""
        return bool(self.owners)

    @property
    def sources(self) -> list[str]:
        """The table's own columns that hold forecasts, with each list as its elements."""
        made = {column.name: column.source for column in self.unstacked}
        used = (made.get(name, name) for model in self.models for name in model.columns)
        return list(dict.fromkeys(used))

    def note_set_aside(self, notices: Notices) -> None:
        if not self.set_aside:
            return
        text = f"columns set aside, and not scored as models: {_listed(self.set_aside)}"
        notices.remark("columns_set_aside", text)
        if any(model.lacks_level for model in self.models):
            text = "bounds are used only if level= gives their width"
            notices.remark("no_level", text, options=("level",))


def _listed(names: Iterable[str]) -> str:
    names = list(names)
    more = f" and {len(names) - _LISTED} more" if len(names) > _LISTED else ""
    return ", ".join(names[:_LISTED]) + more


def layout_of(contents: Contents, stated: Stated, data: Reading | None) -> Layout:
    """Without `data`, only to show how the columns are understood so far."""
    if not contents.rows:
        raise FastcvError("The table of forecasts has no rows.", kind="no_rows")
    keys, lineup = contents.keys, Lineup(contents, stated, data, contents.keys.roles)
    try:
        models, unstacked = _models(lineup)
        if data is not None:
            _check_times(contents, stated, data)
    except Unclear as error:
        shown = _listed(f"{name} ({role})" for name, role in _collapsed(_roles(lineup)))
        raise FastcvError(
            f"{error} The columns were understood as: {shown}.",
            kind=error.kind,
            options=error.options,
        ) from None
    roles = _roles(lineup)
    return Layout(
        keys=keys,
        models=models,
        owners=tuple(contents.owners) if Role.MODEL in keys.named else (),
        lists=contents.lists,
        unstacked=unstacked,
        in_sample=Role.LEAD in keys.named and not contents.has_leads,
        duplicates=stated.duplicates,
        format=contents.format,
        freq=None if data is None else data.policy.freq,
        roles=_collapsed(roles),
        set_aside=tuple(name for name, role in roles.items() if role.startswith(ASIDE)),
    )


def _roles(lineup: Lineup) -> dict[str, str]:
    contents, data = lineup.contents, lineup.data

    def role(name: str) -> str:
        if name in lineup.roles:
            return lineup.roles[name]
        if name in contents.lists:
            first = lineup.roles.get(element_names(name, 1)[0], "")
            return f"lists of {contents.lists[name]}, starting with a {first}" if first else "lists"
        if contents.keys.chosen:
            return "not chosen"
        if name in contents.numeric:
            return "numbers"
        if meaning_of(name).role == Role.ACTUAL or (data and name == data.value):
            return UNUSED_ACTUAL
        return f"{ASIDE}not numbers" if data else "not numbers: set aside, unless the data names it"

    return {name: role(name) for name in contents.keys.header}


def _collapsed(roles: dict[str, str]) -> tuple[ColumnRole, ...]:
    rows: list[ColumnRole] = []
    for role, group in itertools.groupby(roles, roles.__getitem__):
        names = list(group)
        if len(names) > 3 and role.startswith(Role.SAMPLE):
            names = [f"{names[0]} to {names[-1]}"]
        rows += [ColumnRole(name, role) for name in names]
    return tuple(rows)


def _check_times(contents: Contents, stated: Stated, data: Reading) -> None:
    keys = contents.keys
    is_guess = stated.time is None and keys.time.casefold() != data.time.casefold()
    is_index = is_guess and meaning_of(keys.time).role == Role.ROW_NUMBER
    if is_index and contents.head[keys.time].dtype.is_integer():
        raise Unclear(
            f"Cannot tell whether {keys.time!r} numbers the rows or the periods. Name the column "
            "of the targets with time= of Forecasts.",
            kind="missing_column",
            options=("forecast_time",),
        )
    if keys.timing is None:
        raise Unclear(
            "Say once when the forecasts were made: with cutoff= (the last period seen) or h= "
            "(periods ahead), each a column or one value; or name a column with first=, fold= or "
            "made_at= of Forecasts.",
            kind="no_timing",
            options=tuple(TIMINGS),
        )


def _models(lineup: Lineup) -> tuple[tuple[UserModel, ...], tuple[Unstacked, ...]]:
    contents, stated = lineup.contents, lineup.stated
    found = lineup.sorted_columns()
    is_long = Role.MODEL in contents.keys.named
    if is_long and len(found) > 1:
        found = _the_one_of_a_long_table(found, lineup.roles)
    names = list(contents.owners if is_long else found)
    if stated.name is not None and len(names) > 1:
        raise Unclear(
            f"name= is for a lone model, but there are {len(names)}: {_listed(names)}.",
            options=("name",),
        )
    _check_stated_is_used(lineup, [parts for _, parts in found.values()])
    models = []
    unstacked: list[Unstacked] = []
    for column, (point, parts) in found.items():
        _check_bounds_in_order(contents, parts)
        model = lineup.model("each model" if is_long else stated.name or column, point, parts)
        for owner, kinds in (contents.owners or {"": set()}).items():
            own = replace(model, name=stated.name or (owner if is_long else column))
            if contents.keys.row_label:
                lineup.roles[column] = f"quantiles or samples of {model.name}"
                made = [Unstacked(column, *kind) for kind in sorted(kinds)]
                own, unstacked = _of_rows(own.name, made), [*unstacked, *made]
            models.append(own)
    known = (column for column in unstacked if column.holds != Holds.UNKNOWN)
    return tuple(models), tuple(dict.fromkeys(known))


def _the_one_of_a_long_table(
    found: dict[str, tuple[str | None, Parts]], roles: dict[str, str]
) -> dict[str, tuple[str | None, Parts]]:
    usual = [name for name in found if meaning_of(name).role == Role.FORECAST]
    if len(usual) != 1:
        raise Unclear(
            "Cannot tell which column holds the forecasts. Name it with value= or, if each is a "
            "model, list them with columns=.",
            kind="unclear_columns",
            options=("forecast_value", "columns"),
        )
    for name, (_, parts) in found.items():
        roles |= dict.fromkeys([name, *parts], f"{ASIDE}the forecasts are in {usual[0]}")
    return {usual[0]: found[usual[0]]}


def _of_rows(name: str, columns: list[Unstacked]) -> UserModel:
    """A model that has a row for each of its quantiles or samples."""
    one = {column.holds: column.name for column in columns}
    labels = {column.label: column.name for column in columns if column.holds == Holds.QUANTILE}
    whole = 100 if max(labels, default=0) > 1 else 1
    if wrong := [label for label in labels if not 0 < label < whole]:
        raise Unclear(
            f"{name} has the quantile {wrong[0]:g}, which is not between 0 and {whole}. Remove "
            "those rows or, if that column is a model, list the models with columns=.",
            options=("columns",),
        )
    quantiles = {round(label / whole, 10): column for label, column in labels.items()}
    if Holds.MEDIAN in one:
        quantiles.setdefault(0.5, one[Holds.MEDIAN])
    samples = (one[Holds.SAMPLE],) if Holds.SAMPLE in one else ()
    return UserModel.of(name, one.get(Holds.MEAN), quantiles, samples)


def _check_stated_is_used(lineup: Lineup, parts: list[Parts]) -> None:
    meanings = [meaning for own in parts for meaning in own.values()]
    if lineup.stated.level and not any(m.role == Role.BOUND and not m.number for m in meanings):
        raise Unclear(
            "level= is for bounds that do not state their width, such as 'yhat_lower', and there "
            "are none. Leave it out.",
            options=("level",),
        )
    if lineup.stated.quantiles and not lineup.contents.lists:
        raise Unclear(
            "quantiles= is for a column of lists, and there is none. Leave it out.",
            options=("quantiles",),
        )


def _check_bounds_in_order(contents: Contents, parts: Parts) -> None:
    """Bounds that cross now and then are scored as they are. Those that always do are swapped."""
    ends = {(m.number, m.upper): name for name, m in parts.items() if m.role == Role.BOUND}
    for (level, upper), name in ends.items():
        if not upper:
            pair = (name, ends[level, True])
            low, high = (as_numbers(contents.head[end], contents.format).to_numpy() for end in pair)
            if (low > high).any() and not (low < high).any():
                raise FastcvError(
                    f"The lower bound {pair[0]!r} is above the upper one, {pair[1]!r}. Swap them.",
                    kind="swapped_bounds",
                )
