"""Processor instructions that Numba does not offer, for compiled loops.

Lanes are eight floats that a loop treats as one value, with +, -, * and /. Numba vectorises a sum
only under fastmath, where the compiler chooses the order of the additions. With lanes the loop
fixes that order, so every machine gets the same bits.

Only C-contiguous arrays compile. `at` is a flat position, and no bound is checked.
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable
from numpy.typing import NDArray

LANES = 8

_VECTOR = ir.VectorType(ir.DoubleType(), LANES)
_INDEX = ir.IntType(32)

_inline: Any = intrinsic  # callers leave out its first argument, which mypy cannot tell


class _Lanes(types.Type):
    pass


_lanes = _Lanes("lanes")
register_model(_Lanes)(lambda manager, kind: models.PrimitiveModel(manager, kind, _VECTOR))


def _fits(floats: Any, *others: Any) -> bool:
    return floats.dtype == types.float64 and all(x.layout == "C" for x in (floats, *others))


def _address(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
    """Of the lanes that begin at `arguments[1]` in the array `arguments[0]`."""
    data = context.make_array(signature.args[0])(context, builder, arguments[0]).data
    vector = ir.VectorType(context.get_data_type(signature.args[0].dtype), LANES)
    return builder.bitcast(builder.gep(data, [arguments[1]]), vector.as_pointer())


def _shuffled(builder: Any, vector: Any, order: list[int]) -> Any:
    return builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, LANES)(order))


def _as_lanes(context: Any, builder: Any, value: Any, kind: Any) -> Any:
    if kind == _lanes:
        return value
    number = context.cast(builder, value, kind, types.float64)
    return _shuffled(builder, builder.insert_element(_VECTOR(None), number, _INDEX(0)), [0] * LANES)


@_inline
def filled(_: Any, value: Any) -> Any:
    """One number in every lane."""
    return _lanes(value), lambda context, builder, _, x: _as_lanes(context, builder, x[0], value)


@_inline
def load(_: Any, array: Any, at: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.load(_address(context, builder, signature, arguments), align=8)

    return (_lanes(array, types.int64), emit) if _fits(array) else None


@_inline
def gather(_: Any, array: Any, index: Any, at: Any) -> Any:
    """The elements of `array` that `index[at : at + LANES]` names."""

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        values, places = (
            context.make_array(signature.args[k])(context, builder, arguments[k]).data
            for k in (0, 1)
        )
        lanes, first = _VECTOR(None), builder.gep(places, [arguments[2]])
        for lane in map(_INDEX, range(LANES)):
            address = builder.gep(values, [builder.load(builder.gep(first, [lane]))])
            lanes = builder.insert_element(lanes, builder.load(address), lane)
        return lanes

    return (_lanes(array, index, types.int64), emit) if _fits(array, index) else None


@_inline
def store(_: Any, array: Any, at: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        builder.store(arguments[2], _address(context, builder, signature, arguments), align=8)
        return context.get_dummy_value()

    return (types.void(array, types.int64, _lanes), emit) if _fits(array) else None


@_inline
def lane_sum(_: Any, value: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        sums = arguments[0]
        for gap in (4, 2, 1):
            sums = builder.fadd(sums, _shuffled(builder, sums, [k ^ gap for k in range(LANES)]))
        return builder.extract_element(sums, _INDEX(0))

    return types.float64(_lanes), emit


@_inline
def trailing_zeros(_: Any, bits: Any) -> Any:
    return bits(bits), lambda context, builder, _, x: builder.cttz(x[0], ir.IntType(1)(0))


@_inline
def prefetch(_: Any, array: Any, first: Any, stop: Any) -> Any:
    """Start to bring `array[first:stop]` into the cache.

    A loop that visits rows out of order otherwise spends two thirds of its time waiting for them.
    """

    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        line = arguments[1].type(512 // array.dtype.bitwidth)
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, _INDEX, _INDEX, _INDEX])
        fetch = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        with cgutils.for_range_slice(builder, arguments[1], arguments[2], line) as (at, _):
            address = builder.bitcast(builder.gep(data, [at]), cgutils.voidptr_t)
            builder.call(fetch, [address, _INDEX(0), _INDEX(3), _INDEX(1)])  # read, keep, data
        return context.get_dummy_value()

    return types.void(array, types.int64, types.int64), emit


def _define(instruction: str, operation: Any) -> None:
    def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        pairs = zip(arguments, signature.args, strict=True)
        return getattr(builder, instruction)(*(_as_lanes(context, builder, *x) for x in pairs))

    type_callable(operation)(lambda _: lambda a, b: _lanes if _lanes in (a, b) else None)
    for kinds in ((_Lanes, _Lanes), (_Lanes, types.Number), (types.Number, _Lanes)):
        lower_builtin(operation, *kinds)(emit)


_define("fadd", operator.add)
_define("fadd", operator.iadd)
_define("fsub", operator.sub)
_define("fmul", operator.mul)
_define("fdiv", operator.truediv)


def aligned_zeros(rows: int, columns: int) -> NDArray[np.float64]:
    """A table that begins on a cache line: lanes that straddle two take twice as long."""
    memory = np.zeros(rows * columns + LANES)
    first = -memory.ctypes.data // memory.itemsize % LANES
    return memory[first : first + rows * columns].reshape(rows, columns)
