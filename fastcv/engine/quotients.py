"""A metric from its sums, as kernels see it."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from fastcv.jit import Floats, Struct, inline
from fastcv.jit.vectors import Vec, load, root
from fastcv.metrics.base import Metric, Sum


class Fraction(Struct):
    """As in `Metric`. Without `count`, a copy of `total`."""

    total: Floats
    count: Floats
    left_out: Floats
    factor: float
    rooted: bool


class Quotient(Fraction):
    plus: Fraction
    out: Floats


def quotient_of(wanted: Metric | Sum, sums: Mapping[Sum, np.ndarray], out: np.ndarray) -> Quotient:
    if isinstance(wanted, Sum):
        return Quotient(total=sums[wanted], out=out)
    plus = Fraction(**_fields(wanted.plus, sums)) if wanted.plus else None
    return Quotient(**_fields(wanted, sums), plus=plus, out=out)


def _fields(metric: Metric, sums: Mapping[Sum, np.ndarray]) -> dict[str, Any]:
    return {
        "total": sums[metric.total],
        "count": sums[metric.count],
        "left_out": sums[metric.left_out] if metric.left_out else None,
        "factor": metric.factor,
        "rooted": metric.rooted,
    }


@inline
def _fraction_at(fraction: Fraction, cell: int) -> Vec:
    value = load(fraction.total, cell)
    if fraction.count:
        count = load(fraction.count, cell)
        if fraction.left_out:
            count -= load(fraction.left_out, cell)
        value = value / count * fraction.factor
    return root(value) if fraction.rooted else value


@inline
def quotient_at(quotient: Quotient, cell: int) -> Vec:
    value = _fraction_at(quotient, cell)
    return value + _fraction_at(quotient.plus, cell) if quotient.plus else value
