"""Filling the kernel cache ahead of time."""

import importlib
import pkgutil
from pathlib import Path

from fastcv import kernels
from fastcv.errors import FastcvError
from fastcv.kernels.compiler import cache_folders, kernel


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
