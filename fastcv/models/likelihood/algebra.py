"""Small dense systems, and lag polynomials `1 + c[1] B + c[2] B² + ...` with one in each lane."""

import math

from fastcv.jit import Floats, helper, inline
from fastcv.jit.vectors import LANES, Vec, fma, load, splat, total, where
from fastcv.models.likelihood.lanes import get, put


@inline
def dot(a: Floats, b: Floats, count: int) -> float:
    whole = count & -LANES
    sums = splat(0.0)
    for i in range(0, whole, LANES):
        sums = fma(load(a, i), load(b, i), sums)
    result = total(sums)
    for i in range(whole, count):
        result += a[i] * b[i]
    return result


@helper
def factorise(matrix: Floats, size: int) -> bool:
    """Cholesky, in place in the lower triangle, whose diagonal is left inverted.

    False unless the matrix is positive definite.
    """
    for j in range(size):
        above = matrix + j * size
        pivot = above[j] - dot(above, above, j)
        if not pivot > 0.0:
            return False
        above[j] = 1.0 / math.sqrt(pivot)
        for i in range(j + 1, size):
            row = matrix + i * size
            row[j] = (row[j] - dot(row, above, j)) * above[j]
    return True


@helper
def solve(factor: Floats, size: int, vector: Floats) -> None:
    """Divide `vector`, in place, by the matrix that was factorised."""
    for i in range(size):
        vector[i] = (vector[i] - dot(factor + i * size, vector, i)) * factor[i * size + i]
    for i in range(size - 1, -1, -1):
        value = vector[i] * factor[i * size + i]
        vector[i] = value
        for j in range(i):
            vector[j] -= value * factor[i * size + j]


@inline
def _mirror(polynomial: Floats, degree: int, reflection: Vec, gain: Vec) -> None:
    for i in range(1, degree // 2 + 1):
        low, high = get(polynomial, i), get(polynomial, degree - i)
        put(polynomial, i, fma(reflection, high, low) * gain)
        put(polynomial, degree - i, fma(reflection, low, high) * gain)


@helper
def step_up(polynomial: Floats, degree: int) -> None:
    """Levinson's step to `degree`, whose reflection coefficient is already in its place."""
    _mirror(polynomial, degree, get(polynomial, degree), splat(1.0))


@helper
def step_down(polynomial: Floats, degree: int) -> Vec:
    """Turn coefficients into reflection coefficients k, in place.

    Gives the product of 1 - k², or NaN where a root is not outside the unit circle.
    """
    product = splat(1.0)
    for order in range(degree, 0, -1):
        reflection = get(polynomial, order)
        share = 1.0 - reflection * reflection
        product = where(share > 0.0, product * share, math.nan)
        _mirror(polynomial, order, 0.0 - reflection, 1.0 / share)
    return product


@helper
def root_barrier(polynomial: Floats, degree: int, radius: float) -> Vec:
    """0 where every root is farther out than `radius`, else NaN. Spoils the polynomial."""
    power = 1.0
    for i in range(1, degree + 1):
        power *= radius
        put(polynomial, i, get(polynomial, i) * power)
    return 0.0 * step_down(polynomial, degree)
