"""Where to cut probabilities, learned from held-out documents at their true prevalence."""

import numpy as np

from sortal.base.arrays import Array

RULES = ("scut", "rcut", "pcut")
# How much of the objective is macro-F1. The rest is micro-F1.
OBJECTIVES = {"both": 0.5, "micro-f1": 0.0, "macro-f1": 1.0}

# A label's own figure counts half once it has this many documents.
_HALF_TRUST = 5
_DEVIATIONS = 1.28  # a precision is reached nine times in ten
_LOWEST = 1e-9


def scut(probabilities: Array, truth: Array, objective: str) -> Array:
    """A threshold for each label, shrunk for rare labels toward what calibration implies.

    Assigning a label raises an F1 of F if its probability is above F / 2 (Lipton et al., 2014). So
    the implied threshold lies between half the micro-F1 and half the label's own F1, according to
    which of the two that label moves more.
    """
    support = truth.sum(axis=0)
    micro_f1 = _best_f1(*_ranked(probabilities.ravel(), truth.ravel()), support.sum())
    ranked = [_ranked(*column) for column in zip(probabilities.T, truth.T, strict=True)]
    own_f1 = np.array([_best_f1(*pair, count) for pair, count in zip(ranked, support, strict=True)])
    own_f1 = _shrunk(own_f1, own_f1.mean(), support)
    on_macro = OBJECTIVES[objective] / (len(support) * support.clip(1))
    on_micro = (1 - OBJECTIVES[objective]) / max(support.sum(), 1)
    implied = (on_macro * own_f1 + on_micro * micro_f1) / (on_macro + on_micro) / 2

    found = implied.copy()
    for label, (scores, hits) in enumerate(ranked):
        if len(cuts := np.flatnonzero(scores[:-1] > scores[1:])):  # only between distinct scores
            last = cuts[np.argmax(hits[cuts] - implied[label] * (cuts + 1))]
            found[label] = scores[last : last + 2].mean()
    return _shrunk(found, implied, support).clip(_LOWEST)


def rcut(probabilities: Array, truth: Array, objective: str) -> int:
    """How many of its best labels every document gets."""
    order = np.argsort(-probabilities, axis=1, kind="stable")
    support, hits, given = truth.sum(axis=0), *np.zeros((2, truth.shape[1]))
    scores = []
    for labels in order.T[: max(truth.sum(axis=1).max(), 1)]:
        hits += np.bincount(labels, truth[np.arange(len(truth)), labels], len(hits))
        given += np.bincount(labels, minlength=len(hits))
        micro, macro = (
            hits.sum() / (support + given).sum(),
            np.mean(hits / (support + given).clip(1)),
        )
        scores.append(micro + OBJECTIVES[objective] * (macro - micro))
    return int(np.argmax(scores)) + 1


def pcut(probabilities: Array, priors: Array) -> Array:
    """The thresholds that give each label its prior's share of these documents."""
    ranked = np.pad(
        -np.sort(-probabilities, axis=0), ((1, 1), (0, 0)), constant_values=((1, 0),) * 2
    )
    counts, labels = np.rint(priors * len(probabilities)).astype(int), np.arange(len(priors))
    thresholds: Array = (ranked[counts, labels] + ranked[counts + 1, labels]) / 2
    return thresholds.clip(_LOWEST)


def cut_for_precision(
    confidence: Array, right: Array, weights: Array, precision: float
) -> tuple[float, float]:
    """The lowest confidence above which answers are right that often, or 1; and the most reached.

    What counts is Wilson's lower bound, so that a lucky handful promises nothing.
    """
    order = np.argsort(-confidence, kind="stable")
    scores, weights = confidence[order], weights[order]
    share = np.cumsum(weights * right[order]) / np.cumsum(weights)
    doubt = _DEVIATIONS**2 * np.cumsum(weights**2) / np.cumsum(weights) ** 2
    spread = np.sqrt(doubt * (share * (1 - share)).clip(0) + doubt**2 / 4)
    reached = (share + doubt / 2 - spread) / (1 + doubt)
    reached[:-1][scores[:-1] == scores[1:]] = 0
    enough, most = np.flatnonzero(reached >= precision), float(reached.max(initial=0))
    if not len(enough):
        return 1.0, most
    return float(scores[enough[-1]]) if enough[-1] + 1 < len(scores) else 0.0, most


def _ranked(scores: Array, truth: Array) -> tuple[Array, Array]:
    """The scores that could matter, best first, and the hits so far at each."""
    count = min(len(scores), 8 * int(truth.sum()) + 16)
    top = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    order = top[np.argsort(-scores[top], kind="stable")]
    return scores[order], np.cumsum(truth[order])


def _best_f1(scores: Array, hits: Array, support: int) -> float:
    return float((2 * hits / (support + np.arange(1, len(scores) + 1))).max())


def _shrunk(own: Array, shared: Array | float, support: Array) -> Array:
    shrunk: Array = shared + (own - shared) * support / (support + _HALF_TRUST)
    return shrunk
