"""Dual coordinate descent (Hsieh et al., 2008), for up to sixteen labels at a time.

Each label is learned against the rest. Its weights are a sum of the rows, each times a coefficient,
and the solver improves one row's coefficients at a time. As in LIBLINEAR, the bias is the weight
of a constant term of 1.
"""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.kernels import kernel, uint64
from sortal.base.sparse import Rows, renumbering
from sortal.learners.descent import HINGE
from sortal.learners.label_blocks import LabelBlocks
from sortal.learners.learner import Problem
from sortal.learners.linear import LinearModel, weight_table
from sortal.learners.passes import FADING, STEADY, Duals, Goal, SpreadPasses
from sortal.learners.spread import Spread

# Fills zeroed [term, lane] with the square of each term's scale, for a run of labels.
Scaling = Callable[[range, Array], None]

_MOST_PASSES = 200
# One more pass follows the first that raises no label's dual objective by more than this share.
# Problems with few entries are solved more exactly, since that takes no time.
_TOLERANCE, _ROUGH_TOLERANCE, _FINE_TOLERANCE, _FEW_ENTRIES = 0.1, 0.5, 1e-7, 20_000
_STIFF = 10
_LINES_POWER = 2  # lines of parts that pass side by side gain less each time too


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
    blocks, spread = LabelBlocks(problem), problem if isinstance(problem, Spread) else None
    reduced = _reduce(problem, worthwhile=blocks.lanes > 1 and not scaling and not spread)
    matrix = reduced.matrix
    weights = weight_table(matrix.width + len(reduced.owners), len(blocks.labels), np.float32)
    bias = np.empty(len(blocks.labels))
    tolerance = _tolerance(problem, c, scaled=bool(scaling), exact=offsets is not None)

    def solve(block: slice) -> None:
        count, goal = block.stop - block.start, Goal(block, c, loss)
        factors = blocks.table(matrix.width if scaling else 0)
        solution = blocks.table(matrix.width + 1)  # the bias comes after the terms
        if scaling:
            scaling(blocks.labels[block], factors)
        if spread:
            converge(passes := SpreadPasses(spread, goal, factors, solution))
            solution = passes.solution
        else:
            duals = Duals.opening(problem, goal, factors)
            duals = duals._replace(private_squares=reduced.private_squares)
            if offsets is not None:
                duals = duals._replace(offsets=blocks.table(matrix.height))
                duals.offsets[:, :count] = offsets[:, blocks.mirrored :][:, block]
            converge(partial(duals.descend, matrix, loss, factors, solution))
            owned = duals.coefficients[reduced.owners, :count]
            weights[matrix.width : matrix.width + len(owned), block] = owned
        weights[: matrix.width, block], bias[block] = solution[:-1, :count], solution[-1, :count]

    def converge(one_pass: Callable[[int, tuple[float, float]], Array]) -> None:
        for number in range(1, most_passes):
            gain, objective = one_pass(problem.seed * _MOST_PASSES + number, STEADY)
            if np.all(gain <= tolerance * objective):
                break
        one_pass(problem.seed * _MOST_PASSES + number + 1, FADING)

    blocks.each(solve)
    return LinearModel(weights, bias, blocks.mirrored, reduced.rows, reduced.scales)


def _tolerance(problem: Problem, c: float, scaled: bool, exact: bool) -> float:
    if isinstance(problem, Spread):
        tolerance = _TOLERANCE / len(problem.crew.lines(problem.parts)) ** _LINES_POWER
    else:
        is_small = problem.row_terms.sum() < _FEW_ENTRIES
        tolerance = _FINE_TOLERANCE if is_small or exact else _TOLERANCE
    tolerance = _ROUGH_TOLERANCE if problem.rough else tolerance
    # A large c, or long rows, make each pass gain less however far there is to go.
    squares = 1 if scaled else problem.summed(_squares) / problem.label_sums[0, -1]
    return tolerance / max(c * float(squares) / _STIFF, 1)


def _squares(problem: Problem) -> float:
    return float(problem.row_squares.sum())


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
