"""What is known of each series beside its values, such as its category or its price."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from fastcv.columns.grouping import name_of
from fastcv.columns.lookup import series_numbers
from fastcv.columns.names import safe
from fastcv.errors import FastcvError
from fastcv.io.batches import Batches, may_stream, read_within
from fastcv.io.frames import read_table
from fastcv.io.options import Columns, Format
from fastcv.io.paths import KINDS, plain_suffix
from fastcv.panel.block import Block
from fastcv.runtime import Runtime

# Gives some columns of a table in pieces, which between them have each of its distinct rows.
RowReader = Callable[[Any, Columns], Iterable[pl.DataFrame]]


@dataclass(frozen=True)
class Attributes:
    """Tables with one row for each of their keys, which are some of the panel's ids."""

    tables: tuple[pl.DataFrame, ...] = ()

    def onto(self, block: Block) -> Block:
        """The block with its series' attributes. Those that a table does not know are null."""
        columns: list[pl.Series] = []
        for table in self.tables:
            ids = [name for name in block.keys.columns if name in table]
            rows = pl.Series(series_numbers(block.keys.select(ids), table.select(ids)))
            rows = rows.set(rows < 0, None).cast(pl.get_index_type())
            columns += [column.gather(rows) for column in table.drop(ids)]
        return replace(block, attributes=pl.DataFrame(columns)) if columns else block

    def schema(self, ids: Sequence[str]) -> dict[str, pl.DataType]:
        return {c.name: c.dtype for table in self.tables for c in table if c.name not in ids}


def split_given(given: Any) -> tuple[list[Any], list[str]]:
    """The tables of `attributes=`, and the names of the source's own columns."""
    items = [] if given is None else given if isinstance(given, list | tuple) else [given]
    names = [safe(item) for item in items if _is_name(item)]
    return [item for item in items if not _is_name(item)], list(dict.fromkeys(names))


def _is_name(item: Any) -> bool:
    return isinstance(item, str) and not (os.sep in item or plain_suffix(item) in KINDS)


def read_attributes(
    given: Any, source: Any, ids: Sequence[str], read_own: RowReader, read_other: RowReader
) -> Attributes:
    tables, names = split_given(given)
    found = []
    if names := [name for name in names if name not in ids]:
        own = Columns(tuple(ids), values=tuple(names), optional=frozenset(ids), as_labels=True)
        found.append(_one_row_a_key(read_own(source, own), ids))
    for table in tables:
        every = Columns(tuple(ids), optional=frozenset(ids), rest=True, as_labels=True)
        found.append(_one_row_a_key(read_other(table, every), ids))
    taken = [name for table in found for name in table.columns if name not in ids]
    if len(set(taken)) < len(taken):
        raise FastcvError(
            f"Two tables of attributes have a column {max(taken, key=taken.count)!r}. Rename one.",
            options=("attributes",),
        )
    return Attributes(tuple(found))


def local_reader(format: Format, runtime: Runtime) -> RowReader:
    def read(source: Any, columns: Columns) -> Iterator[pl.DataFrame]:
        if may_stream(source, runtime):
            found = read_within(source, columns, format, runtime)
        else:
            found = read_table(source, columns, format)
        for table in found.tables if isinstance(found, Batches) else [found]:
            yield table.to_frame()

    return read


def _one_row_a_key(pieces: Iterable[pl.DataFrame], ids: Sequence[str]) -> pl.DataFrame:
    """A value that some rows of a key leave empty is that of its other rows."""
    distinct = [_distinct(piece) for piece in pieces]
    if not sum(piece.height for piece in distinct):
        raise FastcvError("The table of attributes has no rows.", options=("attributes",))
    table = pl.concat(distinct, how="vertical_relaxed")
    keys = [name for name in ids if name in table]
    if ids and not keys:
        raise FastcvError(
            f"The attributes have none of the id columns {', '.join(ids)}. "
            f"They have: {', '.join(table.columns[:15])}.",
            kind="missing_column",
            options=("attributes",),
        )
    if table.height == (table.n_unique(keys) if keys else 1):
        return table
    values = pl.exclude(keys).drop_nulls().unique(maintain_order=True)
    merged = table.group_by(keys, maintain_order=True).agg(values) if keys else None
    merged = table.select(values.implode()) if merged is None else merged
    for column in merged.drop(keys):
        if len(clashes := (column.list.len() > 1).arg_true()):
            one, other = column[clashes[0]][:2]
            raise FastcvError(
                f"The attribute {column.name!r} has several values for {len(clashes):,} of its "
                f"keys, first {one!r} and {other!r} for {name_of(merged.select(keys), clashes[0])}."
                " Keep one for each.",
                kind="conflicting_attribute",
                count=len(clashes),
                options=("attributes",),
            )
    return merged.with_columns(pl.exclude(keys).list.first())


def _distinct(rows: pl.DataFrame) -> pl.DataFrame:
    worded = pl.selectors.categorical() | pl.selectors.enum()
    plain = rows.drop(pl.selectors.nested() | pl.selectors.object())
    plain = plain.with_columns(pl.selectors.float().fill_nan(None), worded.cast(pl.String))
    return plain.unique(maintain_order=True)
