"""A SIMD vector of 16 float32 values for use inside kernels, with + - * / against vectors and numbers.

numba vectorises only long, simple loops, and keeps nothing in registers between them. With this type a kernel chooses
what the lanes hold, and LLVM maps it onto the processor's instructions. Loads and stores take a flat position in a
C-ordered float32 array, and are not bounds-checked.
"""

import math
import operator
from collections.abc import Callable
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


def _aligned(size: int) -> FloatArray:
    """An empty float32 array that starts on a cache line. A vector that straddles two loads at half speed."""
    room = np.empty(size + LANES, np.float32)
    skip = (64 - np.int64(room.ctypes.data) % 64) % 64 // 4
    return room[skip : skip + size]


aligned: Callable[[int], FloatArray] = register_jitable(_aligned)  # for Python and kernels alike


def padded(values: FloatArray) -> FloatArray:
    """An aligned float32 copy, with zeros added to make its last axis a whole number of vectors."""
    *rest, count = values.shape
    shape = (*rest, count + -count % LANES)
    out = aligned(math.prod(shape)).reshape(shape)
    out[..., :count], out[..., count:] = values, 0
    return out


class _VectorType(types.Type):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__(name=f"float32x{LANES}")


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, numba_type: Any) -> None:
        super().__init__(manager, numba_type, _FLOATS)


register_model(_VectorType)(_VectorModel)
_VECTOR = _VectorType()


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


def _address(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    array = signature.args[0]
    if array.dtype != numba.float32 or array.layout != "C":
        raise TypeError("vectors live in C-ordered float32 arrays")
    data = context.make_array(array)(context, builder, values[0]).data
    position = context.cast(builder, values[1], signature.args[1], numba.intp)
    return builder.bitcast(builder.gep(data, [position]), _FLOATS.as_pointer())


def _emit_load(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    return builder.load(_address(context, builder, signature, values), align=4, typ=_FLOATS)


def _emit_store(context: Any, builder: Any, signature: Any, values: Any) -> None:
    value = _widened(context, builder, values[2], signature.args[2])
    builder.store(value, _address(context, builder, signature, values), align=4)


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
