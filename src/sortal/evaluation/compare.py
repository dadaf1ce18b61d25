"""Which method suits the data, and whether the gaps between methods are more than chance."""

from typing import Any

import numpy as np

from sortal.base import progress
from sortal.base.files import StrPath
from sortal.base.options import one_of
from sortal.base.tabular import Display, Tabular
from sortal.base.wording import percent
from sortal.classifier.labelled import labelled
from sortal.evaluation.contenders import Methods, contenders
from sortal.evaluation.evaluation import Evaluation
from sortal.evaluation.experiment import Experiment, Run
from sortal.evaluation.protocol import Protocol
from sortal.measures.significance import LEVEL, holm

_USUAL = ("auto", "svm", "logistic", "multinomial-nb", "rocchio", "knn")


class Comparison(Tabular):
    """Methods on the same splits, best first."""

    def __init__(self, experiment: Experiment, runs: dict[str, Run]) -> None:
        self._experiment = experiment
        self._runs = dict(sorted(runs.items(), key=lambda item: -item[1].score))
        self.best = next(iter(self._runs))
        self.baseline = float(np.mean([each.baseline for each in runs[self.best].reports]))
        self.measure = "Micro-F1" if experiment.multilabel else "Accuracy"

    @property
    def scores(self) -> dict[str, list[float]]:
        """Each method's micro-F1, or with one label each its accuracy, on each split."""
        return {name: run.scores.tolist() for name, run in self._runs.items()}

    def rows(self) -> list[dict[str, Any]]:
        best, *others = self._runs.values()
        p_values = [None, *holm([self._experiment.gap(best, run).p_value for run in others])]
        return [
            {"method": name}
            | run.figures()
            | {
                "gap": best.score - run.score,
                "p_value": p,
                "significant": p is not None and p < LEVEL,
            }
            for (name, run), p in zip(self._runs.items(), p_values, strict=True)
        ]

    def to_dict(self) -> dict[str, Any]:
        methods = [row | {"scores": self.scores[row["method"]]} for row in self.rows()]
        return self._experiment.to_dict(self.baseline) | {"best": self.best, "methods": methods}

    def displays(self) -> list[Display]:
        def cells(row: dict[str, Any]) -> tuple[str, ...]:
            figures, gap = figure_cells(row), ("best", "")
            if (p := row["p_value"]) is not None:
                chance = "p < 0.001" if p < 0.001 else f"p = {p:.2g}"
                gap = (
                    f"{-100 * row['gap']:z.1f}",
                    f"{'yes' if row['significant'] else 'no'} ({chance})",
                )
            return row["method"], *figures[:2], *gap, *figures[2:]

        rows = [*map(cells, self.rows()), ("(commonest label)", percent(self.baseline), *[""] * 5)]
        titles = figure_titles(self.measure)
        header = "Method", *titles[:2], "Gap", "Significant", *titles[2:]
        return [Display(header, rows, "<>>><", str(self._experiment), self._experiment.legend())]

    def evaluation(self, method: str | None = None) -> Evaluation:
        """One method in full, by default the best. This trains it again."""
        return self._experiment.evaluation(
            self._runs[one_of("method", method or self.best, self._runs)]
        )

    def save_report(self, path: StrPath, title: str = "Comparison") -> None:
        """One self-contained HTML page, with the best method in full."""
        from sortal.evaluation.report import save_page

        save_page(path, title, self.evaluation, self)


def figure_titles(measure: str) -> tuple[str, ...]:
    return measure, "Spread", "Macro-F1", "Seconds"


def figure_cells(row: dict[str, Any]) -> tuple[str, ...]:
    spread, seconds = f"±{100 * row['spread']:.1f}", f"{row['seconds']:.2f}"
    return percent(row["micro_f1"]), spread, percent(row["macro_f1"]), seconds


def compare(
    texts: Any,
    labels: Any,
    methods: Methods | None = None,
    *,
    folds: int | None = None,
    holdout: float | None = None,
    repeats: int = 1,
    test: tuple[Any, ...] | None = None,
    groups: Any = None,
    ids: Any = None,
    sample_weight: Any = None,
    **options: Any,
) -> Comparison:
    """Measure methods by ten `folds`, or on a `holdout` share, or on `test` texts and labels.

    Copies of a text, and documents with the same value in `groups`, stay on one side of a split.
    `options` are those of `Classifier`, and each goes to the methods that have a use for it.
    """
    protocol = Protocol(folds, holdout, repeats, test is not None)
    usual = _USUAL if options.get("tune", True) else _USUAL[1:]  # untuned, auto is svm
    chosen = contenders(usual if methods is None else methods, options)
    data = labelled(texts, labels, sample_weight, ids=ids, groups=groups)
    experiment = Experiment(data, test, protocol, next(iter(chosen.values())))
    with progress.step("Comparing", len(chosen) * len(experiment.splits)) as advance:
        runs = {name: experiment.run(own, advance) for name, own in chosen.items()}
    return Comparison(experiment, runs)
