"""Long numbers, such as those of cards, accounts and phones, give way to a term for their shape."""

import re

import numpy as np

from sortal.base.arrays import Array
from sortal.base.kernels import inlined, kernel, uint64
from sortal.index.bytewise import BLOCK, bytes_within, first_bit
from sortal.index.scanner import decode

FEWEST_DIGITS = 6

# A shape is this letter once for each digit. Zeros could be part of the very number.
_LETTER, _SHOWN = "ø", "#"
_LEAD, _FOLLOWER = _LETTER.encode()
_LONGEST_SHAPE, _WIDEST_GAP = 20, 8
# The zeros of the decimal digits of Arabic, Indic and South-East Asian scripts, and full-width.
_ZEROS = np.array(
    [0x660, 0x6F0, *range(0x966, 0xDE7, 0x80), 0xE50, 0xED0, 0xF20, 0x1040, 0x17E0, 0xFF10]
)
_GAPS = np.array(
    [
        *map(ord, " \t\r\n-.()/_\xa0\xad\u2009\u200b\u202f\u2212\u3000\u30fc－．（）"),
        *range(0x2010, 0x2016),
    ]
)


def masked(utf8: Array) -> Array:
    """The text with as many characters as before, so that every other word keeps its place."""
    changed = _masked(utf8)
    return changed if len(changed) else utf8


def masked_text(text: str) -> str:
    utf8 = np.frombuffer(f"{text}\0".encode(errors="surrogatepass"), np.uint8)
    return masked(utf8)[:-1].tobytes().decode(errors="surrogatepass")


def shown(term: str) -> str:
    """A term with its shapes written for people: ###### for six digits."""
    return _respelled(term, _LETTER, _SHOWN) if _LETTER in term else term


def spelled(term: str) -> str:
    """The reverse of `shown`."""
    return _respelled(term, _SHOWN, _LETTER)


def _respelled(term: str, old: str, new: str) -> str:
    return re.sub(f"{old}{{{FEWEST_DIGITS},}}", lambda shape: new * len(shape[0]), term)


@inlined
def _next_suspect(utf8: Array, at: int) -> int:
    """The first place where a long number may begin, or else the end."""
    while at + BLOCK <= len(utf8):
        digits = bytes_within(utf8, at, 48, 57)
        others = bytes_within(utf8, at, 0xD9, 0xDB) | bytes_within(utf8, at, 0xE0, 0xE1)
        others |= bytes_within(utf8, at, 0xEF, 0xEF)
        if digits:  # a number has no letter among its first bytes
            letters = bytes_within(utf8, at, 97, 122) | bytes_within(utf8, at, 65, 90)
            for shift in range(1, FEWEST_DIGITS):
                digits &= ~(letters >> uint64(shift))
        if digits | others:
            found: int = at + first_bit(digits | others)
            return found
        at += BLOCK
    while at < len(utf8) and not (48 <= utf8[at] <= 57 or utf8[at] >= 0xD9):
        at += 1
    return at


@inlined
def _is_digit(point: int) -> bool:
    if point < _ZEROS[0]:
        return 48 <= point <= 57
    for zero in _ZEROS:  # noqa: SIM110 - a kernel takes no generator
        if zero <= point <= zero + 9:
            return True
    return False


@inlined
def _is_gap(point: int) -> bool:
    found = False
    for gap in _GAPS:
        found |= gap == point
    return found


@inlined
def _number_at(utf8: Array, at: int) -> tuple[int, int, int]:
    """Its end, its digits, and its characters with the gaps among them."""
    end, digits, characters, gap = at + 1, 0, 0, 0
    while gap <= _WIDEST_GAP:
        point, at = decode(utf8, at)
        if _is_digit(point):
            end, digits, characters, gap = at, digits + 1, characters + gap + 1, 0
        elif digits and _is_gap(point):
            gap += 1
        else:
            break
    return end, digits, characters


@kernel
def _masked(utf8: Array) -> Array:
    """`utf8` ends in a NUL. Without a long number in it, nothing comes back."""
    out = np.empty(0, np.uint8)
    at = copied = size = 0
    while at < len(utf8):
        at = _next_suspect(utf8, at)
        if at < len(utf8):
            end, digits, characters = _number_at(utf8, at)
            if digits >= FEWEST_DIGITS:
                if not len(out):
                    out = np.empty(2 * len(utf8), np.uint8)
                size = _copy(utf8, copied, at, out, size)
                for place in range(characters):
                    is_shape = place < min(digits, _LONGEST_SHAPE)
                    out[size], out[size + 1] = _LEAD if is_shape else 32, _FOLLOWER
                    size += 1 + is_shape
                copied = end
            at = end
    return out[: _copy(utf8, copied, len(utf8), out, size)] if len(out) else out


@inlined
def _copy(utf8: Array, start: int, end: int, out: Array, size: int) -> int:
    for offset in range(end - start):
        out[uint64(size + offset)] = utf8[uint64(start + offset)]
    return size + end - start
