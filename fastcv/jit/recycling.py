"""Large buffers, used again once nothing refers to them.

The system clears every fresh page, which costs as much as scoring the values that go in it, and on
a virtual machine sometimes several times that.
"""

import os
import threading
from collections import deque

import numpy as np

SMALLEST = 1 << 20  # bytes; the allocator already recycles what is smaller
MOST_KEPT = 256e6
_HUGE_PAGE = 1 << 21

_spare: list[np.ndarray] = []  # oldest first
_returned: deque[np.ndarray] = deque()  # which the garbage collector may add to at any moment
_lock = threading.Lock()
_most_kept = 0.0  # until a call says what its budget allows
if hasattr(os, "register_at_fork"):  # or a child could inherit the lock from another thread
    os.register_at_fork(
        before=_lock.acquire, after_in_parent=_lock.release, after_in_child=_lock.release
    )


class _Loan:
    """The base of an array, and so of all its views. It gives the memory back after the last."""

    def __init__(self, memory: np.ndarray, size: int) -> None:
        self._memory = memory
        self.__array_interface__ = memory[:size].__array_interface__

    def __del__(self) -> None:
        _give_back(self._memory)


def borrow(size: int) -> np.ndarray:
    """So many bytes, which start on a cache line and hold anything."""
    with _lock:
        _tidy()
        fitting = [n for n, memory in enumerate(_spare) if size <= len(memory) <= 1.5 * size]
        memory = _spare.pop(fitting[-1]) if fitting else None
        _tidy(less=size if memory is None else 0)  # spares of the wrong size make way
    return np.asarray(_Loan(_fresh(size) if memory is None else memory, size))


def keep_at_most(size: float) -> None:
    """Bytes that may lie unused, from now on."""
    global _most_kept
    with _lock:
        _most_kept = min(size, MOST_KEPT)
        _tidy()


def _fresh(size: int) -> np.ndarray:
    """On whole huge pages, which NumPy asks for from 4 MB up."""
    size = -(-size // _HUGE_PAGE) * _HUGE_PAGE if size > 2 * _HUGE_PAGE else size
    memory = np.empty(size + _HUGE_PAGE, np.uint8)
    first = -memory.ctypes.data % _HUGE_PAGE
    return memory[first : first + size]


def _give_back(memory: np.ndarray) -> None:
    _returned.append(memory)
    if _lock.acquire(blocking=False):  # the collector may have interrupted its holder
        try:
            _tidy()
        finally:
            _lock.release()


def _tidy(less: int = 0) -> None:
    while _returned:
        if len(memory := _returned.popleft()) <= _most_kept:
            _spare.append(memory)
    while _spare and sum(map(len, _spare)) > _most_kept - less:
        del _spare[0]
