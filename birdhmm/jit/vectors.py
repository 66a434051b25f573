"""A SIMD vector of 16 float32 values for use inside kernels, with + - * / against vectors and numbers.

numba vectorises only long, simple loops, and keeps nothing in registers between them. With this type a kernel chooses
what the lanes hold, and LLVM maps it onto the processor's instructions. Loads and stores take a flat position in a
C-ordered float32 array, and are not bounds-checked.
"""

import math
import operator
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import intrinsic, models, overload, register_jitable, register_model

from birdhmm.core.arrays import FloatArray
from birdhmm.jit.kernels import inline

LANES = 16  # float32 values in a vector: 64 bytes, which is one cache line and one AVX-512 register
Vector = Any
_FLOATS, _INTS = ir.VectorType(ir.FloatType(), LANES), ir.VectorType(ir.IntType(32), LANES)
# For each round of a transpose: how far apart its two rows are, one result's lanes, and what the other's add to them.
_SHUFFLES = (1, (0, 8, 1, 9, 4, 12, 5, 13), 2), (2, (0, 1, 8, 9, 4, 5, 12, 13), 2), (4, (0, 1, 2, 3, 8, 9, 10, 11), 4)


def _aligned(size: int) -> FloatArray:
    """An empty float32 array that starts on a cache line. A vector that straddles two loads at half speed."""
    room = np.empty(size + LANES, np.float32)
    skip = (64 - np.int64(room.ctypes.data) % 64) % 64 // 4
    return room[skip : skip + size]


aligned: Callable[[int], FloatArray] = register_jitable(_aligned)  # for Python and kernels alike


def _paired(low: Any, high: Any) -> Any:
    """Two 16-bit integers in one of 32 bits, as `add_products` takes them."""
    return (low & 0xFFFF) | (high << 16)


paired: Callable[[Any, Any], Any] = register_jitable(_paired)  # for arrays in Python, and numbers in kernels


def padded(values: FloatArray) -> FloatArray:
    """An aligned float32 copy, with zeros added to make its last axis a whole number of vectors."""
    *rest, count = values.shape
    shape = (*rest, count + -count % LANES)
    out = aligned(math.prod(shape)).reshape(shape)
    out[..., :count], out[..., count:] = values, 0
    return out


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self, vector: Any) -> None:
        super().__init__(name=str(vector))
        self.element = str(vector.element)


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS if numba_type.element == "float" else _INTS)


register_model(_VectorType)(_VectorModel)
_VECTOR, _SUMS = _VectorType(_FLOATS), _VectorType(_INTS)


def _widened(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _VECTOR:
        return value
    first = builder.insert_element(_FLOATS(None), context.cast(builder, value, kind, numba.float32), _INTS.element(0))
    return builder.shuffle_vector(first, first, _INTS(None))


def _lanewise(emit: Callable[..., Any], result: Any = _VECTOR) -> Any:
    """An operation on one or two vectors. A number stands for a vector of copies of itself."""

    def generate(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        return emit(builder, *(_widened(context, builder, *pair) for pair in zip(values, signature.args, strict=True)))

    if emit.__code__.co_argcount == 2:
        return intrinsic(lambda _context, a: (result(a), generate))
    return intrinsic(lambda _context, a, b: (result(a, b), generate))


def _address(
    context: Any, builder: Any, signature: Any, values: Any, first: int = 0, dtype: Any = numba.float32
) -> Any:
    """From an array and a position in it, which are the arguments from number `first` on."""
    array = signature.args[first]
    if array.dtype != dtype or array.layout != "C":
        raise TypeError(f"these vectors live in C-ordered {dtype} arrays")
    data = context.make_array(array)(context, builder, values[first]).data
    position = context.cast(builder, values[first + 1], signature.args[first + 1], numba.intp)
    return builder.bitcast(builder.gep(data, [position]), _FLOATS.as_pointer())


def _emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values), align=4, typ=_FLOATS)


def _emit_store(context: Any, builder: Any, signature: Any, values: Any) -> None:
    value = _widened(context, builder, values[2], signature.args[2])
    builder.store(value, _address(context, builder, signature, values), align=4)


def _emit_transpose(context: Any, builder: Any, signature: Any, values: Any) -> None:
    """Four squares of 8 by 8, each by the three rounds of shuffles for which AVX has instructions."""
    eight = ir.VectorType(ir.FloatType(), 8)

    def place(first: int, row: int, column: int) -> Any:
        start = builder.bitcast(_address(context, builder, signature, values, first), ir.FloatType().as_pointer())
        stride = context.cast(builder, values[first + 2], signature.args[first + 2], numba.intp)
        offset = builder.add(builder.mul(stride, stride.type(row)), stride.type(column))
        return builder.bitcast(builder.gep(start, [offset]), eight.as_pointer())

    for row, column in product(range(0, LANES, 8), repeat=2):
        rows = [builder.load(place(0, row + k, column), align=4, typ=eight) for k in range(8)]
        for apart, low, step in _SHUFFLES:
            masks = [_shuffle_mask([lane + shift for lane in low]) for shift in (0, step)]
            for k in (k for k in range(8) if not k & apart):
                rows[k], rows[k + apart] = [builder.shuffle_vector(rows[k], rows[k + apart], mask) for mask in masks]
        for k, shuffled in zip((0, 2, 1, 3, 4, 6, 5, 7), rows, strict=True):
            builder.store(shuffled, place(3, column + k, row), align=4)


def _shuffle_mask(lanes: Sequence[int]) -> Any:
    return ir.VectorType(ir.IntType(32), len(lanes))(list(lanes))


def _emit_add_products(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    """The pattern that becomes one multiply-add of 16-bit pairs, which does twice the work of a float one."""
    narrow, wide = (ir.VectorType(ir.IntType(bits), 2 * LANES) for bits in (16, 32))
    rows = builder.bitcast(_address(context, builder, signature, values, 1, numba.int32), _INTS.as_pointer())
    first = builder.insert_element(_INTS(None), values[3], _INTS.element(0))
    pairs = builder.load(rows, align=4, typ=_INTS), builder.shuffle_vector(first, first, _INTS(None))
    products = builder.mul(*(builder.sext(builder.bitcast(pair, narrow), wide) for pair in pairs))
    halves = (builder.shuffle_vector(products, products, _shuffle_mask(range(k, 2 * LANES, 2))) for k in (0, 1))
    return builder.add(values[0], builder.add(*halves))


def _llvm(builder: Any, name: str, value: Any) -> Any:
    declared = cgutils.get_or_insert_function(
        builder.module, ir.FunctionType(_FLOATS, [_FLOATS]), f"{name}.v{LANES}f32"
    )
    return builder.call(declared, [value])


def _emit_power_of_two(builder: Any, whole: Any) -> Any:
    return builder.bitcast(builder.shl(builder.add(builder.fptosi(whole, _INTS), _INTS(127)), _INTS(23)), _FLOATS)


def _emit_exponent(builder: Any, value: Any) -> Any:
    return builder.sitofp(builder.sub(builder.ashr(builder.bitcast(value, _INTS), _INTS(23)), _INTS(127)), _FLOATS)


def _emit_greater_bits(builder: Any, a: Any, b: Any) -> Any:
    return builder.zext(builder.bitcast(builder.fcmp_ordered(">", a, b), ir.IntType(LANES)), ir.IntType(64))


# load(array, position) and store(array, position, value) move LANES consecutive values. splat(x) is LANES copies of x.
load = intrinsic(lambda _context, array, position: (_VECTOR(array, position), _emit_load))
store = intrinsic(lambda _context, array, position, value: (types.none(array, position, value), _emit_store))
# transpose(source, position, stride, target, position, stride) moves a square of LANES rows.
transpose = intrinsic(
    lambda _context, a, at, step, b, to, stride: (types.none(a, at, step, b, to, stride), _emit_transpose)
)
# Sums of products of 16-bit integers, which lie in pairs in int32 arrays. They begin as no_products().
# add_products(sums, array, position, pair) adds to each lane the dot product of its pair from the array with `pair`.
no_products = intrinsic(lambda _context: (_SUMS(), lambda *_: _INTS(None)))
add_products = intrinsic(
    lambda _context, sums, array, at, pair: (_SUMS(sums, array, at, numba.int32), _emit_add_products)
)
as_floats = intrinsic(
    lambda _context, sums: (_VECTOR(sums), lambda _c, builder, _s, own: builder.sitofp(own[0], _FLOATS))
)
splat = _lanewise(lambda builder, a: a)
maximum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered(">", a, b), a, b))
minimum = _lanewise(lambda builder, a, b: builder.select(builder.fcmp_ordered("<", a, b), a, b))
greater = _lanewise(lambda builder, a, b: builder.uitofp(builder.fcmp_ordered(">", a, b), _FLOATS))  # 1 or 0
greater_bits = _lanewise(_emit_greater_bits, numba.int64)  # a mask, with bit n set where lane n of a exceeds that of b
sqrt = _lanewise(lambda builder, a: _llvm(builder, "llvm.sqrt", a))
_rounded = _lanewise(lambda builder, a: _llvm(builder, "llvm.rint", a))
_power_of_two = _lanewise(_emit_power_of_two)
_exponent = _lanewise(_emit_exponent)


def _define(instruction: str, *symbols: Any) -> None:
    # A multiplication may fuse with an addition, but sums keep the order in which they are written.
    operation = _lanewise(lambda builder, a, b: getattr(builder, instruction)(a, b, flags=["contract"]))
    for symbol in symbols:
        overload(symbol)(lambda a, b: (lambda a, b: operation(a, b)) if _VECTOR in (a, b) else None)


_define("fadd", operator.add, operator.iadd)
_define("fsub", operator.sub, operator.isub)
_define("fmul", operator.mul, operator.imul)
_define("fdiv", operator.truediv)


@inline
def store_bytes(columns: FloatArray, scratch: FloatArray, out: Any, first: int) -> None:
    """Truncate a vector for each column of `out`, a multiple of LANES wide, into its LANES rows from `first` on."""
    width = out.shape[1]
    for column in range(0, width, LANES):
        transpose(columns, column * LANES, LANES, scratch, column, width)
    for lane in range(LANES):
        row, values = out[first + lane], scratch[lane * width :]
        for column in range(width):
            row[column] = np.int32(values[column])


@inline
def exp_negative(x: Vector) -> Vector:
    """exp(x) for x <= 0, to 6 digits. It levels off at exp(-40), since subnormal numbers are slow."""
    power = maximum(x, -40.0) * 1.4426950408889634  # log2(e)
    whole = _rounded(power)
    r = (power - whole) * 0.6931471805599453  # ln(2); a Taylor series gives exp(r)
    return (1 + r * (1 + r * (1 / 2 + r * (1 / 6 + r * (1 / 24 + r * (1 / 120 + r * (1 / 720))))))) * _power_of_two(
        whole
    )


@inline
def log(x: Vector) -> Vector:
    """The natural logarithm of positive numbers, to 7 digits."""
    whole = _exponent(x * 1.4142135623730951)  # sqrt(2), which centres `fraction` on 1
    fraction = x * _power_of_two(0 - whole)
    s = (fraction - 1) / (fraction + 1)
    square = s * s  # ln(fraction) = 2 artanh(s), by its series
    return whole * 0.6931471805599453 + s * (2 + square * (2 / 3 + square * (2 / 5 + square * (2 / 7))))
