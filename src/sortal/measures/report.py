"""Precision, recall, F1 and the rest, from true and predicted labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from sortal.base.arrays import Array
from sortal.base.tabular import Display, Tabular
from sortal.base.wording import percent
from sortal.measures.outcomes import Outcomes
from sortal.measures.significance import interval

_CALIBRATION_BINS = 15
_PAIRS_LISTED = 10


@dataclass(frozen=True, repr=False)
class Report(Tabular):
    """Every measure is a fraction. Macro measures average the labels that the documents have."""

    labels: list[Any]
    unseen_labels: list[Any]  # in these documents, but unknown to the model
    documents: int
    multilabel: bool
    accuracy: float  # multi-label: documents whose labels are all right, with none missing
    coverage: float  # documents that were not unsure
    sure_precision: float  # labels given to those documents that were right
    calibration_error: float
    hits: list[int]  # for each label: true positives
    support: list[int]  # documents that have it
    predicted: list[int]  # documents that were given it
    confused: list[list[int]]  # [label missed, label given instead, documents]
    commonest: int  # the label that most training documents have
    micro_variance: float  # of the F1, from one sample of documents to another
    macro_variance: float

    @property
    def micro_precision(self) -> float:
        return _share(sum(self.hits), sum(self.predicted))

    @property
    def micro_recall(self) -> float:
        return _share(sum(self.hits), sum(self.support))

    @property
    def micro_f1(self) -> float:
        return _share(2 * sum(self.hits), sum(self.support) + sum(self.predicted))

    @property
    def macro_precision(self) -> float:
        return self._macro("precision")

    @property
    def macro_recall(self) -> float:
        return self._macro("recall")

    @property
    def macro_f1(self) -> float:
        return self._macro("f1")

    @property
    def intervals(self) -> dict[str, list[float]]:
        """The lowest and highest figure, with 95% confidence, on more documents like these."""
        return {
            "accuracy": interval(self.accuracy, self.documents),
            "micro_f1": interval(self.micro_f1, self.documents, self.micro_variance),
            "macro_f1": interval(self.macro_f1, self.documents, self.macro_variance),
        }

    @property
    def uncertainty(self) -> float:
        """Half the interval of the micro-F1, or with one label each of the accuracy."""
        lowest, highest = self.intervals["micro_f1"]
        return (highest - lowest) / 2

    @property
    def baseline(self) -> float:
        """The micro-F1, or for one label each the accuracy, of always naming the commonest."""
        return _share(2 * self.support[self.commonest], sum(self.support) + self.documents)

    @property
    def per_label(self) -> dict[Any, dict[str, Any]]:
        """A measure is None where no document has the label, and so it says nothing."""
        counts = zip(self.labels, self.hits, self.support, self.predicted, strict=True)
        return {
            label: {
                "precision": _share(hits, predicted) if support or predicted else None,
                "recall": hits / support if support else None,
                "f1": 2 * hits / (support + predicted) if support else None,
                "support": support,
                "predicted": predicted,
                "precision_interval": interval(hits / predicted, predicted) if predicted else None,
                "recall_interval": interval(hits / support, support) if support else None,
            }
            for label, hits, support, predicted in counts
        }

    @property
    def confusion(self) -> Array | None:
        """Documents by [true label, predicted label], in the order of `labels`, or None."""
        if self.multilabel:
            return None
        matrix = np.diag(self.hits)
        for true, predicted, count in self.confused:
            matrix[true, predicted] = count
        return matrix

    @property
    def confused_pairs(self) -> list[dict[str, Any]]:
        """The commonest cases of one label missed and another wrongly given."""
        return [
            {"true": self.labels[true], "predicted": self.labels[given], "documents": count}
            for true, given, count in sorted(self.confused, key=lambda c: -c[2])[:_PAIRS_LISTED]
        ]

    def rows(self) -> list[dict[str, Any]]:
        return [{"label": label} | row for label, row in self.per_label.items()]

    def displays(self) -> list[Display]:
        return [self.headline(), self.by_label(), *[self.by_pair()] * bool(self.confused)]

    def headline(self) -> Display:
        def figure(name: str, title: str, remark: str = "") -> tuple[str, ...]:
            span = "{:.1%} to {:.1%}".format(*self.intervals[name])
            return title, percent(getattr(self, name)), f"({span}{remark})"

        baseline = f"; always naming the commonest label: {percent(self.baseline)}"
        rows = [
            figure("micro_f1", "Micro-F1" if self.multilabel else "Accuracy", baseline),
            figure("macro_f1", "Macro-F1"),
        ]
        if self.multilabel:
            rows.append(figure("accuracy", "Accuracy", "; all of a document's labels right"))
        if self.coverage < 0.9995:
            rows.append(("Coverage", percent(self.coverage), "(the rest are unsure)"))
            rows.append(("Precision", percent(self.sure_precision), "(where sure)"))
        error = percent(self.calibration_error)
        return Display(
            (), [*rows, ("Calibration error", error, "(between confidence and accuracy)")], "<><"
        )

    def by_label(self, **more: str) -> Display:
        """`more` gives the titles of further measures of `per_label`."""
        titles = {"precision": "Precision", "recall": "Recall", "f1": "F1"} | more
        rows = [
            (label, *(percent(row[name]) for name in titles), f"{row['support']:,}")
            for label, row in self.per_label.items()
        ]
        rows += [
            (f"({kind} average)", *(percent(getattr(self, f"{kind}_{n}")) for n in titles), "")
            for kind in ("micro", "macro")
        ]
        return Display(("Label", *titles.values(), "Documents"), rows)

    def by_pair(self) -> Display:
        rows = [(p["true"], p["predicted"], f"{p['documents']:,}") for p in self.confused_pairs]
        return Display(("True label", "Given instead", "Documents"), rows, "<<", "Most confused")

    def to_dict(self) -> dict[str, Any]:
        names = (
            "documents", "multilabel", "accuracy", "uncertainty", "baseline",
            "coverage", "sure_precision", "calibration_error",
            "micro_precision", "micro_recall", "micro_f1",
            "macro_precision", "macro_recall", "macro_f1",
            "intervals", "labels", "unseen_labels", "per_label", "confused_pairs",
        )  # fmt: skip
        confusion = self.confusion
        return {name: getattr(self, name) for name in names} | {
            "confusion": None if confusion is None else confusion.tolist()
        }

    def is_consistent(self) -> bool:
        """Whether the counts fit the labels, as a stored report's might not."""
        width = len(self.labels)
        return (
            all(isinstance(label, str | int | float) for label in self.labels)
            and len(self.hits) == len(self.support) == len(self.predicted) == width > self.commonest
            and all(
                h <= min(s, p)
                for h, s, p in zip(self.hits, self.support, self.predicted, strict=True)
            )
            and self.documents > 0 <= self.accuracy <= 1
            and all(len(cell) == 3 and max(cell[:2]) < width for cell in self.confused)
        )

    def _macro(self, measure: str) -> float:
        values = [row[measure] for row in self.per_label.values() if row["support"]]
        return _share(sum(values), len(values))

    def __repr__(self) -> str:
        return (
            f"<Report of {self.documents:,} documents: accuracy {self.accuracy:.1%}, "
            f"micro-F1 {self.micro_f1:.1%}, macro-F1 {self.macro_f1:.1%}>"
        )


def measure(outcomes: Outcomes, labels: list[Any], multilabel: bool, commonest: int) -> Report:
    answers = outcomes.answers
    sure = answers.sure[outcomes.given_rows]
    hits, support, predicted = (counts.tolist() for counts in outcomes.counts())
    return Report(
        labels=labels,
        unseen_labels=labels[answers.labels.width :],
        documents=outcomes.truth.height,
        multilabel=multilabel,
        accuracy=float(outcomes.all_right().mean()),
        coverage=float(answers.sure.mean()),
        sure_precision=_share(*(int(mask.sum()) for mask in (outcomes.hit & sure, sure))),
        calibration_error=calibration_error(answers.confidence, outcomes.best_is_right),
        hits=hits,
        support=support,
        predicted=predicted,
        confused=outcomes.confusions().tolist(),
        commonest=commonest,
        micro_variance=float(np.square(outcomes.influences()).sum()),
        macro_variance=float(np.square(outcomes.influences(macro=True)).sum()),
    )


def calibration_error(confidence: Array, right: Array) -> float:
    expected, accuracy, sizes = reliability(confidence, right)
    return float(np.average(abs(accuracy - expected), weights=sizes))


def reliability(confidence: Array, right: Array) -> tuple[Array, Array, Array]:
    """For each equal-width bin of confidence that is used: its mean, the accuracy, and its size."""
    bins = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    sizes = (counts := np.bincount(bins))[counts > 0]
    means = (np.bincount(bins, values)[counts > 0] / sizes for values in (confidence, right))
    return next(means), next(means), sizes


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
