"""k nearest neighbours. Learning is only indexing; `neighbours` does the rest."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass
from typing import Any, ClassVar

import numpy as np

from sortal.base.options import number, one_of, whole_number
from sortal.learners.learner import Ladder, Learner, Problem
from sortal.learners.neighbours import METRICS, MOST_NEIGHBOURS, VOTES, Neighbours, prepared


@dataclass(frozen=True)
class Knn(Learner):
    """A neighbour's vote is 1, or its similarity to the `power`, and counts for each of its labels."""

    k: int = 20
    metric: str = "cosine"
    vote: str = "similarity"
    power: float = 1.0
    linear: ClassVar[bool] = False
    leaves_one_out: ClassVar[bool] = True
    tuned: ClassVar[Mapping[str, Any]] = {"punctuation": False}
    ladders: ClassVar[Mapping[str, Ladder]] = {
        "k": Ladder((1, 3, 5, 10, 20, 40, 80, 160, 320), 40),
        "power": Ladder((1.0, 2.0, 3.0, 5.0, 8.0), 3.0),
    }

    def __post_init__(self) -> None:
        vars(self)["k"] = whole_number("k", self.k, 1, MOST_NEIGHBOURS)
        vars(self)["power"] = number("power", self.power, 0, 20)
        one_of("metric", self.metric, METRICS)
        one_of("vote", self.vote, VOTES)

    def unused_options(self) -> set[str]:
        return {"power"} if self.vote == "majority" else set()

    def work(self, entries: int, documents: int, labels: int) -> float:
        return entries * documents / 1000

    def fit(self, problem: Problem) -> Neighbours:
        matrix = prepared(problem.matrix, self.metric)
        _, labels = problem.pairs
        votes = problem.labels.packed()._replace(values=problem.emphasis[labels].astype(np.float32))
        weights = problem.row_weights.astype(np.float32)
        return Neighbours(matrix.transposed(), votes, weights, **asdict(self))
