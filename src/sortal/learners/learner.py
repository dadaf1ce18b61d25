"""What every learner is given, and what it gives back."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.caching import cached_property
from sortal.base.kernels import kernel, uint64
from sortal.base.sparse import Rows
from sortal.learners.lanes import LANES
from sortal.learners.linear import LinearModel
from sortal.learners.scorer import Scorer

MANY_LABELS = 1000
RIVALS = 12  # with more than those, the labels that learn from a row that is not theirs


class Ladder(NamedTuple):
    """An option's values in order. Tuning steps away from `start` for as long as that helps."""

    values: tuple[Any, ...]
    start: Any


@dataclass(frozen=True)
class Problem:
    matrix: Rows
    labels: Rows  # a 1 for each label of each row
    exclusive: bool  # each row has exactly one label
    row_weights: Array
    # For each label, how much more its own rows weigh when it is learned against the rest.
    emphasis: Array
    seed: int = 0
    threads: int | None = None
    rough: bool = False  # only a comparison of settings, for which learners may stop early
    # With one left out, the rows under test. Nothing but their votes may use their labels.
    tested: Array | None = None
    # A reduction that `fit_reduced` applies: each label's own terms, or a map to other features.
    term_sets: Array | None = None
    projection: LinearModel | None = None
    # How many terms each column stands for. Its values are theirs, times the root of that.
    twins: Array | None = None

    def take(self, rows: Array) -> "Problem":
        matrix, labels = self.matrix.take(rows), self.labels.take(rows)
        return replace(self, matrix=matrix, labels=labels, row_weights=self.row_weights[rows])

    def has_label(self, label: int) -> Array:
        own = np.zeros(self.matrix.height, bool)
        own[self.pairs[0][self.pairs[1] == label]] = True
        return own

    @cached_property
    def pairs(self) -> tuple[Array, Array]:
        """The row and the label of every label given."""
        return self.labels.coordinates()

    def summed(self, measure: Callable[["Problem"], Any]) -> Any:
        """A measure of the rows that adds up, so that it could be taken of some at a time."""
        return measure(self)

    def added_to(self, sums: Array, add: Callable[["Problem", Array], object]) -> Array:
        """The same, for a measure that is too large to make anew."""
        add(self, sums)
        return sums

    @cached_property
    def label_sums(self) -> Array:
        """Of each label's rows and, last, of all: their number, weight and weighted entries."""
        sums: Array = self.summed(_label_sums)
        return sums

    def label_weights(self) -> Array:
        """The summed weight of each label's rows."""
        return self.label_sums[1, :-1].copy()

    @property
    def total_weight(self) -> float:
        return float(self.label_sums[1, -1])

    @cached_property
    def row_terms(self) -> Array:
        """How many each row has."""
        return self.matrix.lengths if self.twins is None else _count(*self.matrix[:3], self.twins)

    @cached_property
    def row_squares(self) -> Array:
        return self.matrix.row_sums(power=2).astype(np.float32)

    def pairs_of(self, labels: range) -> tuple[Array, Array]:
        """`pairs` for a run of labels, which are numbered from 0."""
        rows, all_labels = self.pairs
        chosen = (labels.start <= all_labels) & (all_labels < labels.stop)
        return rows[chosen], all_labels[chosen] - labels.start

    def term_sums(self, labels: range, sums: Array, power: int = 1) -> Array:
        """Add to `sums[term, label]` the term's weighted values in the label's rows.

        With power 0 a term counts once a row.
        """
        return self.added_to(sums, partial(_add_term_sums, labels, power))

    @cached_property
    def term_totals(self) -> Array:
        """[power, term, 1]: the same over all rows, for the powers 0, 1 and 2."""
        totals = np.zeros((self.matrix.width, 4))  # a term's sums share a cache line
        return self.added_to(totals, _add_term_totals).T[:3, :, None]


def _label_sums(problem: Problem) -> Array:
    (rows, labels), weights = problem.pairs, problem.row_weights
    return np.array(
        [
            np.append(np.bincount(labels, own[rows], problem.labels.width), own.sum())
            for own in (np.ones(len(weights)), weights, weights * problem.row_terms)
        ]
    )


def _add_term_sums(labels: range, power: int, problem: Problem, sums: Array) -> None:
    _add_rows(*problem.matrix[:4], *problem.pairs_of(labels), problem.row_weights, power, sums)


def _add_term_totals(problem: Problem, totals: Array) -> None:
    _add_powers(*problem.matrix[:4], problem.row_weights, totals)


@dataclass(frozen=True)
class Learner(ABC):
    """A method. Its fields are its options, and their defaults are the textbook's."""

    # The indexing options that the textbook method takes, where they are not the usual ones, and
    # whether it makes sense with those alone.
    indexing: ClassVar[Mapping[str, Any]] = {}
    indexing_is_fixed: ClassVar[bool] = False
    # The values that tuning tries for each option, the most telling first, and those that it takes
    # without trial in place of its usual ones.
    ladders: ClassVar[Mapping[str, Ladder]] = {}
    tuned: ClassVar[Mapping[str, Any]] = {}
    effort: ClassVar[float] = 1  # beside an SVM's

    linear: ClassVar[bool] = True  # it gives a LinearModel
    gives_rules: ClassVar[bool] = False  # it gives Clauses
    needs_counts: ClassVar[bool] = False  # values must not be negative
    drowns_in_terms: ClassVar[bool] = False  # a rare label is lost among all of them
    takes_own_terms: ClassVar[bool] = True  # if linear, each label may have its own terms
    takes_twins: ClassVar[bool] = False  # merging them changes none of its margins
    learns_more: ClassVar[bool] = False  # its weights can be moved by an `Update`
    leaves_one_out: ClassVar[bool] = False  # its scorer can ignore chosen training documents
    streams: ClassVar[bool] = False  # it can learn from a `Spread`
    shortlists: ClassVar[bool] = False  # it needs only the rows that are near to a label

    @classmethod
    def is_sparse(cls, labels: int) -> bool:
        return cls.shortlists and labels > MANY_LABELS

    @abstractmethod
    def fit(self, problem: Problem) -> Scorer: ...

    def unused_options(self) -> set[str]:
        """Those that its other options make meaningless."""
        return set()

    def work(self, entries: int, documents: int, labels: int) -> float:
        """What one fit costs. The unit is an entry, learned by an SVM for one block of labels."""
        return entries * (RIVALS if self.is_sparse(labels) else -(-labels // LANES)) * self.effort


@kernel
def _count(starts: Array, ends: Array, columns: Array, twins: Array) -> Array:
    terms = np.empty(len(starts), np.int64)
    for row in range(len(starts)):
        total = np.int64(0)
        for at in range(starts[row], ends[row]):
            total += np.int64(twins[uint64(columns[uint64(at)])])
        terms[row] = total
    return terms


@kernel
def _add_rows(
    starts: Array,
    ends: Array,
    columns: Array,
    values: Array,
    rows: Array,
    labels: Array,
    row_weights: Array,
    power: int,
    sums: Array,
) -> None:
    for pair in range(len(rows)):
        row, label = rows[pair], uint64(labels[pair])
        for at in range(starts[row], ends[row]):
            value = values[uint64(at)]
            value = value if power else np.float32(1)
            sums[uint64(columns[uint64(at)]), label] += row_weights[row] * value


@kernel
def _add_powers(
    starts: Array, ends: Array, columns: Array, values: Array, row_weights: Array, totals: Array
) -> None:
    for row in range(len(starts)):
        for at in range(starts[row], ends[row]):
            term, value = uint64(columns[uint64(at)]), values[uint64(at)]
            totals[term, 0] += row_weights[row]
            totals[term, 1] += row_weights[row] * value
            totals[term, 2] += row_weights[row] * value * value
