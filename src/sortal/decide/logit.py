"""Small logistic regressions, many at once, by Newton's method."""

import numpy as np

from sortal.base.arrays import Array

_MOST_STEPS = 30


def sigmoid(logits: Array) -> Array:
    chances: Array = 0.5 + 0.5 * np.tanh(0.5 * logits)
    return chances


def fit_logits(
    features: Array, targets: Array, weights: Array, groups: Array, prior: Array, ridge: Array
) -> Array:
    """Coefficients [group, feature], each drawn toward `prior` as hard as `ridge` says.

    `features` is [feature, case], and the cases are sorted by group, each of which has some. No sum
    goes through BLAS, whose rounding depends on its threads.
    """
    firsts = np.flatnonzero(np.diff(groups, prepend=-1))
    coefficients = np.tile(prior, (len(firsts), 1)).astype(float)
    lower, upper = np.tril_indices(len(features))
    products = features[lower] * features[upper]

    def evaluate(trial: Array) -> tuple[Array, Array]:
        logits = np.einsum("fc,cf->c", features, trial[groups])
        losses = np.maximum(logits, 0) + np.log1p(np.exp(-abs(logits))) - targets * logits
        penalties = (ridge * (trial - prior) ** 2).sum(axis=1) / 2
        return logits, np.add.reduceat(weights * losses, firsts) + penalties

    logits, losses = evaluate(coefficients)
    for _ in range(_MOST_STEPS):
        chances = sigmoid(logits)
        slopes = np.add.reduceat(features * (weights * (chances - targets)), firsts, axis=1).T
        slopes += ridge * (coefficients - prior)
        bends = np.add.reduceat(products * (weights * chances * (1 - chances)), firsts, axis=1).T
        hessians = np.empty((len(firsts), len(features), len(features)))
        hessians[:, lower, upper] = hessians[:, upper, lower] = bends
        steps = np.linalg.solve(hessians + np.diag(ridge), slopes[:, :, None])[:, :, 0]
        if (steps * slopes).sum(axis=1).max() < 1e-3:
            break
        for _ in range(_MOST_STEPS):
            logits, new_losses = evaluate(coefficients - steps)
            if not (worse := new_losses > losses + 1e-9).any():
                break
            steps[worse] /= 2
        coefficients, losses = coefficients - steps, new_losses
    return coefficients
