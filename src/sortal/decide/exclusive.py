"""Calibrated probabilities where a document has exactly one label.

A softmax with a fitted temperature shares the probability out. A logistic fit then corrects the
best label's share, from how far it leads and how high it stands. The order of labels never changes.
"""

from dataclasses import dataclass, field

import numpy as np

from sortal.base.arrays import Array
from sortal.base.kernels import kernel
from sortal.decide.logit import fit_logits

# The signs that the best label is right: its log odds by the softmax, its margin, two measures of
# its lead on the second that level off, as accuracy does where labels are noisy, and a constant.
SIGNS = 5
_UNCORRECTED = np.eye(SIGNS)[0]
_RIDGE = 3.0
_MOST_CELLS = 500_000  # of margins, for the temperature


@dataclass(frozen=True)
class ExclusiveCalibration:
    sharpness: float = 1.0  # one over the temperature
    correction: Array = field(default_factory=_UNCORRECTED.copy)

    def probabilities(self, margins: Array) -> Array:
        return _calibrate(margins, self.sharpness, self.correction)[0]

    @classmethod
    def fit(cls, margins: Array, truth: Array, weights: Array) -> "ExclusiveCalibration":
        """`truth` is [document, label]. A row without a label is one that the model cannot name."""
        labelled = np.flatnonzero(truth.any(axis=1))
        rows = labelled[:: 1 + margins.size // _MOST_CELLS]
        sharpness = _sharpness(margins[rows], truth[rows], weights[rows]) if len(rows) else 1.0
        signs = _calibrate(margins, sharpness, _UNCORRECTED)[1].T
        right = truth[np.arange(len(truth)), margins.argmax(axis=1)]
        targets = (right * len(right) + 1) / (len(right) + 2)  # a few cases prove no certainty
        used = np.ones(SIGNS, bool)
        while True:  # more of a sign must never mean less confidence
            correction = np.zeros(SIGNS)
            correction[used] = fit_logits(
                signs[used], targets, weights, np.zeros(len(right), int),
                _UNCORRECTED[used], np.full(used.sum(), _RIDGE),
            )[0]  # fmt: skip
            if correction[:-1].min() >= 0:
                return cls(sharpness, correction)
            used[correction[:-1].argmin()] = False


def _sharpness(margins: Array, truth: Array, weights: Array) -> float:
    """The softmax's likeliest scale, found by bisection on the slope of the loss."""
    gaps = margins - margins.max(axis=1, keepdims=True)
    doubt = 2 / (len(margins) + 2)
    wanted = (1 - doubt) * gaps[truth] + doubt * np.sort(gaps)[:, -2:].mean(axis=1)
    unit = 1 / max(-np.median(np.sort(gaps)[:, -2]), 1e-6)
    low, high = np.log(unit / 100), np.log(unit * 100)
    for _ in range(12):
        middle = (low + high) / 2
        chances = np.exp(np.exp(middle) * gaps)
        expected = (chances * gaps).sum(axis=1) / chances.sum(axis=1)
        low, high = (low, middle) if (weights * (expected - wanted)).sum() > 0 else (middle, high)
    return float(np.exp((low + high) / 2))


@kernel
def _calibrate(margins: Array, sharpness: float, correction: Array) -> tuple[Array, Array]:
    """The probabilities, and the signs from which the best label's was corrected."""
    count, labels = margins.shape
    chances, signs = np.empty((count, labels)), np.empty((count, SIGNS))
    for row in range(count):
        best, second = 0, -np.inf
        for label in range(1, labels):
            second = max(second, min(margins[row, label], margins[row, best]))
            best = label if margins[row, label] > margins[row, best] else best
        rest = 0.0
        for label in range(labels):
            chances[row, label] = np.exp(sharpness * min(margins[row, label] - second, 0))
            rest += chances[row, label] * (label != best)
        lead = sharpness * (margins[row, best] - second)
        signs[row, 0], signs[row, 1] = lead - np.log(rest), sharpness * margins[row, best]
        signs[row, 2], signs[row, 3], signs[row, 4] = np.sqrt(lead), 3 * lead / (lead + 1), 1
        odds = 0.0
        for sign in range(SIGNS):
            odds += correction[sign] * signs[row, sign]
        # The best label stays the likeliest, and a tie stays a tie.
        odds = max(odds, 1e-9 - np.log(rest)) if lead else -np.log(rest)
        share = 1 / (1 + np.exp(odds)) / rest
        for label in range(labels):
            chances[row, label] *= share
        chances[row, best] = 1 / (1 + np.exp(-odds)) if lead else share
    return chances, signs
