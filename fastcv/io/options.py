"""What a caller wants from a source."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Columns:
    """The columns to read, by role, under the spelling that the result gives them."""

    ids: tuple[str, ...] = ()  # keep their type; text in a text file
    times: tuple[str, ...] = ()  # become integers, dates or datetimes
    values: tuple[str, ...] = ()  # become Float64
    optional: frozenset[str] = frozenset()  # may be absent
    rest: bool = False  # read every other column too, as values

    @property
    def names(self) -> tuple[str, ...]:
        return (*self.ids, *self.times, *self.values)


@dataclass(frozen=True)
class Format:
    """What settles an ambiguous file. `None` means: work it out, or ask."""

    date_format: str | None = None
    decimal: str | None = None
    encoding: str | None = None
    sheet: str | None = None
    storage_options: Mapping[str, Any] | None = field(default=None, repr=False, compare=False)
