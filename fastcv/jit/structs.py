"""Structs: named fields that Python fills, and that a kernel reads and writes in place."""

import ctypes
import functools
from collections.abc import Callable
from typing import Any, ClassVar, Self, cast, get_args, get_origin

import numpy as np
from numba.core import types
from numba.core.imputils import lower_getattr_generic, lower_setattr_generic
from numba.core.typing.templates import AttributeTemplate
from numba.extending import infer_getattr, intrinsic, models, register_model

from fastcv.jit import buffers
from fastcv.jit.pointers import RAW, WORD, Nullable, PointerType, moved, tag
from fastcv.jit.switches import DEBUG

_NUMBERS = {
    int: (types.int64, ctypes.c_int64),
    float: (types.float64, ctypes.c_double),
    bool: (types.boolean, ctypes.c_bool),
}
_C_POINTER = ctypes.c_int64 * 3 if DEBUG else ctypes.c_void_p


class StructType(Nullable):
    """numba's type of a struct. Its value is the struct's address."""

    def __init__(self, name: str, members: dict[str, tuple[Any, int]]) -> None:
        self.members = members  # each field's type and offset
        super().__init__(name)


register_model(StructType)(lambda manager, kind: models.PrimitiveModel(manager, kind, RAW))


class Struct:
    """The base of all that a kernel is given. Subclasses annotate their fields.

    A field is an `int`, `float` or `bool`; a buffer (`Floats`, `Ints`, ...), which takes a NumPy
    array of that type; another struct; or a `list` of structs. Nothing is copied, and all is kept
    alive. A field that is left out is zero or, in a kernel, false. An unknown one is an error.
    """

    numba_type: ClassVar[StructType]
    hints: ClassVar[dict[str, Any]] = {}
    _c_type: ClassVar[Any]
    _numbers: ClassVar[frozenset[str]]
    _dtypes: ClassVar[dict[str, np.dtype]]  # of the fields that are buffers
    _addressers: ClassVar[dict[str, Callable[[dict, Any], Any]]]  # of all fields but the numbers

    _memory: Any
    _address: int

    def __init_subclass__(cls) -> None:
        cls.hints = {**cls.hints, **cls.__annotations__}
        cls._dtypes, cls._addressers, kinds, c_fields = {}, {}, {}, []
        for name, hint in cls.hints.items():
            if hint in _NUMBERS:
                kinds[name], c_type = _NUMBERS[hint]
            elif isinstance(hint, type):
                kinds[name], c_type = cast(Struct, hint).numba_type, ctypes.c_void_p
                cls._addressers[name] = functools.partial(_struct_pointer, hint)
            elif get_origin(hint) is list:
                kinds[name], c_type = PointerType(get_args(hint)[0].numba_type), _C_POINTER
                cls._addressers[name] = functools.partial(_list_pointer, name, get_args(hint)[0])
            else:
                _, element, dtype = get_args(hint)
                kinds[name], c_type = PointerType(element), _C_POINTER
                cls._dtypes[name] = np.dtype(dtype)
                cls._addressers[name] = functools.partial(_array_pointer, name, np.dtype(dtype))
            c_fields.append((name, c_type))
        cls._numbers = frozenset(cls.hints.keys() - cls._addressers.keys())
        cls._c_type = type(cls.__name__, (ctypes.Structure,), {"_fields_": c_fields})
        members = {name: (kind, getattr(cls._c_type, name).offset) for name, kind in kinds.items()}
        cls.numba_type = StructType(f"{cls.__module__}.{cls.__qualname__}", members)

    def __init__(self, **fields: Any) -> None:
        # A small call builds a hundred structs, so this spares itself `__setattr__`.
        own, numbers = self.__dict__, self._numbers
        own["_memory"] = memory = self._c_type()
        own["_address"] = ctypes.addressof(memory)
        for name, value in fields.items():
            if name in numbers:
                setattr(memory, name, value)
            elif name not in self._addressers:
                raise self._unknown(name)
            elif value is not None:
                setattr(memory, name, self._addressers[name](own, value))
                own[name] = value

    @classmethod
    def with_buffers(cls, length: int, /, **fields: Any) -> Self:
        """Give each buffer that `fields` leaves out `length` zeros of its own."""
        struct, names = cls(**fields), [name for name in cls._dtypes if name not in fields]
        table = buffers.rows(len(names), length, 0.0)
        start, size = buffers.address_of(table), table.itemsize * length
        for name, row in zip(names, table, strict=True):
            struct.__dict__[name] = (
                row if cls._dtypes[name] is row.dtype else row.view(cls._dtypes[name])
            )
            setattr(struct._memory, name, _pointer(start, size))
            start += size
        return struct

    def __setattr__(self, name: str, value: Any) -> None:
        if name in self._addressers:
            self.__dict__[name] = value
            if value is None:
                value = getattr(self._c_type(), name)  # as in a fresh struct
            else:
                value = self._addressers[name](self.__dict__, value)
        elif name not in self._numbers:
            raise self._unknown(name)
        setattr(self._memory, name, value)

    def __getattr__(self, name: str) -> Any:
        """A number is as the kernel left it. Other fields are as they were given, or None."""
        if name not in self.hints:
            raise AttributeError(f"{type(self).__name__} has no field {name!r}")
        return getattr(self._memory, name) if name in self._numbers else None

    def _unknown(self, name: str) -> TypeError:
        known = ", ".join(self.hints)
        return TypeError(f"{type(self).__name__} has no field {name!r}. It has: {known}.")


def _pointer(start: int, size: int) -> Any:
    return (start, start, start + size) if DEBUG else start


def _array_pointer(name: str, dtype: np.dtype, own: dict, array: np.ndarray) -> Any:
    if array.dtype is not dtype and array.dtype != dtype:
        raise TypeError(f"{name} must hold {dtype}, not {array.dtype}")
    return _pointer(buffers.address_of(array), array.nbytes)


def _list_pointer(name: str, struct: type[Struct], own: dict, items: list[Struct]) -> Any:
    table = (ctypes.c_void_p * len(items))(*[address_as(struct, item) for item in items])
    own[f"_addresses_of_{name}"] = table  # to keep it alive
    return _pointer(ctypes.addressof(table), ctypes.sizeof(table))


def _struct_pointer(struct: type[Struct], own: dict, value: Struct) -> int:
    return address_as(struct, value)


def address_as(struct: type[Struct], value: Any) -> int:
    """The address of `value`, which must be exactly that kind of struct."""
    if type(value) is not struct:
        raise TypeError(f"expected a {struct.__name__}, not a {type(value).__name__}")
    return value._address


@infer_getattr
class _Fields(AttributeTemplate):
    key = StructType

    def generic_resolve(self, struct: StructType, name: str) -> Any:
        return struct.members[name][0] if name in struct.members else None


def _field(context: Any, builder: Any, struct: StructType, value: Any, name: str) -> Any:
    kind, offset = struct.members[name]
    place = builder.gep(value, [WORD(offset)], inbounds=True)
    return builder.bitcast(place, context.get_data_type(kind).as_pointer())


@lower_getattr_generic(StructType)
def _read(context: Any, builder: Any, struct: StructType, value: Any, name: str) -> Any:
    data = builder.load(_field(context, builder, struct, value, name))
    tag(builder, data, f"{struct}.{name}")
    is_flag = struct.members[name][0] == types.boolean
    return builder.trunc(data, context.get_value_type(types.boolean)) if is_flag else data


@lower_setattr_generic(StructType)
def _write(context: Any, builder: Any, signature: Any, args: Any, name: str) -> None:
    struct, kind = signature.args[0], signature.args[0].members[name][0]
    value = context.cast(builder, args[1], signature.args[1], kind)
    data = context.get_value_as_data(builder, kind, value)
    place = _field(context, builder, struct, args[0], name)
    tag(builder, builder.store(data, place), f"{struct}.{name}")


@intrinsic
def move_buffers(_: Any, struct: Any, count: Any) -> Any:
    """`move_buffers(s, n)`: `s.x += n` for every buffer x of eight-byte values in the struct."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        size = builder.mul(args[1], WORD(8))
        for name, (kind, _) in struct.members.items():
            if kind in (PointerType(types.float64), PointerType(types.int64)):
                pointer = moved(builder, _read(context, builder, struct, args[0], name), size)
                _write(context, builder, types.none(struct, kind), (args[0], pointer), name)
        return context.get_dummy_value()

    return types.none(struct, types.int64), build
