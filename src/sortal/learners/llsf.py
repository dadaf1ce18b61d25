"""The linear least squares fit (Yang and Chute, 1994), in its stable form: ridge regression."""

from dataclasses import dataclass

from sortal.learners.descent import SQUARED
from sortal.learners.dual import fit_dual
from sortal.learners.learner import Problem
from sortal.learners.linear import LinearModel
from sortal.learners.svm import Svm


@dataclass(frozen=True)
class Llsf(Svm):
    """Minimises |w|² / 2 + c Σ (y - w·x)², with y = ±1."""

    def fit(self, problem: Problem) -> LinearModel:
        return fit_dual(problem, self.c, SQUARED)
