"""Measures of the order of the scores, which no threshold affects."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from sortal.base import limits
from sortal.base.arrays import Array
from sortal.base.kernels import kernel
from sortal.base.sparse import Rows

_MOST_SCORES = 30_000_000
_FEW_COLUMNS = 24


def best_first(scores: Array, count: int) -> Array:
    """[row, rank]: the columns of each row's `count` highest scores, and of ties the first."""
    if scores.shape[1] <= _FEW_COLUMNS:
        return np.argsort(-scores, axis=1, kind="stable")[:, :count]
    if count <= _FEW_COLUMNS:
        return _highest(scores, count)
    # NumPy's unstable sort is in vector instructions, and serves every row that has no tie.
    order = np.argsort(-scores, axis=1)[:, : count + 1]
    tied = (np.diff(np.take_along_axis(scores, order, axis=1), axis=1) == 0).any(axis=1)
    order[tied] = np.argsort(-scores[tied], axis=1, kind="stable")[:, : count + 1]
    return order[:, :count]


@kernel
def _highest(scores: Array, count: int) -> Array:
    best = np.empty((len(scores), count), np.int64)
    for row in range(len(scores)):
        bar = -np.inf
        for column in range(scores.shape[1]):
            if column < count or scores[row, column] > bar:
                place = min(column, count - 1)
                while place and scores[row, best[row, place - 1]] < scores[row, column]:
                    best[row, place], place = best[row, place - 1], place - 1
                best[row, place] = column
                bar = scores[row, best[row, min(column, count - 1)]]
    return best


class Ranking(NamedTuple):
    """[document, place]: the labels, in any order, and their log odds."""

    labels: Array
    odds: Array

    @classmethod
    def of(cls, probabilities: Array, among: int) -> "Ranking":
        """Where these documents are `among` very many, only the likelier labels are kept."""
        depth, width = max(_MOST_SCORES // among, limits.RANKS), probabilities.shape[1]
        labels = np.broadcast_to(np.arange(width, dtype=np.int32), probabilities.shape)
        if depth < width:
            labels = best_first(probabilities, depth).astype(np.int32)
            probabilities = np.take_along_axis(probabilities, labels, axis=1)
        odds = probabilities.clip(1e-300, 1 - 1e-16)
        odds /= 1 - odds
        odds = np.log(odds, out=odds).astype(np.float32)
        # The likeliest label keeps its lead, however slight.
        best = probabilities.argmax(axis=1)
        rows = np.flatnonzero(odds.argmax(axis=1) != best)
        odds[rows, best[rows]] = np.nextafter(odds[rows, best[rows]], np.float32(np.inf))
        return cls(labels, odds)

    @classmethod
    def join(cls, pieces: Sequence["Ranking"]) -> "Ranking":
        return cls(*map(np.concatenate, zip(*pieces, strict=True)))

    def marks(self, labels: Rows) -> Array:
        """[document, place]: whether the document's row of `labels` has that one."""
        rows, columns = labels.coordinates()
        marks = np.zeros(self.labels.shape, bool)
        entries, places = np.nonzero(self.labels[rows] == columns[:, None])
        marks[rows[entries], places] = True
        return marks

    def by_label(self, chosen: Array, width: int) -> list[Array]:
        """Each label's log odds, at the places that a mask chooses."""
        rows = Rows.of_ones(chosen.sum(axis=1), self.labels[chosen], width)
        columns = rows._replace(values=self.odds[chosen]).transposed()
        return np.split(columns.values, columns.ends[:-1])


def precision_at_hits(hits: Array, scores: Array) -> tuple[Array, Array]:
    """Cutting at each true case's score: how many true cases pass, and the precision."""
    ranked = np.sort(scores[scores >= hits.min(initial=np.inf)])
    passed = len(hits) - np.searchsorted(np.sort(hits), hits)
    return passed, passed / (len(ranked) - np.searchsorted(ranked, hits))


class RankedCases(NamedTuple):
    """One label's documents, or all pairs of a document and a label."""

    hits: Array  # the scores of the true cases
    scores: Array  # of all cases
    positives: int  # which counts true cases that have no score, too

    def precisions(self, steps: int) -> Array:
        """The best precision at a recall of at least 0, 1 / `steps`, ... 1."""
        passed, precisions = precision_at_hits(self.hits, self.scores)
        best = np.zeros(steps + 1)
        np.maximum.at(best, passed * steps // max(self.positives, 1), precisions)
        return np.maximum.accumulate(best[::-1])[::-1]

    def average_precision(self) -> float:
        """At the eleven points."""
        return float(self.precisions(10).mean())

    def break_even(self) -> float:
        """The precision at the rank of the number of positives. Ties share the places left."""
        hits, scores, positives = self
        if len(scores) <= positives or not positives:
            return len(hits) / max(positives, 1)
        bar = np.partition(scores, -positives)[-positives]
        share = (positives - np.sum(scores > bar)) / np.sum(scores == bar)
        return float((np.sum(hits > bar) + share * np.sum(hits == bar)) / positives)
