"""Naive Bayes, multinomial, Bernoulli and complement."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np

from sortal.base.arrays import Array
from sortal.base.options import number
from sortal.learners.learner import Ladder, Learner, Problem
from sortal.learners.linear import LinearModel, weight_table

# Stands in for a count of zero when alpha is 0, so that no margin is infinite or NaN.
_ALMOST_NEVER = 1e-30


@dataclass(frozen=True)
class _NaiveBayes(Learner):
    alpha: float = 1.0
    drowns_in_terms: ClassVar[bool] = True
    needs_counts: ClassVar[bool] = True
    ladders: ClassVar[Mapping[str, Ladder]] = {
        "alpha": Ladder((0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0), 0.03)
    }

    def __post_init__(self) -> None:
        vars(self)["alpha"] = number("alpha", self.alpha, 0, 1e6)

    @abstractmethod
    def _log_likelihood(self, counts: Array, documents: Array) -> Array | float:
        """Turn `counts[term, label]` into weights, in place, and give each label's constant."""

    def fit(self, problem: Problem) -> LinearModel:
        model = self.fit_joint(problem)
        if problem.exclusive:
            # What all labels share changes no posterior, and hides which terms tell them apart.
            weights = model.term_weights()
            weights -= weights.mean(axis=1, keepdims=True)
            np.subtract(model.bias, model.bias.max(), out=model.bias)
        return model

    def fit_joint(self, problem: Problem) -> LinearModel:
        """Margins are log joints, or with several labels a document, each label's log odds."""
        table, counts, statistics = _counted(problem)
        documents, total = statistics["documents"], problem.row_weights.sum()
        if problem.exclusive:
            constant = self._log_likelihood(counts, documents)
            return LinearModel(table, constant + _log(documents / total), statistics=statistics)

        totals, others = problem.term_totals[1], total - documents
        statistics |= {"term_totals": _compact(totals), "all_documents": np.array([total])}
        rest = totals - counts
        constant = self._log_likelihood(counts, documents) - self._log_likelihood(rest, others)
        counts -= rest
        bias = constant + _log(documents * problem.emphasis) - _log(others)
        return LinearModel(table, bias, statistics=statistics)


@dataclass(frozen=True)
class MultinomialNb(_NaiveBayes):
    """P(term | label) = (count + alpha) / (the label's tokens + alpha * terms)."""

    indexing: ClassVar[Mapping[str, Any]] = {"tf": "count", "idf": "none", "normalize": False}

    def _log_likelihood(self, counts: Array, documents: Array) -> float:
        counts += self.alpha
        counts /= counts.sum(axis=0).clip(_ALMOST_NEVER)
        _log(counts, out=counts)
        return 0.0


@dataclass(frozen=True)
class BernoulliNb(_NaiveBayes):
    """P(term | label) = (documents with it + alpha) / (documents + 2 alpha). Absence counts too."""

    indexing: ClassVar[Mapping[str, Any]] = {"tf": "binary", "idf": "none", "normalize": False}
    indexing_is_fixed: ClassVar[bool] = True

    def _log_likelihood(self, counts: Array, documents: Array) -> Array:
        counts += self.alpha
        counts /= (documents + 2 * self.alpha).clip(_ALMOST_NEVER)
        absent = _log(1 - counts)
        _log(counts, out=counts)
        counts -= absent
        constant: Array = absent.sum(axis=0)
        return constant


@dataclass(frozen=True)
class ComplementNb(MultinomialNb):
    """A label wins where the other labels' documents fit worst (Rennie et al., 2003). No priors."""

    ladders: ClassVar[Mapping[str, Ladder]] = {
        "alpha": _NaiveBayes.ladders["alpha"]._replace(start=0.1)
    }

    def fit_joint(self, problem: Problem) -> LinearModel:
        if not problem.exclusive:  # a label and the rest are then each other's complements
            return replace(super().fit_joint(problem), bias=np.log(problem.emphasis))
        table, counts, statistics = _counted(problem)
        np.subtract(problem.term_totals[1], counts, out=counts)
        self._log_likelihood(counts, statistics["documents"])
        np.negative(counts, out=counts)
        return LinearModel(table, np.zeros(problem.labels.width), statistics=statistics)


def _counted(problem: Problem) -> tuple[Array, Array, dict[str, Array]]:
    """A table of weights, the counts[term, label] that fill it, and what later learning needs."""
    terms, labels = problem.matrix.width, problem.labels.width
    table = weight_table(terms, labels, np.float64)
    counts = problem.term_sums(range(labels), table[:terms])
    return table, counts, {"term_counts": _compact(counts), "documents": problem.label_weights()}


def _compact(counts: Array) -> Array:
    """A copy: whole counts in the smallest type that holds them, and others as float32."""
    whole = counts.astype(np.min_scalar_type(int(min(counts.max(initial=0), 2**53))))
    return whole if np.array_equal(whole, counts) else counts.astype(np.float32)


def _log(values: Array, out: Array | None = None) -> Array:
    logs: Array = values.clip(_ALMOST_NEVER, out=out)
    np.log(logs, out=logs)
    return logs
