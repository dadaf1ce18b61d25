"""True labels beside the labels given, and how much the measures would vary on other documents."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sortal.base.arrays import Array
from sortal.base.sparse import Rows


@dataclass(frozen=True)
class Answers:
    """What a classifier said of some documents."""

    labels: Rows
    best: Array  # each document's likeliest label
    confidence: Array  # its probability
    sure: Array

    @classmethod
    def join(cls, pieces: Sequence["Answers"]) -> "Answers":
        labels = Rows.stacked([piece.labels for piece in pieces])
        rest = zip(*((piece.best, piece.confidence, piece.sure) for piece in pieces), strict=True)
        return cls(labels, *map(np.concatenate, rest))


class Outcomes:
    """`truth` may have more labels than the classifier knows. They come last."""

    def __init__(self, truth: Rows, answers: Answers) -> None:
        self.truth, self.answers = truth, answers
        self.true_rows, self.true_labels = truth.coordinates()
        self.given_rows, self.given_labels = answers.labels.coordinates()
        true = self.true_rows * truth.width + self.true_labels
        given = self.given_rows * truth.width + self.given_labels
        self.hit, self.found = np.isin(given, true), np.isin(true, given)
        self.best_is_right = np.isin(np.arange(truth.height) * truth.width + answers.best, true)

    def micro_f1(self, chosen: Array | None = None) -> float:
        """Of the documents that a mask chooses, or of all."""
        chosen = np.ones(self.truth.height, bool) if chosen is None else chosen
        given, true = chosen[self.given_rows], chosen[self.true_rows]
        return float(2 * np.sum(self.hit & given) / max(given.sum() + true.sum(), 1))

    def all_right(self) -> Array:
        hits = np.bincount(self.given_rows[self.hit], minlength=self.truth.height)
        right: Array = (hits == self.truth.lengths) & (hits == self.answers.labels.lengths)
        return right

    def counts(self) -> tuple[Array, ...]:
        """For each label: its hits, the documents that have it, and those that were given it."""
        listed = self.given_labels[self.hit], self.true_labels, self.given_labels
        return tuple(np.bincount(labels, minlength=self.truth.width) for labels in listed)

    def confusions(self) -> Array:
        """Rows of a missed label, a label wrongly given to the same documents, and their number."""
        count, width = self.truth.height, self.truth.width
        lengths = np.bincount(self.given_rows[~self.hit], minlength=count)
        wrong = Rows.of_ones(lengths, self.given_labels[~self.hit], width)
        misses, given = wrong.take(self.true_rows[~self.found]).coordinates()
        missed = self.true_labels[~self.found][misses].astype(np.int64)
        cells, counts = np.unique(missed * width + given, return_counts=True)
        return np.column_stack([*np.divmod(cells, width), counts])

    def influences(self, macro: bool = False) -> Array:
        """Each document's pull on micro- or macro-F1. Their squares add up to its variance."""
        hits, support, predicted = self.counts()
        sizes = support + predicted
        if macro:  # smoothed, or a label's one document would seem to settle its figure
            f1 = (2 * hits + 1) / (sizes + 2)
            scales = (support > 0) / sizes.clip(1) / max(np.count_nonzero(support), 1)
        else:
            scales = np.full(len(hits), 1 / max(sizes.sum(), 1))
            f1 = 2 * hits.sum() * scales
        gains = (2 * self.hit - f1[self.given_labels]) * scales[self.given_labels]
        losses, count = (f1 * scales)[self.true_labels], self.truth.height
        pulls: Array = np.bincount(self.given_rows, gains, count)
        return pulls - np.bincount(self.true_rows, losses, count)
