"""How kernels see memory: C structs of numbers and bare pointers.

A pointer is one word with no reference count, so a call between kernels costs a few cycles, and
read-only and writable arrays share one compiled version. Nothing checks bounds: whoever fills a
struct sizes its arrays.
"""

import ctypes
import operator
from typing import Annotated, Any, ClassVar, TypeAlias, get_args

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.core.datamodel.models import PointerModel, RecordModel
from numba.extending import intrinsic, lower_builtin, register_model, type_callable

Floats: TypeAlias = Annotated[Any, types.float64, np.float64]
Ints: TypeAlias = Annotated[Any, types.int64, np.int64]
Ints32: TypeAlias = Annotated[Any, types.int32, np.int32]
Words: TypeAlias = Annotated[Any, types.uint64, np.uint64]
Bytes: TypeAlias = Annotated[Any, types.uint8, np.uint8]

_NUMBERS = {int: (types.int64, ctypes.c_int64), float: (types.float64, ctypes.c_double)}


class _Record(types.Record):
    @property
    def dtype(self) -> Any:
        return np.dtype((np.void, self.size))  # NumPy has no type for a pointer field


class _Records(types.CPointer):
    pass


register_model(_Record)(RecordModel)
register_model(_Records)(PointerModel)


@lower_builtin(operator.getitem, _Records, types.Integer)
def _lower_item(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return _lower_offset(context, builder, signature, args)  # a record's value is its address


class Struct:
    """Annotated fields that Python fills and a kernel reads and writes in place.

    A field is `int`, `float`, one of the pointer aliases above, or `list[OtherStruct]`, which takes
    a list to copy or one struct to share. Fields left out are zero. Arrays are kept alive.
    """

    layout: ClassVar[Any]
    record: ClassVar[Any]
    _dtypes: ClassVar[dict[str, Any]]

    def __init_subclass__(cls) -> None:
        members, fields, cls._dtypes = [], [], {}
        for place, (name, hint) in enumerate(cls.__annotations__.items()):
            if hint in _NUMBERS:
                kind, c_type = _NUMBERS[hint]
            elif len(get_args(hint)) == 1:
                kind, c_type = _Records(get_args(hint)[0].record), ctypes.c_void_p
            else:
                _, element, cls._dtypes[name] = get_args(hint)
                kind, c_type = types.CPointer(element), ctypes.c_void_p
            members.append((name, {"type": kind, "offset": 8 * place}))
            fields.append((name, c_type))
        cls.layout = type(cls.__name__, (ctypes.Structure,), {"_fields_": fields})
        cls.record = _Record(members, 8 * len(members), True)

    def __init__(self, **fields: Any) -> None:
        self.memory = memory = self.layout()
        self._held: list[Any] = [fields]
        dtypes = self._dtypes
        for name, value in fields.items():
            if name not in dtypes or value is None:
                if isinstance(value, Struct):
                    value = ctypes.addressof(value.memory)
                elif type(value) is list:
                    self._held.append((value[0].layout * len(value))(*[s.memory for s in value]))
                    value = ctypes.addressof(self._held[-1])
            elif value.dtype.type is dtypes[name] or value.dtype == dtypes[name]:
                value = address_of(value)
            else:
                raise TypeError(f"{name} must hold {dtypes[name].__name__}")
            setattr(memory, name, value)


def address_of(array: Any) -> int:
    flags = array.flags
    if not flags.c_contiguous:
        raise TypeError("kernels take contiguous arrays")
    if flags.writeable and array.size:  # several times quicker than `array.ctypes`
        return ctypes.addressof(ctypes.c_char.from_buffer(array))
    return array.ctypes.data


@type_callable(operator.add)
def _type_offset(_: Any) -> Any:
    def infer(pointer: Any, count: Any) -> Any:
        fits = isinstance(pointer, types.CPointer) and isinstance(count, types.Integer)
        return pointer if fits else None

    return infer


@lower_builtin(operator.add, types.CPointer, types.Integer)
def _lower_offset(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.gep(args[0], [context.cast(builder, args[1], signature.args[1], types.intp)])


@intrinsic
def pointer_to(_: Any, source: Any, element: Any) -> Any:
    """`pointer_to(x, np.float64)`: an address, a pointer or an array, as that kind of pointer."""
    result = types.CPointer(element.dtype)

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        value = args[0]
        if isinstance(source, types.Array):
            value = context.make_array(source)(context, builder, value).data
        convert = builder.inttoptr if isinstance(source, types.Integer) else builder.bitcast
        return convert(value, context.get_value_type(result))

    return result(source, element), build


def on_stack(struct: type[Struct]) -> Any:
    """A function for kernels that gives a zeroed `struct`, valid until its caller returns."""

    @intrinsic
    def new(_: Any) -> Any:
        def build(context: Any, builder: Any, *_: Any) -> Any:
            space = cgutils.alloca_once(builder, context.get_data_type(struct.record), zfill=True)
            space.align = 8
            return space

        return struct.record(), build

    return new


def struct_at(struct: type[Struct]) -> Any:
    """Make a function with which a kernel reads an address as that struct."""

    @intrinsic
    def view(_: Any, address: Any) -> Any:
        def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
            return builder.inttoptr(args[0], context.get_value_type(struct.record))

        return struct.record(address), build

    return view


@intrinsic
def call(_: Any, address: Any, first: Any, second: Any) -> Any:
    """`call(address, a, b)`: run another kernel, which takes two structs."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        kind = ir.FunctionType(ir.IntType(64), [args[1].type, args[2].type])
        return builder.call(builder.inttoptr(args[0], kind.as_pointer()), args[1:])

    return types.int64(address, first, second), build
