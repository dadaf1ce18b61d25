"""Which labels are probably wrong, and what else in the data would mislead a model."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np

from sortal.base.errors import warn
from sortal.base.options import whole_number
from sortal.base.tabular import Display, Tabular
from sortal.base.wording import percent, plural, shortened
from sortal.classifier.labelled import labelled
from sortal.classifier.out_of_fold import each_held_out
from sortal.classifier.training import chosen_recipe, meaning_for, policy_for
from sortal.classifier.training_set import FOLDS, TrainingSet
from sortal.decide.decider import Decisions
from sortal.evaluation import FEWEST_TO_JUDGE
from sortal.evaluation.contenders import Options, as_learned, contenders
from sortal.evaluation.findings import Finding, Inspector, Labelling

WRONG, CONFLICT, NEAR, RARE = "wrong label", "conflict", "near-duplicate", "rare label"
_TITLES = {
    WRONG: "Labels that may be wrong",
    CONFLICT: "Copies with conflicting labels",
    NEAR: "Duplicates and near-duplicates",
    RARE: f"Labels of under {FEWEST_TO_JUDGE} documents",
}
_TEXT_SHOWN, _LABELS_SHOWN = 60, 32  # characters


@dataclass(frozen=True, repr=False)
class Audit(Tabular):
    """Findings by kind, and within a kind the likeliest fault first."""

    documents: int
    agreement: float | None  # documents whose labels the model, not having seen them, gives too
    findings: list[dict[str, Any]]
    counts: dict[str, int]  # of each kind, even beyond the `top` that are listed
    columns: ClassVar[tuple[str, ...]] = (
        *("finding", "id", "label", "suggested", "score", "other_id", "other_label", "text"),
    )

    def rows(self) -> list[dict[str, Any]]:
        return self.findings

    def to_dict(self) -> dict[str, Any]:
        return dict(vars(self))

    def displays(self, shown: int = 10) -> list[Display]:
        found = [kind for kind in _TITLES if self.counts[kind]]
        summary = f"Checked {plural(self.documents, 'document')}"
        summary += "." if found else ", and found nothing amiss."
        return [Display((), [], note=summary), *(self._display(kind, shown) for kind in found)]

    def _display(self, kind: str, shown: int) -> Display:
        titles = {
            WRONG: {"id": "Id", "label": "Label", "suggested": "Suggested", "score": "Doubt"},
            CONFLICT: {"id": "Id", "label": "Label", "suggested": "Others have", "other_id": "As"},
            NEAR: {"id": "Id", "label": "Label", "other_id": "Like", "other_label": "Its label"},
            RARE: {"label": "Label", "score": "Documents", "suggested": "Resembles"},
        }[kind] | ({"score": "Shared"} if kind == NEAR else {})
        rows = [row for row in self.findings if row["finding"] == kind][:shown]

        def cell(name: str, value: Any) -> Any:
            if name == "score":
                return f"{value:.0f}" if kind == RARE else percent(value)
            if isinstance(value, list):
                return shortened(", ".join(map(str, value)), _LABELS_SHOWN) or "(none)"
            return "" if value is None else value

        return Display(
            (*titles.values(), "Text"),
            [
                (*(cell(name, row[name]) for name in titles), shortened(row["text"], _TEXT_SHOWN))
                for row in rows
            ],
            "".join("<>"[name == "score"] for name in titles) + "<",
            f"{_TITLES[kind]}: {self.counts[kind]:,}",
            f"Check from the top. The model agrees on {percent(self.agreement)} of the documents, "
            "and some of these are its own mistakes." * (kind == WRONG),
        )


def audit(
    texts: Any,
    labels: Any,
    *,
    ids: Any = None,
    groups: Any = None,
    top: int | None = None,
    method: str = "auto",
    **options: Any,
) -> Audit:
    """Judge each document by a model that never saw it, its copies or the rest of its group.

    `top` limits the findings listed of each kind. `options` are those of `Classifier`.
    """
    top = None if top is None else whole_number("top", top, 1)
    (options,) = contenders([method], options).values()
    data = as_learned(labelled(texts, labels, ids=ids, groups=groups), options)
    training = TrainingSet(data, options)
    inspector = Inspector(training, _judged(training, options))
    names, all_ids = training.labels.names, data.ids()
    shown = data.documents.visible().texts()

    def named(labelling: Labelling | None) -> Any:
        if labelling is None:
            return None
        return [names[n] for n in labelling] if training.multilabel else names[labelling[0]]

    def described(kind: str, found: Finding, label: int | None = None) -> dict[str, Any]:
        row, score, suggested, other = found
        values = (
            *(kind, all_ids[row], named(inspector.labels(row) if label is None else (label,))),
            *(named(suggested), round(score, 6)),
            *((None, None) if other is None else (all_ids[other], named(inspector.labels(other)))),
            shown[row],
        )
        return dict(zip(Audit.columns, values, strict=True))

    found = dict(zip(_TITLES, (list(inspector.wrong_labels()), *inspector.copies()), strict=False))
    rare = list(inspector.rare_labels())
    findings = [described(kind, each) for kind, own in found.items() for each in own[:top]]
    findings += [described(RARE, each, label) for label, each in rare[:top]]
    counts = {kind: len(own) for kind, own in found.items()} | {RARE: len(rare)}
    return Audit(len(data.documents), inspector.agreement, findings, counts)


def _judged(training: TrainingSet, options: Options) -> Decisions | None:
    if len(np.unique(training.corpus.groups)) < FOLDS:
        warn(f"With fewer than {FOLDS} different documents or groups, no label can be judged.")
        return None
    recipe = chosen_recipe(training, options, meaning_for(options["embed"]))
    policy = policy_for(recipe, options)
    policy.check(training.multilabel)
    held_out = each_held_out(training, recipe)
    decider = policy.fit(held_out, training.priors, training.multilabel)
    return decider.decide(held_out.margins, held_out.unsure)
