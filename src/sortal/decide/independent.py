"""Calibrated probabilities where a document may have any number of labels.

A label's log odds rise with its margin, and with how far that margin stands out from the label's
usual one: a rare label's margins are all low, and a small rise says much. They also move with the
document's best other margin, since the least bad of many poor margins is often right. One fit
serves all labels, given how rare each is. Each departs from it as far as its documents justify.
"""

from dataclasses import dataclass

import numpy as np

from sortal.base.arrays import Array
from sortal.base.kernels import kernel
from sortal.decide.logit import fit_logits

# A label's coefficients for its margin, its prominence, the best other margin and 1. Then its usual
# margin and one over their spread, by which prominence is measured.
COEFFICIENTS = 6

_HARD_CELLS = 60_000  # every positive, and this many of the highest negatives, count one by one
_EASY_CELLS = 30_000  # this many stand for the rest
_LOWEST_ODDS = 700  # against, as a logarithm, beyond which a float overflows
_SHARED_RIDGE = 0.1
_LABEL_RIDGE = np.array([10.0, 5.0, 1.5])


@dataclass(frozen=True)
class IndependentCalibration:
    coefficients: Array  # [label, COEFFICIENTS]

    @classmethod
    def plain(cls, labels: int) -> "IndependentCalibration":
        return cls(np.tile(np.eye(COEFFICIENTS)[0], (labels, 1)))

    def probabilities(self, margins: Array) -> Array:
        """In NumPy, whose exponentials are vector instructions, as a kernel's are not."""
        own, prominence, rivalry, constant, usual, precision = self.coefficients.T.copy()
        against = -own * margins
        against -= constant
        if rivalry.any():
            against -= rivalry * _rivals(margins)
        if prominence.any():
            against -= prominence * _arcsinh((margins - usual) * precision)
        np.exp(np.minimum(against, _LOWEST_ODDS, out=against), out=against)
        against += 1
        chances: Array = np.reciprocal(against, out=against)
        return chances

    @classmethod
    def fit(
        cls, margins: Array, truth: Array, weights: Array, priors: Array, rivalry: bool = True
    ) -> "IndependentCalibration":
        """`truth` is [document, label], and `priors` each label's share of the training set.

        Without `rivalry`, a label's probability depends on its own margin alone.
        """
        labels, rows, stands_for = _cells(margins, truth)
        weights = weights[rows] * stands_for
        count = truth.sum()
        targets = np.where(truth[rows, labels], (count + 1) / (count + 2), 1 / (truth.size + 2))
        centre = np.median(margins.max(axis=1))
        unit = max(float(margins[truth].std()), float(margins.std()), 1e-6)
        usual, spread = np.median(margins, axis=0), margins.std(axis=0).clip(unit / 100)
        own = margins[rows, labels]
        signs = np.array(
            [
                (own - centre) / unit,
                np.arcsinh((own - usual[labels]) / spread[labels]),
                (_rivals(margins)[rows, labels] - centre) / unit * rivalry,
                np.ones(len(rows)),
            ]
        )

        rarity = np.log(priors) - np.average(np.log(priors), weights=priors)
        features = np.concatenate([signs, signs * rarity[labels]])
        start, ridge = np.eye(len(features))[0], np.full(len(features), _SHARED_RIDGE)
        shared = fit_logits(features, targets, weights, np.zeros(len(rows), int), start, ridge)
        fitted = shared[:, :4] + shared[:, 4:] * rarity[:, None]
        fitted[:, :2] = fitted[:, :2].clip(1e-3)  # a higher margin never means a lower probability

        features = np.array([np.einsum("sc,cs->c", signs, fitted[labels]), *signs[2:]])
        departures = fit_logits(features, targets, weights, labels, np.eye(3)[0], _LABEL_RIDGE)
        fitted *= departures[:, :1].clip(1e-3)
        fitted[:, 2:] += departures[:, 1:]
        fitted[:, ::2] /= unit
        fitted[:, 3] -= centre * fitted[:, ::2].sum(axis=1)
        return cls(np.column_stack([fitted, usual, 1 / spread]))


def _arcsinh(values: Array) -> Array:
    """By single precision's logarithm, which is a vector instruction on most processors."""
    size = np.minimum(abs(values), 1e18, dtype=np.float32)
    size += np.sqrt(size * size + 1)
    signed: Array = np.copysign(np.log(size, out=size), values, dtype=np.float32)
    return signed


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
