"""Dual coordinate descent (Hsieh et al., 2008), for sixteen labels at a time.

Each label is learned against the rest. Its weights are a sum of the rows, each times a coefficient,
and the solver improves one row's coefficients at a time. As in LIBLINEAR, the bias is the weight
of a constant term of 1.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.kernels import kernel, uint64
from sortal.base.sparse import Rows, renumbering
from sortal.learners.descent import HINGE, descend, scaled_curvatures, shuffle
from sortal.learners.label_blocks import LabelBlocks
from sortal.learners.learner import Problem
from sortal.learners.linear import LinearModel, weight_table

# Fills zeroed [term, lane] with the square of each term's scale, for a run of labels.
Scaling = Callable[[range, Array], None]

_MOST_PASSES = 200
# One more pass follows the first that raises no label's dual objective by more than this share.
# Problems with few entries are solved more exactly, since that takes no time.
_TOLERANCE, _ROUGH_TOLERANCE, _FINE_TOLERANCE, _FEW_ENTRIES = 0.1, 0.5, 1e-7, 20_000
_STIFF = 10


class _Reduced(NamedTuple):
    """A matrix without the terms that occur in one row only, which are most word pairs.

    Such a term's weight is its value times its row's coefficient. So the solver needs only the
    row's sum of their squares, and the model only the coefficients.
    """

    matrix: Rows
    private_squares: Array
    owners: Array  # the rows that have such terms
    rows: Array | None
    scales: Array | None


def fit_dual(
    problem: Problem,
    c: float,
    loss: int = HINGE,
    scaling: Scaling | None = None,
    offsets: Array | None = None,
    most_passes: int = _MOST_PASSES,
) -> LinearModel:
    """With `scaling`, the weights that come back are for the unscaled terms.

    `offsets[row, label]` are margins that are there already, and that the weights add to.
    """
    blocks = LabelBlocks(problem)
    reduced = _reduce(problem, worthwhile=blocks.lanes > 1 and not scaling)
    matrix = reduced.matrix
    weights = weight_table(matrix.width + len(reduced.owners), len(blocks.labels), np.float32)
    bias = np.empty(len(blocks.labels))
    squares = None if scaling else problem.matrix.row_sums(power=2).astype(np.float32)[:, None]
    tolerance = (
        _FINE_TOLERANCE
        if matrix.lengths.sum() < _FEW_ENTRIES or offsets is not None
        else _TOLERANCE
    )
    tolerance = _ROUGH_TOLERANCE if problem.rough else tolerance
    # A large c, or long rows, make each pass gain less however far there is to go.
    tolerance /= max(c * (1 if squares is None else float(squares.mean())) / _STIFF, 1)

    def solve(block: slice) -> None:
        count, costs = block.stop - block.start, blocks.signed_weights(block, c)
        curvatures, coefficients = blocks.table(matrix.height), blocks.table(matrix.height)
        factors, measures = blocks.table(matrix.width if scaling else 0), blocks.table(2)
        solution = blocks.table(matrix.width + 1)  # the bias comes after the terms
        given = blocks.table(0 if offsets is None else matrix.height)
        if offsets is not None:
            given[:, :count] = offsets[:, blocks.mirrored :][:, block]
        tables = blocks.for_kernel(
            given, factors, curvatures, costs, coefficients, solution, measures
        )
        if scaling:
            scaling(blocks.labels[block], factors)
            scaled_curvatures(*matrix[:4], *tables[1:3])
        else:
            curvatures += squares
        order, last = np.arange(matrix.height, dtype=np.int32), False
        for number in range(1, most_passes + 1):
            shuffle(order, problem.seed * _MOST_PASSES + number)
            descend(*matrix[:4], order, reduced.private_squares, loss, last, *tables)
            if last:
                break
            gain, objective = measures
            last = bool(np.all(gain <= tolerance * objective)) or number + 1 == most_passes
        weights[: matrix.width, block], bias[block] = solution[:-1, :count], solution[-1, :count]
        owned = coefficients[reduced.owners, :count]
        weights[matrix.width : matrix.width + len(owned), block] = owned

    blocks.each(solve)
    return LinearModel(weights, bias, blocks.mirrored, reduced.rows, reduced.scales)


def _reduce(problem: Problem, worthwhile: bool) -> _Reduced:
    matrix = problem.matrix
    private_squares = np.zeros(matrix.height, np.float32)
    shared = matrix.column_counts(problem.threads) != 1 if worthwhile else None
    if shared is None or shared.all():
        return _Reduced(matrix, private_squares, np.empty(0, np.int64), None, None)
    rows, scales = renumbering(shared), np.ones(matrix.width, np.float32)
    width = int(np.count_nonzero(shared))
    smaller = matrix.project(rows, width, threads=problem.threads)
    owners = np.flatnonzero(smaller.ends - smaller.starts < matrix.lengths)
    _assign_private(*matrix[:4], owners, width, rows, scales, private_squares)
    return _Reduced(smaller, private_squares, owners, rows, scales)


@kernel
def _assign_private(
    starts: Array,
    ends: Array,
    columns: Array,
    values: Array,
    owners: Array,
    first_row: int,
    rows: Array,
    scales: Array,
    private_squares: Array,
) -> None:
    for number in range(len(owners)):
        owner = owners[number]
        for at in range(starts[owner], ends[owner]):
            column, value = uint64(columns[uint64(at)]), values[uint64(at)]
            if rows[column] < 0:
                rows[column], scales[column] = first_row + number, value
                private_squares[owner] += value * value
