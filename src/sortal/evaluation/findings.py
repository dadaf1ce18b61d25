"""What an audit looks for. Each search gives its findings with the likeliest fault first."""

from collections import Counter
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.classifier.training_set import TrainingSet
from sortal.decide.decider import SURE, Decisions
from sortal.evaluation import FEWEST_TO_JUDGE
from sortal.index.near_copies import near_copies

_LEAST_DOUBT = 0.75

Labelling = tuple[int, ...]  # a document's labels, by number


class Finding(NamedTuple):
    row: int
    score: float
    suggested: Labelling | None = None
    other: int | None = None  # the row of its twin


class Inspector:
    def __init__(self, training: TrainingSet, decisions: Decisions | None) -> None:
        """`decisions` are for each document, by a model that never saw it."""
        self._training, self._decisions = training, decisions
        self._truth = training.labels.matrix.to_mask()
        self.sizes = self._truth.sum(axis=0)
        self._rare = self.sizes < FEWEST_TO_JUDGE
        groups = training.corpus.groups
        self._in_one_group = np.array([len(np.unique(groups[own])) < 2 for own in self._truth.T])
        # [document, label]: how sure the model is, where it contradicts the data.
        self._doubts, self.agreement = np.zeros(self._truth.shape), None
        if decisions:
            self.agreement = float((decisions.assigned == self._truth).all(axis=1).mean())
            chances, assigned = decisions.probabilities, decisions.assigned
            self._doubts = np.where(self._truth, 1 - chances, chances * training.multilabel)
            self._doubts *= (assigned != self._truth) & (decisions.unsure == SURE)[:, None]

    def labels(self, row: int) -> Labelling:
        return tuple(np.flatnonzero(self._truth[row]).tolist())

    def wrong_labels(self) -> Iterator[Finding]:
        """A label too rare to learn, or found in one group only, would always look wrong."""
        doubts = self._doubts * ~(self._rare | self._in_one_group)
        scores = doubts.max(axis=1)
        for row in _best_first(scores, scores >= _LEAST_DOUBT):
            # Labels are more often missed by the model than given in error, so only one is dropped.
            suggested = self._truth[row] | (doubts[row] >= _LEAST_DOUBT)
            worst = doubts[row].argmax()
            suggested[worst] = not self._truth[row, worst]
            if self._decisions and not self._training.multilabel:
                suggested = self._decisions.assigned[row]
            yield Finding(row, float(scores[row]), tuple(np.flatnonzero(suggested).tolist()))

    def copies(self) -> tuple[list[Finding], list[Finding]]:
        """Copies whose labels differ from most others', and then the repeated and similar texts."""
        originals, families = self._training.corpus.originals, dict[int, list[int]]()
        for row in np.flatnonzero(np.bincount(originals)[originals] > 1).tolist():
            families.setdefault(int(originals[row]), []).append(row)
        doubts, conflicts, repeats = self._doubts.max(axis=1).tolist(), [], []
        for rows in families.values():
            labels = {row: self.labels(row) for row in rows}
            votes = Counter(labels.values())
            leader = max(rows, key=lambda row: (votes[labels[row]], -doubts[row], -row))
            share = votes[labels[leader]] / len(rows)
            for row in rows:
                if labels[row] != labels[leader]:
                    conflicts.append(Finding(row, share, labels[leader], leader))
                elif row != leader:
                    repeats.append(Finding(row, 1.0, other=leader))
        near = near_copies(self._training.corpus, self._training.threads)
        repeats += (
            Finding(row, similarity, other=earlier)
            for row, earlier, similarity in zip(*(array.tolist() for array in near), strict=True)
        )
        unlike = {f.row for f in repeats if (self._truth[f.row] != self._truth[f.other]).any()}
        return (
            sorted(conflicts, key=lambda found: (-found.score, -doubts[found.row])),
            sorted(repeats, key=lambda found: (found.row not in unlike, -found.score)),
        )

    def rare_labels(self) -> Iterator[tuple[int, Finding]]:
        """Each with its first document, and the label that its documents most resemble."""
        for label in _best_first(-self.sizes, self._rare & (self.sizes > 0)):
            rows, suggested = np.flatnonzero(self._truth[:, label]), None
            if self._decisions and not self._rare.all():
                chances = self._decisions.probabilities[rows].mean(axis=0) * ~self._rare
                suggested = (int(chances.argmax()),) if chances.max() > 0.5 else None
            yield label, Finding(int(rows[0]), float(self.sizes[label]), suggested)


def _best_first(scores: Array, chosen: Array) -> list[int]:
    places = np.flatnonzero(chosen)
    ordered: list[int] = places[np.argsort(-scores[places], kind="stable")].tolist()
    return ordered
