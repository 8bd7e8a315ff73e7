"""What has been seen of a table of forecasts, batch by batch. Its layout follows from this."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl

from fastcv.columns.arrays import as_polars
from fastcv.forecasts.keys import ROW_LABELS, Keys
from fastcv.forecasts.patterns import Role
from fastcv.forecasts.rows import HOLDS, LABEL, OWNER, Holds, coded_labels
from fastcv.io.frames import Table, is_label
from fastcv.io.options import Format

HEAD_ROWS = 20_000


@dataclass
class Contents:
    keys: Keys
    format: Format
    rows: int = 0
    head: pl.DataFrame = field(default_factory=pl.DataFrame)  # but for the ids
    numeric: list[str] = field(default_factory=list)  # the columns that may hold forecasts
    lists: dict[str, int] = field(default_factory=dict)  # those of lists of numbers, and how many
    # The models of a long table, as they first appear; or "" for the one of any other. For each,
    # the kinds of row that it has, with the labels of its quantiles.
    owners: dict[str, set[tuple[Holds, float]]] = field(default_factory=dict)
    has_leads: bool = False  # fitted values have a column of leads that are all null

    @property
    def describing(self) -> list[str]:
        """The columns that `observe_owners` must see all values of."""
        roles = (Role.MODEL, Role.ROW_KIND, *ROW_LABELS)
        return [self.keys.named[role] for role in roles if role in self.keys.named]

    def observe(self, batch: Table) -> None:
        others = batch.others
        if not self.rows:
            self._observe_first(others)
        if self.describing:
            columns = {**{column.name: column for column in others}, **batch.ids}
            self.observe_owners(pl.DataFrame({n: as_polars(columns[n]) for n in self.describing}))
        if lead := self.keys.named.get(Role.LEAD):
            self.has_leads |= others[lead].null_count() < others.height
        self.rows += others.height

    def _observe_first(self, frame: pl.DataFrame) -> None:
        # A copy, as a slice would hold on to the whole batch.
        self.head = frame if frame.height <= HEAD_ROWS else frame[np.arange(HEAD_ROWS)]
        keys = self.keys.roles
        for column in (column for column in frame if column.name not in keys):
            if isinstance(column.dtype, pl.List | pl.Array) and column.dtype.inner.is_numeric():
                if (filled := column.is_not_null()).any():
                    self.lists[column.name] = len(column[filled.arg_max() or 0])
            elif column.name in self.keys.chosen or not is_label(column, self.format):
                self.numeric.append(column.name)

    def observe_owners(self, frame: pl.DataFrame) -> None:
        model = self.keys.named.get(Role.MODEL)
        frame = frame.unique(maintain_order=True)
        found = frame.with_columns((pl.col(model) if model else pl.lit("")).alias(OWNER))
        for owner in found[OWNER].drop_nulls().unique(maintain_order=True):
            self.owners.setdefault(str(owner), set())
        if self.keys.row_label:
            label = pl.when(pl.col(HOLDS) == Holds.QUANTILE).then(LABEL).otherwise(0.0)
            kinds = found.hstack(coded_labels(frame, self.keys)).select(OWNER, HOLDS, label)
            for owner, holds, number in kinds.drop_nulls().unique().iter_rows():
                self.owners[str(owner)].add((Holds(holds), number))
