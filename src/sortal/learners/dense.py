"""Logistic regression on dense features. A softmax does better than one against the rest there."""

from dataclasses import replace

import numpy as np
from scipy.optimize import minimize

from sortal.base.arrays import Array
from sortal.base.blas import one_blas_thread
from sortal.learners.learner import Problem
from sortal.learners.linear import LinearModel

_STEPS, _ROUGH_STEPS = 60, 25


@one_blas_thread()
def fit_dense(vectors: Array, problem: Problem, c: float) -> LinearModel:
    """Minimises |w|² / 2 + c Σ log loss. Of the problem, it takes the labels and the weights."""
    truth = problem.labels.to_mask()
    signs, sizes = np.where(truth, -1, 1).astype(np.float32), truth.sum(axis=0)
    costs = (problem.row_weights[:, None] * np.where(truth, problem.emphasis, 1)).astype(np.float32)
    # Along the principal axes, each scaled by about its curvature, far fewer steps are needed.
    centre = vectors.mean(axis=0)
    centred = np.column_stack([vectors - centre, np.ones(len(vectors), np.float32)])
    energies, axes = np.linalg.eigh((centred.T @ centred).astype(float))
    basis = axes / np.sqrt(energies.clip(0) / (4 * truth.shape[1]) + 1 / c)
    features = centred @ basis.astype(np.float32)
    penalty = basis[:-1].T @ basis[:-1] / c + 1e-3 * np.outer(basis[-1], basis[-1])
    start = np.log((sizes + 0.5) / (len(truth) + 1 - sizes * (not problem.exclusive)))
    start -= start.mean() * problem.exclusive

    def loss(flat: Array) -> tuple[float, Array]:
        weights = flat.reshape(len(basis), -1)
        margins = features @ weights.astype(np.float32) + start.astype(np.float32)
        if problem.exclusive:
            margins -= margins.max(axis=1, keepdims=True)
            chances = np.exp(margins.clip(-60))
            totals = chances.sum(axis=1, keepdims=True)
            losses = (np.log(totals[:, 0]) - margins[truth]) * costs[:, 0]
            errors = (chances / totals - truth) * costs
        else:
            against = np.exp((signs * margins).clip(-60, 60))
            losses, errors = np.log1p(against) * costs, signs * against / (1 + against) * costs
        pull = penalty @ weights
        value = losses.sum(dtype=float) + (weights * pull).sum() / 2
        return float(value), (features.T @ errors + pull).ravel()

    steps = _ROUGH_STEPS if problem.rough else _STEPS
    zeros = np.zeros(len(basis) * truth.shape[1])
    found = minimize(
        loss, zeros, jac=True, method="L-BFGS-B", options={"maxiter": steps, "ftol": 1e-5}
    )
    weights = basis @ found.x.reshape(len(basis), -1)
    bias = start + weights[-1] - centre @ weights[:-1]
    return replace(LinearModel.of(weights[:-1].astype(np.float32)), bias=bias)
