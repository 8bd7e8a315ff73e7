"""Filling the kernel cache ahead of time."""

import contextlib
import importlib
import pkgutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from fastcv.engine.score_driver import score
from fastcv.errors import FastcvError
from fastcv.jit import Kernel, cache

_WITH_KERNELS = ("columns", "panel", "forecasts", "models", "metrics", "engine")
_SLOW = ("fastcv.models.ets", "fastcv.models.arima")


@contextlib.contextmanager
def compiling_ahead() -> Iterator[None]:
    """On a first run, compile the largest kernel on a second core while this one does the rest."""
    if score.stored_at() or pl.thread_pool_size() < 2:
        yield
        return
    command = [
        sys.executable,
        "-P",
        "-c",
        f"from {score.function.__module__} import score; score.code",
    ]
    nothing = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing) as process:
        score.await_helper = process.wait
        try:
            yield
        finally:
            process.kill()


def warm_up(*, estimated: bool = True) -> tuple[int, Path]:
    """Compile every kernel, or all but ETS and ARIMA. Return how many, and where they are kept."""
    kernels = [
        one for one in _all_kernels() if estimated or not one.function.__module__.startswith(_SLOW)
    ]
    for one in kernels:
        if one.code and not (stored := one.stored_at()):
            raise FastcvError(
                f"Cannot write to {' or '.join(map(str, cache.folders()))}. "
                "Set FASTCV_CACHE_DIR to a folder of your own."
            )
    assert stored is not None
    return len(kernels), stored.parent


def _all_kernels() -> set[Kernel]:
    found: set[Kernel] = set()
    for name in _WITH_KERNELS:
        package = importlib.import_module(f"fastcv.{name}")
        for module in pkgutil.walk_packages(package.__path__, f"{package.__name__}."):
            members = vars(importlib.import_module(module.name)).values()
            found.update(member for member in members if isinstance(member, Kernel))
    return found
