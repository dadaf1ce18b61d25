"""Measure a trained classifier on labelled texts."""

from collections.abc import Iterable
from functools import partial
from typing import Any

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import OptionError, warn
from sortal.base.files import StrPath
from sortal.base.options import thread_option
from sortal.base.wording import plural
from sortal.classifier.assessment import answered, with_pcut
from sortal.classifier.classifier import Classifier
from sortal.classifier.labelled import LIGHTEST, labelled
from sortal.cluster.crew import cluster_for, is_dask
from sortal.corpus.documents import Documents, as_documents
from sortal.evaluation.evaluation import Evaluation, Subjects, checked_depths
from sortal.index.counted import CountedCorpus

_MOST_READ_WHOLE = 100_000_000  # bytes of files


def evaluate(
    classifier: Classifier,
    texts: Any,
    labels: Any,
    *,
    ids: Any = None,
    training: Any = None,
    precision_at: int | Iterable[int] | None = None,
    pcut: bool = False,
) -> Evaluation:
    """A label that the classifier never learned counts as a miss, and the report lists it.

    `training` is the texts that it learned from, to be searched for these. `precision_at` is one or
    more numbers of likeliest labels to measure. With `pcut`, each label of a multi-label model goes
    to its prior's share of these very texts.
    """
    model, threads, depths = (
        classifier.model,
        thread_option(classifier.threads),
        checked_depths(precision_at),
    )
    if is_dask(texts) or classifier.cluster is not None:
        from sortal.classifier.streaming.chunks import text_origins
        from sortal.evaluation.in_parts import evaluate_in_parts

        _refuse_in_parts(training, pcut)
        own = None if is_dask(texts) else labelled(texts, labels, fields=model.fields, ids=ids)
        columns = texts, labels, None, None, None
        origins = partial(text_origins, data=own, columns=columns, ids=own.ids() if own else ids)
        return evaluate_in_parts(
            classifier, cluster_for(texts, classifier.cluster), origins, None, depths
        )
    data = labelled(texts, labels, fields=model.fields, ids=ids).mapped(model.routing.label_map)
    truth, names = data.truth_for(model.routing.labels, model.decider.multilabel)
    seen = None
    if training is not None:
        seen = seen_before(as_documents(training, model.fields), data.documents, threads)
    model = with_pcut(model, data.documents, threads) if pcut else model
    calibrated, commonest = bool(model.summary.basis), int(model.label_counts.argmax())
    subjects = Subjects(data.documents, data.ids, lambda _: model, commonest, calibrated, seen)
    results = answered(model, data.documents, threads)
    return Evaluation.of(truth, results, names, model.decider.multilabel, subjects, depths)


def evaluate_files(
    classifier: Classifier,
    data: StrPath,
    *,
    training: Any = None,
    precision_at: int | Iterable[int] | None = None,
    pcut: bool = False,
    **reading: Any,
) -> Evaluation:
    """`evaluate`, on a file, folder, glob or URL of any size. `reading` is as for `sortal.read`.

    A `row_weight` of 0 leaves a row out. The others all count once.
    """
    from sortal.corpus.reader import Reader
    from sortal.corpus.reading import read_whole

    reader = Reader(data, True, like=classifier, **reading)
    is_large = sum(shard.size for shard in reader.shards) > _MOST_READ_WHOLE
    if classifier.cluster is not None or (is_large and training is None and not pcut):
        from sortal.classifier.streaming.chunks import shard_origins
        from sortal.evaluation.in_parts import evaluate_in_parts

        _refuse_in_parts(training, pcut)
        origins = partial(shard_origins, reader=reader)
        return evaluate_in_parts(
            classifier, classifier.cluster, origins, reader, checked_depths(precision_at)
        )
    corpus = read_whole(reader)
    warn(*corpus.notes)
    texts, labels, ids = corpus.fields, corpus.label_series, corpus.id_series
    if corpus.weights is not None and labels is not None:
        kept = corpus.weights >= LIGHTEST
        texts, labels, ids = texts.filter(kept), labels.filter(kept), ids.filter(kept)
    return evaluate(
        classifier, texts, labels, ids=ids, training=training, precision_at=precision_at, pcut=pcut
    )


def _refuse_in_parts(training: Any, pcut: bool) -> None:
    if training is not None or pcut:
        raise OptionError("pcut, and the search for training texts, work in one process only.")


def seen_before(training: Documents, test: Documents, threads: int | None) -> Array:
    """Which test documents have a copy in training. A warning says how many."""
    seen = CountedCorpus(training, threads).has_copies_of(test, stock_phrases=True)
    if count := int(np.count_nonzero(seen)):
        warn(
            f"The training data holds {plural(count, 'text')} of the {len(test):,} tested, "
            "which flatters the figures."
        )
    return seen
