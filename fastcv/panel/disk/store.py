"""Arrays in a temporary file."""

import tempfile
import threading
import weakref
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from fastcv.errors import FastcvError
from fastcv.jit import buffers


@dataclass(frozen=True)
class Stored:
    """Where an array lies in a `Store`."""

    offset: int
    dtype: np.dtype
    length: int


class Store:
    """The file has no name, and so is gone however the process ends.

    It is read and not mapped, because mapped pages count towards the memory of the process.
    """

    def __init__(self) -> None:
        self._file = tempfile.TemporaryFile(buffering=0, prefix="fastcv-")  # noqa: SIM115
        self._size, self._lock = 0, threading.Lock()
        self.close = weakref.finalize(self, self._file.close)

    def put(self, array: np.ndarray) -> Stored:
        stored = Stored(self._size, array.dtype, len(array))
        data = _bytes(np.ascontiguousarray(array))
        self._size += len(data)
        try:
            self._file.seek(stored.offset)
            while len(data):
                data = data[self._file.write(data) :]
        except OSError as error:
            raise FastcvError(
                f"Could not write a temporary file in {tempfile.gettempdir()}: {error.strerror}. "
                "Free some space, set TMPDIR to another folder, or allow more with memory=.",
                kind="no_space",
                options=("memory",),
            ) from error
        return stored

    def get(self, stored: Stored) -> np.ndarray:
        return self.joined([(stored, 0, stored.length)], stored.dtype)

    def joined(self, slices: Sequence[tuple[Stored, int, int]], dtype: np.dtype) -> np.ndarray:
        """Slices of arrays, each given by its start and stop, in one array."""
        array = buffers.empty(sum(stop - start for _, start, stop in slices), dtype)
        free = _bytes(array)
        with self._lock:
            for stored, start, stop in slices:
                size = (stop - start) * dtype.itemsize
                piece, free = free[:size], free[size:]
                self._file.seek(stored.offset + start * dtype.itemsize)
                while len(piece):
                    if not (done := self._file.readinto(piece)):
                        raise EOFError("a temporary file was cut short")
                    piece = piece[done:]
        return array

    def __reduce__(self) -> Any:
        raise FastcvError(
            "This panel is in a temporary file, so it cannot be pickled. Send its source instead."
        )


def _bytes(array: np.ndarray) -> memoryview:
    return array.view(np.uint8).data
