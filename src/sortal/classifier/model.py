"""A trained model: the index, the scorer and the decider. It never changes, so threads share it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from sortal.base.arrays import Array
from sortal.corpus.documents import Documents
from sortal.corpus.labels import Form, Label
from sortal.decide.decider import EMPTY, SURE, UNKNOWN, Decider, Decisions
from sortal.index.counting import map_chunks
from sortal.index.index import Index
from sortal.learners.linear import LinearModel
from sortal.measures.report import Report

Answer = TypeVar("Answer")


@dataclass(frozen=True)
class Summary:
    """How a model was trained."""

    options: dict[str, Any]  # as the user gave them
    settings: dict[str, Any]  # as they were used
    documents: int
    label_counts: list[int]
    estimate: Report | None


@dataclass(frozen=True)
class Model:
    index: Index
    scorer: LinearModel
    decider: Decider
    labels: list[Label]
    form: Form
    summary: Summary

    def margins(self, documents: Documents) -> Array:
        return self.scorer.margins(self.index.transform(documents))

    def decide(self, documents: Documents) -> Decisions:
        matrix = self.index.transform(documents)
        unsure = np.where(matrix.ends > matrix.starts, SURE, UNKNOWN)
        if len(rows := np.flatnonzero(unsure)):
            unsure[rows[documents.take(rows).blank()]] = EMPTY
        return self.decider.decide(self.scorer.margins(matrix), unsure)

    def in_chunks(
        self, function: Callable[[Documents], Answer], documents: Documents, threads: int | None
    ) -> list[Answer]:
        return map_chunks(function, documents, self.index.usable_threads(threads))
