"""Training documents: checked, weighted, counted once, and divided into folds."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from sortal.base import limits
from sortal.base.arrays import Array
from sortal.base.caching import cached_property
from sortal.base.errors import InputError
from sortal.base.options import thread_option
from sortal.base.sparse import Rows, renumbering
from sortal.classifier.labelled import Labelled
from sortal.classifier.meaning import Meaning
from sortal.classifier.memory import receipts, tallied
from sortal.classifier.pruning import worthiest_terms
from sortal.classifier.recipe import Recipe
from sortal.classifier.reducing import projection_for, selected
from sortal.classifier.roll import entries
from sortal.corpus.labels import Label, Labels, number_of
from sortal.index.counted import ALL, CountedCorpus, Features
from sortal.learners.learner import Problem
from sortal.measures.folds import assign_folds, hold_out
from sortal.reduce.filters import Presence
from sortal.reduce.reduction import Reduction

FOLDS = 5

_ENOUGH_TO_SUSPECT_IDS = 10
_WORTH_THREADS = 25_000  # characters
_LSI_EFFORT, _WRAPPER_EFFORT = 4, 8


class Split(NamedTuple):
    train: Array
    test: Array


class Whole(NamedTuple):
    """All the training documents, of which a training set may hold only a sample."""

    documents: int
    characters: int
    weight: float
    label_counts: Array
    label_weights: Array

    @classmethod
    def of(cls, data: Labelled) -> "Whole":
        (rows, labels), weights = data.labels.matrix.coordinates(), data.weights
        sums = (np.bincount(labels, own, len(data.labels.names)) for own in (None, weights[rows]))
        return cls(len(weights), int(data.documents.sizes.sum()), float(weights.sum()), *sums)

    def check(self, labels: Labels) -> None:
        names = labels.names
        if self.documents > limits.TRAINING_DOCUMENTS:
            raise InputError(
                f"Training takes up to {limits.TRAINING_DOCUMENTS:,} documents. Take a sample."
            )
        if not names:
            raise InputError("No document has a label.")
        if len(names) == 1 and self.label_counts[0] == self.documents:
            raise InputError(f"Every document has the label {names[0]!r}. At least two are needed.")
        if len(names) == self.documents >= _ENOUGH_TO_SUSPECT_IDS and labels.form == "single":
            raise InputError(
                f"Each of the {len(names):,} documents has a label of its own, as if the labels "
                "were ids. Is this the right column? Name another with --label."
            )


def class_weights(option: Any, names: list[Label], priors: Array, multilabel: bool) -> Array:
    if option == "balanced":
        balanced: Array = (
            (1 - priors).clip(priors.min()) if multilabel else 1 / len(names)
        ) / priors
        return balanced
    weights = np.ones(len(names))
    for label, weight in (option or {}).items():
        weights[number_of(label, names)] = weight
    return weights


class TrainingSet:
    is_spread = False  # over parts, of which it holds a sample

    def __init__(
        self,
        data: Labelled,
        options: Mapping[str, Any],
        corpus: CountedCorpus | None = None,
        whole: Whole | None = None,
    ) -> None:
        """Given the `corpus` of a fold, the data has been checked as a whole."""
        self.documents, self.labels, weights, self.ids, groups, self.times = data
        self.grouped = groups is not None
        self.seed, self.threads = int(options["seed"]), thread_option(options["threads"])
        self.multilabel = self.labels.form != "single"
        self.whole = whole or Whole.of(data)
        self.has_all_terms = len(weights) == self.whole.documents
        if corpus is None:
            self.whole.check(self.labels)
        self.corpus = corpus or CountedCorpus(self.documents, self.threads, groups)
        if self.whole.characters < _WORTH_THREADS and not options["embed"]:
            self.threads = 1  # its folds are mostly Python, so threads would wait for each other
        # Tuning tries values of c that suit rows of weight 1.
        self.weight_unit = self.whole.weight / self.whole.documents if options["tune"] else 1.0
        self.weights = weights / self.weight_unit
        by_label = class_weights(
            options["class_weight"], self.labels.names, self.priors, self.multilabel
        )
        # A document with several labels has no one class weight, so each label applies its own.
        self._emphasis = by_label if self.multilabel else np.ones_like(by_label)
        self.label_weights = np.ones_like(by_label) if self.multilabel else by_label
        self._learning_weights = self.weights
        if options["class_weight"] is not None and not self.multilabel:
            self._learning_weights = self.weights * by_label[self.labels.matrix.coordinates()[1]]

    def class_weights(self, truth: Array) -> Array:
        """For each row of a [document, label] mask, its label's weight."""
        return np.where(truth.any(axis=1), self.label_weights[truth.argmax(axis=1)], 1)

    @cached_property
    def priors(self) -> Array:
        """Each label's weighted share of the documents, never quite 0."""
        least = self.weights.min() * self.weight_unit / 2
        priors: Array = self.whole.label_weights.clip(least) / self.whole.weight
        return priors

    def splits(self, recipe: Recipe, rows: Array, folds: int, deal: int) -> list[Split]:
        """Cross-validation over `rows`. Each `deal` is another division into folds.

        Where the recipe leaves one out, every fold trains on all the rows.
        """
        numbers = assign_folds(
            self.labels.matrix.take(rows), self.corpus.groups[rows], folds, [self.seed, deal]
        )
        return [
            Split(rows if recipe.leaves_one_out else rows[numbers != fold], rows[numbers == fold])
            for fold in np.unique(numbers)
        ]

    def holding_out(self, share: float) -> Split:
        """That share of each label's documents, and the rest."""
        rows = np.arange(len(self.documents))
        held = hold_out(self.labels.matrix, self.corpus.groups, share, [self.seed, 1])
        return Split(rows[~held], rows[held])

    def latest(self, share: float) -> Split:
        """The groups that began last, and what came before them. A blank time is an early one."""
        assert self.times is not None
        times, groups = np.nan_to_num(self.times, nan=-np.inf), self.corpus.groups
        beginnings = np.full(len(groups), np.inf)
        np.fmin.at(beginnings, groups, self.times)
        begun = np.where(np.isinf(beginnings), -np.inf, beginnings)[groups]
        cuts, counts = np.unique(begun, return_counts=True)
        later = np.cumsum(counts[::-1])[::-1] / len(groups)
        cut = cuts[1:][abs(later[1:] - share).argmin()] if len(cuts) > 1 else np.inf
        return Split(np.flatnonzero(times < cut), np.flatnonzero(begun >= cut))

    def work(self, recipe: Recipe) -> float:
        """What one fit on all the documents costs."""
        entries = sum(block.matrix.lengths.sum() for block in self.corpus.counts(recipe.blocks))
        entries = max(entries, len(self.documents) * (recipe.reduction.lsi or 0) * _LSI_EFFORT)
        work = recipe.learner.main.work(int(entries), len(self.documents), len(self.labels.names))
        return work * (_WRAPPER_EFFORT if recipe.reduction.select == "wrapper" else 1)

    def problem(self, matrix: Rows, rows: Array | slice = ALL) -> Problem:
        labels, weights = self.labels.matrix.take(rows), self._learning_weights[rows]
        exclusive = not self.multilabel
        return Problem(matrix, labels, exclusive, weights, self._emphasis, self.seed, self.threads)

    def meaning(
        self, recipe: Recipe, rows: Array | slice = ALL, rough: bool = False
    ) -> Meaning | None:
        if not (own := recipe.meaning):
            return None
        from sortal.learners.dense import fit_dense

        problem = replace(self.problem(self.labels.matrix.take(rows), rows), rough=rough)
        scorer = fit_dense(self.corpus.vectors(own.encoder)[rows], problem, own.c)
        return Meaning(own.encoder, scorer.times(own.share), own)

    def features(self, recipe: Recipe, rows: Any = ALL) -> Features:
        return self.corpus.features(recipe.blocks, rows)

    def frequencies(self, recipe: Recipe) -> Array:
        """The documents with each term that was counted."""
        return np.concatenate(
            [own.frequencies for own in self.corpus.features(recipe.blocks).weighers]
        )

    def posed(self, features: Features, rows: Any = ALL, last: bool = False) -> Problem:
        return self.problem(features.matrix(rows, last), rows)

    def presence(self, problem: Problem) -> Presence:
        return Presence.of(problem.matrix, problem.labels)

    def prepare(
        self, recipe: Recipe, rows: Any = ALL, last: bool = False
    ) -> tuple[Features, Problem]:
        """What there is to learn from `rows` alone. The `last` call may use up the counts."""
        pose = partial(self.posed, rows=rows)
        features, term_sets = selected(
            recipe,
            self.features(recipe, rows),
            rows,
            pose,
            lambda: self.corpus.groups[rows],
            self.presence,
        )
        if recipe.term_bytes is not None:
            features = features.keeping(worthiest_terms(recipe, features, pose(features)))
        problem = self.posed(features, rows, last)
        return features, replace(
            problem, term_sets=term_sets, projection=projection_for(recipe, problem)
        )

    def merges_twins(self, recipe: Recipe) -> bool:
        learner, is_whole = recipe.learner.main, recipe.reduction == Reduction()
        is_dense = not learner.is_sparse(len(self.labels.names))
        return learner.takes_twins and is_dense and is_whole and recipe.term_bytes is None

    def prepare_merged(self, recipe: Recipe, rows: Array | slice) -> tuple[Features, Problem]:
        """A smaller problem than `prepare` gives, with the same margins."""
        features = self.corpus.features(recipe.blocks, rows, merged=True)
        sizes = features.by_column([own.sizes for own in features.twins])
        return features, replace(self.posed(features, rows), twins=sizes)

    def tallies(self, features: Features, last: bool) -> Rows:
        return tallied(features.matrix(spent=last), self.labels.matrix)

    def roll(self, recipe: Recipe) -> Array:
        return entries(self.corpus.counts_of(recipe.blocks[0].terms), self.labels)

    def receipts(self, recipe: Recipe) -> Array | None:
        return np.sort(receipts(self.corpus.counts(recipe.blocks), self.labels, self.weights))

    def of_some_labels(self, count: int, options: Mapping[str, Any]) -> "TrainingSet":
        """The documents of a few, drawn by their sizes, by which to tune for all."""
        names, (rows, labels) = self.labels.names, self.labels.matrix.coordinates()
        sizes = np.bincount(labels, minlength=len(names)).clip(1e-9)
        waits = np.random.default_rng(self.seed).exponential(1 / sizes)
        chosen = np.isin(np.arange(len(names)), waits.argsort()[:count])
        own = Labels(
            [name for name, kept in zip(names, chosen, strict=True) if kept],
            self.labels.matrix.project(renumbering(chosen), count),
            self.labels.form,
        )
        data = Labelled(self.documents, own, self.weights, self.ids, self.corpus.groups)
        data = data.take(np.unique(rows[chosen[labels]]))
        whole = Whole.of(data)._replace(characters=self.whole.characters)
        corpus = CountedCorpus(data.documents, self.threads, data.groups)
        return TrainingSet(data, {**options, "class_weight": None}, corpus, whole)
