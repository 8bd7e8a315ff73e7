"""Arrays to columns of a result. What is undefined is null, never NaN or infinity."""

import functools
import math
from collections.abc import Sequence

import numpy as np
import polars as pl

from fastcv.columns.arrays import take
from fastcv.engine.traversal import FIT_FAILED, NON_FINITE, OK, TOO_SHORT
from fastcv.notices import Notices

STATUSES = {OK: "ok", TOO_SHORT: "too_short", NON_FINITE: "non_finite", FIT_FAILED: "fit_failed"}
_MOST_SHARED_ROWS = 1 << 19
_REASONS = {
    TOO_SHORT: "too short for one or more models",
    NON_FINITE: "left out for an infinite value",
    FIT_FAILED: "that a model failed to fit",
}


def numbers(name: str, values: np.ndarray) -> pl.Series:
    values = values.ravel()
    with np.errstate(all="ignore"):
        if math.isfinite(values.sum()):  # the quickest way to tell that all are
            return pl.Series(name, values)
    return pl.Series(name, np.where(np.isfinite(values), values, np.nan), nan_to_null=True)


def integers(name: str, values: np.ndarray) -> pl.Series:
    return pl.Series(name, values.astype(np.int64, order="C", copy=False).ravel())


def labels(name: str, choices: Sequence[str | None], places: np.ndarray) -> pl.Series:
    return take(pl.Series(name, choices, pl.String), places.ravel())


@functools.lru_cache(8)
def _cycle(name: str, choices: tuple[str, ...], rows: int) -> pl.Series:
    return labels(
        name, choices, np.tile(np.arange(len(choices), dtype=np.uint32), rows // len(choices) + 1)
    )


def cycled(name: str, choices: Sequence[str], rows: int) -> pl.Series:
    """The choices over and over. Blocks share one column's memory, as fresh pages are costly."""
    if rows >= _MOST_SHARED_ROWS:
        return _cycle.__wrapped__(name, tuple(choices), rows).slice(0, rows)
    return _cycle(name, tuple(choices), 1 << rows.bit_length()).slice(0, rows)


def statuses(status: np.ndarray) -> pl.Series:
    if np.count_nonzero(status):
        return labels("status", list(STATUSES.values()), status)
    return cycled("status", [STATUSES[OK]], status.size)


def each_model(names: Sequence[str], keys: Sequence[pl.Series], rows: int) -> list[pl.Series]:
    """Each of the rows of keys once for every model, and the column of models."""
    index = np.arange(rows * len(names), dtype=np.uint32)
    index //= len(names)
    return [*(take(column, index) for column in keys), cycled("model", names, len(index))]


def note_unscored(status: np.ndarray, notices: Notices) -> None:
    """Count the series that any model left out, from [series, model] statuses."""
    if np.count_nonzero(status):
        for code, reason in _REASONS.items():
            notices.add(STATUSES[code], (status == code).any(axis=1).sum(), "series", reason)
