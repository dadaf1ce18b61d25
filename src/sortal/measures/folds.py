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

    Each large group goes to the emptiest fold. The rest are dealt out by the room that is left.
    """
    members, sizes, large, small = _in_turn(labels, groups, 1 / count, seed)
    folds, filled = np.empty(len(sizes), np.int64), np.zeros(count)
    for group in large:
        folds[group] = filled.argmin()
        filled[folds[group]] += sizes[group]
    room = (len(groups) / count - filled).clip(0)
    quotas = np.ceil(len(small) * room / max(room.sum(), 1)).astype(int)
    turns = np.concatenate([(np.arange(quota) + 0.5) / quota for quota in quotas])
    folds[small] = np.repeat(np.arange(count), quotas)[np.argsort(turns, kind="stable")][
        : len(small)
    ]
    return folds[members]


def hold_out(labels: Rows, groups: Array, share: float, seed: list[int]) -> Array:
    """A mask of that share of each label's rows, as nearly as whole groups allow."""
    members, sizes, large, small = _in_turn(labels, groups, share, seed)
    held, order, owed = np.zeros(len(sizes), bool), np.append(large, small), 1e-9
    for group, size in zip(order.tolist(), sizes[order].tolist(), strict=True):
        owed += share * size
        if owed >= (size + 1) / 2 and size <= 2 * share * len(groups):
            held[group], owed = True, owed - size
    mask: Array = held[members]
    return mask


def _in_turn(labels: Rows, groups: Array, share: float, seed: int | list[int]) -> tuple[Array, ...]:
    """Each row's group, their sizes, and the groups that are large and small beside that share.

    Groups are shuffled and sorted by their rarest label, and the large ones then by size.
    """
    _, firsts, members = np.unique(groups, return_index=True, return_inverse=True)
    shuffled, sizes = np.random.default_rng(seed).permutation(len(firsts)), np.bincount(members)
    order = shuffled[np.argsort(rarest_labels(labels)[firsts[shuffled]], kind="stable")]
    is_large = sizes[order] > max(share * len(groups) / 20, 1)
    large = order[is_large]
    return members, sizes, large[np.argsort(-sizes[large], kind="stable")], order[~is_large]


def growing_order(labels: Rows, seed: list[int]) -> Array:
    """The rows in an order of which any first part has each label in about its proportion."""
    random, strata = np.random.default_rng(seed), rarest_labels(labels)
    order = np.lexsort((random.random(len(strata)), strata))
    ordered, sizes = strata[order], np.bincount(strata)
    places = np.arange(len(order)) - np.searchsorted(ordered, ordered)
    return order[np.argsort((places + random.random(len(sizes))[ordered]) / sizes[ordered])]
