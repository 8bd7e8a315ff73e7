"""What a caller wants from a source."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from fastcv.errors import FastcvError
from fastcv.io.conventions import Conventions

_NEEDS = {
    "decimal": "no values are stored as text",
    "encoding": "no file is delimited text",
    "sheet": "no file is a workbook",
    "storage_options": "nothing is read from a URL",
}


@dataclass(frozen=True)
class Columns:
    """The columns to read, by role, under the spelling that the result gives them."""

    ids: tuple[str, ...] = ()  # keep their type; text in a text file
    times: tuple[str, ...] = ()  # become integers, dates or datetimes
    values: tuple[str, ...] = ()  # become Float64
    optional: frozenset[str] = frozenset()  # may be absent
    rest: bool = False  # read every other column too, as values
    as_labels: bool = False  # `values` and the rest keep their type, as ids do, but may be null
    ordered: bool = False  # a later row overrules an earlier one
    skipped: frozenset[str] = frozenset()  # not to be read with the rest
    # Readers enter here the name of every column that the source has.
    header: set[str] = field(default_factory=set, repr=False, compare=False)

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.ids, *self.times, *self.values)

    def keeps_type(self, name: str) -> bool:
        return name in self.ids or (self.as_labels and name not in self.times)


@dataclass(frozen=True)
class Format:
    """What settles an ambiguous file. `None` means: work it out, or ask."""

    date_format: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    storage_options: Mapping[str, Any] | None = field(default=None, repr=False, compare=False)
    conventions: Conventions = field(default_factory=Conventions, compare=False)
    # Readers enter here which of the options above had a say.
    used: set[str] = field(default_factory=set, repr=False, compare=False)

    def refuse_unused(self) -> None:
        """To be called once all that the options were given for has been read."""
        for name, reason in _NEEDS.items():
            if getattr(self, name) is not None and name not in self.used:
                other = "the verb" if name == "storage_options" else "Forecasts"
                raise FastcvError(
                    f"{name}= would be ignored, as {reason}. Leave it out, or give it to {other}.",
                    kind="unused_option",
                    options=(name, f"forecast_{name}"),
                )
