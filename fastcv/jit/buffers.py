"""Memory for kernels. They allocate nothing themselves, so every buffer has a known size."""

import ctypes
from typing import Any

import numpy as np

from fastcv.jit.switches import DEBUG, LANES

# As a float this is -1.5e231, and as an index far out of range. NaN would pass for a missing value.
POISON = 0xEF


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
    array = np.empty(shape, dtype)
    if DEBUG:
        array.view(np.uint8).fill(POISON)
    return array


def aligned(count: int, fill: float | None = None) -> np.ndarray:
    """Floats that start on a cache line; or, if they are many, on a huge page.

    NumPy asks for huge pages from 4 MB up. Touching small ones costs as much as a model.
    """
    unit = 8 if count < 1 << 17 else 1 << 18
    room = rounded_up(count, unit) + unit
    array = np.zeros(room) if fill == 0 else empty(room)
    first = -address_of(array) // 8 % unit
    array = array[first : first + count]
    if fill:
        array.fill(fill)
    return array


def rows(count: int, length: int, fill: float | None = None) -> np.ndarray:
    """`count` aligned buffers of one length, in one allocation."""
    return aligned(count * length, fill).reshape(count, length)
