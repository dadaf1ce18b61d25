"""New documents as a trained model would have seen them: through its intake, under its labels."""

from typing import Any

import numpy as np

from sortal.base import limits
from sortal.base.arrays import Array
from sortal.base.errors import InputError
from sortal.base.sparse import DROPPED, Rows
from sortal.classifier.labelled import Labelled
from sortal.classifier.memory import receipts
from sortal.classifier.model import Model
from sortal.corpus.label_map import LabelMap
from sortal.corpus.labels import Label, Labels, matches_of
from sortal.index.counted import CountedCorpus


def aligned(
    model: Model, data: Labelled, threads: int | None, forgetting: bool = False
) -> Labelled:
    data = data.mapped(_respellings(model, data.labels))
    data = data._replace(documents=model.intake.prepared(data.documents, threads))
    if label_map := model.routing.label_map:
        data = data.mapped(label_map)
        data = data._replace(labels=_unmapped(model, data, threads, forgetting))
    return data._replace(labels=_in_models_terms(model, data))


def _respellings(model: Model, labels: Labels) -> LabelMap:
    """A label in other letter case is not a new one, and the fallback is none."""
    known = [*model.routing.labels, *model.routing.label_map]
    # As text, even for a number, so that it can stand beside new labels that are text.
    spellings: dict[Label, Label | None] = {
        name: str(known[place])
        for name, place in zip(labels.names, matches_of(labels.names, known), strict=True)
        if isinstance(name, str) and place is not None and str(known[place]) != name
    }
    if (fallback := model.routing.fallback) in labels.names and fallback not in known:
        spellings[fallback] = None
    return spellings


def _unmapped(model: Model, data: Labelled, threads: int | None, forgetting: bool) -> Labels:
    """A label that was renamed or merged after training, as the likeliest of those it was."""
    labels, routing = data.labels, model.routing
    if routing.labels == model.labels:
        return labels
    rows, columns = labels.matrix.coordinates()
    margins, _ = model.judge_all(data.documents, threads)
    if forgetting and model.form == "single":  # its receipt says which it was
        corpus = CountedCorpus(data.documents, threads)
        for label in np.flatnonzero(np.bincount(routing.targets + 1)[routing.targets + 1] > 1):
            same = Rows.of_ones(labels.matrix.lengths, np.full(len(rows), label), len(model.labels))
            guess = data._replace(labels=Labels(model.labels, same, "single"))
            was_learned = np.isin(receipts_of(model, guess, corpus), np.asarray(model.receipts))
            margins[was_learned, label] = np.inf
    places = routing.places(labels.names)[columns]
    is_part = (routing.targets == places[:, None]) & (routing.targets != DROPPED)
    likeliest = np.where(is_part, margins[rows], -np.inf).argmax(axis=1)
    chosen = np.where(is_part.any(axis=1), likeliest, len(model.labels) + columns)
    used, columns = np.unique(chosen, return_inverse=True)
    names = [*model.labels, *labels.names]
    matrix = Rows.of_ones(labels.matrix.lengths, columns, len(used))
    return Labels([names[number] for number in used], matrix, "lists")


def _in_models_terms(model: Model, data: Labelled) -> Labels:
    """The labels under the model's names, with any new ones in their places among those."""
    if data.labels.form == "matrix" and data.labels.matrix.width < len(model.labels):
        raise InputError(
            f"The label matrix has {data.labels.matrix.width} columns, and the model has "
            f"{len(model.labels)} labels. Give a column for each."
        )
    truth, names = data.numbered_as(model.labels, model.decider.multilabel)
    if model.form == "matrix" and data.labels.form != "matrix" and len(names) > len(model.labels):
        raise InputError("The model's labels are the columns of a matrix. Give new ones as such.")
    if len({isinstance(name, str) for name in names}) > 1:
        names = _as_numbers(names, len(model.labels))
    if len(names) > limits.LABELS:
        raise InputError(f"That makes {len(names):,} labels, and the limit is {limits.LABELS:,}.")
    distinct = list(dict.fromkeys(names))  # "07" is 7, and "1" is True
    ordered = distinct if model.form == "matrix" else sorted(distinct)
    places = {name: place for place, name in enumerate(ordered)}
    targets = np.array([places[name] for name in names], np.int32)
    return Labels(ordered, truth.project(targets, len(ordered)), model.form)


def _as_numbers(names: list[Any], known: int) -> list[Any]:
    """A file gives as text what is a new whole number to a model of such labels."""
    if isinstance(names[0], str) or not all(
        name.removeprefix("-").isdecimal() for name in names[known:]
    ):
        raise InputError("The new labels and the model's mix text and numbers. Make them alike.")
    return [*names[:known], *map(int, names[known:])]


def receipts_of(model: Model, data: Labelled, corpus: CountedCorpus) -> Array:
    counts = [corpus.counts_of(block.terms) for block in model.index.blocks]
    return receipts(counts, data.labels, data.weights)
