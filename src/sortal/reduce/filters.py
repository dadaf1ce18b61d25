"""How much a term says about a label, from four counts of documents.

`a` have the term and the label, `b` the term only, `c` the label only, and `d` neither.
"""

from collections.abc import Callable, Iterator
from functools import partial
from typing import NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.sparse import Rows

SCOPES = ("max", "sum", "weighted-sum", "local")
SIGNED = ("ngl", "gss")  # summed over the labels, these cancel out

_TINY = 1e-300
_DAMPING = 1 / 6


def _information_gain(a: Array, b: Array, c: Array, d: Array) -> Array:
    n = a + b + c + d
    cells = (a, a + b, a + c), (b, a + b, b + d), (c, c + d, a + c), (d, c + d, b + d)
    gain: Array = sum(k * _log2(k * n, row * column) for k, row, column in cells) / n
    return gain


def _ngl(a: Array, b: Array, c: Array, d: Array) -> Array:
    margins = (a + b) * (c + d) * (a + c) * (b + d)
    ngl: Array = (a * d - b * c) * np.sqrt((a + b + c + d) / margins.clip(1))
    return ngl


def _relevancy(a: Array, b: Array, c: Array, d: Array) -> Array:
    scores: Array = np.log((a / (a + c).clip(1) + _DAMPING) / (b / (b + d).clip(1) + _DAMPING))
    return scores


def _log2(above: Array, below: Array) -> Array:
    logs: Array = np.log2((above / below.clip(1)).clip(_TINY))
    return logs


FILTERS: dict[str, Callable[[Array, Array, Array, Array], Array]] = {
    "document-frequency": lambda a, b, c, d: a + b,
    "dia": lambda a, b, c, d: a / (a + b).clip(1),
    "information-gain": _information_gain,
    "mutual-information": lambda a, b, c, d: _log2(a * (a + b + c + d), (a + b) * (a + c)),
    "chi-square": lambda a, b, c, d: _ngl(a, b, c, d) ** 2,
    "ngl": _ngl,
    "odds-ratio": lambda a, b, c, d: (a + 0.5) * (d + 0.5) / ((b + 0.5) * (c + 0.5)),
    "gss": lambda a, b, c, d: (a * d - b * c) / (a + b + c + d) ** 2,
    "relevancy": _relevancy,
}


def documents_with_both(matrix: Rows, labels: Rows) -> Iterator[Array]:
    """For each label, how many of its documents have each term."""
    by_label = labels.transposed()
    for start, end in zip(by_label.starts, by_label.ends, strict=True):
        yield matrix.take(by_label.columns[start:end]).column_counts()


class Presence(NamedTuple):
    """Numbers of documents: with each term, with each label, in all, and with both."""

    frequencies: Array
    sizes: Array
    documents: int
    by_label: Callable[[], Iterator[Array]]

    @classmethod
    def of(cls, matrix: Rows, labels: Rows) -> "Presence":
        both = partial(documents_with_both, matrix, labels)
        return cls(matrix.column_counts(), labels.column_counts(), matrix.height, both)


def scores_by_label(name: str, presence: Presence) -> Iterator[Array]:
    """For each label, every term's score."""
    frequencies, sizes, documents, by_label = presence
    # Most terms never meet a given label, and their score then depends on their frequency alone.
    each_frequency = np.arange(frequencies.max(initial=0) + 1.0)

    def scores(a: Array, with_term: Array, size: int) -> Array:
        return FILTERS[name](a, with_term - a, size - a, (documents - size - with_term + a).clip(0))

    for both, size in zip(by_label(), sizes, strict=True):
        own = scores(0 * each_frequency, each_frequency, size)[frequencies]
        met = np.flatnonzero(both)
        own[met] = scores(both[met].astype(float), frequencies[met], size)
        yield own


def global_scores(name: str, scope: str, presence: Presence) -> Array:
    """One score a term: the labels' maximum, their sum, or their sum weighted by the priors."""
    if name == "document-frequency":
        return presence.frequencies.astype(float)
    joined = np.full(len(presence.frequencies), -np.inf if scope == "max" else 0.0)
    priors = presence.sizes / presence.documents
    for prior, scores in zip(priors, scores_by_label(name, presence), strict=True):
        if scope == "max":
            np.maximum(joined, scores if prior else -np.inf, out=joined)
        else:
            joined += scores * (prior if scope == "weighted-sum" else prior > 0)
    return joined
