"""Evaluation a chunk at a time, here or on a cluster. Only the texts of mistakes are kept."""

import json
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from sortal.base import progress
from sortal.base.errors import InputError, warn
from sortal.base.options import thread_option
from sortal.base.sparse import Rows
from sortal.classifier.assessment import Answered, answered
from sortal.classifier.classifier import Classifier
from sortal.classifier.labelled import Labelled, plain_ids
from sortal.classifier.model import Model
from sortal.classifier.streaming.chunks import Chunks, Origin
from sortal.classifier.streaming.legend import Legend
from sortal.cluster.crew import Crew, crew_for
from sortal.corpus.documents import as_documents
from sortal.corpus.reader import Reader
from sortal.evaluation.evaluation import Evaluation, Subjects
from sortal.measures.outcomes import Outcomes


def evaluate_in_parts(
    classifier: Classifier,
    cluster: Any,
    origins: Callable[[Crew], Iterable[Origin]],
    reader: Reader | None,
    depths: tuple[int, ...],
) -> Evaluation:
    model = classifier.model
    with crew_for(cluster, thread_option(classifier.threads)) as crew:
        chunks = Chunks(crew, origins(crew))
        legend = Legend.of(chunks.total, reader, model.routing.label_map)
        warn(*chunks.total.notes)
        if not legend.usable_cells.any():
            raise InputError("The label map ignores the labels of all the documents.")
        met = legend.labels.take(np.flatnonzero(legend.usable_cells))
        cells = Labelled(as_documents([]), met, np.empty(0), list)
        _, names = cells.truth_for(model.routing.labels, model.decider.multilabel)
        shared = crew.share((model, legend, names, chunks.total.rows, crew.threads))
        judged = {}
        with progress.step("Evaluating", len(chunks.frames)) as advance:
            tasks = (crew.run(_judged, shared, frame) for frame in chunks.frames)
            for place, own in crew.results(tasks):
                judged[place] = own
                advance(1)
    places = [place for place in sorted(judged) if judged[place]]
    truths, answers, texts, ids = zip(*(judged[place] for place in places), strict=True)
    firsts = [chunks.firsts[place] for place in places]
    subjects = Subjects(
        as_documents(pl.concat(texts), model.fields),
        lambda: _ids(ids, firsts, is_json=reader is None),
        lambda _: model,
        int(model.label_counts.argmax()),
        bool(model.summary.basis),
    )
    multilabel = model.decider.multilabel
    return Evaluation.of(
        Rows.stacked(truths), Answered.join(answers), names, multilabel, subjects, depths
    )


def _ids(columns: Sequence[pl.Series], firsts: list[int], is_json: bool) -> list[Any]:
    ids: list[Any] = []
    for column, first in zip(columns, firsts, strict=True):
        own: Iterable[Any] = map(json.loads, column) if is_json else plain_ids(column)
        ids += (id + first for id in own) if first else own
    return ids


def _judged(
    job: tuple[Model, Legend, list[Any], int, int | None], frame: pl.DataFrame
) -> tuple[Rows, Answered, pl.DataFrame, pl.Series] | None:
    model, legend, names, among, threads = job
    frame = legend.usable(frame)
    if not frame.height:
        return None
    data = legend.labelled(frame)
    known = model.routing.labels
    is_unnamed = data.labels.form == "matrix" and data.labels.names == list(range(len(known)))
    truth = data.labels.matrix if is_unnamed else data.labels.numbered_as(names)[0]
    results = answered(model, as_documents(data.documents, model.fields), threads, among)
    wrong = pl.Series(~Outcomes(truth, results.answers).all_right())
    texts = frame.select(
        pl.when(wrong).then(pl.col(str(at)) + "").otherwise(pl.lit("")).alias(field)
        for at, field in enumerate(legend.fields)
    )
    return truth, results, texts, frame["id"]
