"""Stop words and stemming. Python sees each distinct word once, and never every token."""

import os
import re
import unicodedata
from collections.abc import Collection
from functools import lru_cache
from threading import Lock
from typing import Any

import numpy as np

from sortal.base.arrays import Array, Growing
from sortal.base.errors import OptionError
from sortal.base.kernels import kernel, uint64
from sortal.base.sparse import DROPPED
from sortal.corpus.documents import as_documents
from sortal.index.scanner import Tokens, scan
from sortal.index.spans import PADDING, Spans, copy_span, hash_span
from sortal.index.vocabulary import Vocabulary

_REMEMBERED = 500_000  # words, after which a lexicon starts afresh


def stop_word_set(choice: Any) -> frozenset[str]:
    """The words of a language's list, or the given words, as the scanner spells them."""
    if isinstance(choice, str):
        import stop_words

        try:
            choice = stop_words.get_stop_words(choice.lower())
        except stop_words.StopWordError:
            languages = ", ".join(sorted(stop_words.AVAILABLE_LANGUAGES))
            raise OptionError(f"No stop words for {choice!r}. Choose from: {languages}.") from None
    words = list(choice) if isinstance(choice, Collection) else [choice]
    if not all(isinstance(word, str) for word in words):
        raise OptionError(f"stop_words must be a language or a list of words, not {choice!r:.60}.")
    # "don't" is two tokens, and both go. The words of a phrase or a compound may matter alone.
    documents = as_documents([piece for word in words for piece in re.split("['’]", word)])
    tokens = scan(documents.utf8, len(documents))
    alone = tokens.parts[:-1][np.diff(tokens.parts) == 1]
    return frozenset(_composed(word) for word in tokens.spellings.take(alone).strings())


def stemmer_name(language: Any) -> str:
    import Stemmer

    try:
        Stemmer.Stemmer(str(language).lower())
    except KeyError:
        languages = ", ".join(Stemmer.algorithms())
        raise OptionError(f"No stemmer for {language!r}. Choose from: {languages}.") from None
    return str(language).lower()


def rewritten(tokens: Tokens, stop_words: frozenset[str], language: str | None) -> Tokens:
    """The tokens without stop words, and stemmed."""
    numbers, forms = _lexicon(stop_words, language, os.getpid()).forms_of(tokens)
    return Tokens(*_respelled(numbers, *forms, tokens.parts, tokens.origins))


@kernel
def _hashes(text: Array, bounds: Array) -> Array:
    hashes = np.empty(len(bounds) - 1, np.uint64)
    for token in range(len(hashes)):
        start, end = bounds[token] + 0, bounds[token + 1] + 0  # as signed numbers
        hashes[token] = hash_span(text, start, end - start)
    return hashes


@kernel
def _respelled(
    numbers: Array, forms: Array, starts: Array, lengths: Array, parts: Array, origins: Array
) -> tuple[Array, Array, Array, Array]:
    """Each token as the form of its number. One whose form is empty is left out."""
    size = 0
    for token in range(len(numbers)):
        size += lengths[uint64(numbers[token])]
    text, bounds = np.empty(size + PADDING, np.uint8), np.empty(len(numbers) + 1, np.uint32)
    new_parts, new_origins = np.empty_like(parts), np.empty_like(origins)
    size = count = new_parts[0] = 0
    for part in range(len(parts) - 1):
        for token in range(parts[part], parts[part + 1]):
            form = uint64(numbers[uint64(token)])
            bounds[uint64(count)], length = size, lengths[form]
            copy_span(forms, starts[form], length, text, size)
            if len(origins):
                new_origins[2 * count] = origins[2 * token]
                new_origins[2 * count + 1] = origins[2 * token + 1]
            size, count = size + length, count + (length > 0)
        new_parts[part + 1] = count
    bounds[count] = size
    return text, bounds[: count + 1], new_parts, new_origins[: 2 * count]


class _Lexicon:
    """The words met so far, each with its form, which for a stop word is empty."""

    def __init__(self, stop_words: frozenset[str], language: str | None) -> None:
        self._stop_words, self._stemmer, self._lock = stop_words, None, Lock()
        if language:
            import Stemmer

            self._stemmer = Stemmer.Stemmer(language, 0)
        self._forget()

    def forms_of(self, tokens: Tokens) -> tuple[Array, Spans]:
        """Each token's number among the forms."""
        hashes = _hashes(tokens.text, tokens.bounds)
        with self._lock:
            if len(self._words) > _REMEMBERED or len(self._words) != len(self._lengths.array):
                self._forget()  # in the latter case an interrupt cut the last call short
            numbers = self._words.find(hashes)
            if len(new := (numbers == DROPPED).nonzero()[0]):
                known, words = len(self._words), tokens.spellings
                numbers[new] = added = self._words.add(hashes[new], words.take(new))
                firsts = new[np.diff(np.maximum.accumulate(added), prepend=known - 1) > 0]
                self._learn(words.take(firsts).strings())
            return numbers, Spans(self._text.array, self._starts.array, self._lengths.array)

    def _learn(self, spellings: list[str]) -> None:
        words = list(map(_composed, spellings))
        if self._stemmer:
            stems = zip(spellings, words, self._stemmer.stemWords(words), strict=True)
            spellings = [" " * own.startswith(" ") + (stem or word) for own, word, stem in stems]
        if stop_words := self._stop_words:
            pairs = zip(spellings, words, strict=True)
            spellings = ["" if word.casefold() in stop_words else own for own, word in pairs]
        text, starts, lengths = Spans.of(spellings)
        self._starts.extend(starts + (len(self._text.array) - PADDING))
        self._text.extend(text, overlap=PADDING)
        self._lengths.extend(lengths)

    def _forget(self) -> None:
        self._words, self._text = Vocabulary(), Growing(np.uint8)
        self._starts, self._lengths = Growing(np.int64), Growing(np.int32)
        self._text.extend(np.zeros(PADDING, np.uint8))


@lru_cache(maxsize=4)
def _lexicon(stop_words: frozenset[str], language: str | None, process: int) -> _Lexicon:
    """One for each process, since a fork could copy its lock while that is held."""
    return _Lexicon(stop_words, language)


def _composed(spelling: str) -> str:
    return unicodedata.normalize("NFC", spelling.lstrip(" "))
