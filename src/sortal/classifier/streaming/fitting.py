"""From chunks to a model: deal them out, tune on a sample, count, and learn from the parts."""

from collections.abc import Callable, Collection, Mapping
from functools import reduce
from typing import Any

import numpy as np
import polars as pl

from sortal.base.arrays import Array
from sortal.base.errors import OptionError, naming, warn
from sortal.base.options import thread_option
from sortal.classifier.budget import Budget, Size, check_streams
from sortal.classifier.estimation import without_copies
from sortal.classifier.intake import Intake
from sortal.classifier.labelled import Labelled, labelled
from sortal.classifier.model import Model
from sortal.classifier.roll import MOST_ON_ROLL
from sortal.classifier.search_space import with_own_min_df
from sortal.classifier.streaming.chunks import Chunks, Contents, shard_origins
from sortal.classifier.streaming.dealing import deal
from sortal.classifier.streaming.legend import Legend
from sortal.classifier.streaming.parts import Counting, count_parts
from sortal.classifier.streaming.spread_set import SpreadSet
from sortal.classifier.streaming.trial import spread_trial
from sortal.classifier.training import can_forget, check_held_out, chosen_recipe, finished
from sortal.cluster.crew import crew_for
from sortal.corpus.documents import Documents
from sortal.corpus.reader import Reader
from sortal.corpus.schema import Schema
from sortal.index.counted import CountedCorpus

_FEWEST_TERMS = 1000


def stream_files(
    options: Mapping[str, Any],
    budget: Budget,
    reader: Reader,
    validation: Callable[[Schema], tuple[Any, Any] | None],
) -> tuple[Model, list[str]] | None:
    """With the notes on reading. None if the files turn out to fit in memory."""

    def watch(total: Contents) -> None:
        if not budget.fits(size := Size(total.rows, total.characters, 2)):
            check_streams(options, budget.need(size))

    if options["cluster"] is not None:
        check_streams(options)
    with crew_for(options["cluster"], thread_option(options["threads"])) as crew:
        chunks = Chunks(crew, shard_origins(crew, reader), watch)
        legend, total = Legend.of(chunks.total, reader, options["label_map"]), chunks.total
        size = Size(total.rows, total.characters, len(legend.labels.names))
        if crew.is_local and budget.fits(size) and budget.holds(total.bytes):
            return None
        check_streams(options, budget.need(size))
        warn(*total.notes)
        unlearned, labels = reader.found.unlearned, legend.labels
        learned = tuple(field for field in legend.fields if field not in unlearned)
        pair = validation(Schema(learned, labels.names, labels.form != "single", unlearned))
        with naming(reader.path):
            model = train_spread(
                options, budget, chunks, legend, unlearned,
                lambda fields: labelled(*pair, fields=fields) if pair else None,
            )  # fmt: skip
        return model, total.notes


def train_spread(
    options: Mapping[str, Any],
    budget: Budget,
    chunks: Chunks,
    legend: Legend,
    unlearned: Collection[str],
    validation: Callable[[tuple[str, ...]], Labelled | None],
) -> Model:
    crew, whole, labels = chunks.crew, legend.whole(chunks.total), len(legend.labels.names)
    whole.check(legend.labels)
    budget.warn_if_too_small()
    intake = Intake(tuple(field for field in legend.fields if field not in unlearned), options)
    if recent := validation(intake.fields):
        asked = crew.share((legend, recent.documents.only(intake.learned)))
        found = crew.results(crew.run(_copied, asked, frame) for frame in chunks.frames)
        recent = without_copies(recent, reduce(np.logical_or, (own for _, own in found)))
    size = Size(whole.documents, whole.characters, labels)
    count = -(-budget.parts(size) // crew.size) * crew.size
    slivers, frame = deal(chunks, legend, count, budget.sample_share(size), options["seed"])

    sample = legend.labelled(frame)
    documents = intake.prepared(
        intake.complete(sample.documents), thread_option(options["threads"])
    )
    groups = frame["luck"].to_numpy() if frame["group"].count() else None
    sample = sample._replace(documents=documents, groups=groups)
    check_held_out(options, sample, recent)
    training = SpreadSet(sample, {**options, "threads": budget.threads}, whole)
    recipe = chosen_recipe(training, options, meaning=None)
    training.forget_counts()

    if (most_terms := budget.terms_kept(recipe, labels)) < _FEWEST_TERMS:
        raise OptionError(f"{labels:,} labels leave no room for terms. Raise --memory.")
    is_few = whole.documents <= MOST_ON_ROLL
    counting = Counting(
        legend,
        intake.learned,
        {**options, "cluster": None},
        [block.terms for block in recipe.blocks],
        (is_few, is_few and can_forget(recipe, options)),
        crew.line_threads,
    )
    parts, census, hashes = count_parts(crew, slivers, counting, budget.terms_counted, most_terms)
    training.spread_over(crew, parts, census, hashes, budget.threads)
    recipe = with_own_min_df(recipe, training, options)
    rarest = training.frequencies(recipe).min(initial=whole.documents)
    if not census.is_whole and rarest >= recipe.blocks[0].weighting.min_df:
        warn(
            f"Kept the {sum(map(len, census.vocabularies)):,} commonest terms, to stay in "
            "memory. A larger --memory keeps more."
        )
    return finished(training, recipe, options, intake, recent, spread_trial)


def _copied(asked: tuple[Legend, Documents], frame: pl.DataFrame) -> Array:
    """Which of the documents asked about are in this chunk."""
    legend, documents = asked
    own = legend.labelled(frame).documents.only(documents.fields)
    return CountedCorpus(own, 1).has_copies_of(documents)
