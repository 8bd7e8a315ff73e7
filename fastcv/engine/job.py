"""What a verb hands to whatever runs it: this process, a file on disk, or a cluster."""

from collections.abc import Iterator

import polars as pl

from fastcv.forecasts import Layout, MatchedForecasts
from fastcv.panel.block import Block as Part
from fastcv.runtime import Runtime


class Job:
    """A verb's work on any set of whole series. It can be pickled."""

    merges = False  # the parts' rows are partial, and `merge` must see them all

    def prepare(self, part: Part, layout: Layout | None, runtime: Runtime) -> None:
        """Check, once, what depends on the data's columns; `part` is any of its parts."""

    def run(
        self, part: Part, forecasts: MatchedForecasts | None, runtime: Runtime
    ) -> Iterator[pl.DataFrame]:
        """The rows for these series, in order. At least one frame, all of one schema."""
        raise NotImplementedError

    def merge(self, partials: pl.DataFrame, runtime: Runtime) -> pl.DataFrame:
        raise NotImplementedError

    def size(self, part: Part) -> float:
        """The bytes of this part's rows, if they may be too many to hold."""
        return 0
