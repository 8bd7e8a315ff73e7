"""Running a `Job` as a plan."""

from collections.abc import Iterable, Iterator
from types import SimpleNamespace
from typing import Any

import polars as pl

from fastcv.backends import Options, open_backend
from fastcv.engine.job import Job
from fastcv.engine.plan import Plan
from fastcv.forecasts import Forecasts

__all__ = ["Options", "execute"]


class _JobPlan(Plan):
    def __init__(self, job: Job) -> None:
        self.job = job
        vars(self)["merges"] = job.merges

    def run(self, block: Any, matched: Any, runtime: Any) -> Iterator[pl.DataFrame]:
        return self.job.run(block, matched, runtime)

    def merge(self, pieces: Iterable[Any], runtime: Any) -> pl.DataFrame:
        return self.job.merge(pl.concat(list(pieces), how="vertical_relaxed"), runtime)


class _SizedJobPlan(_JobPlan):
    def result_bytes(self, block: Any) -> float:
        return self.job.size(block)


def execute(job: Job, data: Any, source: Forecasts | None, **options: Any) -> pl.DataFrame:
    backend = open_backend(data, source, **options)
    outline = backend.outline
    if (winners := getattr(job, "winners", None)) is not None:
        vars(job)["winners"] = backend.read_keyed(winners)
    keys = pl.DataFrame(schema=list(outline.ids))
    block: Any = SimpleNamespace(keys=keys, time=outline.time, value=outline.value)
    job.prepare(block, outline.layout, backend.runtime)
    return backend.run((_JobPlan if type(job).size is Job.size else _SizedJobPlan)(job))
