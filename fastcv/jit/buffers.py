"""Memory for kernels. They allocate nothing themselves, so every buffer has a known size."""

import ctypes
from typing import Any

import numpy as np

from fastcv.jit import recycling
from fastcv.jit.switches import DEBUG, LANES

# As a float this is -1.5e231, and as an index far out of range. NaN would pass for a missing value.
POISON = 0xEF
_LINE = 8  # floats in a cache line


def rounded_up(count: int, unit: int = LANES) -> int:
    return -(-count // unit) * unit


def padded(count: int) -> int:
    """Room for `count` values and a last vector, such that rows do not share cache sets."""
    return (count + 2 * LANES + 7) // 16 * 16 + 8


def address_of(array: np.ndarray) -> int:
    try:  # several times quicker than `array.ctypes`, but only if writable and not empty
        return ctypes.addressof(ctypes.c_char.from_buffer(array))  # type: ignore[arg-type]
    except (TypeError, ValueError):
        if not array.flags.c_contiguous:
            raise TypeError("kernels take contiguous arrays") from None
        return array.ctypes.data


def empty(shape: int | tuple[int, ...], dtype: Any = np.float64) -> np.ndarray:
    """A buffer that must be written before it is read."""
    array = np.empty(shape, dtype)  # which touches no memory
    if array.nbytes >= recycling.SMALLEST:
        array = recycling.borrow(array.nbytes).view(dtype).reshape(shape)
    if DEBUG:
        array.view(np.uint8).fill(POISON)
    return array


def aligned(count: int, fill: float | None = None) -> np.ndarray:
    """Floats that start on a cache line."""
    array = np.zeros(count + _LINE) if fill == 0 else empty(count + _LINE)
    first = -address_of(array) // 8 % _LINE
    array = array[first : first + count]
    if fill:
        array.fill(fill)
    return array


def rows(count: int, length: int, fill: float | None = None) -> np.ndarray:
    """`count` aligned buffers of one length, in one allocation."""
    return aligned(count * length, fill).reshape(count, length)
