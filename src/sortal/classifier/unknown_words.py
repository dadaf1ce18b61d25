"""The words of some documents that a model has never seen. A rise in them is a sign of drift."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.corpus.documents import Documents
from sortal.index.counting import Counts, count_terms
from sortal.index.index import Index


class Words(NamedTuple):
    """Some documents' words, and which of them a model does not know."""

    counts: Counts
    frequencies: Array  # in the model's documents
    unknown: Array

    @classmethod
    def of(
        cls, index: Index, documents: Documents, threads: int | None, learned: bool = False
    ) -> "Words | None":
        """If these documents were `learned`, a word counts as it would have without them."""
        block = index.blocks[0]
        if block.terms.characters or block.terms.marks:
            return None
        terms = replace(block.terms, orders=(1, 1), punctuation=False, edges=False, field_weight=())
        counts = count_terms(documents.visible(), terms, threads)
        numbers = block.vocabulary.find(counts.vocabulary.hashes)
        frequencies = np.append(block.weigher.frequencies, 0)[numbers]
        others = frequencies - learned * counts.matrix.column_counts()
        return cls(counts, frequencies, others < block.weigher.weighting.min_df)

    def shares(self) -> Array:
        """For each document, how many of its distinct words are unknown."""
        rows, words = self.counts.matrix.coordinates()
        lengths = self.counts.matrix.lengths
        shares: Array = np.bincount(rows, self.unknown[words], len(lengths)) / lengths.clip(1)
        return shares
