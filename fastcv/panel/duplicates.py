"""Several rows in one period."""

import numpy as np
import polars as pl

from fastcv.errors import Offence
from fastcv.notices import Notices
from fastcv.panel.rows import Rows


def merge(rows: Rows, slots: np.ndarray, values: np.ndarray, rule: str, notices: Notices) -> None:
    """Set `values` at every slot that several rows claim. `slots` has each row's."""
    shared = np.flatnonzero(np.bincount(slots)[slots] > 1)
    if not len(shared):
        return
    claims = pl.DataFrame({"row": shared, "slot": slots[shared], "value": rows.values[shared]})
    repeats = claims.height - claims["slot"].n_unique()
    # Sorting by value makes a sum the same whatever the order of the rows.
    claims = claims.drop_nans("value").sort("slot", "row" if rule == "last" else "value")
    row, slot, value = (column.to_numpy() for column in claims)
    first = np.flatnonzero(np.diff(slot, prepend=-1))
    last = np.append(first[1:], len(slot))[: len(first)] - 1
    if rule == "error" and len(clashes := np.flatnonzero(value[first] != value[last])):
        a, b = first[clashes[0]], last[clashes[0]]
        raise Offence(
            "Rows disagree in {count}, first at {first}. If they are different series, name every "
            'id column with id=. Otherwise choose duplicates="sum", "mean" or "last".',
            kind="rows_disagree",
            count=len(clashes),
            unit="period",
            first=f"{rows.describe(row[a])}: {value[a]} and {value[b]}",
            options=("id", "duplicates"),
        )
    merged = value[last]
    if rule in ("sum", "mean") and len(first):
        with np.errstate(invalid="ignore", over="ignore"):
            merged = np.add.reduceat(value, first) / (last - first + 1 if rule == "mean" else 1)
    values[slot[first]] = merged
    if rule == "error":
        notices.add("repeated_rows", repeats, "repeated row", "counted once")
    else:
        how = f'merged by duplicates="{rule}"'
        notices.add("repeated_rows", repeats, "repeated row", how, options=("duplicates",))
