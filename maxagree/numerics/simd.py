"""Sixteen numbers at a time: a vector type for numba kernels.

A node deep in a search has only a few dozen rows. On so few, the loops that LLVM vectorises
spend most of their time in prologues, and it cannot vectorise a filter at all. So the kernels use
explicit SIMD vectors. LLVM maps them to whatever the processor has, down to plain scalars.

``+ - * /`` and comparisons act entrywise, and a scalar stands for sixteen copies of itself.
The arithmetic is IEEE's, and LLVM may not reorder or fuse it, so error bounds hold. Vectors of
32-bit integers have ``+ - >>``, comparisons and `magnitude`, and they wrap round on overflow.
"""

from __future__ import annotations

import operator
from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

WIDTH = 16


class Vector(types.Type):
    """The numba type of sixteen values of one scalar type."""

    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        scalar = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(scalar, WIDTH))


_MASK, _SINGLE, _DOUBLE = Vector(types.boolean), Vector(types.float32), Vector(types.float64)
_I32 = ir.IntType(32)
_HALF = WIDTH // 2


class _Place(NamedTuple):
    """An entry of an array. LLVM's pointers do not know what they point at."""

    pointer: Any
    scalar: Any

    def after(self, builder: Any, entries: Any) -> _Place:
        return _Place(builder.gep(self.pointer, [entries], source_etype=self.scalar), self.scalar)


def _operation(result: Callable[..., Any], arity: int, name: Any = None) -> Any:
    """Make a kernel function of ``emit(builder, *values)``; ``result`` gives its return type."""

    def register(emit: Callable[..., Any]) -> Any:
        def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
            operands = _operands(context, builder, signature.args, values)
            value = emit(builder, *operands)
            return context.get_dummy_value() if value is None else value

        def typer(*kinds: Any) -> Any:
            ours = name is None or any(isinstance(kind, Vector) for kind in kinds)
            return result(*kinds) if ours and len(kinds) == arity else None

        type_callable(name or emit)(lambda _: _with_arity(typer, arity))
        if name is None:
            lower_builtin(emit, *[types.Any] * arity)(lower)
        else:
            for kinds in ((Vector, Vector), (Vector, types.Number), (types.Number, Vector)):
                lower_builtin(name, *kinds)(lower)
        return emit

    return register


def _with_arity(function: Any, arity: int) -> Any:
    """numba reads a typing function's signature, and would take ``*args`` for one tuple."""
    return (
        lambda a: function(a),
        lambda a, b: function(a, b),
        lambda a, b, c: function(a, b, c),
        lambda a, b, c, d: function(a, b, c, d),
    )[arity - 1]


def _operands(context: Any, builder: Any, kinds: Any, values: Any) -> list[Any]:
    """Turn (array, index) into a place, and broadcast scalars to vectors."""
    if isinstance(kinds[0], types.Array):
        data = context.make_array(kinds[0])(context, builder, values[0]).data
        index = context.cast(builder, values[1], kinds[1], types.intp)
        first = _Place(_opaque(builder, data), context.get_data_type(kinds[0].dtype))
        return [first.after(builder, index), *values[2:]]
    operands = []
    for kind, value in zip(kinds, values, strict=True):
        if isinstance(kind, Vector):
            operands.append(value)
        else:
            scalar = context.cast(builder, value, kind, _numeric(*kinds).dtype)
            first = builder.insert_element(_constant(scalar.type, 0), scalar, _I32(0))
            operands.append(builder.shuffle_vector(first, first, _constant(_I32, 0)))
    return operands


def _opaque(builder: Any, pointer: Any) -> Any:
    """numba still hands out typed pointers. llvmlite would skip a `bitcast` between the two."""
    cast = ir.CastInstr(builder.block, "bitcast", pointer, ir.PointerType())
    builder._insert(cast)
    return cast


def _is_integer(x: Any) -> bool:
    return isinstance(x.type.element, ir.IntType)


def _numeric(*kinds: Any) -> Vector:
    return next(kind for kind in kinds if isinstance(kind, Vector) and kind != _MASK)


def _constant(scalar: Any, value: float) -> Any:
    return ir.Constant(ir.VectorType(scalar, WIDTH), [value] * WIDTH)


def _call(builder: Any, name: str, result: Any, *values: Any) -> Any:
    kind = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), values)


def _suffix(vector: Any) -> str:
    return f"v{vector.type.count}{vector.type.element.intrinsic_name}"


def _entries(builder: Any, x: Any, first: int, length: int) -> Any:
    places = ir.Constant(ir.VectorType(_I32, length), list(range(first, first + length)))
    return builder.shuffle_vector(x, x, places)


def _count(builder: Any, mask: Any) -> Any:
    bits = builder.bitcast(mask, ir.IntType(mask.type.count))
    return builder.zext(builder.ctpop(bits), ir.IntType(64))


def _add(builder: Any, a: Any, b: Any) -> Any:
    return builder.add(a, b) if _is_integer(a) else builder.fadd(a, b)


def _subtract(builder: Any, a: Any, b: Any) -> Any:
    return builder.sub(a, b) if _is_integer(a) else builder.fsub(a, b)


def _compare(builder: Any, a: Any, b: Any, symbol: str) -> Any:
    return (builder.icmp_signed if _is_integer(a) else builder.fcmp_ordered)(symbol, a, b)


for _name, _emit in {
    "add": _add,
    "iadd": _add,
    "sub": _subtract,
    "mul": ir.IRBuilder.fmul,
    "truediv": ir.IRBuilder.fdiv,
    "rshift": ir.IRBuilder.ashr,
}.items():
    _operation(_numeric, 2, getattr(operator, _name))(_emit)
for _name, _symbol in {"lt": "<", "le": "<=", "gt": ">", "ge": ">="}.items():
    _operation(lambda a, b: _MASK, 2, getattr(operator, _name))(partial(_compare, symbol=_symbol))
_operation(lambda a, b: _MASK, 2, operator.and_)(ir.IRBuilder.and_)


@_operation(lambda array, at: Vector(array.dtype), 2)
def load(builder: Any, place: Any) -> Any:
    """``load(array, at)``: the sixteen entries from ``array[at]`` on."""
    return builder.load(place.pointer, align=4, typ=ir.VectorType(place.scalar, WIDTH))


@_operation(lambda array, at, x: types.void, 3)
def store(builder: Any, place: Any, x: Any) -> None:
    """``store(array, at, x)``: write sixteen entries."""
    builder.store(x, place.pointer, align=4)


@_operation(lambda array, at, x, keep: types.void, 4)
def pack(builder: Any, place: Any, x: Any, keep: Any) -> None:
    """``pack(array, at, x, keep)``: write the kept entries side by side.

    It may overwrite all sixteen places from ``array[at]`` on. To compress in a register and store
    it whole is many times faster on some processors than their instruction that does both.
    """
    features = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
    compress = _permuted if _is_integer(x) and "+avx2" in features else _compressed
    for first in (0, _HALF):  # Eight doubles fill the widest registers.
        half, kept = (_entries(builder, v, first, _HALF) for v in (x, keep))
        builder.store(compress(builder, half, kept), place.pointer, align=4)
        place = place.after(builder, _count(builder, kept))


def _compressed(builder: Any, x: Any, keep: Any) -> Any:
    name = f"llvm.experimental.vector.compress.{_suffix(x)}"
    return _call(builder, name, x.type, x, keep, ir.Constant(x.type, ir.Undefined))


def _order(mask: int) -> list[int]:
    """The places of the bits that are set, and then those of the others."""
    return sorted(range(_HALF), key=lambda k: not mask >> k & 1)


def _permuted(builder: Any, x: Any, keep: Any) -> Any:
    """AVX2 cannot compress, and LLVM would move one entry at a time. This looks up an order."""
    kind = ir.VectorType(_I32, _HALF)
    table = builder.module.globals.get("simd_orders")
    if table is None:
        orders = ir.ArrayType(kind, 2**_HALF)([kind(_order(mask)) for mask in range(2**_HALF)])
        table = cgutils.global_constant(builder.module, "simd_orders", orders)
    number = builder.zext(builder.bitcast(keep, ir.IntType(_HALF)), ir.IntType(64))
    place = _Place(_opaque(builder, table), kind).after(builder, number)
    return _call(builder, "llvm.x86.avx2.permd", kind, x, builder.load(place.pointer, typ=kind))


@_operation(lambda array, at: Vector(array.dtype), 2)
def zeros(builder: Any, place: Any) -> Any:
    """``zeros(array, 0)``: sixteen zeros of the array's type."""
    return _constant(place.scalar, 0)


@_operation(_numeric, 3)
def where(builder: Any, mask: Any, a: Any, b: Any) -> Any:
    """``where(mask, a, b)``, as in NumPy."""
    return builder.select(mask, a, b)


@_operation(_numeric, 2)
def least(builder: Any, a: Any, b: Any) -> Any:
    """The smaller in each entry; ``b`` where ``a`` is not a number."""
    return builder.select(builder.fcmp_ordered("<", a, b), a, b)


@_operation(_numeric, 2)
def most(builder: Any, a: Any, b: Any) -> Any:
    """The larger in each entry; ``b`` where ``a`` is not a number."""
    return builder.select(builder.fcmp_ordered(">", a, b), a, b)


@_operation(_numeric, 1)
def magnitude(builder: Any, x: Any) -> Any:
    """Absolute values."""
    if _is_integer(x):
        return _call(builder, f"llvm.abs.{_suffix(x)}", x.type, x, cgutils.false_bit)
    return _call(builder, f"llvm.fabs.{_suffix(x)}", x.type, x)


@_operation(_numeric, 3)
def fused(builder: Any, a: Any, b: Any, c: Any) -> Any:
    """``a * b + c``, rounded only once."""
    return _call(builder, f"llvm.fma.{_suffix(a)}", a.type, a, b, c)


@_operation(lambda x: x.dtype, 1)
def total(builder: Any, x: Any) -> Any:
    """The sum of the entries, added in halves."""
    width = WIDTH // 2
    while width:
        x = builder.fadd(_entries(builder, x, 0, width), _entries(builder, x, width, width))
        width //= 2
    return builder.extract_element(x, _I32(0))


@_operation(lambda mask: types.int64, 1)
def count(builder: Any, mask: Any) -> Any:
    """How many entries of a mask are true."""
    return _count(builder, mask)


@_operation(lambda x: _SINGLE, 1)
def single(builder: Any, x: Any) -> Any:
    """Round doubles or integers to single precision."""
    convert = builder.sitofp if _is_integer(x) else builder.fptrunc
    return convert(x, ir.VectorType(ir.FloatType(), WIDTH))


@_operation(lambda x: _DOUBLE, 1)
def double(builder: Any, x: Any) -> Any:
    """Widen singles to double precision."""
    return builder.fpext(x, ir.VectorType(ir.DoubleType(), WIDTH))


@intrinsic
def keep_loops_rolled(typing: Any) -> Any:
    """``keep_loops_rolled()``: LLVM may not unroll or vectorise the loops of the calling kernel.

    On loops of a few turns, both only cost time, in the compiler and in the kernel.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        builder.function.attributes.add("optsize")
        return context.get_dummy_value()

    return types.void(), lower
