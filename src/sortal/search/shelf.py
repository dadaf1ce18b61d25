"""The documents of an index: their ids, their text and the counts of their terms."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.caching import cached_property
from sortal.base.sparse import DROPPED, Rows, renumbering
from sortal.corpus.documents import Documents, as_documents
from sortal.corpus.names import TITLE, UNSEEN, ends_in, fold
from sortal.index.counting import Counts, count_terms
from sortal.index.spans import PADDING, Spans
from sortal.index.terms import Terms
from sortal.index.vocabulary import Vocabulary

# Notes, mail, pages and rows all get these, so that one index can hold any mix.
FIELDS = ("title", "sender", "recipients", "text")
_MIXERS = np.array([3, 5, 7, 11], np.uint64)


def field_for(name: str) -> str | None:
    """Which of FIELDS a column goes to."""
    if ends_in(name, TITLE):
        return "title"
    known = {"from": "sender", "to": "recipients"} | dict(zip(FIELDS, FIELDS, strict=True))
    return None if name in UNSEEN else known.get(fold(name), "text")


def parts_of(documents: Documents) -> list[str]:
    """FIELDS of the first document, then of the second, and so on."""
    parts = [""] * (len(documents) * len(FIELDS))
    for at, field in enumerate(FIELDS):
        if names := [name for name in documents.fields if field_for(name) == field]:
            own = documents.only(names)
            parts[at :: len(FIELDS)] = own.texts() if len(names) > 1 else own.parts()
    return parts


def documents_of(parts: list[str]) -> Documents:
    return as_documents({name: parts[at :: len(FIELDS)] for at, name in enumerate(FIELDS)})


class File(NamedTuple):
    """A file's documents follow those of the file before it."""

    name: str
    stamp: str
    documents: int


class Changes(NamedTuple):
    documents: int
    added: int
    changed: int
    removed: int


@dataclass(frozen=True)
class Shelf:
    terms: Terms
    names: list[Any]  # each document's id, or None where its position serves
    parts: Spans
    counts: Counts

    @classmethod
    def empty(cls, terms: Terms) -> "Shelf":
        no_rows = Rows.with_room(np.empty(0, np.int64), 0)
        return cls(terms, [], Spans.of([]), Counts(no_rows, Vocabulary()))

    def __len__(self) -> int:
        return len(self.names)

    @cached_property
    def ids(self) -> Array:
        return np.array([row if own is None else own for row, own in enumerate(self.names)], object)

    def documents(self, rows: Sequence[int] | Array) -> Documents:
        return documents_of(self.parts.take(_places(rows)).strings())

    def rearranged(
        self, rows: Array, names: list[Any], fresh: list[str], threads: int | None
    ) -> "Shelf":
        """The documents of these `rows`, where those past the end are the `fresh` parts.

        Only text that is new to the shelf is counted.
        """
        added = Spans.of(fresh)
        known = dict(zip(_fingerprints(self.parts), range(len(self)), strict=True))
        counted = np.array([known.get(own, DROPPED) for own in _fingerprints(added)], np.int64)
        new = np.flatnonzero(counted == DROPPED)
        counted[new] = len(self) + np.arange(len(new))
        counts = self._extended(documents_of(fresh).take(new), threads)
        counted = np.append(np.arange(len(self)), counted)
        parts = _joined(self.parts, added).take(_places(rows)).packed()
        return Shelf(self.terms, names, parts, _of_rows(counts, counted[rows]))

    def changes_since(self, old: "Shelf") -> Changes:
        before, now = (
            Counter(zip(own.names, _fingerprints(own.parts), strict=True)) for own in (old, self)
        )
        come, gone = (Counter(n for n, _ in own.elements()) for own in (now - before, before - now))
        changed = sum(count for name, count in (come & gone).items() if name is not None)
        return Changes(len(self), come.total() - changed, changed, gone.total() - changed)

    def _extended(self, documents: Documents, threads: int | None) -> Counts:
        if not len(documents):
            return self.counts
        rows, met = counts = count_terms(documents, self.terms, threads)
        if not len(self):
            return counts
        old_rows, known = self.counts
        vocabulary = known.extended(met.spellings.take(known.find(met.hashes) == DROPPED))
        rows = rows.project(vocabulary.find(met.hashes), len(vocabulary))
        return Counts(Rows.stacked([old_rows, rows]), vocabulary)


def _of_rows(counts: Counts, rows: Array) -> Counts:
    """Without the terms that only other rows had."""
    matrix = counts.matrix.take(rows)
    if not (kept := matrix.column_counts() > 0).all():
        matrix = matrix.project(renumbering(kept), int(kept.sum()))
    return Counts(matrix.packed(), counts.vocabulary.subset(kept))


def _places(rows: Sequence[int] | Array) -> Array:
    return (np.asarray(rows, np.int64)[:, None] * len(FIELDS) + np.arange(len(FIELDS))).ravel()


def _fingerprints(parts: Spans) -> list[int]:
    fingerprints: list[int] = (parts.hashes().reshape(-1, len(FIELDS)) @ _MIXERS).tolist()
    return fingerprints


def _joined(first: Spans, second: Spans) -> Spans:
    """Of spans that lie end to end."""
    text = np.concatenate([first.text[:-PADDING], second.text])
    return Spans.end_to_end(text, np.concatenate([first.lengths, second.lengths]))
