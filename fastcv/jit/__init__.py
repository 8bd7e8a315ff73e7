"""What kernels are written with. No other package imports numba or llvmlite."""

from fastcv.jit.compiler import Bound, Kernel, call, helper, inline, kernel, spliced
from fastcv.jit.pointers import Bytes, Floats, Ints, Ints32, Words, address, bytes_at, view
from fastcv.jit.structs import Struct, move_buffers

__all__ = [
    "Bound", "Bytes", "Floats", "Ints", "Ints32", "Kernel", "Struct", "Words", "address",
    "bytes_at", "call", "helper", "inline", "kernel", "move_buffers", "spliced", "view",
]  # fmt: skip
