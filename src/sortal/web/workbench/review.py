"""One candidate, with its answer on every document: its quality, and what a rule would change."""

from typing import Any, NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.caching import cached_property
from sortal.base.errors import InputError
from sortal.classifier.classifier import Classifier
from sortal.classifier.intake import NO_INTAKE, Intake
from sortal.classifier.labelled import labelled
from sortal.classifier.model import Model
from sortal.classifier.policies import with_policy
from sortal.corpus.labels import Label, as_labels
from sortal.decide.decider import Decisions
from sortal.evaluation.rule_advice import Advice, Counsel
from sortal.measures.outcomes import Outcomes
from sortal.measures.report import Report, measure
from sortal.web.workbench.pool import is_alike
from sortal.web.workbench.teaching import Candidate, Job

_FEWEST_TO_MEASURE = 10
_EFFECTS = {1: "rightly", -1: "wrongly", 0: "otherwise"}  # by the sign of the mistakes saved


class Version(NamedTuple):
    """What a candidate follows from."""

    changes: int  # to the decisions and the rules
    model_id: str | None  # of the served model


class Review:
    def __init__(self, job: Job, candidate: Candidate, version: Version) -> None:
        self.job, self.candidate, self.version = job, candidate, version
        self.classifier = candidate.classifier
        self.model = self.classifier.model if self.classifier else None
        self.judged = np.flatnonzero(candidate.judged)
        self.answers = (
            self.decided_by(self.model, slice(None)) if self.model and len(job.documents) else None
        )

    @property
    def differs(self) -> bool:
        """From the served model, in what it was taught."""
        job = self.job
        if not self.model or not job.served:
            return bool(self.model)
        is_same = job.served.rules == job.rules and all(map(is_alike, job.labels, job.known))
        return not is_same and self.model.id != job.served.model_id

    def decided_by(self, model: Model, rows: Array | slice) -> Decisions:
        """The candidate under other rules. The margins stay, so no document judges itself."""
        seen = model.intake.prepared(model.intake.complete(self.job.documents.take(rows)), 1)
        margins, unsure = self.candidate.margins[rows].astype(float), self.candidate.unsure[rows]
        if model.is_rules_alone:
            margins, unsure = model.judge(seen)
        return model.routing.decide(margins, unsure, seen.marks and seen.marks.rows)

    def given(self, model: Model | None = None) -> list[tuple[Label, ...]]:
        """Each document's labels. With one label each, the best counts even if unsure."""
        decisions = self.decided_by(model, slice(None)) if model else self.answers
        if not decisions or not (model := model or self.model):
            return [()] * len(self.job.documents)
        if model.decider.multilabel:
            return list(map(tuple, decisions.label_lists(model.names)))
        return [(label,) for label in model.names[decisions.best].tolist()]

    @cached_property
    def own(self) -> list[tuple[Label, ...]]:
        return self.given()

    @cached_property
    def report(self) -> Report | None:
        if not self.model or not self.answers or len(self.judged) < _FEWEST_TO_MEASURE:
            return None
        labels = as_labels([self.job.labels[row] for row in self.judged])
        truth, names = labels.numbered_as(self.model.routing.labels)
        answers = self.model.decider.answers(Decisions(*(own[self.judged] for own in self.answers)))
        multilabel = self.model.decider.multilabel
        return measure(
            Outcomes(truth, answers), names, multilabel, int(truth.column_counts().argmax())
        )

    def figures(self) -> dict[str, Any] | None:
        names = "documents", "micro_f1", "macro_f1", "uncertainty", "multilabel"
        return {name: getattr(self.report, name) for name in names} if self.report else None

    def rows_where(self, label: Label | None, given: Label | None, kind: str) -> list[int]:
        """The judged documents behind a figure, the most confident first."""

        def fits(true: tuple[Label, ...], own: tuple[Label, ...]) -> bool:
            missed, extra = label in true and label not in own, label in own and label not in true
            return {
                "right": label in true and label in own,
                "missed": missed,
                "extra": extra,
                "wrong": missed or extra,
                "all": label in true,
                "confused": missed and given in own and given not in true,
            }[kind]

        rows = [
            row for row in self.judged.tolist() if fits(self.job.labels[row] or (), self.own[row])
        ]
        confidence = (
            self.answers.probabilities[rows].max(axis=1) if self.answers else np.zeros(len(rows))
        )
        return [rows[at] for at in np.argsort(-confidence, kind="stable")]

    def with_rules(self, rules: str | None) -> Model | None:
        if self.model and not self.model.is_rules_alone:
            return with_policy(self.model, {"rules": rules}, None, 1)
        return Classifier(rules=rules).fit_rules(self.job.learned).model if rules else None

    def changes(self, rules: str | None) -> dict[str, list[tuple[int, tuple[Label, ...]]]]:
        """The documents that other rules would change, with their new labels, by the effect."""
        model = self.with_rules(rules)
        after = self.given(model) if model else [()] * len(self.own)
        found: dict[str, list[Any]] = {kind: [] for kind in (*_EFFECTS.values(), "unlabelled")}
        for row, (old, new) in enumerate(zip(self.own, after, strict=True)):
            if set(old) != set(new):
                true = self.job.labels[row]
                gain = len(set(old) ^ set(true or ())) - len(set(new) ^ set(true or ()))
                found["unlabelled" if true is None else _EFFECTS[np.sign(gain)]].append((row, new))
        return found

    def advice(self, label: Label, row: int | None) -> Advice:
        rows = self.job.labelled_rows
        if not len(rows):
            raise InputError("Words are suggested once some documents are labelled.")
        if not any(label in (self.job.labels[own] or ()) for own in rows.tolist()):
            raise InputError(f"Words are suggested once some documents are labelled {label}.")
        if row is not None and row not in rows:
            raise InputError("A rule is proposed for a document once that has a label.")
        return self._counsel.advice(label, row, self.model if row is not None else None, 24)

    @cached_property
    def _counsel(self) -> Counsel:
        rows, job, review = self.job.labelled_rows, self.job, self

        class HeldOutCounsel(Counsel):
            def decisions(self, model: Model, places: slice) -> list[Decisions]:
                return [review.decided_by(model, rows[places])]

        intake = self.model.intake if self.model else Intake(job.learned, NO_INTAKE)
        documents, labels = job.data(rows)
        data = labelled(intake.complete(documents), labels, fields=intake.fields, ids=rows.tolist())
        return HeldOutCounsel(data, intake, 1)
