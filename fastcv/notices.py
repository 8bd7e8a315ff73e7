"""What a call adjusted or left unscored, gathered into its one warning."""

import sys
import threading
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any

from fastcv.errors import counted


@dataclass(frozen=True)
class Notice:
    """One kind of adjustment. Code reads `kind` and `count`; only people read the words."""

    kind: str
    text: str
    count: int | None = None  # None for a remark, which counts nothing
    unit: str = ""  # what is counted, in the singular
    options: tuple[str, ...] = ()  # the arguments that the text names

    def __str__(self) -> str:
        return self.text if self.count is None else f"{counted(self.count, self.unit)} {self.text}"


class FastcvWarning(UserWarning):
    """Everything that one call adjusted or left unscored. `notices` lists it, with counts."""

    def __init__(self, notices: Iterable[Notice]) -> None:
        self.notices = tuple(notices)
        super().__init__(self.notices)

    def __str__(self) -> str:
        return "; ".join(map(str, self.notices)) + "."


class Notices:
    """The notices of one call. Threads may add to it; counts of one notice add up."""

    def __init__(self) -> None:
        self._counts: dict[Notice, int | None] = {}  # each key has no count of its own
        self._lock = threading.Lock()
        self.tallies: Counter[str] = Counter()  # counts that are not said

    def add(
        self, kind: str, count: int, unit: str, text: str, options: tuple[str, ...] = ()
    ) -> None:
        """Note, say, ("missing_periods", 3, "missing period", "inside series")."""
        if count:
            self.absorb([Notice(kind, text, int(count), unit, options)])

    def tally(self, kind: str, count: int) -> None:
        with self._lock:
            self.tallies[kind] += count

    def remark(self, kind: str, text: str, options: tuple[str, ...] = ()) -> None:
        """Note something that has no count."""
        self.absorb([Notice(kind, text, options=options)])

    def absorb(self, notices: Iterable[Notice]) -> None:
        for notice in notices:
            key = replace(notice, count=None)
            with self._lock:
                earlier = self._counts.get(key) or 0
                self._counts[key] = None if notice.count is None else earlier + notice.count

    def __iter__(self) -> Iterator[Notice]:
        with self._lock:
            found = [replace(key, count=count) for key, count in self._counts.items()]
        return iter(sorted(found, key=str))

    def count(self, kind: str) -> int:
        return sum(notice.count or 0 for notice in self if notice.kind == kind)

    def warn(self) -> None:
        """Give the warning, if there is anything to say, as from the user's own line.

        What has been said is forgotten, so that no later warning repeats it.
        """
        notices = list(self)
        self._counts.clear()
        if not notices:
            return
        frame: Any = sys._getframe()
        level = 1
        while frame.f_back and frame.f_globals.get("__name__", "").startswith("fastcv."):
            frame, level = frame.f_back, level + 1
        warnings.warn(FastcvWarning(notices), stacklevel=level)
