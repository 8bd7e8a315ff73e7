"""What one call runs with: its threads, its notices, its progress bar, and the memory at hand."""

import contextlib
import sys
import threading
import warnings
from collections import Counter, deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from fastcv.errors import FastcvError, FastcvWarning, check_count, counted

T = TypeVar("T")
R = TypeVar("R")

SLICE_ROWS = 250_000  # fewer rows than this are not worth a thread


class Notices:
    """Counts of all that was adjusted or left unscored, for the call's one warning."""

    def __init__(self) -> None:
        self.counts: Counter[tuple[str, str]] = Counter()
        self._lock = threading.Lock()

    def add(self, count: int, noun: str, rest: str) -> None:
        """Note, say, (3, "missing period", "inside series")."""
        if count:
            with self._lock:
                self.counts[noun, rest] += int(count)

    def remark(self, text: str) -> None:
        """Note something that has no count."""
        self.add(1, "", text)

    def lines(self) -> list[str]:
        return sorted(
            f"{counted(count, noun)} {rest}" if noun else rest
            for (noun, rest), count in self.counts.items()
        )

    def warn(self) -> None:
        if not self.counts:
            return
        frame: Any = sys._getframe()
        level = 1
        while frame.f_back and frame.f_globals.get("__name__", "").startswith("fastcv."):
            frame, level = frame.f_back, level + 1
        warnings.warn("; ".join(self.lines()) + ".", FastcvWarning, stacklevel=level)


class Runtime:
    """Threads belong to one call, so concurrent calls share nothing."""

    def __init__(self, threads: int | None = None, progress: bool = False) -> None:
        if threads is not None:
            check_count("threads", threads, most=4096)
        # Polars' count heeds CPU affinity, container quotas and POLARS_MAX_THREADS.
        self.threads = threads or pl.thread_pool_size()
        self.notices = Notices()
        self.progress = progress
        self._bar: Any = None

    def slices(self, rows: int, each: int = 1) -> list[slice]:
        """Cut rows into about `each` slices a thread."""
        parts = max(1, min(self.threads * each, rows // SLICE_ROWS))
        return [slice(rows * k // parts, rows * (k + 1) // parts) for k in range(parts)]

    def each(self, work: Callable[[T], R], tasks: Sequence[T]) -> list[R]:
        return list(self.stream(work, tasks, inline=self.threads == 1 or len(tasks) == 1))

    def stream(self, work: Callable[[T], R], tasks: Sequence[T], *, inline: bool) -> Iterator[R]:
        """Results in order, with few held at once. A waiting caller can still be interrupted."""
        if inline:
            yield from map(work, tasks)
            return
        pool = ThreadPoolExecutor(self.threads, "fastcv")
        pending: deque[Future[R]] = deque()
        try:
            for task in tasks:
                pending.append(pool.submit(work, task))
                if len(pending) > 2 * self.threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    @contextlib.contextmanager
    def stage(self, total: int | None, unit: str) -> Iterator[None]:
        """Show a bar, if one was asked for and the work takes over a second."""
        if not self.progress:
            yield
            return
        from tqdm import tqdm

        with tqdm(total=total, unit=f" {unit}", unit_scale=True, delay=1, leave=False) as self._bar:
            yield

    def advance(self, done: int) -> None:
        if self._bar is not None:
            self._bar.update(done)


def memory_limit() -> int:
    """The bytes that the machine, or the container, has."""
    import psutil

    limits = [psutil.virtual_memory().total]
    for name in ("memory.max", "memory/memory.limit_in_bytes"):
        with contextlib.suppress(OSError, ValueError):
            limits.append(int(Path("/sys/fs/cgroup", name).read_text()))
    return min(limits)


def check_fits(size: float, what: str, fix: str, budget: int | None = None) -> None:
    """Refuse, before it is allocated, what could not fit in memory."""
    if size > (budget or 1 << 26) and size > (limit := budget or 0.8 * memory_limit()):
        raise FastcvError(
            f"{what} would take {size / 1e9:,.2f} GB, and the limit is {limit / 1e9:,.2f} GB. {fix}"
        )
