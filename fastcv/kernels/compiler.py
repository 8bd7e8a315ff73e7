"""All compile and cache policy.

A kernel is a C function that takes structs. It is compiled when first used, runs without the GIL,
and is stored on disk under a digest of everything that shaped it. numba's own cache is not used:
it misses edits in other files, runs a damaged file, and ignores a folder that is read-only.
"""

import contextlib
import ctypes
import functools
import hashlib
import os
import pickle
import re
import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.extending import register_jitable

from fastcv.kernels.memory import Struct

F = TypeVar("F", bound=Callable[..., Any])

DONE = 1  # what every kernel returns; numba returns 0 for one that raised

_HERE = Path(__file__).parent
# No fastmath: it removes NaN tests and compensation. Division by zero gives inf or NaN.
_EXACT = {"error_model": "numpy", "fastmath": False}
_CALLEE = {**_EXACT, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}


def helper(function: F) -> F:
    """A function that kernels call."""
    return register_jitable(**_CALLEE)(function)


def inline(function: F) -> F:
    """A helper that is merged into its caller, so that constant arguments fold away."""
    return register_jitable(**_CALLEE, forceinline=True)(function)


def spliced(function: F) -> F:
    """A helper that is pasted into its caller before compiling.

    Each level of calls has LLVM optimise everything below it again, which takes seconds near the
    top of a large kernel.
    """
    return numba.njit(inline="always")(function)


class kernel:
    """An entry point, called from Python with structs, or by `address` from another kernel."""

    def __init__(self, function: Callable[..., int]) -> None:
        self.function = function
        self.__doc__ = function.__doc__
        hints = function.__annotations__
        self._structs = [hint for name, hint in hints.items() if name != "return"]
        self._library: Any = None
        self._address = 0
        self.pending: Callable[[], object] = lambda: None  # waits for another process to compile it

    @property
    def address(self) -> int:
        if not self._address:
            with global_compiler_lock:
                self._address = self._address or self._load()
        return self._address

    @functools.cached_property
    def _entry(self) -> Any:
        return ctypes.CFUNCTYPE(ctypes.c_int64, *[ctypes.c_void_p] * len(self._structs))(
            self.address
        )

    def __call__(self, *structs: Struct) -> None:
        if self._entry(*[ctypes.byref(struct.memory) for struct in structs]) != DONE:
            raise MemoryError(f"{self.function.__name__} could not allocate its working space")

    def stored_at(self) -> Path | None:
        name = self._file_name()
        return next((f / name for f in cache_folders() if os.path.exists(f / name)), None)

    def _file_name(self) -> str:
        module = self.function.__module__
        identity = (
            _sources(module),
            self.function.__qualname__,
            numba.__version__,
            sys.implementation.cache_tag,
            cpu_target.target_context.codegen().magic_tuple(),
        )
        digest = hashlib.sha256(repr(identity).encode()).hexdigest()[:20]
        return f"{module.rpartition('.')[2]}.{self.function.__name__}.{digest}.kernel"

    def _load(self) -> int:
        self.pending()
        context, name = cpu_target.target_context, self._file_name()
        if stored := _read(name):
            symbol, code = pickle.loads(stored)
            if b"NRT_" in stored:  # it allocates; starting numba's runtime is slow otherwise
                rtsys.initialize(context)
            self._library = context.codegen().unserialize_library(code)
        else:
            signature = numba.int64(*[struct.record for struct in self._structs])
            compiled = numba.cfunc(signature, **_EXACT)(self.function)
            symbol, self._library = compiled.native_name, compiled._library
            _write(name, pickle.dumps((symbol, self._library.serialize_using_object_code())))
        return self._library.get_pointer_to_function(symbol)


@functools.cache
def _sources(module: str) -> str:
    """A digest of a kernel module and of every kernel module that it imports."""
    source = Path(str(sys.modules[module].__file__)).read_bytes()
    imports = re.findall(rb"^from (fastcv\.kernels\.[\w.]+) import", source, re.MULTILINE)
    parts = [source, *(_sources(name.decode()).encode() for name in imports)]
    return hashlib.sha256(b"".join(parts)).hexdigest()


def cache_folders() -> list[Path]:
    """Where kernels are looked for, in order. Never a shared temporary folder: they are code."""
    if chosen := os.environ.get("FASTCV_CACHE_DIR"):
        return [Path(chosen)]
    user = Path(os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache"))
    return [_HERE / "__pycache__", *([user / "fastcv"] if user.is_absolute() else [])]


def _read(name: str) -> bytes | None:
    for folder in cache_folders():
        with contextlib.suppress(OSError):
            content = (folder / name).read_bytes()
            if hashlib.sha256(content[32:]).digest() == content[:32]:
                return content[32:]
    return None


def _write(name: str, content: bytes) -> None:
    """Store in the first folder that takes it. With none, the kernel just stays uncached."""
    for folder in cache_folders():
        draft = folder / f"{name}.{uuid.uuid4().hex}"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            draft.write_bytes(hashlib.sha256(content).digest() + content)
            draft.replace(folder / name)
            return
        except OSError:
            with contextlib.suppress(OSError):
                draft.unlink()
