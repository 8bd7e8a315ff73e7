"""Each vector operation against NumPy."""

import numpy as np
import polars as pl

from fastcv.jit import Floats, Ints, Struct, kernel
from fastcv.jit import vectors as v
from fastcv.jit.vectors import LANES

EXPECTED = [
    lambda a, b, _: (a + 1) * b / 2 - b,
    lambda a, b, _: np.where((a < b) & (b > 0), abs(a), 3),
    lambda a, b, _: a * b + 2,
    lambda a, b, _: np.sqrt(abs(b)),
    lambda a, b, _: np.nan_to_num(a, nan=5.0),
    lambda a, b, _: 1.0 * (a == a),
    lambda a, b, _: np.append(a[-1], b[:-1]),
    lambda a, b, _: np.full(LANES, b[-1]),
    lambda a, b, _: np.cumsum(b),
    lambda a, b, _: np.full(LANES, b.sum()),
    lambda a, b, _: np.full(LANES, b.sum()),
    lambda a, b, _: pl.Series(a, nan_to_null=True).forward_fill().to_numpy(),
    lambda a, b, _: np.full(LANES, 1.0 * ((a > 1) | (b > 1)).any()),
    lambda a, b, _: 1.0 * (b < 0),
    lambda a, b, _: np.full(LANES, b.min()),
    lambda a, b, _: 3 + np.arange(LANES),
    lambda a, b, places: b[places],
    lambda a, b, _: np.polyval(b[:4], np.arange(LANES) / 16),
]


class Operands(Struct):
    a: Floats
    b: Floats
    places: Ints
    out: Floats


@kernel
def apply_all(given: Operands) -> None:
    a, b = v.load(given.a, 0), v.load(given.b, 0)
    v.prefetch(given.a, 10**6)
    results = (
        (a + 1) * b / 2 - b,
        v.where((a < b) & (b > 0), abs(a), 3),
        v.fma(a, b, 2),
        v.root(abs(b)),
        v.known(a, 5.0),
        v.present(a),
        v.lagged(a, b),
        v.final(b),
        v.prefix(b),
        v.splat(v.total(b)),
        v.prefix_end(b),
        v.latest(a),
        v.splat(1.0 if v.any_lane((a > 1) | (b > 1)) else 0.0),
        v.where(v.unlike(b * 0.0, 0.0), 1, 0),
        v.splat(v.least(b)),
        v.ramp(3),
        v.gather(given.b, given.places),
        v.lookup(given.b, v.ramp(0) / 16),
    )
    for number in range(len(results)):
        v.store(given.out, number * LANES, results[number])


def test_operations_equal_numpy():
    rng = np.random.default_rng(0)
    for _ in range(20):
        (a, b), places = rng.normal(size=(2, LANES)), rng.integers(LANES, size=LANES)
        a[rng.integers(LANES)] = np.nan
        out = np.zeros((len(EXPECTED), LANES))
        apply_all(Operands(a=a, b=b, places=places, out=out))
        np.testing.assert_allclose(out, [f(a, b, places) for f in EXPECTED], rtol=1e-12)
