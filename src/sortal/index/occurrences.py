"""Where a document's terms stand in its original text, for explanations."""

from typing import NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.sparse import DROPPED
from sortal.corpus.documents import Documents
from sortal.index.index import Block
from sortal.index.ngrams import tally
from sortal.index.scanner import Tokens
from sortal.index.spans import Spans
from sortal.index.terms import Terms, readable
from sortal.index.vocabulary import Vocabulary


class Occurrence(NamedTuple):
    """A word or phrase in a text, and the part of the margin that falls on it."""

    term: str
    field: int
    start: int
    end: int
    contribution: float


class Occurrences(NamedTuple):
    """The same for many, as arrays. Each has the number of one of the `names`."""

    names: list[str]
    terms: Array
    fields: Array
    starts: Array
    ends: Array
    contributions: Array

    def listed(self) -> list[Occurrence]:
        names = map(self.names.__getitem__, self.terms.tolist())
        return list(map(Occurrence, names, *(array.tolist() for array in self[2:])))


def attribute(block: Block, document: Documents, columns: Array, amounts: Array) -> Occurrences:
    """Share the amounts of some of a block's terms among their occurrences, by field weight.

    Character n-grams say little to a reader, so their shares go to the words that they overlap.
    """
    tokens = block.terms.tokens(document, locate=True)
    _, hashes, counts, spellings = tally(tokens, document.fields, block.terms, distinct=False)
    terms = Vocabulary.of_hashes(block.vocabulary.hashes[columns]).find(hashes)
    known = np.flatnonzero(terms != DROPPED)
    terms, counts, spellings = terms[known], counts[known], spellings.take(known)
    shares = amounts[terms] * counts / np.bincount(terms, counts)[terms]
    first = np.searchsorted(tokens.bounds, spellings.starts, "right") - 1
    stop = np.searchsorted(tokens.bounds, spellings.starts + spellings.lengths)
    if block.terms.characters:
        words = Terms(lowercase=block.terms.lowercase, punctuation=True)
        tokens, shares = _folded(tokens, first, stop, shares, words.tokens(document, locate=True))
        first = np.flatnonzero(shares)
        stop, shares, spellings = first + 1, shares[first], tokens.spellings.take(first)
    return _located(tokens, first, stop, shares, spellings, document, block.terms)


def _folded(
    characters: Tokens, first: Array, stop: Array, shares: Array, words: Tokens
) -> tuple[Tokens, Array]:
    """Each word's share: an n-gram's is divided among its characters other than spaces."""
    spellings = characters.spellings
    printed = spellings.text[spellings.starts] != ord(" ")
    before = np.concatenate([[0], np.cumsum(printed)])
    first, stop = before[first], before[stop]
    each, size = shares / (stop - first), before[-1] + 1
    by_character = np.cumsum(np.bincount(first, each, size) - np.bincount(stop, each, size))[:-1]
    owners = np.searchsorted(_places(words), _places(characters)[printed], "right") - 1
    by_word = np.bincount(owners.clip(0), by_character, len(words.bounds) - 1)
    return words, np.where(abs(by_word) < 1e-12, 0, by_word)


def _places(tokens: Tokens) -> Array:
    """Each token's field and start, as one number that sorts."""
    fields = np.repeat(np.arange(len(tokens.parts) - 1), np.diff(tokens.parts))
    places: Array = fields << 32 | tokens.origins[::2]
    return places


def _located(
    tokens: Tokens,
    first: Array,
    stop: Array,
    shares: Array,
    spellings: Spans,
    document: Documents,
    terms: Terms,
) -> Occurrences:
    fields = np.searchsorted(tokens.parts, first, "right") - 1
    starts, ends = tokens.origins[2 * first], tokens.origins[2 * stop - 1]
    distinct = Vocabulary()
    numbers = distinct.add(spellings.hashes(), spellings)
    names = [name.strip() for name in readable(distinct.spellings)]
    if terms.stem:  # a reader looks for the word as it was written
        parts, forms = document.parts(), dict[tuple[int, str], int]()
        places = zip(*(own.tolist() for own in (numbers, fields, starts, ends)), strict=True)
        written = [forms.setdefault((n, parts[f][a:b]), len(forms)) for n, f, a, b in places]
        names = [_as_written(names[number], form, terms.lowercase) for number, form in forms]
        numbers = np.array(written, np.int32)
    return Occurrences(names, numbers, fields, starts, ends, shares)


def _as_written(name: str, form: str, lowercase: bool) -> str:
    word = " ".join(form.split())
    return name if not word or "<" in name else word.casefold() if lowercase else word
