"""Phrases whose words occur together more often than chance would have it."""

import numpy as np

from sortal.base.arrays import Array
from sortal.base.sparse import DROPPED, Rows
from sortal.index.spans import Spans
from sortal.index.vocabulary import Vocabulary
from sortal.reduce.filters import FILTERS

# Dunning's log-likelihood ratio at p = 0.001, which says too much of a phrase seen once or twice.
_LEAST_RATIO, _LEAST_COUNT = 10.83, 3


def collocations(vocabulary: Vocabulary, counts: Rows) -> Array:
    """A mask of the single words, and of the phrases whose first word and rest are associated."""
    text, starts, lengths = vocabulary.spellings
    spaces = np.append(np.flatnonzero(text == ord(" ")), len(text))
    cuts = (spaces[np.searchsorted(spaces, starts)] - starts).astype(np.int32)
    phrases = np.flatnonzero(cuts < lengths)
    starts, lengths, cuts = starts[phrases], lengths[phrases], cuts[phrases]
    first = vocabulary.find(Spans(text, starts, cuts).hashes())
    rest = vocabulary.find(Spans(text, starts + cuts + 1, lengths - cuts - 1).hashes())

    counts = counts.packed()
    occurrences = np.bincount(counts.columns, counts.values, counts.width)
    both = occurrences[phrases]
    words = occurrences.sum() - both.sum()
    cells = both, occurrences[first] - both, occurrences[rest] - both
    a, b, c, d = (cell.clip(0) for cell in (*cells, words - sum(cells) + 1))
    ratios = 2 * np.log(2) * (a + b + c + d) * FILTERS["information-gain"](a, b, c, d)
    kept = np.ones(len(vocabulary), bool)
    known = (first != DROPPED) & (rest != DROPPED)
    kept[phrases] = known & (a >= _LEAST_COUNT) & (a * d > b * c) & (ratios >= _LEAST_RATIO)
    return kept
