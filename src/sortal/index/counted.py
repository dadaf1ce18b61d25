"""Training documents, tokenized once however many folds and weightings follow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from sortal.base.arrays import Array
from sortal.base.caching import cached_property
from sortal.base.errors import InputError
from sortal.base.sparse import Rows
from sortal.corpus.documents import Documents
from sortal.index.counting import Counts, count_terms, map_chunks
from sortal.index.evidence import evidence_points
from sortal.index.index import Block, BlockRecipe, Index
from sortal.index.spans import Spans
from sortal.index.terms import Terms
from sortal.index.weighting import Weigher, weigh

ALL = slice(None)

_STOCK_PHRASE_BYTES, _PADDED_SHARE = 22, 0.1


@dataclass(frozen=True)
class Features:
    """Blocks of counts, with the vocabulary and the idf of some training rows alone."""

    recipes: Sequence[BlockRecipe]
    counts: Sequence[Counts]
    weighers: Sequence[Weigher]
    threads: int | None

    def matrix(self, rows: Array | slice = ALL, spent: bool = False) -> Rows:
        """The rows' weights. Counts that are `spent` are not needed again, and may be reused."""
        counts = [block.matrix.take(rows) for block in self.counts]
        return weigh(self.weighers, counts, self.threads, spent)

    def by_column(self, by_term: Sequence[Array]) -> Array:
        """Figures for each block's counted terms, as one array for the kept ones."""
        return np.concatenate([a[w.kept] for a, w in zip(by_term, self.weighers, strict=True)])

    def keeping(self, columns: Array) -> "Features":
        """The same, with only the columns that a mask keeps."""
        masks = np.split(columns, np.cumsum([weigher.width for weigher in self.weighers])[:-1])
        weighers = []
        for weigher, mask in zip(self.weighers, masks, strict=True):
            frequencies = weigher.frequencies.copy()
            frequencies[weigher.kept] *= mask
            weighers.append(replace(weigher, frequencies=frequencies))
        return replace(self, weighers=weighers)

    def index(self, fields: tuple[str, ...]) -> Index:
        if not any(weigher.width for weigher in self.weighers):
            raise InputError(
                "No term is left: the texts have no words, or min_df or stop_words drops them all."
            )
        blocks = (
            Block(
                recipe.name, recipe.terms, counts.vocabulary.subset(weigher.kept), weigher.pruned()
            )
            for recipe, counts, weigher in zip(
                self.recipes, self.counts, self.weighers, strict=True
            )
        )
        return Index(fields, tuple(blocks))


class CountedCorpus:
    def __init__(self, documents: Documents, threads: int | None) -> None:
        self.documents = documents
        self._threads = threads
        self._counts: dict[Terms, Counts] = {}
        self._evidence: dict[tuple[Terms, bool], Array] = {}

    def counts(self, recipes: Sequence[BlockRecipe]) -> list[Counts]:
        for recipe in recipes:
            if recipe.terms not in self._counts:
                self._counts[recipe.terms] = count_terms(
                    self.documents, recipe.terms, self._threads
                )
        return [self._counts[recipe.terms] for recipe in recipes]

    def evidence(self, recipes: Sequence[BlockRecipe]) -> list[Array]:
        """The evidence points of each block's counted terms."""
        keys = [(recipe.terms, len(recipes) == 1) for recipe in recipes]
        for key, counts in zip(keys, self.counts(recipes), strict=True):
            if key not in self._evidence:
                self._evidence[key] = evidence_points(key[0], counts.vocabulary, key[1])
        return [self._evidence[key] for key in keys]

    def features(self, recipes: Sequence[BlockRecipe], rows: Array | slice = ALL) -> Features:
        counts = self.counts(recipes)
        weighers = [
            Weigher.fit(recipe.weighting, block.matrix.take(rows), self._threads)
            for recipe, block in zip(recipes, counts, strict=True)
        ]
        return Features(recipes, counts, weighers, self._threads)

    @cached_property
    def groups(self) -> Array:
        """A number that copies of a text share. They share a fold, so no estimate is flattered.

        Stock phrases ("Okay.") recur in real use too, so they go alone. But where long texts are
        copied as well, the data has been padded with copies, and no phrase is trusted.
        """
        hashes, sizes = self._own_fingerprints
        _, firsts, members = np.unique(hashes, return_index=True, return_inverse=True)
        groups, long = firsts[members], sizes > 2 * _STOCK_PHRASE_BYTES
        if np.sum(long & (groups != np.arange(len(groups)))) <= _PADDED_SHARE * np.sum(long):
            short = np.flatnonzero(sizes <= _STOCK_PHRASE_BYTES)
            groups[short] = -1 - short
        return groups

    def has_copies_of(self, documents: Documents) -> Array:
        """Which of some other documents are here too, stock phrases aside."""
        hashes, sizes = _fingerprints(documents, self._threads)
        copies: Array = np.isin(hashes, self._own_fingerprints[0]) & (sizes > _STOCK_PHRASE_BYTES)
        return copies

    @cached_property
    def _own_fingerprints(self) -> tuple[Array, ...]:
        return _fingerprints(self.documents, self._threads)


def _fingerprints(documents: Documents, threads: int | None) -> tuple[Array, ...]:
    """Each document's hash and size, whatever its case and spacing."""

    def of_chunk(chunk: Documents) -> tuple[Array, Array]:
        tokens = Terms(punctuation=True).tokens(chunk)
        sizes = np.diff(tokens.bounds[tokens.parts[:: len(chunk.fields)]]).astype(np.int32)
        return Spans.end_to_end(tokens.text, sizes).hashes(), sizes

    return tuple(map(np.concatenate, zip(*map_chunks(of_chunk, documents, threads), strict=True)))
