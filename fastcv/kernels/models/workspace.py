"""Working space for kernels that fit by iteration: structs on the stack, arrays in one block."""

from typing import Any

import numba
from numba.core import cgutils
from numba.extending import intrinsic

from fastcv.kernels.compiler import F, helper
from fastcv.kernels.memory import Floats, Struct
from fastcv.kernels.simd import LANES


def spliced(function: F) -> F:
    """A helper that is pasted into its caller before compiling.

    Each level of calls has LLVM optimise everything below it again, which takes seconds near the
    top of a large kernel.
    """
    return numba.njit(inline="always")(function)


def on_stack(struct: type[Struct]) -> Any:
    """A function for kernels that gives a zeroed `struct`, valid until its caller returns."""

    @intrinsic
    def new(_: Any) -> Any:
        def build(context: Any, builder: Any, *_: Any) -> Any:
            space = cgutils.alloca_once(builder, context.get_data_type(struct.record), zfill=True)
            space.align = 8
            return space

        return struct.record(), build

    return new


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
