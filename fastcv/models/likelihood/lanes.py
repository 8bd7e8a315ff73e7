"""Arrays of `Vec` that hold one candidate in each lane."""

import math

import numpy as np

from fastcv.jit import Floats, helper, inline
from fastcv.jit.buffers import aligned
from fastcv.jit.vectors import LANES, Vec, load, ramp, splat, store, total, where


def vectors(count: int) -> np.ndarray:
    """Room for `count` values of `Vec`."""
    return aligned(LANES * count)


@inline
def get(array: Floats, index: int) -> Vec:
    return load(array, LANES * index)


@inline
def put(array: Floats, index: int, value: Vec) -> None:
    store(array, LANES * index, value)


@inline
def first(array: Floats, index: int) -> float:
    """The first lane of `get(array, index)`."""
    return array[LANES * index]


@inline
def lane(value: Vec, index: int) -> float:
    return total(where(ramp(0.0) == index, value, 0.0))


@helper
def clear(array: Floats, start: int, stop: int) -> None:
    for index in range(start, stop):
        put(array, index, splat(0.0))


@helper
def logarithms(value: Vec) -> Vec:
    result = value
    for index in range(LANES):
        result = where(ramp(0.0) == index, math.log(lane(value, index)), result)
    return result


@inline
def add_logarithm(logs: Vec, product: Vec, factor: Vec, count: int) -> tuple[Vec, Vec]:
    """Add a term to a sum of logarithms, which is held as `logs + log(product)` to spare calls."""
    product = product * factor
    if count & 7 == 7 and not total(product + 1.0 / product) < 1e60:
        return logs + logarithms(product), splat(1.0)
    return logs, product
