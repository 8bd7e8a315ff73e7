"""Rows of a table of forecasts, by series, with all that describes them turned into numbers."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
import polars as pl

from fastcv.columns.grouping import Grouping, group_rows
from fastcv.errors import FastcvError
from fastcv.forecasts.keys import Keys
from fastcv.forecasts.patterns import Role
from fastcv.io.frames import Table
from fastcv.runtime import Runtime

# The columns that are added: the number of the row's model, its `Holds`, its quantile or sample,
# and its fold.
OWNER, HOLDS, LABEL, FOLD = CODES = ("__owner", "__holds", "__label", "__fold")


class Holds(IntEnum):
    """What a row's value is, in a table with a row for each quantile or sample."""

    MEAN = 0
    MEDIAN = 1
    QUANTILE = 2
    SAMPLE = 3
    UNKNOWN = 4


_CENTRES = {"mean": Holds.MEAN, "point": Holds.MEAN, "median": Holds.MEDIAN}
_KINDS = _CENTRES | {"quantile": Holds.QUANTILE, "sample": Holds.SAMPLE}


@dataclass(frozen=True)
class ForecastRows:
    grouping: Grouping
    frame: pl.DataFrame

    @classmethod
    def of(
        cls, table: Table, keys: Keys, owners: Sequence[str], runtime: Runtime
    ) -> "ForecastRows":
        """`owners` are the names that the rows of a long table may have."""
        frame, ids = table.others, dict(table.ids)
        if not frame.height:  # a block's series may have no forecasts
            return cls(Grouping(pl.DataFrame(), np.empty(0, np.int32), None), frame)
        if model := keys.named.get(Role.MODEL):
            names = group_rows({model: ids.pop(model)}, frame.height, runtime)
            numbers = np.array([owners.index(str(name)) for name in names.keys[model]])
            frame = frame.with_columns(pl.Series(OWNER, numbers[names.of_rows()]))
        if keys.row_label:
            frame = frame.hstack(coded_labels(frame, keys))
        if keys.timing == Role.FOLD:
            frame = frame.with_columns(_codes(frame[keys.named[Role.FOLD]]).alias(FOLD))
        return cls(group_rows(ids, frame.height, runtime), frame)


def _codes(column: pl.Series) -> pl.Series:
    """Floats that are equal where the values are, in every batch. Null stays null."""
    if column.dtype.is_numeric():
        return column.cast(pl.Float64).fill_nan(None)
    return (column.cast(pl.String).hash() % 2**53).cast(pl.Float64).set(column.is_null(), None)


def coded_labels(frame: pl.DataFrame, keys: Keys) -> pl.DataFrame:
    """The columns HOLDS and LABEL. A quantile's label is its number, as the table gives it."""
    assert keys.row_label is not None
    label = frame[keys.named[keys.row_label]]
    number = code = _codes(label)
    if not label.dtype.is_numeric():
        digits = label.cast(pl.String).str.extract(r"^(?i)[pq]?_?([\d.]+)%?$")
        number = digits.cast(pl.Float64, strict=False)
    usual = Holds.SAMPLE if keys.row_label == Role.ROW_SAMPLE else Holds.QUANTILE
    if Role.ROW_KIND in keys.named:
        holds = _looked_up(frame[keys.named[Role.ROW_KIND]], _KINDS, Holds.UNKNOWN)
    else:
        said = pl.lit(usual.value) if number is code else _looked_up(label, _CENTRES, usual)
        holds = pl.when(code.is_null()).then(Holds.MEAN.value).otherwise(said)
    value = pl.when(holds == Holds.QUANTILE).then(number).when(holds == Holds.SAMPLE).then(code)
    told = value.otherwise(0.0)
    holds = pl.when(told.is_null()).then(Holds.UNKNOWN.value).otherwise(holds)
    return pl.select(holds.cast(pl.Int64).alias(HOLDS), told.fill_null(0.0).alias(LABEL))


def _looked_up(words: pl.Series, meanings: dict[str, Holds], otherwise: Holds) -> pl.Expr:
    numbers = {word: holds.value for word, holds in meanings.items()}
    folded = pl.lit(words.cast(pl.String)).str.to_lowercase()
    return folded.replace_strict(numbers, default=otherwise.value)


def element_names(name: str, width: int) -> list[str]:
    """A column of lists is taken as so many columns."""
    return [f"{name}[{place}]" for place in range(width)]


def elements(column: pl.Series, width: int) -> dict[str, np.ndarray]:
    """Those columns, as views of one array."""
    try:
        arrays = column.cast(pl.Array(pl.Float64, width))
    except pl.exceptions.PolarsError as error:
        raise FastcvError(
            f"The lists in column {column.name!r} must all have {width} numbers. If they are not "
            "forecasts, name those that are with columns=.",
            kind="uneven_lists",
            options=("columns",),
        ) from error
    if arrays.has_nulls():
        arrays = arrays.fill_null(pl.lit([np.nan] * width, arrays.dtype))
    table = arrays.to_numpy().reshape(len(column), width)
    return dict(zip(element_names(column.name, width), table.T, strict=True))
