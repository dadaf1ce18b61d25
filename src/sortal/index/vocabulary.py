"""Terms, numbered in the order in which they were first met, and found by their hashes."""

import numpy as np

from sortal.base.arrays import Array
from sortal.base.kernels import kernel, prefetch, uint64
from sortal.base.sparse import DROPPED
from sortal.index.spans import Spans

# A slot holds the low half of a hash above the term's number plus one, or 0. The hash's high half
# picks the slot.
_HALF = np.uint64(32)
_NUMBER = np.uint64(0xFFFFFFFF)
_LOOK_AHEAD = 24


class Vocabulary:
    def __init__(self, spellings: Spans | None = None) -> None:
        """Start with the given distinct terms, in their order."""
        self._size = 0
        self._hashes = np.empty(0, np.uint64)
        self._slots = np.zeros(2, np.uint64)
        self._pieces: list[Spans] = []
        if spellings is not None:
            self._number(spellings.hashes(), sparseness=3)
            self._pieces = [spellings]

    def __len__(self) -> int:
        return self._size

    @property
    def hashes(self) -> Array:
        return self._hashes[: self._size]

    @property
    def spellings(self) -> Spans:
        self._pieces = [Spans.join(self._pieces)]
        return self._pieces[0]

    def subset(self, kept: Array) -> "Vocabulary":
        """The terms that a mask keeps."""
        return self if kept.all() else Vocabulary(self.spellings.take(kept).packed())

    def find(self, hashes: Array) -> Array:
        """Each term's number, or DROPPED if it is unknown. Any number of threads may call this."""
        numbers = np.empty(len(hashes), np.int32)
        _look_up(hashes, self._slots, self._hashes, self._size, numbers, _NO_ROOM)
        return numbers

    def add(self, hashes: Array, spellings: Spans) -> Array:
        """Each term's number. Unknown terms get the next numbers."""
        numbers, new = self._number(hashes)
        self._pieces.append(spellings.take(new).packed())
        return numbers

    def _number(self, hashes: Array, sparseness: float = 1.5) -> tuple[Array, Array]:
        self._reserve(self._size + len(hashes), sparseness)
        numbers, new = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int64)
        added = _look_up(hashes, self._slots, self._hashes, self._size, numbers, new)
        self._size += added
        return numbers, new[:added]

    def _reserve(self, terms: int, sparseness: float) -> None:
        if terms <= len(self._hashes):
            return
        known = self.hashes
        slots = 1 << int(sparseness * terms).bit_length()
        self._slots = np.zeros(slots, np.uint64)
        self._hashes = np.empty(slots * 2 // 3 + 1, np.uint64)
        self._size = 0
        self._number(known)


_NO_ROOM = np.empty(0, np.int64)


@kernel
def _look_up(
    hashes: Array, slots: Array, known: Array, size: int, numbers: Array, new: Array
) -> int:
    """Fill `numbers`. If `new` has room, add unknown terms, list their places and count them."""
    mask = uint64(len(slots) - 1)
    added = 0
    for at in range(len(hashes)):
        if at + _LOOK_AHEAD < len(hashes):
            prefetch(slots, hashes[uint64(at + _LOOK_AHEAD)] >> _HALF & mask)
        key = hashes[uint64(at)]
        slot, tag = key >> _HALF & mask, key << _HALF
        while slots[slot]:
            number = (slots[slot] ^ tag) - uint64(1)
            if number < _NUMBER and known[number] == key:
                numbers[uint64(at)] = number
                break
            slot = (slot + uint64(1)) & mask
        else:
            if len(new):
                number = uint64(size + added)
                slots[slot], known[number] = tag | number + uint64(1), key
                numbers[uint64(at)], new[uint64(added)] = number, at
                added += 1
            else:
                numbers[uint64(at)] = DROPPED
    return added
