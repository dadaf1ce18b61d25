"""Stratified folds in which related rows stay together."""

import numpy as np

from sortal.base.arrays import Array
from sortal.base.sparse import Rows


def rarest_labels(labels: Rows) -> Array:
    """Each row's stratum: the rank by frequency of its rarest label. Rows without one come last."""
    ranks = np.argsort(np.argsort(labels.column_counts(), kind="stable"))
    strata = np.full(labels.height, labels.width)
    rows, columns = labels.coordinates()
    np.minimum.at(strata, rows, ranks[columns])
    return strata


def assign_folds(labels: Rows, groups: Array, count: int, seed: int | list[int]) -> Array:
    """A fold from 0 to `count` - 1 for each row. Rows with the same value in `groups` share one.

    Groups are shuffled, sorted by their rarest label and dealt out in turn.
    """
    _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
    shuffled = np.random.default_rng(seed).permutation(len(firsts))
    dealt = shuffled[np.argsort(rarest_labels(labels)[firsts[shuffled]], kind="stable")]
    folds = np.empty(len(firsts), np.int64)
    folds[dealt] = np.arange(len(firsts)) % count
    return folds[members]


def hold_out(labels: Rows, groups: Array, share: float, seed: list[int]) -> Array:
    """A mask of that share of each label's groups."""
    turns = assign_folds(labels, groups, labels.height, seed)
    held: Array = np.floor((turns + 1) * share) > np.floor(turns * share)
    return held


def growing_order(labels: Rows, seed: list[int]) -> Array:
    """The rows in an order of which any first part has each label in about its proportion."""
    random, strata = np.random.default_rng(seed), rarest_labels(labels)
    order = np.lexsort((random.random(len(strata)), strata))
    ordered, sizes = strata[order], np.bincount(strata)
    places = np.arange(len(order)) - np.searchsorted(ordered, ordered)
    return order[np.argsort((places + random.random(len(sizes))[ordered]) / sizes[ordered])]
