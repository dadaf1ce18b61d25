"""The one routine that gives out-of-fold margins, which tuning, calibration and estimates read."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sortal.base import progress
from sortal.base.arrays import Array
from sortal.base.sparse import Rows
from sortal.base.threads import parallel_map
from sortal.classifier.recipe import Recipe
from sortal.classifier.training_set import FOLDS, Split, TrainingSet
from sortal.decide.decider import SURE, UNKNOWN
from sortal.decide.policy import HeldOut
from sortal.index.evidence import has_evidence
from sortal.learners.learner import Problem
from sortal.learners.neighbours import Neighbours


class _Fold(NamedTuple):
    problem: Problem
    unseen: Rows
    evident: Array


class CrossValidation:
    def __init__(
        self, training: TrainingSet, splits: Sequence[Split], comparing: bool = False
    ) -> None:
        """When `comparing` recipes, learners may stop early, and the last features are kept."""
        self._training, self._splits, self._comparing = training, splits, comparing
        self._kept: dict[object, dict[int, _Fold]] = {}
        self.rows = np.concatenate([split.test for split in splits])
        self._truth = training.labels.matrix.take(self.rows).to_mask()

    def run(self, recipe: Recipe) -> HeldOut:
        """Each of `rows`, scored by a model that saw nothing of its fold."""
        training = self._training
        merged = training.merges_twins(recipe)
        points = training.corpus.evidence(recipe.blocks, merged)
        # The wrapper's choice of terms depends on the learner too.
        key = (
            recipe.blocks,
            merged,
            recipe.reduction,
            recipe.reduction.select == "wrapper" and recipe.learner,
        )
        kept = self._kept.get(key, {})
        self._kept = {key: kept}

        def prepare(split: Split) -> _Fold:
            pose = training.prepare_merged if merged else training.prepare
            features, problem = pose(recipe, split.train)
            unseen = features.matrix(split.test)
            evident = has_evidence(unseen, features.by_column(points))
            tested = np.isin(split.train, split.test) if recipe.leaves_one_out else None
            return _Fold(replace(problem, rough=self._comparing, tested=tested), unseen, evident)

        def hold_out(number: int) -> tuple[Array, Array]:
            fold = kept.get(number) or prepare(self._splits[number])
            if self._comparing:
                kept[number] = fold
            scorer = recipe.learner.fit(fold.problem)
            if isinstance(scorer, Neighbours):  # whose training rows may include those tested
                train, test = self._splits[number]
                margins = scorer.margins(
                    fold.unseen, (training.corpus.groups[test], training.corpus.groups[train])
                )
            else:
                margins = scorer.margins(fold.unseen)
            if recipe.meaning:
                margins += self._meaning(recipe, number)
            advance(1)
            return margins, fold.evident | bool(recipe.meaning)

        with progress.step("Cross-validating", len(self._splits)) as advance:
            pieces = parallel_map(hold_out, range(len(self._splits)), training.threads)
        margins, evident = map(np.concatenate, zip(*pieces, strict=True))
        unsure = np.where(evident, SURE, UNKNOWN)
        return HeldOut(
            margins,
            unsure,
            self._truth,
            training.weights[self.rows],
            training.class_weights(self._truth),
        )

    def meaning_alone(self, recipe: Recipe) -> Array:
        """What the embedding adds to the margins of `run`."""
        folds = range(len(self._splits))
        own = parallel_map(lambda fold: self._meaning(recipe, fold), folds, self._training.threads)
        return np.concatenate(own)

    def _meaning(self, recipe: Recipe, fold: int) -> Array:
        train, test = self._splits[fold]
        meaning = self._training.meaning(recipe, train, self._comparing)
        assert meaning
        return meaning.margins(self._training.corpus.vectors(meaning.encoder)[test])


def each_held_out(training: TrainingSet, recipe: Recipe) -> HeldOut:
    """Every document, in order."""
    rows = np.arange(len(training.documents))
    folds = CrossValidation(training, training.splits(recipe, rows, FOLDS, deal=1))
    return folds.run(recipe).take(np.argsort(folds.rows))
