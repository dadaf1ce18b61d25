"""Training from any source: in memory if that fits, and otherwise in a stream or on a cluster."""

from collections.abc import Collection, Mapping
from typing import Any, NamedTuple

from sortal.base.errors import InputError, naming, warn
from sortal.base.files import StrPath
from sortal.base.options import thread_option
from sortal.classifier.budget import Budget, Size, check_streams
from sortal.classifier.intake import Intake, book_of
from sortal.classifier.labelled import Labelled, labelled, warn_of_joined_labels
from sortal.classifier.model import Model
from sortal.classifier.training import train
from sortal.cluster.crew import cluster_for, crew_for, is_dask
from sortal.corpus.schema import Schema
from sortal.corpus.times import as_times

_UNPACKED = 30  # bytes that a byte of a file may become


class Extras(NamedTuple):
    """What may come with the texts and their labels."""

    weights: Any = None
    validation: tuple[Any, Any] | None = None
    ids: Any = None
    groups: Any = None
    times: Any = None
    date_order: str | None = None
    unlearned: Collection[str] = ()

    def recent(self, fields: tuple[str, ...]) -> Labelled | None:
        return labelled(*self.validation, fields=fields) if self.validation else None


class Account(NamedTuple):
    """Of how a file was read."""

    label_columns: tuple[str, ...]
    notes: list[str]


def fit_texts(options: Mapping[str, Any], texts: Any, labels: Any, extras: Extras) -> Model:
    pair = extras.validation
    if pair is not None and not (isinstance(pair, tuple | list) and len(pair) == 2):
        raise InputError("validation must be a pair: (texts, labels).")
    budget, data = Budget(options), None
    if options["cluster"] is not None:
        check_streams(options)
    if not is_dask(texts):
        times = None if extras.times is None else as_times(extras.times, extras.date_order)
        data = labelled(texts, labels, extras.weights, None, extras.ids, extras.groups, times)
        warn_of_joined_labels(data.labels)
        size = Size(len(data.labels), data.documents.sizes.sum(), len(data.labels.names))
        if options["cluster"] is None and budget.fits(size):
            return _in_memory(options, data, extras)
        check_streams(options, budget.need(size))
    check_streams(options)
    from sortal.classifier.streaming import chunks, fitting, legend

    columns = texts, labels, extras.weights, extras.groups, extras.times
    with crew_for(
        cluster_for(texts, options["cluster"]), thread_option(options["threads"])
    ) as crew:
        read = chunks.Chunks(crew, chunks.text_origins(crew, data, columns, extras.date_order))
        meanings = legend.Legend.of(read.total, None, options["label_map"])
        warn(*read.total.notes)
        return fitting.train_spread(
            options, budget, read, meanings, extras.unlearned, extras.recent
        )


def _in_memory(options: Mapping[str, Any], data: Labelled, extras: Extras) -> Model:
    intake = Intake(tuple(f for f in data.documents.fields if f not in extras.unlearned), options)
    data = data._replace(documents=intake.complete(data.documents))
    return train(options, intake, data, extras.recent(intake.fields))


def schema_for(options: Mapping[str, Any], schema: Schema) -> Schema:
    """With the fields that the rules test, and the label map's spellings."""
    if book := book_of(options):
        schema = schema._replace(rule_fields=book.fields)
    label_map = options["label_map"] or {}
    mapped = [name for side in (label_map, label_map.values()) for name in side if name]
    return schema._replace(labels=[*schema.labels, *mapped])


def fit_files(
    options: Mapping[str, Any], path: StrPath, validation: StrPath | None, reading: dict[str, Any]
) -> tuple[Model, Account]:
    from sortal.corpus.reader import Reader
    from sortal.corpus.reading import read, read_whole

    like = reading["like"].schema if reading.get("like") else Schema()
    reading = {name: value for name, value in reading.items() if name != "like"}
    reader = Reader(path, True, like=schema_for(options, like), **reading)
    budget, cluster = Budget(options), options["cluster"]

    def recent(schema: Schema) -> tuple[Any, Any] | None:
        if validation is None:
            return None
        own = {k: v for k, v in reading.items() if k not in ("row_weight", "group", "time")}
        corpus = read(validation, like=schema, **own)
        warn(*corpus.notes)
        return corpus.fields, corpus.label_series

    most = _UNPACKED * sum(shard.size for shard in reader.shards)
    if cluster is not None or not budget.holds(most):
        from sortal.classifier.streaming.fitting import stream_files

        if streamed := stream_files(options, budget, reader, recent):
            return streamed[0], Account(reader.found.labels, streamed[1])
    corpus = read_whole(reader)
    warn(*corpus.notes)
    extras = Extras(corpus.weights, recent(corpus.schema), corpus.id_series, corpus.groups)
    extras = extras._replace(times=corpus.times, unlearned=corpus.unlearned)
    account, texts, labels = (
        Account(corpus.label_columns, corpus.notes),
        corpus.fields,
        corpus.label_series,
    )
    del corpus
    with naming(path):
        return fit_texts(options, texts, labels, extras), account
