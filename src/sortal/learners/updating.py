"""The least change of a linear model's weights that fits some new rows."""

from dataclasses import dataclass, replace

import numpy as np

from sortal.base.arrays import Array
from sortal.base.sparse import Rows
from sortal.learners.dual import fit_dual
from sortal.learners.learner import Problem
from sortal.learners.linear import LinearModel
from sortal.learners.svm import Svm

_PASSES = 6
_STIFFNESS = 1.5  # a weight yields less, by this times the root of the documents behind it
_DENSE_YIELD = 10.0
_NARROWING = 0.5


@dataclass(frozen=True)
class Update:
    learner: Svm
    problem: Problem  # the new rows, and then stand-ins for the old
    vectors: Array  # each row's dense features, if there are any
    new_rows: int
    tallies: Rows  # [term, label]: the old documents that have both
    sizes: Array  # each label's old documents
    narrowly: bool  # move the rarer terms more, so that few other documents are affected

    def solve(self, margins: Array, presses: int = 0) -> tuple[LinearModel, LinearModel]:
        """The changes for the terms and the dense features. Each press asks more of new rows."""
        problem, terms, new = self.problem, self.problem.matrix.width, slice(self.new_rows)
        signs = np.where(problem.labels.to_mask(), 1, -1)
        if problem.exclusive and len(self.sizes) == 2:  # the solver works on the second's lead
            margins = 2 * margins
        # A stand-in is no real document, so it may keep a poor margin. It only resists a worse one.
        held = signs * np.maximum(signs * margins, self.learner.sure_margin)
        offsets = np.where(self.sizes > 0, held, margins)
        offsets[new] = margins[new] - signs[new] * self.learner.sure_margin * presses / 4
        weights = problem.row_weights.copy()
        weights[new] *= 3**presses
        # A bias moves every document, so it must hardly yield. The solver has no scale for it, so
        # the terms' scales are raised and the cost is lowered instead.
        rigidity = 1.0 + self.sizes.sum()
        scales = self.learner.scales_for(problem, self.new_rows, self.tallies, self.sizes)

        spread = (1 + self.tallies.row_sums()[:, None]) ** -_NARROWING if self.narrowly else 1

        def scaling(labels: range, factors: Array) -> None:
            old = self.tallies.to_dense(labels)
            factors[:terms, : len(labels)] = (
                spread * scales(labels, old) / (1 + _STIFFNESS * np.sqrt(old))
            )
            behind = self.sizes[labels.start : labels.stop]
            factors[terms:, : len(labels)] = _DENSE_YIELD / (1 + _STIFFNESS * np.sqrt(behind))
            factors *= np.float32(rigidity)

        matrix = problem.matrix.beside(Rows.of_dense(self.vectors))
        joined = replace(problem, matrix=matrix, row_weights=weights)
        change = fit_dual(
            joined, self.learner.c / rigidity, self.learner.loss, scaling, offsets, _PASSES
        )
        dense = change.take(np.arange(terms, matrix.width))
        return change.take(np.arange(terms)), replace(dense, bias=0 * dense.bias)
