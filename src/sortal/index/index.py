"""Named blocks of features side by side: counted once, then weighted for any set of rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import InputError
from sortal.base.sparse import Rows
from sortal.corpus.documents import Documents
from sortal.index.counting import Counts, count_known, count_terms, map_chunks
from sortal.index.spans import Spans
from sortal.index.terms import Terms, readable
from sortal.index.vocabulary import Vocabulary
from sortal.index.weighting import Weigher, Weighting, weigh


@dataclass(frozen=True)
class BlockRecipe:
    name: str
    terms: Terms
    weighting: Weighting


@dataclass(frozen=True)
class Block:
    name: str
    terms: Terms
    vocabulary: Vocabulary
    weigher: Weigher


@dataclass(frozen=True)
class Index:
    """Turns documents into rows of weights."""

    fields: tuple[str, ...]
    blocks: tuple[Block, ...]

    @property
    def width(self) -> int:
        return sum(block.weigher.width for block in self.blocks)

    def usable_threads(self, threads: int | None) -> int | None:
        """A custom tokenizer is never called from two threads."""
        return 1 if any(block.terms.tokenizer for block in self.blocks) else threads

    def transform(self, documents: Documents) -> Rows:
        counts = [count_known(documents, block.terms, block.vocabulary) for block in self.blocks]
        return weigh([block.weigher for block in self.blocks], counts, spent=True)

    def feature_names(self) -> list[str]:
        """Each column's term. Beyond the first block, the block's name comes before it."""
        return [
            f"{block.name}:{term}" if number else term
            for number, block in enumerate(self.blocks)
            for term in readable(block.vocabulary.spellings)
        ]


class CountedCorpus:
    """Training documents, tokenized once however many folds and weightings follow."""

    def __init__(self, documents: Documents, threads: int | None) -> None:
        self.documents = documents
        self._threads = threads
        self._counts: dict[Terms, Counts] = {}

    def counts(self, terms: Terms) -> Counts:
        if terms not in self._counts:
            self._counts[terms] = count_terms(self.documents, terms, self._threads)
        return self._counts[terms]

    def first_copies(self) -> Array:
        """For each document, the first that is the same but for its case and spacing."""
        pieces = map_chunks(_fingerprints, self.documents, self._threads)
        _, firsts, members = np.unique(np.concatenate(pieces), True, True)
        return firsts[members]

    def split(self, recipes: Sequence[BlockRecipe], train: Array, test: Array) -> tuple[Rows, Rows]:
        """Both sets of rows, with the vocabulary and the idf of the training rows alone."""
        counts = [self.counts(recipe.terms).matrix for recipe in recipes]
        seen, unseen = ([block.take(rows) for block in counts] for rows in (train, test))
        weighers = self._weighers(recipes, seen)
        return weigh(weighers, seen, self._threads), weigh(weighers, unseen, self._threads)

    def finish(self, recipes: Sequence[BlockRecipe]) -> tuple[Index, Rows]:
        """The index of all the documents, and their weights. This lets go of the counts."""
        matrices, vocabularies = zip(*(self.counts(r.terms) for r in recipes), strict=True)
        self._counts.clear()
        weighers = self._weighers(recipes, matrices)
        if not any(weigher.width for weigher in weighers):
            raise InputError(
                "No term is left: the texts have no words, or min_df or stop_words drops them all."
            )
        blocks = tuple(
            Block(recipe.name, recipe.terms, vocabulary.subset(weigher.kept), weigher.pruned())
            for recipe, vocabulary, weigher in zip(recipes, vocabularies, weighers, strict=True)
        )
        return Index(self.documents.fields, blocks), weigh(weighers, matrices, self._threads, spent=True)

    def _weighers(self, recipes: Sequence[BlockRecipe], counts: Sequence[Rows]) -> list[Weigher]:
        return [
            Weigher.fit(recipe.weighting, block, self._threads)
            for recipe, block in zip(recipes, counts, strict=True)
        ]


def _fingerprints(documents: Documents) -> Array:
    tokens = Terms(punctuation=True).tokens(documents)
    bounds = tokens.bounds[tokens.parts[:: len(documents.fields)]]
    return Spans.end_to_end(tokens.text, np.diff(bounds).astype(np.int32)).hashes()
