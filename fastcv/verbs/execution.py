"""Running a job on a panel: in memory, part by part from disk, or on a cluster."""

import itertools
from collections.abc import Iterator
from typing import Any, TypedDict

import polars as pl

from fastcv.engine.job import Job
from fastcv.errors import FastcvError
from fastcv.forecasts.layout import Source
from fastcv.io.outputs import Target, check_not_input, check_target, write
from fastcv.panel.pairing import paired
from fastcv.panel.panel import Panel, files_of, is_distributed
from fastcv.runtime import Runtime, check_fits


class Options(TypedDict, total=False):
    """What every verb takes."""

    threads: int | None
    memory: int | str | None  # bytes, or text such as "1GB"
    progress: bool
    output: Target | None  # the rows go there, and the verb returns only the columns


def execute(job: Job, data: Any, source: Source | None, **options: Any) -> pl.DataFrame:
    if strangers := [name for name in options if name not in Options.__annotations__]:
        raise FastcvError(
            f"There is no option {strangers[0]!r}. Beside its own arguments, every verb takes "
            f"{', '.join(Options.__annotations__)}. Columns and rules are options of Panel."
        )
    memory, output = options.get("memory"), options.get("output")
    if memory is None and isinstance(data, Panel):
        memory = data.memory
    runtime = Runtime(options.get("threads"), options.get("progress", False), memory)
    if output is not None:
        check_target(output)
        inputs = (data, source and source.table, getattr(job, "winners", None))
        check_not_input(output, (name for item in inputs for name in files_of(item)))
    panel = Panel.of(data, runtime)
    if panel.distributed is not None:
        if output is not None:
            raise FastcvError("With a Spark or Dask frame, write the result with its own writer.")
        from fastcv.backends.running import run_on_cluster

        return run_on_cluster(job, panel, source, options.get("threads") or 1)
    if source is not None and is_distributed(source.table):
        raise FastcvError("The forecasts are a Spark or Dask frame. Give the data as one too.")
    frames = _frames(job, panel, source, runtime, held=output is None)
    if output is None:
        return pl.concat(list(frames), how="vertical_relaxed")
    first = next(frames)
    write(itertools.chain([first], frames), output)
    return first.clear()


def _frames(
    job: Job, panel: Panel, source: Source | None, runtime: Runtime, *, held: bool
) -> Iterator[pl.DataFrame]:
    """The result in pieces. The warning comes before their end, and so before any file is kept."""
    layout, pairs = paired(panel, source, runtime)
    job.prepare(next(panel.parts(runtime)), layout, runtime)
    if held and type(job).size is not Job.size:
        size = sum(map(job.size, panel.parts(runtime)))
        check_fits(size, "The result", "Write it to a file with output=.", runtime.memory)
    with runtime.stage(len(panel), "series"):
        frames = (frame for pair in pairs for frame in job.run(*pair, runtime))
        if job.merges:
            yield job.merge(pl.concat(list(frames), how="vertical_relaxed"), runtime)
        else:
            yield from frames
    runtime.notices.warn()
