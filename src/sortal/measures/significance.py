"""Confidence intervals, and whether a gap is more than chance."""

import math

import numpy as np

from sortal.base.arrays import Array

LEVEL = 0.05
_Z = 1.959964


def interval(share: float, count: float, variance: float = 0) -> list[float]:
    """Wilson's 95% interval. A known `variance` says how many trials the share is worth."""
    if variance > 1e-18 and 0 < share < 1:
        count = share * (1 - share) / variance
    centre = (count * share + _Z**2 / 2) / (count + _Z**2)
    half = _Z * math.sqrt(count * share * (1 - share) + _Z**2 / 4) / (count + _Z**2)
    return [min(max(centre - half, 0.0), share), max(min(centre + half, 1.0), share)]


def p_by_splits(gaps: Array, tested_per_trained: float) -> float:
    """Nadeau and Bengio's corrected t-test, which allows for the overlap of training sets."""
    variance = gaps.var(ddof=1) * (1 / len(gaps) + tested_per_trained)
    return _p_value(float(gaps.mean()), variance, len(gaps))


def p_by_documents(gap: float, influences: Array, groups: Array) -> float:
    """A paired t-test on one test set, in which a group of documents is one case."""
    cases = np.bincount(np.unique(groups, return_inverse=True)[1], influences)
    return _p_value(gap, (cases**2).sum() * len(cases) / max(len(cases) - 1, 1), len(cases))


def _p_value(gap: float, variance: float, cases: int) -> float:
    from scipy.special import stdtr

    if abs(gap) < 1e-12 or cases < 2:
        return 1.0
    if variance < 1e-24:  # the same gap in every case, which only a sign test can judge
        return float(2.0 ** (1 - cases))
    return float(2 * stdtr(cases - 1, -abs(gap) / math.sqrt(variance)))


def holm(p_values: list[float]) -> list[float]:
    """Raised, so that the chance of any false alarm among them all is at most the level."""
    order = np.argsort(p_values, kind="stable")
    raised = np.maximum.accumulate(np.array(p_values)[order] * np.arange(len(order), 0, -1))
    adjusted: list[float] = raised.clip(max=1)[np.argsort(order)].tolist()
    return adjusted
