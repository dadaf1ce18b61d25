"""Named blocks of features side by side, which turn documents into rows of weights."""

from dataclasses import dataclass, replace
from itertools import accumulate

import numpy as np

from sortal.base.arrays import Array
from sortal.base.caching import cached_property
from sortal.base.sections import narrow
from sortal.base.sparse import Rows
from sortal.corpus.documents import Documents
from sortal.index.evidence import evidence_of
from sortal.index.ngrams import tally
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
    fields: tuple[str, ...]
    blocks: tuple[Block, ...]

    @property
    def width(self) -> int:
        return sum(block.weigher.width for block in self.blocks)

    @property
    def first_columns(self) -> list[int]:
        return list(accumulate((block.weigher.width for block in self.blocks[:-1]), initial=0))

    @cached_property
    def evidence(self) -> Array:
        terms, vocabularies = zip(*((b.terms, b.vocabulary) for b in self.blocks), strict=True)
        return np.concatenate(evidence_of(terms, vocabularies))

    def usable_threads(self, threads: int | None) -> int | None:
        """A custom tokenizer is never called from two threads."""
        return 1 if any(block.terms.tokenizer for block in self.blocks) else threads

    def transform(self, documents: Documents) -> Rows:
        counts, weighers = [], []
        for block, tokenizes in zip(self.blocks, self._tokenizes, strict=True):
            terms, vocabulary = block.terms, block.vocabulary
            if tokenizes:
                tokens = terms.tokens(documents)
            offsets, hashes, values, _ = tally(tokens, self.fields, terms, spelled=False)
            # Unknown terms keep their entries, since a document's length may count them.
            counts.append(Rows(offsets[:-1], offsets[1:], vocabulary.find(hashes), values, 0))
            weighers.append(block.weigher)
        return weigh(weighers, counts, spent=True)

    @cached_property
    def _tokenizes(self) -> list[bool]:
        """Which blocks cannot use the tokens of the block before."""
        rules = [replace(block.terms, orders=(1, 1)) for block in self.blocks]
        return [own != before for own, before in zip(rules, [None, *rules], strict=False)]

    def fixed_order(self) -> tuple[list[Array], Array]:
        """Each block's terms by frequency and then hash, and the same as the index's columns.

        In the order first met, the word pairs would spell out the training texts.
        """
        orders = [_by_frequency(b.vocabulary.hashes, b.weigher.frequencies) for b in self.blocks]
        columns = (first + own for first, own in zip(self.first_columns, orders, strict=True))
        return orders, np.concatenate(list(columns))

    def reordered(self, orders: list[Array]) -> "Index":
        blocks = (
            replace(
                block,
                vocabulary=Vocabulary(block.vocabulary.spellings.take(order)),
                weigher=replace(block.weigher, frequencies=block.weigher.frequencies[order]),
            )
            for block, order in zip(self.blocks, orders, strict=True)
        )
        return replace(self, blocks=tuple(blocks))

    def feature_names(self) -> list[str]:
        """Each column's term. Character n-grams that come after words are marked "chars:"."""
        return [
            f"{block.name}:{term}" if number and block.terms.characters else term
            for number, block in enumerate(self.blocks)
            for term in readable(block.vocabulary.spellings)
        ]


def _by_frequency(hashes: Array, frequencies: Array) -> Array:
    """NumPy sorts plain numbers several times as fast as it finds their order."""
    places = np.uint64((1 << len(hashes).bit_length()) - 1)
    keys = hashes & ~places | np.arange(len(hashes), dtype=np.uint64)
    keys.sort()
    order = (keys & places).astype(np.int32)
    if ((keys[1:] ^ keys[:-1]) <= places).any():  # two differ only in the bits that were cut off
        order = order.take(hashes.take(order).argsort(kind="stable"))
    rarities = narrow(frequencies.max(initial=0) - frequencies)  # 16 bits are sorted by radix
    return order.take(rarities.take(order).argsort(kind="stable"))
