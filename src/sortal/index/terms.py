"""What counts as a term: which tokens, rewritten how, in n-grams of which orders."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import InputError, OptionError
from sortal.corpus.documents import Documents
from sortal.corpus.names import fold
from sortal.index import numbers
from sortal.index.language import rewritten
from sortal.index.scanner import END, START, Tokens, scan
from sortal.index.spans import Spans

Tokenizer = Callable[[str], Iterable[str]]


@dataclass(frozen=True)
class Terms:
    characters: bool = False
    orders: tuple[int, int] = (1, 1)
    lowercase: bool = True
    punctuation: bool = False
    edges: bool = False  # pair a text's first and last words with its start and end
    stop_words: frozenset[str] = frozenset()
    stem: str | None = None
    tokenizer: Tokenizer | None = None
    field_weight: tuple[tuple[str, float], ...] = ()  # how many times an occurrence there counts
    mask_numbers: bool = False
    marks: bool = False  # the terms are the documents' marks, and not their text

    def tokens(self, documents: Documents, locate: bool = False) -> Tokens:
        if self.marks:
            return _marks_of(documents)
        utf8 = numbers.masked(documents.utf8) if self.mask_numbers else documents.utf8
        if self.tokenizer:
            parts = utf8.tobytes().decode(errors="surrogatepass").split("\0")[:-1]
            tokens = self._custom_tokens(self.tokenizer, parts, locate)
        else:
            tokens = scan(
                utf8,
                len(documents) * len(documents.fields),
                characters=self.characters,
                lowercase=self.lowercase,
                punctuation=self.punctuation,
                edges=self.edges,
                locate=locate,
            )
        if self.stop_words or self.stem:
            return rewritten(tokens, self.stop_words, self.stem)
        return tokens

    def _custom_tokens(self, tokenizer: Tokenizer, parts: list[str], locate: bool) -> Tokens:
        spellings: list[str] = []
        origins: list[int] = []
        ends = [0]
        for part in parts:
            tokens = _checked(tokenizer(part)) if part.strip() else []
            spellings += (f" {t.casefold() if self.lowercase else t}" for t in tokens)
            ends.append(len(spellings))
            if locate:
                origins += _origins(part, tokens)
        return Tokens.of(Spans.of(spellings), np.array(ends), np.array(origins, np.uint32))


def _marks_of(documents: Documents) -> Tokens:
    """Each as one token of its document's first field."""
    lengths = np.zeros((len(documents), len(documents.fields)), np.int64)
    spellings = Spans.of([])
    if marks := documents.marks:
        names, (rows, own) = _spelled_marks(marks.names), marks.rows.coordinates()
        named = names.lengths[own] > 1
        lengths[:, 0] = np.bincount(rows[named], minlength=len(documents))
        spellings = names.take(own[named]).packed()
    return Tokens.of(spellings, np.append(0, np.cumsum(lengths)), np.empty(0, np.uint32))


@lru_cache(maxsize=8)
def _spelled_marks(names: tuple[str, ...]) -> Spans:
    return Spans.of(f" {name}" for name in names)


@lru_cache(maxsize=64)
def weights_of(fields: tuple[str, ...], named: tuple[tuple[str, float], ...]) -> Array:
    """A weight for each field: 1 unless it is named, in any letter case."""
    weights = np.ones(len(fields), np.float32)
    for name, weight in named:
        places = [at for at, field in enumerate(fields) if fold(field) == fold(name)]
        if not places:
            raise OptionError(
                f"field_weight names {name!r}, and the fields are {', '.join(map(repr, fields))}."
            )
        weights[fields.index(name) if name in fields else places] = weight
    return weights


def _checked(answer: Iterable[str]) -> list[str]:
    tokens = [answer] if not isinstance(answer, Iterable) else list(answer)
    if isinstance(answer, str) or not all(isinstance(token, str) for token in tokens):
        raise InputError(f"The tokenizer must return a list of strings, not {answer!r:.60}.")
    return [token for token in map(str.strip, tokens) if token]


def _origins(part: str, tokens: list[str]) -> list[int]:
    """Where a custom tokenizer's tokens stand. One that it rewrote gets an empty span."""
    origins, position = [], 0
    for token in tokens:
        start = part.find(token, position)
        position = start + len(token) if start >= 0 else position
        origins += [start if start >= 0 else position, position]
    return origins


def readable(spellings: Spans) -> list[str]:
    """Terms as people write them: accents and Hangul composed, and the edges named."""
    text = numbers.shown(spellings.joined()).replace(chr(START), "<start>")
    return unicodedata.normalize("NFC", text.replace(chr(END), "<end>")).split("\0")[:-1]
