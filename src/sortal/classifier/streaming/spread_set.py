"""A training set whose documents lie in parts. What it holds itself is a sample, for tuning."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.sparse import Rows
from sortal.classifier.labelled import Labelled
from sortal.classifier.memory import tallied
from sortal.classifier.recipe import Recipe
from sortal.classifier.streaming.parts import Census, Part
from sortal.classifier.training_set import TrainingSet, Whole
from sortal.cluster.crew import Crew, Held
from sortal.index.counted import ALL, CountedCorpus, Features
from sortal.index.counting import Counts
from sortal.index.weighting import Weigher, weigh
from sortal.learners.learner import Problem
from sortal.learners.spread import Spread
from sortal.reduce.filters import Presence


class Fold(NamedTuple):
    """Rows whose luck is from `low` to `high` are held out, and those up to `tested` are tried.

    With a `time`, only earlier rows are learned, and only later ones tried.
    """

    low: float = 0
    high: float = 0
    tested: float = 0
    time: float | None = None

    def train(self, part: Part) -> Array:
        rows = (part.luck < self.low) | (part.luck >= self.high)
        return np.flatnonzero(rows if self.time is None else rows & (part.times < self.time))

    def test(self, part: Part) -> Array:
        rows = (self.low <= part.luck) & (part.luck < self.tested)
        return np.flatnonzero(rows if self.time is None else rows & (part.times >= self.time))


@dataclass(frozen=True)
class Pose:
    """From a part to the problem of a fold's training rows."""

    weighers: Sequence[Weigher]
    fold: Fold
    empty: Problem
    label_weights: Array  # by which a row's weight is multiplied, if it has one label
    weight_unit: float
    spent: bool

    def matrix(self, part: Part, rows: Array) -> Rows:
        counts = [own.take(rows) for own in part.counts]
        return weigh(self.weighers, counts, self.empty.threads, self.spent)

    def __call__(self, part: Part) -> Problem:
        labels = part.labels.take(rows := self.fold.train(part))
        weights = part.weights[rows] / self.weight_unit
        if self.empty.exclusive:
            weights *= self.label_weights[labels.coordinates()[1]]
        return replace(
            self.empty, matrix=self.matrix(part, rows), labels=labels, row_weights=weights
        )


class SpreadSet(TrainingSet):
    """ALL and a `Fold` mean rows of the parts. Other rows are the sample's."""

    is_spread = True

    def __init__(self, sample: Labelled, options: Mapping[str, Any], whole: Whole) -> None:
        super().__init__(sample, options, whole=whole)
        self.is_all_here = len(sample.labels) == whole.documents
        self.parts: list[Held] = []

    def spread_over(
        self, crew: Crew, parts: list[Held], census: Census, hashes: list[Array], threads: int
    ) -> None:
        """Once tuning has said what to count. `threads` may each hold a part."""
        self.crew, self.parts, self.census, self._hashes = crew, parts, census, hashes
        self._side_by_side, self.has_all_terms = threads, census.is_whole

    def forget_counts(self) -> None:
        if not self.is_all_here:
            self.corpus = CountedCorpus(self.documents, self.threads)

    def frequencies(self, recipe: Recipe) -> Array:
        """The sample's, until the parts are counted."""
        if not self.parts:
            return super().frequencies(recipe)
        return np.concatenate(self.census.frequencies)

    def features(self, recipe: Recipe, rows: Any = ALL) -> Features:
        if isinstance(rows, np.ndarray):
            return super().features(recipe, rows)
        sizes = list(map(len, self.census.vocabularies))
        fold = Fold() if rows is ALL else rows
        sums = self._spread(0, self.crew.put(_as_it_is)).summed(partial(_frequencies, fold))
        *by_block, lengths, (documents,) = np.split(sums, np.cumsum([*sizes, len(sizes)]))
        weighers = [
            Weigher(
                block.weighting,
                frequencies.astype(np.int32),
                int(documents),
                float(length / max(documents, 1)) * (block.weighting.tf == "bm25"),
            )
            for block, frequencies, length in zip(recipe.blocks, by_block, lengths, strict=True)
        ]
        counts = [Counts(_no_rows(len(own)), own) for own in self.census.vocabularies]
        return Features(recipe.blocks, counts, weighers, self.threads)

    def pose_for(self, features: Features, fold: Fold) -> Pose:
        empty = replace(self.problem(_no_rows(0), slice(0)), threads=self.crew.line_threads)
        local = self.crew.is_local
        return Pose(features.weighers, fold, empty, self.label_weights, self.weight_unit, local)

    def posed(self, features: Features, rows: Any = ALL, last: bool = False) -> Problem:
        if isinstance(rows, np.ndarray):
            return super().posed(features, rows, last)
        pose = self.pose_for(features, Fold() if rows is ALL else rows)
        return self._spread(sum(own.width for own in features.weighers), self.crew.put(pose))

    def _spread(self, terms: int, pose: Held) -> Spread:
        empty = self.problem(_no_rows(terms), slice(0))
        own: dict[str, Any] = vars(empty) | {"threads": self._side_by_side}
        return Spread(**own, crew=self.crew, parts=self.parts, pose=pose)

    def presence(self, problem: Problem) -> Presence:
        if not isinstance(problem, Spread):
            return super().presence(problem)
        by_label = problem.summed(_tallies).T.tocsr()
        return Presence(
            problem.summed(_column_counts),
            problem.label_sums[0, :-1],
            int(problem.label_sums[0, -1]),
            lambda: (row.toarray().ravel() for row in by_label),
        )

    def tallies(self, features: Features, last: bool) -> Rows:
        return Rows.of_scipy(self.posed(features).summed(_tallies))

    def roll(self, recipe: Recipe) -> Array:
        return self._hashes[0]

    def receipts(self, recipe: Recipe) -> Array | None:
        return self._hashes[1] if self.census.is_whole and len(self._hashes[1]) else None


def _no_rows(width: int) -> Rows:
    return Rows.of_ones(np.empty(0, np.int64), np.empty(0), width)


def _as_it_is(part: Part) -> Part:
    return part


def _frequencies(fold: Fold, part: Any) -> Array:
    """Each term's documents, then each block's tokens, then all the documents."""
    counts = [own.take(fold.train(part)) for own in part.counts]
    tokens = [own.row_sums().sum() for own in counts]
    return np.concatenate([*(own.column_counts() for own in counts), tokens, [counts[0].height]])


def _column_counts(problem: Problem) -> Array:
    return problem.matrix.column_counts()


def _tallies(problem: Problem) -> Any:
    return tallied(problem.matrix, problem.labels).to_scipy()
