"""Each plot, small enough to be read on a phone."""

import io
import re
import warnings
from itertools import cycle
from typing import TYPE_CHECKING, Literal

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from sortal.base.wording import printable
from sortal.measures.report import reliability

if TYPE_CHECKING:
    from sortal.evaluation.compare import Comparison
    from sortal.evaluation.curve import Curve
    from sortal.evaluation.evaluation import Evaluation

_INK = "#3a4150"  # a page puts the colour of its text in its place
# These stand out on light and dark, and colour-blind readers tell them apart.
_COLOURS = ("#2882f0", "#e8740c", "#12a37f", "#c86bb0", "#8a8f99", "#c9a400", "#56b4e9")
_SIZE, _STEPS = (3.7, 3.0), 100


def _axes(across: str, up: str = "", size: tuple[float, float] = _SIZE) -> Axes:
    axes = Figure(size, layout="constrained").subplots()
    axes.set_xlabel(across, color=_INK)
    axes.set_ylabel(up, color=_INK)
    axes.spines[:].set_visible(False)
    axes.grid(color=_INK, alpha=0.16)
    axes.set_axisbelow(True)
    axes.tick_params(which="both", length=0, pad=6, labelcolor=_INK, labelsize=9)
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
        axis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")
    return axes


def _legend(axes: Axes, names: list[str], place: Literal["lower left", "lower right"]) -> None:
    legend = axes.legend(
        axes.lines[-len(names) :], names, loc=place, frameon=False, labelcolor=_INK, fontsize=9,
        ncols=1 + (len(names) > 8),
    )  # fmt: skip
    for text in legend.get_texts():
        text.set_parse_math(False)


def precision_recall(evaluation: "Evaluation") -> Axes:
    axes, recalls = _axes("Recall", "Precision"), np.linspace(0, 1, _STEPS + 1)
    each = [cases.precisions(_STEPS) for cases in evaluation.cases_by_label if cases.positives]
    curves = evaluation.all_cases.precisions(_STEPS), np.mean(each, axis=0)
    for precisions, colour, dashes in zip(curves, _COLOURS, ("-", "--"), strict=False):
        axes.plot(recalls, precisions, dashes, color=colour, linewidth=2)
    axes.set(xlim=(0, 1.01), ylim=(0, 1.02))
    _legend(axes, ["All labels together", "Mean of the labels"], "lower left")
    return axes


def calibration(evaluation: "Evaluation") -> Axes:
    axes, outcomes = _axes("Confidence", "Right"), evaluation.outcomes
    confidence, right, sizes = reliability(outcomes.answers.confidence, outcomes.best_is_right)
    axes.plot([0, 1], [0, 1], ":", color=_INK, linewidth=1)
    areas = 8 + 220 * sizes / sizes.max()
    axes.scatter(confidence, right, areas, _COLOURS[0], alpha=0.8, linewidths=0, clip_on=False)
    axes.set(xlim=(0, 1.02), ylim=(0, 1.02))
    return axes


def coverage(evaluation: "Evaluation") -> Axes:
    axes, outcomes = _axes("Documents answered", "Precision"), evaluation.outcomes
    order = np.argsort(-outcomes.answers.confidence, kind="stable")
    # A cut takes all the documents of equal confidence, or none.
    cuts = np.append(np.flatnonzero(np.diff(outcomes.answers.confidence[order])), len(order) - 1)
    wanted = np.linspace(0, len(order) - 1, _STEPS + 1)[1:]
    counts = np.unique(cuts[np.searchsorted(cuts, wanted)]) + 1
    precisions = np.cumsum(outcomes.best_is_right[order])[counts - 1] / counts
    axes.plot(counts / len(order), precisions, "o-", color=_COLOURS[0], lw=2, ms=4, markevery=[-1])
    lowest = min(precisions.min(), 0.95)
    axes.set(xlim=(0, 1.02), ylim=(max(lowest - 0.1 * (1 - lowest), 0), 1 + 0.02 * (1 - lowest)))
    return axes


def methods(comparison: "Comparison") -> Axes:
    scores = comparison.scores
    axes = _axes(comparison.measure, size=(_SIZE[0], 0.8 + 0.34 * len(scores)))
    for place, own in enumerate(scores.values()):
        axes.scatter(own, [place] * len(own), 22, _COLOURS[0], alpha=0.45, linewidths=0)
        axes.scatter([np.mean(own)], [place], 170, _INK, marker="|", linewidths=2)
    axes.set_yticks(range(len(scores)), list(map(printable, scores)), parse_math=False)
    axes.set_ylim(len(scores) - 0.5, -0.5)
    return axes


def learning_curve(curve: "Curve") -> Axes:
    axes = _axes("Training documents", curve.comparison.measure, (4.6, 3.4))
    names, rows = list(curve.comparison.scores), curve.rows()
    for name, colour, marker in zip(names, cycle(_COLOURS), cycle("osD^vP")):
        sizes, means, spreads = np.array(
            [(r["documents"], r["micro_f1"], r["spread"]) for r in rows if r["method"] == name]
        ).T
        band = (means - spreads).clip(0), (means + spreads).clip(max=1)
        axes.fill_between(sizes, *band, color=colour, alpha=0.14, linewidth=0)
        axes.plot(sizes, means, color=colour, marker=marker, markersize=4, linewidth=2)
    axes.set_xscale("log")
    ticks = sizes[:: -(-len(sizes) // 6)] if len(sizes) > 6 else sizes
    axes.set_xticks(ticks, [f"{size:,.0f}" for size in ticks])
    axes.minorticks_off()
    _legend(axes, list(map(printable, names)), "lower right")
    return axes


def picture(axes: Axes, format: str, transparent: bool = False) -> bytes:
    buffer = io.BytesIO()
    # The same results give the same bytes, and an SVG's words stay words.
    stamps = dict.fromkeys(["Date", "Creator", "Format", "Type"]) if format == "svg" else None
    with (
        matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "sortal"}),
        warnings.catch_warnings(),
    ):
        warnings.filterwarnings("ignore", "Glyph")
        figure = axes.get_figure(root=True)
        assert figure
        figure.savefig(buffer, format=format, dpi=240, transparent=transparent, metadata=stamps)
    return buffer.getvalue()


def inline(axes: Axes) -> str:
    """SVG that takes its width, font and colour of text from the page."""
    svg = picture(axes, "svg", transparent=True).decode()
    svg = re.sub(r'^.*?<svg[^>]*?(viewBox="[^"]*")[^>]*>', r"<svg \1>", svg, count=1, flags=re.S)
    svg = re.sub(r"<style.*?</style>|font-family: [^;\"]*;?", "", svg, flags=re.S)
    return svg.replace(f": {_INK}", ": currentColor")
