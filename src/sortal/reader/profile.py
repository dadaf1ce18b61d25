"""What a reader likes about a topic: Rocchio's prototype of the ratings and the interest."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import OptionError
from sortal.base.sparse import DROPPED, Rows
from sortal.corpus.documents import Documents, as_documents
from sortal.index.counting import count_terms
from sortal.index.language import stemmer_name, stop_word_set
from sortal.index.ngrams import tally
from sortal.index.terms import Terms
from sortal.learners.rocchio import Rocchio
from sortal.rules.conditions import QUERY, Condition, Not, joined, written
from sortal.search.feedback import prototype, strongest_part
from sortal.search.ranker import Ranker, strongest_words

# How much each counts as an example of what is wanted, or below 0 of what is not.
RATINGS = {1: -1.0, 2: -0.5, 3: 0.1, 4: 0.6, 5: 1.0}
OPENED, _INTEREST = 0.25, 2.0
# Words that most items have say nothing, so the unrated ones count against: all, and each at most.
_UNRATED, _ONE_UNRATED = 4.0, 0.1
_STOP_WORD = 0.15  # faint and not gone, since an interest may be "The Who"
# The stop-words package's English list also has "AI", "computer" and "late".
_ENGLISH_STOP_WORDS = """
    a an the this that these those some any each all both no not nor only such other another
    i me my we our you your he him his she her it its they them their who whom whose which what
    am is are was were be been being have has had do does did would shall should could might must
    can will s t d ll m re ve don doesn didn isn aren wasn and or but if then than so as because
    while of to in on at by for from with without about into onto over under between through
    after before during against up down out off there here when where why how also just very too
    more most much many like
"""
_LONGEST = 20_000  # characters of an item that count
NO_LANGUAGE = "none"


class Text(NamedTuple):
    title: str
    body: str


class Taste(NamedTuple):
    """All that a profile is learned from."""

    interest: str
    language: str
    items: Sequence[Text] = ()
    weights: Sequence[float] = ()  # 0 for an item that has no mark

    @property
    def is_blank(self) -> bool:
        return not self.interest.strip() and not any(weight > 0 for weight in self.weights)


class Profile:
    """Its rows are the items, and then some `others` that are only to be scored."""

    def __init__(self, taste: Taste, others: Sequence[Text] = ()) -> None:
        self._texts = texts = [*taste.items, *others, Text("", taste.interest)]
        terms, stop_words = language_terms(taste.language)
        counts = count_terms(self._documents(range(len(texts))), terms, None)
        faint = counts.vocabulary.find(stop_words)
        scales = np.ones(len(counts.vocabulary), np.float32)
        scales[faint[faint != DROPPED]] = _STOP_WORD
        asked = counts.matrix.take(slice(-1, None)).packed().columns
        if not np.any(scales[asked] == 1):
            scales[asked] = 1
        self._ranker = Ranker(counts, terms, "tfidf", None, scales)

        self._weights = np.zeros(len(texts))
        self._weights[: len(taste.items)] = own = np.array(taste.weights, float)
        self._weights[-1] = _INTEREST * bool(len(asked))
        self._vector = self._learned(np.flatnonzero(own == 0))
        self.scores: Array = self._ranker.scores(self._vector)[:-1]

    def words(self, row: int, count: int = 5) -> list[str]:
        """Those that raise a row's score most, as they are written there."""
        found = self._ranker.occurrences(self._vector, row, self._documents([row]))
        parts = strongest_words(found)
        least = max(max(parts.values(), default=0) / 10, 1e-9)
        return [word for word, part in parts.items() if part >= least][:count]

    def strongest(self, count: int, sign: int = 1) -> dict[str, float]:
        """The weights of the words that speak most for an item, or with a `sign` of -1 against."""
        vector = self._vector._replace(values=sign * self._vector.values)
        examples = np.flatnonzero(sign * self._weights > 0)
        examples = examples[np.argsort(-sign * self._weights[examples], kind="stable")]
        rows = self._ranker.rows.take(examples)
        vector = vector._replace(values=vector.values * (rows.column_counts() > 0)[vector.columns])
        best, (owners, columns) = strongest_part(vector, count), rows.coordinates()
        words = {}
        for at in np.argsort(-best.values, kind="stable").tolist():
            row = int(examples[owners[np.argmax(columns == best.columns[at])]])
            one = best._replace(starts=np.array([at]), ends=np.array([at + 1]))
            word, *_ = strongest_words(self._ranker.occurrences(one, row, self._documents([row])))
            words[word] = sign * float(best.values[at])
        return {w: v for w, v in words.items() if abs(v) >= max(map(abs, words.values())) / 4}

    def _learned(self, unrated: Array) -> Rows:
        weights, share = self._weights.copy(), _UNRATED / max(len(unrated), 1)
        if (weights > 0).any():
            weights[unrated] = -min(share, _ONE_UNRATED)
            gamma = Rocchio.beta * min(-weights.clip(max=0).sum() / _UNRATED, 1)
        else:  # with dislikes alone, the most typical of the other items teach most
            weights[unrated], gamma = share if weights.any() else 0, Rocchio.gamma
        rows = np.flatnonzero(weights)
        return prototype(self._ranker.rows.take(rows), weights[rows], gamma)

    def _documents(self, rows: Sequence[int]) -> Documents:
        texts = [self._texts[row] for row in rows]
        titles, bodies = ([text[part][:_LONGEST] for text in texts] for part in (0, 1))
        return as_documents({"title": titles, "text": bodies})


def as_query(wanted: Sequence[str], unwanted: Sequence[str]) -> str:
    if not wanted:
        return ""
    parts: list[Condition] = [joined("or", [*wanted]), *map(Not, unwanted)]
    return written(joined("and", parts), QUERY)


@lru_cache(maxsize=8)
def language_terms(language: str) -> tuple[Terms, Array]:
    """How its words are stemmed, and the hashes of its stop words."""
    if language == NO_LANGUAGE:
        return Terms(), np.empty(0, np.uint64)
    try:
        terms = Terms(stem=stemmer_name(language))
    except OptionError as error:
        raise OptionError(f"{error} For any other language, give {NO_LANGUAGE}.") from None
    try:
        words = stop_word_set(
            _ENGLISH_STOP_WORDS.split() if language in ("en", "english") else language
        )
    except OptionError:
        words = frozenset()
    tokens = terms.tokens(as_documents([" ".join(sorted(words))]))
    return terms, tally(tokens, ("text",), terms).hashes
