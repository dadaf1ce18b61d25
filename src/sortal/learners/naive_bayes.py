"""Naive Bayes, multinomial, Bernoulli and complement."""

from abc import abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.options import number
from sortal.learners.learner import Ladder, Learner, Problem
from sortal.learners.linear import LinearModel, weight_table

# Stands in for a count of zero when alpha is 0, so that no margin is infinite or NaN.
_ALMOST_NEVER = 1e-30

_TwinSizes = Array | None  # as `Problem.twins`


@dataclass(frozen=True)
class NaiveBayes(Learner):
    alpha: float = 1.0
    drowns_in_terms: ClassVar[bool] = True
    needs_counts: ClassVar[bool] = True
    streams: ClassVar[bool] = True
    ladders: ClassVar[Mapping[str, Ladder]] = {
        "alpha": Ladder((0.001, 0.003, 0.01, 0.03, 0.1, 0.3, 1.0, 3.0), 0.03)
    }

    def __post_init__(self) -> None:
        vars(self)["alpha"] = number("alpha", self.alpha, 0, 1e6)

    @abstractmethod
    def _log_likelihood(self, counts: Array, documents: Array, twins: _TwinSizes) -> Array | float:
        """Turn `counts[term, label]` into weights, in place, and give each label's constant."""

    def fit(self, problem: Problem) -> LinearModel:
        return self._centred(_Counts.of(problem))

    def fit_joint(self, problem: Problem) -> LinearModel:
        """Margins are log joints, or with several labels a document, each label's log odds."""
        return self._joint(_Counts.of(problem))

    def recounted(
        self,
        model: LinearModel,
        problem: Problem,
        sign: int,
        terms: Array,
        labels: Array,
        kept: Array,
    ) -> LinearModel:
        """The model with the problem's rows added, or with a `sign` of -1 taken away.

        `terms` and `labels` give each one's old number. Of those labels, only the `kept` remain.
        """

        def summed(name: str, change: Array, columns: Array, chosen: Array) -> Array:
            old = np.pad(model.statistics[name], ((0, 1), (0, 1)))[:, columns]
            if sign > 0:
                total = old[terms] + change
            else:  # what rounding leaves of a count that is gone would pass for evidence
                total = np.where(old[:-1] - change > 1e-12 * change, old[:-1] - change, 0)[terms]
            return np.asarray(total[:, chosen].clip(0), float)

        change = problem.term_sums(
            range(len(labels)), np.zeros((problem.matrix.width, len(labels)))
        )
        table = weight_table(len(terms), len(kept), np.float64)
        table[: len(terms)] = summed("term_counts", change, labels, kept)
        documents = (
            np.append(model.statistics["documents"], 0)[labels] + sign * problem.label_weights()
        )
        counts = _Counts(table, len(terms), documents[kept].clip(0), problem.emphasis[kept])
        if not problem.exclusive:
            only = np.zeros(1, int)
            totals = summed("term_totals", problem.term_totals[1], only, only)
            total = float(model.statistics["all_documents"][0] + sign * problem.total_weight)
            counts = counts._replace(totals=totals, total=total)
        return self._centred(counts)

    def _centred(self, counts: "_Counts") -> LinearModel:
        model = self._joint(counts)
        if counts.totals is None:
            # What all labels share changes no posterior, and hides which terms tell them apart.
            weights = model.term_weights()
            weights -= weights.mean(axis=1, keepdims=True)
            np.subtract(model.bias, model.bias.max(), out=model.bias)
        if counts.twins is not None:
            model.term_weights()[:] *= np.sqrt(counts.twins)[:, None]
        return model

    def _joint(self, counted: "_Counts") -> LinearModel:
        table, terms, documents, emphasis, totals, total, twins = counted
        counts, statistics = table[:terms], counted.statistics()
        if totals is None:
            constant = self._log_likelihood(counts, documents, twins)
            bias = constant + _log(documents / documents.sum())
            return LinearModel(table, bias, statistics=statistics)
        rest, others = totals - counts, total - documents
        constant = self._log_likelihood(counts, documents, twins)
        constant -= self._log_likelihood(rest, others, twins)
        counts -= rest
        bias = constant + _log(documents * emphasis) - _log(others)
        return LinearModel(table, bias, statistics=statistics)


@dataclass(frozen=True)
class MultinomialNb(NaiveBayes):
    """P(term | label) = (count + alpha) / (the label's tokens + alpha * terms)."""

    indexing: ClassVar[Mapping[str, Any]] = {"tf": "count", "idf": "none", "normalize": False}
    takes_twins: ClassVar[bool] = True

    def _log_likelihood(self, counts: Array, documents: Array, twins: _TwinSizes) -> float:
        if twins is None:
            totals = counts.sum(axis=0) + self.alpha * len(counts)  # exact in any order, if whole
        else:
            totals = np.einsum("t,tl->l", twins, counts) + self.alpha * twins.sum()
        counts += self.alpha
        counts /= totals.clip(_ALMOST_NEVER)
        _log(counts, out=counts)
        return 0.0


@dataclass(frozen=True)
class BernoulliNb(NaiveBayes):
    """P(term | label) = (documents with it + alpha) / (documents + 2 alpha). Absence counts too."""

    indexing: ClassVar[Mapping[str, Any]] = {"tf": "binary", "idf": "none", "normalize": False}
    indexing_is_fixed: ClassVar[bool] = True

    def _log_likelihood(self, counts: Array, documents: Array, twins: _TwinSizes) -> Array:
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
        "alpha": NaiveBayes.ladders["alpha"]._replace(start=0.1)
    }

    def _joint(self, counted: "_Counts") -> LinearModel:
        if counted.totals is not None:  # a label and the rest are then each other's complements
            return replace(super()._joint(counted), bias=np.log(counted.emphasis))
        counts, statistics = counted.table[: counted.terms], counted.statistics()
        np.subtract(np.einsum("tl->t", counts)[:, None], counts, out=counts)
        self._log_likelihood(counts, counted.documents, counted.twins)
        np.negative(counts, out=counts)
        return LinearModel(counted.table, np.zeros(len(counted.documents)), statistics=statistics)


class _Counts(NamedTuple):
    table: Array  # for the weights. Its first rows hold the counts by [term, label]
    terms: int
    documents: Array  # of each label
    emphasis: Array
    # With several labels a document, the sums over all documents are not those over the labels.
    totals: Array | None = None
    total: float = 0
    twins: _TwinSizes = None

    @classmethod
    def of(cls, problem: Problem) -> "_Counts":
        terms, labels, twins = problem.matrix.width, problem.labels.width, problem.twins
        # Only later learning needs every digit, and merged twins keep no counts for that.
        table = weight_table(terms, labels, np.float64 if twins is None else np.float32)
        sums = problem.term_sums(range(labels), table[:terms])
        totals = None if problem.exclusive else problem.term_totals[1]
        if twins is not None:  # back to the counts of a single term
            sums /= (roots := np.sqrt(twins)[:, None])
            totals = None if totals is None else totals / roots
        documents, total = problem.label_weights(), problem.total_weight
        return cls(table, terms, documents, problem.emphasis, totals, total, twins)

    def statistics(self) -> dict[str, Array]:
        """What later learning needs."""
        if self.twins is not None:
            return {}
        own = {"term_counts": _compact(self.table[: self.terms]), "documents": self.documents}
        if self.totals is None:
            return own
        return own | {"term_totals": _compact(self.totals), "all_documents": np.array([self.total])}


def _compact(counts: Array) -> Array:
    """A copy: whole counts in the smallest type that holds them, and others as they are."""
    whole = counts.astype(np.min_scalar_type(int(min(counts.max(initial=0), 2**53))))
    return whole if np.array_equal(whole, counts) else counts.copy()


def _log(values: Array, out: Array | None = None) -> Array:
    logs: Array = values.clip(_ALMOST_NEVER, out=out)
    np.log(logs, out=logs)
    return logs
