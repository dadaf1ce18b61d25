"""Predictions as a table for people, or in any other format."""

import shutil
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from sortal.base.wording import percent, printable
from sortal.classifier.classifier import Classifier
from sortal.classifier.model import Model
from sortal.classifier.predictions import (
    Batch,
    Layout,
    Tally,
    Verdicts,
    count_unsure,
    filtered,
    label_lists,
    verdicts_of,
    write_predictions,
)
from sortal.cli.terminal import fitted
from sortal.corpus.documents import Documents, as_documents
from sortal.decide.decider import REASONS

_WIDEST_LABEL = 32


def print_predictions(
    classifier: Classifier, batches: Iterable[Batch], file: BinaryIO, layout: Layout
) -> Tally:
    if layout.format != "table":
        return write_predictions(classifier, batches, file, layout)
    model, tally = classifier.model, Tally()
    for whole in batches:
        if len((batch := filtered(classifier, whole, layout)).ids):
            documents = as_documents(batch.texts, model.fields)
            verdicts = verdicts_of(classifier, documents)
            lines = _table_lines(model, documents, verdicts, heading=not tally.written)
            file.write("".join(lines).encode(errors="backslashreplace"))
            file.flush()
            tally = tally.plus(len(documents), count_unsure(verdicts.unsure))
    return tally


def _table_lines(
    model: Model, documents: Documents, verdicts: Verdicts, heading: bool
) -> Iterator[str]:
    longest = max(len(printable(label)) for label in model.routing.labels)
    width = min(longest * (1 + (model.form != "single")), _WIDEST_LABEL)
    width = max(width, *(len(f"unsure: {reason}") for reason in REASONS))
    room = max(shutil.get_terminal_size((120, 0)).columns - width - 15, 20)
    if heading:
        yield f"{'Label':<{width}}  Confidence  Text\n"
    columns = label_lists(model, verdicts), verdicts.confidence, verdicts.unsure
    for labels, chance, code, text in zip(*columns, documents.visible().texts(), strict=True):
        confidence, unsure = chance if chance == chance else None, REASONS[code]
        label = printable(", ".join(map(str, labels)))
        if unsure:
            label = f"{label} (unsure)" if labels else f"unsure: {unsure}"
        label, text = label or "(none)", " ".join(text[: 4 * room].split())
        label = fitted(label, width) if len(label) <= width else label
        yield f"{label}  {percent(confidence):>10}  {fitted(text, room).rstrip()}\n"
