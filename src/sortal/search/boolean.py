"""Queries that a document must satisfy: AND, OR, NOT and quoted phrases."""

import re
from collections.abc import Iterator
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import InputError, warn
from sortal.base.sparse import DROPPED
from sortal.corpus.documents import as_documents
from sortal.corpus.names import BODY, ends_in, fold
from sortal.index.ngrams import tally
from sortal.index.terms import Terms, readable
from sortal.rules.conditions import Condition, InField, Joined, Not, joined, uses_in
from sortal.rules.matcher import Matcher
from sortal.search.ranker import Ranker
from sortal.search.shelf import FIELDS, Shelf, field_for

_OPERATOR = re.compile(r"\b(?:AND|OR|NOT)\b")
_NAMES = "(?i:title|subject|from|to|sender|recipients|text|body)"
# What narrows a query of words: -word, field:value and "a phrase". Inch marks open no phrase.
_FILTER = re.compile(
    rf"""(?<![^\s(])(?P<minus>-(?=["“]|[^\W\d]))?(?:(?P<field>{_NAMES}):)?
    (?:["“](?P<phrase>[^"“”]*\w[^"“”]*)["”]|(?P<word>\w[^\s()"]*))""",
    re.VERBOSE,
)
_BARE_NOT = re.compile(r'("(?:[^"\\]|\\.)*")|(?<=[\w")])(?<!\bAND)(?<!\bOR)(?<!\bNOT)\s+NOT\b')
_FIRST_BATCH, _LAST_BATCH = 32, 4096


class Query(NamedTuple):
    words: str  # by which documents rank
    condition: Condition | None = None
    needs_a_word: bool = False  # beside the condition


def may_be_boolean(text: str, boolean: bool | None) -> bool:
    """A test that costs a batch of queries little."""
    if boolean is not None:
        return boolean
    signs = "AND" in text or "OR" in text or "NOT" in text or '"' in text or "“" in text
    return signs or ((":" in text or "-" in text) and bool(_filters(text)))


def understood(text: str, boolean: bool | None) -> Query:
    """Left to itself, a text is Boolean if it has an operator in capitals and can be parsed."""
    if not may_be_boolean(text, boolean):
        return Query(text)
    if boolean or _OPERATOR.search(text):
        try:
            return _parsed(text)
        except InputError as error:
            fault = str(error).removeprefix("Line 1, ")
            if boolean:
                raise InputError(f"That is not a Boolean query: {fault}") from None
            warn(f"Searched for its words, since that is not a Boolean query: {fault}")
    tests: list[Condition] = []
    for found in reversed(_filters(text)):
        value = found["phrase"] or found["word"]
        test = InField(found["field"], value) if found["field"] else value
        tests.append(Not(test) if found["minus"] else test)
        text = f"{text[: found.start()]} {'' if found['minus'] else value} {text[found.end() :]}"
    words = _OPERATOR.sub("", text)
    only_bars = all(isinstance(test, Not) for test in tests) and bool(words.strip())
    return Query(words, joined("and", tests) if tests else None, only_bars)


def _filters(text: str) -> list[re.Match[str]]:
    return [own for own in _FILTER.finditer(text) if own["minus"] or own["field"] or own["phrase"]]


def _parsed(text: str) -> Query:
    """The rule language, and two habits from search engines: `a NOT b` and `from:a@b.org`."""
    from sortal.rules.parser import parse_condition

    def quoted(own: re.Match[str]) -> str:
        is_bare = own["field"] and own["word"] and not own["minus"]
        return f'{own["field"]}:"{own["word"]}"' if is_bare else own[0]

    text = _BARE_NOT.sub(lambda own: own[1] or " AND NOT", _FILTER.sub(quoted, text))
    condition = parse_condition(text)
    wanted = (use.test for use in uses_in(condition) if use.wanted)
    words = dict.fromkeys(test for test in wanted if isinstance(test, str))
    return Query(" ".join(words), condition)


def satisfying(condition: Condition, order: Array, shelf: Shelf, ranker: Ranker) -> Iterator[int]:
    """Those of the documents in `order` for which the condition holds, found as they are needed.

    The postings rule most out, and the rule matcher reads the rest.
    """
    condition = _fitted(condition, shelf.terms)
    matcher = Matcher([(condition, -1)], shelf.terms, FIELDS, ())
    order, size = order[_bounds(condition, ranker)[1][order]], _FIRST_BATCH
    while len(order):
        rows, order, size = order[:size], order[size:], min(4 * size, _LAST_BATCH)
        yield from rows[matcher.hits(shelf.documents(rows)).lengths > 0].tolist()


def _fitted(condition: Condition, terms: Terms) -> Condition:
    """With the shelf's names of fields. People type words, and a stemmed model prints stems."""
    match condition:
        case Not(part):
            return Not(_fitted(part, terms))
        case Joined(operator, parts):
            return Joined(operator, tuple(_fitted(part, terms) for part in parts))
        case InField(name, part):
            field = field_for(name)
            if not field or (field == "text" and not ends_in(fold(name), BODY)):
                raise InputError(f"An index has no field {name!r}, only title, from, to and text.")
            return InField(field, _fitted(part, terms))
        case str() if terms.stem or terms.stop_words:
            stems = "".join(readable(terms.tokens(as_documents([condition])).spellings)).strip()
            if not stems and len(Terms().tokens(as_documents([condition])).bounds) > 1:
                raise InputError(f"{condition!r} is a stop word, which this index leaves out.")
            return joined("or", [*dict.fromkeys([condition, stems or condition])])
    return condition


def _bounds(condition: Condition, ranker: Ranker) -> tuple[Array, Array]:
    """The documents for which it surely holds, and those for which it may."""
    none = np.zeros(ranker.rows.height, bool)
    match condition:
        case Not(part):
            sure, possible = _bounds(part, ranker)
            return ~possible, ~sure
        case Joined(operator, parts):
            join = np.logical_and if operator == "and" else np.logical_or
            sures, possibles = zip(*(_bounds(part, ranker) for part in parts), strict=True)
            return reduce(join, sures), reduce(join, possibles)
        case InField(_, part) if isinstance(part, str):
            return none, _bounds(part, ranker)[1]
        case str() if "#" not in condition:  # which may stand for any digit
            possible, words = _having_words(condition, ranker)
            return possible if words == 1 and condition.isalnum() else none, possible
    return none, ~none


def _having_words(phrase: str, ranker: Ranker) -> tuple[Array, int]:
    """The documents with all its words, in any order, and how many words it has."""
    unstemmed = replace(ranker.block.terms, stem=None, stop_words=frozenset())
    hashes = tally(unstemmed.tokens(as_documents([phrase])), ("",), unstemmed, False).hashes
    postings, terms = ranker.postings.by_term, ranker.block.vocabulary.find(hashes)
    found = np.bincount(
        postings.take(terms[terms != DROPPED]).coordinates()[1], None, postings.width
    )
    return found == len(terms), len(terms)
