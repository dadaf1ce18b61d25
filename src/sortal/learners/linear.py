"""Weights and a bias: the one form, and the one scorer, of every linear method."""

from dataclasses import dataclass, field

import numpy as np

from sortal.base.arrays import Array
from sortal.base.kernels import kernel
from sortal.base.sparse import Rows
from sortal.learners.lanes import LANES, dot, store


def weight_table(rows: int, columns: int, dtype: type[np.generic]) -> Array:
    """Zeros for `LinearModel.weights`, with the spare rows that reading whole lanes needs."""
    return np.zeros((rows + spare_rows(columns), columns), dtype)


def spare_rows(columns: int) -> int:
    return -(-LANES // columns)


@dataclass(frozen=True)
class LinearModel:
    """A margin is the bias, plus each term's value times its weight.

    Term t's weights are `weights[t]`, or `scales[t] * weights[rows[t]]` where those are given. So
    terms can share a row, and rows can be whole numbers.
    """

    weights: Array  # [row, label], from `weight_table`
    bias: Array
    mirrored: bool = False  # two labels in one column: the first's margin is minus the second's
    rows: Array | None = None
    scales: Array | None = None
    # Sums that only later learning needs. Those named "term_..." have a row a term.
    statistics: dict[str, Array] = field(default_factory=dict)

    def margins(self, matrix: Rows) -> Array:
        """[document, label]. Every column of `matrix` must be one of the model's terms."""
        if self.rows is not None:
            matrix = matrix.project(self.rows, len(self.weights), self.scales)
        count = len(self.bias)
        weights = self.weights.ravel() if count == 1 else self.weights
        sums = weight_table(matrix.height, count, np.promote_types(weights.dtype, np.float32).type)
        _multiply(*matrix[:4], weights, count, sums.ravel() if count == 1 else sums)
        margins: Array = sums[: matrix.height] + self.bias
        return margins * _MIRROR if self.mirrored else margins

    def take(self, terms: Array) -> "LinearModel":
        """The model for these terms, numbered in this order. Rows are in the order of first use."""
        statistics = {
            name: array[terms] if name.startswith("term_") else array
            for name, array in self.statistics.items()
        }
        used, rows = terms, None
        if self.rows is not None:
            rows = self.rows[terms]
            first_use = np.full(len(self.weights), len(terms))
            first_use[rows[::-1]] = np.arange(len(terms))[::-1]
            used = rows[np.sort(first_use[first_use < len(terms)])]
            first_use[used] = np.arange(len(used))
            rows = first_use[rows].astype(np.int32)
        weights = weight_table(len(used), len(self.bias), self.weights.dtype.type)
        self.weights.take(used, axis=0, out=weights[: len(used)], mode="clip")
        scales = None if self.scales is None else self.scales[terms]
        return LinearModel(weights, self.bias, self.mirrored, rows, scales, statistics)


_MIRROR = np.array([-1.0, 1.0])


@kernel
def _multiply(
    starts: Array,
    ends: Array,
    columns: Array,
    values: Array,
    weights: Array,
    count: int,
    out: Array,
) -> None:
    # Lanes past a row's last label spill into the next row, which is written afterwards.
    for row in range(len(starts)):
        for first in range(0, count, LANES):
            sums = dot(weights, count, first, columns, values, starts[row], ends[row])
            store(out, row * count + first, sums)
