"""An array as a panel."""

from typing import Any

import numpy as np
import polars as pl

from fastcv.calendar import Calendar
from fastcv.columns.grouping import Grouping
from fastcv.errors import FastcvError
from fastcv.io.frames import is_path
from fastcv.panel.block import Block
from fastcv.panel.rows import Rows


def is_array(source: Any) -> bool:
    if isinstance(source, pl.Series):
        return source.dtype != pl.Struct
    return isinstance(source, np.ndarray | list | tuple) and not is_path(source)


def array_block(source: Any, id: str, time: str, value: str) -> Block:
    """One series, or one a row. Series and time count from 0, as the array's indices do."""
    try:
        if np.iscomplexobj(source) or getattr(np.asarray(source).dtype, "kind", "") in "mMV":
            raise TypeError(f"its type is {np.asarray(source).dtype}")
        array = np.ascontiguousarray(np.ma.asarray(source, np.float64).filled(np.nan))
    except (TypeError, ValueError) as error:
        raise FastcvError(f"The array must hold numbers, in rows of one length: {error}") from error
    if array.ndim not in (1, 2) or not array.size:
        raise FastcvError(
            f"The array has shape {array.shape}. Give one series, or one row for each series."
        )
    count, periods = array.size // array.shape[-1], array.shape[-1]
    keys = pl.DataFrame({id: np.arange(count)} if array.ndim == 2 else {})
    zeros = np.zeros(count, np.int64)
    return Block(
        keys=keys,
        time=time,
        value=value,
        values=array.reshape(-1),
        start=np.arange(count) * periods,
        length=zeros + periods,
        missing=zeros,
        infinite=zeros,
        dtype=pl.Int64(),
        calendar=Calendar(pl.Int64(), "plain", 1),
        first=zeros,
    )


def array_rows(block: Block) -> Rows:
    """An array as a long table, for the rules that work on rows."""
    bounds = np.append(block.start, len(block.values))
    times = pl.Series(block.time, np.tile(np.arange(block.length[0]), len(block)))
    grouping = Grouping(block.keys, np.arange(len(block), dtype=np.int32), bounds)
    return Rows(grouping, times, block.values, block.value)
