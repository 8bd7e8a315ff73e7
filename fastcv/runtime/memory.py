"""The memory budget, and what the machine allows."""

import contextlib
import ctypes
import functools
import os
import re
import sys
from numbers import Real
from pathlib import Path

from fastcv.errors import FastcvError

_LIBRARY_BYTES = 300e6  # what Python, Polars and numba take before any data
_UNITS = {"": 0, "k": 1, "m": 2, "g": 3, "t": 4}


def room_for_data(budget: int | None) -> float:
    """The budget, which is half of the machine's limit by default, less what the libraries need."""
    total = budget or memory_limit() / 2
    return max(total - _LIBRARY_BYTES, total / 4)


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


def release_memory() -> None:
    """glibc keeps freed arrays wherever a small result lies above them, unless asked not to."""
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(0)
