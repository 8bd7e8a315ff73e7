"""A digest of everything that shapes a kernel, under which it is cached.

It follows what the compiler follows: the function's code, and the value of every name that the
code uses. So it does not matter how a helper or a constant was imported, and an edit to a comment
or to plain Python in the same file compiles nothing again.
"""

import functools
import hashlib
import sys
from collections.abc import Iterator
from importlib import resources
from types import CodeType, FunctionType, ModuleType
from typing import Any, cast, get_args

import llvmlite
import numba
import numpy as np
from numba.core.dispatcher import Dispatcher

from fastcv.jit.structs import Struct
from fastcv.jit.switches import DEBUG, LANES

# What comes from these is covered by `_toolchain`, so its name is enough.
_TOOLCHAIN = ("fastcv.jit", "numba", "numpy", "math", "builtins")


def fingerprint(*values: Any) -> str:
    return _digest(_toolchain(), *map(_describe, values))


def _digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:20]


@functools.cache
def _toolchain() -> str:
    files = sorted(resources.files(__package__).iterdir(), key=lambda file: file.name)
    sources = [hashlib.sha256(f.read_bytes()).digest() for f in files if f.name.endswith(".py")]
    versions = numba.__version__, llvmlite.__version__, sys.implementation.cache_tag
    return _digest(sources, versions, DEBUG, LANES, numba.config.OPT)


def _is_toolchain(module: str) -> bool:
    return any(module == name or module.startswith(f"{name}.") for name in _TOOLCHAIN)


def _describe(value: Any, names: tuple[str, ...] = ()) -> object:
    """`names` are all that the code which uses the value mentions, and so may look up in it."""
    if isinstance(value, Dispatcher):
        return "spliced", _describe(value.py_func)
    if isinstance(value, ModuleType):
        if _is_toolchain(value.__name__):
            return value.__name__
        return [
            (name, _describe(vars(value)[name], tuple(n for n in names if n != name)))
            for name in names
            if name in vars(value)
        ]
    if isinstance(value, type) and issubclass(value, Struct):
        return _describe_struct(cast(Any, value))
    if isinstance(value, FunctionType) and not _is_toolchain(value.__module__):
        return _describe_function(value)
    if isinstance(value, CodeType):
        return value.co_code, value.co_names, _describe(value.co_consts)
    if isinstance(value, tuple):
        return getattr(value, "_fields", ()), [_describe(item, names) for item in value]
    if isinstance(value, np.ndarray):
        return str(value.dtype), value.shape, value.tobytes()
    if hasattr(value, "__name__"):
        return getattr(value, "__module__", ""), value.__name__
    return repr(value)


@functools.cache
def _describe_struct(struct: Any) -> str:
    fields = [(name, _describe(get_args(hint) or hint)) for name, hint in struct.hints.items()]
    return _digest(struct.numba_type.name, fields)


@functools.cache
def _describe_function(function: FunctionType) -> str:
    code, scope = function.__code__, function.__globals__
    names = tuple(dict.fromkeys(_names_in(code)))
    used = [scope[name] for name in names if name in scope]
    used += [cell.cell_contents for cell in function.__closure__ or ()]
    return _digest(
        function.__module__,
        function.__qualname__,
        vars(function).get("inlined"),
        _describe((code, function.__defaults__)),
        [_describe(value, names) for value in used if value is not function],
    )


def _names_in(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names_in(constant)
