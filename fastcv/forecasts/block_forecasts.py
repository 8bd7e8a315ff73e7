"""The forecasts of a few series, placed in time."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from fastcv.columns.grouping import name_of


@dataclass(frozen=True)
class BlockForecasts:
    """Arrays but `bounds` and `stored` have an entry a row."""

    bounds: np.ndarray  # of each series' rows, from 0
    cutoff: np.ndarray  # a position in the series, or NO_MATCH if the row has no place
    lead: np.ndarray  # NO_MATCH likewise
    target: np.ndarray  # a position, which means nothing if the row has no place
    owner: np.ndarray | None  # in a long table, the number of the row's model
    targets: pl.Series  # the times that the rows forecast, as the user gave them
    keys: pl.DataFrame
    # Floats, for these rows and others. An entry that is [sample, row] stands for many columns.
    stored: dict[str, np.ndarray]
    stored_rows: slice | np.ndarray  # where these rows are among those

    def column(self, name: str) -> np.ndarray:
        """One of the columns that the layout's models name."""
        return np.ascontiguousarray(self.stored[name][..., self.stored_rows])

    def uncopied(self, names: Sequence[str]) -> tuple[list[np.ndarray], np.ndarray | None]:
        """Views of columns, and each row's place in them; or None if that is its own number."""
        columns = [column for name in names for column in np.atleast_2d(self.stored[name])]
        if isinstance(self.stored_rows, slice):
            return [column[self.stored_rows] for column in columns], None
        return columns, self.stored_rows

    def keeping(self, rows: np.ndarray, columns: dict[str, np.ndarray]) -> "BlockForecasts":
        """Some of the rows, in rising order, with new columns for just those."""
        return replace(
            self,
            bounds=np.searchsorted(rows, self.bounds),
            cutoff=self.cutoff[rows],
            lead=self.lead[rows],
            target=self.target[rows],
            owner=None if self.owner is None else self.owner[rows],
            targets=self.targets.gather(rows),
            stored=columns,
            stored_rows=slice(None),
        )

    def describe(self, row: int) -> str:
        """A row, for a message."""
        series = int(np.searchsorted(self.bounds, row, side="right")) - 1
        return f"{self.targets.name} {self.targets[int(row)]} of {name_of(self.keys, series)}"
