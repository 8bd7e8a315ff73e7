"""The one error, the one warning, and helpers that word them."""

import importlib
from types import ModuleType


class FastcvError(ValueError):
    """Bad input or usage. The message says how many offend, the first offender and the fix."""


class FastcvWarning(UserWarning):
    """Everything that one call adjusted or left unscored, with counts."""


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
