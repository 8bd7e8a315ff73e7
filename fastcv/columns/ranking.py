"""Numbering keys in their sorted order."""

import numpy as np
import polars as pl

from fastcv.columns.arrays import take


def rank_keys(keys: pl.DataFrame) -> tuple[pl.DataFrame, np.ndarray]:
    """The sorted distinct rows, and each row's place among them."""
    if keys.height == 1:
        return keys, np.zeros(1, np.int32)
    keys, order = keys.rechunk(), None
    changes = _changes(keys)
    if changes is None:
        order = keys.select(pl.arg_sort_by(keys.get_columns())).to_series().to_numpy()
        keys = keys[order]
        changes = np.logical_or.reduce([(c[1:] != c[:-1]).to_numpy() for c in keys])
    first = np.concatenate([[True], changes])
    places = np.cumsum(first, dtype=np.int32) - 1
    if order is not None:
        places[order] = places.copy()
    return keys if first.all() else keys.filter(pl.Series(first)), places


def _changes(keys: pl.DataFrame) -> np.ndarray | None:
    """Which rows differ from the one before, if the rows are sorted."""
    changes = np.zeros(keys.height - 1, bool)
    for column in keys:
        if column.dtype.is_nested():
            return None
        before, after = column[:-1], column[1:]
        rises = (after > before).to_numpy()
        ties = np.flatnonzero(~(changes | rises))
        if len(ties) and (take(after, ties) != take(before, ties)).any():
            return None
        changes |= rises
    return changes
