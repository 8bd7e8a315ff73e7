"""What a user may say about how a source becomes a panel."""

from collections.abc import Sequence
from dataclasses import dataclass

from fastcv.errors import FastcvError, check_choice, check_count
from fastcv.io.options import Columns, Format
from fastcv.panel.season import LONGEST_SEASON


class _Usual(str):
    """A default column name, which the data need not have."""


USUAL_ID = _Usual("unique_id")


@dataclass(frozen=True)
class Policy:
    """How rows become series."""

    freq: str | int | None = None
    gaps: str = "missing"
    duplicates: str = "error"
    end: int | None = None  # the panel's last stamp as its physical integer, once it is known

    def __post_init__(self) -> None:
        check_choice("gaps", self.gaps, ("missing", "zero", "ignore"))
        check_choice("duplicates", self.duplicates, ("error", "sum", "mean", "last"))


@dataclass(frozen=True)
class Reading:
    """Everything about how a source becomes a panel."""

    id: str | Sequence[str] | None = USUAL_ID
    time: str = "ds"
    value: str = "y"
    policy: Policy = Policy()
    format: Format = Format()
    wide: bool = False
    period: int | None = None

    def __post_init__(self) -> None:
        if self.period is not None:
            check_count("period", self.period, most=LONGEST_SEASON)

    @property
    def ids(self) -> tuple[str, ...]:
        names = [self.id] if isinstance(self.id, str) else self.id or []
        return tuple(map(str, names))

    def check_names(self) -> None:
        names = (*self.ids, self.time, self.value)
        if len(set(names)) < len(names):
            raise FastcvError(f"id, time and value must be different columns, not {names}.")

    @property
    def columns(self) -> Columns:
        self.check_names()
        optional = frozenset(self.ids if isinstance(self.id, _Usual) else ())
        if self.wide:
            return Columns(self.ids, optional=optional, rest=True)
        return Columns(
            self.ids,
            (self.time,),
            (self.value,),
            optional,
            ordered=self.policy.duplicates == "last",
        )
