"""Run Sortal and its peers in turn on a folder of corpora, and print the tables as Markdown."""

import argparse
import sys
from collections.abc import Iterable
from pathlib import Path
from statistics import geometric_mean

from benchmarks import chart, measure
from benchmarks.contenders import CONTENDERS, CORES, TUNED_PEERS
from benchmarks.corpora import read_split
from benchmarks.tables import print_table

USUAL = ("reuters21578", "20newsgroups", "imdb", "banking77", "goemotions", "swda")
MOST_FOR_TUNED_PEERS = 100_000  # training documents. On swda, scikit-learn takes over 15 minutes

# What is compared: a title, Sortal's contender, the peer, and the step that both take.
RATIOS = (
    ("Vectorize", "plain", "scikit-learn", "vectorize"),
    ("Plain SVM, fit", "plain", "scikit-learn", "fit"),
    ("Plain SVM, fit", "plain", "fastText", "fit"),
    ("Plain SVM, fit", "plain", "Vowpal Wabbit", "fit"),
    ("Plain SVM, predict", "plain", "scikit-learn", "predict"),
    ("Plain SVM, predict", "plain", "fastText", "predict"),
    ("Default, predict", "default", "scikit-learn", "predict"),
    ("Default, predict", "default", "fastText", "predict"),
    ("Default, one short text", "default", "scikit-learn", "one"),
    ("Plain SVM, `sortal train`", "plain", "scikit-learn", "train command"),
    ("Plain SVM, `sortal evaluate`", "plain", "scikit-learn", "evaluate command"),
    ("Plain SVM, `sortal predict`", "plain", "scikit-learn", "predict command"),
    ("Plain SVM, `sortal predict`, one line", "plain", "scikit-learn", "line command"),
)

Results = dict[str, dict[str, dict[str, float]]]  # by corpus, contender and figure


def run(corpus: Path, names: list[str], with_commands: bool) -> dict[str, dict[str, float]]:
    figures = {}
    is_large = len(read_split(corpus, "train").texts) > MOST_FOR_TUNED_PEERS
    for name in names:
        if is_large and name in TUNED_PEERS:
            continue
        print(f"{corpus.name}: {name}", file=sys.stderr)
        figures[name] = measure.in_process(name, corpus)
    for name, times in (measure.commands(corpus) if with_commands else {}).items():
        figures.setdefault(name, {}).update(times)
    return figures


def ratio_rows(results: Results) -> Iterable[list[str]]:
    for title, ours, peer, step in RATIOS:
        ratios = {
            corpus: figures[peer][step] / figures[ours][step]
            for corpus, figures in results.items()
            if step in figures.get(peer, ()) and step in figures.get(ours, ())
        }
        if ratios:
            cells = [f"{ratios[corpus]:.1f}" if corpus in ratios else "" for corpus in results]
            yield [title, peer, *cells, f"**{geometric_mean(ratios.values()):.1f}**"]


def print_default_fit(results: Results) -> None:
    """Summed, since a small corpus is tuned more thoroughly and still takes only seconds."""
    if all({"default", "scikit-learn"} <= figures.keys() for figures in results.values()):
        ours, theirs = (
            sum(figures[name].get("fit", 0) for figures in results.values())
            for name in ("default", "scikit-learn")
        )
        print(f"\nAll default fits, with their tuning: {ours:.1f} s.", end=" ")
        print(f"One scikit-learn fit of each: {theirs:.1f} s.")


def figure_rows(results: Results, needs: str, template: str) -> Iterable[list[str]]:
    for name in CONTENDERS:
        found = [figures.get(name, {}) for figures in results.values()]
        if any(needs in figures for figures in found):
            yield [name, *(template.format(**each) if needs in each else "" for each in found)]


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds a folder for each corpus")
    parser.add_argument("--corpora", nargs="+", metavar="NAME", help="default: the usual six")
    parser.add_argument("--only", nargs="+", choices=CONTENDERS)
    parser.add_argument("--no-commands", action="store_true", help="skip the whole processes")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="run tuned peers too, and draw")
    arguments = parser.parse_args()
    found = sorted(path.parent.name for path in arguments.folder.glob("*/train.parquet"))
    corpora = arguments.corpora or [name for name in USUAL if name in found] or found
    if not corpora or set(corpora) - set(found):
        parser.error(f"{arguments.folder} has these corpora: {', '.join(found) or 'none'}")

    usual = [name for name in CONTENDERS if arguments.chart or name not in TUNED_PEERS]
    names = arguments.only or usual
    results = {
        name: run(arguments.folder.resolve() / name, names, not arguments.no_commands)
        for name in corpora
    }
    header = ["Work", "Peer", *corpora, "Geometric mean"]
    print_table(f"Times as fast as the peer, on {CORES} cores", header, ratio_rows(results))
    print_default_fit(results)
    for title, needs, template in (
        (
            "Micro-F1 (accuracy, for one label each) / macro-F1",
            "micro",
            "{micro:.1%} / {macro:.1%}",
        ),
        ("Seconds to fit / to predict", "fit", "{fit:.2f} / {predict:.3f}"),
        ("Peak memory in Python, MB", "peak", "{peak:.0f}"),
        (
            "Peak memory of the training command, MB",
            "train command peak",
            "{train command peak:.0f}",
        ),
    ):
        print_table(title, ["", *corpora], figure_rows(results, needs, template))
    if arguments.chart:
        chart.draw(results, arguments.chart)


if __name__ == "__main__":
    main()
