"""Twins: terms with the same count in every document, as are most that occur only once or twice.

A linear learner gives twins one weight, in any fold. So n of them can be one column, whose values
are the root of n times as large, and no margin changes.
"""

from typing import NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.kernels import kernel, uint64
from sortal.base.sparse import Rows
from sortal.index.spans import mixed
from sortal.index.vocabulary import numbered


class Twins(NamedTuple):
    eldest: Array  # for each term, the first of its twins, which may be itself
    sizes: Array  # how many terms each stands for: none, unless it is the eldest

    @classmethod
    def of(cls, counts: Rows) -> "Twins":
        hashes = np.zeros(counts.width, np.uint64)
        _add_cells(*counts[:3], counts.values.view(np.uint32), hashes)
        sets, firsts = numbered(hashes)
        eldest = firsts.astype(np.int32)[sets]
        return cls(eldest, np.bincount(eldest, minlength=counts.width).astype(np.float32))

    def summed(self, by_term: Array) -> Array:
        """A figure of each term, given to its eldest."""
        return np.bincount(self.eldest, by_term, len(by_term))


@kernel
def _add_cells(starts: Array, ends: Array, columns: Array, counts: Array, hashes: Array) -> None:
    for row in range(len(starts)):
        for at in range(starts[row], ends[row]):
            hashes[uint64(columns[uint64(at)])] += mixed(uint64(row), uint64(counts[uint64(at)]))
