"""The README's chart: test quality against the time to train, from one run of the benchmarks."""

from pathlib import Path
from statistics import fmean

NAMES = {
    "default": "Sortal, no options",
    "plain": "Sortal, plain SVM",
    "scikit-learn": "scikit-learn, untuned",
    "scikit-learn, tuned": "scikit-learn, tuned",
    "fastText": "fastText, 5 epochs",
    "fastText, 25 epochs": "fastText, 25 epochs",
}
OURS, THEIRS = "#1f63b5", "#6b7280"


def draw(results: dict[str, dict[str, dict[str, float]]], path: Path) -> None:
    from matplotlib.figure import Figure
    from matplotlib.ticker import FuncFormatter

    results = {corpus: own for corpus, own in results.items() if NAMES.keys() <= own.keys()}
    figure = Figure((7, 3.3), layout="constrained")
    axes = figure.subplots()
    for name, title in NAMES.items():
        runs = [figures[name] for figures in results.values()]
        point = sum(run["fit"] for run in runs), 100 * fmean(run["micro"] for run in runs)
        is_ours = title.startswith("Sortal")
        style = {"color": OURS if is_ours else THEIRS}
        axes.plot(*point, "o", markersize=9, **style)
        axes.annotate(
            f"{title}\n{point[1]:.1f}% in {point[0]:.{int(point[0] < 10)}f} s",
            point,
            (-10 if name == "default" else 10, 0),
            ha="right" if name == "default" else "left",
            textcoords="offset points",
            va="center",
            fontsize=9,
            fontweight="bold" if is_ours else "normal",
            **style,
        )
    axes.set_xscale("log")
    axes.margins(0.1, 0.22)
    axes.set_xlim(right=axes.get_xlim()[1] * 3.5)
    axes.xaxis.set_major_formatter(FuncFormatter(lambda seconds, _: f"{seconds:g}"))
    axes.set_xlabel(f"Seconds to train on all {len(results)} corpora, from raw text (log scale)")
    axes.set_ylabel("Mean test micro-F1, %")
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.2)
    figure.savefig(path, dpi=150, metadata={"Software": None})
