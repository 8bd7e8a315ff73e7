"""From the raw batches of all files to typed frames, under one set of conventions."""

import contextlib
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from fastcv.columns.arrays import take
from fastcv.columns.grouping import group_rows
from fastcv.errors import FastcvError, Offence
from fastcv.io.blanks import present
from fastcv.io.dates import TimeReading, encode, labels_of, settle_times
from fastcv.io.faults import Faults, Locator
from fastcv.io.headers import UNNAMED
from fastcv.io.numbers import DecimalMark, kinds_of_content, to_floats
from fastcv.io.options import Columns, Format
from fastcv.io.raw import Folders, RawBatch, RawTable
from fastcv.runtime import Runtime

_LABEL_PIECES = 64  # how many batches' distinct stamps pile up before they are merged


class Converter:
    """Show it every batch with `observe`, call `settle`, and then convert them."""

    def __init__(self, tables: Sequence[RawTable], columns: Columns, format: Format) -> None:
        _refuse_uneven(tables, columns)
        self._tables, self._columns, self._format = tables, columns, format
        self._decimal = DecimalMark(format)
        self._labels: dict[str, list[pl.Series]] = {}
        self._numeric = set(columns.values)
        self._worded: set[str] = set()
        self._mark = "."
        self._times: dict[str, TimeReading] = {}
        self._schema: dict[str, pl.DataType] = {}
        self._folder_times: dict[str, tuple[pl.Series, dict[str | None, int]]] = {}

    def needs_to_see(self, table: RawTable) -> bool:
        kept = self._columns.keeps_type
        return any(dtype == pl.String and not kept(name) for name, dtype in table.schema.items())

    def observe(self, table: RawTable, batch: RawBatch) -> None:
        for name in self._columns.times:
            if table.schema.get(name) == pl.String:
                self._add_labels(name, labels_of(batch.frame[name]))
        values = self._text_values(table, batch.frame)
        numeric, worded = kinds_of_content([c for c in values if c.name not in self._numeric])
        self._numeric |= numeric
        self._worded = (self._worded | worded) - self._numeric
        values = [column for column in values if column.name in self._numeric]
        self._decimal.observe(values, batch.where, point_is_usual=table.point_is_usual)

    def settle(self) -> None:
        for name in self._columns.times:
            if texts := self._folder_texts(name):
                self._add_labels(name, pl.Series(texts, dtype=pl.String))
        labels = {name: pl.concat(pieces) for name, pieces in self._labels.items()}
        self._times = settle_times(labels, self._format)
        self._mark = self._decimal.settle()
        for name in self._times:
            self._parse_folder_times(name)
        owners: dict[str, dict[pl.DataType, str]] = {}
        for table in self._tables:
            raw = {**table.schema, **dict.fromkeys(table.folders.texts, pl.String())}
            for name, dtype in raw.items():
                owners.setdefault(name, {}).setdefault(self._parsed(name, dtype), table.name)
        order = [name for name in self._columns.names if name in owners]
        filled = self._numeric | self._worded
        order += [name for name in owners if name in filled or not name.startswith(UNNAMED)]
        self._schema = {name: _common_type(name, owners[name]) for name in dict.fromkeys(order)}

    def convert_at_once(
        self, batches: Sequence[tuple[RawTable, RawBatch]], runtime: Runtime
    ) -> list[pl.DataFrame]:
        results = runtime.each(lambda pair: self._attempt(*pair), batches)
        faults = Faults(list(self._schema))
        for result in results:
            if isinstance(result, Offence):
                faults.add(result)
        faults.raise_any()
        return [result for result in results if isinstance(result, pl.DataFrame)]

    def convert_in_turn(
        self, batches: Iterable[tuple[RawTable, RawBatch]]
    ) -> Iterator[pl.DataFrame]:
        """After a bad cell, the other batches are read only to count the rest."""
        faults = Faults(list(self._schema))
        for table, batch in batches:
            # Finding a row's line may take a pass over the file, so only a reported fault's is.
            result = self._attempt(table, replace(batch, where=str))
            if isinstance(result, Offence) and faults.would_report(result):
                result = self._attempt(table, batch)
            if isinstance(result, Offence):
                faults.add(result)
            elif not faults.found:
                yield result
        faults.raise_any()

    def _attempt(self, table: RawTable, batch: RawBatch) -> pl.DataFrame | Offence:
        try:
            return self._convert(table, batch)
        except Offence as fault:
            return fault

    def _convert(self, table: RawTable, batch: RawBatch) -> pl.DataFrame:
        frame, where = batch.frame, batch.where
        done = {column.name: column for column in frame}
        values = [c for c in self._text_values(table, frame) if c.name not in self._worded]
        done |= {column.name: column for column in to_floats(values, self._mark, where)}
        for name in self._columns.times:
            if table.schema.get(name) == pl.String:
                done[name] = self._times[name].apply(frame[name], where)
        kept = None
        if not table.typed:
            done |= {name: _tidy_ids(done[name]) for name in done if self._columns.keeps_type(name)}
            kept = self._filled_rows(done, where)
        done |= {
            name: self._from_folders(name, table.folders, batch) for name in table.folders.texts
        }
        result = pl.DataFrame(
            {
                name: _as_type(done[name], dtype)
                if name in done
                else pl.Series(dtype=dtype).clear(frame.height)
                for name, dtype in self._schema.items()
            }
        )
        return result if kept is None else result.filter(kept)

    def _add_labels(self, name: str, labels: pl.Series) -> None:
        pieces = self._labels.setdefault(name, [])
        pieces.append(labels)
        if len(pieces) > _LABEL_PIECES:
            pieces[:] = [pl.concat(pieces).unique()]

    def _text_values(self, table: RawTable, frame: pl.DataFrame) -> list[pl.Series]:
        columns = self._columns
        others = (c for c in frame if not (columns.keeps_type(c.name) or c.name in columns.times))
        return [c for c in others if c.dtype == table.schema[c.name] == pl.String]

    def _parsed(self, name: str, dtype: pl.DataType) -> pl.DataType:
        if dtype != pl.String or self._columns.keeps_type(name) or name in self._worded:
            return dtype
        if name in self._columns.times:  # with no reading if its files have no rows
            return self._times[name].stamps.dtype if name in self._times else pl.Null()
        return pl.Float64()

    def _folder_texts(self, name: str) -> list[str | None]:
        return [text for table in self._tables for text in table.folders.texts.get(name, ())]

    def _parse_folder_times(self, name: str) -> None:
        """All at once: in a folder by date, parsing each file's costs more than reading it."""
        if texts := list(set(self._folder_texts(name))):
            with contextlib.suppress(Offence):  # `_from_folders` will say which is at fault
                stamps = self._times[name].apply(encode(pl.Series(name, texts, pl.String)), str)
                self._folder_times[name] = stamps, {text: n for n, text in enumerate(texts)}

    def _from_folders(self, name: str, folders: Folders, batch: RawBatch) -> pl.Series:
        files, sizes = folders.spanned_by(batch)
        texts = folders.texts[name][files]

        def where(file: int) -> str:
            return f"the folder name of {folders.files[files][file]}"

        cells = pl.Series(name, texts, dtype=pl.String)
        if name in self._folder_times:
            stamps, places = self._folder_times[name]
            cells = take(stamps, np.array([places[text] for text in texts]))
        elif name in self._columns.times:
            cells = self._times[name].apply(encode(cells), where)
        self._refuse_missing_keys([cells], where)
        return pl.concat(cells.new_from_index(file, size) for file, size in enumerate(sizes))

    def _filled_rows(self, done: dict[str, pl.Series], where: Locator) -> pl.Series | None:
        """Which rows hold anything, or None if all do. Those rows must have their keys."""
        filled = None
        if all(column.has_nulls() for column in done.values()):
            cells = (present(c) if c.name in self._worded else c for c in done.values())
            filled = (
                pl.DataFrame(cells).select(pl.any_horizontal(pl.all().is_not_null())).to_series()
            )
        self._refuse_missing_keys(done.values(), where, filled)
        return filled

    def _refuse_missing_keys(
        self, columns: Iterable[pl.Series], where: Locator, filled: pl.Series | None = None
    ) -> None:
        request = self._columns
        keys = (*request.ids, *(name for name in request.times if name not in request.optional))
        for column in columns:
            if column.name in keys and column.has_nulls():
                absent = column.is_null() if filled is None else column.is_null() & filled
                if len(rows := absent.arg_true()):
                    raise Offence(
                        "Column {column!r} is empty in {count}, first in {first}. Fill it in, or "
                        "remove the row if it is a note or total.",
                        kind="empty_key",
                        count=len(rows),
                        unit="row",
                        first=where(rows[0]),
                        column=column.name,
                    )


def _as_type(column: pl.Series, dtype: pl.DataType) -> pl.Series:
    return column if column.dtype == dtype else column.cast(dtype)


def _tidy_ids(ids: pl.Series) -> pl.Series:
    """Without outer spaces, with accents in one form, and null where blank."""
    present_ids = ids.drop_nulls() if ids.has_nulls() else ids
    if present_ids.is_empty():
        return ids
    distinct = group_rows({ids.name: present_ids}, len(present_ids), Runtime()).keys.to_series()
    if not distinct.str.contains(r"^\s|\s$|^$|[^\x00-\x7f]").any():
        return ids
    tidy = distinct.str.normalize("NFC").str.strip_chars().replace("", None)
    return ids if tidy.equals(distinct) else ids.replace_strict(distinct, tidy)


def _refuse_uneven(tables: Sequence[RawTable], columns: Columns) -> None:
    for name in columns.optional:
        has = {name in table.schema or name in table.folders.texts: table.name for table in tables}
        if len(has) > 1:
            raise FastcvError(
                f"Column {name!r} is in {has[True]} but not in {has[False]}. "
                "Add it there, or read the files apart."
            )


def _common_type(name: str, owners: dict[pl.DataType, str]) -> pl.DataType:
    """The type that holds a column of every file, given a file for each type that it has."""
    dtypes = [dtype for dtype in owners if dtype != pl.Null] or [pl.Null()]
    if len(dtypes) == 1:
        return dtypes[0]
    if all(dtype in (pl.String, pl.Categorical, pl.Enum) for dtype in dtypes):
        return pl.String()
    families = {
        "number" if dtype.is_numeric() else getattr(dtype, "time_zone", None): dtype
        for dtype in dtypes
    }
    if len(families) == 1 and all(dtype.is_numeric() or dtype.is_temporal() for dtype in dtypes):
        outlines = [pl.DataFrame(schema={name: dtype}) for dtype in dtypes]
        return pl.concat(outlines, how="vertical_relaxed").dtypes[0]
    first, second = (list(families.values()) if len(families) > 1 else dtypes)[:2]
    raise FastcvError(
        f"Column {name!r} is {first} in {owners[first]} but {second} in {owners[second]}. "
        "Give it one type in all files."
    )
