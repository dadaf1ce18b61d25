"""The kernels of dual coordinate descent. Every table is by row and lane, from `as_lanes`."""

from typing import Any

from sortal.base.arrays import Array
from sortal.base.kernels import inlined, kernel, prefetch, uint64
from sortal.learners.lanes import (
    CACHE_LINE,
    any_nonzero,
    clip,
    dot,
    exp,
    lanes_in,
    load,
    magnitude,
    store,
    where_positive,
    zeros,
)

HINGE, LOGISTIC, SQUARED = range(3)  # the losses; the hinge is squared too


@kernel
def shuffle(order: Array, seed: int) -> None:
    state = uint64(seed)
    for last in range(len(order) - 1, 0, -1):
        state = state * uint64(6364136223846793005) + uint64(1442695040888963407)
        other = (state >> uint64(32)) * uint64(last + 1) >> uint64(32)
        order[last], order[other] = order[other], order[last]


@kernel
def descend(
    starts: Array,
    ends: Array,
    columns: Array,
    values: Array,
    order: Array,
    private_squares: Array,
    loss: int,
    first_pace: float,
    last_pace: float,
    offsets: Array,
    factors: Array,
    curvatures: Array,
    costs: Array,
    coefficients: Array,
    weights: Array,
    measures: Array,
) -> None:
    """One pass over the rows. A cost is C, signed by the label; 0 idles a lane.

    A full step fits one row exactly, which jolts the bias and the commonest terms. In the last pass
    the steps fade to nothing, so that the rows that happen to come last leave no such mark.
    """
    lanes = lanes_in(weights)
    bias = load(weights, weights.size - lanes)
    gain = objective = zeros(weights)
    for turn in range(len(order)):
        if turn + 4 < len(order):
            later, soon = order[turn + 4], order[turn + 2]
            prefetch(starts, later)
            prefetch(ends, later)
            prefetch(private_squares, later)
            prefetch(curvatures, later * lanes)
            prefetch(costs, later * lanes)
            prefetch(coefficients, later * lanes)
            for at in range(starts[soon], ends[soon], CACHE_LINE // 4):
                prefetch(columns, at)
                prefetch(values, at)
        row = order[turn]
        cost, old = load(costs, row * lanes), load(coefficients, row * lanes)
        square = load(curvatures, row * lanes)
        if len(factors) and not any_nonzero(square):  # worked out when the row is first fetched
            for at in range(starts[row], ends[row]):
                place, value = columns[uint64(at)] * lanes, values[uint64(at)]
                prefetch(weights, place)
                square = square + value * value * load(factors, place)
            store(curvatures, row * lanes, square)
        curvature = square + 1
        margin = dot(weights, lanes, 0, columns, values, starts[row], ends[row], factors)
        margin = margin + bias + private_squares[row] * old
        if len(offsets):
            margin = margin + load(offsets, row * lanes)
        if loss == LOGISTIC:
            step = _logistic_step(cost, old, margin, curvature)
        else:
            step = _squared_step(cost, old, margin, curvature)
            if loss == HINGE:  # a row beyond the margin pulls no more
                step = where_positive((old + step) * cost, step, 0 - old)
        if last_pace < 1:
            step = step * min(1.0, first_pace + (last_pace - first_pace) * turn / len(order))
        objective = objective + magnitude(old + step)
        if any_nonzero(step):
            steepness = curvature + (4.0 if loss == LOGISTIC else 0.5) / magnitude(cost)
            gain = gain + where_positive(magnitude(cost), step * step * steepness, 0)
            bias = bias + step
            store(coefficients, row * lanes, old + step)
            for at in range(starts[row], ends[row]):
                place, change = columns[uint64(at)] * lanes, values[uint64(at)] * step
                if len(factors):
                    change = change * load(factors, place)
                store(weights, place, load(weights, place) + change)
    store(weights, weights.size - lanes, bias)
    store(measures, 0, gain)
    store(measures, lanes, objective)


@inlined
def _squared_step(cost: Any, old: Any, margin: Any, curvature: Any) -> Any:
    size = 2 * magnitude(cost)
    return (2 * cost - size * margin - old) / (size * curvature + 1)


@inlined
def _logistic_step(cost: Any, old: Any, margin: Any, curvature: Any) -> Any:
    """Newton's method, for the margin at which the coefficient is C times the error."""
    sign, size = where_positive(cost, 1, -1), magnitude(cost)
    without_row = sign * (margin - curvature * old)
    settled = sign * margin
    for _ in range(3):
        error = 1 / (1 + exp(clip(settled, -30, 30)))
        excess = settled - without_row - curvature * size * error
        settled = settled - clip(excess / (1 + curvature * size * error * (1 - error)), -2, 2)
    return sign * clip((settled - without_row) / curvature, 0, size) - old
