"""How good margins are, before any calibration or threshold, and with less noise than accuracy."""

import numpy as np

from sortal.base.arrays import Array
from sortal.measures.ranking import precision_at_hits

_SOFTNESS = 0.2


def merits(margins: Array, truth: Array, weights: Array, multilabel: bool) -> Array:
    """A figure for each document, or each label given, whose mean is to be raised."""
    return _precisions(margins, truth, weights) if multilabel else _wins(margins, truth, weights)


def is_better(candidate: Array, incumbent: Array) -> bool:
    """Whether the gain, case by case, is more than its standard error: much more, if cases are few.

    Among a dozen trials on twenty documents, some are sure to look good by luck.
    """
    gains = candidate - incumbent
    if len(gains) < 2:
        return False
    errors = 1 + 10 / np.sqrt(len(gains))
    return bool(gains.mean() > errors * gains.std() / np.sqrt(len(gains) - 1) + 1e-5)


def _wins(margins: Array, truth: Array, weights: Array) -> Array:
    """Accuracy, with a narrow win or loss counting about half."""
    leads = margins[truth] - np.where(truth, -np.inf, margins).max(axis=1)
    width = _SOFTNESS * max(float(np.median(abs(leads))), 1e-9)
    wins: Array = (0.5 + 0.5 * np.tanh(leads / width)) * weights / weights.mean()
    return wins


def _precisions(margins: Array, truth: Array, weights: Array) -> Array:
    """Average precision: half with all labels ranked together, and half label by label."""
    labels, rows = np.nonzero(truth.T)
    support = truth.sum(axis=0)
    if not len(rows):
        return np.empty(0)
    own = np.concatenate(
        [_precision_at_hits(*column) for column in zip(margins.T, truth.T, strict=True)]
    )
    # Rare labels count for more, but not so much more that one document decides.
    emphasis = (support[labels] + 10.0) ** -1
    pooled = _precision_at_hits(margins.T.ravel(), truth.T.ravel())
    precisions: Array = (pooled + own * emphasis / emphasis.mean()) / 2
    precisions *= weights[rows] / weights[rows].mean()
    return precisions


def _precision_at_hits(scores: Array, truth: Array) -> Array:
    return precision_at_hits(scores[truth], scores)[1]
