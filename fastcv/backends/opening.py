"""Checking a call's options, and choosing its backend."""

import copy
from dataclasses import replace
from typing import Any

from fastcv.backends.base import Backend, Options
from fastcv.backends.cluster import ClusterBackend
from fastcv.backends.local import LocalBackend
from fastcv.backends.summed import SummedBackend
from fastcv.errors import FastcvError
from fastcv.forecasts import Forecasts
from fastcv.io.frames import is_distributed
from fastcv.io.options import Format
from fastcv.io.outputs import check_not_input, check_target
from fastcv.io.storage_options import StorageOptions, for_polars
from fastcv.io.urls import has_url, refuse_unused
from fastcv.panel.options import Reading
from fastcv.panel.panel import Panel, files_of
from fastcv.runtime import Runtime


def open_backend(
    data: Any,
    options: Options | None = None,
    *,
    forecasts: Forecasts | None = None,
    keyed: Any = None,
    weigh_by: str | None = None,
) -> Backend:
    """Read the inputs, and settle the calendar and the layout of the forecasts.

    A backend in the place of `data` is passed through, so that several verbs can share one reading.
    `keyed` is a table that the verb will read with `Backend.read_keyed`. Under `sum_by`, the
    attribute `weigh_by` is added up with the series.
    """
    if isinstance(data, Backend):
        return data
    options = options or Options()
    panel, backend = _opened(data, forecasts, keyed, options)
    if (sum_by := options.get("sum_by")) is None:
        return backend
    return SummedBackend(backend, panel.reading, sum_by, weigh_by)


def _opened(
    data: Any, forecasts: Forecasts | None, keyed: Any, options: Options
) -> tuple[Panel, Backend]:
    if unknown := [name for name in options if name not in Options.__annotations__]:
        raise FastcvError(
            f"There is no option {unknown[0]!r}. Beside its own arguments, every verb takes "
            f"{', '.join(Options.__annotations__)}. Columns and rules are options of Panel."
        )
    threads, memory, output = options.get("threads"), options.get("memory"), options.get("output")
    if memory is None and isinstance(data, Panel):
        memory = data.memory
    runtime = Runtime.for_call(threads, options.get("progress", False), memory)
    table = None if forecasts is None else forecasts.source
    storage_options = options.get("storage_options")
    refuse_unused(storage_options, data, table, keyed, output)
    if output is not None:
        check_target(output)
        check_not_input(output, (name for source in (data, table) for name in files_of(source)))
    reading = Reading(format=Format(storage_options=_if_needed(storage_options, data)))
    panel = _lending(Panel.of(data, runtime, reading), storage_options)
    if panel.distributed is None:
        if is_distributed(table):
            raise FastcvError("The forecasts are a Spark or Dask frame. Give the data as one too.")
        return panel, LocalBackend(panel, forecasts, runtime, output)
    if output is not None:
        raise FastcvError("With a Spark or Dask frame, write the result with its own writer.")
    backend = ClusterBackend(panel, forecasts, Runtime(threads or 1))  # a task has one core
    backend.storage_options = storage_options
    return panel, backend


def open_panel(source: Any, storage_options: StorageOptions | None, **options: Any) -> Panel:
    """A panel for a job of several verbs, whose `storage_options` may be for any of its URLs."""
    if not isinstance(source, Panel):
        own = _if_needed(storage_options, source, *options.values())
        source = Panel(source, storage_options=own, **options)
    return _lending(source, storage_options)


def _if_needed(options: StorageOptions | None, *places: Any) -> StorageOptions | None:
    for_polars(options)  # a mistake shows before the data is read
    return options if any(map(has_url, places)) else None


def _lending(panel: Panel, options: StorageOptions | None) -> Panel:
    """A verb's other tables and its output take their `storage_options` from the panel."""
    if options is None:
        return panel
    lender = copy.copy(panel)
    format = replace(panel.reading.format, storage_options=options)
    lender.reading = replace(panel.reading, format=format)
    return lender
