"""A report that keeps each document's answer, and so can rank, plot and show its mistakes."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple, Self

import numpy as np

from sortal.base import limits
from sortal.base.arrays import Array
from sortal.base.caching import cached_property
from sortal.base.errors import OptionError
from sortal.base.files import StrPath
from sortal.base.options import whole_number
from sortal.base.sparse import Rows
from sortal.base.tabular import Display
from sortal.base.wording import percent, plural
from sortal.classifier.assessment import Answered
from sortal.classifier.model import Model
from sortal.corpus.documents import Documents
from sortal.corpus.labels import Label
from sortal.measures.outcomes import Outcomes
from sortal.measures.ranking import RankedCases, Ranking, best_first
from sortal.measures.report import Report, measure

if TYPE_CHECKING:
    from sortal.classifier.explanation import Explanation

_DEPTHS = (1, 3, 5)
_RANKED = ("break_even", "average_precision")


class Subjects(NamedTuple):
    """The documents that were judged."""

    documents: Documents
    ids: Callable[[], list[Any]]
    judge: Callable[[int], Model]  # the model that answered a row
    commonest: int  # the label, in training
    calibrated: bool
    seen: Array | None = None  # which were in the training data, if that is known


class Mistake(NamedTuple):
    id: Any
    labels: list[Label]  # the true ones
    predicted: list[Label]
    explanation: "Explanation"  # of a label wrongly given, against one missed; or of the one missed


def checked_depths(given: Any) -> tuple[int, ...]:
    depths = () if given is None else given if isinstance(given, Iterable) else [given]
    return tuple(sorted({whole_number("precision_at", depth, 1, limits.RANKS) for depth in depths}))


@dataclass(frozen=True, repr=False)
class Evaluation(Report):
    outcomes: Outcomes = field(compare=False)
    ranking: Ranking = field(compare=False)
    subjects: Subjects = field(compare=False)
    depths: tuple[int, ...]

    @classmethod
    def of(
        cls,
        truth: Rows,
        answered: Answered,
        labels: list[Label],
        multilabel: bool,
        subjects: Subjects,
        depths: tuple[int, ...] = (),
    ) -> Self:
        outcomes = Outcomes(truth, answered.answers)
        report, known = (
            measure(outcomes, labels, multilabel, subjects.commonest),
            answered.answers.labels.width,
        )
        if depths and depths[-1] > known:
            raise OptionError(
                f"precision_at is {depths[-1]}, and there are only {plural(known, 'label')}."
            )
        depths = depths or tuple(depth for depth in _DEPTHS if depth < max(known, 2))
        return cls(
            **vars(report),
            outcomes=outcomes,
            ranking=answered.ranking,
            subjects=subjects,
            depths=depths,
        )

    @cached_property
    def _true(self) -> Array:
        """[document, place]: whether the document has the label."""
        return self.ranking.marks(self.outcomes.truth)

    @cached_property
    def _true_by_rank(self) -> Array:
        return np.take_along_axis(self._true, best_first(self.ranking.odds, max(self.depths)), 1)

    @cached_property
    def cases_by_label(self) -> list[RankedCases]:
        hits, scores = (
            self.ranking.by_label(chosen, len(self.labels))
            for chosen in (self._true, np.ones_like(self._true))
        )
        return list(map(RankedCases, hits, scores, self.support))

    @cached_property
    def all_cases(self) -> RankedCases:
        odds = self.ranking.odds
        return RankedCases(odds[self._true], odds.ravel(), sum(self.support))

    @cached_property
    def per_label(self) -> dict[Any, dict[str, Any]]:
        return {
            label: row
            | {name: getattr(cases, name)() if row["support"] else None for name in _RANKED}
            for (label, row), cases in zip(
                super().per_label.items(), self.cases_by_label, strict=True
            )
        }

    @property
    def micro_break_even(self) -> float:
        return self.all_cases.break_even()

    @property
    def macro_break_even(self) -> float:
        return self._macro("break_even")

    @property
    def micro_average_precision(self) -> float:
        return self.all_cases.average_precision()

    @property
    def macro_average_precision(self) -> float:
        return self._macro("average_precision")

    @property
    def precision_at(self) -> dict[int, float]:
        """By k: how many of each document's k likeliest labels are right."""
        return {k: float(self._true_by_rank[:, :k].mean()) for k in self.depths}

    @property
    def recall_at(self) -> dict[int, float]:
        """By k: how many of the true labels are among those k."""
        true = max(sum(self.support), 1)
        return {k: int(self._true_by_rank[:, :k].sum()) / true for k in self.depths}

    @cached_property
    def overlap(self) -> dict[str, Any] | None:
        """How many documents were in the training data, and the micro-F1 of the others."""
        if (seen := self.subjects.seen) is None:
            return None
        without = None if seen.all() else self.outcomes.micro_f1(~seen)
        return {"documents": int(seen.sum()), "micro_f1_without": without}

    def mistakes(self, top: int = 20) -> list[Mistake]:
        """The most confident first."""
        from sortal.classifier.explaining import explain

        outcomes, (ranked, odds) = self.outcomes, self.ranking
        given = self.ranking.marks(outcomes.answers.labels)
        # A miss is the worse the further it falls below the label's usual odds.
        usual = np.log(np.clip(self.support, 1, None) / self.documents)[ranked]
        missed = np.where(self._true & ~given & self.multilabel, usual - odds, -np.inf)
        faults = np.where(given & ~self._true, odds, missed)
        rows = np.flatnonzero(np.isfinite(worst := faults.max(axis=1)))
        rows = rows[np.argsort(-worst[rows], kind="stable")][: whole_number("top", top, 0)]
        ids = self.subjects.ids()

        def mistake(row: int) -> Mistake:
            own, fault = slice(row, row + 1), faults[row].argmax()
            lacking = self._true[row] & ~given[row]
            likeliest = ranked[row, np.where(lacking, odds[row], -np.inf).argmax()]
            against = int(likeliest) if lacking.any() and given[row, fault] else None
            document, label = self.subjects.documents.take(own), self.labels[ranked[row, fault]]
            true, predicted = (
                [self.labels[number] for number in labels.take(own).coordinates()[1]]
                for labels in (outcomes.truth, outcomes.answers.labels)
            )
            why = explain(self.subjects.judge(row), document, label, against)
            return Mistake(ids[row], true, predicted, why)

        # Neighbouring rows have the same judge, which may be costly to make.
        found = {row: mistake(row) for row in sorted(rows.tolist())}
        return [found[row] for row in rows.tolist()]

    def save_report(self, path: StrPath, title: str = "Evaluation") -> None:
        """One self-contained HTML page. It quotes the texts of the worst mistakes."""
        from sortal.evaluation.report import save_page

        save_page(path, title, lambda: self)

    def to_dict(self) -> dict[str, Any]:
        names = [f"{kind}_{name}" for name in _RANKED for kind in ("micro", "macro")]
        names += ["precision_at", "recall_at", "overlap"]
        return super().to_dict() | {name: getattr(self, name) for name in names}

    def headline(self) -> Display:
        headline = super().headline()
        if not self.subjects.calibrated:
            headline = headline._replace(note="Without tuning, the confidence is not calibrated.")
        if not (overlap := self.overlap) or not overlap["documents"]:
            return headline
        remark = f"(without the {plural(overlap['documents'], 'text')} also in the training data)"
        row = "New texts", percent(overlap["micro_f1_without"]), remark
        return headline._replace(rows=[headline.rows[0], row, *headline.rows[1:]])

    def by_depth(self) -> Display:
        precision, recall = self.precision_at, self.recall_at
        rows = [(f"Top {k}", percent(precision[k]), percent(recall[k])) for k in self.depths]
        return Display(("Likeliest labels", "Precision", "Recall"), rows)

    def by_label(self, **more: str) -> Display:
        return super().by_label(break_even="Break-even", average_precision="11-point AP", **more)

    def displays(self) -> list[Display]:
        headline, *rest = super().displays()
        return [headline, self.by_depth(), *rest]
