"""Models and measures, put into words and tables."""

import shlex
from pathlib import Path
from textwrap import fill
from typing import TYPE_CHECKING, Any

from sortal.base.tabular import Display
from sortal.base.wording import percent, plural, printable
from sortal.cli.terminal import bold, print_displays
from sortal.evaluation import FEWEST_TO_JUDGE

if TYPE_CHECKING:
    from sortal.classifier.model import Model
    from sortal.measures.report import Report

_ADDED = {"multinomial-nb": "a share of naive Bayes", "prior": "a correction for common labels"}
_WEAKEST_SHOWN = 3
_GLUE = "\xa0"  # a space at which no line breaks
_LABELS_LISTED = 8
_LARGEST_MATRIX = 25


def describe(model: "Model") -> dict[str, Any]:
    from sortal.classifier import description

    return description.describe(model)


def file_size(path: Path) -> str:
    from rich.filesize import decimal

    return decimal(path.stat().st_size)


def print_training(model: "Model") -> None:
    summary = model.summary
    counts = model.label_counts.tolist()
    commonest = sorted(zip(model.routing.labels, counts, strict=True), key=lambda p: -p[1])
    listed = [
        _named(label) + f" {count:,}" * bool(summary.documents)
        for label, count in commonest[:_LABELS_LISTED]
    ]
    more = ", ..." * (len(commonest) > len(listed))
    kind = "one a document" if model.form == "single" else "any number a document"
    _paragraph(f"{plural(len(commonest), 'label')}, {kind}: {', '.join(listed)}{more}")
    for line in policy_lines(model):
        _paragraph(line)
    if model.is_rules_alone:
        return
    _paragraph(f"Learned {plural(model.index.width, 'term')}: {_features(model)}.")
    _paragraph(f"Settings: {_as_options(summary.settings)}")
    if model.meaning:
        encoder = model.meaning.encoder.record
        revision = f" at {encoder.revision[:10]}" if encoder.revision else ""
        _paragraph(f"Embedding: {encoder.name}{revision}, {encoder.graph}.")
    if added := [_ADDED[name] for name, share in summary.blend.items() if share]:
        print(f"Tuning added {' and '.join(added)}.")
    if hidden := _hidden(model):
        _paragraph(f"Kept out of the model: {', '.join(hidden)}.")
    if not (estimate := summary.estimate):
        return
    source = summary.basis
    if summary.learned_since:
        source += f" before {plural(summary.learned_since, 'more document')}"
    source += ", and before its labels or policy were changed" * summary.edited
    print(bold("\nQuality to expect on new text like this") + f", from {source}")
    print_displays(estimate.headline())
    if summary.size_cost is not None:
        print(f"Meeting the size cost {100 * summary.size_cost:.1f} points.")
    measured = [
        (row["f1"], -row["support"], _named(label)) for label, row in estimate.per_label.items()
    ]
    # Of a label with a document or two, a figure of 0 says only that.
    weakest = sorted(row for row in measured if -row[1] >= FEWEST_TO_JUDGE and row[0] < 1)
    if listed := [
        f"{name} {percent(f1)}" for f1, _, name in weakest[: min(_WEAKEST_SHOWN, len(measured) - 1)]
    ]:
        _paragraph(f"Weakest labels, by F1: {', '.join(listed)}")
    if rare := [_named(label) for label, count in commonest if 0 < count < FEWEST_TO_JUDGE]:
        _paragraph(
            f"{plural(len(rare), 'label')} of under {FEWEST_TO_JUDGE} documents may be learned "
            f"poorly: {', '.join(rare[:_LABELS_LISTED])}{', ...' * (len(rare) > _LABELS_LISTED)}"
        )
    if advice := _precision_advice(model):
        _paragraph(advice)


def _precision_advice(model: "Model") -> str | None:
    """What being unsure more often would buy, for a model that has no cut."""
    if model.form != "single" or model.decider.cut is not None or model.summary.edited:
        return None
    for precision in (0.9, 0.95, 0.99) if model.record else ():
        assert model.record
        cut, most = model.record.cut_for(precision)
        if cut and most >= precision and (share := model.record.passing(cut)[0]) < 0.98:
            return (
                f"With --precision{_GLUE}{precision} it would answer {share:.0%} of texts, and be "
                "unsure of the rest."
            )
    return None


def _named(label: object) -> str:
    return repr(label) if "," in str(label) else str(label)


def policy_lines(model: "Model") -> list[str]:
    """What the owner has said of labels and decisions."""
    options, lines = model.summary.options, []
    if book := model.intake.book:
        own = [
            name for name, rule in zip(model.intake.features, book.rules, strict=True) if rule.label
        ]
        weighed = sum(map(bool, own))
        use = "with weights" if model.is_rules_alone else "whose weights are learned"
        lines.append(f"Rules: {len(own) - weighed:,} outright, {weighed:,} {use}.")
    label_map, floors = model.routing.label_map, dict(map(tuple, model.summary.floors))

    def current(name: str) -> list[tuple[Any, Any, Any]]:
        """Each label that an option names: as it is called now and there, and its value."""
        given = (
            options[name] if isinstance(options[name], dict) else dict.fromkeys(options[name] or ())
        )
        named = zip(model.routing.spelled(list(given)), given, given.values(), strict=True)
        return [each for each in named if each[0] is not None]

    listed: dict[str, list[Any]] = {
        "Given by rules alone": [
            label
            for label, count in zip(model.routing.labels, model.label_counts, strict=True)
            if book and model.summary.documents and not count
        ],
        "Renamed": [f"{old} to {new}" for old, new in label_map.items() if new is not None],
        "Ignored": [old for old, new in label_map.items() if new is None],
        "Thresholds": [f"{now} {value:g}" for now, _, value in current("label_thresholds")],
        "Precision floors": [
            f"{now} {value:g} (from a probability of {floors.get(label, 1):.3g})"
            for now, label, value in current("label_precision")
        ],
        "Never assigned": [now for now, _, _ in current("never")],
        "Implied": [
            f"{b} by {now}"
            for now, _, own in current("implies")
            for b in model.routing.spelled(own)
            if b is not None
        ],
        "Fallback": model.routing.or_fallback([]),
    }
    lines += [f"{title}: {', '.join(map(str, own))}." for title, own in listed.items() if own]
    cut = model.decider.cut
    return lines + ([] if cut is None else [f"Unsure below a probability of {cut:.3g}."])


def _hidden(model: "Model") -> list[str]:
    """Said only where it goes beyond the default."""
    options = model.summary.options
    hidden = ["mail addresses"] * bool(options["mask"])
    hidden += (
        [f"matches of {each}" for each in options["mask"]]
        if isinstance(options["mask"], list)
        else []
    )
    hidden += ["quoted replies", "signatures"] * bool(options["strip_quotes"])
    return hidden and ["long numbers"] * model.index.blocks[0].terms.mask_numbers + hidden


def _features(model: "Model") -> str:
    kinds = []
    for block in model.index.blocks:
        lowest, highest = block.terms.orders
        if block.terms.marks:
            kinds.append("rules")
        elif block.terms.characters:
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
