"""`Vec`: LANES doubles in one LLVM vector, with arithmetic that reads like scalar code.

LLVM splits a `Vec` into whatever registers the processor has. Nothing is reassociated, so the
order of every sum is the one written in the kernel. Each function here builds the instructions that
a call of it becomes; its docstring shows how a kernel calls it.
"""

import functools
import operator
from collections.abc import Callable, Sequence
from typing import Any, TypeAlias

from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, lower_cast, models, register_model, type_callable

from fastcv.jit.pointers import PointerType, place_of, reach, tag
from fastcv.jit.switches import LANES as LANES

Vec: TypeAlias = Any
Mask: TypeAlias = Any

_DOUBLES = ir.VectorType(ir.DoubleType(), LANES)
_SPANS = [1 << bit for bit in range(LANES.bit_length() - 1)]
_I32, _I64, _DOUBLE = ir.IntType(32), ir.IntType(64), ir.DoubleType()
_FLOATS, _INTS = PointerType(types.float64), PointerType(types.int64)


class _VecType(types.Type):
    pass


class _MaskType(types.Type):
    pass


vec, mask = _VecType("fastcv.Vec"), _MaskType("fastcv.Mask")
register_model(_VecType)(lambda dmm, t: models.PrimitiveModel(dmm, t, _DOUBLES))
register_model(_MaskType)(
    lambda dmm, t: models.PrimitiveModel(dmm, t, ir.VectorType(ir.IntType(1), LANES))
)


def _shuffle(builder: Any, a: Any, b: Any, lanes: Sequence[int]) -> Any:
    return builder.shuffle_vector(a, b, ir.Constant(ir.VectorType(_I32, LANES), list(lanes)))


@lower_cast(types.Number, vec)
def _broadcast(context: Any, builder: Any, source: Any, _: Any, value: Any) -> Any:
    number = context.cast(builder, value, source, types.float64)
    first = builder.insert_element(_DOUBLES(ir.Undefined), number, _I32(0))
    return _shuffle(builder, first, first, [0] * LANES)


def _llvm(builder: Any, name: str, *args: Any) -> Any:
    kind = ir.FunctionType(_DOUBLES, [a.type for a in args])
    function = cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}.v{LANES}f64")
    return builder.call(function, args)


def _define(function: Any, result: Any, kinds: Sequence[Any], build: Callable[..., Any]) -> None:
    """Teach numba `function`. Where `kinds` says `vec`, a number stands for all lanes."""
    shared = function.__module__ != __name__  # an operator, which plain numbers also use

    def fits(given: Any, kind: Any) -> bool:
        return given == kind or (kind in (vec, types.intp) and isinstance(given, types.Number))

    def infer(*given: Any) -> Any:
        ours = not shared or vec in given or mask in given
        return result if ours and all(map(fits, given, kinds)) else None

    typers = {1: lambda a: infer(a), 2: lambda a, b: infer(a, b)}
    type_callable(function)(lambda _: typers.get(len(kinds), lambda a, b, c: infer(a, b, c)))

    def lower(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        cast = map(context.cast, [builder] * len(args), args, signature.args, kinds)
        touches_memory = _FLOATS in kinds  # and so needs the context, to raise on a bad index
        return build(context, builder, *cast) if touches_memory else build(builder, *cast)

    if not shared:
        lower_builtin(function, types.VarArg(types.Any))(lower)
        return
    lower_builtin(function, *kinds)(lower)
    if list(kinds) == [vec, vec]:
        lower_builtin(function, vec, types.Number)(lower)
        lower_builtin(function, types.Number, vec)(lower)


def _primitive(result: Any, *kinds: Any) -> Callable[[Callable[..., Any]], Callable[..., Any]]:
    """Turn a function that builds LLVM instructions into one that kernels can call."""

    def register(build: Callable[..., Any]) -> Callable[..., Any]:
        _define(build, result, kinds, build)
        return build

    return register


for _name, _instruction in {"add": "fadd", "sub": "fsub", "mul": "fmul", "truediv": "fdiv"}.items():
    for _operator in (getattr(operator, _name), getattr(operator, "i" + _name)):
        _define(_operator, vec, [vec, vec], getattr(ir.IRBuilder, _instruction))
for _operator, _sign in {operator.lt: "<", operator.le: "<=", operator.gt: ">"}.items():
    _define(_operator, mask, [vec, vec], lambda b, x, y, s=_sign: b.fcmp_ordered(s, x, y))
_define(operator.eq, mask, [vec, vec], lambda b, x, y: b.fcmp_ordered("==", x, y))
_define(operator.and_, mask, [mask, mask], ir.IRBuilder.and_)
_define(operator.or_, mask, [mask, mask], ir.IRBuilder.or_)
_define(abs, vec, [vec], lambda b, x: _llvm(b, "fabs", x))


def _vector_at(context: Any, builder: Any, pointer: Any, index: Any) -> Any:
    first = reach(context, builder, pointer, index, _DOUBLE, LANES)
    return builder.bitcast(first, _DOUBLES.as_pointer())


def _item(context: Any, builder: Any, pointer: Any, index: Any, item: Any = _DOUBLE) -> Any:
    return tag(builder, builder.load(reach(context, builder, pointer, index, item)), "buffer")


@_primitive(vec, _FLOATS, types.intp)
def load(context: Any, builder: Any, pointer: Any, index: Any) -> Vec:
    """`load(p, i)`: the values p[i : i + LANES]."""
    place = _vector_at(context, builder, pointer, index)
    return tag(builder, builder.load(place, align=8), "buffer")


@_primitive(types.none, _FLOATS, types.intp, vec)
def store(context: Any, builder: Any, pointer: Any, index: Any, value: Any) -> Any:
    """`store(p, i, v)`: write p[i : i + LANES]."""
    place = _vector_at(context, builder, pointer, index)
    tag(builder, builder.store(value, place, align=8), "buffer")
    return context.get_dummy_value()


@_primitive(types.none, _FLOATS, types.intp, vec)
def store_whole(context: Any, builder: Any, pointer: Any, index: Any, value: Any) -> Any:
    """`store_whole(p, i, v)`: the same as integers, which must be from 0 to 2**52."""
    words, two_52 = ir.VectorType(_I64, LANES), _DOUBLES([2.0**52] * LANES)
    bits = builder.xor(*(builder.bitcast(v, words) for v in (builder.fadd(value, two_52), two_52)))
    return store(context, builder, pointer, index, builder.bitcast(bits, _DOUBLES))


@_primitive(vec, _FLOATS, _INTS)
def gather(context: Any, builder: Any, pointer: Any, indices: Any) -> Vec:
    """`gather(p, q)`: p[q[0]], p[q[1]], ..."""
    value = _DOUBLES(ir.Undefined)
    for lane in range(LANES):
        index = _item(context, builder, indices, _I64(lane), _I64)
        value = builder.insert_element(value, _item(context, builder, pointer, index), _I32(lane))
    return value


@_primitive(vec, _FLOATS, vec)
def lookup(context: Any, builder: Any, table: Any, place: Any) -> Vec:
    """`lookup(p, x)`: a piecewise cubic. Row floor(x) of p has its coefficients, highest first."""
    rows = builder.fptosi(place, ir.VectorType(_I32, LANES))
    fraction = builder.fsub(place, builder.sitofp(rows, _DOUBLES))
    columns = [_DOUBLES(ir.Undefined)] * 4
    for lane in map(_I32, range(LANES)):
        row = builder.mul(builder.sext(builder.extract_element(rows, lane), _I64), _I64(4))
        for power, column in enumerate(columns):
            coefficient = _item(context, builder, table, builder.add(row, _I64(power)))
            columns[power] = builder.insert_element(column, coefficient, lane)
    return functools.reduce(lambda a, b: _llvm(builder, "fmuladd", a, fraction, b), columns)


@_primitive(vec, vec)
def splat(builder: Any, value: Any) -> Vec:
    """`splat(x)`: the number in every lane."""
    return value


@_primitive(vec, vec)
def ramp(builder: Any, start: Any) -> Vec:
    """`ramp(x)`: x, x + 1, x + 2, ..."""
    return builder.fadd(start, _DOUBLES([float(lane) for lane in range(LANES)]))


@_primitive(vec, mask, vec, vec)
def where(builder: Any, condition: Any, yes: Any, no: Any) -> Vec:
    """`where(mask, a, b)`: a in the lanes that the mask sets, b in the others."""
    return builder.select(condition, yes, no)


@_primitive(vec, vec, vec, vec)
def fma(builder: Any, a: Any, b: Any, c: Any) -> Vec:
    """`fma(a, b, c)`: a * b + c, in one instruction where the processor has it."""
    return _llvm(builder, "fmuladd", a, b, c)


@_primitive(vec, vec)
def root(builder: Any, value: Any) -> Vec:
    """`root(v)`: square roots."""
    return _llvm(builder, "sqrt", value)


@_primitive(vec, vec, vec)
def known(builder: Any, value: Any, otherwise: Any) -> Vec:
    """`known(v, x)`: v, with x in place of NaN."""
    return builder.select(builder.fcmp_ordered("==", value, value), value, otherwise)


@_primitive(vec, vec)
def present(builder: Any, value: Any) -> Vec:
    """`present(v)`: 1 for a number and 0 for NaN."""
    ones, zeros = _DOUBLES([1.0] * LANES), _DOUBLES([0.0] * LANES)
    return builder.select(builder.fcmp_ordered("==", value, value), ones, zeros)


@_primitive(vec, vec, vec)
def lagged(builder: Any, before: Any, value: Any) -> Vec:
    """`lagged(before, v)`: v moved up one lane, led by the last lane of `before`."""
    return _shuffle(builder, before, value, range(LANES - 1, 2 * LANES - 1))


@_primitive(vec, vec)
def final(builder: Any, value: Any) -> Vec:
    """`final(v)`: the last lane in every lane."""
    return _shuffle(builder, value, value, [LANES - 1] * LANES)


@_primitive(types.float64, vec)
def last_lane(builder: Any, value: Any) -> Any:
    """`last_lane(v)`: that lane, as a number."""
    return builder.extract_element(value, _I32(LANES - 1))


def _scan(builder: Any, value: Any) -> tuple[Any, Any]:
    """Running sums, and the last of them in every lane. LLVM does the shared part once."""
    running = whole = value
    for span in _SPANS:
        other = _shuffle(builder, whole, whole, [i ^ span for i in range(LANES)])
        later = [i if i & span else LANES + i for i in range(LANES)]
        running = builder.fadd(running, _shuffle(builder, other, _DOUBLES([-0.0] * LANES), later))
        whole = builder.fadd(whole, other)
    return running, whole


@_primitive(vec, vec)
def prefix(builder: Any, value: Any) -> Vec:
    """`prefix(v)`: running sums across the lanes."""
    return _scan(builder, value)[0]


@_primitive(vec, vec)
def prefix_end(builder: Any, value: Any) -> Vec:
    """`prefix_end(v)`: the same as `final(prefix(v))`, but sooner."""
    return _scan(builder, value)[1]


@_primitive(vec, vec)
def latest(builder: Any, value: Any) -> Vec:
    """`latest(v)`: each NaN replaced by the number before it, if there is one."""
    for span in _SPANS:
        lanes = [i // span * span - 1 if i & span else i for i in range(LANES)]
        value = known(builder, value, _shuffle(builder, value, value, lanes))
    return value


@_primitive(types.float64, vec)
def total(builder: Any, value: Any) -> Any:
    """`total(v)`: the sum of the lanes."""
    for span in reversed(_SPANS):
        lanes = [i ^ span for i in range(LANES)]
        value = builder.fadd(value, _shuffle(builder, value, value, lanes))
    return builder.extract_element(value, _I32(0))


@_primitive(types.float64, vec)
def least(builder: Any, value: Any) -> Any:
    """`least(v)`: the smallest of the lanes, none of which may be NaN."""
    for span in reversed(_SPANS):
        other = _shuffle(builder, value, value, [i ^ span for i in range(LANES)])
        value = builder.select(builder.fcmp_ordered("<", other, value), other, value)
    return builder.extract_element(value, _I32(0))


@_primitive(mask, vec, vec)
def unlike(builder: Any, a: Any, b: Any) -> Mask:
    """`unlike(a, b)`: the lanes whose bits differ. It serves for memory of any type."""
    words = ir.VectorType(_I64, LANES)
    return builder.icmp_unsigned("!=", builder.bitcast(a, words), builder.bitcast(b, words))


@_primitive(types.boolean, mask)
def any_lane(builder: Any, condition: Any) -> Any:
    """`any_lane(mask)`: whether it sets any."""
    bits = builder.bitcast(condition, ir.IntType(LANES))
    return builder.icmp_unsigned("!=", bits, bits.type(0))


@_primitive(types.none, _FLOATS, types.intp)
def prefetch(context: Any, builder: Any, pointer: Any, index: Any) -> Any:
    """`prefetch(p, i)`: ask for p[i] ahead of its use. Any address is safe."""
    address = builder.gep(place_of(builder, pointer), [builder.mul(index, _I64(8))])
    kind = ir.FunctionType(ir.VoidType(), [address.type, _I32, _I32, _I32])
    function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
    builder.call(function, [address, _I32(0), _I32(2), _I32(1)])
    return context.get_dummy_value()
