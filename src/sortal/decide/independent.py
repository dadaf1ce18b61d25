"""Calibrated probabilities where a document may have any number of labels.

A label's log odds rise with its own margin, and move with the document's best other margin: where
most documents have one label, the least bad of many poor margins is often right. One fit serves all
labels, given how rare each is. Each label then departs from it as far as its own documents justify.
"""

from dataclasses import dataclass

import numpy as np

from sortal.base.arrays import Array
from sortal.base.kernels import kernel
from sortal.decide.logit import fit_logits

_HARD_CELLS = 100_000  # every positive, and this many of the highest negatives, count one by one
_EASY_CELLS = 30_000  # this many stand for the rest
_SHARED_RIDGE = 0.1
_LABEL_RIDGE = np.array([30.0, 10.0, 3.0])


@dataclass(frozen=True)
class IndependentCalibration:
    # [label, 3]: for the label's margin, the best other label's margin, and 1.
    coefficients: Array

    @classmethod
    def plain(cls, labels: int) -> "IndependentCalibration":
        return cls(np.tile([1.0, 0, 0], (labels, 1)))

    def probabilities(self, margins: Array) -> Array:
        return _calibrate(margins, self.coefficients)

    @classmethod
    def fit(
        cls, margins: Array, truth: Array, weights: Array, priors: Array
    ) -> "IndependentCalibration":
        """`truth` is [document, label], and `priors` each label's share of the training set."""
        labels, rows, stands_for = _cells(margins, truth)
        weights = weights[rows] * stands_for
        centre, unit = np.median(margins.max(axis=1)), max(np.std(margins[truth]), np.std(margins), 1e-6)
        own = (margins[rows, labels] - centre) / unit
        rival = (_rivals(margins)[rows, labels] - centre) / unit
        rarity = np.log(priors) - np.average(np.log(priors), weights=priors)
        ones, count = np.ones(len(rows)), truth.sum()
        targets = np.where(truth[rows, labels], (count + 1) / (count + 2), 1 / (truth.size + 2))

        features = np.array([own, rival, ones, own * rarity[labels], rarity[labels]])
        shared = fit_logits(
            features, targets, weights, np.zeros(len(rows), int),
            np.array([1.0, 0, 0, 0, 0]), np.full(5, _SHARED_RIDGE),
        )[0]  # fmt: skip
        slopes = (shared[0] + shared[3] * rarity).clip(1e-3)
        offsets = shared[2] + shared[4] * rarity
        logits = slopes[labels] * own + shared[1] * rival + offsets[labels]
        features = np.array([logits, rival, ones])
        gain, more_rival, shift = fit_logits(
            features, targets, weights, labels, np.array([1.0, 0, 0]), _LABEL_RIDGE
        ).T
        slopes, rivals = (gain * slopes).clip(1e-3) / unit, (gain * shared[1] + more_rival) / unit
        return cls(np.column_stack([slopes, rivals, gain * offsets + shift - centre * (slopes + rivals)]))


def _cells(margins: Array, truth: Array) -> tuple[Array, Array, Array]:
    """The label and row of the cells to fit, by label, and how many cells each stands for."""
    place = max(margins.size - _HARD_CELLS, 0)
    hard = truth | (margins >= np.partition(margins.ravel(), place)[place])
    stride = min(1 + place // _EASY_CELLS, len(margins))
    chosen = hard.copy()
    for first in range(min(stride, margins.shape[1])):
        chosen[first::stride, first::stride] = True
    labels, rows = np.nonzero(chosen.T)
    return labels, rows, np.where(hard[rows, labels], 1, stride)


@kernel
def _rivals(margins: Array) -> Array:
    """For each cell, the best margin of the document's other labels, or 0 if it has none."""
    count, labels = margins.shape
    rivals = np.empty((count, labels))
    for row in range(count):
        best = second = -np.inf if labels > 1 else 0.0
        for label in range(labels if labels > 1 else 0):
            second = max(second, min(margins[row, label], best))
            best = max(best, margins[row, label])
        for label in range(labels):
            rivals[row, label] = second if margins[row, label] == best else best
    return rivals


@kernel
def _calibrate(margins: Array, coefficients: Array) -> Array:
    chances = _rivals(margins)
    for row in range(len(margins)):
        for label in range(len(coefficients)):
            own, rival = margins[row, label], chances[row, label]
            odds = coefficients[label, 0] * own + coefficients[label, 1] * rival
            chances[row, label] = 1 / (1 + np.exp(-odds - coefficients[label, 2]))
    return chances
