"""Structs: named fields that Python fills, and that a kernel reads and writes in place."""

import ctypes
from typing import Any, ClassVar, Self, get_args, get_origin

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

    __slots__ = ("_address", "_given", "_memory")

    numba_type: ClassVar[StructType]
    hints: ClassVar[dict[str, Any]] = {}
    _c_type: ClassVar[Any]
    _dtypes: ClassVar[dict[str, np.dtype]]  # of the fields that are buffers

    _address: int
    _given: dict[str, Any]
    _memory: Any

    def __init_subclass__(cls) -> None:
        cls.hints, cls._dtypes = {**cls.hints, **cls.__annotations__}, {}
        kinds, c_fields = {}, []
        for name, hint in cls.hints.items():
            if hint in _NUMBERS:
                kinds[name], c_type = _NUMBERS[hint]
            elif isinstance(hint, type):
                kinds[name], c_type = hint.numba_type, ctypes.c_void_p  # type: ignore[attr-defined]
            elif get_origin(hint) is list:
                kinds[name], c_type = PointerType(get_args(hint)[0].numba_type), _C_POINTER
            else:
                _, element, dtype = get_args(hint)
                kinds[name], c_type = PointerType(element), _C_POINTER
                cls._dtypes[name] = np.dtype(dtype)
            c_fields.append((name, c_type))
        cls._c_type = type(cls.__name__, (ctypes.Structure,), {"_fields_": c_fields})
        members = {name: (kind, getattr(cls._c_type, name).offset) for name, kind in kinds.items()}
        cls.numba_type = StructType(f"{cls.__module__}.{cls.__qualname__}", members)

    def __init__(self, **fields: Any) -> None:
        memory, assign = self._c_type(), object.__setattr__
        assign(self, "_memory", memory)
        assign(self, "_address", ctypes.addressof(memory))
        assign(self, "_given", fields)
        for name, value in list(fields.items()):
            self._store(name, value)

    @classmethod
    def with_buffers(cls, length: int, /, **fields: Any) -> Self:
        """Give each buffer that `fields` leaves out `length` zeros of its own."""
        names = [name for name in cls._dtypes if name not in fields]
        for name, row in zip(names, buffers.rows(len(names), length, 0.0), strict=True):
            fields[name] = row if row.dtype == cls._dtypes[name] else row.view(cls._dtypes[name])
        return cls(**fields)

    def _store(self, name: str, value: Any) -> None:
        hint = self.hints.get(name)
        if hint is None:
            known = ", ".join(self.hints)
            raise TypeError(f"{type(self).__name__} has no field {name!r}. It has: {known}.")
        if value is None:
            value = (0, 0, 0) if DEBUG and not isinstance(hint, type) else 0
        elif name in self._dtypes:
            if value.dtype != self._dtypes[name]:
                raise TypeError(f"{name} must hold {self._dtypes[name]}, not {value.dtype}")
            value = _pointer(buffers.address_of(value), value.nbytes)
        elif type(value) is list:
            addresses = [address_as(get_args(hint)[0], item) for item in value]
            self._given[f"{name} addresses"] = table = (ctypes.c_void_p * len(value))(*addresses)
            value = _pointer(ctypes.addressof(table), ctypes.sizeof(table))
        elif hint is not int and hint is not bool and hint is not float:
            value = address_as(hint, value)
        setattr(self._memory, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        self._store(name, value)
        self._given[name] = value

    def __getattr__(self, name: str) -> Any:
        """A number as the kernel left it; anything else as it was given."""
        if name not in self.hints:
            raise AttributeError(f"{type(self).__name__} has no field {name!r}")
        if self.hints[name] in (int, float, bool):
            return getattr(self._memory, name)
        return self._given.get(name)


def _pointer(start: int, size: int) -> Any:
    return (start, start, start + size) if DEBUG else start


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
