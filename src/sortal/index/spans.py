"""Many short strings as spans of one buffer, and the hash that is a term's identity."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba.core import types

from sortal.base.arrays import Array
from sortal.base.kernels import address, inlined, instruction, kernel, uint64

# Spans are read and copied sixteen bytes at a time, so buffers end with that many spare bytes.
PADDING = 16

# Digits of the golden ratio and of pi. Stored models depend on them.
_SEED, _LOW, _HIGH = map(np.uint64, (0x9E3779B97F4A7C15, 0x243F6A8885A308D3, 0x13198A2E03707345))
_FIRST_BYTES = np.array([(1 << 8 * min(max(n, 0), 8)) - 1 for n in range(-8, 17)], np.uint64)


class Spans(NamedTuple):
    text: Array  # uint8, with PADDING spare bytes
    starts: Array  # int64
    lengths: Array  # int32

    @classmethod
    def end_to_end(cls, text: Array, lengths: Array) -> "Spans":
        bounds = np.zeros(len(lengths) + 1, np.int64)
        bounds[1:] = lengths  # a sum that converts as it goes is several times slower
        return cls(text, bounds.cumsum(out=bounds)[:-1], lengths)

    @classmethod
    def of(cls, strings: Iterable[str]) -> "Spans":
        encoded = [string.encode(errors="replace") for string in strings]
        text = np.frombuffer(bytearray().join([*encoded, bytes(PADDING)]), np.uint8)
        return cls.end_to_end(text, np.fromiter(map(len, encoded), np.int32, len(encoded)))

    def take(self, chosen: Array | slice) -> "Spans":
        return Spans(self.text, self.starts[chosen], self.lengths[chosen])

    def packed(self) -> "Spans":
        """The same strings in a buffer that holds nothing else."""
        text = np.empty(self.lengths.sum() + PADDING, np.uint8)
        starts = np.empty(len(self.starts), np.int64)
        _pack(*self, text, starts)
        text[-PADDING:] = 0
        return Spans(text, starts, self.lengths)

    def strings(self) -> list[str]:
        text = self.text.data
        spans = zip(self.starts.tolist(), self.lengths.tolist(), strict=True)
        return [str(text[start : start + length], "utf-8", "replace") for start, length in spans]

    def joined(self) -> str:
        """With a NUL after each. A NUL within one comes out as an undecodable byte does."""
        return str(_join(*self).data, "utf-8", "replace")

    def hashes(self) -> Array:
        hashes = np.empty(len(self.starts), np.uint64)
        _hash_all(*self, hashes)
        return hashes


def _word_at(context: Any, builder: Any, array: Any, values: Any) -> Any:
    pointer = address(context, builder, array, values[0], values[1], 8)
    return builder.bitcast(pointer, ir.IntType(64).as_pointer())


@instruction
def _read_word(_: Any, text: Any, at: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> Any:
        return builder.load(_word_at(context, builder, text, values), align=1)

    return types.uint64(text, types.int64), generate


@instruction
def _write_word(_: Any, text: Any, at: Any, word: Any) -> Any:
    def generate(context: Any, builder: Any, _: Any, values: Any) -> None:
        builder.store(values[2], _word_at(context, builder, text, values), align=1)

    return types.void(text, types.int64, types.uint64), generate


@instruction
def _mix(_: Any, left: Any, right: Any) -> Any:
    """The two halves of the 128-bit product, XORed."""

    def generate(_: Any, builder: Any, __: Any, values: Any) -> Any:
        wide, word = ir.IntType(128), ir.IntType(64)
        product = builder.mul(*(builder.zext(value, wide) for value in values))
        return builder.trunc(builder.xor(product, builder.lshr(product, wide(64))), word)

    return types.uint64(types.uint64, types.uint64), generate


@inlined
def hash_span(text: Array, start: int, length: int) -> Any:
    state = _SEED
    while length > 16:
        state = _mix(_read_word(text, start) ^ _LOW, _read_word(text, start + 8) ^ state)
        start += 16
        length -= 16
    low = _read_word(text, start) & _FIRST_BYTES[uint64(length + 8)]
    high = _read_word(text, start + 8) & _FIRST_BYTES[uint64(length)]
    return mixed(low, high, state)


@inlined
def mixed(low: Any, high: Any, state: Any = _SEED) -> Any:
    """A hash of two 64-bit words."""
    return _mix(_mix(low ^ _LOW, high ^ state), _HIGH)


@kernel
def _hash_all(text: Array, starts: Array, lengths: Array, hashes: Array) -> None:
    for span in range(len(starts)):
        hashes[span] = hash_span(text, starts[span], lengths[span] + 0)


@inlined
def copy_span(text: Array, start: int, length: int, out: Array, at: int) -> None:
    """It may write up to PADDING bytes too many."""
    done = 0
    while True:
        _write_word(out, at + done, _read_word(text, start + done))
        _write_word(out, at + done + 8, _read_word(text, start + done + 8))
        done += 16
        if done >= length:
            return


@kernel
def _pack(text: Array, starts: Array, lengths: Array, out: Array, out_starts: Array) -> None:
    size = 0
    for span in range(len(starts)):
        copy_span(text, starts[span], lengths[span], out, size)
        out_starts[span] = size
        size += lengths[span]


@kernel
def _join(text: Array, starts: Array, lengths: Array) -> Array:
    size = len(starts)
    for span in range(len(starts)):
        size += lengths[span]
    out, size = np.zeros(size, np.uint8), 0
    for span in range(len(starts)):
        for at in range(starts[span], starts[span] + lengths[span]):
            out[uint64(size)] = text[uint64(at)] or 0xFF
            size += 1
        size += 1
    return out
