"""What pictures are given: a table of results, and the name of a series."""

from collections.abc import Mapping, Sequence
from typing import Any

import polars as pl

from fastcv.errors import FastcvError, counted
from fastcv.metrics import Measure, measure


def result_table(table: Any, needed: Sequence[str], origin: str) -> pl.DataFrame:
    """A verb's result, whether or not it has been through pandas or Arrow."""
    if isinstance(table, pl.LazyFrame):
        table = table.collect()
    if not hasattr(table, "columns"):
        raise FastcvError(f"Expected the table of {origin}, not a {type(table).__name__}.")
    frame = pl.DataFrame(table)
    if absent := [name for name in needed if name not in frame]:
        raise FastcvError(f"The table has no column {absent[0]!r}. Pass that of {origin}.")
    if frame.is_empty():
        raise FastcvError("The table has no rows.")
    return frame.with_columns(pl.col("model").cast(pl.String)).fill_nan(None)


def key_names(table: pl.DataFrame) -> list[str]:
    """In every result, the keys come before the model."""
    return table.columns[: table.get_column_index("model")]


def measures_in(table: pl.DataFrame) -> list[Measure]:
    found = []
    for name in table.columns[len(key_names(table)) :]:
        try:
            found.append(measure(name))
        except FastcvError:
            continue
    return [each for each in found if each.name in table]


def chosen_measure(table: pl.DataFrame, metric: str | None) -> Measure:
    """The one asked for; or else MAE, or the table's first loss, or its first measure."""
    present = measures_in(table)
    names = ", ".join(each.name for each in present) or "none"
    if metric is not None:
        present = [each for each in present if each == measure(metric)]
    if not present:
        raise FastcvError(
            f"The table has no column of {metric or 'errors'}. Its measures: {names}."
        )
    return min(present, key=lambda each: (each.name != "mae", each.ideal is not None))


def one_key(keys: pl.DataFrame, series: Any) -> pl.DataFrame:
    """The row of `keys` that `series` names: an id, a tuple of ids, or a dict by id column."""
    if not keys.width:
        if series is not None:
            raise FastcvError("There is no id column to choose by. Leave out series=.")
        return keys
    if series is None or isinstance(series, Mapping):
        wanted = dict(series or {})
    else:
        values = series if isinstance(series, tuple | list) else [series]
        wanted = dict(zip(keys.columns, values, strict=False))
        if len(values) > keys.width:
            raise FastcvError(f"series has {len(values)} ids, but the columns are {keys.columns}.")
    found = keys
    for name, value in wanted.items():
        if name not in keys:
            raise FastcvError(f"series cannot name {name!r}. The id columns are {keys.columns}.")
        # As text, so that 7 finds the "7" of a CSV file.
        found = found.filter(found[name].cast(pl.String) == pl.Series([value]).cast(pl.String))
    if found.height == 1:
        return found
    first = (found if found.height else keys).row(0)
    example = f"series={first if len(first) > 1 else first[0]!r}"
    if found.is_empty():
        raise FastcvError(f"There is no series {series!r}. Name one like {example}.")
    raise FastcvError(f"Choose one of {counted(found.height, 'series')}, like {example}.")
