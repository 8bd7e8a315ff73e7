"""What a test across series needs of each series' losses, where each cell is in its own group."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from fastcv.engine.scorer import BlockScorer
from fastcv.jit import Bound, Bytes, Floats, Struct, kernel
from fastcv.jit.buffers import rows
from fastcv.jit.vectors import LANES, load, store, where
from fastcv.metrics.base import Metric
from fastcv.metrics.point import N
from fastcv.metrics.runs import Cells

# Among the totals. The last two go with a metric, and the products with a judged model too.
SPARSE, SQUARES, PRODUCTS = "sparse", "squares", "products"


class Product(Struct):
    loss: Floats
    model: int  # whose loss multiplies each model's; or -1 for its own
    out: Floats


class Moments(Struct):
    products: list[Product]
    count: int
    n: Floats
    sparse_series: Bytes
    sparse: Floats  # 1 in the cells of such a series that have errors


def moments(
    scorer: BlockScorer, metrics: Sequence[Metric], judged: Sequence[int], sparse: np.ndarray
) -> tuple[Bound, dict[Any, np.ndarray]]:
    """A taker for cells that are by cutoff, and the rows of cells that it fills."""
    factors: dict[Any, tuple[Metric, int]] = {(SQUARES, one): (one, -1) for one in metrics}
    factors |= {(PRODUCTS, one, model): (one, model) for one in metrics for model in judged}
    table = rows(len(factors) + 1, len(scorer.sums[N]))
    found = dict(zip([*factors, SPARSE], table, strict=True))
    products = [
        Product(loss=scorer.sums[metric.total], model=model, out=found[name])
        for name, (metric, model) in factors.items()
    ]
    state = Moments(
        products=products,
        count=len(products),
        n=scorer.sums[N],
        sparse_series=sparse.astype(np.uint8),
        sparse=found[SPARSE],
    )
    return _multiply.bound(state), found


@kernel
def _multiply(cells: Cells, state: Moments) -> None:
    mark = float(state.sparse_series[cells.series.number])
    for cell in range(0, cells.size, LANES):
        store(state.sparse, cell, where(load(state.n, cell) > 0.0, mark, 0.0))
    for number in range(state.count):
        product = state.products[number]
        for model in range(cells.models):
            own, out = product.loss + model * cells.count, product.out + model * cells.count
            other = own if product.model < 0 else product.loss + product.model * cells.count
            for k in range(0, cells.count, LANES):
                store(out, k, load(own, k) * load(other, k))
