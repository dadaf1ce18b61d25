"""Vector instructions on runs of bytes. LLVM splits them to suit any processor."""

import sys
from typing import Any

from llvmlite import ir
from numba.core import cgutils, types

from sortal.base.kernels import address, instruction

BLOCK, COPIED = 64, 16  # bytes that are tested at a time, and copied

_BYTE = ir.IntType(8)


def _pointer(context: Any, builder: Any, array: Any, values: Any, count: int) -> Any:
    pointer = address(context, builder, array, values[0], values[1], count)
    return builder.bitcast(pointer, ir.VectorType(_BYTE, count).as_pointer())


def _each(builder: Any, kind: Any, number: Any) -> Any:
    first = builder.insert_element(kind(None), builder.trunc(number, _BYTE), cgutils.int32_t(0))
    return builder.shuffle_vector(first, first, ir.VectorType(cgutils.int32_t, kind.count)(None))


def _within(builder: Any, vector: Any, lowest: Any, highest: Any) -> Any:
    above = builder.sub(vector, _each(builder, vector.type, lowest))
    span = _each(builder, vector.type, builder.sub(highest, lowest))
    return builder.icmp_unsigned("<=", above, span)


@instruction
def bytes_within(_: Any, text: Any, at: Any, lowest: Any, highest: Any) -> Any:
    """A bit for each byte of a block, the first lowest."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        block = builder.load(_pointer(context, builder, text, values, BLOCK), align=1)
        bits = builder.bitcast(_within(builder, block, *values[2:]), ir.IntType(BLOCK))
        return bits if sys.byteorder == "little" else builder.bitreverse(bits)

    return types.uint64(text, types.int64, types.int64, types.int64), generate


@instruction
def copy_folded(_: Any, source: Any, start: Any, target: Any, at: Any, shift: Any) -> Any:
    """With `shift` added to each ASCII capital."""

    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        run = builder.load(_pointer(context, builder, source, values, COPIED), align=1)
        capitals = _within(builder, run, *map(values[4].type, b"AZ"))
        run = builder.select(capitals, builder.add(run, _each(builder, run.type, values[4])), run)
        builder.store(run, _pointer(context, builder, target, values[2:], COPIED), align=1)

    return types.void(source, types.int64, target, types.int64, types.int64), generate


@instruction
def first_bit(_: Any, bits: Any) -> Any:
    """The place of the lowest that is set, or 64."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        return builder.cttz(values[0], cgutils.false_bit)

    return types.int64(types.uint64), generate
