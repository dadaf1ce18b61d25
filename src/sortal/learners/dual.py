"""Dual coordinate descent (Hsieh et al., 2008), for sixteen labels at a time.

Each label is learned against the rest. Its weights are a sum of the rows, each times a coefficient,
and the solver improves one row's coefficients at a time. As in LIBLINEAR, the bias is the weight
of a constant term of 1.
"""

from typing import NamedTuple

import numpy as np

from sortal.base import progress
from sortal.base.arrays import Array
from sortal.base.kernels import kernel, prefetch, uint64
from sortal.base.sparse import Rows, renumbering
from sortal.base.threads import even_slices, parallel_map
from sortal.learners.lanes import LANES, any_nonzero, dot, lane_zeros, load, store, where_positive
from sortal.learners.learner import Problem
from sortal.learners.linear import LinearModel, weight_table

_MOST_PASSES = 200
# One more pass follows the first that raises no label's dual objective by more than this share.
# Problems with few entries are solved more exactly, since that takes no time.
_TOLERANCE, _FINE_TOLERANCE, _FEW_ENTRIES = 0.1, 1e-7, 20_000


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


def fit_dual(problem: Problem, c: float) -> LinearModel:
    mirrored = problem.exclusive and problem.labels.width == 2
    labels = np.arange(mirrored, problem.labels.width)
    squares = problem.matrix.row_sums(power=2)
    reduced = _reduce(problem, worthwhile=len(labels) > 1)
    matrix = reduced.matrix
    weights = weight_table(matrix.width + len(reduced.owners), len(labels), np.float32)
    bias = np.empty(len(labels))
    rows, row_labels = problem.labels.coordinates()
    curvatures = (squares + 1).astype(np.float32)
    entries = matrix.lengths.sum()
    tolerance = _FINE_TOLERANCE if entries < _FEW_ENTRIES else _TOLERANCE

    def solve(block: slice) -> None:
        count, first = block.stop - block.start, labels[block.start]
        lanes = LANES if len(labels) > 1 else 1
        costs, coefficients = (lane_zeros(matrix.height, lanes) for _ in range(2))
        signed = costs.reshape(-1, lanes)
        signed[:, :count] = (-2 * c * problem.row_weights).astype(np.float32)[:, None]
        positive = (first <= row_labels) & (row_labels < first + count)
        signed[rows[positive], row_labels[positive] - first] *= -1
        solution = lane_zeros(matrix.width + 1, lanes)  # the last row is the bias
        measures = lane_zeros(2, lanes)
        order = np.arange(matrix.height, dtype=np.int32)
        last = False
        for number in range(1, _MOST_PASSES + 1):
            _shuffle(order, problem.seed * _MOST_PASSES + number)
            _descend(
                *matrix[:4], order, curvatures, reduced.private_squares,
                costs, coefficients, solution, measures, last,
            )  # fmt: skip
            if last:
                break
            gain, objective = measures
            last = bool(np.all(gain <= tolerance * objective)) or number + 1 == _MOST_PASSES
        solution = solution.reshape(-1, lanes)[:, :count]
        weights[: matrix.width, block], bias[block] = solution[:-1], solution[-1]
        owned = coefficients.reshape(-1, lanes)[reduced.owners, :count]
        weights[matrix.width : matrix.width + len(owned), block] = owned
        advance(count)

    with progress.step("Learning", len(labels)) as advance:
        blocks = even_slices(np.ones(len(labels)), -(-len(labels) // LANES))
        parallel_map(solve, blocks, problem.threads)
    return LinearModel(weights, bias, mirrored, reduced.rows, reduced.scales)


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


@kernel
def _shuffle(order: Array, seed: int) -> None:
    state = uint64(seed)
    for last in range(len(order) - 1, 0, -1):
        state = state * uint64(6364136223846793005) + uint64(1442695040888963407)
        other = (state >> uint64(32)) * uint64(last + 1) >> uint64(32)
        order[last], order[other] = order[other], order[last]


@kernel
def _descend(
    starts: Array,
    ends: Array,
    columns: Array,
    values: Array,
    order: Array,
    curvatures: Array,
    private_squares: Array,
    costs: Array,
    coefficients: Array,
    weights: Array,
    measures: Array,
    fading: bool,
) -> None:
    """One pass for the squared hinge loss. A cost is 2C, signed by the label; 0 idles a lane.

    A full step fits one row exactly, which jolts the bias and the commonest terms. In the last pass
    the steps fade to nothing, so that the rows that happen to come last leave no such mark.
    """
    lanes = weights.size // len(weights)
    bias = load(weights, weights.size - lanes)
    gain = objective = bias * 0
    for turn in range(len(order)):
        if turn + 4 < len(order):
            later, soon = order[turn + 4], order[turn + 2]
            prefetch(starts, later)
            prefetch(ends, later)
            prefetch(curvatures, later)
            prefetch(private_squares, later)
            prefetch(costs, later * lanes)
            prefetch(coefficients, later * lanes)
            prefetch(columns, starts[soon])
            prefetch(values, starts[soon])
        row = order[turn]
        cost, old = load(costs, row * lanes), load(coefficients, row * lanes)
        size = where_positive(cost, cost, 0 - cost)
        margin = dot(weights, lanes, 0, columns, values, starts[row], ends[row])
        margin = margin + bias + private_squares[row] * old
        steepness = size * curvatures[row] + 1
        new = old + (cost - size * margin - old) / steepness
        step = where_positive(new * cost, new, 0) - old
        if fading:
            step = step * min(1.0, 2 * (1 - turn / len(order)))
        new = old + step
        objective = objective + where_positive(new, new, 0 - new)
        if any_nonzero(step):
            gain = gain + where_positive(size, step * step * steepness / size, 0)
            bias = bias + step
            store(coefficients, row * lanes, new)
            for at in range(starts[row], ends[row]):
                place = columns[uint64(at)] * lanes
                store(weights, place, load(weights, place) + values[uint64(at)] * step)
    store(weights, weights.size - lanes, bias)
    store(measures, 0, gain)
    store(measures, lanes, objective)
