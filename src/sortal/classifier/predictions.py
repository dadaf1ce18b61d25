"""Predictions as JSON objects, or as new columns beside the input's."""

import json
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, count, pairwise
from typing import TYPE_CHECKING, Any, BinaryIO, NamedTuple, cast

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import OptionError
from sortal.base.threads import ahead
from sortal.classifier.classifier import Classifier
from sortal.classifier.model import Model
from sortal.corpus.documents import Documents, as_documents, to_list
from sortal.corpus.labels import Label, listing, matches_of
from sortal.decide.decider import EMPTY, REASONS, SURE, UNKNOWN, Decisions
from sortal.measures.ranking import best_first

if TYPE_CHECKING:
    import polars as pl


class Batch(NamedTuple):
    ids: Any  # a list or a column
    texts: Any
    frame: "pl.DataFrame | None"  # the input's own columns


class Layout(NamedTuple):
    """Which predictions are written, and how."""

    format: str
    keep: Sequence[Label] = ()  # only the documents that are given one of these
    unsure: bool = False  # only those that get no label, beside any that are kept
    top: int = 10
    explain: bool = False

    @property
    def filters(self) -> bool:
        return bool(self.keep) or self.unsure


class Tally(NamedTuple):
    written: int = 0
    unsure: int | None = 0  # of those. None if an earlier run wrote some

    def plus(self, written: int, unsure: int | None) -> "Tally":
        known = None if self.unsure is None or unsure is None else self.unsure + unsure
        return Tally(self.written + written, known)


def count_unsure(reasons: Array) -> int:
    return int(np.count_nonzero(reasons != SURE))


def write_predictions(
    classifier: Classifier, batches: Iterable[Batch], file: BinaryIO, layout: Layout
) -> Tally:
    """Each batch of a table is written while the next is scored."""
    model, tally = classifier.model, Tally()
    results = JsonResults(model)

    def frames() -> Iterator["pl.DataFrame"]:
        nonlocal tally
        for batch in batches:
            frame, unsure = _with_predictions(classifier, batch, layout)
            tally = tally.plus(frame.height, unsure)
            yield frame

    def bodies(chunk: Documents) -> tuple[list[str], int]:
        if not len(chunk):
            return [], 0
        decisions = model.decide(chunk)
        own = results.bodies(chunk, layout.top, layout.explain, decisions)
        return own, count_unsure(decisions.unsure)

    if layout.format != "jsonl":
        from sortal.corpus.writing import Format, write_table

        write_table(ahead(frames()), file, cast(Format, layout.format))
        return tally
    for whole in batches:
        ids, texts, _ = filtered(classifier, whole, layout)
        pieces = classifier.map(bodies, texts)
        lines = with_ids(to_list(ids), chain(*(own for own, _ in pieces)))
        file.write("\n".join([*lines, ""]).encode())
        file.flush()
        tally = tally.plus(len(ids), sum(unsure for _, unsure in pieces))
    return tally


class JsonResults:
    """Formatted by hand, from labels encoded once, as `json.dumps` would cost more than scoring."""

    def __init__(self, model: Model) -> None:
        labels, fallback, self._model = model.routing.labels, model.routing.fallback, model
        self._names = np.array([json.dumps(label) for label in labels], object)
        self._keys = np.array([json.dumps(str(label)) for label in labels], object)
        instead = f', "fallback": {json.dumps(fallback)}' * (fallback is not None)
        # By whether there is a label, and the reason to be unsure.
        self._endings = [
            [f'"unsure": {json.dumps(reason)}{own}, "model_id": "{model.id}"' for reason in REASONS]
            for own in (instead, "")
        ]

    def bodies(
        self, documents: Documents, top: int, explain: bool, decisions: Decisions | None = None
    ) -> list[str]:
        """Each document's object, but for its id and its braces."""
        described = self.described(decisions or self._model.decide(documents), top)
        if explain:
            from sortal.classifier import explaining

            for row in range(len(documents)):
                why = explaining.explain(self._model, documents.take(slice(row, row + 1)), None)
                described[row] += f', "explanation": {json.dumps(why.to_dict())}'
        return described

    def described(self, decisions: Decisions, top: int) -> list[str]:
        chances, shown = decisions.probabilities, min(top or len(self._keys), len(self._keys))
        order = best_first(chances, shown)
        cells = np.empty((len(order), 2 * shown), object)
        cells[:, ::2] = self._keys[order]
        cells[:, 1::2] = chances[np.arange(len(order))[:, None], order]
        scores = ", ".join(["%s: %.6g"] * shown)
        return [
            f'"labels": [{", ".join(labels)}], "scores": {{{scores % tuple(row)}}}, '
            + self._endings[bool(labels)][unsure]
            for labels, row, unsure in zip(
                decisions.label_lists(self._names),
                cells.tolist(),
                decisions.unsure.tolist(),
                strict=True,
            )
        ]


def with_ids(ids: Iterable[Any], bodies: Iterable[str]) -> Iterator[str]:
    for id, body in zip(ids, bodies, strict=True):
        yield f'{{"id": {id if type(id) is int else _json_id(id)}, {body}}}'


def _json_id(id: Any) -> str:
    return "null" if id != id else json.dumps(id, default=str)


class Verdicts(NamedTuple):
    """Labels are numbers in `routing.labels`, or the next for the fallback."""

    counts: Array  # of each document's labels
    labels: Array  # the first document's, best first, then the second's...
    confidence: Array  # the best label's probability, or NaN if blank or sure of no label
    unsure: Array
    guesses: Array  # the best label, whether or not it is given


def verdicts_of(classifier: Classifier, texts: Any) -> Verdicts:
    model = classifier.model

    def judge(chunk: Documents) -> Verdicts:
        decisions = model.decide(chunk)
        rows, labels = decisions.best_first()
        counts = np.bincount(rows, minlength=len(chunk))
        confidence = decisions.probabilities[np.arange(len(chunk)), decisions.best].round(6)
        confidence[np.isin(decisions.unsure, (SURE, EMPTY)) & (counts == 0)] = np.nan
        if model.routing.fallback is not None:
            places = np.searchsorted(rows, np.flatnonzero(counts == 0))
            labels, counts = np.insert(labels, places, len(model.routing.labels)), counts.clip(1)
        return Verdicts(counts, labels, confidence, decisions.unsure, decisions.best)

    return Verdicts(*map(np.concatenate, zip(*classifier.map(judge, texts), strict=True)))


def kept_rows(model: Model, verdicts: Verdicts, layout: Layout) -> Array:
    """A mask of the documents to write."""
    wanted = np.isin(verdicts.labels, kept_labels(model, layout.keep))
    rows = np.repeat(np.arange(len(verdicts.counts)), verdicts.counts)
    kept = np.bincount(rows[wanted], minlength=len(verdicts.counts)) > 0
    if layout.unsure:  # for which the fallback is no label
        own = rows[verdicts.labels < len(model.routing.labels)]
        kept |= np.bincount(own, minlength=len(kept)) == 0
    return kept


def kept_labels(model: Model, keep: Sequence[Label]) -> list[int]:
    """Their numbers, as in `Verdicts`."""
    names = _names(model)
    if None in (found := matches_of(keep, names)):
        raise OptionError(
            f"Cannot keep {keep[found.index(None)]!r}. The labels are {listing(names)}."
            " --unsure keeps the documents that get none."
        )
    return [number for number, name in enumerate(names) if name in [names[n or 0] for n in found]]


def _names(model: Model) -> list[Label]:
    routing = model.routing
    return [*routing.labels, *([] if routing.fallback is None else [routing.fallback])]


def label_lists(model: Model, verdicts: Verdicts) -> list[list[Label]]:
    listed = np.array(_names(model), object)[verdicts.labels].tolist()
    return [listed[a:b] for a, b in pairwise([0, *np.cumsum(verdicts.counts).tolist()])]


def filtered(classifier: Classifier, batch: Batch, layout: Layout) -> Batch:
    """The ids and the texts of the documents to write."""
    if not layout.filters:
        return batch
    documents = as_documents(batch.texts, classifier.model.fields)
    rows = np.flatnonzero(kept_rows(classifier.model, verdicts_of(classifier, documents), layout))
    ids = to_list(batch.ids)
    return Batch([ids[row] for row in rows.tolist()], documents.take(rows), None)


def _with_predictions(
    classifier: Classifier, batch: Batch, layout: Layout
) -> tuple["pl.DataFrame", int]:
    """The rows to write, and how many of them are unsure."""
    import polars as pl

    if (frame := batch.frame) is None:
        frame = pl.DataFrame(
            batch.texts if isinstance(batch.texts[0], dict) else {"text": batch.texts}
        )
    model, verdicts = classifier.model, verdicts_of(classifier, batch.texts)
    labels = pl.Series(_names(model), strict=False).gather(verdicts.labels)
    if model.form == "single":
        places = np.where(verdicts.counts > 0, np.cumsum(verdicts.counts) - 1, len(labels))
        labels = labels.extend_constant(None, 1).gather(places)
    else:
        rows = np.repeat(np.arange(frame.height), verdicts.counts)
        given = pl.DataFrame({"row": rows, "label": labels}).group_by("row", maintain_order=True)
        lists = given.agg("label")["label"].append(pl.Series([[]], dtype=pl.List(labels.dtype)))
        has = verdicts.counts > 0
        labels = lists.gather(np.where(has, np.cumsum(has) - 1, len(lists) - 1))
    added = {
        "predicted_label": labels,
        "confidence": pl.Series(verdicts.confidence, nan_to_null=True),
        "unsure": pl.Series(REASONS).gather(verdicts.unsure),
        "model_id": pl.repeat(model.id, frame.height, eager=True),
    }
    if layout.unsure:
        guesses = pl.Series(_names(model), strict=False).gather(verdicts.guesses)
        added["best_guess"] = guesses.set(
            pl.Series(np.isin(verdicts.unsure, (EMPTY, UNKNOWN))), None
        )
    suffixes = chain([""], (f"_{number}" for number in count(2)))
    taken = {name.strip().casefold() for name in frame.columns}
    suffix = next(s for s in suffixes if not taken & {name + s for name in added})
    frame = frame.with_columns(column.alias(name + suffix) for name, column in added.items())
    if not layout.filters:
        return frame, count_unsure(verdicts.unsure)
    kept = kept_rows(model, verdicts, layout)
    return frame.filter(kept), count_unsure(verdicts.unsure[kept])
