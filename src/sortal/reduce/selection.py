"""Which terms to keep: the best by a filter, or the set with which a learner validates best."""

from collections.abc import Callable

import numpy as np

from sortal.base import progress
from sortal.base.arrays import Array
from sortal.base.errors import OptionError

_MOST_WRAPPER_STEPS = 2000


def amount_of(amount: float, whole: int) -> int:
    """An amount up to 1 is a share of the whole, and a larger one a count."""
    return min(max(round(amount * whole if amount <= 1 else amount), 1), whole)


def best_terms(scores: Array, count: int) -> Array:
    """A mask of the `count` highest. Of equals, the first are kept."""
    if count >= len(scores):
        return np.ones(len(scores), bool)
    bar = np.partition(scores, -count)[-count]
    kept: Array = scores > bar
    kept[np.flatnonzero(scores == bar)[: count - np.count_nonzero(kept)]] = True
    return kept


def wrapper_selection(
    terms: int, step: float, attempt: Callable[[Array], tuple[float, Array]]
) -> Array:
    """Drop the least useful terms, `step` at a time, and give the mask that scored best.

    A step below 1 is a share of the terms left. `attempt` trains on a mask of terms, and gives its
    score on validation data and each of those terms' usefulness. A tie goes to the smaller set.
    """
    sizes = [terms]
    while (size := sizes[-1] - max(int(step * sizes[-1] if step < 1 else step), 1)) >= 1:
        sizes.append(size)
        if len(sizes) > _MOST_WRAPPER_STEPS:
            raise OptionError(
                f"wrapper_step={step:g} would train over {_MOST_WRAPPER_STEPS:,} times on "
                f"{terms:,} terms. Take larger steps, or raise min_df."
            )
    kept = best = np.ones(terms, bool)
    best_score, usefulness = -np.inf, np.zeros(terms)
    with progress.step("Selecting", len(sizes)) as advance:
        for size in sizes:
            kept = kept.copy()
            kept[kept] = best_terms(usefulness, size)
            score, usefulness = attempt(kept)
            if score >= best_score:
                best, best_score = kept, score
            advance(1)
    return best
