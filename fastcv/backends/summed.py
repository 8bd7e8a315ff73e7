"""`sum_by`: the sums are made wherever the series are, and plans then run on them here."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, cast

import numpy as np
import polars as pl

from fastcv.backends.base import Backend
from fastcv.backends.local import LocalBackend
from fastcv.engine import scheduling
from fastcv.engine.groups import listed_names, note_null_groups
from fastcv.engine.plan import Plan
from fastcv.engine.summed_forecasts import MemberRows, SummedForecasts
from fastcv.engine.summing import SummedSeries
from fastcv.engine.sums import Sums
from fastcv.engine.weighing import weight_attribute, weights_of
from fastcv.errors import FastcvError
from fastcv.forecasts import MatchedForecasts
from fastcv.notices import Notices
from fastcv.panel.block import Block
from fastcv.panel.options import Reading
from fastcv.panel.panel import Panel
from fastcv.runtime import Runtime

_MOST_WAITING = 8  # pieces, before they are added up
Piece = tuple[SummedSeries, Sums | None]  # with the forecasts, if there is a table


class SummedBackend(LocalBackend):
    def __init__(
        self, members: Backend, reading: Reading, sum_by: str | Sequence[str], weigh_by: str | None
    ) -> None:
        outline, runtime = members.outline, members.runtime
        labels = _checked_labels(sum_by, outline.ids, list(outline.attributes))
        weights = None if weigh_by is None else weight_attribute(weigh_by, outline.attributes)
        if (found := members.merged(Summation(labels, weights))) is None:
            lacking = "a forecast that can be scored" if outline.layout else "a value"
            raise FastcvError(f"No series has {lacking}, so there is nothing to add up.")
        series, forecasts = found
        block = _finished(series, weights, runtime.notices)
        reading = replace(reading, time=outline.time, value=outline.value).settled(labels)
        super().__init__(
            Panel.of_block(block, reading, runtime.memory), None, runtime, members.output
        )
        self._members, self._summed, layout = members, None, None
        if outline.layout is not None:
            self._summed = SummedForecasts(forecasts, outline.layout, block, runtime.notices)
            layout = self._summed.layout
        self.outline = replace(self.outline, layout=layout, summed=True)

    def run(self, plan: Plan) -> Any:
        return self._members.as_result(super().run(plan))

    def _pieces(self, plan: Plan) -> Iterator[Any]:
        (block,) = self.panel.blocks()
        return plan.run(block, cast(MatchedForecasts | None, self._summed), self.runtime)


def _checked_labels(
    sum_by: str | Sequence[str], ids: Sequence[str], attributes: Sequence[str]
) -> tuple[str, ...]:
    keys = listed_names(sum_by)
    if wrong := [key for key in keys if key not in (*ids, *attributes)]:
        raise FastcvError(
            f"sum_by cannot be {wrong[0]!r}. Choose any of "
            f"{', '.join(map(repr, [*ids, *attributes]))}, or [] for the total. Other columns are "
            "given as attributes= of Panel.",
            options=("attributes",),
        )
    return (*(name for name in ids if name in keys), *(key for key in keys if key not in ids))


def _finished(series: SummedSeries, weights: str | None, notices: Notices) -> Block:
    block = series.block.trimmed()
    lacking = series.reach.sum() - (block.length - block.missing).sum()
    text = (
        'of sums left missing, as a series in them lacks a value. If it had none, say gaps="zero"'
    )
    notices.add("incomplete_sums", lacking, "period", text, options=("gaps",))
    if weights is None or weights in block.keys:
        return block
    summed = pl.Series(weights, series.weights, nan_to_null=True)
    others = [column for column in block.attributes if column.name != weights]
    return replace(block, attributes=pl.DataFrame([*others, summed]))


@dataclass(frozen=True)
class Summation(Plan):
    """It merges into a `Piece`, or None if there is nothing to add."""

    labels: tuple[str, ...]
    weights: str | None  # the attribute that is added up too

    merges: ClassVar[bool] = True

    def run(
        self, block: Block, matched: MatchedForecasts | None, runtime: Runtime
    ) -> Iterator[Piece | None]:
        def job(series: slice) -> Piece | None:
            own, rows = block[series], None
            members = np.flatnonzero(own.length)
            if matched is not None:
                table = matched.of(series, own, runtime.notices)
                rows = MemberRows.of(table, matched.layout, own, runtime.notices)
                members = rows.members(len(own))
            text = f"left out of the sums, having no {'forecast' if matched else 'value'}"
            runtime.notices.add("not_summed", len(own) - len(members), "series", text)
            return self._piece(own, members, rows, runtime) if len(members) else None

        work, size = block.length + scheduling.SERIES, np.full(len(block), scheduling.SERIES_BYTES)
        if matched is not None:
            rows = np.diff(matched.bounds)
            work, size = work + rows * 4 * scheduling.MATCHED, size + rows * 3 * matched.row_bytes
        return scheduling.run_blocks(block, scheduling.Cost(work, size), job, runtime, pooled=True)

    def _piece(
        self, block: Block, members: np.ndarray, rows: MemberRows | None, runtime: Runtime
    ) -> Piece:
        own = block if len(members) == len(block) else block[members]
        note_null_groups(own, self.labels, runtime.notices)
        weights = np.zeros(len(own)) if self.weights is None else weights_of(own, self.weights)
        text = "without a weight, which add none to their sums"
        runtime.notices.add("no_weight", np.isnan(weights).sum(), "series", text)
        sums, group = SummedSeries(own, own.length, weights).by(self.labels, runtime.memory)
        if rows is None:
            return sums, None
        group_of_each = np.full(len(block), -1)
        group_of_each[members] = group
        return sums, rows.summed(block, group_of_each, sums.block)

    def merge(self, pieces: Iterable[Piece | None], runtime: Runtime) -> Any:
        waiting: list[Piece] = []
        for piece in filter(None, pieces):
            waiting.append(piece)
            if len(waiting) > _MOST_WAITING:
                waiting = [self._added(waiting, runtime)]
        return self._added(waiting, runtime) if waiting else None

    def _added(self, pieces: Sequence[Piece], runtime: Runtime) -> Piece:
        if len(pieces) == 1:
            return pieces[0]
        series = SummedSeries.side_by_side([series for series, _ in pieces])
        forecasts = [rows for _, rows in pieces if rows is not None and len(rows)]
        summed = Sums.added(forecasts) if forecasts else pieces[0][1]
        return series.by(self.labels, runtime.memory)[0], summed
