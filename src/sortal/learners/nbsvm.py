"""An SVM on terms scaled by their naive Bayes log-count ratios (Wang and Manning, 2012)."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from sortal.base.arrays import Array
from sortal.base.kernels import kernel
from sortal.base.options import number
from sortal.base.sparse import Rows
from sortal.learners.dual import fit_dual
from sortal.learners.learner import Ladder, Problem
from sortal.learners.linear import LinearModel
from sortal.learners.svm import Svm

_BATCH = 4096  # terms whose ratios are worked out together, within the processor's cache


@dataclass(frozen=True)
class NbSvm(Svm):
    """For each label a term is scaled by |log P(term | label) / P(term | rest)| ** ratio_power.

    The smoothing, 2 alpha, is divided between a label and the rest by their sizes: in equal parts
    it would make every rare term look like evidence for every rare label. The scaled rows keep
    their mean squared length, so that c means what it does for the plain SVM.
    """

    alpha: float = 1.0
    ratio_power: float = 1.0
    needs_counts: ClassVar[bool] = True
    ladders: ClassVar[Mapping[str, Ladder]] = {
        **Svm.ladders,
        "ratio_power": Ladder((0.0, 0.25, 0.5, 1.0), 0.5),
        "alpha": Ladder((0.25, 1.0, 4.0, 16.0), 1.0),
    }

    def __post_init__(self) -> None:
        super().__post_init__()
        vars(self)["alpha"] = number("alpha", self.alpha, 1e-6, 1e6)
        vars(self)["ratio_power"] = number("ratio_power", self.ratio_power, 0, 2)

    def fit(self, problem: Problem) -> LinearModel:
        if not self.ratio_power or not problem.matrix.width:
            return super().fit(problem)
        totals, energies = problem.term_totals[::2].astype(np.float32)
        sizes = problem.label_sums[2]

        def scaling(block: range, factors: Array) -> None:
            own = np.ones(factors.shape[1])
            own[: len(block)] = sizes[block]
            problem.term_sums(block, factors, power=0)
            self._to_factors(factors, totals, energies, (own + 1) / (sizes[-1] + 2))

        return fit_dual(problem, self.c, scaling=scaling)

    def scales_for(
        self, problem: Problem, new_rows: int, tallies: Rows, sizes: Array
    ) -> Callable[[range, Array], Array | float]:
        new = problem.take(np.arange(new_rows))
        totals = (new.term_totals[0] + tallies.row_sums()[:, None]).astype(np.float32)
        energies = problem.term_totals[2].astype(np.float32)
        documents = sizes + new.label_weights()
        shares = (documents + 1) / (max(documents.sum(), documents.max() + 1) + 2)

        def scales(labels: range, old: Array) -> Array:
            counts = new.term_sums(labels, old.copy(), power=0)
            self._to_factors(counts, totals, energies, shares[labels.start : labels.stop])
            return counts

        return scales

    def _to_factors(self, counts: Array, totals: Array, energies: Array, shares: Array) -> None:
        """Overwrite counts[term, lane] with the squared scales."""
        own, rest = (2 * self.alpha * np.array([shares, 1 - shares])).astype(np.float32)
        energy = np.zeros(len(shares))
        for start in range(0, len(counts), _BATCH):
            terms = slice(start, start + _BATCH)
            _to_ratios(batch := counts[terms], totals[terms].ravel(), own, rest)
            np.abs(np.log(batch, out=batch), out=batch)  # in NumPy, for its vector instructions
            if self.ratio_power != 0.5:
                batch **= 2 * self.ratio_power
            energy += _weighted_sums(batch, energies[terms].ravel())
        _scale(
            counts, (energies.sum() / energy.clip(1e-9 * energies.sum() + 1e-30)).astype(np.float32)
        )


# NumPy would start a loop of its own for each row of sixteen.


@kernel
def _to_ratios(counts: Array, totals: Array, own: Array, rest: Array) -> None:
    odds = rest / own
    for term in range(len(counts)):
        for lane in range(len(own)):
            count = counts[term, lane]
            others = max(totals[term] - count, np.float32(0)) + rest[lane]
            counts[term, lane] = (count + own[lane]) * odds[lane] / others


@kernel
def _weighted_sums(values: Array, weights: Array) -> Array:
    sums = np.zeros(values.shape[1], np.float32)
    for term in range(len(values)):
        for lane in range(len(sums)):
            sums[lane] += weights[term] * values[term, lane]
    return sums


@kernel
def _scale(values: Array, factors: Array) -> None:
    for term in range(len(values)):
        for lane in range(len(factors)):
            values[term, lane] *= factors[lane]
