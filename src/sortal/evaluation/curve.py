"""Learning curves: would more labelled documents help?"""

from collections.abc import Iterable
from typing import Any

from sortal.base import progress
from sortal.base.errors import OptionError
from sortal.base.extras import has_extra
from sortal.base.files import StrPath
from sortal.base.options import number
from sortal.base.tabular import Display, Tabular
from sortal.classifier.labelled import labelled
from sortal.evaluation.compare import Comparison, figure_cells, figure_titles
from sortal.evaluation.contenders import Methods, contenders
from sortal.evaluation.experiment import Experiment, Run
from sortal.evaluation.protocol import Protocol
from sortal.measures.significance import LEVEL

_SHARES = (1 / 16, 1 / 8, 1 / 4, 1 / 2)
_SMALL_GAIN = 0.02
_ADVICE = {
    "rising": "More labels should help",
    "level": "The curve has levelled off",
    "unclear": "The test documents are too few to tell whether more labels would help",
}


class Curve(Tabular):
    """Each method's quality as it learns from growing shares of each split's training part."""

    def __init__(self, experiment: Experiment, runs: dict[str, dict[float, Run]]) -> None:
        self._experiment, self._runs = experiment, runs
        self.comparison = Comparison(experiment, {name: own[1] for name, own in runs.items()})

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"method": name, "share": share, "documents": run.documents} | run.figures()
            for name, own in self._runs.items()
            for share, run in own.items()
        ]

    @property
    def last_step(self) -> dict[str, Any]:
        """What the best method gained from the last documents added."""
        *_, before, after = self._runs[self.comparison.best].values()
        gap = self._experiment.gap(after, before)
        trend = "level" if gap.size + 2 * gap.error < _SMALL_GAIN else "unclear"
        return {
            "method": self.comparison.best,
            "documents": [before.documents, after.documents],
            "gain": gap.size,
            "p_value": gap.p_value,
            "trend": "rising" if gap.size > 0 and gap.p_value < LEVEL else trend,
        }

    def to_dict(self) -> dict[str, Any]:
        points = {"points": self.rows(), "last_step": self.last_step}
        return self._experiment.to_dict(self.comparison.baseline) | points

    def displays(self) -> list[Display]:
        step = self.last_step
        note = "{}: from {:,} to {:,} documents, {} moved by {:+.1f} points.".format(
            _ADVICE[step["trend"]], *step["documents"], step["method"], 100 * step["gain"]
        )
        header = "Method", "Documents", *figure_titles(self.comparison.measure)
        rows = [(row["method"], f"{row['documents']:,}", *figure_cells(row)) for row in self.rows()]
        return [Display(header, rows, title=str(self._experiment), note=note)]

    def save_plot(self, path: StrPath) -> None:
        """A PNG or SVG file, by its ending."""
        from sortal.evaluation.report import save_curve

        save_curve(path, self)

    def save_report(self, path: StrPath, title: str = "Learning curve") -> None:
        """One self-contained HTML page, with the best method in full."""
        from sortal.evaluation.report import save_page

        save_page(path, title, self.comparison.evaluation, self.comparison, self)

    def _repr_html_(self) -> str:
        if not has_extra("report"):
            return super()._repr_html_()
        from sortal.evaluation.report import plots

        picture = plots.inline(plots.learning_curve(self))
        return f'<div style="max-width:36em">{picture}</div>{super()._repr_html_()}'


def curve(
    texts: Any,
    labels: Any,
    methods: Methods = "auto",
    *,
    shares: Iterable[float] | None = None,
    folds: int | None = None,
    holdout: float | None = None,
    repeats: int = 1,
    test: tuple[Any, ...] | None = None,
    groups: Any = None,
    ids: Any = None,
    sample_weight: Any = None,
    **options: Any,
) -> Curve:
    """As `compare`, on these `shares` of each split's training documents and on all of them."""
    protocol = Protocol(folds, holdout, repeats, test is not None)
    chosen = contenders(methods, options)
    asked = _SHARES if shares is None else shares if isinstance(shares, Iterable) else [shares]
    steps = sorted({1.0, *(number("shares", share, 0.0001, 1) for share in asked)})
    data = labelled(texts, labels, sample_weight, ids=ids, groups=groups)
    experiment = Experiment(data, test, protocol, next(iter(chosen.values())))
    steps = list({round(experiment.sizes(share).mean()): share for share in steps}.values())
    if len(steps) < 2:
        raise OptionError("shares needs a value that leaves some documents out, such as 0.5.")
    with progress.step("Learning", len(chosen) * len(steps) * len(experiment.splits)) as advance:
        runs = {
            name: {share: experiment.run(own, advance, share) for share in steps}
            for name, own in chosen.items()
        }
    return Curve(experiment, runs)
