"""M4's overall weighted average: the mean of sMAPE and MASE, each over Naive2's."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from fastcv.jit import Bound, Floats, Struct, kernel
from fastcv.metrics.base import Loss, Metric, Sum
from fastcv.metrics.point import N
from fastcv.metrics.relative import SMAPE
from fastcv.metrics.runs import Cells
from fastcv.metrics.scaled import MASE


@dataclass(frozen=True)
class OfReference(Loss):
    """For every model, the sums of one that is scored beside them all and comes last."""

    derived = True


def _half_relative(metric: Metric, plus: Metric | None = None) -> Metric:
    # Both models are scored on the same rows, so the counts cancel.
    return Metric("owa", metric.total, Sum(OfReference(), metric.name), factor=0.5, plus=plus)


OWA = _half_relative(SMAPE, plus=_half_relative(MASE))
METRICS = (OWA,)


class ReferenceSum(Struct):
    own: Floats
    reference: Floats


class ReferenceSums(Struct):
    n: Floats
    sums: list[ReferenceSum]
    count: int


def reference_kernel(sums: Mapping[Sum, np.ndarray]) -> Bound:
    pairs = [
        ReferenceSum(own=sums[one.total], reference=sums[Sum(OfReference(), one.name)])
        for one in (SMAPE, MASE)
    ]
    return _copy_reference.bound(ReferenceSums(n=sums[N], sums=pairs, count=len(pairs)))


@kernel
def _copy_reference(cells: Cells, state: ReferenceSums) -> None:
    last = (cells.models - 1) * cells.model_stride
    for number in range(state.count):
        pair = state.sums[number]
        for model in range(cells.models):
            for cell in range(0, cells.count * cells.cell_stride, cells.cell_stride):
                own = model * cells.model_stride + cell
                pair.reference[own] = pair.own[last + cell] if state.n[own] > 0.0 else 0.0
