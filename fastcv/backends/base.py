"""What every backend offers."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, TypedDict

import polars as pl

from fastcv.backends.cluster_frames import cluster_frame
from fastcv.calendar import Calendar
from fastcv.engine.plan import Plan
from fastcv.forecasts import Layout
from fastcv.io.frames import is_distributed, read_table
from fastcv.io.options import Columns, Format
from fastcv.io.outputs import Target, check_not_input
from fastcv.io.storage_options import StorageOptions
from fastcv.panel.panel import files_of
from fastcv.runtime import Runtime


class Options(TypedDict, total=False):
    """What every verb takes."""

    sum_by: str | Sequence[str] | None  # ids or attributes, to add the series up by first
    threads: int | None
    memory: int | str | None  # bytes, or text such as "1GB"
    progress: bool
    output: Target | None  # the rows go there, and the verb returns only the columns
    storage_options: StorageOptions | None  # for URLs; by default, the panel's


@dataclass(frozen=True)
class Outline:
    """What a verb may know of its inputs while it builds a plan."""

    ids: tuple[str, ...]
    time: str
    value: str
    calendar: Calendar | None  # None only for consecutive observations that fit no grid
    layout: Layout | None  # of the user's forecasts
    attributes: dict[str, pl.DataType]
    summed: bool = False  # the series are sums of the user's


@dataclass
class Backend(ABC):
    """A panel, and perhaps forecasts, ready for any number of plans."""

    runtime: Runtime
    outline: Outline
    output: Target | None
    storage_options: StorageOptions | None = field(default=None, repr=False)

    @abstractmethod
    def run(self, plan: Plan) -> Any:
        """The result: a Polars frame, or a cluster's lazy one. With `output`, only its columns.

        One warning gives the notices since the last run, or since the inputs were opened.
        """

    @abstractmethod
    def merged(self, plan: Plan) -> Any:
        """What a plan merges into, which need not be a frame. It is computed at once."""

    def as_result(self, table: pl.DataFrame) -> Any:
        """In the kind of frame that `run` gives."""
        return table

    @abstractmethod
    def period(self) -> int:
        """The length of the panel's season. It is found only if asked for."""

    def read_keyed(self, source: Any) -> pl.DataFrame:
        """All columns of a small table that has the panel's ids."""
        if self.output is not None:
            check_not_input(self.output, files_of(source))
        if is_distributed(source):
            source = cluster_frame(source).collect()
        columns, format = (
            Columns(self.outline.ids, rest=True),
            Format(storage_options=self.storage_options),
        )
        nullable = self.outline.ids if self.outline.summed else ()  # for the null group
        return read_table(source, columns, format, nullable, self.runtime.notices).to_frame()
