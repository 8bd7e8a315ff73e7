"""`since` and `until`: which periods count."""

import re
from dataclasses import dataclass
from datetime import date, datetime
from typing import Any

import numpy as np
import polars as pl

from fastcv.errors import FastcvError
from fastcv.panel.block import Block


@dataclass(frozen=True)
class DateRange:
    """As the user gave them. Both ends are included, and None is no limit."""

    since: Any = None
    until: Any = None

    def __bool__(self) -> bool:
        return self.since is not None or self.until is not None

    def positions(self, block: Block) -> tuple[np.ndarray, np.ndarray]:
        """Each series' first period in the range, and the one after its last."""
        since, end, closed = self._ends(block)
        first = (
            0 * block.length if since is None else _periods_before(since, block, inclusive=False)
        )
        stop = block.length if end is None else _periods_before(end, block, inclusive=closed)
        return first, np.maximum(stop, first)

    def holds(self, times: pl.Series, block: Block) -> pl.Series:
        """Which of some stamps of the block's periods, which may lie beyond the data."""
        since, end, closed = self._ends(block)
        kept = times.is_not_null()
        if since is not None:
            kept &= times >= since
        return kept if end is None else kept & (times <= end if closed else times < end)

    def _ends(self, block: Block) -> tuple[pl.Series | None, pl.Series | None, bool]:
        """As stamps, and whether the second is itself included."""
        since = None if self.since is None else block.stated_times("since", [self.since])
        if self.until is None:
            return since, None, True
        end, length = block.stated_times("until", [self.until]), _length_of(self.until, block)
        end = end if length is None else end.dt.offset_by(length)
        if since is not None and (since > end if length is None else since >= end).item():
            raise FastcvError(
                f"since ({self.since}) is after until ({self.until}). Swap them.",
                options=("since", "until"),
            )
        return since, end, length is None


def _length_of(value: Any, block: Block) -> str | None:
    """How long a day or a month is, where the user named one and not an instant."""
    if not block.dtype.is_temporal() or isinstance(value, datetime):
        return None
    if isinstance(value, str) and re.fullmatch(r"\d{4}-\d\d", value.strip()):
        return "1mo"
    return "1d" if isinstance(value, date | int) or ":" not in str(value) else None


def _periods_before(stamp: pl.Series, block: Block, *, inclusive: bool) -> np.ndarray:
    series, stamps = np.arange(len(block)), stamp.new_from_index(0, len(block))
    near = block.locate(series, stamps, exact=False).clip(0, np.maximum(block.length - 1, 0))
    own = block.times(series, near)
    before = (own <= stamps if inclusive else own < stamps).fill_null(False).to_numpy()
    return np.minimum(near + before, block.length)
