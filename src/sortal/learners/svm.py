"""The linear support vector machine, one label against the rest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from sortal.base.options import number
from sortal.learners.dual import fit_dual
from sortal.learners.learner import Ladder, Learner, Problem
from sortal.learners.linear import LinearModel


@dataclass(frozen=True)
class Svm(Learner):
    """Minimises |w|² / 2 + c Σ max(0, 1 - y w·x)²."""

    c: float = 1.0
    ladders: ClassVar[Mapping[str, Ladder]] = {
        "c": Ladder((0.03, 0.1, 0.25, 0.6, 1.5, 4.0, 10.0), 0.6)
    }

    def __post_init__(self) -> None:
        vars(self)["c"] = number("c", self.c, 1e-6, 1e6)

    def fit(self, problem: Problem) -> LinearModel:
        return fit_dual(problem, self.c)
