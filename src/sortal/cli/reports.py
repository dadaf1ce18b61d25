"""Models and measures, put into words and tables."""

import shlex
from dataclasses import asdict
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

from sortal.base.tabular import Display
from sortal.base.wording import percent, plural, printable
from sortal.cli.terminal import bold, print_displays

if TYPE_CHECKING:
    from sortal.classifier.model import Model
    from sortal.measures.report import Report

_ADDED = {"multinomial-nb": "a share of naive Bayes", "prior": "a correction for common labels"}
_WEAKEST_SHOWN, _FEWEST_TO_JUDGE = 3, 5
_GLUE = "\xa0"  # a space at which no line breaks
_LABELS_LISTED = 8
_LARGEST_MATRIX = 25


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
        "encoder": model.meaning and asdict(model.meaning.encoder.record),
        "learned_since": summary.learned_since,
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
    if model.meaning:
        encoder = model.meaning.encoder.record
        revision = f" at {encoder.revision[:10]}" if encoder.revision else ""
        _paragraph(f"Embedding: {encoder.name}{revision}, {encoder.graph}.")
    if added := [_ADDED[name] for name, share in summary.blend.items() if share]:
        print(f"Tuning added {' and '.join(added)}.")
    if (cut := model.decider.cut) is not None:
        print(f"Unsure below a probability of {cut:.3g}.")
    if not (estimate := summary.estimate):
        return
    source = "the validation data" if summary.validated else "cross-validation"
    if summary.learned_since:
        source += f" before {plural(summary.learned_since, 'more document')}"
    print(bold("\nQuality to expect on new text like this") + f", from {source}")
    print_displays(estimate.headline())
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


def confusion_matrix(report: "Report") -> list[Display]:
    """Nothing where a terminal could not show it."""
    if len(report.labels) > _LARGEST_MATRIX or (matrix := report.confusion) is None:
        return []
    numbers = [str(number) for number in range(1, len(matrix) + 1)]
    lines = zip(numbers, report.labels, matrix.tolist(), strict=True)
    rows = [(number, label, *(n or "." for n in counts)) for number, label, counts in lines]
    title = "Confusion matrix (rows are true labels, columns predicted ones)"
    return [Display(("", "", *numbers), rows, "><", title)]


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
