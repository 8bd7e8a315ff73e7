"""`calendar=`: the stamps of the periods, from wherever the user keeps them."""

from collections.abc import Iterable
from typing import Any

import numpy as np
import polars as pl

from fastcv.errors import FastcvError, MissingColumn
from fastcv.io.frames import is_from, read_table
from fastcv.io.options import Columns, Format

_NAME = "calendar"


def listed_stamps(source: Any) -> pl.Series | None:
    """Text and numbers stay as they are, to be read as the data's times are."""
    if source is None:
        return None
    if is_from("pandas", source) and source.ndim == 1:
        source = (
            source.to_series().reset_index(drop=True) if hasattr(source, "to_series") else source
        )
        source = source.to_frame(_NAME).reset_index(drop=True)
    if isinstance(source, np.ndarray) and source.dtype.kind == "M":
        source = source.astype("M8[us]")
    if isinstance(source, pl.Series | np.ndarray | list | tuple | range):
        return _of_values(source)
    return _only_column(source)


def _of_values(values: Iterable[Any]) -> pl.Series:
    try:
        return pl.Series(_NAME, values)
    except (TypeError, ValueError, pl.exceptions.PolarsError) as error:
        raise FastcvError("calendar= must list stamps of one type.", options=(_NAME,)) from error


def _only_column(source: Any) -> pl.Series:
    """It is read as an id, which keeps text as text."""
    try:
        return read_table(source, Columns(ids=(_NAME,)), Format()).to_frame().to_series()
    except MissingColumn as error:
        names = error.present
    if len(names) != 1:
        raise FastcvError(
            f"calendar= must be a list of stamps, or a table or file with one column of them, or "
            f"with one named 'calendar'. This has {len(names)} columns.",
            options=(_NAME,),
        )
    column = read_table(source, Columns(ids=(names[0],)), Format()).to_frame().to_series()
    if column.dtype == pl.String and names[0][:1].isdigit():  # a file with no header
        column = pl.concat([pl.Series([names[0]]), column])
    return column.alias(_NAME)
