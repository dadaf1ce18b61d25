"""A trained model: the index, the scorer and the decider. It never changes, so threads share it."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from typing import Any, TypeVar

import numpy as np

from sortal.base.arrays import Array
from sortal.base.caching import cached_property
from sortal.base.options import number
from sortal.base.sparse import Rows
from sortal.classifier.intake import Intake
from sortal.classifier.meaning import Meaning
from sortal.classifier.record import Record
from sortal.classifier.routing import Routing
from sortal.corpus.documents import Documents
from sortal.corpus.labels import Form, Label
from sortal.decide.decider import EMPTY, SURE, UNKNOWN, UNRULED, Decider, Decisions
from sortal.index.counting import map_chunks
from sortal.index.evidence import has_evidence
from sortal.index.index import Index
from sortal.learners.scorer import Scorer
from sortal.measures.report import Report

Answer = TypeVar("Answer")

RESOURCES = ("threads", "memory", "cluster")  # options that a model does not keep
RULES_ALONE = "rules"  # in place of a method

_EMBEDDING_COST = 20_000  # of a document, in characters indexed


def calibrates(options: Mapping[str, Any]) -> bool:
    """Whether training holds out some of its own documents."""
    return bool(options.get("tune") or options.get("ratio_held_out"))


@dataclass(frozen=True)
class Summary:
    """How a model was trained."""

    options: dict[str, Any]  # as the user gave them
    settings: dict[str, Any]  # as they were used
    documents: int
    label_counts: list[int]
    # What was added to the method's margins, times how much.
    blend: dict[str, float] = field(default_factory=lambda: {"multinomial-nb": 0, "prior": 0})
    estimate: Report | None = None
    basis: str = ""  # the documents that were held out for it, in words
    size_cost: float | None = None  # the micro-F1 that `max_size` took off the estimate
    weight_unit: float = 1  # the row weight that counts as one document
    learned_since: int = 0  # documents that came after the estimate
    edited: bool = False  # the labels, the rules or the policy have changed since
    floors: list[list[Any]] = field(
        default_factory=list
    )  # labels, and the cuts for their precision
    columns: dict[str, Any] = field(default_factory=dict)  # of the training file, by their options


@dataclass(frozen=True)
class Model:
    index: Index
    scorer: Scorer
    decider: Decider
    labels: list[Label]  # the scorer's. Those that the model answers with are `routing.labels`
    form: Form
    summary: Summary
    ids: list[Any] | None = None  # of the training documents, where the scorer keeps those
    meaning: Meaning | None = None
    tallies: Rows | None = None  # [term, label]: documents with both, if it can learn from those
    receipts: Array | None = None  # sorted hashes of the documents, if it can forget them
    record: Record | None = None
    roll: Array | None = None  # of its documents, unless room is short

    @cached_property
    def intake(self) -> Intake:
        return Intake(self.index.fields, self.summary.options)

    @cached_property
    def routing(self) -> Routing:
        return self.routing_by(self.decider)

    def routing_by(self, decider: Decider) -> Routing:
        options, floors = self.summary.options, self.summary.floors
        return Routing(
            self.labels, self.form, decider, options, self.intake.book, floors, self.is_rules_alone
        )

    @cached_property
    def id(self) -> str:
        """The start of its file's checksum."""
        from sortal.classifier.model_file import identity

        return identity(self)

    def known_as(self, id: str) -> "Model":
        vars(self)["id"] = id
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {each.name: getattr(self, each.name) for each in fields(self)} | {
            name: value for name, value in vars(self).items() if name == "id"
        }

    @property
    def fields(self) -> tuple[str, ...]:
        return self.intake.fields

    @property
    def label_counts(self) -> Array:
        """The training documents of each label that it answers with."""
        return self.routing.summed(self.summary.label_counts).astype(int)

    @property
    def is_rules_alone(self) -> bool:
        return bool(self.summary.settings["method"] == RULES_ALONE)

    @property
    def names(self) -> Array:
        labels = self.routing.labels
        return np.array(labels, object if isinstance(labels[0], str) else None)

    def margins(self, documents: Documents) -> Array:
        """Where labels are merged or overridden, the log odds of their probabilities."""
        if self.routing.outlet:
            chances = self.decide(documents).probabilities.clip(1e-15, 1 - 1e-15)
            odds: Array = np.log(chances / (1 - chances))
            return odds
        documents = self.intake.prepared(documents)
        return self._margins(documents, self.index.transform(documents))

    def best(self, documents: Documents) -> Array:
        return (
            self.decide(documents).best
            if self.routing.outlet
            else self.margins(documents).argmax(axis=1)
        )

    def _margins(self, documents: Documents, matrix: Rows) -> Array:
        margins = self.scorer.margins(matrix)
        return margins + self.meant(documents) if self.meaning else margins

    def meant(self, documents: Documents) -> Array:
        """The embedding's part of the margins."""
        assert self.meaning
        return self.meaning.margins(self.meaning.encoder.embed(documents, threads=1))

    def judge(self, documents: Documents, matrix: Rows | None = None) -> tuple[Array, Array]:
        """Of documents that the intake has prepared: the margins, and which give no evidence."""
        matrix = matrix or self.index.transform(documents)
        evident = has_evidence(matrix, self.index.evidence)
        unsure = np.zeros(len(evident), np.int64)
        if np.count_nonzero(evident) < len(evident):
            rows = np.flatnonzero(~evident)
            unsure[rows] = np.where(documents.take(rows).blank(), EMPTY, self._without_terms)
        return self._margins(documents, matrix), unsure

    def judge_all(self, documents: Documents, threads: int | None) -> tuple[Array, Array]:
        """`judge`, a chunk at a time."""
        margins, unsure = zip(*self.in_chunks(self.judge, documents, threads), strict=True)
        return np.concatenate(margins), np.concatenate(unsure)

    @property
    def _without_terms(self) -> int:
        if self.is_rules_alone:
            return SURE if self.form == "single" else UNRULED
        return SURE if self.meaning else UNKNOWN

    def decide(self, documents: Documents) -> Decisions:
        documents = self.intake.prepared(documents)
        return self.routing.decide(*self.judge(documents), documents.marks and documents.marks.rows)

    def unrouted(self, documents: Documents) -> Decisions:
        """By the learned labels, before any cut, policy or overriding rule."""
        judged = self.judge(self.intake.prepared(documents))
        return replace(self.decider, cut=None).decide(*judged)

    def lead(self, label: int, rival: int | None = None) -> Array:
        """How the margins add up to a label's own, or to its lead on a rival or the only other."""
        if rival is None and self.form == "single" and len(self.labels) == 2:
            rival = 1 - label
        lead = np.zeros(len(self.labels))
        lead[label] = 1
        if rival is not None:
            lead[rival] -= 1
        return lead

    def in_fixed_order(self) -> "Model":
        orders, columns = self.index.fixed_order()
        return replace(self, index=self.index.reordered(orders), scorer=self.scorer.take(columns))

    def with_cut(self, min_confidence: float | None) -> "Model":
        """The model under another confidence cut."""
        cut = None if min_confidence is None else number("min_confidence", min_confidence, 0, 1)
        options = self.summary.options | {"min_confidence": min_confidence, "precision": None}
        summary = replace(self.summary, options=options, edited=True)
        return replace(self, decider=replace(self.decider, cut=cut), summary=summary)

    def cut_at(self, min_confidence: float | None) -> "Model":
        """`with_cut` for the time being: it is kept for the next call, and has the same id."""
        last: Model | None = vars(self).get("_cut")
        if not last or last.summary.options["min_confidence"] != min_confidence:
            last = vars(self)["_cut"] = self.with_cut(min_confidence).known_as(self.id)
        return last

    def in_chunks(
        self, function: Callable[[Documents], Answer], documents: Documents, threads: int | None
    ) -> list[Answer]:
        overhead = len(self.labels) // 4 + _EMBEDDING_COST * bool(self.meaning)
        return map_chunks(function, documents, self.index.usable_threads(threads), overhead)
