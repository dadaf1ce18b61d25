"""Conjunctions of present and absent terms: the one form of trees and of rules."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from sortal.base.arrays import Array
from sortal.base.kernels import kernel, uint64
from sortal.base.options import flag
from sortal.base.sections import Sections, narrow, require, rows_as_sections
from sortal.base.sparse import Rows
from sortal.learners.learner import Problem
from sortal.learners.scorer import Scorer, Stored

Test = tuple[int, bool]  # a term, and whether it must be present


class Clause(NamedTuple):
    label: int
    tests: Sequence[Test]
    hits: int  # the training documents that it covers and that have the label
    misses: int


@dataclass(frozen=True)
class Clauses(Scorer):
    """A label's margin is above 0 if one of its clauses holds, and then is that of the best one."""

    tests: Rows  # [clause, term]: 1 for present and -1 for absent, in the order learned
    labels: Array
    counts: Array  # [clause, 2]: hits and misses
    otherwise: Array  # each label's margin, below 0, where none of its clauses holds
    disjoint: bool  # the clauses are the paths of one tree, in order, so just one ever holds
    kind: ClassVar[str] = "clauses"

    @classmethod
    def of(cls, clauses: Sequence[Clause], problem: Problem, disjoint: bool = False) -> Self:
        terms, present = np.array([t for c in clauses for t in c.tests], np.int64).reshape(-1, 2).T
        tests = Rows.of_ones(
            np.array([len(c.tests) for c in clauses], int), terms, problem.matrix.width
        )
        labels = np.array([clause.label for clause in clauses], np.int32)
        counts = np.array([clause[2:] for clause in clauses], np.int32).reshape(-1, 2)
        shares = (problem.label_weights() + 0.5) / (problem.row_weights.sum() + 1)
        tests = tests._replace(values=(2 * present - 1).astype(np.float32))
        return cls(tests, labels, counts, np.log(shares / 2), disjoint)

    @property
    def strengths(self) -> Array:
        """Each clause's margin, from its precision. One without tests yields to any other."""
        hits, misses = self.counts.T
        strengths: Array = np.log1p((hits + 1.0) / (misses + 1.0))
        return strengths if self.disjoint else np.where(self.tests.lengths, strengths, 1e-12)

    def deciding(self, matrix: Rows) -> Array:
        """[document, label]: the strongest clause that holds, or -1."""
        return _match(
            *matrix[:3],
            *self.tests[:4],
            self.tests.width,
            self.labels,
            self.strengths,
            len(self.otherwise),
        )

    def margins(self, matrix: Rows) -> Array:
        clauses = self.deciding(matrix)
        return np.where(clauses < 0, self.otherwise, np.append(self.strengths, 0)[clauses])

    def slopes(self, row: Rows, lead: Array) -> tuple[Array, float]:
        """The present terms of a deciding clause share what it adds to the margin."""
        row = row.packed()
        slopes = np.zeros(len(row.columns))
        for label, clause in enumerate(self.deciding(row)[0].tolist()):
            if clause >= 0 and lead[label]:
                used = np.isin(
                    row.columns, self.tests.take(slice(clause, clause + 1)).packed().columns
                )
                rise = lead[label] * (self.strengths[clause] - self.otherwise[label])
                slopes[used] += rise / max(used.sum(), 1) / row.values[used]
        return slopes, float((self.margins(row)[0] * lead).sum() - (slopes * row.values).sum())

    def pulls(self, terms: Array) -> Array:
        """The hits of the clauses that ask for each term."""
        from scipy.sparse import csr_matrix

        shape = len(self.labels), len(self.otherwise)
        hits = csr_matrix((self.counts[:, 0], (np.arange(shape[0]), self.labels)), shape)
        pulls: Array = (self.tests.to_scipy().maximum(0).T @ hits).tocsr()[terms].toarray()
        return pulls

    def take(self, terms: Array) -> Self:
        return replace(
            self, tests=self.tests.project(np.argsort(terms).astype(np.int32), len(terms))
        )

    def stored(self) -> Stored:
        sections = {
            "labels": self.labels,
            "counts": narrow(self.counts.ravel()),
            "otherwise": self.otherwise,
        }
        return Stored({"disjoint": self.disjoint}, rows_as_sections("tests", self.tests) | sections)

    @classmethod
    def restored(
        cls, settings: dict[str, Any], sections: Sections, terms: int, labels: int
    ) -> Self:
        tests = sections.rows("tests", None, terms)
        require(bool(np.isin(tests.values, (-1, 1)).all()), "tests")
        return cls(
            tests,
            sections.indices("labels", tests.height, 0, labels - 1),
            sections.indices("counts", 2 * tests.height, 0, 2**31).reshape(-1, 2),
            sections.array("otherwise", "float64", labels),
            flag("disjoint", settings["disjoint"]),
        )


def resampled_rows(problem: Problem, emphasised: Array | None = None, emphasis: float = 1) -> Array:
    """Row numbers, repeated as their weights say, so that trees and rules can simply count."""
    weights = problem.row_weights * (1 if emphasised is None else np.where(emphasised, emphasis, 1))
    if (weights % 1).any() or weights.mean() > 10:
        weights = weights / weights.mean()
    repeats = np.diff(np.floor(np.cumsum(weights) + 0.5), prepend=0)
    return np.repeat(np.arange(len(weights)), repeats.astype(int))


@kernel
def _match(
    starts: Array,
    ends: Array,
    columns: Array,
    test_starts: Array,
    test_ends: Array,
    terms: Array,
    wanted: Array,
    width: int,
    labels: Array,
    strengths: Array,
    label_count: int,
) -> Array:
    deciding = np.full((len(starts), label_count), -1, np.int64)
    present = np.zeros(width, np.bool_)
    for row in range(len(starts)):
        for at in range(starts[row], ends[row]):
            present[columns[at]] = True
        for clause in range(len(labels)):
            # The last tests are the choosiest, in a path as in a rule.
            at = test_ends[clause] - 1
            while at >= test_starts[clause] and present[uint64(terms[at])] == (wanted[at] > 0):
                at -= 1
            held = deciding[row, labels[clause]]
            if at < test_starts[clause] and (held < 0 or strengths[clause] > strengths[held]):
                deciding[row, labels[clause]] = clause
        for at in range(starts[row], ends[row]):
            present[columns[at]] = False
    return deciding
