"""Learners that correct their weights one document at a time: perceptron, Winnow, Widrow-Hoff."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sortal.base import limits
from sortal.base.arrays import Array
from sortal.base.kernels import kernel, uint64
from sortal.base.options import flag, number, whole_number
from sortal.learners.descent import shuffle
from sortal.learners.label_blocks import LabelBlocks
from sortal.learners.lanes import (
    any_nonzero,
    as_lanes,
    clip,
    dot,
    exp,
    lanes_in,
    load,
    magnitude,
    store,
    where_positive,
)
from sortal.learners.learner import Ladder, Learner, Problem
from sortal.learners.linear import LinearModel, weight_table

_PERCEPTRON, _WIDROW_HOFF, _WINNOW, _BALANCED_WINNOW = range(4)
_EPOCHS = Ladder((2, 5, 10, 20), 5)


@dataclass(frozen=True)
class _Online(Learner):
    """With `average`, the result is the mean of the weights after every step, which is steadier."""

    epochs: int = 10
    average: bool = False
    tuned: ClassVar[Mapping[str, Any]] = {"average": True}

    def __post_init__(self) -> None:
        vars(self)["epochs"] = whole_number("epochs", self.epochs, 1, limits.EPOCHS)
        vars(self)["average"] = flag("average", self.average)

    def _run(self, problem: Problem, rule: int, rate: float, start: float = 0) -> LinearModel:
        matrix, blocks = problem.matrix, LabelBlocks(problem)
        table = weight_table(matrix.width, len(blocks.labels), np.float32)
        bias = np.empty(len(blocks.labels))

        def learn(block: slice) -> None:
            count, signs = block.stop - block.start, blocks.signed_weights(block)
            weights = blocks.table(matrix.width + 1)  # the bias comes after the terms
            history = blocks.table((matrix.width + 1) * self.average)
            negative = blocks.table(matrix.width * (rule == _BALANCED_WINNOW))
            if rule in (_WINNOW, _BALANCED_WINNOW):
                weights[:-1], weights[-1], negative[:] = start, -1, start
            order = np.arange(matrix.height, dtype=np.int32)
            for epoch in range(self.epochs):
                shuffle(order, problem.seed * self.epochs + epoch + 1)
                tables = map(as_lanes, (signs, weights, negative, history))
                _correct(*matrix[:4], order, rule, rate, epoch, self.epochs, *tables)
            if self.average:
                weights -= history
            table[: matrix.width, block], bias[block] = weights[:-1, :count], weights[-1, :count]

        blocks.each(learn)
        return LinearModel(table, bias, blocks.mirrored)


@dataclass(frozen=True)
class Perceptron(_Online):
    """Adds or subtracts the document on a mistake."""

    ladders: ClassVar[Mapping[str, Ladder]] = {"epochs": _EPOCHS}

    def fit(self, problem: Problem) -> LinearModel:
        return self._run(problem, _PERCEPTRON, 1.0)


@dataclass(frozen=True)
class WidrowHoff(_Online):
    """w -= 2 rate (w·x - y) x on every document, with y = ±1.

    The rate is for documents of length 1, and shrinks for longer ones, which would diverge.
    """

    rate: float = 0.1
    ladders: ClassVar[Mapping[str, Ladder]] = {
        "rate": Ladder((0.01, 0.03, 0.1, 0.25), 0.1),
        "epochs": _EPOCHS,
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["rate"] = number("rate", self.rate, 1e-6, 0.5)

    def fit(self, problem: Problem) -> LinearModel:
        longest = problem.matrix.row_sums(power=2).max(initial=1)
        return self._run(problem, _WIDROW_HOFF, self.rate / longest)


@dataclass(frozen=True)
class Winnow(_Online):
    """Multiplies or divides the present terms' weights by 1 + rate on a mistake.

    The threshold is 1. Balanced Winnow keeps a second, negative weight for each term, and moves it
    the other way.
    """

    rate: float = 0.2
    balanced: bool = True
    needs_counts: ClassVar[bool] = True
    ladders: ClassVar[Mapping[str, Ladder]] = {
        "rate": Ladder((0.02, 0.05, 0.1, 0.2, 0.5), 0.1),
        "epochs": _EPOCHS._replace(start=10),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["rate"] = number("rate", self.rate, 1e-6, 10)
        vars(self)["balanced"] = flag("balanced", self.balanced)

    def fit(self, problem: Problem) -> LinearModel:
        # The usual document starts at the threshold (Dagan, Karov and Roth, 1997).
        start = 1 / max(float(problem.matrix.row_sums().mean()), 1e-6)
        rule = _BALANCED_WINNOW if self.balanced else _WINNOW
        return self._run(problem, rule, float(np.log1p(self.rate)), start)


@kernel
def _correct(
    starts: Array,
    ends: Array,
    columns: Array,
    values: Array,
    order: Array,
    rule: int,
    rate: float,
    epoch: int,
    epochs: int,
    signs: Array,
    weights: Array,
    negative: Array,
    history: Array,
) -> None:
    """One pass. `history` sums each change times the share of all steps that came before it."""
    lanes = lanes_in(weights)
    bias_place = weights.size - lanes
    for turn in range(len(order)):
        row = order[turn]
        sign = load(signs, row * lanes)
        margin = dot(weights, lanes, 0, columns, values, starts[row], ends[row], history)
        margin = margin + load(weights, bias_place)
        if rule == _WIDROW_HOFF:  # a heavy row takes no more than the step that fits it
            step = clip(2 * rate * magnitude(sign), 0, max(2 * rate, 0.5))
            step = step * (where_positive(sign, 1, -1) - margin)
        else:
            step = where_positive(sign * margin, 0, sign * rate)
        if not any_nonzero(step):
            continue
        before = (epoch + turn / len(order)) / epochs
        growth = exp(clip(step, -5, 5)) if rule >= _WINNOW else step
        for at in range(starts[row], ends[row] + (rule < _WINNOW)):
            is_bias = at == ends[row]
            place = bias_place if is_bias else columns[uint64(at)] * lanes
            old = load(weights, place)
            if rule < _WINNOW:
                new = old + (step if is_bias else step * values[uint64(at)])
            elif rule == _WINNOW:
                new = clip(old * growth, 1e-12, 1e6)
            else:
                against = load(negative, place)
                new = clip((old + against) * growth, 1e-12, 1e6)
                against = clip(against / growth, 1e-12, 1e6)
                store(negative, place, against)
                new = new - against
            store(weights, place, new)
            if len(history):
                store(history, place, load(history, place) + before * (new - old))
