"""Several rows in one period."""

import numpy as np
import polars as pl

from fastcv.calendar.zones import happened_twice
from fastcv.errors import Offence
from fastcv.notices import Notices
from fastcv.panel.rows import Rows


def merge(
    rows: Rows,
    chosen: np.ndarray,
    slots: np.ndarray,
    values: np.ndarray,
    rule: str,
    notices: Notices,
) -> None:
    """Set `values` at every slot that several of the chosen rows claim. `slots` has each one's."""
    claims = pl.DataFrame({"row": chosen, "slot": slots, "value": rows.values[chosen]})
    near = slots - slots.min()
    few = 100 * len(slots) < near.max()  # then counting over all slots would cost the most
    claims = claims.filter(claims["slot"].is_duplicated() if few else np.bincount(near)[near] > 1)
    repeats = claims.height - claims["slot"].n_unique()
    # Sorting by value makes a sum the same whatever the order of the rows.
    claims = claims.drop_nans("value").sort("slot", "row" if rule == "last" else "value")
    row, slot, value = (column.to_numpy() for column in claims)
    first = np.flatnonzero(np.diff(slot, prepend=-1))
    last = np.append(first[1:], len(slot))[: len(first)] - 1
    if rule == "error" and len(clashes := np.flatnonzero(value[first] != value[last])):
        a, b = first[clashes[0]], last[clashes[0]]
        advice, options = _advice(rows.times.gather(row[first[clashes]]))
        raise Offence(
            "Rows disagree in {count}, first at {first}. {advice}",
            kind="rows_disagree",
            count=len(clashes),
            unit="period",
            first=f"{rows.describe(row[a])}: {value[a]} and {value[b]}",
            options=options,
            advice=advice,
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


def _advice(stamps: pl.Series) -> tuple[str, tuple[str, ...]]:
    """For rows that disagree at these stamps."""
    naive = isinstance(stamps.dtype, pl.Datetime) and stamps.dtype.time_zone is None
    if naive and happened_twice(stamps.unique()):
        return (
            "That hour comes twice where daylight saving ends. If these are local times, name "
            'their zone with timezone=, such as "Europe/Paris".',
            ("timezone",),
        )
    return (
        "If they are different series, name every id column with id=. "
        'Otherwise choose duplicates="sum", "mean" or "last".',
        ("id", "duplicates"),
    )
