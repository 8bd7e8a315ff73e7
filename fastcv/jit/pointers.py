"""How kernels see a buffer: as a pointer, which is indexed like a list and moved with + and -.

A pointer is one word with no length and no reference count, so passing one costs nothing. With
FASTCV_DEBUG=1 it also carries the ends of its buffer, and any access outside raises IndexError.
"""

import operator
from typing import Annotated, Any, TypeAlias

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

from fastcv.jit.switches import DEBUG

Floats: TypeAlias = Annotated[Any, types.float64, np.float64]
Ints: TypeAlias = Annotated[Any, types.int64, np.int64]
Ints32: TypeAlias = Annotated[Any, types.int32, np.int32]
Words: TypeAlias = Annotated[Any, types.uint64, np.uint64]
Bytes: TypeAlias = Annotated[Any, types.uint8, np.uint8]

WORD = ir.IntType(64)
RAW = cgutils.voidptr_t
_CHECKED = ir.LiteralStructType([RAW, WORD, WORD])  # the place, and its buffer's start and stop


class Nullable(types.Type):
    """numba's type of a pointer or a struct. It is false if the field was not given."""


class PointerType(Nullable):
    def __init__(self, element: Any) -> None:
        self.element = element
        super().__init__(f"fastcv.Pointer({element})")


register_model(PointerType)(
    lambda manager, kind: models.PrimitiveModel(manager, kind, _CHECKED if DEBUG else RAW)
)


def place_of(builder: Any, value: Any) -> Any:
    """The bare address in a pointer or a struct."""
    return builder.extract_value(value, 0) if value.type == _CHECKED else value


def moved(builder: Any, pointer: Any, size: Any) -> Any:
    """The pointer, `size` bytes further on."""
    place = builder.gep(place_of(builder, pointer), [size])
    return builder.insert_value(pointer, place, 0) if DEBUG else place


def tag(builder: Any, access: Any, region: str) -> Any:
    """Tell LLVM that this load or store overlaps only others of the same region.

    A store to a buffer then does not force a struct's fields to be read again.
    """
    add = builder.module.add_metadata
    node = add([region, add(["fastcv"]), WORD(0)])
    access.set_metadata("tbaa", add([node, node, WORD(0)]))
    return access


def reach(context: Any, builder: Any, pointer: Any, index: Any, item: Any, count: int = 1) -> Any:
    """The address of `count` values of the LLVM type `item`, from `pointer[index]` on."""
    first = builder.gep(builder.bitcast(place_of(builder, pointer), item.as_pointer()), [index])
    if DEBUG:
        low = builder.ptrtoint(first, WORD)
        high = builder.add(low, WORD(count * context.get_abi_sizeof(item)))
        before = builder.icmp_signed("<", low, builder.extract_value(pointer, 1))
        after = builder.icmp_signed(">", high, builder.extract_value(pointer, 2))
        with builder.if_then(builder.or_(before, after), likely=False):
            message = f"{context.fndesc.modname}.{context.fndesc.qualname} went outside a buffer"
            context.call_conv.return_user_exc(builder, IndexError, (message,))
    return first


def _item(context: Any, builder: Any, signature: Any, args: Any) -> tuple[Any, str]:
    """The address of `pointer[index]`, and its region."""
    element = signature.args[0].element
    index = context.cast(builder, args[1], signature.args[1], types.intp)
    place = reach(context, builder, args[0], index, context.get_data_type(element))
    return place, "list" if isinstance(element, Nullable) else "buffer"


def _is_indexed(pointer: Any, index: Any) -> bool:
    return isinstance(pointer, PointerType) and isinstance(index, types.Integer)


@type_callable(operator.getitem)
def _type_read(_: Any) -> Any:
    return lambda pointer, index: pointer.element if _is_indexed(pointer, index) else None


@lower_builtin(operator.getitem, PointerType, types.Integer)
def _read(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    place, region = _item(context, builder, signature, args)
    return tag(builder, builder.load(place, align=1), region)


@type_callable(operator.setitem)
def _type_write(_: Any) -> Any:
    return lambda pointer, index, value: types.none if _is_indexed(pointer, index) else None


@lower_builtin(operator.setitem, PointerType, types.Integer, types.Any)
def _write(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    place, region = _item(context, builder, signature, args)
    value = context.cast(builder, args[2], signature.args[2], signature.args[0].element)
    tag(builder, builder.store(value, place, align=1), region)
    return context.get_dummy_value()


def _define_move(function: Any, direction: int) -> None:
    @type_callable(function)
    def infer(_: Any) -> Any:
        return lambda pointer, count: pointer if _is_indexed(pointer, count) else None

    @lower_builtin(function, PointerType, types.Integer)
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        count = context.cast(builder, args[1], signature.args[1], types.intp)
        size = context.get_abi_sizeof(context.get_data_type(signature.args[0].element))
        return moved(builder, args[0], builder.mul(count, WORD(direction * size)))


def _define_truth(function: Any, comparison: str) -> None:
    @type_callable(function)
    def infer(_: Any) -> Any:
        return lambda value: types.boolean if isinstance(value, Nullable) else None

    @lower_builtin(function, Nullable)
    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.icmp_unsigned(comparison, place_of(builder, args[0]), RAW(None))


_define_move(operator.add, 1)
_define_move(operator.iadd, 1)
_define_move(operator.sub, -1)
_define_truth(bool, "!=")
_define_truth(operator.not_, "==")


@intrinsic
def view(_: Any, pointer: Any, element: Any) -> Any:
    """`view(p, np.int64)`: the same memory, read as that type."""
    return PointerType(element.dtype)(pointer, element), lambda _, __, ___, args: args[0]


@intrinsic
def address(_: Any, pointer: Any) -> Any:
    """`address(p)`: where it points, as a number."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        return builder.ptrtoint(place_of(builder, args[0]), WORD)

    return types.int64(pointer), build


@intrinsic
def bytes_at(_: Any, start: Any, size: Any) -> Any:
    """`bytes_at(start, size)`: memory that Arrow describes by address, as a buffer of that size."""

    def build(context: Any, builder: Any, _: Any, args: Any) -> Any:
        place = builder.inttoptr(args[0], RAW)
        if not DEBUG:
            return place
        return cgutils.make_anonymous_struct(builder, [place, args[0], builder.add(*args)])

    return PointerType(types.uint8)(types.int64, types.int64), build
