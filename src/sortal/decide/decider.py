"""From margins to probabilities, labels and "unsure"."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.sparse import Rows
from sortal.measures.report import Answers

# Why a result is unsure, by the codes in `Decisions.unsure`.
REASONS = (None, "empty text", "no known term")
SURE, EMPTY, UNKNOWN = range(len(REASONS))


class Decisions(NamedTuple):
    probabilities: Array  # [document, label]
    best: Array
    assigned: Array  # [document, label]; nothing for an unsure document
    thresholds: Array  # broadcasts against `probabilities`
    unsure: Array

    def label_lists(self, names: Array) -> list[list[Any]]:
        """Each document's assigned labels, best first."""
        rows, labels = np.nonzero(self.assigned)
        best_first = np.lexsort((-self.probabilities[rows, labels], rows))
        listed = names[labels[best_first]].tolist()
        bounds = np.searchsorted(rows, np.arange(len(self.best) + 1)).tolist()
        return [listed[start:end] for start, end in pairwise(bounds)]


@dataclass(frozen=True)
class Decider:
    multilabel: bool

    def probabilities(self, margins: Array) -> Array:
        if self.multilabel:
            chances: Array = np.exp(-np.logaddexp(0, -margins))
        else:
            chances = np.exp(margins - margins.max(axis=1, keepdims=True))
            chances /= chances.sum(axis=1, keepdims=True)
        return chances

    def decide(self, margins: Array, unsure: Array) -> Decisions:
        """`unsure` says which documents gave no evidence."""
        probabilities = self.probabilities(margins)
        best = probabilities.argmax(axis=1)
        if self.multilabel:
            thresholds = np.full(margins.shape[1], 0.5)
            assigned = probabilities > thresholds
        else:
            # Halfway between the two best, so that here too only an assigned label is above it.
            thresholds = np.partition(probabilities, -2)[:, -2:].mean(axis=1, keepdims=True)
            assigned = best[:, None] == np.arange(margins.shape[1])
        assigned[unsure != SURE] = False
        return Decisions(probabilities, best, assigned, thresholds, unsure)

    def answers(self, decisions: Decisions) -> Answers:
        """The decisions as measured: with one label each, the best counts even if unsure."""
        count, width = decisions.probabilities.shape
        rows, columns = np.arange(count), decisions.best
        confidence = decisions.probabilities[rows, columns]
        if self.multilabel:
            rows, columns = np.nonzero(decisions.assigned)
        labels = Rows.of_ones(np.bincount(rows, minlength=count), columns, width)
        return Answers(labels, decisions.best, confidence, decisions.unsure == SURE)
