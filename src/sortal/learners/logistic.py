"""Logistic regression, one label against the rest."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from sortal.learners.descent import LOGISTIC
from sortal.learners.learner import Ladder
from sortal.learners.svm import Svm


@dataclass(frozen=True)
class Logistic(Svm):
    """Minimises |w|² / 2 + c Σ log(1 + exp(-y w·x))."""

    loss: ClassVar[int] = LOGISTIC
    sure_margin: ClassVar[float] = 4
    ladders: ClassVar[Mapping[str, Ladder]] = {
        "c": Ladder((0.3, 1.0, 3.0, 10.0, 30.0, 100.0), 10.0)
    }
