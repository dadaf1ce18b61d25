"""The linear support vector machine, one label against the rest."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import ClassVar

from sortal.base.arrays import Array
from sortal.base.options import number
from sortal.base.sparse import Rows
from sortal.learners.descent import HINGE
from sortal.learners.dual import fit_dual
from sortal.learners.learner import Ladder, Learner, Problem
from sortal.learners.linear import LinearModel


@dataclass(frozen=True)
class Svm(Learner):
    """Minimises |w|² / 2 + c Σ max(0, 1 - y w·x)²."""

    c: float = 1.0
    loss: ClassVar[int] = HINGE
    sure_margin: ClassVar[float] = 1  # beyond which a row pulls no more, or hardly
    streams: ClassVar[bool] = True
    shortlists: ClassVar[bool] = True
    takes_twins: ClassVar[bool] = True
    learns_more: ClassVar[bool] = True
    ladders: ClassVar[Mapping[str, Ladder]] = {
        "c": Ladder((0.03, 0.1, 0.25, 0.6, 1.5, 4.0, 10.0), 0.6)
    }

    def __post_init__(self) -> None:
        vars(self)["c"] = number("c", self.c, 1e-6, 1e6)

    def fit(self, problem: Problem) -> LinearModel:
        return fit_dual(problem, self.c, self.loss)

    def scales_for(
        self, problem: Problem, new_rows: int, tallies: Rows, sizes: Array
    ) -> Callable[[range, Array], Array | float]:
        """For an `Update`: the terms' squared scales, from some labels and their old tallies."""
        return lambda labels, old: 1.0
