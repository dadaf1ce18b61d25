"""Rocchio's prototype of what someone wants, from documents that they judged."""

import numpy as np

from sortal.base.arrays import Array
from sortal.base.sparse import Rows
from sortal.learners.learner import Problem
from sortal.learners.rocchio import Rocchio

_ADDED_TERMS = 100


def prototype(examples: Rows, weights: Array, gamma: float = Rocchio.gamma) -> Rows:
    """A vector of length 1, or 0. An example is wanted as much as its weight is above 0."""
    labels = Rows.of_ones(np.ones(len(weights), np.int64), weights <= 0, 2)
    problem = Problem(examples.normalised(), labels, True, abs(weights), np.ones(2))
    return Rows.of_dense(Rocchio(gamma=gamma).fit(problem).term_weights()[:, :1].T)


def refined(query: Rows, relevant: Rows, irrelevant: Rows) -> Rows:
    """The query counts half as much as the mean of the relevant documents."""
    query = query.packed()
    weights = np.repeat(
        [max(relevant.height, 1) / 2 if len(query.columns) else 0, 1.0, -1.0],
        [1, relevant.height, irrelevant.height],
    )
    moved = prototype(Rows.stacked([query, relevant, irrelevant]), weights)
    return strongest_part(moved, _ADDED_TERMS + len(query.columns))


def strongest_part(vector: Rows, count: int) -> Rows:
    """Its largest positive entries."""
    best = np.argsort(-vector.values, kind="stable")[:count]
    best = np.sort(best[vector.values[best] > 0])
    kept = Rows.of_ones(np.array([len(best)]), vector.columns[best], vector.width)
    return kept._replace(values=vector.values[best])
