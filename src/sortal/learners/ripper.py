"""RIPPER (Cohen, 1995): for each label, rules that are grown, pruned and then revised.

Sets of documents are bit arrays, so a rule's cover is a few ANDs and its worth a count of bits.
"""

import math
from dataclasses import dataclass
from itertools import accumulate
from typing import Any

import numpy as np
from numba.core import types

from sortal.base.arrays import Array
from sortal.base.kernels import instruction, kernel
from sortal.base.sparse import Rows
from sortal.base.threads import parallel_map
from sortal.learners.clauses import Clause, Clauses, Test, resampled_rows
from sortal.learners.learner import Problem
from sortal.learners.tree import NAMING_SHARE, RuleLearner

Rule = tuple[Test, ...]

# A label's rules may test the terms most tied to it, and the commonest, which make good exceptions.
_TELLING_TERMS, _COMMON_TERMS = 1500, 500
_SURPLUS_BITS = 64  # rules are added until their description is this much longer than the shortest
_REVISIONS = 2
_FEWEST_TO_SPLIT = 6  # documents of the label
_WIDEST_SHORTENED = 5  # the first rules cover most, and are tried without their last tests


@dataclass(frozen=True)
class Ripper(RuleLearner):
    """With one label a document, the most precise rule that holds wins, or else a default label."""

    def fit(self, problem: Problem) -> Clauses:
        postings = problem.matrix.transposed()
        labels = range(problem.labels.width)
        default = int(problem.label_weights().argmax()) if problem.exclusive else None

        def learn(label: int) -> list[Clause]:
            if label == default and len(labels) == 2:
                return []
            return _LabelRules(problem, postings, label, self).clauses()

        clauses = [c for found in parallel_map(learn, labels, problem.threads) for c in found]
        if not problem.exclusive:
            return Clauses.of(clauses, problem)
        # The default is the commonest label among the documents that no rule covers.
        uncovered = (Clauses.of(clauses, problem).deciding(problem.matrix) < 0).all(axis=1)
        left = np.bincount(problem.pairs[1], uncovered * problem.row_weights, len(labels))
        default = int(left.argmax()) if left.any() and len(labels) > 2 else default or 0
        last = Clause(default, (), round(left[default]), round(left.sum() - left[default]))
        return Clauses.of([*clauses, last], problem)


class _LabelRules:
    def __init__(self, problem: Problem, postings: Rows, label: int, learner: Ripper) -> None:
        own = problem.has_label(label)
        rows = resampled_rows(problem, own, problem.emphasis[label])
        self._label, self._size = label, len(rows)
        self._prune = learner.prunes(len(rows))
        self._tests = 2 * problem.matrix.width
        self._random = np.random.default_rng([problem.seed, label])
        self._terms = _candidates(problem, postings, own)
        bounds = np.searchsorted(rows, np.arange(len(own) + 1))
        self._bits = _bit_rows(*postings.take(self._terms)[:3], bounds)
        self._everything, self._positive = _packed(np.ones(len(rows), bool)), _packed(own[rows])
        self._positives = self._split(self._everything)[0]
        self._covers: dict[Rule, Array] = {(): self._everything}

    def clauses(self) -> list[Clause]:
        rules = self._extended([])
        for _ in range(_REVISIONS if self._prune else 0):
            for place in range(len(rules)):
                rules[place] = self._revised(rules, place)
            rules = self._shortened(self._extended(rules))
        return [
            Clause(
                self._label,
                [(int(self._terms[t]), p) for t, p in rule],
                *self._split(self._cover(rule)),
            )
            for rule in dict.fromkeys(rules)
        ]

    def _extended(self, rules: list[Rule]) -> list[Rule]:
        """Add rules for the positives that are left, and then drop those not worth their bits."""
        shortest = self._description(rules)
        while ((left := self._everything & ~self._union(rules)) & self._positive).any():
            rule = self._new_rule((), left, by_precision=True)
            hits, misses = self._split(self._cover(rule) & left)
            if not rule or hits <= misses:
                break
            rules = [*rules, rule]
            shortest = min(shortest, length := self._description(rules))
            if self._prune and length > shortest + _SURPLUS_BITS:
                break
        return self._trimmed(rules) if self._prune else rules

    def _trimmed(self, rules: list[Rule]) -> list[Rule]:
        """Without each rule, last first, that costs more bits than it saves."""
        before = list(accumulate(map(self._cover, rules), np.bitwise_or, initial=self._union([])))
        kept: list[Rule] = []
        after = before[0]
        for place, rule in reversed(list(enumerate(rules))):
            with_it = self._theory(rule) + self._mistakes(before[place + 1] | after)
            if with_it < self._mistakes(before[place] | after):
                kept, after = [rule, *kept], after | self._cover(rule)
        return kept

    def _shortened(self, rules: list[Rule]) -> list[Rule]:
        """A shorter rule may be less precise, and still pay by making later ones needless."""
        for rule in rules[:_WIDEST_SHORTENED]:
            others = [other for other in rules if other != rule]
            variants = [self._trimmed([rule[:length], *others]) for length in range(1, len(rule))]
            rules = min([rules, *variants], key=self._description)
        return rules

    def _revised(self, rules: list[Rule], place: int) -> Rule:
        """The rule, a replacement or a refinement: whichever gives the shortest description."""
        others = rules[:place] + rules[place + 1 :]
        left = self._everything & ~self._union(others)
        variants = [self._new_rule(start, left, by_precision=False) for start in ((), rules[place])]
        return min(
            [rules[place], *filter(None, variants)], key=lambda r: self._description([*others, r])
        )

    def _new_rule(self, start: Rule, documents: Array, by_precision: bool) -> Rule:
        """Grow on two thirds of the documents, and cut off the tests that fail the other third."""
        held = documents & _packed(self._random.random(self._size) < 1 / 3)
        if not self._prune or self._split(documents)[0] < _FEWEST_TO_SPLIT:
            held[:] = 0
        cover = self._cover(start) & documents & ~held
        tests = _grow(self._bits, cover & self._positive, cover & ~self._positive).tolist()
        rule = (*start, *((term, bool(present)) for term, present in tests))

        def worth(length: int) -> tuple[float, int]:
            hits, misses = self._split(self._cover(rule[:length]) & held)
            return (hits + 1) / (hits + misses + 2) if by_precision else hits - misses, -length

        return rule[: max(range(1, len(rule) + 1), key=worth)] if rule and held.any() else rule

    def _description(self, rules: list[Rule]) -> float:
        """The bits to state the rules, and then their mistakes."""
        return sum(map(self._theory, rules)) + self._mistakes(self._union(rules))

    def _theory(self, rule: Rule) -> float:
        return NAMING_SHARE * (math.log2(len(rule) + 1) + _choices(self._tests, len(rule)))

    def _mistakes(self, covered: Array) -> float:
        hits, misses = self._split(covered)
        return _choices(hits + misses, misses) + _choices(
            self._size - hits - misses, self._positives - hits
        )

    def _cover(self, rule: Rule) -> Array:
        if rule not in (covers := self._covers):
            term, present = rule[-1]
            covers[rule] = self._cover(rule[:-1]) & (
                self._bits[term] if present else ~self._bits[term]
            )
        return covers[rule]

    def _union(self, rules: list[Rule]) -> Array:
        union: Array = np.bitwise_or.reduce([self._everything * 0, *map(self._cover, rules)])
        return union

    def _split(self, documents: Array) -> tuple[int, int]:
        """How many have the label, and how many do not."""
        hits = int(np.bitwise_count(documents & self._positive).sum())
        return hits, int(np.bitwise_count(documents).sum()) - hits


def _choices(count: int, chosen: int) -> float:
    """The bits to say which `chosen` of `count`."""
    ways = (
        math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(max(count - chosen, 0) + 1)
    )
    return ways / math.log(2)


def _packed(mask: Array) -> Array:
    return np.packbits(np.pad(mask, (0, -len(mask) % 64)), bitorder="little").view(np.uint64)


def _candidates(problem: Problem, postings: Rows, own: Array) -> Array:
    frequencies = postings.lengths
    both = problem.matrix.take(np.flatnonzero(own)).column_counts()
    excess = both - frequencies * own.mean()
    telling = np.flatnonzero(excess > 0)
    merit = excess[telling] ** 2 / frequencies[telling]
    common = np.flatnonzero(
        frequencies >= np.sort(frequencies)[-_COMMON_TERMS:].min(initial=len(own))
    )
    return np.union1d(
        telling[np.argsort(-merit, kind="stable")[:_TELLING_TERMS]], common[: 2 * _COMMON_TERMS]
    )


@instruction
def _count_bits(_: Any, word: Any) -> Any:
    return types.int64(types.uint64), lambda _, builder, __, values: builder.ctpop(values[0])


@kernel
def _bit_rows(starts: Array, ends: Array, documents: Array, bounds: Array) -> Array:
    """[term, word]. Document d is repeated in the bits from `bounds[d]` up to `bounds[d + 1]`."""
    bits = np.zeros((len(starts), (bounds[-1] + 63) // 64), np.uint64)
    for term in range(len(starts)):
        for at in range(starts[term], ends[term]):
            for bit in range(bounds[documents[at]], bounds[documents[at] + 1]):
                bits[term, bit >> 6] |= np.uint64(1) << np.uint64(bit & 63)
    return bits


@kernel
def _grow(bits: Array, positive: Array, negative: Array) -> Array:
    """[test, 2]: add the test of most FOIL gain until no negative is covered or none helps."""
    tests, count = np.empty((len(bits), 2), np.int64), 0
    while count < len(bits):
        hits = misses = 0
        for word in range(len(positive)):
            hits, misses = hits + _count_bits(positive[word]), misses + _count_bits(negative[word])
        if not hits or not misses:
            break
        best, best_present, most = -1, 1, 1e-9
        for term in range(len(bits)):
            with_hits = with_misses = 0
            for word in range(len(positive)):
                with_hits += _count_bits(positive[word] & bits[term, word])
                with_misses += _count_bits(negative[word] & bits[term, word])
            for present in (1, 0):
                kept = with_hits if present else hits - with_hits
                wrong = with_misses if present else misses - with_misses
                if kept and kept * misses > hits * wrong:
                    gain = kept * np.log(kept * (hits + misses) / ((kept + wrong) * hits))
                    if gain > most + 1e-9 or (gain > most - 1e-9 and present > best_present):
                        best, best_present, most = term, present, gain
        if best < 0:
            break
        tests[count, 0], tests[count, 1], count = best, best_present, count + 1
        for word in range(len(positive)):
            mask = bits[best, word] if best_present else ~bits[best, word]
            positive[word] &= mask
            negative[word] &= mask
    return tests[:count]
