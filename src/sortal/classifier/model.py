"""A trained model: the index, the scorer and the decider. It never changes, so threads share it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from sortal.base.arrays import Array
from sortal.base.options import number
from sortal.base.sparse import Rows
from sortal.classifier.meaning import Meaning
from sortal.corpus.documents import Documents
from sortal.corpus.labels import Form, Label
from sortal.decide.decider import EMPTY, SURE, UNKNOWN, Decider, Decisions
from sortal.index.counting import map_chunks
from sortal.index.evidence import has_evidence
from sortal.index.index import Index
from sortal.learners.scorer import Scorer
from sortal.measures.report import Report

Answer = TypeVar("Answer")

_EMBEDDING_COST = 20_000  # of a document, in characters indexed


def calibrates(options: Mapping[str, Any]) -> bool:
    """Whether training holds out some of its own documents."""
    return bool(options.get("tune") or options.get("ratio_held_out"))


@dataclass(frozen=True)
class Summary:
    """How a model was trained."""

    options: dict[str, Any]  # as the user gave them
    settings: dict[str, Any]  # as they were used
    blend: dict[str, float]  # what was added to the method's margins, times how much
    documents: int
    label_counts: list[int]
    estimate: Report | None = None
    validated: bool = False  # the estimate is from the user's validation data, and not from folds
    size_cost: float | None = None  # the micro-F1 that `max_size` took off the estimate
    weight_unit: float = 1  # the row weight that counts as one document
    learned_since: int = 0  # documents that came after the estimate


@dataclass(frozen=True)
class Model:
    index: Index
    scorer: Scorer
    decider: Decider
    labels: list[Label]
    form: Form
    summary: Summary
    ids: list[Any] | None = None  # of the training documents, where the scorer keeps those
    meaning: Meaning | None = None
    tallies: Rows | None = None  # [term, label]: documents with both, if it can learn from those
    receipts: Array | None = None  # sorted hashes of the documents, if it can forget them

    @property
    def names(self) -> Array:
        return np.array(self.labels, object if isinstance(self.labels[0], str) else None)

    def margins(self, documents: Documents) -> Array:
        return self._margins(documents, self.index.transform(documents))

    def _margins(self, documents: Documents, matrix: Rows) -> Array:
        margins = self.scorer.margins(matrix)
        return margins + self.meant(documents) if self.meaning else margins

    def meant(self, documents: Documents) -> Array:
        """The embedding's part of the margins."""
        assert self.meaning
        return self.meaning.margins(self.meaning.encoder.embed(documents, threads=1))

    def judge(self, documents: Documents) -> tuple[Array, Array]:
        """The margins, and which documents give no evidence."""
        matrix = self.index.transform(documents)
        evident = has_evidence(matrix, self.index.evidence)
        unsure = np.zeros(len(evident), np.int64)
        if np.count_nonzero(evident) < len(evident):
            rows = np.flatnonzero(~evident)
            unsure[rows] = np.where(
                documents.take(rows).blank(), EMPTY, SURE if self.meaning else UNKNOWN
            )
        return self._margins(documents, matrix), unsure

    def decide(self, documents: Documents) -> Decisions:
        return self.decider.decide(*self.judge(documents))

    def lead(self, label: int, rival: int | None = None) -> Array:
        """How the margins add up to a label's own, or to its lead on a rival or the only other."""
        if rival is None and self.form == "single" and len(self.labels) == 2:
            rival = 1 - label
        numbers = np.arange(len(self.labels))
        lead: Array = 1.0 * (numbers == label) - (numbers == rival)
        return lead

    def in_fixed_order(self) -> "Model":
        orders, columns = self.index.fixed_order()
        return replace(self, index=self.index.reordered(orders), scorer=self.scorer.take(columns))

    def with_cut(self, min_confidence: float | None) -> "Model":
        """The model under another confidence cut. Its estimate was for the old one, so it goes."""
        cut = None if min_confidence is None else number("min_confidence", min_confidence, 0, 1)
        options = self.summary.options | {"min_confidence": min_confidence, "precision": None}
        summary = replace(self.summary, options=options, estimate=None)
        return replace(self, decider=replace(self.decider, cut=cut), summary=summary)

    def in_chunks(
        self, function: Callable[[Documents], Answer], documents: Documents, threads: int | None
    ) -> list[Answer]:
        overhead = len(self.labels) // 4 + _EMBEDDING_COST * bool(self.meaning)
        return map_chunks(function, documents, self.index.usable_threads(threads), overhead)
