"""Stop words and stemming. Both work on a batch's distinct words, not on every token."""

import re
import unicodedata
from collections.abc import Collection
from typing import Any

import numpy as np

from sortal.base.errors import OptionError
from sortal.corpus.documents import as_documents
from sortal.index.scanner import Tokens, scan
from sortal.index.spans import Spans
from sortal.index.vocabulary import Vocabulary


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
    vocabulary, spellings = Vocabulary(), tokens.spellings
    numbers = vocabulary.add(spellings.hashes(), spellings)
    distinct = vocabulary.spellings.strings()
    words = list(map(_composed, distinct))
    kept = np.array([word.casefold() not in stop_words for word in words], bool)[numbers]
    if language:
        import Stemmer

        stems = Stemmer.Stemmer(language, 0).stemWords(words)  # one each: threads cannot share it
        distinct = [
            " " * spelling.startswith(" ") + (stem or word)
            for spelling, word, stem in zip(distinct, words, stems, strict=True)
        ]
    return Tokens.of(
        Spans.of(distinct).take(numbers[kept]).packed(),
        np.concatenate([[0], np.cumsum(kept)])[tokens.parts],
        tokens.origins[np.repeat(kept, 2)] if len(tokens.origins) else tokens.origins,
    )


def _composed(spelling: str) -> str:
    return unicodedata.normalize("NFC", spelling.lstrip(" "))
