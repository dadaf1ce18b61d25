"""The k largest products with the documents of an inverted index, for sixteen queries at a time.

Queries share their commonest terms, whose postings are most of the work, so each posting is read
once for all sixteen. Terms are added in the order of their numbers, so that a query's sums round
alike whatever its batch mates.
"""

import numpy as np

from sortal.base.arrays import Array
from sortal.base.kernels import inlined, kernel, uint64
from sortal.base.sparse import Rows
from sortal.learners.lanes import LANES, any_nonzero, lane_zeros, load, store, where_positive, zeros

_NO_OFFSETS, _NO_GROUPS = np.empty(0, np.float32), np.empty(0, np.int64)


def nearest(
    queries: Rows, postings: Rows, offsets: Array | None, k: int, groups: tuple[Array, Array] | None
) -> tuple[Array, Array]:
    """[query, rank]: documents, or -1, and their products less their `offsets`.

    Ties go to the earlier document. Without offsets only a positive product counts. A query finds
    no document of its own group.
    """
    rows, terms = queries.coordinates()
    order = np.argsort(rows // LANES * postings.height + terms)
    bounds = np.append(queries.starts[::LANES], len(order))
    found = np.full((queries.height, k), -1, np.int64)
    scores = np.full((queries.height, k), 0 if offsets is None else -np.inf, np.float32)
    offsets = _NO_OFFSETS if offsets is None else offsets
    own_groups, all_groups = groups or (_NO_GROUPS, _NO_GROUPS)
    _search(
        bounds, terms[order], rows[order] % LANES, queries.values[order],
        *postings[:4], offsets, own_groups, all_groups,
        lane_zeros(postings.width, LANES), lane_zeros(2, LANES), found, scores,
    )  # fmt: skip
    return found, scores


@kernel
def _search(
    bounds: Array,
    terms: Array,
    lanes: Array,
    amounts: Array,
    starts: Array,
    ends: Array,
    documents: Array,
    values: Array,
    offsets: Array,
    query_groups: Array,
    groups: Array,
    sums: Array,
    scratch: Array,
    found: Array,
    scores: Array,
) -> None:
    k = found.shape[1]
    for batch in range(len(bounds) - 1):
        store(scratch, 0, zeros(scratch))
        for entry in range(bounds[batch], bounds[batch + 1]):
            term = terms[entry]
            scratch[0, lanes[entry]] = amounts[entry]
            if entry + 1 == bounds[batch + 1] or terms[entry + 1] != term:
                asked = load(scratch, 0)
                store(scratch, 0, zeros(scratch))
                for at in range(starts[term], ends[term]):
                    place = documents[uint64(at)] * LANES
                    store(sums, place, load(sums, place) + values[uint64(at)] * asked)

        # Each query's best so far are a heap, whose worst is the bar in scratch[1].
        first = batch * LANES
        for lane in range(LANES):
            scratch[1, lane] = scores[first + lane, 0] if first + lane < len(scores) else np.inf
        for document in range(len(sums)):
            products = load(sums, document * LANES)
            store(sums, document * LANES, zeros(sums))
            products = products - offsets[document] if len(offsets) else products
            if any_nonzero(where_positive(products - load(scratch, LANES), 1, 0)):
                store(scratch, 0, products)
                for lane in range(LANES):
                    query = first + lane
                    if scratch[0, lane] > scratch[1, lane] and not (
                        len(groups) and groups[document] == query_groups[query]
                    ):
                        sink(found, scores, query, k, document, scratch[0, lane])
                        scratch[1, lane] = scores[query, 0]
        for query in range(first, min(first + LANES, len(scores))):
            sort_heap(found, scores, query)


@inlined
def sort_heap(found: Array, scores: Array, query: int) -> None:
    for last in range(found.shape[1] - 1, 0, -1):
        document, score = found[query, last], scores[query, last]
        found[query, last], scores[query, last] = found[query, 0], scores[query, 0]
        sink(found, scores, query, last, document, score)


@inlined
def sink(found: Array, scores: Array, query: int, size: int, document: int, score: float) -> None:
    """Put a document in the place of the heap's worst, and let it sink to where it belongs."""
    place = 0
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and _is_worse(
            scores[query, child + 1],
            found[query, child + 1],
            scores[query, child],
            found[query, child],
        ):
            child += 1
        if not _is_worse(scores[query, child], found[query, child], score, document):
            break
        found[query, place], scores[query, place] = found[query, child], scores[query, child]
        place = child
    found[query, place], scores[query, place] = document, score


@inlined
def _is_worse(score: float, document: int, other_score: float, other: int) -> bool:
    return score < other_score or (score == other_score and document > other)
