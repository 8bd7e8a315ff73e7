"""The one error, the one warning, and helpers that word them."""

import importlib
from collections.abc import Sequence
from numbers import Integral
from types import ModuleType
from typing import cast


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


class MissingColumn(FastcvError):
    """`absence` says what a table lacks and has; the fix depends on which table it is."""

    def __init__(self, absence: str) -> None:
        super().__init__(absence)
        self.absence = absence

    def __str__(self) -> str:
        return f"{self.absence} Name the columns with id=, time= and value= of a Panel."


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
