"""Refusing to run where Polars would hang: in a fork of a process that had started its threads."""

import contextlib
import os
import sys
import threading

import polars as pl

from fastcv.errors import FastcvError

_FORKED_WITHOUT_EXEC = 0x40  # among Linux's flags of a process
_PATIENCE = 3.0  # seconds, for a query that takes a millisecond
_IMPORTED_IN = os.getpid()

_usable_in: int | None = None
_probes: dict[int, threading.Thread] = {}  # by process


def check_usable() -> None:
    """A fork inherits Polars' pool but not its threads. Only a trial query tells if it did."""
    global _usable_in
    if _usable_in == (process := os.getpid()):
        return
    if _may_be_forked():
        probe = threading.Thread(target=_query, name="fastcv-probe", daemon=True)
        if process not in _probes:
            probe.start()
            probe.join(_PATIENCE)
        if _probes.setdefault(process, probe).is_alive():
            raise FastcvError(
                "This process was forked after its parent had used Polars, which cannot run here. "
                'Start workers with multiprocessing.get_context("spawn"), or use threads.',
                kind="forked",
            )
    _usable_in = process


def _may_be_forked() -> bool:
    if os.getpid() != _IMPORTED_IN:
        return True
    with (
        contextlib.suppress(OSError, ValueError, IndexError),
        open("/proc/self/stat", "rb") as stat,
    ):
        return bool(int(stat.read().rpartition(b")")[2].split()[6]) & _FORKED_WITHOUT_EXEC)
    return "multiprocessing" in sys.modules and bool(
        sys.modules["multiprocessing"].parent_process()
    )


def _query() -> None:
    pl.LazyFrame({"a": [2, 1, 3]}).sort("a").collect()
