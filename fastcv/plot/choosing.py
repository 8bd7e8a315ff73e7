"""Which series the argument `series=` names."""

from collections.abc import Mapping
from typing import Any

import polars as pl

from fastcv.errors import FastcvError, counted


def one_key(keys: pl.DataFrame, series: Any) -> pl.DataFrame:
    """The row of `keys` that `series` names: an id, a tuple of ids, or a dict by id column."""
    if not keys.width:
        if series is not None:
            raise _refusal("There is no id column to choose by. Leave out series=.")
        return keys
    found = keys
    for name, value in _ids_by_column(series, keys.columns).items():
        if name not in keys:
            raise _refusal(f"series cannot name {name!r}. The id columns are {keys.columns}.")
        # As text, so that 7 finds the "7" of a CSV file.
        found = found.filter(found[name].cast(pl.String) == pl.Series([value]).cast(pl.String))
    if found.height == 1:
        return found
    first = (found if found.height else keys).row(0)
    example = f"series={first if len(first) > 1 else first[0]!r}"
    if found.is_empty():
        raise _refusal(f"There is no series {series!r}. Name one like {example}.")
    raise _refusal(f"Choose one of {counted(found.height, 'series')}, like {example}.")


def _ids_by_column(series: Any, columns: list[str]) -> dict[str, Any]:
    if series is None or isinstance(series, Mapping):
        return dict(series or {})
    ids = series if isinstance(series, tuple | list) else [series]
    if len(ids) > len(columns):
        raise _refusal(f"series has {len(ids)} ids, but the columns are {columns}.")
    return dict(zip(columns, ids, strict=False))


def _refusal(message: str) -> FastcvError:
    return FastcvError(message, options=("series",))
