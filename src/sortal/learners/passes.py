"""Passes of dual coordinate descent for one block of labels, over rows in memory or in parts."""

from typing import Any, NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.sparse import Rows
from sortal.learners.descent import descend, shuffle
from sortal.learners.label_blocks import LabelBlocks
from sortal.learners.lanes import as_lanes
from sortal.learners.learner import Problem
from sortal.learners.spread import Spread

STEADY, FADING = (1.0, 1.0), (2.0, 0.0)  # the share of a step, at most 1, at a pass's start and end


class Goal(NamedTuple):
    block: slice
    c: float
    loss: int


class Duals(NamedTuple):
    """What the solver keeps for each row, by [row, lane]."""

    offsets: Array
    curvatures: Array  # each row's squared length, once its terms are scaled
    costs: Array
    coefficients: Array
    private_squares: Array
    order: Array

    @classmethod
    def opening(cls, problem: Problem, goal: Goal, factors: Array) -> "Duals":
        blocks, matrix = LabelBlocks(problem), problem.matrix
        curvatures = blocks.table(matrix.height)
        if not len(factors):
            curvatures += problem.row_squares[:, None]
        return cls(
            blocks.table(0),
            curvatures,
            blocks.signed_weights(goal.block, goal.c),
            blocks.table(matrix.height),
            np.zeros(matrix.height, np.float32),
            np.arange(matrix.height, dtype=np.int32),
        )

    def descend(
        self, matrix: Rows, loss: int, factors: Array, solution: Array, seed: int, pace: Any
    ) -> Array:
        """One pass, which moves the solution. Gives each lane's gain, and its objective."""
        measures = np.zeros((2, solution.shape[1]), np.float32)
        tables = (self.offsets, factors, *self[1:4], solution, measures)
        shuffle(self.order, seed)
        descend(*matrix[:4], self.order, self.private_squares, loss, *pace, *map(as_lanes, tables))
        return measures


class SpreadPasses:
    """CoCoA+ (Ma et al., 2015), which with one line of parts is the usual descent.

    Each of K lines goes through its own parts from the shared solution, under K times the cost.
    The mean of their solutions is then the sum of their rows' changes.
    """

    def __init__(self, problem: Spread, goal: Goal, factors: Array, solution: Array) -> None:
        self._problem, crew = problem, problem.crew
        self._lines = crew.lines(problem.parts)
        self._goal = goal._replace(c=goal.c * len(self._lines))
        self._factors, self._state = crew.put(factors), crew.put((solution, 0))
        self._duals: list[Any] = [None] * len(problem.parts)

    def __call__(self, seed: int, pace: tuple[float, float]) -> Array:
        problem, crew, ends = self._problem, self._problem.crew, []
        for line, own in enumerate(self._lines):
            state, paces = self._state, np.linspace(*pace, len(own) + 1).tolist()
            for turn, part in enumerate(np.random.default_rng(seed).permutation(own).tolist()):
                step = _Step(self._goal, seed, paces[turn : turn + 2], not turn, crew.is_local)
                given = state, self._factors, problem.pose, problem.parts[part], self._duals[part]
                both = crew.run(step.taken, *given, line=line)
                state, self._duals[part] = crew.item(both, 0), crew.aside(crew.item(both, 1))
            ends.append(state)
        self._state = crew.run(_mean, crew.joined(ends, _sum), len(ends), line=0)
        measures: Array = crew.get(crew.item(self._state, 1))
        return measures

    @property
    def solution(self) -> Array:
        crew = self._problem.crew
        solution: Array = crew.get(crew.item(self._state, 0))
        return solution


_State = tuple[Array, Any]  # the solution, and the measures of the pass so far


class _Step(NamedTuple):
    goal: Goal
    seed: int
    pace: list[float]
    is_first: bool
    in_place: bool

    def taken(
        self, state: _State, factors: Array, pose: Any, part: Any, duals: Duals | None
    ) -> tuple[_State, Duals]:
        (solution, before), problem = state, pose(part)
        duals = duals or Duals.opening(problem, self.goal, factors)
        if not self.in_place:
            solution = solution.copy()
            duals = duals._replace(coefficients=duals.coefficients.copy(), order=duals.order.copy())
        own = duals.descend(problem.matrix, self.goal.loss, factors, solution, self.seed, self.pace)
        return (solution, own if self.is_first else before + own), duals


def _sum(one: _State, other: _State) -> _State:
    return one[0] + other[0], one[1] + other[1]


def _mean(total: _State, lines: int) -> _State:
    return total if lines == 1 else (total[0] / np.float32(lines), total[1])
