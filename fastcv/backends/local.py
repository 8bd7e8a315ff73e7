"""Running a plan in this process, on blocks in memory or on disk."""

import itertools
from collections.abc import Iterator
from typing import Any

import polars as pl

from fastcv.backends.base import Backend, Outline
from fastcv.columns.names import with_original_names
from fastcv.engine.plan import Plan
from fastcv.errors import Offence, summed
from fastcv.forecasts import Forecasts, MatchedForecasts
from fastcv.forecasts.holding import hold
from fastcv.io.outputs import Target, write
from fastcv.panel.panel import Panel
from fastcv.runtime import Runtime, check_fits


class LocalBackend(Backend):
    def __init__(
        self, panel: Panel, forecasts: Forecasts | None, runtime: Runtime, output: Target | None
    ) -> None:
        self.panel = panel
        self._forecasts = None if forecasts is None else hold(forecasts, panel, runtime)
        layout = None if self._forecasts is None else self._forecasts.layout
        reading = panel.settled_reading
        outline = Outline(
            reading.ids, reading.time, reading.value, panel.calendar, layout, panel.attribute_types
        )
        super().__init__(runtime, outline, output, panel.reading.format.storage_options)

    def period(self) -> int:
        return self.panel.period

    def run(self, plan: Plan) -> pl.DataFrame:
        frames = map(with_original_names, self._frames(plan))
        if self.output is None:
            self._check_result_fits(plan)
            return pl.concat(list(frames), how="vertical_relaxed")
        first = next(frames)
        write(itertools.chain([first], frames), self.output, self.storage_options)
        return first.clear()

    def merged(self, plan: Plan) -> Any:
        with self.runtime.stage(len(self.panel), "series"):
            return plan.merge(self._pieces(plan), self.runtime)

    def _check_result_fits(self, plan: Plan) -> None:
        # Blocks on disk are not read just to add up zeros.
        if getattr(type(plan), "result_bytes", None) not in (None, Plan.result_bytes):
            size = sum(map(plan.result_bytes, self.panel.blocks()))
            fix = "Write it to a file with output=."
            check_fits(size, "The result", fix, self.runtime.memory, options=("output",))

    def _frames(self, plan: Plan) -> Iterator[pl.DataFrame]:
        """The warning comes before their end, and so before any file is kept."""
        with self.runtime.stage(len(self.panel), "series"):
            if plan.merges:
                yield plan.merge(self._pieces(plan), self.runtime)
            else:
                yield from self._pieces(plan)
        plan.conclude(self.runtime.notices)
        self.runtime.notices.warn()

    def _pieces(self, plan: Plan) -> Iterator[Any]:
        runtime, forecasts = self.runtime, self._forecasts
        if forecasts is None:
            for block in self.panel.blocks():
                yield from plan.run(block, None, runtime)
            return
        faults: list[Offence] = []  # after the first, blocks are matched only to count the rest
        for block, rows in forecasts.with_blocks(runtime):
            try:
                matched = MatchedForecasts(rows, forecasts.layout, block, runtime)
            except Offence as fault:
                faults.append(fault.with_traceback(None))  # which would hold the rows
                continue
            if not faults:
                yield from plan.run(block, matched, runtime)
            del block, rows, matched  # before the next are read
        if faults:
            raise summed(faults)
