"""A neural network with one hidden layer, trained a document at a time by AdaGrad."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sortal.base import limits, progress
from sortal.base.arrays import Array
from sortal.base.kernels import kernel, uint64
from sortal.base.options import number, whole_number
from sortal.learners.descent import shuffle
from sortal.learners.lanes import LANES, dot, load, store, total, where_positive, zeros
from sortal.learners.learner import Ladder, Learner, Problem
from sortal.learners.linear import LinearModel, weight_table
from sortal.learners.network import Network

_LEAST_STEPS = 4000  # a small corpus is passed over until the network has had this many
_NEGLIGIBLE_ERROR = 1e-4


@dataclass(frozen=True)
class Mlp(Learner):
    """Minimises the cross-entropy of a softmax, or with several labels a document, of sigmoids."""

    hidden: int = 128
    epochs: int = 5
    rate: float = 0.05
    linear: ClassVar[bool] = False
    tuned: ClassVar[Mapping[str, Any]] = {"ngrams": 1, "punctuation": False}
    ladders: ClassVar[Mapping[str, Ladder]] = {
        "rate": Ladder((0.01, 0.02, 0.05, 0.1, 0.2), 0.05),
        "epochs": Ladder((2, 3, 5, 8), 5),
    }

    def __post_init__(self) -> None:
        vars(self)["hidden"] = whole_number("hidden", self.hidden, 2, limits.HIDDEN_UNITS)
        vars(self)["epochs"] = whole_number("epochs", self.epochs, 1, limits.EPOCHS)
        vars(self)["rate"] = number("rate", self.rate, 1e-6, 10)

    def work(self, entries: int, documents: int, labels: int) -> float:
        return (entries + documents * labels) * self.hidden / LANES

    def fit(self, problem: Problem) -> Network:
        matrix, labels = problem.matrix, problem.labels
        units = -(-self.hidden // LANES) * LANES  # the spare ones have no outputs, and stay at 0
        random = np.random.default_rng(problem.seed)
        first = weight_table(matrix.width + 1, units, np.float32)  # the bias comes after the terms
        first[matrix.width, : self.hidden] = 0.1
        second = np.zeros((labels.width, units), np.float32)
        second[:, : self.hidden] = random.normal(0, self.hidden**-0.5, (labels.width, self.hidden))
        shares = (problem.label_weights() + 0.5) / (problem.row_weights.sum() + 1)
        bias = np.log(shares if problem.exclusive else shares / (1 - shares))
        energies = np.full(matrix.width + 1, 1e-8, np.float32), np.full(labels.width, 1e-8)
        size = np.sqrt(max(problem.matrix.row_sums(power=2).mean(), 1e-12))

        order = np.arange(matrix.height, dtype=np.int32)
        epochs = max(self.epochs, min(_LEAST_STEPS // matrix.height, 10 * self.epochs))
        with progress.step("Learning", epochs) as advance:
            for epoch in range(epochs):
                shuffle(order, problem.seed * epochs + epoch + 1)
                _train(
                    *matrix[:4], *labels[:3], problem.row_weights, problem.emphasis, order,
                    problem.exclusive, self.rate, 1 / size, first, second, bias, *energies,
                )  # fmt: skip
                advance(1)

        hidden = weight_table(matrix.width, self.hidden, np.float32)
        np.divide(
            first[: matrix.width, : self.hidden], np.float32(size), out=hidden[: matrix.width]
        )
        output = weight_table(self.hidden, labels.width, np.float32)
        output[: self.hidden] = second[:, : self.hidden].T
        hidden_bias = first[matrix.width, : self.hidden].astype(float)
        return Network(LinearModel(hidden, hidden_bias), LinearModel(output, bias))


@kernel
def _train(
    starts: Array,
    ends: Array,
    columns: Array,
    values: Array,
    label_starts: Array,
    label_ends: Array,
    label_columns: Array,
    row_weights: Array,
    emphasis: Array,
    order: Array,
    exclusive: bool,
    rate: float,
    scale: float,
    first: Array,
    second: Array,
    bias: Array,
    first_energy: Array,
    second_energy: Array,
) -> None:
    """One pass. Each term and each label has one step size, which its past gradients shrink."""
    labels, units = second.shape
    bias_row = len(first_energy) - 1
    active, blame = np.empty((1, units), np.float32), np.empty((1, units), np.float32)
    errors = np.empty(labels)
    for row in order:
        activity = zeros(first)
        for unit in range(0, units, LANES):
            sums = scale * dot(first, units, unit, columns, values, starts[row], ends[row])
            sums = sums + load(first, bias_row * units + unit)
            sums = where_positive(sums, sums, 0)
            activity = activity + sums * sums
            store(active, unit, sums)
            store(blame, unit, zeros(first))

        highest, normaliser = -np.inf, 0.0
        for label in range(labels):
            sums = zeros(first)
            for unit in range(0, units, LANES):
                sums = sums + load(active, unit) * load(second, label * units + unit)
            errors[label] = total(sums) + bias[label]
            highest = max(highest, errors[label])
        for label in range(labels):
            errors[label] = (
                np.exp(errors[label] - highest) if exclusive else 1 / (1 + np.exp(-errors[label]))
            )
            normaliser += errors[label]
        for label in range(labels):
            errors[label] *= row_weights[row] / (normaliser if exclusive else 1)
        for at in range(label_starts[row], label_ends[row]):
            label = label_columns[at]
            errors[label] = (errors[label] - row_weights[row]) * emphasis[label]

        mean_activity = (total(activity) + 1) / units
        for label in range(labels):
            error = errors[label]
            if abs(error) > _NEGLIGIBLE_ERROR:
                second_energy[label] += error * error * mean_activity
                step = rate * error / np.sqrt(second_energy[label] + 1e-2)
                bias[label] -= step
                for unit in range(0, units, LANES):
                    outputs = load(second, label * units + unit)
                    store(blame, unit, load(blame, unit) + error * outputs)
                    store(second, label * units + unit, outputs - step * load(active, unit))

        squares = zeros(first)
        for unit in range(0, units, LANES):
            sums = where_positive(load(active, unit), load(blame, unit), 0)
            squares = squares + sums * sums
            store(blame, unit, sums)
        mean_square = total(squares) / units
        for at in range(starts[row], ends[row] + 1 if mean_square else 0):
            term = columns[uint64(at)] if at < ends[row] else bias_row
            value = scale * values[uint64(at)] if at < ends[row] else 1.0
            first_energy[term] += value * value * mean_square
            step = rate * value / np.sqrt(first_energy[term] + 1e-4)
            for unit in range(0, units, LANES):
                place = term * units + unit
                store(first, place, load(first, place) - step * load(blame, unit))
