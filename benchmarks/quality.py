"""Train with no options, measure on the test sets, and fail if a figure has slipped."""

import argparse
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import sortal
from benchmarks.corpora import read_split
from benchmarks.measure import timed
from benchmarks.tables import print_table

# Micro- and macro-F1 (None: not watched), a little under what docs/benchmarks.md reports, since
# processors round differently. They only watch: no setting is ever chosen by them.
FLOORS = {
    "reuters21578": (0.895, 0.610),
    "goemotions": (0.587, 0.495),
    "20newsgroups": (0.878, None),
    "imdb": (0.915, None),
    "banking77": (0.916, None),
    "swda": (0.725, None),
    "mr": (0.790, None),
    "sms_spam": (0.995, None),
    "sentipolc_it": (0.575, None),
    "thucnews_zh": (0.879, None),
}
# Where the test set is large, and so is a fair judge of these too.
CALIBRATED, WORST_CALIBRATION = {"20newsgroups", "imdb", "banking77", "thucnews_zh"}, 0.03
ESTIMATED, WORST_ESTIMATE = {"imdb", "banking77", "thucnews_zh"}, 0.02


def faults(name: str, estimate: sortal.Report, report: sortal.Report) -> list[str]:
    micro, macro = FLOORS.get(name, (None, None))
    checks = {
        "micro-F1": report.micro_f1 >= (micro or 0),
        "macro-F1": report.macro_f1 >= (macro or 0),
        "calibration": name not in CALIBRATED or report.calibration_error <= WORST_CALIBRATION,
        "estimate": name not in ESTIMATED
        or abs(estimate.micro_f1 - report.micro_f1) <= WORST_ESTIMATE,
    }
    return [f"{name}: {check} has slipped" for check, passed in checks.items() if not passed]


def scores(report: sortal.Report) -> str:
    return f"{100 * report.micro_f1:.1f}" + f" / {100 * report.macro_f1:.1f}" * report.multilabel


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks.quality", description=__doc__)
    parser.add_argument("folder", type=Path, help="holds a folder for each corpus")
    parser.add_argument("corpora", nargs="*", default=list(FLOORS))
    arguments = parser.parse_args()
    rows, slipped = [], []
    for name in arguments.corpora:
        corpus = arguments.folder / name
        if not corpus.is_dir():
            print(f"{corpus} is not here, so it is not checked.", file=sys.stderr)
            continue
        classifier = sortal.Classifier()
        seconds, _ = timed(classifier.fit, *read_split(corpus, "train"))
        report = sortal.evaluate(classifier, *read_split(corpus, "test"))
        with TemporaryDirectory() as scratch:
            classifier.save(path := Path(scratch) / "model")
            size = path.stat().st_size / 1e6
        error = f"{report.calibration_error:.3f}"
        rows.append(
            [
                name,
                scores(report),
                scores(classifier.estimate_),
                error,
                f"{size:.1f}",
                f"{seconds:.1f}",
            ]
        )
        slipped += faults(name, classifier.estimate_, report)
    header = ["Corpus", "Test", "Estimate", "Calibration error", "Model, MB", "Seconds"]
    print_table("Quality with no options", header, rows)
    sys.exit("\n".join(slipped) or None)


if __name__ == "__main__":
    main()
