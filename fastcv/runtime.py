"""What one call runs with: its threads, its notices, its progress bar, and the memory at hand."""

import contextlib
import functools
import os
import re
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from numbers import Real
from pathlib import Path
from typing import Any, TypeVar

import polars as pl

from fastcv.errors import FastcvError, check_count
from fastcv.forking import check_usable
from fastcv.notices import Notices

T = TypeVar("T")
R = TypeVar("R")

SLICE_ROWS = 250_000  # fewer rows than this are not worth a thread
_LIBRARY_BYTES = 300e6  # what Python, Polars and numba take before any data
_BLOCK_BYTES = 64e6  # a block's result, and the working space that made it
_TICK = 0.1  # seconds
_UNITS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}


class Runtime:
    """Threads belong to one call, so concurrent calls share nothing."""

    def __init__(
        self, threads: int | None = None, progress: bool = False, memory: float | str | None = None
    ) -> None:
        check_usable()
        if threads is not None:
            check_count("threads", threads, most=4096)
        # Polars' count heeds CPU affinity, container quotas and POLARS_MAX_THREADS.
        self.threads = threads or pl.thread_pool_size()
        self.notices = Notices()
        self.progress = progress
        self.memory = None if memory is None else bytes_of(memory)  # as stated
        self._bar: Any = None

    @functools.cached_property
    def room(self) -> float:
        """The bytes that data may take: the budget, less what the libraries need."""
        budget = self.memory or memory_limit() / 2
        return max(budget - _LIBRARY_BYTES, budget / 4)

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
        ahead = min(2 * self.threads, max(self.room / 2 // _BLOCK_BYTES, 1))
        try:
            for task in tasks:
                pending.append(pool.submit(work, task))
                if len(pending) > ahead:
                    yield _awaited(pending.popleft())
            while pending:
                yield _awaited(pending.popleft())
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    @contextlib.contextmanager
    def stage(self, total: int | None, unit: str, *, counts: bool = True) -> Iterator[None]:
        """Show a bar, if one was asked for and the work takes over a second.

        Work that `counts` nothing shows its name and the time so far.
        """
        if not self.progress:
            yield
            return
        from tqdm import tqdm

        layout = None if counts else f"{unit} [{{elapsed}}]"
        bar = tqdm(
            total=total, unit=f" {unit}", unit_scale=True, bar_format=layout,
            delay=1, miniters=0, leave=False,
        )  # fmt: skip
        outer, self._bar, ended = self._bar, bar, threading.Event()

        def tick() -> None:
            while not ended.wait(5 * _TICK):
                bar.update(0)

        (clock := threading.Thread(target=tick, name="fastcv-progress", daemon=True)).start()
        try:
            yield
        finally:
            ended.set()
            clock.join()
            bar.close()
            self._bar = outer

    def advance(self, done: int) -> None:
        if self._bar is not None:
            self._bar.update(done)


def _awaited(future: Future[R]) -> R:
    """In short waits: under Polars' signal handler, Ctrl-C does not end a wait without limit."""
    while not future.done():
        wait([future], _TICK)
    return future.result()


def bytes_of(memory: float | str) -> int:
    """A size given as a number, or as text such as "1GB" or "512MiB"."""
    size = 0.0
    if isinstance(memory, str):
        if match := re.fullmatch(r"\s*(\d*\.?\d+)\s*(?:([kmgt])(i?))?b?\s*", memory.lower()):
            size = float(match[1]) * (1024 if match[3] else 1000) ** _UNITS[match[2] or ""]
    elif isinstance(memory, Real):
        size = float(memory)
    if not 1e4 <= size < 2**63:  # a bare 4 was hardly meant as bytes
        raise FastcvError(
            f'memory must be a size such as "1GB" or "512MiB", or 10,000 bytes or more; '
            f"not {memory!r}."
        )
    return int(size)


@functools.cache
def memory_limit() -> int:
    """The bytes that the machine, the container or the scheduler's job has."""
    try:
        limits = [os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")]
    except (AttributeError, ValueError):
        import psutil

        limits = [psutil.virtual_memory().total]
    groups = [Path()]
    with contextlib.suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, name = line.split(":", 2)
            if controllers in ("", "memory"):
                groups += Path(name.lstrip("/"), "file").parents
    for group in set(groups):
        for file in (group / "memory.max", "memory" / group / "memory.limit_in_bytes"):
            with contextlib.suppress(OSError, ValueError):
                limits.append(int(Path("/sys/fs/cgroup", file).read_text()))
    return min(limits)


def _shown(size: float) -> str:
    return f"{size / 1e9:,.2f} GB" if size >= 1e8 else f"{size / 1e6:,.2f} MB"


def check_fits(
    size: float, what: str, fix: str, budget: int | None = None, options: tuple[str, ...] = ()
) -> None:
    """Refuse, before it is allocated, what could not fit in memory. `fix` suggests `options`."""
    if size > (budget or 1 << 26) and size > (limit := budget or 0.8 * memory_limit()):
        raise FastcvError(
            f"{what} would take {_shown(size)}, and the limit is {_shown(limit)}. {fix}",
            kind="too_large",
            options=options,
        )
