"""The one error, the one warning, and helpers that word them."""

import importlib
from collections.abc import Iterable, Sequence
from numbers import Integral
from types import ModuleType
from typing import Any, Self, cast


class FastcvError(ValueError):
    """Bad input or usage. The message says how many offend, the first offender and the fix.

    Code reads the fields, never the message.
    kind: a short name for what went wrong.
    count: how many rows, cells or series offend, where they can be counted.
    options: the arguments that the message suggests.
    """

    def __init__(
        self,
        message: str,
        *,
        kind: str = "usage",
        count: int | None = None,
        options: tuple[str, ...] = (),
    ) -> None:
        super().__init__(message)
        self.kind, self.count, self.options = kind, count, options

    def __reduce__(self) -> tuple[Any, ...]:
        """Without a call of `__init__`, whose arguments differ from one subclass to the next."""
        return type(self).__new__, (type(self), *self.args), vars(self)


class Offence(FastcvError):
    """An error that counts its offenders and names the first, so that batches' errors add up.

    template: the message, with places for {count} and {first}, and for any `words`.
    unit: what is counted, in the singular.
    first: the first offender, in words; or the number of its row, which `after_rows` moves.
    """

    count: int

    def __init__(
        self,
        template: str,
        *,
        kind: str,
        count: int,
        unit: str,
        first: str | int,
        options: tuple[str, ...] = (),
        **words: str,
    ) -> None:
        self.template, self.unit, self.first, self.words = template, unit, first, words
        message = template.format(count=counted(int(count), unit), first=first, **words)
        super().__init__(message, kind=kind, count=int(count), options=options)

    def _with(self, count: int, first: str | int) -> Self:
        return type(self)(
            self.template, kind=self.kind, count=count, unit=self.unit, first=first,
            options=self.options, **self.words,
        )  # fmt: skip

    def after_rows(self, rows: int) -> Self:
        """The same error, for a batch that so many rows precede."""
        return self._with(self.count, self.first + rows) if isinstance(self.first, int) else self

    def plus(self, others: Iterable[FastcvError]) -> Self:
        """With the offenders of those others that are of the same kind, in the same column."""
        alike = [
            other.count
            for other in others
            if isinstance(other, Offence)
            and (other.kind, other.words.get("column")) == (self.kind, self.words.get("column"))
        ]
        return self._with(self.count + sum(alike), self.first)


def summed(errors: Sequence[FastcvError]) -> FastcvError:
    """The first of the errors of several batches or blocks, with the offenders of all counted."""
    first, *others = errors
    return first.plus(others) if isinstance(first, Offence) else first


class MissingColumn(FastcvError):
    """`absence` says what a table lacks and has; the fix depends on which table it is."""

    def __init__(self, absence: str, present: Sequence[str] = ()) -> None:
        super().__init__(
            f"{absence} Name the columns with id=, time= and value= of a Panel.",
            kind="missing_column",
            options=("id", "time", "value"),
        )
        self.absence, self.present = absence, list(present)


def counted(count: int, noun: str) -> str:
    """'1 row', '1,200 rows', '3 series'."""
    return f"{count:,} {noun}{'' if count == 1 or noun.endswith('series') else 's'}"


def require(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ImportError as error:
        raise FastcvError(
            f"This needs {module.partition('.')[0]}, which is not installed. "
            f"In fastcv's folder, run: pip install '.[{extra}]'"
        ) from error


def check_count(name: str, value: object, least: int = 1, most: int = 10**9) -> None:
    """Refuse an argument that is not a whole number in range."""
    whole = isinstance(value, Integral) and not isinstance(value, bool)
    if not (whole and least <= cast(int, value) <= most):
        raise FastcvError(f"{name} must be a whole number from {least} to {most:,}, not {value!r}.")


def check_choice(name: str, value: object, choices: Sequence[object]) -> None:
    """Refuse an argument that is not one of `choices`."""
    if value not in choices:
        raise FastcvError(f"{name} must be one of {', '.join(map(repr, choices))}, not {value!r}.")
