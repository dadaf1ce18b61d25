"""The k largest products with the documents of an inverted index, for one short query at a time.

Most of such a query's postings belong to a few common terms. Those are kept as whole rows, and
added sixteen documents at a time in the same sweep that picks the best.
"""

import numpy as np

from sortal.base.arrays import Array
from sortal.base.kernels import kernel, uint64
from sortal.base.sparse import DROPPED, Rows, renumbering
from sortal.learners.lanes import LANES, any_nonzero, lane_zeros, load, store, where_positive, zeros
from sortal.learners.nearest import sink, sort_heap

_COMMON_SHARE = 1 / 8  # of the documents. A whole row then takes up to four times the room


class Postings:
    def __init__(self, documents: Rows) -> None:
        self.by_term = documents.transposed()
        self._blocks = -(-documents.height // LANES)
        is_common = self.by_term.lengths > _COMMON_SHARE * documents.height
        common, self._row_of = self.by_term.take(is_common), renumbering(is_common)
        self._common = lane_zeros(common.height * self._blocks, LANES)
        by_term = self._common.reshape(common.height, self._blocks * LANES)
        for row, start, end in zip(by_term, common.starts, common.ends, strict=True):
            row[common.columns[start:end]] = common.values[start:end]

    def best(self, queries: Rows, k: int) -> tuple[Array, Array]:
        """As `nearest` gives them without offsets."""
        found, scores = np.empty((queries.height, k), np.int64), np.empty((queries.height, k), "f")
        sums = np.zeros((self._blocks + 1, LANES), np.float32)
        _search(*queries[:4], *self.by_term[:4], self._row_of, self._common, sums, found, scores)
        return found, scores


@kernel
def _search(
    query_starts: Array,
    query_ends: Array,
    terms: Array,
    amounts: Array,
    starts: Array,
    ends: Array,
    documents: Array,
    values: Array,
    row_of: Array,
    common: Array,
    sums: Array,
    found: Array,
    scores: Array,
) -> None:
    flat, size, k = sums.ravel(), sums.size - LANES, found.shape[1]  # the last block is scratch
    most = len(common) * LANES // size
    firsts, factors = np.empty(most, np.int64), np.empty(most, np.float32)
    for query in range(len(query_starts)):
        count = 0
        for entry in range(query_starts[query], query_ends[query]):
            term, amount = terms[entry], amounts[entry]
            if row_of[term] != DROPPED:
                firsts[count], factors[count], count = row_of[term] * size, amount, count + 1
                continue
            for at in range(starts[term], ends[term]):
                flat[uint64(documents[uint64(at)])] += amount * values[uint64(at)]
        for rank in range(k):
            found[query, rank], scores[query, rank] = -1, 0
        bar = scores[query, 0]
        for block in range(0, size, LANES):
            products = load(sums, block)
            store(sums, block, zeros(sums))
            for at in range(count):
                products = products + factors[uint64(at)] * load(common, firsts[uint64(at)] + block)
            if any_nonzero(where_positive(products - bar, 1, 0)):
                store(sums, size, products)
                for lane in range(LANES):
                    if flat[uint64(size + lane)] > bar:
                        sink(found, scores, query, k, block + lane, flat[uint64(size + lane)])
                        bar = scores[query, 0]
        sort_heap(found, scores, query)
