"""Terms, numbered in the order in which they were first met, and found by their hashes."""

from copy import deepcopy
from typing import Any

import numpy as np

from sortal.base.arrays import Array, Growing
from sortal.base.kernels import kernel, prefetch, uint64
from sortal.index.spans import PADDING, Spans

# A hash's low bits pick the slot. A slot is 0, or the hash with its term's number plus one in place
# of those bits. Its top bit is set too, or a hash as small as 0 would pass for any other.
_TAKEN = np.uint64(1 << 63)
_LOOK_AHEAD = 32
_BATCH = 1 << 16
_USUAL_BYTES = 16  # of a term's spelling, at the most


class Vocabulary:
    def __init__(self, spellings: Spans | None = None) -> None:
        """Start with the given distinct terms, in their order."""
        self._size = 0
        self._hashes = np.empty(0, np.uint64)
        self._slots = np.zeros(2, np.uint64)
        self._text, self._lengths = Growing(np.uint8), Growing(np.int32)
        self._text.extend(np.zeros(PADDING, np.uint8))
        if spellings is not None:
            self._number(spellings.hashes(), sparseness=2)
            self._spell(spellings)

    def __len__(self) -> int:
        return self._size

    @property
    def hashes(self) -> Array:
        return self._hashes[: self._size]

    @property
    def spellings(self) -> Spans:
        return Spans.end_to_end(self._text.array, self._lengths.array)

    def subset(self, kept: Array) -> "Vocabulary":
        """The terms that a mask keeps."""
        return self if kept.all() else Vocabulary(self.spellings.take(kept))

    def extended(self, spellings: Spans) -> "Vocabulary":
        """A copy with these terms, which are new, at its end."""
        if not len(spellings.starts):
            return self
        other = deepcopy(self)
        other.add(spellings.hashes(), spellings)
        return other

    def __getstate__(self) -> dict[str, Any]:
        return vars(self) | {"_hashes": self.hashes}

    def find(self, hashes: Array) -> Array:
        """Each term's number, or DROPPED if it is unknown. Any number of threads may call this."""
        numbers = np.empty(len(hashes), np.int32)
        _look_up(hashes, self._slots, self._hashes, self._size, numbers, _NO_ROOM)
        return numbers

    def add(self, hashes: Array, spellings: Spans) -> Array:
        """Each term's number. Unknown terms get the next numbers."""
        numbers, new = self._number(hashes)
        self._spell(spellings.take(new))
        return numbers

    def absorb(self, other: "Vocabulary") -> Array:
        """Add the terms of a vocabulary, which is of no use afterwards, and give their numbers."""
        del other._slots
        hashes, spellings = other.hashes, other.spellings
        numbers = np.empty(len(other), np.int32)
        for start in range(0, len(other), _BATCH):
            batch = slice(start, start + _BATCH)
            numbers[batch] = self.add(hashes[batch], spellings.take(batch))
        return numbers

    def _spell(self, spellings: Spans) -> None:
        self._text.extend(spellings.packed().text, overlap=PADDING)
        self._lengths.extend(spellings.lengths)

    def _number(self, hashes: Array, sparseness: float = 1.5) -> tuple[Array, Array]:
        self._make_room(self._size + len(hashes), sparseness)
        numbers, new = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int64)
        added = _look_up(hashes, self._slots, self._hashes, self._size, numbers, new)
        self._size += added
        return numbers, new[:added]

    def reserve(self, terms: int) -> None:
        """Set aside room, which takes no memory until terms fill it."""
        self._lengths.reserve(terms)
        self._text.reserve(terms * _USUAL_BYTES)
        if terms > len(self._hashes):
            known, self._hashes = self.hashes, np.empty(terms, np.uint64)
            self._hashes[: len(known)] = known

    def _make_room(self, terms: int, sparseness: float) -> None:
        if terms > len(self._hashes):
            self.reserve(max(terms, 2 * self._size))
        if terms * sparseness >= len(self._slots):
            known, self._size = self.hashes, 0
            del self._slots
            self._slots = np.zeros(1 << int(sparseness * terms).bit_length(), np.uint64)
            for start in range(0, len(known), _BATCH):
                self._number(known[start : start + _BATCH])


_NO_ROOM = np.empty(0, np.int64)


def numbered(hashes: Array) -> tuple[Array, Array]:
    """Each hash's number among the distinct ones, and the place where each number first stands."""
    numbers, firsts = np.empty(len(hashes), np.int32), np.empty(len(hashes), np.int64)
    slots = np.zeros(2 << len(hashes).bit_length(), np.uint64)
    return numbers, firsts[: _look_up(hashes, slots, np.empty_like(hashes), 0, numbers, firsts)]


@kernel
def _look_up(
    hashes: Array, slots: Array, known: Array, size: int, numbers: Array, new: Array
) -> int:
    """Fill `numbers`. If `new` has room, add unknown terms, list their places and count them."""
    mask = uint64(len(slots) - 1)
    added = 0
    for at in range(len(hashes)):
        prefetch(slots, hashes[uint64(min(at + _LOOK_AHEAD, len(hashes) - 1))] & mask)
        key = hashes[uint64(at)] | _TAKEN
        slot = key & mask
        while min(slots[slot], slots[slot] ^ key) > mask:  # neither empty nor this one
            slot = (slot + uint64(1)) & mask
        if len(new) and not slots[slot]:
            slots[slot] = key & ~mask | uint64(size + added + 1)
            known[uint64(size + added)], new[uint64(added)] = hashes[uint64(at)], at
            added += 1
        numbers[uint64(at)] = np.int64(slots[slot] & mask) - 1  # DROPPED, if it is empty
    return added
