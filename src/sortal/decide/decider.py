"""From margins to probabilities, labels and "unsure"."""

from dataclasses import dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.caching import cached_property
from sortal.base.kernels import inlined, kernel
from sortal.base.sparse import Rows
from sortal.decide.exclusive import ExclusiveCalibration
from sortal.decide.independent import IndependentCalibration
from sortal.measures.outcomes import Answers

# Why a result is unsure, by the codes in `Decisions.unsure`.
REASONS = (None, "empty text", "no known term", "low confidence", "no rule holds")
SURE, EMPTY, UNKNOWN, DOUBTFUL, UNRULED = range(len(REASONS))

_NO_THRESHOLDS = np.empty(0)


class Decisions(NamedTuple):
    probabilities: Array  # [document, label]
    best: Array  # the likeliest of the labels that pass their thresholds, or else of all
    assigned: Array  # [document, label]; nothing for an unsure document
    unsure: Array

    def best_if_sure(self) -> Array:
        """Each document's best label, or -1."""
        return np.where(self.unsure == SURE, self.best, -1)

    def cells(self) -> tuple[Array, Array]:
        """The row and the label of each one assigned. NumPy searches a flat array much faster."""
        return np.divmod(self.assigned.ravel().nonzero()[0], self.assigned.shape[1])

    def best_first(self) -> tuple[Array, Array]:
        """`cells`, with each row's labels in order."""
        rows, labels = self.cells()
        if len(rows) < 2 or np.diff(rows).all():
            return rows, labels
        return rows, labels[np.lexsort((-self.probabilities[rows, labels], rows))]

    def label_lists(self, names: Array) -> list[list[Any]]:
        """Each document's assigned labels, best first."""
        rows, labels = self.best_first()
        listed = names[labels].tolist()
        if len(self.best) == 1:  # as a server mostly asks
            return [listed]
        bounds = np.searchsorted(rows, np.arange(len(self.best) + 1)).tolist()
        return [listed[start:end] for start, end in pairwise(bounds)]


@dataclass(frozen=True)
class Decider:
    """Assigns the labels above their thresholds or, without thresholds, the `count` best."""

    calibration: ExclusiveCalibration | IndependentCalibration
    thresholds: Array | None = None
    count: int = 1
    cut: float | None = None  # no label is assigned with a lower probability
    cuts: Array | None = None  # in its place, one for each label

    @classmethod
    def plain(cls, labels: int, multilabel: bool) -> "Decider":
        if multilabel:
            return cls(IndependentCalibration.plain(labels), np.full(labels, 0.5))
        return cls(ExclusiveCalibration())

    @property
    def multilabel(self) -> bool:
        return isinstance(self.calibration, IndependentCalibration)

    def decide(self, margins: Array, unsure: Array) -> Decisions:
        """`unsure` says which documents gave no evidence."""
        return self.assign(self.calibration.probabilities(margins), unsure)

    def assign(self, probabilities: Array, unsure: Array) -> Decisions:
        thresholds = _NO_THRESHOLDS if self.thresholds is None else self.thresholds
        return Decisions(
            probabilities, *_assign(probabilities, unsure, thresholds, self.count, self._cuts)
        )

    @cached_property
    def _cuts(self) -> Array:
        return np.full(1, self.cut or 0.0) if self.cuts is None else self.cuts

    def strength(self, probabilities: Array, assigned: Array) -> Array:
        """One document's probabilities over their thresholds: above 1 exactly where assigned."""
        thresholds = self.thresholds
        if thresholds is None:  # halfway between the last label taken and the first left
            thresholds = np.append(-np.sort(-probabilities), 0)[self.count - 1 :][:2].mean()
        strength = probabilities / np.maximum(thresholds, self._cuts.clip(1e-300))
        clipped: Array = np.where(assigned, strength.clip(1 + 1e-9), strength.clip(max=1))
        return clipped

    def answers(self, decisions: Decisions) -> Answers:
        """The decisions as measured: with one label each, the best counts even if unsure."""
        count, width = decisions.probabilities.shape
        rows, columns = np.arange(count), decisions.best
        confidence = decisions.probabilities[rows, columns]
        if self.multilabel:
            rows, columns = decisions.cells()
        labels = Rows.of_ones(np.bincount(rows, minlength=count), columns, width)
        return Answers(labels, decisions.best, confidence, decisions.unsure == SURE)


@kernel
def _assign(
    probabilities: Array, lacking: Array, thresholds: Array, count: int, cuts: Array
) -> tuple[Array, Array, Array]:
    documents, labels = probabilities.shape
    best, unsure = np.empty(documents, np.int64), np.empty(documents, np.int64)
    assigned, has_cuts = np.zeros((documents, labels), np.bool_), len(cuts) > 1 or cuts[0] > 0
    for row in range(documents):
        chances, own, wanted = probabilities[row], assigned[row], 0
        for label in range(len(thresholds)):
            own[label] = chances[label] > thresholds[label]
            wanted += own[label]
        best[row], unsure[row] = _likeliest(chances, own, wanted > 0), lacking[row]
        for turn in range(0 if len(thresholds) else min(count, labels)):
            own[_likeliest(chances, own, False) if turn else best[row]] = True
            wanted += 1
        if wanted and (has_cuts or lacking[row] != SURE):
            kept = 0
            for label in range(labels):
                cut = cuts[min(label, len(cuts) - 1)]
                own[label] &= lacking[row] == SURE and chances[label] >= cut
                kept += own[label]
            if not kept and lacking[row] == SURE:
                unsure[row] = DOUBTFUL
    return best, assigned, unsure


@inlined
def _likeliest(chances: Array, assigned: Array, among: bool) -> int:
    """Of the labels that are assigned, or of those that are not."""
    best, highest = 0, -1.0
    for label in range(len(chances)):
        if chances[label] > highest and assigned[label] == among:
            best, highest = label, chances[label]
    return best
