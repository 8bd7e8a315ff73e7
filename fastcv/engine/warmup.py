"""Filling the kernel cache ahead of time."""

import contextlib
import importlib
import pkgutil
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from fastcv import kernels
from fastcv.errors import FastcvError
from fastcv.kernels import scoring
from fastcv.kernels.compiler import cache_folders, kernel


@contextlib.contextmanager
def compiling_ahead() -> Iterator[None]:
    """On a first run, compile the largest kernel on a second core while this one does the rest."""
    if scoring.score.stored_at() or pl.thread_pool_size() < 2:
        yield
        return
    command = [
        sys.executable,
        "-P",
        "-c",
        "from fastcv.kernels.scoring import score; score.address",
    ]
    nothing = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing) as process:
        scoring.score.pending = process.wait
        try:
            yield
        finally:
            process.kill()


def warm_up(*, estimated: bool = True) -> tuple[int, Path]:
    """Compile every kernel, or all but ETS and ARIMA. Return how many, and where they are kept."""
    found: set[kernel] = set()
    for module in pkgutil.walk_packages(kernels.__path__, f"{kernels.__name__}."):
        if estimated or not {"ets", "arima"} & set(module.name.split(".")):
            members = vars(importlib.import_module(module.name)).values()
            found.update(member for member in members if isinstance(member, kernel))
    for entry in found:
        if entry.address and not (stored := entry.stored_at()):
            raise FastcvError(
                f"Cannot write to {' or '.join(map(str, cache_folders()))}. "
                "Set FASTCV_CACHE_DIR to a folder of your own."
            )
    assert stored is not None
    return len(found), stored.parent
