"""Whether a new model may take an old one's place."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import InputError
from sortal.base.options import number, thread_option
from sortal.base.sparse import Rows
from sortal.base.tabular import Display, Tabular
from sortal.base.wording import percent, plural, shortened
from sortal.classifier.classifier import Classifier
from sortal.classifier.labelled import Labelled, labelled
from sortal.corpus.documents import as_documents
from sortal.corpus.label_map import LabelMap, followed_by, mapped
from sortal.corpus.labels import Label, Labels
from sortal.measures.outcomes import Answers, Outcomes
from sortal.measures.report import Report, measure
from sortal.measures.significance import LEVEL, Gap, holm, sign_test

TOLERANCE = 0.01
_COVERAGE_LOST = 0.1
FEWEST_TO_COMPARE = 30
_FLATTERED = 0.03  # above the top of the new model's own estimate
_SHOWN_EACH_WAY, _TEXT_KEPT, _TEXT_SHOWN = 5, 300, 60
_FIGURES = ("micro_f1", "macro_f1", "coverage", "sure_precision")


@dataclass(frozen=True, repr=False)
class Promotion(Tabular):
    documents: int
    old: dict[str, Any]  # its id and figures
    new: dict[str, Any]
    gap: float  # of micro-F1, which with one label each is accuracy
    p_value: float
    significant: bool
    regressions: list[str]  # each a reason to keep the old model
    labels: list[dict[str, Any]]  # the most harmed first
    moved: list[dict[str, Any]]  # documents whose answer differs, the broken ones first
    notes: list[str]
    promoted: bool = False
    previous: str | None = None  # the file to roll back to
    columns: ClassVar[tuple[str, ...]] = ("label", "documents", "old_f1", "new_f1", "p_value")

    def rows(self) -> list[dict[str, Any]]:
        return self.labels

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def displays(self) -> list[Display]:
        details = [
            self._changed_labels(),
            self._moved_documents(),
            Display((), [(reason,) for reason in self.regressions], title="Regression"),
            Display((), [(note,) for note in self.notes]),
        ]
        return [self._summary(), *(each for each in details if each.rows)]

    def _summary(self) -> Display:
        measure = "Micro-F1" if self.new["multilabel"] else "Accuracy"
        header = "", "Model", measure, "Macro-F1", "Coverage", "Precision"
        rows = [
            (title, own["model_id"], *(percent(own[name]) for name in _FIGURES))
            for title, own in (("Old", self.old), ("New", self.new))
        ]
        changes = [each["change"] for each in self.moved]
        verdict = (
            f"The gap of {100 * self.gap:+z.1f} points is {'not ' * (not self.significant)}"
            f"significant (p = {self.p_value:.2g}): "
            f"{changes.count('mended'):,} mended, {changes.count('broken'):,} broken."
        )
        return Display(header, rows, "<<", f"On {plural(self.documents, 'document')}", verdict)

    def _changed_labels(self) -> Display:
        changed = [row for row in self.labels if row["old_f1"] != row["new_f1"]]
        rows = [
            (
                r["label"],
                percent(r["old_f1"]),
                percent(r["new_f1"]),
                f"{r['documents']:,}",
                "significant" * (r["p_value"] < LEVEL),
            )
            for r in changed[:_SHOWN_EACH_WAY] + changed[_SHOWN_EACH_WAY:][-_SHOWN_EACH_WAY:]
        ]
        header = "Label", "Old F1", "New F1", "Documents", ""
        return Display(header, rows, "<>>><", f"Labels that changed: {len(changed):,}")

    def _moved_documents(self) -> Display:
        rows = [
            (
                m["change"],
                shortened(str(m["id"]), 24),
                *(
                    shortened(", ".join(map(str, m[key])), 24) or "(none)"
                    for key in ("labels", "old", "new")
                ),
                shortened(m["text"], _TEXT_SHOWN),
            )
            for kind in ("broken", "mended")
            for m in [each for each in self.moved if each["change"] == kind][:_SHOWN_EACH_WAY]
        ]
        header = "", "Id", "Label", "Old", "New", "Text"
        return Display(header, rows, "<<<<<<", f"Documents that moved: {len(self.moved):,}")


class _Judged(NamedTuple):
    outcomes: Outcomes
    report: Report
    given: Array  # [document, label]


def compare_models(
    new: Classifier,
    old: Classifier,
    texts: Any,
    labels: Any,
    *,
    ids: Any = None,
    groups: Any = None,
    tolerance: float = TOLERANCE,
) -> Promotion:
    """On documents that neither has seen, under the new model's names for the labels.

    A drop of more than `tolerance` is a regression even where too few documents prove it.
    """
    tolerance, multilabel = number("tolerance", tolerance, 0, 1), new.model.decider.multilabel
    label_map = followed_by(old.model.routing.label_map, new.model.routing.label_map, strict=False)
    label_map = {k: v for k, v in label_map.items() if k not in new.model.routing.labels}
    documents = as_documents(texts, tuple(dict.fromkeys(old.model.fields + new.model.fields)))
    data = labelled(documents, labels, None, documents.fields, ids, groups).mapped(label_map)
    if len(data.documents) < FEWEST_TO_COMPARE:
        raise InputError(
            f"Comparing takes {FEWEST_TO_COMPARE} documents or more, "
            f"and there are {len(data.documents)}."
        )
    truth, names = data.truth_for(new.model.routing.labels, multilabel)
    # An answer that the map now ignores is still a wrong one.
    renames: LabelMap = {before: now for before, now in label_map.items() if now is not None}
    said = [_answers(each, data, renames) for each in (old, new)]
    names = said[0][1].numbered_as(names)[1]
    truth = truth._replace(width=len(names))
    before, after = (_judged(*own, truth, names, multilabel) for own in said)
    groups = np.arange(truth.height) if data.groups is None else data.groups
    pulls = after.outcomes.influences() - before.outcomes.influences()
    gap = Gap.by_documents(after.report.micro_f1 - before.report.micro_f1, pulls, groups)
    by_label = _label_changes(before, after, truth.to_mask())
    return Promotion(
        truth.height,
        _figures(old, before.report),
        _figures(new, after.report),
        gap.size,
        gap.p_value,
        gap.p_value < LEVEL,
        _regressions(before.report, after.report, gap, by_label, tolerance),
        by_label,
        _moved(data, before, after, truth.to_mask()),
        _notes(after.report, new.model.summary.estimate),
    )


def _figures(classifier: Classifier, report: Report) -> dict[str, Any]:
    names = "multilabel", "accuracy", *_FIGURES
    return {"model_id": classifier.model_id} | {name: getattr(report, name) for name in names}


def _notes(report: Report, estimate: Report | None) -> list[str]:
    least = report.intervals["micro_f1"][0]
    if estimate and least > estimate.intervals["micro_f1"][1] + _FLATTERED:
        return ["The new model does far better than its own estimate. Was it trained on these?"]
    return []


def _answers(classifier: Classifier, data: Labelled, label_map: LabelMap) -> tuple[Answers, Labels]:
    model = classifier.model
    pieces = model.in_chunks(
        lambda chunk: model.decider.answers(model.decide(chunk)),
        data.documents.only(model.fields),
        thread_option(classifier.threads),
    )
    answers = Answers.join(pieces)
    return answers, mapped(Labels(model.routing.labels, answers.labels, "lists"), label_map)


def _judged(
    answers: Answers, given: Labels, truth: Rows, names: list[Label], multilabel: bool
) -> _Judged:
    labels = given.numbered_as(names)[0]
    outcomes = Outcomes(truth, replace(answers, labels=labels))
    return _Judged(outcomes, measure(outcomes, names, multilabel, 0), labels.to_mask())


def _label_changes(before: _Judged, after: _Judged, truth: Array) -> list[dict[str, Any]]:
    """A label's p-value is of its own mistakes, made and unmade, allowing for the many labels."""
    was_right, is_right = before.given == truth, after.given == truth
    used = np.flatnonzero((truth | before.given | after.given).any(axis=0))
    wins, losses = (
        (a & ~b).sum(axis=0)[used] for a, b in ((is_right, was_right), (was_right, is_right))
    )
    old, new = (list(own.report.per_label.values()) for own in (before, after))
    rows = [
        {
            "label": after.report.labels[label],
            "documents": new[label]["support"],
            "old_f1": old[label]["f1"],
            "new_f1": new[label]["f1"],
            "p_value": p_value,
        }
        for label, p_value in zip(
            used.tolist(), holm(sign_test(wins, losses).tolist()), strict=True
        )
    ]
    return sorted(rows, key=lambda row: (row["new_f1"] or 0) - (row["old_f1"] or 0))


def _regressions(
    old: Report, new: Report, gap: Gap, labels: list[dict[str, Any]], tolerance: float
) -> list[str]:
    def fall(what: str, before: float, after: float) -> str:
        return f"{what} falls from {percent(before)} to {percent(after)}."

    found = []
    if gap.size < -tolerance - 1e-9 or (gap.size < 0 and gap.p_value < LEVEL):
        found.append(fall("Micro-F1" if new.multilabel else "Accuracy", old.micro_f1, new.micro_f1))
    elif old.coverage < new.coverage - tolerance and new.sure_precision < old.sure_precision - max(
        tolerance, new.uncertainty
    ):
        found.append(fall("Precision where sure", old.sure_precision, new.sure_precision))
    # A better model may answer less, where the old one's confidence had become unfounded.
    is_better = gap.size > 0 and gap.p_value < LEVEL
    if new.coverage < min(old.coverage - _COVERAGE_LOST, old.coverage / 2 if is_better else 1):
        found.append(fall("Coverage", old.coverage, new.coverage))
    harmed = (
        r for r in labels if r["documents"] and r["new_f1"] < r["old_f1"] and r["p_value"] < LEVEL
    )
    return found + [fall(f"The F1 of {r['label']}", r["old_f1"], r["new_f1"]) for r in harmed]


def _moved(data: Labelled, before: _Judged, after: _Judged, truth: Array) -> list[dict[str, Any]]:
    rows, ids = np.flatnonzero((before.given != after.given).any(axis=1)), data.ids()
    gains = np.sum(before.given != truth, axis=1) - np.sum(after.given != truth, axis=1)
    rows = rows[np.lexsort((-after.outcomes.answers.confidence[rows], np.sign(gains[rows])))]
    names, texts = (
        np.array(after.report.labels, object),
        data.documents.take(rows).visible().texts(),
    )
    return [
        {
            "change": ("changed", "mended", "broken")[np.sign(gains[row])],
            "id": ids[row],
            **{
                key: names[mask[row]].tolist()
                for key, mask in (("labels", truth), ("old", before.given), ("new", after.given))
            },
            "text": shortened(text, _TEXT_KEPT),
        }
        for row, text in zip(rows.tolist(), texts, strict=True)
    ]
