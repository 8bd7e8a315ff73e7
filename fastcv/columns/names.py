"""Column names that Polars would take for patterns, or would replace: `*`, `^a$` and the empty one.

Nearly every method of a Series fails under such a name. So it gets an invisible suffix where it
comes in, and loses it again in a result.
"""

from collections.abc import Collection, Iterable

import polars as pl

_SUFFIX = "\N{WORD JOINER}"


def safe(name: str) -> str:
    odd = name in ("", "*") or (name.startswith("^") and name.endswith("$"))
    return name + _SUFFIX if odd else name


def original(name: str) -> str:
    bare = name.removesuffix(_SUFFIX)
    return bare if safe(bare) == name else name


def as_asked(names: Iterable[str], asked: Collection[str]) -> list[str]:
    """A source's names, made safe. The empty one, mostly that of row numbers, only if asked for."""
    return [safe(name) if name or safe(name) in asked else name for name in names]


def with_safe_names(frame: pl.DataFrame) -> pl.DataFrame:
    return _named(frame, list(map(safe, frame.columns)))


def with_original_names(frame: pl.DataFrame) -> pl.DataFrame:
    return _named(frame, list(map(original, frame.columns)))


def _named(frame: pl.DataFrame, names: list[str]) -> pl.DataFrame:
    if names != frame.columns:
        frame = frame.clone()
        frame.columns = names
    return frame
