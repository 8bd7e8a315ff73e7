"""Arranged series in memory: their values, and what time each position stands for."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import polars as pl

from fastcv.calendar import Calendar, grid
from fastcv.calendar.zones import localized
from fastcv.columns.arrays import take
from fastcv.columns.stretches import bounds_of, owners, ranges
from fastcv.io.frames import stated_times
from fastcv.io.options import Format
from fastcv.jit import Kernel, buffers
from fastcv.panel import scanning
from fastcv.runtime import Runtime

NO_MATCH = -2


@dataclass(frozen=True)
class Block:
    """A whole panel, or some of its series. Arrays have one entry a series, in key order.

    A position counts periods from a series' first observed value.
    """

    keys: pl.DataFrame
    time: str
    value: str
    values: np.ndarray  # all series' slots; NaN where not observed
    start: np.ndarray
    length: np.ndarray
    missing: np.ndarray
    infinite: np.ndarray
    dtype: pl.DataType  # of the time column
    calendar: Calendar | None  # None only for consecutive observations that fit no grid
    first: np.ndarray | None  # the tick of position 0; None for consecutive observations
    rules: np.ndarray | None = None  # each series' day of the month, if they differ
    stamps: np.ndarray | None = None  # each slot's own stamp, where the grid does not tell it
    format: Format = field(default_factory=Format)  # how times in arguments are to be read
    attributes: pl.DataFrame = field(default_factory=pl.DataFrame)

    def __len__(self) -> int:
        return len(self.start)

    def __getitem__(self, series: slice | np.ndarray) -> Block:
        names = ("start", "length", "missing", "infinite", "first", "rules")
        cut = {n: getattr(self, n)[series] for n in names if getattr(self, n) is not None}
        keys, attributes = (f[series] if f.width else f for f in (self.keys, self.attributes))
        return replace(self, keys=keys, attributes=attributes, **cut)

    def labels(self, names: Iterable[str]) -> list[pl.Series]:
        """Ids or attributes."""
        return [self.keys[name] if name in self.keys else self.attributes[name] for name in names]

    def key_columns(self, series: np.ndarray) -> list[pl.Series]:
        return [take(column, series) for column in self.keys]

    def trimmed(self, skip: np.ndarray | None = None, runtime: Runtime | None = None) -> Block:
        """Without each series' first `skip` periods, and then from first to last observed value."""
        names = ["start", "length", "missing", "infinite", *["first"] * (self.first is not None)]
        found: dict[str, Any] = dict(
            zip(names, buffers.empty((len(names), len(self)), np.int64), strict=True)
        )
        block, step = replace(self, **found), self.calendar.step if self.calendar else 0

        def trim(series: slice) -> None:
            job = scanning.Trimming(begin=series.start, end=series.stop, skip=skip, step=step)
            scanning.inspect(self._arrays(), block._arrays(), job)

        if runtime is None:
            trim(slice(0, len(self)))
        else:
            runtime.each(trim, runtime.balanced_slices(bounds_of(self.length)))
        return block

    def _arrays(self) -> scanning.BlockArrays:
        return scanning.BlockArrays(
            values=self.values,
            stamps=self.stamps,
            start=self.start,
            length=self.length,
            missing=self.missing,
            infinite=self.infinite,
            first=self.first,
        )

    def nth_observed(self, series: np.ndarray, n: np.ndarray | int) -> np.ndarray:
        """The position of each series' n-th observed value, or its length if it has too few."""
        return self._search(scanning.nth_observed, series, np.broadcast_to(n, len(series)))

    def _search(self, kernel: Kernel, series: np.ndarray, wanted: np.ndarray) -> np.ndarray:
        queries = scanning.Queries(
            count=len(series),
            series=series.astype(np.int64),
            wanted=wanted.astype(np.int64),
            positions=buffers.empty(len(series), np.int64),
        )
        kernel(self._arrays(), queries)
        return queries.positions

    def times(self, series: np.ndarray, positions: np.ndarray) -> pl.Series:
        """The stamps of positions, which may lie beyond the end."""
        rules = None if self.rules is None else self.rules[series]
        if self.stamps is None:
            assert self.calendar is not None and self.first is not None
            return self.calendar.stamps(self.first[series] + positions * self.calendar.step, rules)
        inside = np.minimum(positions, self.length[series] - 1)
        times = pl.Series(self.stamps.take(self.start[series] + inside, mode="clip")).cast(
            self.dtype
        )
        unknown = (inside < 0) & (self.first is None)
        if self.calendar is None:
            unknown |= positions > inside
        elif (positions > inside).any():
            ticks = self.calendar.ticks(times, rules) + (positions - inside) * self.calendar.step
            later = self.calendar.stamps(ticks, rules)
            times = later.zip_with(pl.Series(positions > inside), times.cast(later.dtype))
        return times.scatter(np.flatnonzero(unknown), None)

    def stated_times(self, name: str, values: Sequence[Any]) -> pl.Series:
        """Times that were given as an argument, read as the data's were."""
        times = stated_times(name, values, self.dtype, self.format)
        if self.calendar is None or self.calendar.zone is None:
            return times
        # The data's days are local ones that are kept in UTC, so a bare date is a local one too.
        local = localized(times.dt.replace_time_zone(None), self.calendar.zone).to_physical()
        return local.cast(self.dtype).zip_with(times == times.dt.truncate("1d"), times)

    def locate(self, series: np.ndarray, times: pl.Series, *, exact: bool) -> np.ndarray:
        """The last position at or before each stamp; or, if `exact`, its own or NO_MATCH."""
        if self.first is None or self.calendar is None:
            assert self.stamps is not None
            wanted = grid.integers(times)
            positions = self._search(scanning.latest_stamp, series, wanted)
            if exact:
                found = self.stamps.take(self.start[series] + positions, mode="clip")
                positions[(positions < 0) | (found != wanted)] = NO_MATCH
            return positions
        calendar = self.calendar
        slack = calendar.tolerance if exact else calendar.daylight
        ticks = calendar.ticks(times, None if self.rules is None else self.rules[series])
        elapsed = ticks - (self.first - slack).take(series)
        if calendar.step == 1:
            return elapsed
        positions = elapsed // calendar.step
        if exact:
            positions[elapsed - positions * calendar.step > 2 * slack] = NO_MATCH
        return positions

    def to_frame(self) -> pl.DataFrame:
        series = owners(self.length)
        values = self.values[ranges(self.start, self.length)]
        return pl.DataFrame(
            [
                *self.key_columns(series),
                self.times(series, ranges(0, self.length)).alias(self.time),
                pl.Series(self.value, values, nan_to_null=True),
            ]
        )
