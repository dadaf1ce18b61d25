"""Models and measures, put into words and tables."""

import shlex
from dataclasses import asdict
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

from sortal.base.wording import plural
from sortal.cli.terminal import bold, percent, print_table, printable

if TYPE_CHECKING:
    from sortal.classifier.model import Model
    from sortal.measures.report import Report

_ADDED = {"multinomial-nb": "a share of naive Bayes", "prior": "a correction for common labels"}
_WEAKEST_SHOWN, _FEWEST_TO_JUDGE = 3, 5
_GLUE = "\xa0"  # a space at which no line breaks
_LABELS_LISTED = 8
_LARGEST_MATRIX = 25
_CONFUSIONS_SHOWN = 15


def describe(model: "Model") -> dict[str, Any]:
    from sortal.classifier.model_file import storable

    summary, thresholds = model.summary, model.decider.thresholds
    return {
        "documents": summary.documents,
        "labels": sorted(model.labels),
        "label_counts": dict(zip(model.labels, summary.label_counts, strict=True)),
        "multilabel": model.form != "single",
        "fields": model.index.fields,
        "method": summary.settings["method"],
        "settings": storable(summary.settings),
        "blend": summary.blend,
        "min_confidence": model.decider.cut,
        "thresholds": None
        if thresholds is None
        else dict(zip(model.labels, thresholds.tolist(), strict=True)),
        "size_cost": summary.size_cost,
        "terms": model.index.width,
        "blocks": [
            {"name": block.name, "terms": len(block.vocabulary), **asdict(block.weigher.weighting)}
            for block in model.index.blocks
        ],
        "estimate": summary.estimate and summary.estimate.to_dict(),
    }


def file_size(path: Path) -> str:
    from rich.filesize import decimal

    return decimal(path.stat().st_size)


def print_training(model: "Model") -> None:
    summary = model.summary
    commonest = sorted(zip(model.labels, summary.label_counts, strict=True), key=lambda p: -p[1])
    listed = [f"{label} {count:,}" for label, count in commonest[:_LABELS_LISTED]]
    more = ", ..." * (len(commonest) > len(listed))
    kind = "one a document" if model.form == "single" else "any number a document"
    _paragraph(f"{plural(len(commonest), 'label')}, {kind}: {', '.join(listed)}{more}")
    _paragraph(f"Learned {plural(model.index.width, 'term')}: {_features(model)}.")
    _paragraph(f"Settings: {_as_options(summary.settings)}")
    if added := [_ADDED[name] for name, share in summary.blend.items() if share]:
        print(f"Tuning added {' and '.join(added)}.")
    if (cut := model.decider.cut) is not None:
        print(f"Unsure below a probability of {cut:.3g}.")
    if not (estimate := summary.estimate):
        return
    source = "the validation data" if summary.validated else "cross-validation"
    print(bold("\nQuality to expect on new text like this") + f", from {source}")
    print_headline(estimate)
    if summary.size_cost is not None:
        print(f"Meeting the size cost {100 * summary.size_cost:.1f} points.")
    measured = [
        (row["f1"], -row["support"], str(label)) for label, row in estimate.per_label.items()
    ]
    # Of a label with a document or two, a figure of 0 says only that.
    weakest = sorted(row for row in measured if -row[1] >= _FEWEST_TO_JUDGE and row[0] < 1)
    if listed := [
        f"{name} {percent(f1)}" for f1, _, name in weakest[: min(_WEAKEST_SHOWN, len(measured) - 1)]
    ]:
        _paragraph(f"Weakest labels, by F1: {', '.join(listed)}")
    if rare := sum(count < _FEWEST_TO_JUDGE for count in summary.label_counts):
        print(
            f"{plural(rare, 'label')} of under {_FEWEST_TO_JUDGE} documents may be learned poorly."
        )


def _features(model: "Model") -> str:
    kinds = []
    for block in model.index.blocks:
        lowest, highest = block.terms.orders
        if block.terms.characters:
            kinds.append(f"runs of {lowest} to {highest} characters")
        else:
            kinds += ["words"] * (lowest == 1) + ["punctuation"] * block.terms.punctuation
            kinds += ["word pairs" if highest == 2 else "phrases"] * (highest > 1)
    return ", ".join(dict.fromkeys(kinds))


def print_headline(report: "Report") -> None:
    baseline = (
        f"(give or take {100 * report.uncertainty:.1f}; "
        f"always naming the commonest label: {percent(report.baseline)})"
    )
    rows = [
        ("Micro-F1" if report.multilabel else "Accuracy", percent(report.micro_f1), baseline),
        ("Macro-F1", percent(report.macro_f1), ""),
    ]
    if report.multilabel:
        rows.append(("Accuracy", percent(report.accuracy), "(all of a document's labels right)"))
    if report.coverage < 0.9995:
        rows.append(("Coverage", percent(report.coverage), "(the rest are unsure)"))
        rows.append(("Precision", percent(report.sure_precision), "(where sure)"))
    rows.append(
        ("Calibration", percent(report.calibration_error), "(mean error of the confidence)")
    )
    print_table((), rows, "<><")


def print_per_label(report: "Report") -> None:
    measures = ("precision", "recall", "f1")
    rows = [
        (label, *(percent(row[name]) for name in measures), f"{row['support']:,}")
        for label, row in report.per_label.items()
    ]
    rows += [
        (
            f"({kind} average)",
            *(percent(getattr(report, f"{kind}_{name}")) for name in measures),
            "",
        )
        for kind in ("micro", "macro")
    ]
    print_table(("Label", "Precision", "Recall", "F1", "Documents"), rows)


def print_confusion(report: "Report") -> None:
    labels = report.labels
    if len(labels) > _LARGEST_MATRIX:
        print(bold("Commonest confusions") + " (--json has the whole matrix)")
        worst = sorted(report.confused, key=lambda cell: -cell[2])[:_CONFUSIONS_SHOWN]
        rows = [(labels[true], labels[given], count) for true, given, count in worst]
        print_table(("True label", "Predicted", "Documents"), rows, "<<")
    elif (matrix := report.confusion) is not None:
        print(bold("Confusion matrix") + " (rows are true labels, columns predicted ones)")
        numbers = [str(number) for number in range(1, len(labels) + 1)]
        lines = zip(numbers, labels, matrix.tolist(), strict=True)
        print_table(
            ("", "", *numbers),
            ((number, label, *(n or "." for n in counts)) for number, label, counts in lines),
            "><",
        )


def _as_options(settings: dict[str, Any]) -> str:
    def option(name: str, value: Any) -> str:
        if isinstance(value, bool):
            return f"--{'no-' * (not value)}{name}"
        if isinstance(value, dict):
            value = shlex.quote(",".join(f"{key}={weight:g}" for key, weight in value.items()))
        if isinstance(value, list | tuple):
            value = "-".join(map(str, value)) if "ngrams" in name else "(a list)"
        return f"--{name}{_GLUE}{format(value, 'g') if isinstance(value, float) else value}"

    return " ".join(option(name.replace("_", "-"), value) for name, value in settings.items())


def _paragraph(text: str) -> None:
    print(
        fill(printable(text), 100, subsequent_indent="  ", break_on_hyphens=False).replace(
            _GLUE, " "
        )
    )
