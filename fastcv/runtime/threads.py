"""Running tasks on threads that belong to one call."""

import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

import numpy as np

T = TypeVar("T")
R = TypeVar("R")

_PATIENCE = 0.1  # seconds
_this_thread = threading.local()


def stop_flag() -> np.ndarray:
    """One byte, which is set once nobody waits for this thread's task, as after Ctrl-C.

    Python cannot exit before its threads do, so a kernel that may run for long has to read it.
    """
    return getattr(_this_thread, "stop", np.zeros(1, np.uint8))


def in_order(work: Callable[[T], R], tasks: Iterable[T], threads: int, ahead: int) -> Iterator[R]:
    """The results in order, with at most `ahead` tasks begun beyond the one that is awaited."""
    stop = np.zeros(1, np.uint8)
    pool = ThreadPoolExecutor(threads, "fastcv", lambda: setattr(_this_thread, "stop", stop))
    pending: deque[Future[R]] = deque()
    try:
        for task in tasks:
            pending.append(pool.submit(work, task))
            if len(pending) > ahead:
                yield _awaited(pending.popleft())
        while pending:
            yield _awaited(pending.popleft())
    finally:
        stop[0] = 1
        pool.shutdown(wait=False, cancel_futures=True)


def _awaited(future: Future[R]) -> R:
    """In short waits: under Polars' signal handler, Ctrl-C does not end a wait without limit."""
    while not future.done():
        wait([future], _PATIENCE)
    return future.result()
