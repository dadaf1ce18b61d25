"""How a model fared on held-out documents. Precision floors and drift are judged by that."""

from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np

from sortal.base.arrays import Array
from sortal.base.options import whole_number
from sortal.base.sections import Sections, narrow, require
from sortal.corpus.labels import Label, plain_label
from sortal.decide.decider import Decisions
from sortal.decide.thresholds import cut_for_precision

_MOST_ANSWERS, _MOST_DOCUMENTS = 30_000, 3000


@dataclass(frozen=True)
class Record:
    labels: list[Label]
    documents: int
    # For each label given, before any cut: which, how surely, and whether rightly.
    given: Array
    chances: Array
    right: Array
    shares: Array  # of the documents that were given each label
    # Of a sample of the documents: the best label's probability, and the share of unknown words.
    confidence: Array
    unknown: Array

    @classmethod
    def of(
        cls, labels: list[Label], decisions: Decisions, truth: Array, room: int | None = None
    ) -> Self:
        """`room` is the most bytes that it may take."""
        rows, given = np.nonzero(decisions.assigned)
        shares = np.bincount(given, minlength=len(labels)) / len(truth)
        most = _MOST_ANSWERS if room is None else room // 16
        rows, given = (_sample(own, min(most, _MOST_ANSWERS)) for own in (rows, given))
        chances = decisions.probabilities[rows, given].astype(np.float32)
        confidence = _sample(decisions.probabilities.max(axis=1), min(most, _MOST_DOCUMENTS))
        right, unknown = truth[rows, given], np.empty(0, np.float32)
        return cls(
            labels,
            len(truth),
            given,
            chances,
            right,
            shares,
            confidence.astype(np.float32),
            unknown,
        )

    def cut_for(self, precision: float, among: Array | slice = slice(None)) -> tuple[float, float]:
        """The cut that gives these answers that precision, or 1; and the most that any gives."""
        chances, right = self.chances[among].astype(float), self.right[among]
        return cut_for_precision(chances, right, np.ones(len(right)), precision)

    def passing(self, cut: float) -> tuple[float, float | None]:
        """The share of the labels given that reach a cut, and how many of those are right."""
        right = self.right[self.chances >= cut]
        return len(right) / max(len(self.right), 1), float(right.mean()) if len(right) else None

    def with_unknown(self, shares: Array) -> Self:
        return replace(self, unknown=_sample(shares, len(self.confidence)).astype(np.float32))

    def stored(self) -> dict[str, Array]:
        arrays = {
            name: array for name, array in vars(self).items() if name not in ("labels", "documents")
        }
        return arrays | {"given": narrow(self.given), "right": self.right.astype(np.uint8)}

    @classmethod
    def restored(cls, stored: dict[str, Any], sections: Sections) -> Self:
        labels, documents = stored["labels"], whole_number("documents", stored["documents"], 1)
        given = sections.indices("given", None, 0, len(labels) - 1)
        chances = sections.array("chances", "float32", len(given))
        shares = sections.array("shares", "float64", len(labels))
        samples = [sections.array(name, "float32", None) for name in ("confidence", "unknown")]
        require(all(((a >= 0) & (a <= 1)).all() for a in (chances, shares, *samples)), "record")
        right = sections.indices("right", len(given), 0, 1) > 0
        return cls(
            list(map(plain_label, labels)), documents, given, chances, right, shares, *samples
        )


def _sample(values: Array, most: int) -> Array:
    places = np.linspace(0, len(values), min(len(values), most), endpoint=False)
    return values.take(places.astype(int))
