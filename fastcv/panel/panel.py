"""`Panel`: the data, checked and arranged once."""

from __future__ import annotations

import copy
import functools
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl

from fastcv.calendar import Calendar
from fastcv.columns.lookup import series_numbers
from fastcv.columns.names import with_original_names, with_safe_names
from fastcv.errors import FastcvError, MissingColumn
from fastcv.io.frames import is_distributed, is_path
from fastcv.io.options import Format
from fastcv.panel import season
from fastcv.panel.attributes import Attributes, local_reader, read_attributes, split_given
from fastcv.panel.block import Block
from fastcv.panel.disk.blocks import StoredBlocks
from fastcv.panel.listed_periods import listed_stamps
from fastcv.panel.loading import load
from fastcv.panel.options import USUAL_ID, USUAL_TIME, USUAL_VALUE, Policy, Reading
from fastcv.panel.two_columns import only_reading
from fastcv.runtime import Runtime


class Panel:
    """Many time series, from a frame, an array, a file or a folder.

    Args:
        source: A Polars, pandas or Arrow table, an array, or the path of files or a folder.
        id: The column or columns that tell series apart. Without any, the data is one series.
        time: The column of stamps; or a year's, and then a quarter's, a month's, a week's, or a
            month's and a day's.
        value: The column of numbers; or a list of columns, each of which is a series.
        freq: A Polars duration such as "1w", "1bd" for business days, or one of pandas' aliases.
            Inferred by default.
        resample: Gather finer rows into the periods of `freq`, by "sum", "mean" or "last".
        calendar: The stamps of all periods, future ones too, in place of `freq`.
        timezone: The zone of times that carry none, and whose days count.
        period: The length of the season, in periods. By default that of the calendar or, where
            times are plain integers, the one that the values show.
        gaps: What an absent row means: "missing", "zero" or "ignore".
        duplicates: What several rows in a period mean: "error", "sum", "mean" or "last".
        attributes: What `by`, `sum_by` and `weigh_by` may name beside the ids: a table keyed by
            some of them, names of the source's columns that are constant in a series, or a list.
        date_format, decimal, encoding, sheet: Settle what is ambiguous in a file.
        storage_options: For URLs, as in Polars.
        threads: How many to read with.
        memory: The budget of the process, such as "1GB", here and for verbs on this panel. What
            does not fit is kept in a temporary file. By default, half of what the machine allows.
        progress: Show a bar while reading takes long.
        wide: Read as `from_wide` does.

    A Spark or Dask frame stays where it is, and is only checked when a verb runs on it.

    Example:
        >>> import polars as pl
        >>> import fastcv as fc
        >>> sales = pl.DataFrame({"sku": "tea", "day": [1, 2, 4], "units": [5, 6, 8]})
        >>> panel = fc.Panel(sales, id="sku", time="day", value="units", gaps="zero")
        >>> panel.to_frame()["units"].to_list()
        [5.0, 6.0, 0.0, 8.0]
    """

    def __init__(
        self,
        source: Any,
        *,
        id: str | Sequence[str] | None = USUAL_ID,
        time: str | Sequence[str] = USUAL_TIME,
        value: str | Sequence[str] = USUAL_VALUE,
        freq: str | int | None = None,
        resample: str | None = None,
        calendar: Any = None,
        timezone: str | None = None,
        period: int | None = None,
        gaps: str = "missing",
        duplicates: str = "error",
        attributes: Any = None,
        date_format: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
        sheet: str | None = None,
        storage_options: Mapping[str, Any] | None = None,
        threads: int | None = None,
        memory: int | str | None = None,
        progress: bool = False,
        wide: bool = False,
    ) -> None:
        format = Format(date_format, decimal, encoding, sheet, storage_options)
        policy = Policy(freq, gaps, duplicates, resample, listed_stamps(calendar), timezone)
        reading = Reading(id, policy=policy, format=format, wide=wide, period=period)
        runtime = Runtime.for_call(threads, progress, memory)
        self._load(source, reading.with_columns(time, value), runtime, attributes)
        format.refuse_unused()
        runtime.notices.warn()

    @classmethod
    def from_wide(
        cls, source: Any, *, id: str | Sequence[str] | None = USUAL_ID, **options: Any
    ) -> Panel:
        """From a table with one row a series and one column a period. Options are `Panel`'s.

        Example:
            >>> import polars as pl
            >>> import fastcv as fc
            >>> wide = pl.DataFrame({"sku": ["tea", "rye"], "2024-01": [5, 1], "2024-02": [6, 2]})
            >>> fc.Panel.from_wide(wide, id="sku")
            Panel(2 series, freq='1mo')
        """
        return cls(source, id=id, wide=True, **options)

    @classmethod
    def of(cls, data: Any, runtime: Runtime, reading: Reading | None = None) -> Panel:
        """For the verbs: the data as a panel, whose notices join those of the call."""
        if isinstance(data, Panel):
            return data
        panel = cls.__new__(cls)
        panel._load(data, reading or Reading(), runtime)
        return panel

    @classmethod
    def of_block(cls, block: Block, reading: Reading, memory: int | None) -> Panel:
        """Of series that were made here, and not read."""
        panel = cls.__new__(cls)
        panel.reading, panel.memory, panel._held = reading, memory, block
        panel.distributed, panel.files, panel.notices = None, [], []
        panel.given_attributes, panel._attributes = None, Attributes()
        return panel

    def _load(
        self, source: Any, reading: Reading, runtime: Runtime, attributes: Any = None
    ) -> None:
        tables, names = split_given(attributes)
        self.reading = replace(reading, attribute_columns=frozenset(names))
        self.memory = runtime.memory
        self.distributed = source if is_distributed(source) else None
        self.given_attributes, self._attributes = attributes, Attributes()
        self.files = [name for one in (source, *tables) for name in files_of(one)]
        if self.distributed is None:
            if names and _is_read_once(source):
                raise FastcvError(
                    f"A pipe or a stream is read once, so attributes= cannot name its column "
                    f"{names[0]!r}. Give the attributes as a table.",
                    options=("attributes",),
                )
            self._held = self._read(source, runtime)
            self._read_attributes(source, runtime)
            if reading.format.date_format and not self.reading.format.conventions.parsed:
                text = "date_format= does not apply to the data, whose times need no reading"
                runtime.notices.remark("unused_option", text, options=("date_format",))
        self.notices = list(map(str, runtime.notices))

    def _read(self, source: Any, runtime: Runtime) -> Block | StoredBlocks:
        with self.reading.learning() as self.reading:
            try:
                return load(source, self.reading, runtime)
            except MissingColumn as error:
                if (named := only_reading(source, error.present, self.reading, runtime)) is None:
                    raise
            self.reading = named
            return load(source, named, runtime)

    def _read_attributes(self, source: Any, runtime: Runtime) -> None:
        own = self.reading.format
        other = Format(decimal=own.decimal, storage_options=own.storage_options, used=own.used)
        readers = local_reader(own, runtime), local_reader(other, runtime)
        found = read_attributes(self.given_attributes, source, self.keys.columns, *readers)
        self.reading.header.update(found.schema(()))  # so that none is taken for a user's model
        if isinstance(self._held, Block):
            self._held = found.onto(self._held)
        else:  # each block on disk gets its own as it is read
            self._attributes = found

    def with_attributes(self, table: pl.DataFrame) -> Panel:
        """A copy that also has these attributes. The table has a row for each series, in order."""
        panel, held = copy.copy(self), self._series
        if isinstance(held, Block):
            added = table.drop(held.keys.columns).get_columns()
            panel._held = replace(held, attributes=pl.DataFrame([*held.attributes, *added]))
        else:
            panel._attributes = Attributes((*self._attributes.tables, table))
        return panel

    @property
    def attribute_types(self) -> dict[str, pl.DataType]:
        if isinstance(self._series, Block):
            return dict(self._series.attributes.schema)
        return self._attributes.schema(self.keys.columns)

    @property
    def _series(self) -> Block | StoredBlocks:
        if self.distributed is not None:
            raise FastcvError("This panel's series are on a cluster. Only the verbs can read them.")
        return self._held

    @property
    def in_memory(self) -> bool:
        return self.distributed is None and isinstance(self._held, Block)

    @property
    def calendar(self) -> Calendar | None:
        return self._series.calendar

    @property
    def settled_reading(self) -> Reading:
        """`reading`, with the ids that the data turned out to have."""
        return self.reading.settled(self.keys.columns)

    def blocks(self) -> Iterator[Block]:
        """For the verbs: the series, in key order."""
        series = self._series
        if isinstance(series, Block):
            return iter([series])
        return map(self._attributes.onto, series.blocks())

    def block_sizes(self) -> list[int]:
        """How many series each block has."""
        series = self._series
        return [len(series)] if isinstance(series, Block) else np.diff(series.edges).tolist()

    @property
    def freq(self) -> str | None:
        """The frequency, or None for consecutive observations that fit no grid."""
        return self._series.calendar.freq if self._series.calendar else None

    @functools.cached_property
    def period(self) -> int:
        """The length of the season, or 1 for none."""
        if known := self.reading.period or season.calendar_season(self.calendar):
            return known
        numbers, series = season.series_to_ask(len(self)), self._series
        pairs = [(series, numbers)] if isinstance(series, Block) else series.holding(numbers)
        return season.shown_season(block[own] for block, own in pairs)

    @property
    def keys(self) -> pl.DataFrame:
        """The ids of the series, sorted."""
        return with_original_names(self._series.keys)

    def __len__(self) -> int:
        return len(self._series)

    def __repr__(self) -> str:
        if self.distributed is not None:
            return "Panel(on a cluster)"
        return f"Panel({len(self):,} series, freq={self.freq!r})"

    def to_frame(self) -> pl.DataFrame:
        """The rows as they were understood: one a period, sorted, with null where not observed."""
        return with_original_names(pl.concat([block.to_frame() for block in self.blocks()]))

    def subset(self, keys: pl.DataFrame) -> pl.DataFrame:
        """The rows of `to_frame` for just the series that `keys` names. Others are not read."""
        if absent := [name for name in self.keys.columns if name not in keys]:
            raise FastcvError(f"The keys have no column {absent[0]!r}.")
        numbers = np.unique(
            series_numbers(with_safe_names(keys)[self._series.keys.columns], self.keys)
        )
        numbers, series = numbers[numbers >= 0], self._series
        if isinstance(series, Block):
            return _frame_of(series, numbers)
        return pl.concat([_frame_of(*pair) for pair in series.holding(numbers)])


def _is_read_once(source: Any) -> bool:
    if is_path(source):
        return "-" in (source if isinstance(source, list | tuple) else [source])
    return isinstance(source, Iterator)


def _frame_of(block: Block, numbers: np.ndarray) -> pl.DataFrame:
    if not len(numbers):
        return with_original_names(block[:1].to_frame().clear())
    return with_original_names(block[numbers].to_frame())


def files_of(source: Any) -> list[str]:
    """The files that a source, or a panel's source, means."""
    if isinstance(source, Panel):
        return source.files
    if not is_path(source):
        return []
    from fastcv.io.listing import input_names
    from fastcv.io.raw import reading

    with reading(str(source)):
        return input_names(source)
