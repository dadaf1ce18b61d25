"""A decision tree on the presence of terms, grown by information gain and then pruned."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sortal.base.arrays import Array
from sortal.base.kernels import inlined, kernel, uint64
from sortal.base.options import flag
from sortal.base.threads import parallel_map
from sortal.learners.clauses import Clause, Clauses, Test, resampled_rows
from sortal.learners.learner import Learner, Problem

_CONFIDENCE = 0.25
# Naming a term is charged at half price, as in RIPPER, since many terms would serve alike.
NAMING_SHARE = 0.5
_FEWEST_TO_PRUNE = 12  # documents
# A node's columns: the term tested or -1, its first child (term present; the next is absent), its
# documents, their commonest class, and how many have that.
_TERM, _CHILD, _SIZE, _CLASS, _HITS = range(5)


@dataclass(frozen=True)
class RuleLearner(Learner):
    """What trees and rules share: they test words and phrases, so that people can read them."""

    prune: bool = True
    linear: ClassVar[bool] = False
    gives_rules: ClassVar[bool] = True
    indexing_is_fixed: ClassVar[bool] = True
    indexing: ClassVar[Mapping[str, Any]] = {
        "tf": "binary",
        "idf": "none",
        "normalize": False,
        "char_ngrams": 0,
        "punctuation": False,
    }
    effort: ClassVar[float] = 4

    def __post_init__(self) -> None:
        vars(self)["prune"] = flag("prune", self.prune)

    def prunes(self, documents: int) -> bool:
        return self.prune and documents >= _FEWEST_TO_PRUNE


@dataclass(frozen=True)
class Tree(RuleLearner):
    """One tree, or with several labels a document, a tree for each label."""

    def fit(self, problem: Problem) -> Clauses:
        matrix, postings = problem.matrix, problem.matrix.transposed()

        def leaves(rows: Array, classes: Array, count: int) -> Iterator[Clause]:
            sizes = np.arange(len(rows) + 1.0)
            entropies = sizes * np.log(sizes.clip(1))
            nodes, surprises = _grow(*matrix[:3], *postings[:3], rows, classes, count, entropies)
            return _paths(
                _pruned(nodes, surprises, matrix.width) if self.prunes(len(rows)) else nodes
            )

        def own_tree(label: int) -> list[Clause]:
            own = problem.has_label(label)
            rows = resampled_rows(problem, own, problem.emphasis[label])
            return [
                c._replace(label=label) for c in leaves(rows, own.astype(np.int32), 2) if c.label
            ]

        if problem.exclusive:
            tree = leaves(resampled_rows(problem), problem.pairs[1], problem.labels.width)
            return Clauses.of(list(tree), problem, disjoint=True)
        trees = parallel_map(own_tree, range(problem.labels.width), problem.threads)
        return Clauses.of([clause for tree in trees for clause in tree], problem)


def _pruned(nodes: Array, surprises: Array, terms: int) -> Array:
    """Keep a subtree only if it passes C4.5's pessimistic count of errors, and pays for its terms.

    Among so many terms, some fit any handful of documents by chance, which C4.5 does not allow for.
    So the labels' surprise, in nats, must fall by more than it takes to name the terms tested.
    """
    from scipy.special import betaincinv

    sizes, hits = nodes[:, _SIZE], nodes[:, _HITS]
    errors = (sizes * betaincinv(sizes - hits + 1, hits, 1 - _CONFIDENCE)).tolist()
    lengths, naming = surprises.tolist(), NAMING_SHARE * np.log(terms)
    for node in np.flatnonzero(nodes[:, _TERM] >= 0)[::-1].tolist():  # children come after parents
        child = nodes[node, _CHILD]
        below = errors[child] + errors[child + 1], lengths[child] + lengths[child + 1] + naming
        if below[0] < errors[node] and below[1] < lengths[node]:
            errors[node], lengths[node] = below
        else:
            nodes[node, _TERM] = -1
    return nodes


def _paths(nodes: Array) -> Iterator[Clause]:
    """Each leaf, with the branch of a present term before that of an absent one."""
    table = nodes.tolist()
    waiting: list[tuple[int, tuple[Test, ...]]] = [(0, ())]
    while waiting:
        node, path = waiting.pop()
        term, child, size, label, hits = table[node]
        if term < 0:
            yield Clause(label, path, hits, size - hits)
        else:
            waiting += [(child + 1, (*path, (term, False))), (child, (*path, (term, True)))]


@kernel
def _grow(
    starts: Array,
    ends: Array,
    columns: Array,
    posting_starts: Array,
    posting_ends: Array,
    postings: Array,
    rows: Array,
    classes: Array,
    class_count: int,
    entropies: Array,
) -> tuple[Array, Array]:
    """The nodes, and their labels' surprise. `entropies[n]` is n log n, and `rows` is reordered.

    Most documents lack any one term, so the counts for the absent side are what remains when the
    present side is taken away. Only the present side is counted afresh.
    """
    width = len(posting_starts)
    nodes, spans = np.empty((2 * len(rows), 5), np.int64), np.empty((len(rows), 3), np.int64)
    counts, frequencies = np.zeros((width, class_count), np.int32), np.zeros(width, np.int32)
    totals, candidates = np.zeros(class_count, np.int64), np.empty(width, np.int32)
    surprises = np.empty(2 * len(rows))
    marks = np.zeros(len(starts), np.int64)
    spans[0, 0], spans[0, 1], spans[0, 2], waiting, made = 0, 0, len(rows), 1, 1
    while waiting:
        waiting -= 1
        node, low, high, listed = spans[waiting, 0], spans[waiting, 1], spans[waiting, 2], 0
        for place in range(low, high):
            row = rows[place]
            totals[classes[row]] += 1
            for at in range(starts[row], ends[row]):
                term = uint64(columns[uint64(at)])
                if not frequencies[term]:
                    candidates[listed], listed = term, listed + 1
                frequencies[term] += 1
                counts[term, classes[row]] += 1
        while low < high:
            commonest, surprises[node] = 0, entropies[high - low]
            for each in range(class_count):
                surprises[node] -= entropies[totals[each]]
                commonest = each if totals[each] > totals[commonest] else commonest
            best = -1
            if totals[commonest] < high - low:
                best = _best_term(
                    candidates[:listed], frequencies, counts, totals, high - low, entropies
                )
            nodes[node, _TERM], nodes[node, _CHILD], nodes[node, _SIZE] = best, made, high - low
            nodes[node, _CLASS], nodes[node, _HITS] = commonest, totals[commonest]
            middle = high
            if best >= 0:
                for at in range(posting_starts[best], posting_ends[best]):
                    marks[postings[at]] = made
                middle = low
                for place in range(low, high):
                    if marks[rows[place]] == made:
                        rows[middle], rows[place] = rows[place], rows[middle]
                        middle += 1
                spans[waiting, 0], spans[waiting, 1], spans[waiting, 2] = made, low, middle
                waiting, node, made = waiting + 1, made + 1, made + 2
            for place in range(low, middle):
                row = rows[place]
                totals[classes[row]] -= 1
                for at in range(starts[row], ends[row]):
                    frequencies[uint64(columns[uint64(at)])] -= 1
                    counts[uint64(columns[uint64(at)]), classes[row]] -= 1
            low = middle
    return nodes[:made], surprises[:made]


@inlined
def _best_term(
    candidates: Array, frequencies: Array, counts: Array, totals: Array, size: int, entropies: Array
) -> int:
    """The term of most gain, and of equals the commonest. -1 if none divides the documents."""
    smallest = size
    for each in range(len(totals)):
        smallest = min(smallest, totals[each]) if totals[each] else smallest
    best, most = -1, -1.0
    for term in candidates:
        have = frequencies[uint64(term)]
        if have == 0 or have == size:
            continue
        gain = entropies[size] - entropies[uint64(have)] - entropies[uint64(size - have)]
        # No term does better than to be wholly within the smallest class.
        within = min(have, smallest)
        if (
            gain - (entropies[smallest] - entropies[within] - entropies[smallest - within])
            < most - 1e-9
        ):
            continue
        for each in range(len(totals)):
            both, total = uint64(counts[uint64(term), each]), uint64(totals[each])
            gain -= entropies[total] - entropies[both] - entropies[total - both]
        if gain > most + 1e-9 or (gain > most - 1e-9 and have > frequencies[best]):
            best, most = term, gain
    return best
