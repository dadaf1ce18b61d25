"""Vector registers for kernels: sixteen labels are learned or scored by one instruction.

Numba vectorises a short loop over labels poorly, and keeps its sums in memory. A `Lanes` value
stays in registers, and LLVM splits it to suit any processor. So that the same kernel serves a few
labels without waste, an array's type says how many lanes are read from it: sixteen from a table,
one from a flat array, four from one of shape [row, 2, 2], and eight from [row, 2, 2, 2].
"""

import operator
from typing import Any

import numpy as np
from llvmlite import ir
from numba.core import cgutils, types
from numba.extending import lower_builtin, models, register_model, type_callable

from sortal.base.arrays import Array
from sortal.base.kernels import address, inlined, instruction, prefetch, uint64

LANES = 16
CACHE_LINE, _HUGE_PAGE = 64, 2**21
_AHEAD = 32  # entries


def lane_zeros(rows: int, lanes: int) -> Array:
    """Float32, by [row, lane]. No row lies across two cache lines."""
    size = rows * lanes * 4
    # NumPy asks for huge pages for a large array, but only those that lie wholly within it.
    unit = _HUGE_PAGE if size > _HUGE_PAGE // 2 else CACHE_LINE
    memory = np.zeros(size + 2 * unit, np.uint8)
    start = -memory.ctypes.data % unit
    return memory[start : start + size].view(np.float32).reshape(rows, lanes)


def lanes_for(labels: int) -> int:
    return next((lanes for lanes in (1, 4, 8) if labels <= lanes), LANES)


def as_lanes(table: Array) -> Array:
    """A [row, lane] table in the shape that tells a kernel of its lanes."""
    rows, lanes = table.shape
    return table if lanes == LANES else table.reshape(rows, *[2] * (lanes.bit_length() - 1))


class Lanes(types.Type):
    def __init__(self, number: Any, count: int) -> None:
        self.number, self.count = number, count
        super().__init__(f"Lanes({number}, {count})")

    @classmethod
    def of(cls, array: Any) -> "Lanes":
        number = types.float64 if array.dtype == types.float64 else types.float32
        return cls(number, LANES if array.ndim == 2 else 2 ** (array.ndim - 1))


@register_model(Lanes)
class _Model(models.PrimitiveModel):  # type: ignore[misc]
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        number = manager.lookup(lanes.number).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(number, lanes.count))


def _spread(context: Any, builder: Any, lanes: Lanes, kind: Any, value: Any) -> Any:
    """`value` as lanes: itself, or a number in every lane."""
    if kind == lanes:
        return value
    empty = context.get_value_type(lanes)(None)
    number = context.cast(builder, value, kind, lanes.number)
    first = builder.insert_element(empty, number, cgutils.int32_t(0))
    return builder.shuffle_vector(first, empty, ir.VectorType(cgutils.int32_t, lanes.count)(None))


def _pointer(context: Any, builder: Any, array: Any, values: Any, count: int) -> Any:
    vector = ir.VectorType(context.get_data_type(array.dtype), count)
    pointer = address(context, builder, array, values[0], values[1], count)
    return builder.bitcast(pointer, vector.as_pointer())


@instruction
def load(_: Any, array: Any, at: Any) -> Any:
    """The lanes that begin at flat element `at`. Whole numbers become floats."""

    def generate(context: Any, builder: Any, call: Any, values: Any) -> Any:
        pointer = _pointer(context, builder, array, values, call.return_type.count)
        stored = builder.load(pointer, align=1)
        if isinstance(array.dtype, types.Integer):
            return builder.sitofp(stored, context.get_value_type(call.return_type))
        return stored

    return Lanes.of(array)(array, types.int64), generate


@instruction
def store(_: Any, array: Any, at: Any, lanes: Any) -> Any:
    """Write from flat element `at` on, into floats that are as wide as the lanes' or wider."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        pointer = _pointer(context, builder, array, values, lanes.count)
        builder.store(builder.fpext(values[2], pointer.type.pointee), pointer, align=1)

    return types.void(array, types.int64, lanes), generate


@instruction
def zeros(_: Any, array: Any) -> Any:
    """Zeros in as many lanes as `array` gives."""

    def generate(context: Any, _: Any, call: Any, __: Any) -> Any:
        return context.get_value_type(call.return_type)(None)

    return Lanes.of(array)(array), generate


@instruction
def lanes_in(_: Any, array: Any) -> Any:
    """How many `array` gives, as a constant."""

    def generate(context: Any, *_: Any) -> Any:
        return context.get_constant(types.int64, Lanes.of(array).count)

    return types.int64(array), generate


@instruction
def where_positive(_: Any, test: Any, then: Any, otherwise: Any) -> Any:
    def generate(context: Any, builder: Any, call: Any, values: Any) -> Any:
        pairs = zip(call.args, values, strict=True)
        tested, *choices = (_spread(context, builder, test, *pair) for pair in pairs)
        return builder.select(builder.fcmp_ordered(">", tested, tested.type(None)), *choices)

    return test(test, then, otherwise), generate


@instruction
def any_nonzero(_: Any, lanes: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        nonzero = builder.fcmp_ordered("!=", values[0], values[0].type(None))
        bits = builder.bitcast(nonzero, ir.IntType(lanes.count))
        return builder.icmp_unsigned("!=", bits, bits.type(0))

    return types.boolean(lanes), generate


@instruction
def total(_: Any, lanes: Any) -> Any:
    """The sum across the lanes, by halves."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        sums, count = values[0], lanes.count
        while count := count // 2:
            places = ir.VectorType(cgutils.int32_t, count)
            halves = (places(list(range(first, first + count))) for first in (0, count))
            sums = builder.fadd(*(builder.shuffle_vector(sums, sums, half) for half in halves))
        return builder.extract_element(sums, cgutils.int32_t(0))

    return lanes.number(lanes), generate


@instruction
def exp(_: Any, lanes: Any) -> Any:
    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        shape = ir.FunctionType(values[0].type, [values[0].type])
        name = f"llvm.exp.v{lanes.count}f{lanes.number.bitwidth}"
        return builder.call(cgutils.get_or_insert_function(builder.module, shape, name), values)

    return lanes(lanes), generate


def _define_arithmetic(function: Any, opcode: str) -> None:
    def typer(left: Any, right: Any) -> Any:
        return next((side for side in (left, right) if isinstance(side, Lanes)), None)

    def generate(context: Any, builder: Any, call: Any, values: Any) -> Any:
        pairs = zip(call.args, values, strict=True)
        sides = (_spread(context, builder, call.return_type, *pair) for pair in pairs)
        return getattr(builder, opcode)(*sides, flags=["contract"])

    type_callable(function)(lambda _: typer)
    for sides in ((Lanes, Lanes), (Lanes, types.Number), (types.Number, Lanes)):
        lower_builtin(function, *sides)(generate)


_define_arithmetic(operator.add, "fadd")
_define_arithmetic(operator.sub, "fsub")
_define_arithmetic(operator.mul, "fmul")
_define_arithmetic(operator.truediv, "fdiv")


@inlined
def magnitude(lanes: Any) -> Any:
    return where_positive(lanes, lanes, 0 - lanes)


@inlined
def clip(lanes: Any, lowest: Any, highest: Any) -> Any:
    return where_positive(lanes - highest, highest, where_positive(lanes - lowest, lanes, lowest))


@inlined
def dot(
    weights: Array,
    stride: int,
    first: int,
    columns: Array,
    values: Array,
    start: int,
    end: int,
    also_fetched: Array | None = None,
) -> Any:
    """A sparse row times the weights, in the lanes from `first` on.

    The same rows of `also_fetched` are brought into the cache.
    """
    even = odd = zeros(weights)  # two sums, so that one addition need not wait for the last
    for at in range(start, end - 1, 2):
        here = columns[uint64(at)] * stride + first
        after = columns[uint64(at + 1)] * stride + first
        if lanes_in(weights) > 4:  # narrower tables mostly stay in the cache
            later = uint64(min(at + _AHEAD, end - 2))
            prefetch(weights, columns[later] * stride + first)
            prefetch(weights, columns[later + uint64(1)] * stride + first)
            if also_fetched is not None and len(also_fetched):
                prefetch(also_fetched, here)
                prefetch(also_fetched, after)
        even = even + values[uint64(at)] * load(weights, here)
        odd = odd + values[uint64(at + 1)] * load(weights, after)
    if (end - start) & 1:
        even = even + values[end - 1] * load(weights, columns[end - 1] * stride + first)
    return even + odd
