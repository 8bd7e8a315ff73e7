"""Reading a table of forecasts: its header first, as that says which columns are its keys."""

import contextlib
import sys
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import polars as pl

from fastcv.columns.names import original, safe
from fastcv.errors import FastcvError, MissingColumn
from fastcv.forecasts.keys import Keys, keys_of
from fastcv.forecasts.stated import Stated
from fastcv.io.batches import Batches, files_within, may_stream, read_within
from fastcv.io.frames import Table, is_distributed, is_from, is_path, read_table, reading_frames
from fastcv.io.headers import UNNAMED
from fastcv.io.options import Columns, Format
from fastcv.panel.options import Reading
from fastcv.panel.reshaping import period_starts
from fastcv.runtime import Runtime

if TYPE_CHECKING:
    from fastcv.io.inputs import Inputs


@dataclass(frozen=True)
class OpenSource:
    """Its tables have the data's names for the ids, and their own for all else."""

    frame: Any
    files: "Inputs | None"  # in its place
    keys: Keys
    format: Format
    by_parts: Reading | None = None  # the data's, if the table has its several columns of time

    def whole(self, runtime: Runtime) -> Table:
        from fastcv.io.files import read_files

        columns, frame = self._columns, self.frame
        if self.files is not None:
            frame = read_files(self.files, columns, self.format, runtime.notices)
        return self._named(read_table(frame, columns, self.format))

    def read(self, runtime: Runtime) -> Table | Batches:
        """Within the budget."""
        if self.files is None and not may_stream(self.frame, runtime):
            return self._named(read_table(self.frame, self._columns, self.format))
        read, source = (files_within, self.files) if self.files else (read_within, self.frame)
        with runtime.stage(None, "reading forecasts", counts=False):
            found = read(source, self._columns, self.format, runtime)
        if isinstance(found, Table):
            return self._named(found)
        return Batches(map(self._named, found.tables), found.rows)

    @property
    def _columns(self) -> Columns:
        if self.by_parts is None:
            return self.keys.to_read(list(self.keys.ids))
        columns = self.keys.to_read([*self.keys.ids, *self.by_parts.time_parts])
        return replace(columns, times=columns.times[1:])

    def _named(self, table: Table) -> Table:
        ids = {self.keys.ids.get(name, name): column for name, column in table.ids.items()}
        if self.by_parts is None:
            return Table(ids, table.others)
        parts = {name: ids.pop(name) for name in self.by_parts.time_parts}
        targets = period_starts(parts, self.by_parts, Runtime())
        return Table(ids, pl.DataFrame([targets, *table.others]))


class Source:
    """A table that can be read any number of times, even if it came as a stream or a pipe."""

    def __init__(self, table: Any) -> None:
        self._piped: Inputs | None = None
        if is_from("pandas", table):
            table = _with_plain_names(table)
        elif is_from("pyarrow", table) and hasattr(table, "__arrow_c_stream__"):
            table = sys.modules["pyarrow"].table(table)
        elif not (isinstance(table, pl.DataFrame | pl.LazyFrame) or is_path(table)):
            table = table if is_distributed(table) else _collected(table)
        self.table = table

    def open(self, stated: Stated, data: Reading | None) -> OpenSource:
        format = Format() if data is None else data.format
        format = replace(format, **stated.file_options, used=set())
        table, keys = self.table, () if data is None else (*data.ids, data.time)
        if isinstance(table, pl.DataFrame) and "" in table and safe("") not in keys:
            table = table.rename({"": f"{UNNAMED}1"})  # an index that pandas saved
        if is_path(table):
            time = stated.time or (data.time if data else "ds")
            files, header = self._open_files(time, data.ids if data else (), format)
        else:
            files, header = None, _frame_header(table)
        refuse_unused_options(stated, format.used)
        parts = set(data.time_parts) if data and stated.time is None else set()
        if not (data and parts and parts <= set(header) and data.time not in header):
            return OpenSource(table, files, keys_of(header, stated, data), format)
        header = [data.time, *(name for name in header if name not in parts)]
        return OpenSource(table, files, keys_of(header, stated, data), format, data)

    def _open_files(
        self, time: str, ids: tuple[str, ...], format: Format
    ) -> tuple["Inputs", list[str]]:
        """The name of the time column helps to find the header, under titles or among sheets."""
        from fastcv.io.files import column_names
        from fastcv.io.inputs import open_inputs

        inputs = self._piped or open_inputs(self.table, format)
        if any(isinstance(getattr(part, "data", None), bytes) for part in inputs.parts):
            self._piped = inputs
        nameless = tuple(name for name in ids if not original(name))
        for name in dict.fromkeys([time, "ds"]):
            with contextlib.suppress(MissingColumn):
                columns = Columns(nameless, (name,), optional=frozenset(nameless), rest=True)
                return inputs, column_names(inputs, columns, format)
        return inputs, column_names(inputs, Columns(rest=True), format)


def refuse_unused_options(stated: Stated, used: Collection[str]) -> None:
    for name in stated.file_options:
        if name not in used:
            needed = {"sheet": "workbook", "encoding": "CSV file"}.get(name, "CSV file or workbook")
            raise FastcvError(
                f"{name}= would be ignored, as the forecasts are in no {needed}. Leave it out.",
                kind="unused_option",
                options=(f"forecast_{name}",),
            )


def _collected(table: Any) -> pl.DataFrame:
    if not (isinstance(table, dict) or hasattr(table, "__arrow_c_stream__")):
        raise FastcvError(
            f"Cannot read a {type(table).__name__} as forecasts. Give a Polars, pandas or Arrow "
            "table, or the path of a file or folder."
        )
    with reading_frames():
        return pl.DataFrame(table)


def _frame_header(frame: Any) -> list[str]:
    if is_from("pandas", frame):
        return list(dict.fromkeys([*frame.columns, *map(str, filter(None, frame.index.names))]))
    if is_from("pyarrow", frame):
        return frame.column_names
    with reading_frames():
        return frame.collect_schema().names()


def _with_plain_names(frame: Any) -> Any:
    """Of a pandas frame: one name for each column, and one for an index that may hold times."""
    if frame.ndim == 1:
        frame = frame.to_frame("forecast" if frame.name is None else frame.name)
    names = ["_".join(filter(None, map(str, n))) if type(n) is tuple else str(n) for n in frame]
    levels = list(frame.index.names)
    for number, name in enumerate(levels):
        if name is None and frame.index.get_level_values(number).dtype.kind not in "iuf":
            levels[number] = f"{UNNAMED}{number}"
    return frame.set_axis(names, axis=1).rename_axis(levels)
