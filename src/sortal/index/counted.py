"""Training documents, tokenized once however many folds and weightings follow."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest
from threading import Lock

import numpy as np

from sortal.base.arrays import Array
from sortal.base.caching import cached_property
from sortal.base.errors import InputError
from sortal.base.sparse import DROPPED, Rows, renumbering
from sortal.corpus.documents import Documents
from sortal.index.counting import Counts, count_terms, map_chunks
from sortal.index.encoder import LocatedEncoder
from sortal.index.evidence import evidence_points
from sortal.index.index import Block, BlockRecipe, Index
from sortal.index.kin import families
from sortal.index.spans import Spans
from sortal.index.terms import Terms
from sortal.index.twins import Twins
from sortal.index.weighting import Weigher, weigh

ALL = slice(None)

_WORDS_AND_PAIRS = Terms(orders=(1, 2))
STOCK_PHRASE_BYTES, _STOCK_PHRASE_COPIES, _PADDED_SHARE = 22, 4, 0.1


@dataclass(frozen=True)
class Features:
    """Blocks of counts, with the vocabulary and the idf of some training rows alone."""

    recipes: Sequence[BlockRecipe]
    counts: Sequence[Counts]
    weighers: Sequence[Weigher]
    threads: int | None
    twins: Sequence[Twins] = ()  # each block's, if they are merged

    def matrix(self, rows: Array | slice = ALL, spent: bool = False) -> Rows:
        """The rows' weights. Counts that are `spent` are not needed again, and may be reused."""
        counts = [block.matrix.take(rows) for block in self.counts]
        return weigh(self.weighers, counts, self.threads, spent)

    def by_column(self, by_term: Sequence[Array]) -> Array:
        """Figures for each block's counted terms, as one array for the kept ones."""
        return np.concatenate(list(map(np.compress, (own.kept for own in self.weighers), by_term)))

    def columns_of_twins(self) -> Array:
        """For each column that there would be without merging, the one that stands for it."""
        columns, first = [], 0
        for weigher, twins in zip(self.weighers, self.twins, strict=True):
            own = renumbering(weigher.kept)[twins.eldest]
            columns.append(first + own[own != DROPPED])
            first += weigher.width
        return np.concatenate(columns)

    def keeping(self, columns: Array) -> "Features":
        """The same, with only the columns that a mask keeps."""
        masks = np.split(columns, np.cumsum([weigher.width for weigher in self.weighers])[:-1])
        weighers = []
        for weigher, mask in zip(self.weighers, masks, strict=True):
            frequencies = weigher.frequencies.copy()
            frequencies[weigher.kept] *= mask
            weighers.append(replace(weigher, frequencies=frequencies))
        return replace(self, weighers=weighers)

    def check_terms(self) -> None:
        if not any(weigher.width for weigher in self.weighers):
            raise InputError(
                "No term is left: the texts have no words, or min_df or stop_words drops them all."
            )

    def index(self, fields: tuple[str, ...]) -> Index:
        self.check_terms()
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
    def __init__(
        self, documents: Documents, threads: int | None, ties: Array | None = None
    ) -> None:
        """Documents with the same number in `ties` belong together, as copies do."""
        self.documents = documents
        self._threads, self._ties = threads, ties
        self._counts: dict[Terms, Counts] = {}
        self._twins: dict[Terms, Twins] = {}
        self._evidence: dict[tuple[Terms, bool], Array] = {}
        self._vectors: dict[LocatedEncoder, Array] = {}
        self._counting = Lock()

    def counts(self, recipes: Sequence[BlockRecipe]) -> list[Counts]:
        return [self.counts_of(recipe.terms) for recipe in recipes]

    def counts_of(self, terms: Terms) -> Counts:
        with self._counting:
            if terms not in self._counts:
                self._counts[terms] = count_terms(self.documents, terms, self._threads)
        return self._counts[terms]

    def twins(self, recipes: Sequence[BlockRecipe]) -> list[Twins]:
        for recipe, counts in zip(recipes, self.counts(recipes), strict=True):
            with self._counting:
                if recipe.terms not in self._twins:
                    self._twins[recipe.terms] = Twins.of(counts.matrix)
        return [self._twins[recipe.terms] for recipe in recipes]

    def vectors(self, encoder: LocatedEncoder) -> Array:
        with self._counting:
            if encoder not in self._vectors:
                self._vectors[encoder] = encoder.embed(self.documents, self._threads)
        return self._vectors[encoder]

    def evidence(self, recipes: Sequence[BlockRecipe], merged: bool = False) -> list[Array]:
        """The evidence points of each block's counted terms, or of its `merged` twins."""
        points = self._points(recipes)
        if merged:
            sums = map(Twins.summed, self.twins(recipes), points)
            return [own.clip(max=255).astype(np.uint8) for own in sums]
        return points

    def _points(self, recipes: Sequence[BlockRecipe]) -> list[Array]:
        keys = [(recipe.terms, len(recipes) == 1 + recipes[-1].terms.marks) for recipe in recipes]
        for key, counts in zip(keys, self.counts(recipes), strict=True):
            if key not in self._evidence:
                self._evidence[key] = evidence_points(key[0], counts.vocabulary, key[1])
        return [self._evidence[key] for key in keys]

    def features(
        self, recipes: Sequence[BlockRecipe], rows: Array | slice = ALL, merged: bool = False
    ) -> Features:
        """`merged` ones have one column for each set of twins, so they make no index."""
        counts, twins = self.counts(recipes), self.twins(recipes) if merged else []
        weighers = [
            Weigher.fit(recipe.weighting, block.matrix.take(rows), self._threads, own and own.sizes)
            for recipe, block, own in zip_longest(recipes, counts, twins)
        ]
        return Features(recipes, counts, weighers, self._threads, twins)

    @cached_property
    def groups(self) -> Array:
        """A number that copies and near-copies share. They share a fold, so nothing is flattered.

        Stock phrases ("Okay.") recur in real use too, so they go alone. But where long texts are
        copied as well, or most short ones are, the data is padded and no phrase is trusted.
        """
        groups, sizes = self.originals.copy(), self._own_fingerprints[1]
        copies, is_first = np.bincount(groups)[groups], groups == np.arange(len(groups))
        short, long = sizes <= STOCK_PHRASE_BYTES, sizes > 2 * STOCK_PHRASE_BYTES
        padded = np.sum(long & ~is_first) > _PADDED_SHARE * np.sum(long)
        if not padded and np.sum(short & (copies == 1)) >= np.sum(short & is_first) / 2:
            stock = np.flatnonzero(short & (copies >= _STOCK_PHRASE_COPIES))
            groups[stock] = -1 - stock
        distinct = np.flatnonzero(is_first)
        kin = np.arange(len(groups))
        kin[distinct] = distinct[families(self.words_and_pairs(keep=False).matrix.take(distinct))]
        return _merged(groups, kin, *([] if self._ties is None else [self._ties]))

    def words_and_pairs(self, keep: bool = True) -> Counts:
        """Of the text that a reader sees."""
        visible = self.documents.visible()
        if visible is self.documents and (keep or _WORDS_AND_PAIRS in self._counts):
            return self.counts_of(_WORDS_AND_PAIRS)
        return count_terms(visible, _WORDS_AND_PAIRS, self._threads)

    @cached_property
    def originals(self) -> Array:
        """For each document, the first with the same text, whatever its case and spacing."""
        return firsts_alike(self._own_fingerprints[0])

    def has_copies_of(self, documents: Documents, stock_phrases: bool = False) -> Array:
        """Which of some other documents are here too."""
        hashes, sizes = _fingerprints(documents, self._threads)
        counted = sizes > (0 if stock_phrases else STOCK_PHRASE_BYTES)
        copies: Array = np.isin(hashes, self._own_fingerprints[0]) & counted
        return copies

    @cached_property
    def _own_fingerprints(self) -> tuple[Array, ...]:
        return _fingerprints(self.documents, self._threads)


class CountedPart(CountedCorpus):
    """Some rows of a corpus. The other rows' terms are there too, but in no document."""

    def __init__(self, whole: CountedCorpus, rows: Array) -> None:
        super().__init__(whole.documents.take(rows), whole._threads)
        self._whole, self._rows = whole, rows
        self.groups = whole.groups[rows]

    def counts_of(self, terms: Terms) -> Counts:
        matrix, vocabulary = self._whole.counts_of(terms)
        return Counts(matrix.take(self._rows), vocabulary)

    def _points(self, recipes: Sequence[BlockRecipe]) -> list[Array]:
        return self._whole._points(recipes)

    def vectors(self, encoder: LocatedEncoder) -> Array:
        vectors: Array = self._whole.vectors(encoder)[self._rows]
        return vectors


def firsts_alike(values: Array) -> Array:
    """For each item, the place of the first with its value."""
    _, firsts, members = np.unique(values, return_index=True, return_inverse=True)
    return firsts[members]


def _merged(*groupings: Array) -> Array:
    """One number for all the rows that any chain of shared groups links."""
    from scipy.sparse import coo_matrix
    from scipy.sparse.csgraph import connected_components

    count, links = len(groupings[0]), np.concatenate(list(map(firsts_alike, groupings)))
    rows = np.tile(np.arange(count), len(groupings))
    graph = coo_matrix((np.ones(len(rows)), (rows, links)), (count, count))
    return connected_components(graph.tocsr(), directed=False)[1].astype(np.int64)


def _fingerprints(documents: Documents, threads: int | None) -> tuple[Array, ...]:
    """Each document's hash and size, whatever its case and spacing."""

    def of_chunk(chunk: Documents) -> tuple[Array, Array]:
        tokens = Terms(punctuation=True).tokens(chunk := chunk.visible())
        sizes = np.diff(tokens.bounds[tokens.parts[:: len(chunk.fields)]]).astype(np.int32)
        return Spans.end_to_end(tokens.text, sizes).hashes(), sizes

    return tuple(map(np.concatenate, zip(*map_chunks(of_chunk, documents, threads), strict=True)))
