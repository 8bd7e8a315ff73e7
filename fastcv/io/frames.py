"""Any table, read into the columns asked for: frames, Arrow streams and files."""

import contextlib
import os
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np
import polars as pl

from fastcv.calendar.zones import localized
from fastcv.columns.arrays import as_polars, from_arrow
from fastcv.columns.names import as_asked, original
from fastcv.errors import FastcvError, MissingColumn, Offence, require
from fastcv.io import dates, headers, numbers
from fastcv.io.date_keys import COUNTER
from fastcv.io.options import Columns, Format
from fastcv.io.times import as_times
from fastcv.notices import Notices

Query = TypeVar("Query", pl.DataFrame, pl.LazyFrame)


@dataclass(frozen=True)
class Table:
    """Id columns stay pyarrow's where they came so: converting them costs more than the job."""

    ids: dict[str, Any]  # Polars series or pyarrow chunked arrays
    others: pl.DataFrame

    def renamed(self, names: dict[str, str]) -> "Table":
        if not names:
            return self
        ids = {names.get(name, name): column for name, column in self.ids.items()}
        return Table(ids, self.others.rename(names, strict=False))

    def to_frame(self) -> pl.DataFrame:
        ids = [as_polars(column).alias(name) for name, column in self.ids.items()]
        return pl.DataFrame([*ids, *self.others])


def is_path(source: Any) -> bool:
    items = source if isinstance(source, list | tuple) and source else [source]
    return all(isinstance(item, str | os.PathLike) for item in items)


def is_from(library: str, value: Any) -> bool:
    """Whether the value's class belongs to a library, which need not be imported to tell."""
    return any(kind.__module__.partition(".")[0] == library for kind in type(value).__mro__)


def is_distributed(source: Any) -> bool:
    return not isinstance(source, pl.DataFrame) and (
        is_from("pyspark", source) or is_from("dask", source)
    )


def read_table(
    source: Any,
    columns: Columns,
    format: Format,
    nullable: Sequence[str] = (),
    notices: Notices | None = None,
) -> Table:
    """Times come out as integers, dates or datetimes. No required time is null, nor is an id,
    unless it is `nullable`. `notices` learn which files of a folder were skipped.
    """
    if is_path(source):
        from fastcv.io.files import read_files

        source = read_files(source, columns, format, notices)
    with reading_frames():
        found = _columns_of(source, columns)
    ids = {name: found.pop(name) for name in columns.ids if name in found}
    others = {name: as_polars(column).alias(name) for name, column in found.items()}
    for name, column in others.items():
        if name in columns.times:
            others[name] = as_times(column, format)
        elif name in columns.values and not columns.as_labels:
            others[name] = as_numbers(column, format)
    table = Table(ids, pl.DataFrame(list(others.values())))
    times = [name for name in columns.times if name not in columns.optional]
    return _without_nulls(table, [*(name for name in ids if name not in nullable), *times])


@contextlib.contextmanager
def reading_frames() -> Iterator[None]:
    """Turn what Polars raises for a query that fails into one short error."""
    try:
        yield
    except pl.exceptions.PolarsError as error:
        raise FastcvError(f"Could not read the data: {str(error).splitlines()[0]}") from error


def wanted_names(available: list[str], columns: Columns) -> list[str]:
    """Those of a table's columns that are to be read. Refuse it if it lacks a required one."""
    for name in columns.names:
        if name not in available and name not in columns.optional:
            shown = ", ".join(available[:20]) + ", ..." * (len(available) > 20)
            raise MissingColumn(
                f"The table has no column {original(name)!r}. It has: {shown or 'none'}.", available
            )
    columns.header.update(available)
    rest = set(available) - columns.skipped if columns.rest else ()
    wanted = [name for name in available if name in rest or name in columns.names]
    if len(set(wanted)) < len(wanted):
        raise FastcvError(f"Two columns are named {max(wanted, key=wanted.count)!r}. Rename one.")
    return wanted


def _columns_of(source: Any, columns: Columns) -> dict[str, Any]:
    if isinstance(source, pl.LazyFrame):
        source = narrowed(source, columns).collect()
    elif is_from("pandas", source):
        return _pandas_columns(source, columns)
    elif is_from("pyarrow", source) and hasattr(source, "__arrow_c_stream__"):
        table = sys.modules["pyarrow"].table(source)
        table = table.rename_columns(as_asked(table.column_names, columns.names))
        names = wanted_names(table.column_names, columns)
        return {name: from_arrow(name, table[name]) for name in names}
    elif not isinstance(source, pl.DataFrame):
        if not (isinstance(source, dict) or hasattr(source, "__arrow_c_stream__")):
            raise FastcvError(
                f"Cannot read a {type(source).__name__}. Give a Polars, pandas or Arrow table, "
                "a NumPy array, or the path of a file or folder."
            )
        source = pl.DataFrame(source)
    available = as_asked(source.columns, columns.names)
    own = dict(zip(available, source.columns, strict=True))
    return {n: source.get_column(own[n]).alias(n) for n in wanted_names(available, columns)}


def narrowed(query: Query, columns: Columns) -> Query:
    """Just the columns that are to be read. By position, as a name may look like a pattern."""
    with reading_frames():
        available = as_asked(query.collect_schema().names(), columns.names)
    places = {name: place for place, name in enumerate(available)}
    return query.select(
        pl.nth(places[name]).alias(name) for name in wanted_names(available, columns)
    )


def _pandas_columns(frame: Any, columns: Columns) -> dict[str, Any]:
    pandas, arrow = sys.modules["pandas"], require("pyarrow", "pandas")
    if isinstance(frame, pandas.Series):
        frame = frame.to_frame(columns.values[0] if columns.values else None)
    header = as_asked(map(str, frame.columns), columns.names)
    sources = [(name, frame.iloc[:, place]) for place, name in enumerate(header)]
    names = {name for name, _ in sources}
    for level, name in enumerate(frame.index.names):
        if name is None and columns.times and columns.times[0] not in names:
            dated = pandas.DatetimeIndex | pandas.PeriodIndex
            alone = list(names) == list(columns.values) and frame.index.nlevels == 1
            if alone or isinstance(frame.index.get_level_values(level), dated):
                name = columns.times[0]
        if name is not None and str(name) not in names:
            sources.append((str(name), frame.index.get_level_values(level).to_series()))
    found = {}
    for name in wanted_names([name for name, _ in sources], columns):
        column = dict(sources)[name]
        if isinstance(column.dtype, pandas.PeriodDtype):
            column = column.dt.start_time
        try:
            converted = arrow.array(column, from_pandas=True)
        except arrow.ArrowException:  # objects of mixed types
            converted = arrow.array(column.astype("string"), from_pandas=True)
        chunks = [converted] if isinstance(converted, arrow.Array) else converted
        found[name] = from_arrow(name, arrow.chunked_array(chunks))
    return found


def like_times(times: pl.Series, dtype: pl.DataType) -> pl.Series:
    """Cutoffs or targets in the type of the history's time column."""
    if times.dtype == dtype:
        return times
    if dtype.is_temporal() and times.dtype.is_integer() and len(str(times.min())) == 8:
        times = dates.parse_times(times.cast(pl.String), Format("%Y%m%d"))
    kinds = [(kind.is_temporal(), kind == pl.Duration) for kind in (times.dtype, dtype)]
    if kinds[0] != kinds[1]:
        raise FastcvError(f"{times.name} is {times.dtype}, but the data's times are {dtype}.")
    zone = getattr(dtype, "time_zone", None)
    if zone and getattr(times.dtype, "time_zone", None):
        times = times.dt.convert_time_zone(zone)
    elif zone:
        times = localized(times if times.dtype == pl.Datetime else times.cast(pl.Datetime), zone)
    elif times.dtype == pl.Datetime:
        times = times.dt.replace_time_zone(None)
    return times.cast(pl.Int64 if dtype.is_integer() else dtype)


def stated_times(name: str, values: Sequence[Any], dtype: pl.DataType, format: Format) -> pl.Series:
    """Dates that were given as an argument, in the type of the history's time column."""
    if all(isinstance(value, np.datetime64) for value in values):
        times = pl.Series(name, np.array(values, "M8[us]"))
    elif len({type(value) for value in values}) == 1 and values[0] is not None:
        times = pl.Series(name, values)
    else:
        times = pl.Series(name, [str(value) for value in values])
    if times.dtype == pl.String and times.str.contains(r"^\d{4}-\d\d-\d\d").all():
        format = Format()  # ISO dates are read as such, whatever the file's are like
    elif dtype.is_integer():
        format = replace(format, date_format=COUNTER)
    return like_times(as_times(times, format), dtype)


def as_numbers(column: pl.Series, format: Format) -> pl.Series:
    if column.dtype in (pl.String, pl.Categorical, pl.Enum):
        return numbers.parse_numbers(column.cast(pl.String), format)
    if not (column.dtype.is_numeric() or column.dtype in (pl.Boolean, pl.Null)):
        raise FastcvError(f"Column {column.name!r} is {column.dtype}, but must hold numbers.")
    return column


def is_label(column: pl.Series, format: Format) -> bool:
    """Whether a spare column merely describes the rows: nothing in it is a number."""
    if column.name.startswith(headers.UNNAMED):
        return True
    if column.dtype not in (pl.String, pl.Categorical, pl.Enum):
        return not (column.dtype.is_numeric() or column.dtype == pl.Null)
    text = column.cast(pl.String)
    if text.cast(pl.Float64, strict=False).is_not_null().any():
        return False
    with contextlib.suppress(FastcvError):
        as_numbers(text, format)
        return False
    return True


def _without_nulls(table: Table, required: list[str]) -> Table:
    """Drop wholly empty rows, and refuse any other row that lacks a key."""
    keys = {name: table.ids[name] if name in table.ids else table.others[name] for name in required}
    if not any(c.has_nulls() if isinstance(c, pl.Series) else c.null_count for c in keys.values()):
        return table
    frame = table.to_frame()
    blank = [(c.fill_nan(None) if c.dtype.is_float() else c).is_null() for c in frame]
    used = ~pl.select(pl.all_horizontal(blank)).to_series()
    for name in keys:
        if len(rows := (frame[name].is_null() & used).arg_true()):
            raise Offence(
                "Column {column!r} is null in {count}, first in row {first} (counting from 0). "
                "Fill in or remove such rows.",
                kind="null_key",
                count=len(rows),
                unit="row",
                first=rows[0],
                column=name,
            )
    frame = frame.filter(used)
    return Table({name: frame[name] for name in table.ids}, frame.drop(table.ids))
