"""A column's memory, through the Arrow C data interface."""

import ctypes
from typing import Any

_Release = ctypes.CFUNCTYPE(None, ctypes.c_void_p)
_Next = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p)
_unwrap = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class ArrowArray(ctypes.Structure):
    """One chunk of a column. Its buffers live as long as it does."""

    _fields_ = (
        ("length", ctypes.c_int64),
        ("nulls", ctypes.c_int64),
        ("offset", ctypes.c_int64),
        ("n_buffers", ctypes.c_int64),
        ("n_children", ctypes.c_int64),
        ("buffers", ctypes.POINTER(ctypes.c_void_p)),
        ("children", ctypes.c_void_p),
        ("dictionary", ctypes.c_void_p),
        ("release", _Release),
        ("private", ctypes.c_void_p),
    )

    def __del__(self) -> None:
        if self.release:
            self.release(ctypes.addressof(self))


class _ArrowStream(ctypes.Structure):
    _fields_ = (("get_schema", ctypes.c_void_p), ("get_next", _Next))


def arrow_arrays(column: Any) -> list[ArrowArray]:
    """The chunks of a Polars or pyarrow column, up to the first that cannot be had."""
    capsule = column.__arrow_c_stream__()
    address = _unwrap(capsule, b"arrow_array_stream")
    stream = _ArrowStream.from_address(address)
    arrays: list[ArrowArray] = []
    while True:
        array = ArrowArray()
        failed = stream.get_next(address, ctypes.addressof(array))
        if failed or not array.release:
            return arrays
        arrays.append(array)
