"""What one call runs with: its threads, its notices, its progress bar, and the memory at hand."""

import contextlib
import functools
import itertools
from collections.abc import Callable, Iterator, Sequence
from typing import Any, TypeVar

import numpy as np
import polars as pl

from fastcv.errors import check_count
from fastcv.jit import recycling
from fastcv.notices import Notices
from fastcv.runtime.forking import check_usable
from fastcv.runtime.memory import bytes_of, check_fits, room_for_data
from fastcv.runtime.progress import progress_bar
from fastcv.runtime.threads import in_order, stop_flag

__all__ = ["SLICE_ROWS", "Runtime", "check_fits", "stop_flag"]

T = TypeVar("T")
R = TypeVar("R")

SLICE_ROWS = 250_000  # fewer rows than this are not worth a thread
_TASK_BYTES = 128e6  # a task's result, and the working space that made it
_TASKS_IN_ROOM = 20  # at least; a third of the room is for those that run, or wait to be taken
_SPARE_SHARE = 1 / 10  # of the room, for buffers that wait to be used again


class Runtime:
    """Threads belong to one call, so concurrent calls share only the spare buffers."""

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

    @classmethod
    def for_call(cls, threads: int | None, progress: bool, memory: float | str | None) -> "Runtime":
        """For a user's call, whose budget is that of the whole process."""
        runtime = cls(threads, progress, memory)
        recycling.keep_at_most(runtime.room * _SPARE_SHARE)
        return runtime

    @property
    def task_bytes(self) -> float:
        """The most that one task should allocate, whatever the number of threads."""
        return min(max(self.room / _TASKS_IN_ROOM, 1e6), _TASK_BYTES)

    @functools.cached_property
    def room(self) -> float:
        """The bytes that data may take."""
        return room_for_data(self.memory)

    def slices(self, rows: int, each: int = 1) -> list[slice]:
        """Cut rows into about `each` slices a thread."""
        count = max(1, min(self.threads * each, rows // SLICE_ROWS))
        return [slice(rows * k // count, rows * (k + 1) // count) for k in range(count)]

    def balanced_slices(self, bounds: np.ndarray) -> list[slice]:
        """Cut runs or series, whose rows have these bounds, into a slice for each thread."""
        cuts = np.searchsorted(bounds, [rows.start for rows in self.slices(int(bounds[-1]))])
        edges = sorted({*cuts.tolist(), len(bounds) - 1})
        return list(map(slice, edges, edges[1:]))

    def each(self, work: Callable[[T], R], tasks: Sequence[T]) -> list[R]:
        return list(self.stream(work, tasks, inline=self.threads == 1 or len(tasks) == 1))

    def stream(self, work: Callable[[T], R], tasks: Sequence[T], *, inline: bool) -> Iterator[R]:
        """Results in order, with few held at once. A waiting caller can still be interrupted."""
        if inline:
            yield from map(work, tasks)
            return
        ahead = min(2 * self.threads, max(int(self.room / 3 / self.task_bytes) - 1, 1))
        yield from in_order(work, tasks, self.threads, ahead)

    def ahead(self, items: Iterator[T], has_room: Callable[[], bool]) -> Iterator[T]:
        """The items, none of them None. While there is room, each is made as the last is used."""
        turns = itertools.takewhile(lambda _: self.threads > 1 and has_room(), itertools.count())
        for item in in_order(lambda _: next(items, None), turns, threads=1, ahead=1):
            if item is None:
                return
            yield item
            del item  # before the next is awaited
        yield from items

    @contextlib.contextmanager
    def stage(self, total: int | None, unit: str, *, counts: bool = True) -> Iterator[None]:
        """Show a bar, if one was asked for and the work takes over a second.

        Work that `counts` nothing shows its name and the time so far.
        """
        if not self.progress:
            yield
            return
        outer = self._bar
        try:
            with progress_bar(total, unit, counts=counts) as self._bar:
                yield
        finally:
            self._bar = outer

    def advance(self, done: int) -> None:
        if self._bar is not None:
            self._bar.update(done)
