"""From sums to metrics: after each series inside the driver, or afterwards for any sums."""

from collections.abc import Mapping, Sequence

import numpy as np

from fastcv.engine.quotients import Quotient, quotient_at, quotient_of
from fastcv.engine.scorer import BlockScorer
from fastcv.jit import Floats, Ints, Struct, kernel, view
from fastcv.jit.buffers import padded, rows
from fastcv.jit.vectors import LANES, load, store, store_whole
from fastcv.metrics.base import Metric, Sum
from fastcv.metrics.runs import Cells

Scores = dict[Metric | Sum, np.ndarray]  # each [row, model]


class Counter(Struct):
    total: Floats
    out: Ints


class Finishing(Struct):
    quotients: list[Quotient]
    quotient_count: int
    counters: list[Counter]
    counter_count: int


@kernel
def _finish(cells: Cells, finishing: Finishing) -> None:
    first = cells.earlier * cells.models
    cell = 0
    while cell < cells.size:
        for number in range(finishing.quotient_count):
            quotient = finishing.quotients[number]
            store(quotient.out, first + cell, quotient_at(quotient, cell))
        for number in range(finishing.counter_count):
            counter = finishing.counters[number]
            store_whole(view(counter.out, np.float64), first + cell, load(counter.total, cell))
        cell += LANES


class Finisher:
    """Takes metrics, or plain sums, away from a scorer; and `counts` as integers."""

    def __init__(
        self, scorer: BlockScorer, wanted: Sequence[Metric | Sum], counts: Sequence[Sum] = ()
    ) -> None:
        self._scorer, self._size = scorer, int(scorer.first_cell[-1]) * len(scorer.models)
        table = rows(len(wanted) + len(counts), padded(self._size))
        self._outs: Scores = dict(zip(wanted, table, strict=False))
        quotients = [quotient_of(one, scorer.sums, self._outs[one]) for one in wanted]
        self._outs.update(zip(counts, table[len(wanted) :].view(np.int64), strict=True))
        counters = [Counter(total=scorer.sums[one], out=self._outs[one]) for one in counts]
        state = Finishing(
            quotients=quotients,
            quotient_count=len(quotients),
            counters=counters,
            counter_count=len(counters),
        )
        self.taker = _finish.bound(state)

    def scores(self) -> Scores:
        """Once the scorer has run: each as [cell, model]."""
        return {key: self._scorer.by_cell(out[: self._size]) for key, out in self._outs.items()}


def finish(metric: Metric, sums: Mapping[Sum, np.ndarray]) -> np.ndarray:
    """The metric, in the shape of its sums."""
    shape, size = sums[metric.total].shape, sums[metric.total].size
    out, *room = rows(1 + len(metric.sums), padded(size), 0.0)
    for one, row in zip(metric.sums, room, strict=True):
        row[:size].reshape(shape)[...] = sums[one]
    quotient = quotient_of(metric, dict(zip(metric.sums, room, strict=True)), out)
    _finish(Cells(size=size), Finishing(quotients=[quotient], quotient_count=1))
    values = out[:size].reshape(shape)
    return np.where(sums[metric.count] == 1, values, np.nan) if metric.of_one_series else values
