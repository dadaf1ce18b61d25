"""Labelled documents, checked and counted, and the one routine that gives out-of-fold margins."""

import logging
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from sortal.base import progress
from sortal.base.arrays import Array
from sortal.base.errors import InputError
from sortal.base.sparse import Rows
from sortal.base.threads import parallel_map
from sortal.classifier.recipe import Recipe
from sortal.corpus.documents import Documents, as_documents
from sortal.corpus.labels import Labels, as_labels
from sortal.index.index import CountedCorpus
from sortal.learners.learner import Problem
from sortal.measures.folds import assign_folds

FOLDS = 5

# Shorter texts ("Okay.", "Thank you!") recur in real use, so their copies need not share a fold.
_STOCK_PHRASE_CHARACTERS = 20
_ROWS_NAMED = 5
_ENOUGH_TO_SUSPECT_IDS = 10


class Labelled(NamedTuple):
    documents: Documents
    labels: Labels
    weights: Array


def labelled(
    texts: Any, labels: Any, weights: Any = None, fields: tuple[str, ...] | None = None
) -> Labelled:
    """Texts with their labels. Rows that lack either are skipped, and named in a warning."""
    documents, targets = as_documents(texts, fields), as_labels(labels)
    if len(documents) != len(targets):
        raise InputError(f"There are {len(documents):,} texts but {len(targets):,} labels.")
    row_weights = _row_weights(weights, len(documents))
    blank = documents.blank()
    unlabelled = (targets.matrix.lengths == 0) & (targets.form == "single") & ~blank
    for skipped, lack in ((blank, "text"), (unlabelled, "label")):
        if len(rows := np.flatnonzero(skipped)):
            listed = ", ".join(map(str, rows[:_ROWS_NAMED])) + ", ..." * (len(rows) > _ROWS_NAMED)
            logging.getLogger("sortal").warning(
                "Skipped %s without a %s, at position %s.", _documents(len(rows)), lack, listed
            )
    kept = np.flatnonzero(~blank & ~unlabelled & (row_weights > 0))
    if not len(kept):
        raise InputError("There is no document with both a text and a label.")
    if len(kept) == len(documents):
        return Labelled(documents, targets, row_weights)
    return Labelled(documents.take(kept), targets.take(kept), row_weights[kept])


def _documents(count: int) -> str:
    return f"{count:,} document{'s' * (count != 1)}"


def _row_weights(weights: Any, count: int) -> Array:
    if weights is None:
        return np.ones(count)
    try:
        values = np.asarray(weights, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"Row weights must be numbers ({error}).") from None
    if values.shape != (count,):
        raise InputError(f"There are {count:,} texts but {values.size:,} row weights.")
    if len(bad := np.flatnonzero(~((values >= 0) & (values <= 1e12)))):
        raise InputError(
            f"Row weights run from 0 to 1e12, but number {bad[0]} is {values[bad[0]]}."
        )
    return values


class TrainingSet:
    def __init__(self, data: Labelled, seed: int, threads: int | None) -> None:
        self.documents, self.labels, self.weights = data
        self.seed, self.threads = seed, threads
        self.multilabel = self.labels.form != "single"
        self.corpus = CountedCorpus(self.documents, threads)
        names = self.labels.names
        if not names:
            raise InputError("No document has a label.")
        if len(names) == 1 and self.labels.matrix.lengths.all():
            raise InputError(f"Every document has the label {names[0]!r}. At least two are needed.")
        if len(names) == len(self.documents) >= _ENOUGH_TO_SUSPECT_IDS and not self.multilabel:
            raise InputError(
                f"Each of the {len(names):,} documents has a label of its own, as if the labels "
                "were ids. Is this the right column? Name another with --label."
            )

    def problem(self, matrix: Rows, rows: Array | slice = slice(None)) -> Problem:
        labels, weights = self.labels.matrix.take(rows), self.weights[rows]
        return Problem(matrix, labels, not self.multilabel, weights, self.seed, self.threads)

    @cached_property
    def folds(self) -> Array:
        """Each document's fold. Copies of a text share one, so that no estimate is flattered."""
        groups = self.corpus.first_copies()
        short = np.flatnonzero(self.documents.sizes < _STOCK_PHRASE_CHARACTERS)
        groups[short] = -1 - short
        return assign_folds(self.labels.matrix, groups, FOLDS, self.seed)

    def out_of_fold(self, recipe: Recipe) -> tuple[Array, Array]:
        """Each document's margins, and if it has a known term, by a model without its fold."""
        for block in recipe.blocks:
            self.corpus.counts(block.terms)
        folds = self.folds
        margins = np.empty((len(folds), len(self.labels.names)))
        known = np.empty(len(folds), bool)

        def hold_out(fold: int) -> None:
            train, test = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
            seen, unseen = self.corpus.split(recipe.blocks, train, test)
            margins[test] = recipe.learner.fit(self.problem(seen, train)).margins(unseen)
            known[test] = unseen.lengths > 0
            advance(1)

        with progress.step("Cross-validating", folds.max() + 1) as advance:
            parallel_map(hold_out, range(folds.max() + 1), self.threads)
        return margins, known
