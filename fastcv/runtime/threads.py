"""Running tasks on threads that belong to one call."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")

_PATIENCE = 0.1  # seconds


def in_order(work: Callable[[T], R], tasks: Iterable[T], threads: int, ahead: int) -> Iterator[R]:
    """The results in order, with at most `ahead` tasks begun beyond the one that is awaited."""
    pool = ThreadPoolExecutor(threads, "fastcv")
    pending: deque[Future[R]] = deque()
    try:
        for task in tasks:
            pending.append(pool.submit(work, task))
            if len(pending) > ahead:
                yield _awaited(pending.popleft())
        while pending:
            yield _awaited(pending.popleft())
    finally:
        pool.shutdown(wait=False, cancel_futures=True)


def _awaited(future: Future[R]) -> R:
    """In short waits: under Polars' signal handler, Ctrl-C does not end a wait without limit."""
    while not future.done():
        wait([future], _PATIENCE)
    return future.result()
