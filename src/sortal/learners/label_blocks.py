"""Labels, each learned against the rest, in blocks that fill the lanes of one vector."""

from collections.abc import Callable

import numpy as np

from sortal.base import progress
from sortal.base.arrays import Array
from sortal.base.threads import even_slices, parallel_map
from sortal.learners.lanes import LANES, lane_zeros, lanes_for
from sortal.learners.learner import Problem


class LabelBlocks:
    def __init__(self, problem: Problem) -> None:
        self._problem = problem
        self.mirrored = problem.exclusive and problem.labels.width == 2  # one column serves both
        self.labels = range(self.mirrored, problem.labels.width)
        self.lanes = lanes_for(len(self.labels))

    def each(self, learn: Callable[[slice], None]) -> None:
        """Call `learn` on runs of `labels`, in parallel. The runs are the same on any machine."""

        def learn_and_count(block: slice) -> None:
            learn(block)
            advance(block.stop - block.start)

        with progress.step("Learning", len(self.labels)) as advance:
            blocks = even_slices(np.ones(len(self.labels)), -(-len(self.labels) // LANES))
            parallel_map(learn_and_count, blocks, self._problem.threads)

    def table(self, rows: int) -> Array:
        """Zeros, by [row, lane]."""
        return lane_zeros(rows, self.lanes)

    def signed_weights(self, block: slice, scale: float = 1) -> Array:
        """[row, lane]: each row's weight, negative where it lacks the label. Spare lanes are 0."""
        problem, labels = self._problem, self.labels[block]
        signed = self.table(problem.matrix.height)
        signed[:, : len(labels)] = (-scale * problem.row_weights).astype(np.float32)[:, None]
        rows, columns = problem.pairs_of(labels)
        signed[rows, columns] *= -problem.emphasis[columns + labels.start]
        return signed
