"""The columns that say what a row is a forecast of. They are found from the header alone."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from fastcv.columns.names import as_asked
from fastcv.errors import FastcvError
from fastcv.forecasts.patterns import PATTERNS, Role, meaning_of
from fastcv.forecasts.stated import TIMINGS, Stated, option
from fastcv.io.headers import find_name
from fastcv.io.options import Columns
from fastcv.panel.options import Reading

DATED_TIMINGS = (Role.CUTOFF, Role.FIRST, Role.MADE_AT)
ROW_LABELS = (Role.ROW_LABEL, Role.ROW_QUANTILE, Role.ROW_SAMPLE)
_LISTED = 20  # columns, in an error


@dataclass(frozen=True)
class Keys:
    header: tuple[str, ...]
    ids: dict[str, str]  # from the table's name for each to the data's
    named: dict[Role, str]  # the other key columns
    timing: Role | None  # what says when the forecasts were made: a column, or else `value`
    value: Any  # one cutoff or lead for the whole table
    chosen: tuple[str, ...]  # as `Stated.chosen`, in the header's spelling
    skipped: frozenset[str]  # columns that are not read
    ordered: bool  # only its place in the table says which of two rows is the later

    @property
    def time(self) -> str:
        return self.named[Role.TIME]

    @property
    def times(self) -> tuple[str, ...]:
        """The columns of dates."""
        return tuple(self.named[role] for role in (Role.TIME, *DATED_TIMINGS) if role in self.named)

    @property
    def row_label(self) -> Role | None:
        """In a table with a row for each quantile or sample, the role of what says which."""
        return next((role for role in ROW_LABELS if role in self.named), None)

    @property
    def roles(self) -> dict[str, str]:
        ids = dict.fromkeys(self.ids, Role.ID.value)
        return ids | {name: role.value for role, name in self.named.items()}

    def to_read(self, ids: Sequence[str]) -> Columns:
        """`ids` are the table's names for them, or the data's once it has been given those."""
        model = [self.named[Role.MODEL]] if Role.MODEL in self.named else []
        optional = frozenset(self.times[1:])  # fitted values have no cutoff
        return Columns(
            (*ids, *model),
            self.times,
            optional=optional,
            rest=True,
            ordered=self.ordered,
            skipped=self.skipped,
            header=set(self.header),
        )


@dataclass
class _FreeColumns:
    """Each column is taken for one role at most."""

    header: Sequence[str]
    taken: set[str] = field(default_factory=set)

    def spelled(self, name: str) -> str | None:
        left = [column for column in self.header if column not in self.taken]
        place = find_name(left, name, "the forecasts")
        return None if place is None else self._take(left[place])

    def stated(self, argument: str, name: str) -> str:
        if (found := self.spelled(name)) is None:
            fix = f"Give {argument}= one that has no other role."
            raise _no_column(self.header, name, fix, argument)
        return found

    def usual(self, role: Role) -> str | None:
        meanings = {name: meaning_of(name) for name in self.header if name not in self.taken}
        found = [name for name, meaning in meanings.items() if meaning.role == role]
        if not found:
            return None
        return self._take(min(found, key=lambda name: PATTERNS.index(meanings[name].pattern)))

    def _take(self, name: str) -> str:
        self.taken.add(name)
        return name


def _no_column(header: Sequence[str], name: str, fix: str, argument: str) -> FastcvError:
    shown = ", ".join(header[:_LISTED]) + ", ..." * (len(header) > _LISTED)
    return FastcvError(
        f"The forecasts have no column {name!r}. They have: {shown or 'none'}. {fix}",
        kind="missing_column",
        options=(option(argument),),
    )


def keys_of(header: Sequence[str], stated: Stated, data: Reading | None) -> Keys:
    """What is stated comes first, then the data's names, then the usual ones.

    Without `data`, an id or a time that has no usual name is left out.
    """
    header = as_asked(header, () if data is None else (*data.ids, data.time))
    free = _FreeColumns(header)
    chosen = tuple(free.spelled(name) or name for name in stated.chosen)
    named, timing, value = _stated_keys(free, stated)
    ids = _ids(free, stated, data)
    if Role.TIME not in named and (time := _time(free, data)) is not None:
        named[Role.TIME] = time
    # A 'cutoff' column beside one cutoff or lead for the whole table is a contradiction.
    if value is not None and (column := free.usual(Role.CUTOFF)):
        raise FastcvError(
            f"Say once when the forecasts were made: with the column {column!r}, or with "
            f"{stated.timings[0]}=.",
            options=stated.timings,
        )
    for role in TIMINGS.values():
        if timing is None and (column := free.usual(role)):
            named[role], timing = column, role
    if Role.CUTOFF in named and (column := free.usual(Role.LEAD)):
        named[Role.LEAD] = column  # if it is all null, these are fitted values
    if not (stated.columns or stated.model) and (column := free.usual(Role.MODEL)):
        named[Role.MODEL] = column
    named |= _row_labels(free)
    keys = {*ids, *named.values()}
    clashing = set(ids.values()) - keys  # with the names that the ids are given
    unwanted = [name for name in header if name not in keys and not _is_chosen(name, chosen)]
    skipped = frozenset([*clashing, *unwanted]) & set(header)
    ordered = stated.duplicates == "last" and timing != Role.MADE_AT
    return Keys(tuple(header), ids, named, timing, value, chosen, skipped, ordered)


def _is_chosen(name: str, chosen: Sequence[str]) -> bool:
    meaning = meaning_of(name)
    is_part = meaning.role in (Role.MEAN, Role.MEDIAN, Role.BOUND, Role.QUANTILE, Role.SAMPLE)
    owners = ("", *(model.casefold() for model in chosen))
    return not chosen or name in chosen or (is_part and meaning.owner.casefold() in owners)


def _stated_keys(free: _FreeColumns, stated: Stated) -> tuple[dict[Role, str], Role | None, Any]:
    """The columns that arguments name, the timing, and its one value if it has no column."""
    named, timing, value = {}, None, None
    for argument, role in (("time", Role.TIME), ("model", Role.MODEL)):
        if (name := getattr(stated, argument)) is not None:
            named[role] = free.stated(argument, name)
    for argument in stated.timings:
        timing, given = TIMINGS[argument], getattr(stated, argument)
        may_be_date = argument == "cutoff" and any(map(str.isdigit, str(given)))
        if not isinstance(given, str) or (may_be_date and given not in free.header):
            value = given
        else:
            named[timing] = free.stated(argument, given)
    return named, timing, value


def _ids(free: _FreeColumns, stated: Stated, data: Reading | None) -> dict[str, str]:
    if stated.id is not None:
        theirs = [free.stated("id", name) for name in stated.id]
        ours = theirs if data is None else list(data.ids)
        if len(theirs) != len(ours):
            raise FastcvError(
                f"Give id= a column for each of the data's ids: {', '.join(ours) or 'none'}.",
                options=("forecast_id",),
            )
        return dict(zip(theirs, theirs if set(theirs) == set(ours) else ours, strict=True))
    if data is None:
        return {name: name for name in [free.usual(Role.ID)] if name}
    found = {name: free.spelled(name) for name in data.ids}
    absent = [name for name, theirs in found.items() if theirs is None]
    if len(found) == len(absent) == 1:
        found[absent[0]] = free.usual(Role.ID)
    if not all(found.values()):
        fix = f"Name their own columns for {', '.join(data.ids)} with id= of Forecasts."
        raise _no_column(free.header, absent[0], fix, "id")
    return {str(theirs): ours for ours, theirs in found.items()}


def _time(free: _FreeColumns, data: Reading | None) -> str | None:
    """In the last resort it is the index, as pandas saved it."""
    found = None if data is None else free.spelled(data.time)
    for role in (Role.TIME, Role.ROW_NUMBER):
        found = free.usual(role) if found is None else found
    if found is None and data is not None:
        fix = "Name the column of their targets with time= of Forecasts."
        raise _no_column(free.header, data.time, fix, "time")
    return found


def _row_labels(free: _FreeColumns) -> dict[Role, str]:
    for role in ROW_LABELS:
        if label := free.usual(role):
            kind = free.usual(Role.ROW_KIND)
            return {role: label} | ({Role.ROW_KIND: kind} if kind else {})
    return {}
