"""`profile`: what kind of series each is."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar, Unpack

import numpy as np
import polars as pl

from fastcv.api import arguments
from fastcv.backends import Options, open_backend
from fastcv.engine import result_columns, scheduling
from fastcv.engine.date_range import DateRange
from fastcv.engine.demand import demand_of
from fastcv.engine.plan import Plan
from fastcv.forecasts import MatchedForecasts
from fastcv.panel.block import Block
from fastcv.panel.seasonality import CLEAR, season_evidence
from fastcv.runtime import Runtime

_COLUMNS = (
    "first", "last", "n", "total", "zero_share", "adi", "cv2", "pattern", "abc", "seasonal",
    "ended",
)  # fmt: skip
_NEXT = "\0next"  # the stamp of the period after a series' last
# Syntetos, Boylan and Croston's classes, and where they part.
_PATTERNS = ("smooth", "erratic", "intermittent", "lumpy")
_ADI, _CV2 = 1.32, 0.49
_ABC_SHARES = (0.8, 0.95)
_UNLIKELY = 0.001  # the chance of a silence, under which a series has ended


def profile(
    data: Any, *, since: Any = None, until: Any = None, **options: Unpack[Options]
) -> pl.DataFrame:
    """A row for each series: its span, size and kind of demand. It can be a panel's `attributes`.

    "adi" is the periods for each sale, and "cv2" the squared coefficient of variation of the sales'
    sizes. They give the "pattern". "abc" ranks the series by "total".

    Args:
        since, until: Only the periods between these dates, both included.

    The other arguments are those of `evaluate`.

    Example:
        >>> import fastcv as fc
        >>> fc.profile([4, 0, 0, 5, 0, 3]).select("total", "adi", "pattern").row(0)
        (12.0, 2.0, 'intermittent')
    """
    backend = open_backend(data, options)
    arguments.check_columns(*backend.outline.ids, *_COLUMNS)
    return backend.run(Profile(backend.period(), DateRange(since, until)))


@dataclass(frozen=True)
class Profile(Plan):
    period: int
    dates: DateRange

    merges: ClassVar[bool] = True  # two columns hang on all series

    def run(
        self, block: Block, matched: MatchedForecasts | None, runtime: Runtime
    ) -> Iterator[pl.DataFrame]:
        def job(series: slice) -> pl.DataFrame:
            own = block[series]
            if self.dates:
                first, stop = self.dates.positions(own)
                own = replace(own, length=stop).trimmed(first)
            text = "with an infinite value, and so no total"
            runtime.notices.add("non_finite", (own.infinite > 0).sum(), "series", text)
            return self._rows(own)

        cost = scheduling.Cost(block.length + scheduling.SERIES, 2 * scheduling.SERIES_BYTES)
        return scheduling.run_blocks(block, cost, job, runtime)

    def _rows(self, block: Block) -> pl.DataFrame:
        demand, series, n = demand_of(block), np.arange(len(block)), block.length - block.missing
        sales, empty = demand.sales, np.flatnonzero(n == 0)
        adi = n / sales
        cv2 = np.maximum(sales * demand.squares / demand.total**2 - 1, 0) * sales / (sales - 1)
        cv2[sales < 2] = np.nan
        pattern = np.where(
            (sales > 0) & (block.infinite == 0), 1 + 2 * (adi >= _ADI) + (cv2 >= _CV2), 0
        )
        # Two periods more, one of them silent, so that a short past proves little.
        rate = (sales + 1) / (n - demand.silence + 2)
        stamps = {"first": 0 * series, "last": block.length - 1, _NEXT: block.length}
        return pl.DataFrame(
            [
                *block.keys,
                *(
                    block.times(series, at).scatter(empty, None).alias(name)
                    for name, at in stamps.items()
                ),
                result_columns.integers("n", n),
                result_columns.numbers("total", demand.total),
                result_columns.numbers("zero_share", 1 - sales / n),
                result_columns.numbers("adi", adi),
                result_columns.numbers("cv2", cv2),
                result_columns.labels("pattern", [None, *_PATTERNS], pattern),
                pl.Series("seasonal", season_evidence(block, self.period) > CLEAR),
                pl.Series("ended", (sales > 0) & ((1 - rate) ** demand.silence < _UNLIKELY)),
            ]
        )

    def merge(self, pieces: Iterable[pl.DataFrame], runtime: Runtime) -> pl.DataFrame:
        table = pl.concat(pieces, how="vertical_relaxed")
        end = pl.col("last").max()
        stops_early = (pl.col(_NEXT) <= end).fill_null(pl.col("last") < end).fill_null(False)
        table = table.with_columns(_abc(table["total"]), ended=pl.col("ended") | stops_early)
        return table.select(*table.columns[: table.get_column_index("first")], *_COLUMNS)


def _abc(totals: pl.Series) -> pl.Series:
    """A class ends with the series that takes it to its share. Equal totals are in one class."""
    sizes = np.maximum(totals.fill_null(0).to_numpy(), 0)
    falling = np.sort(sizes)[::-1]
    running = falling.cumsum()
    least = falling[np.searchsorted(running, np.multiply(_ABC_SHARES, running[-1] * (1 - 1e-12)))]
    place = np.where(sizes > 0, (sizes[:, None] < least).sum(axis=1), 2)
    return result_columns.labels("abc", ["A", "B", "C"], place)
