"""Words and phrases that would make good rules, and conditions that single out a document."""

import re
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.corpus.documents import Documents
from sortal.index.counting import count_terms
from sortal.index.numbers import FEWEST_DIGITS
from sortal.index.terms import Terms, readable
from sortal.rules.conditions import Condition, Not, joined

# A term's precision counts half once it is in this share of the label's documents.
_HALF_TRUST = 0.1
_CANDIDATES, _LONGEST_DRAFT, _LEAST_GAIN = 300, 10, 0.005
_BETA = 0.5  # a draft values precision above coverage
# A rule travels in the model file, which holds no long number, however it is grouped.
_PRIVATE = re.compile(rf"(?:\d ?){{{FEWEST_DIGITS}}}")


class Suggestion(NamedTuple):
    term: str
    evidence: float  # naive Bayes': the log of how much likelier it is with the label than without
    precision: float
    coverage: float  # of the label's documents
    documents: int


class Advisor:
    """The words and word pairs of some documents, as rules would match them."""

    def __init__(self, documents: Documents, terms: Terms, threads: int | None) -> None:
        self._rows, self._vocabulary = count_terms(
            documents, replace(terms, orders=(1, 2)), threads
        )
        self._postings = self._rows.transposed()

    def suggestions(self, wanted: Array, count: int, row: int | None = None) -> list[Suggestion]:
        """For the documents that a mask wants: the best terms of all, or of one `row`."""
        evidence, hits = self._evidence(wanted)
        found, met = list[Suggestion](), dict[tuple[int, int], set[str]]()
        for term, name in self._ranked(evidence, None if row is None else self._terms_of(row)):
            size, words = int(self._postings.lengths[term]), set(name.split())
            alike = met.setdefault((int(hits[term]), size), set())
            if not alike & words and len(found) < count:  # or it says what one above has said
                shares = float(hits[term] / size), float(hits[term] / wanted.sum())
                found.append(Suggestion(name, float(evidence[term]), *shares, size))
            alike |= words
        return found

    def draft(self, wanted: Array) -> tuple[Condition, Array] | None:
        """Terms joined by `or`, added while each helps, and the documents that they find."""
        ranked = self._ranked(self._evidence(wanted)[0], None)
        postings = self._postings.take(np.array([term for term, _ in ranked], int))
        candidates, rows = postings.coordinates()
        covered, chosen, score = np.zeros(len(wanted), bool), list[Condition](), 0.0
        while ranked and len(chosen) < _LONGEST_DRAFT:
            hits, size = (
                np.bincount(candidates, (~covered & own)[rows], len(ranked)) + np.sum(covered & own)
                for own in (wanted, np.True_)
            )
            scores = (1 + _BETA**2) * hits / (_BETA**2 * wanted.sum() + size)
            if scores[best := int(scores.argmax())] < score + _LEAST_GAIN:
                break
            covered[rows[candidates == best]], score = True, scores[best]
            chosen.append(ranked[best][1])
        return (joined("or", chosen), covered) if chosen else None

    def singling_out(
        self, row: int, others: Array, wanted: Array, welcome: Array
    ) -> Condition | None:
        """A condition that holds for `row`, and for none of the `others` that terms tell from it.

        Of terms that part them equally well, it takes the one that keeps most of the `welcome`
        documents, and then the best evidence for those `wanted`.
        """
        own, evidence = self._public(self._terms_of(row)), self._evidence(wanted)[0]
        tests: list[Condition] = []
        while len(own) and (others.any() or not tests):
            left, kept = (self._rows.take(rows).column_counts() for rows in (others, welcome))
            term = own[np.lexsort((-evidence[own], -kept[own], left[own]))[0]]
            is_present = not tests or left[term] < others.sum()
            if not is_present:
                left[own] = 0
                if not len(theirs := self._public(np.flatnonzero(left))):
                    break
                term = theirs[np.lexsort((evidence[theirs], kept[theirs], -left[theirs]))[0]]
            name, holds = self._names(np.array([term]))[0], self._has(term) == is_present
            tests.append(name if is_present else Not(name))
            others, welcome = others & holds, welcome & holds
        return joined("and", tests) if tests else None

    def _evidence(self, wanted: Array) -> tuple[Array, Array]:
        hits = self._rows.take(wanted).column_counts()
        misses, prior = self._postings.lengths - hits, (wanted.sum() + 1) / (len(wanted) + 2)
        doubt = 1 + _HALF_TRUST * wanted.sum()
        return np.log((hits / prior + doubt) / (misses / (1 - prior) + doubt)), hits

    def _ranked(self, evidence: Array, among: Array | None) -> list[tuple[int, str]]:
        """Those that speak for the label, the best first, and the shorter of equals."""
        terms = np.flatnonzero(evidence > 0) if among is None else among[evidence[among] > 0]
        lengths = self._vocabulary.spellings.lengths[terms]
        terms = self._public(terms[np.lexsort((lengths, -evidence[terms]))[:_CANDIDATES]])
        return list(zip(terms.tolist(), self._names(terms), strict=True))

    def _public(self, terms: Array) -> Array:
        public: Array = terms[[not _PRIVATE.search(name) for name in self._names(terms)]]
        return public

    def _terms_of(self, row: int) -> Array:
        return self._rows.columns[self._rows.starts[row] : self._rows.ends[row]]

    def _names(self, terms: Array) -> list[str]:
        return readable(self._vocabulary.spellings.take(terms))

    def _has(self, term: int) -> Array:
        has: Array = self._postings.take(slice(term, term + 1)).to_mask()[0]
        return has
