"""Precision, recall, F1 and the rest, from true and predicted labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from sortal.base.arrays import Array
from sortal.base.sparse import Rows

_CALIBRATION_BINS = 15


@dataclass(frozen=True, repr=False)
class Report:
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
    confused: list[list[int]]  # single-label: [true label, predicted label, documents]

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
    def uncertainty(self) -> float:
        """Half the 95% Wilson interval of the accuracy, or roughly of the micro-F1."""
        share, count, z = self.micro_f1, self.documents, 1.96
        return float(z * np.sqrt(count * share * (1 - share) + z * z / 4) / (count + z * z))

    @property
    def baseline(self) -> float:
        """The micro-F1, or for one label each the accuracy, of always naming the commonest."""
        return _share(2 * max(self.support), sum(self.support) + self.documents)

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

    def to_dict(self) -> dict[str, Any]:
        names = (
            "documents", "multilabel", "accuracy", "uncertainty", "baseline",
            "coverage", "sure_precision", "calibration_error",
            "micro_precision", "micro_recall", "micro_f1",
            "macro_precision", "macro_recall", "macro_f1",
            "labels", "unseen_labels", "per_label",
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
            and len(self.hits) == len(self.support) == len(self.predicted) == width > 0
            and all(
                h <= min(s, p)
                for h, s, p in zip(self.hits, self.support, self.predicted, strict=True)
            )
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


@dataclass(frozen=True)
class Answers:
    """What a classifier said of some documents."""

    labels: Rows
    best: Array  # each document's likeliest label
    confidence: Array  # its probability
    sure: Array

    @classmethod
    def join(cls, pieces: Sequence["Answers"]) -> "Answers":
        lengths, columns, *rest = (
            np.concatenate(arrays) for arrays in zip(*map(cls._arrays, pieces), strict=True)
        )
        return cls(Rows.of_ones(lengths, columns, pieces[0].labels.width), *rest)

    def _arrays(self) -> tuple[Array, ...]:
        labels = self.labels
        return labels.lengths, labels.coordinates()[1], self.best, self.confidence, self.sure


def measure(truth: Rows, answers: Answers, labels: list[Any], multilabel: bool) -> Report:
    """`truth` may have more labels than the classifier knows. They come last in `labels`."""
    count, width = truth.height, len(labels)
    true_rows, true_labels = truth.coordinates()
    given_rows, given_labels = answers.labels.coordinates()
    true_cells = true_rows * width + true_labels
    hit = np.isin(given_rows * width + given_labels, true_cells)
    hits = np.bincount(given_rows[hit], minlength=count)
    best_is_right = np.isin(np.arange(count) * width + answers.best, true_cells)
    sure = answers.sure[given_rows]
    confused: list[list[int]] = []
    if not multilabel:
        pairs = np.column_stack([true_labels, answers.best])[~best_is_right]
        confused = np.column_stack(np.unique(pairs, axis=0, return_counts=True)).tolist()
    return Report(
        labels=labels,
        unseen_labels=labels[answers.labels.width :],
        documents=count,
        multilabel=multilabel,
        accuracy=float(np.mean((hits == truth.lengths) & (hits == answers.labels.lengths))),
        coverage=float(answers.sure.mean()),
        sure_precision=_share(*(int(mask.sum()) for mask in (hit & sure, sure))),
        calibration_error=calibration_error(answers.confidence, best_is_right),
        hits=np.bincount(given_labels[hit], minlength=width).tolist(),
        support=np.bincount(true_labels, minlength=width).tolist(),
        predicted=np.bincount(given_labels, minlength=width).tolist(),
        confused=confused,
    )


def calibration_error(confidence: Array, right: Array) -> float:
    """The size-weighted mean of |accuracy - confidence| over equal-width bins of confidence."""
    bins = np.minimum((confidence * _CALIBRATION_BINS).astype(int), _CALIBRATION_BINS - 1)
    return float(np.abs(np.bincount(bins, right - confidence)).sum() / len(confidence))


def _share(part: float, whole: float) -> float:
    return part / whole if whole else 0.0
