"""What every learner is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from sortal.base.arrays import Array
from sortal.base.kernels import kernel, uint64
from sortal.base.sparse import Rows
from sortal.learners.linear import LinearModel


@dataclass(frozen=True)
class Problem:
    matrix: Rows
    labels: Rows  # a 1 for each label of each row
    exclusive: bool  # each row has exactly one label
    row_weights: Array
    seed: int = 0
    threads: int | None = None

    def label_weights(self) -> Array:
        """The summed weight of each label's rows."""
        rows, labels = self.labels.coordinates()
        return np.bincount(labels, self.row_weights[rows], self.labels.width)

    def term_sums(self) -> Array:
        """[term, label]: each term's weighted sum over each label's rows."""
        sums = np.zeros((self.matrix.width, self.labels.width))
        _add_rows(*self.matrix[:4], *self.labels.coordinates(), self.row_weights, sums)
        return sums

    def term_totals(self) -> Array:
        """[term, 1]: each term's weighted sum over all rows."""
        height = self.matrix.height
        everything = Rows.of_ones(np.ones(height, np.int64), np.zeros(height), 1)
        return replace(self, labels=everything).term_sums()


@dataclass(frozen=True)
class Learner(ABC):
    """A method. Its fields are its options, and their defaults are the textbook's."""

    # The indexing options that the textbook method takes, where they are not the usual ones, and
    # whether it makes sense with those alone.
    indexing: ClassVar[Mapping[str, Any]] = {}
    indexing_is_fixed: ClassVar[bool] = False

    @abstractmethod
    def fit(self, problem: Problem) -> LinearModel: ...


@kernel
def _add_rows(
    starts: Array,
    ends: Array,
    columns: Array,
    values: Array,
    rows: Array,
    labels: Array,
    row_weights: Array,
    sums: Array,
) -> None:
    for pair in range(len(rows)):
        row, label = rows[pair], uint64(labels[pair])
        for at in range(starts[row], ends[row]):
            sums[uint64(columns[uint64(at)]), label] += row_weights[row] * values[uint64(at)]
