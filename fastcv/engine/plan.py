"""What a verb hands to a backend."""

from collections.abc import Iterable, Iterator
from typing import Any, ClassVar, Protocol

import polars as pl

from fastcv.forecasts import MatchedForecasts
from fastcv.notices import Notices
from fastcv.panel.block import Block
from fastcv.runtime import Runtime


class Plan(Protocol):
    """A verb's work on any block, with everything resolved. Subclass it as a frozen dataclass.

    It is pickled to a cluster's workers, and no backend changes it.
    """

    merges: ClassVar[bool] = False  # the result is what `merge` makes of all blocks' pieces

    def run(
        self, block: Block, matched: MatchedForecasts | None, runtime: Runtime
    ) -> Iterator[Any]:
        """At least one piece for these series, in order.

        A piece is a frame of result rows, always of the same schema. If the plan `merges`, it is
        any value that can be pickled.
        """

    def merge(self, pieces: Iterable[Any], runtime: Runtime) -> pl.DataFrame:
        """The result. The pieces are made as they are asked for, in a repeatable order."""
        raise TypeError(f"{type(self).__name__} does not merge.")

    def conclude(self, notices: Notices) -> None:
        """Raise what only all blocks together can show. It is not called on a cluster."""
        return

    def result_bytes(self, block: Block) -> float:
        """The size of this block's result rows, if they may be too many to hold."""
        return 0
