"""Naive Bayes. A margin is a label's log joint, or with several labels a document its log odds."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sortal.base.arrays import Array
from sortal.base.options import number
from sortal.learners.learner import Learner, Problem
from sortal.learners.linear import LinearModel, weight_table

# Stands in for a count of zero when alpha is 0, so that no margin is infinite or NaN.
_ALMOST_NEVER = 1e-30


@dataclass(frozen=True)
class _NaiveBayes(Learner):
    alpha: float = 1.0

    def __post_init__(self) -> None:
        vars(self)["alpha"] = number("alpha", self.alpha, 0, 1e6)

    @abstractmethod
    def _log_likelihood(self, counts: Array, documents: Array) -> tuple[Array, Array | float]:
        """Weights [term, label] and a constant for each label. May overwrite `counts`."""

    def fit(self, problem: Problem) -> LinearModel:
        counts = problem.term_sums()
        documents, total = problem.label_weights(), problem.row_weights.sum()
        statistics = {"term_counts": _compact(counts), "documents": documents}
        table = weight_table(len(counts), len(documents), np.float64)
        weights = table[: len(counts)]
        if problem.exclusive:
            weights[:], constant = self._log_likelihood(counts, documents)
            return LinearModel(table, constant + _log(documents / total), statistics=statistics)

        totals, others = problem.term_totals(), total - documents
        statistics |= {"term_totals": _compact(totals), "all_documents": np.array([total])}
        rest, rest_constant = self._log_likelihood(totals - counts, others)
        own, constant = self._log_likelihood(counts, documents)
        np.subtract(own, rest, out=weights)
        bias = constant - rest_constant + _log(documents) - _log(others)
        return LinearModel(table, bias, statistics=statistics)


@dataclass(frozen=True)
class MultinomialNb(_NaiveBayes):
    """P(term | label) = (count + alpha) / (the label's tokens + alpha * terms)."""

    indexing: ClassVar[Mapping[str, Any]] = {"tf": "count", "idf": "none", "normalize": False}

    def _log_likelihood(self, counts: Array, documents: Array) -> tuple[Array, float]:
        counts += self.alpha
        counts /= counts.sum(axis=0).clip(_ALMOST_NEVER)
        return _log(counts), 0.0


@dataclass(frozen=True)
class BernoulliNb(_NaiveBayes):
    """P(term | label) = (documents with it + alpha) / (documents + 2 alpha). Absence counts too."""

    indexing: ClassVar[Mapping[str, Any]] = {"tf": "binary", "idf": "none", "normalize": False}
    indexing_is_fixed: ClassVar[bool] = True

    def _log_likelihood(self, counts: Array, documents: Array) -> tuple[Array, Array]:
        counts += self.alpha
        counts /= (documents + 2 * self.alpha).clip(_ALMOST_NEVER)
        absent = _log(1 - counts)
        present = _log(counts)
        present -= absent
        return present, absent.sum(axis=0)


def _compact(counts: Array) -> Array:
    """A copy, in the smallest type that holds the counts exactly."""
    whole = counts.astype(np.min_scalar_type(int(min(counts.max(initial=0), 2**53))))
    return whole if np.array_equal(whole, counts) else counts.copy()


def _log(values: Array) -> Array:
    logs = values.clip(_ALMOST_NEVER)
    np.log(logs, out=logs)
    return logs
