"""Working space for kernels that fit by iteration: arrays cut from one block."""

from fastcv.kernels.compiler import helper
from fastcv.kernels.memory import Floats, Struct
from fastcv.kernels.simd import LANES


class Arena(Struct):
    """A block that arrays are cut from. Cutting them from no block first measures it."""

    block: Floats
    used: int


@helper
def vectors(arena: Arena, count: int) -> Floats:
    """Room for `count` values of `Vec`."""
    start = arena.block + arena.used
    arena.used += LANES * count
    return start


@helper
def numbers(arena: Arena, count: int) -> Floats:
    """Room for `count` numbers, rounded up so that what follows stays aligned."""
    return vectors(arena, count // LANES + 1)
