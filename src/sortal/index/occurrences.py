"""Where a document's terms stand in its original text, for explanations."""

from functools import cache
from typing import NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.kernels import kernel
from sortal.corpus.documents import Documents
from sortal.index.index import Block
from sortal.index.ngrams import tally
from sortal.index.scanner import GAP
from sortal.index.spans import Spans
from sortal.index.terms import Terms, readable
from sortal.index.vocabulary import numbered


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
    terms = block.terms
    tokens = terms.tokens(document, locate=True)
    _, hashes, counts, spellings = tally(tokens, document.fields, terms, distinct=False)
    own = numbered(np.concatenate([block.vocabulary.hashes[columns], hashes]))[0][len(columns) :]
    runs = _shared(own, counts, *spellings[1:], amounts.astype(float), tokens.bounds)
    if terms.characters:
        words = _words(terms.lowercase).tokens(document, locate=True)
        tokens, runs = words, _folded(*runs, *tokens, words.parts, words.origins)
    fields, starts, ends, *spelled = _located(*runs[:2], *tokens)
    spellings = Spans(tokens.text, *spelled)
    numbers, firsts = numbered(spellings.hashes())
    names = readable(spellings.take(firsts))
    if terms.stem:  # a reader looks for the word as it was written
        parts, places = document.parts(), (own.tolist() for own in (numbers, fields, starts, ends))
        names = [
            _as_written(names[number], parts[field][start:end], terms.lowercase)
            for number, field, start, end in zip(*places, strict=True)
        ]
        numbers = np.arange(len(names))
    return Occurrences(names, numbers, fields, starts, ends, runs[2])


@cache
def _words(lowercase: bool) -> Terms:
    return Terms(lowercase=lowercase, punctuation=True)


def _as_written(name: str, form: str, lowercase: bool) -> str:
    word = " ".join(form.split())
    return name if not word or "<" in name else word.casefold() if lowercase else word


@kernel
def _shared(
    terms: Array, counts: Array, starts: Array, lengths: Array, amounts: Array, bounds: Array
) -> tuple[Array, Array, Array]:
    """Each occurrence of a term that has an amount, as a run of tokens, and its share of that."""
    token_at, totals = np.empty(bounds[-1], np.int64), np.zeros(len(amounts))
    for token in range(len(bounds) - 1):
        for at in range(bounds[token], bounds[token + 1]):
            token_at[at] = token
    for at in range(len(terms)):
        if terms[at] < len(amounts):
            totals[terms[at]] += counts[at]
    firsts, stops = np.empty(len(terms), np.int64), np.empty(len(terms), np.int64)
    shares, size = np.empty(len(terms)), 0
    for at in range(len(terms)):
        term = terms[at]
        if term < len(amounts):
            firsts[size] = token_at[starts[at]]
            stops[size] = token_at[starts[at] + lengths[at] - 1] + 1
            shares[size] = amounts[term] * counts[at] / totals[term]
            size += 1
    return firsts[:size], stops[:size], shares[:size]


@kernel
def _folded(
    firsts: Array,
    stops: Array,
    shares: Array,
    text: Array,
    bounds: Array,
    parts: Array,
    origins: Array,
    word_parts: Array,
    word_origins: Array,
) -> tuple[Array, Array, Array]:
    """Runs of characters as runs of one word. Spaces get no part of a share."""
    by_character, by_word = np.zeros(len(bounds)), np.zeros(word_parts[-1])
    for run in range(len(firsts)):
        printed = 0
        for character in range(firsts[run], stops[run]):
            printed += text[bounds[character]] != GAP
        for character in range(firsts[run], stops[run]):
            by_character[character] += shares[run] / printed
    for part in range(len(parts) - 1):
        word = min(word_parts[part], len(by_word) - 1)
        for character in range(parts[part], parts[part + 1] if len(by_word) else 0):
            start = origins[2 * character]
            while word + 1 < word_parts[part + 1] and word_origins[2 * word + 2] <= start:
                word += 1
            if text[bounds[character]] != GAP:
                by_word[word] += by_character[character]
    words, size = np.empty(len(by_word), np.int64), 0
    following = np.empty_like(words)
    for word in range(len(by_word)):
        if by_word[word]:
            words[size], following[size], by_word[size] = word, word + 1, by_word[word]
            size += 1
    return words[:size], following[:size], by_word[:size]


@kernel
def _located(
    firsts: Array, stops: Array, text: Array, bounds: Array, parts: Array, origins: Array
) -> tuple[Array, Array, Array, Array, Array]:
    """Each run's field, start and end in the original, and its start and length in `text`."""
    places, lengths = np.empty((4, len(firsts)), np.int64), np.empty(len(firsts), np.int32)
    field = 0
    for run in range(len(firsts)):  # in the order of their fields
        first, stop = firsts[run], stops[run]
        while parts[field + 1] <= first:
            field += 1
        places[0, run], places[1, run] = field, origins[2 * first]
        places[2, run] = origins[2 * stop - 1]
        places[3, run] = bounds[first] + (text[bounds[first]] == GAP)
        lengths[run] = bounds[stop] - places[3, run]
    return places[0], places[1], places[2], places[3], lengths
