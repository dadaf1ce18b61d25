"""Counted documents as weights, and queries as vectors to multiply them by."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.caching import cached_property
from sortal.base.sparse import Rows
from sortal.base.threads import parallel_map
from sortal.corpus.documents import DEFAULT_FIELD, Documents
from sortal.index.counting import Counts, map_chunks
from sortal.index.index import Block, Index
from sortal.index.occurrences import Occurrence, attribute
from sortal.index.terms import Terms
from sortal.index.weighting import Weigher, Weighting, weigh
from sortal.learners.linear import LinearModel
from sortal.learners.postings import Postings


class Ranking(NamedTuple):
    documents: Weighting
    queries: Weighting


RANKINGS = {
    "bm25": Ranking(Weighting("bm25", "bm25", False), Weighting("count", "none", False)),
    "tfidf": Ranking(Weighting(), Weighting()),
}
_QUERIES_A_TASK = 512


class Ranker:
    def __init__(
        self,
        counts: Counts,
        terms: Terms,
        ranking: str,
        threads: int | None,
        scales: Array | None = None,
    ) -> None:
        """With `scales`, each term weighs that much more, and the documents have length 1."""
        weightings, self._threads = RANKINGS[ranking], threads
        weigher = Weigher.fit(weightings.documents, counts.matrix, threads)
        self.rows = weigh([weigher], [counts.matrix], threads)
        if scales is not None:
            unmoved = np.arange(len(scales), dtype=np.int32)
            self.rows = self.rows.project(unmoved, len(scales), scales).normalised()
        asking = replace(weigher, weighting=weightings.queries)
        self.block = Block("words", terms, counts.vocabulary, asking)
        self._index = Index((DEFAULT_FIELD,), (self.block,))

    @cached_property
    def postings(self) -> Postings:
        return Postings(self.rows)

    def vectors(self, queries: Documents) -> Rows:
        """Of documents that have one field."""
        pieces = map_chunks(self._index.transform, queries, self._threads)
        return pieces[0] if len(pieces) == 1 else Rows.stacked(pieces)

    def best(self, queries: Rows, count: int) -> tuple[Array, Array]:
        """[query, rank]: documents, or -1 where no more share a term, and their scores."""
        of_batch = partial(self.postings.best, k=min(count, self.rows.height))
        if queries.height <= _QUERIES_A_TASK:
            return of_batch(queries)
        starts = range(0, queries.height, _QUERIES_A_TASK)
        batches = [queries.take(slice(start, start + _QUERIES_A_TASK)) for start in starts]
        found, scores = zip(*parallel_map(of_batch, batches, self._threads), strict=True)
        return np.concatenate(found), np.concatenate(scores)

    def scores(self, query: Rows) -> Array:
        """Of every document, for one query."""
        return LinearModel.of(query.to_dense(range(query.width)).T).margins(self.rows)[:, 0]

    def occurrences(self, query: Rows, row: int, document: Documents) -> list[Occurrence]:
        """Where a query's terms stand, each with its part of the score of that `row`."""
        query, own = query.packed(), self.rows.take(slice(row, row + 1)).packed()
        terms, theirs, ours = np.intersect1d(query.columns, own.columns, True, return_indices=True)
        amounts = query.values[theirs] * own.values[ours]
        return attribute(self.block, document, terms, amounts).listed()


def strongest_words(occurrences: Iterable[Occurrence]) -> dict[str, float]:
    """Each word with its summed contribution, the largest first."""
    sums: dict[str, float] = {}
    for each in occurrences:
        sums[each.term] = sums.get(each.term, 0) + each.contribution
    return dict(sorted(sums.items(), key=lambda pair: -pair[1]))
