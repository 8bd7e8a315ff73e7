"""Finding one table's series among another's."""

import numpy as np
import polars as pl

from fastcv.columns.names import with_safe_names


def series_numbers(theirs: pl.DataFrame, ours: pl.DataFrame) -> np.ndarray:
    """For each of their keys, the number of our series, or -1."""
    theirs, ours = with_safe_names(theirs), with_safe_names(ours)
    if not ours.width or (theirs.schema == ours.schema and theirs.equals(ours)):
        return np.arange(ours.height or 1)
    for name, dtype in ours.schema.items():
        if theirs[name].dtype != dtype:  # a text file's ids meet a frame's numbers, say
            common = pl.col(name).cast(_common_type(dtype, theirs[name].dtype))
            theirs, ours = theirs.with_columns(common), ours.with_columns(common)
    numbered = ours.with_row_index("__series")
    joined = theirs.join(
        numbered, on=ours.columns, how="left", maintain_order="left", nulls_equal=True
    )
    return joined["__series"].cast(pl.Int64).fill_null(-1).to_numpy()


def _common_type(one: pl.DataType, other: pl.DataType) -> type[pl.DataType]:
    if one.is_integer() and other.is_integer():
        return pl.Int128
    return pl.Float64 if one.is_numeric() and other.is_numeric() else pl.String
