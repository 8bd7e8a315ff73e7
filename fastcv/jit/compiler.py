"""Kernels and their helpers: how they are compiled, and how they are called.

A kernel takes structs, returns nothing, and runs without the GIL. It is compiled when first used,
and kept in the cache. An exception that it raises reaches its caller, in Python or in a kernel.
"""

import ctypes
import functools
import pickle
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.extending import intrinsic, register_jitable

from fastcv.jit import cache
from fastcv.jit.fingerprint import fingerprint
from fastcv.jit.pointers import RAW
from fastcv.jit.structs import Struct, address_as

F = TypeVar("F", bound=Callable[..., Any])

_OPTIONS = {
    "fastmath": False,  # it would remove tests for NaN, and reorder sums
    "error_model": "numpy",  # division by zero gives infinity or NaN
    "_nrt": False,  # kernels allocate nothing
    "no_cpython_wrapper": True,
    "no_cfunc_wrapper": True,
}


def helper(function: F) -> F:
    """A function that kernels call."""
    return register_jitable(**_OPTIONS)(function)


def inline(function: F) -> F:
    """A helper that is merged into its caller, so that constant arguments fold away."""
    vars(function)["inlined"] = True  # for the fingerprint
    return register_jitable(**_OPTIONS, forceinline=True)(function)


def spliced(function: F) -> F:
    """A helper that is pasted into its caller before compiling.

    Each level of calls has LLVM optimise everything below it again, which takes seconds near the
    top of a large kernel.
    """
    return numba.njit(inline="always")(function)


class Bound(Struct):
    """A kernel of two structs, with its second one supplied. Other kernels run it with `call`.

    So a driver needs to know neither the kernels that it runs nor the state that they keep, and
    each is compiled and cached on its own.
    """

    code: int
    state_address: int


class _Raised(ctypes.Structure):
    """The start of numba's record of an exception: its class and arguments, pickled."""

    _fields_ = (("pickled", ctypes.c_void_p), ("size", ctypes.c_int32))


class Kernel:
    def __init__(self, function: Callable[..., None]) -> None:
        self.function = function
        self.__doc__ = function.__doc__
        hints = function.__annotations__
        self._structs = [hint for name, hint in hints.items() if name != "return"]
        self._library: Any = None  # it owns the machine code
        self._code = 0
        self.await_helper: Callable[[], object] = lambda: None  # a process that compiles it ahead

    def __call__(self, *structs: Struct) -> None:
        addresses = [address_as(*pair) for pair in zip(self._structs, structs, strict=True)]
        unused_result, raised = ctypes.c_void_p(), ctypes.POINTER(_Raised)()
        if self._entry(ctypes.byref(unused_result), ctypes.byref(raised), *addresses) > 0:
            pickled = ctypes.string_at(raised.contents.pickled, raised.contents.size)
            kind, arguments, _ = pickle.loads(pickled)
            error = kind(*arguments or ())
            error.add_note(f"Raised inside the kernel {self.function.__qualname__}.")
            raise error

    def bound(self, state: Struct) -> Bound:
        bound = Bound(code=self.code, state_address=address_as(self._structs[1], state))
        vars(bound)["state"] = state  # for Python to read, and to keep it alive
        return bound

    @property
    def code(self) -> int:
        """The address of the machine code, which is compiled or loaded now if need be."""
        if not self._code:
            with global_compiler_lock:
                self._code = self._code or self._load()
        return self._code

    def stored_at(self) -> Path | None:
        return cache.find(self._file_name)

    @functools.cached_property
    def _entry(self) -> Any:
        return ctypes.CFUNCTYPE(ctypes.c_int32, *[ctypes.c_void_p] * (2 + len(self._structs)))(
            self.code
        )

    @functools.cached_property
    def _file_name(self) -> str:
        processor = cpu_target.target_context.codegen().magic_tuple()
        digest = fingerprint(self.function, *self._structs, processor)
        return f"{self.function.__module__.rpartition('.')[2]}.{self.function.__name__}.{digest}"

    def compile(self) -> Any:
        """numba's dispatcher, freshly compiled. Its `inspect_asm()` shows the machine code."""
        signature = types.none(*(struct.numba_type for struct in self._structs))
        return numba.njit(signature, **_OPTIONS)(self.function)

    def _load(self) -> int:
        self.await_helper()
        if stored := cache.read(self._file_name):
            symbol, code = pickle.loads(stored)
            self._library = cpu_target.target_context.codegen().unserialize_library(code)
        else:
            (compiled,) = self.compile().overloads.values()
            symbol, self._library = compiled.fndesc.llvm_func_name, compiled.library
            code = self._library.serialize_using_object_code()
            cache.write(self._file_name, pickle.dumps((symbol, code)))
        return self._library.get_pointer_to_function(symbol)


def kernel(function: Callable[..., None]) -> Kernel:
    """Make an entry point of a function whose arguments are annotated with their structs."""
    return Kernel(function)


@intrinsic
def _call(_: Any, code: Any, first: Any, state_address: Any) -> Any:
    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        # numba's functions take a place for their result and one for an exception, then give a
        # status, which is positive if they raised.
        result, raised = cgutils.alloca_once(builder, RAW), builder.function.args[1]
        arguments = [result, raised, args[1], builder.inttoptr(args[2], RAW)]
        kind = ir.FunctionType(ir.IntType(32), [argument.type for argument in arguments])
        status = builder.call(builder.inttoptr(args[0], kind.as_pointer()), arguments)
        with builder.if_then(builder.icmp_signed(">", status, status.type(0)), likely=False):
            builder.ret(status)
        return context.get_dummy_value()

    return types.none(code, first, state_address), build


@spliced
def call(bound: Bound, first: Struct) -> None:
    """In a kernel: run the bound kernel on `first` and its own state."""
    _call(bound.code, first, bound.state_address)
