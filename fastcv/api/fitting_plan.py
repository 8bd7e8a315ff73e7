"""What the plans of the verbs that fit whole series have in common."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import polars as pl

from fastcv.api import arguments
from fastcv.api.benchmarks import expanded
from fastcv.backends import Backend
from fastcv.engine import scheduling
from fastcv.engine.plan import Plan
from fastcv.forecasts import MatchedForecasts
from fastcv.models import Model
from fastcv.notices import Notices
from fastcv.panel.block import Block
from fastcv.runtime import Runtime


@dataclass(frozen=True)
class FittingPlan(Plan):
    models: tuple[Model, ...]

    columns: ClassVar[tuple[str, ...]]  # of the result, after the ids
    row_work: ClassVar[int] = scheduling.STORED

    @property
    def names(self) -> list[str]:
        return [model.name for model in self.models]

    @property
    def row_bytes(self) -> int:
        """What is held for each period of a series."""
        return 0

    def run_on(self, backend: Backend) -> Any:
        arguments.check_columns(*backend.outline.ids, *self.columns)
        return backend.run(replace(self, models=expanded(self.models, backend)))

    def run(
        self, block: Block, matched: MatchedForecasts | None, runtime: Runtime
    ) -> Iterator[pl.DataFrame]:
        def job(series: slice) -> pl.DataFrame:
            return self.rows(block[series], runtime.notices)

        estimates = sum(20 + 3 * model.season for model in self.models)
        work = scheduling.work_of(block, self.models, block.length * self.row_work + estimates)
        size = scheduling.SERIES_BYTES + 16 * estimates + self.row_bytes * block.length
        return scheduling.run_blocks(block, scheduling.Cost(work, size), job, runtime)

    def rows(self, block: Block, notices: Notices) -> pl.DataFrame:
        raise NotImplementedError
