"""Checking a call's options, and choosing its backend."""

from typing import Any, Unpack

from fastcv.backends.base import Backend, Options
from fastcv.backends.cluster import ClusterBackend
from fastcv.backends.local import LocalBackend
from fastcv.errors import FastcvError
from fastcv.forecasts import Forecasts
from fastcv.io.frames import is_distributed
from fastcv.io.outputs import check_not_input, check_target
from fastcv.panel.panel import Panel, files_of
from fastcv.runtime import Runtime


def open_backend(
    data: Any, forecasts: Forecasts | None = None, **options: Unpack[Options]
) -> Backend:
    """Read the inputs, and settle the calendar and the layout of the forecasts.

    A backend in the place of `data` is passed through, so that several verbs can share one reading.
    """
    if isinstance(data, Backend):
        return data
    if unknown := [name for name in options if name not in Options.__annotations__]:
        raise FastcvError(
            f"There is no option {unknown[0]!r}. Beside its own arguments, every verb takes "
            f"{', '.join(Options.__annotations__)}. Columns and rules are options of Panel."
        )
    threads, memory, output = options.get("threads"), options.get("memory"), options.get("output")
    if memory is None and isinstance(data, Panel):
        memory = data.memory
    runtime = Runtime(threads, options.get("progress", False), memory)
    table = None if forecasts is None else forecasts.source
    if output is not None:
        check_target(output)
        check_not_input(output, (name for source in (data, table) for name in files_of(source)))
    panel = Panel.of(data, runtime)
    if panel.distributed is None:
        if is_distributed(table):
            raise FastcvError("The forecasts are a Spark or Dask frame. Give the data as one too.")
        return LocalBackend(panel, forecasts, runtime, output)
    if output is not None:
        raise FastcvError("With a Spark or Dask frame, write the result with its own writer.")
    return ClusterBackend(panel, forecasts, Runtime(threads or 1))  # a task has one core
