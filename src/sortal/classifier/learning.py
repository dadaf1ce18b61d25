"""A model that has learned more documents, or forgotten some, without the rest at hand."""

from collections.abc import Mapping
from dataclasses import fields, replace

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import InputError, OptionError
from sortal.base.sparse import DROPPED, Rows
from sortal.classifier.alignment import aligned, receipts_of
from sortal.classifier.labelled import Labelled
from sortal.classifier.memory import tallied
from sortal.classifier.model import Model
from sortal.classifier.rehearsal import rehearsed
from sortal.classifier.roll import entries
from sortal.classifier.training_set import class_weights
from sortal.corpus.labels import Label, numbers_of
from sortal.decide.independent import IndependentCalibration
from sortal.decide.policy import HeldOut, Policy
from sortal.index.counted import CountedCorpus, CountedPart
from sortal.index.counting import map_chunks
from sortal.index.growth import grown
from sortal.index.index import Index
from sortal.learners.blend import log_priors
from sortal.learners.learner import MANY_LABELS, Learner, Problem
from sortal.learners.linear import LinearModel
from sortal.learners.naive_bayes import NaiveBayes
from sortal.learners.registry import learner_class
from sortal.learners.svm import Svm
from sortal.measures.folds import assign_folds

# In fewer documents than this, a term of just one may be all that a correction has to go by.
_MANY = 500
_FEW, _FOLDS = 100, 4  # to calibrate on


def learn(model: Model, data: Labelled, threads: int | None) -> Model:
    if not can_learn(model):
        raise OptionError(
            "This model cannot learn more, so train it again on all the documents. Those that can "
            "are auto, svm, nbsvm and logistic, with tuning, and naive Bayes without --embed; none "
            "with --max-size, --lsi, --clusters, a local scope or sparse weights for over "
            f"{MANY_LABELS:,} labels."
        )
    data = aligned(model, data, threads)
    corpus = CountedCorpus(data.documents, threads)
    after = _changed(model, data, corpus, 1, threads)
    if model.roll is not None:
        after = replace(after, roll=np.sort(np.append(model.roll, _entries(model, data, corpus))))
    if model.tallies is not None and len(data.labels) >= max(2 * model.summary.documents, _FEW):
        return _recalibrated(after, model, data, corpus, threads)
    if model.receipts is None:
        return after
    added = receipts_of(model, data, corpus)
    return replace(after, receipts=np.sort(np.append(model.receipts, added)))


def forget(model: Model, data: Labelled, threads: int | None) -> Model:
    if model.receipts is None or not can_learn(model):
        raise OptionError(
            "This model cannot forget, so train it again without those documents. Only naive Bayes "
            "can, with --no-tune and with neither idf, --min-df nor a reduction. To correct a "
            "label, learn the document with the right one."
        )
    data = aligned(model, data, threads, forgetting=True)
    corpus = CountedCorpus(data.documents, threads)
    asked = receipts_of(model, data, corpus)
    order = np.argsort(asked, kind="stable")
    places, found = _places(model.receipts, asked[order])
    if not found.all():
        raise InputError(
            f"The model has not learned {np.sum(~found):,} of these documents with their labels "
            f"and weights, such as id {data.ids()[order[~found].min()]!r}. Nothing is forgotten."
        )
    after = _changed(model, data, corpus, -1, threads)
    if model.roll is not None:
        struck, found = _places(model.roll, _entries(model, data, corpus))
        after = replace(after, roll=np.delete(model.roll, struck[found]))
    return replace(after, receipts=np.delete(model.receipts, places))


def _places(kept: Array, asked: Array) -> tuple[Array, Array]:
    """Of sorted values: each one's own place among those kept, and whether it is there."""
    places = np.searchsorted(kept, asked) + np.arange(len(asked)) - np.searchsorted(asked, asked)
    return places, places < np.searchsorted(kept, asked, "right")


def _entries(model: Model, data: Labelled, corpus: CountedCorpus) -> Array:
    return entries(corpus.counts_of(model.index.blocks[0].terms), data.labels)


def _recalibrated(
    after: Model, before: Model, data: Labelled, corpus: CountedCorpus, threads: int | None
) -> Model:
    """Where the new documents far outnumber the old, folds of them calibrate the model afresh."""
    labels, options = data.labels, before.summary.options
    folds = assign_folds(labels.matrix, corpus.groups, _FOLDS, int(options["seed"]))
    if len(np.unique(folds)) < _FOLDS:
        return after
    margins, unsure = np.empty((len(folds), len(labels.names))), np.empty(len(folds), np.int64)
    for fold in range(_FOLDS):
        rows, held = np.flatnonzero(folds != fold), np.flatnonzero(folds == fold)
        part = CountedPart(corpus, rows)
        own = replace(labels, matrix=labels.matrix.take(rows))
        taught = _changed(
            before, Labelled(part.documents, own, data.weights[rows], list), part, 1, threads
        )
        margins[held], unsure[held] = taught.judge_all(data.documents.take(held), threads)
    priors = np.clip(after.summary.label_counts, 0.5, None) / after.summary.documents
    by_label = _class_weights(before, labels.names, priors, multilabel=False)
    truth, multilabel = labels.matrix.to_mask(), after.decider.multilabel
    emphasis = np.ones(len(truth)) if multilabel else by_label[truth.argmax(axis=1)]
    held_out = HeldOut(margins, unsure, truth, data.weights, emphasis)
    return replace(
        after, decider=Policy.of(options).fit(held_out, priors, multilabel, insist=False)
    )


def can_learn(model: Model) -> bool:
    if not isinstance(model.scorer, LinearModel) or model.is_rules_alone:
        return False
    if not isinstance(learner := _learner(model), NaiveBayes):
        return learner.learns_more and model.tallies is not None
    sums = {"term_counts", "documents"} | (
        {"term_totals", "all_documents"} if model.form != "single" else set()
    )
    return sums <= model.scorer.statistics.keys() and not model.meaning


def _learner(model: Model) -> Learner:
    settings = model.summary.settings
    kind = learner_class(settings["method"])
    return kind(
        **{each.name: settings[each.name] for each in fields(kind) if each.name in settings}
    )


def _changed(
    model: Model, data: Labelled, corpus: CountedCorpus, sign: int, threads: int | None
) -> Model:
    summary, labels, learner = model.summary, data.labels, _learner(model)
    places = {name: place for place, name in enumerate(model.labels)}
    origins = np.array([places.get(name, DROPPED) for name in labels.names])
    before = np.append(summary.label_counts, 0)[origins]
    sizes = before + sign * labels.matrix.column_counts()
    index, sources = grown(model.index, corpus, sign, _min_df(model, len(labels)))
    # What is forgotten is counted in the old terms, and what is learned in the new.
    problem = _problem(model, data, index if sign > 0 else model.index, sizes, threads)
    after = replace(
        model,
        index=index,
        labels=labels.names,
        summary=replace(
            summary,
            documents=summary.documents + sign * len(labels),
            label_counts=sizes.tolist(),
            learned_since=summary.learned_since + len(labels) * bool(summary.estimate),
        ),
    )
    if isinstance(learner, NaiveBayes):
        return _recounted(after, model, learner, problem, sign, sources, origins)
    assert isinstance(learner, Svm)
    assert isinstance(model.scorer, LinearModel)
    assert model.tallies is not None
    tallies = model.tallies.rearranged(sources, origins)
    after = _with_labels(
        replace(after, scorer=model.scorer.rearranged(sources, origins)), model, origins
    )
    after = rehearsed(after, learner, problem, data.documents, tallies, before)
    return replace(after, tallies=tallied(problem.matrix, labels.matrix, tallies))


def _recounted(
    after: Model,
    before: Model,
    learner: NaiveBayes,
    problem: Problem,
    sign: int,
    sources: Array,
    origins: Array,
) -> Model:
    """With naive Bayes' sums brought up to date. A label that is left without documents goes."""
    sizes = np.array(after.summary.label_counts)
    kept = np.flatnonzero((sizes > 0) | (after.form == "matrix"))
    if len(kept) <= (after.form == "single") or not after.index.width:
        raise InputError("That would leave too little to classify by. Nothing is forgotten.")
    assert isinstance(before.scorer, LinearModel)
    scorer = learner.recounted(before.scorer, problem, sign, sources, origins, kept)
    lean = after.summary.blend["prior"] * log_priors(sizes[kept], scorer.statistics["documents"])
    after = replace(
        after,
        scorer=replace(scorer, bias=scorer.bias + lean),
        labels=[after.labels[label] for label in kept],
        summary=replace(after.summary, label_counts=sizes[kept].tolist()),
    )
    return _with_labels(after, before, origins[kept])


def _min_df(model: Model, count: int) -> float:
    """The documents that a new term must be in. A selection of terms stays as it is."""
    options, settings = model.summary.options, model.summary.settings
    if settings.keys() & {"select", "features_kept", "collocations"}:
        return np.inf
    chosen = model.index.blocks[0].weigher.weighting.min_df
    return chosen if options.get("min_df") or count >= _MANY else 1


def _problem(
    model: Model, data: Labelled, index: Index, sizes: Array, threads: int | None
) -> Problem:
    labels, options, multilabel = data.labels, model.summary.options, model.decider.multilabel
    pieces = map_chunks(index.transform, data.documents, index.usable_threads(threads))
    priors = sizes.clip(0.5) / max(model.summary.documents + len(labels), 1)
    by_label = _class_weights(model, labels.names, priors, multilabel)
    weights = data.weights / model.summary.weight_unit
    if not multilabel:
        weights, by_label = weights * by_label[labels.matrix.coordinates()[1]], np.ones(len(sizes))
    seed = int(options["seed"])
    return Problem(
        Rows.stacked(pieces), labels.matrix, not multilabel, weights, by_label, seed, threads
    )


def _class_weights(model: Model, names: list[Label], priors: Array, multilabel: bool) -> Array:
    option = model.summary.options["class_weight"]
    if isinstance(option, Mapping):  # which may name a label that has been forgotten
        option = {
            name: weight for name, weight in option.items() if numbers_of([name], names) != [None]
        }
    return class_weights(option, names, priors, multilabel)


def _with_labels(after: Model, before: Model, origins: Array) -> Model:
    """A new label is calibrated and cut as the old one that is nearest to it in size."""
    if after.labels == before.labels:
        return after
    decider, meaning, sizes = before.decider, before.meaning, np.log1p(before.summary.label_counts)
    likes = origins.copy()
    for label in np.flatnonzero(origins == DROPPED):
        likes[label] = abs(sizes - np.log1p(after.summary.label_counts[label])).argmin()
    if isinstance(calibration := decider.calibration, IndependentCalibration):
        thresholds = None if decider.thresholds is None else decider.thresholds[likes]
        calibration = IndependentCalibration(calibration.coefficients[likes])
        count = min(decider.count, len(likes))
        decider = replace(decider, calibration=calibration, thresholds=thresholds, count=count)
    elif isinstance(before.scorer, LinearModel) and before.scorer.mirrored:  # whose margins double
        decider = replace(
            decider, calibration=replace(calibration, sharpness=calibration.sharpness / 2)
        )
        meaning = meaning and replace(meaning, scorer=meaning.scorer.times(2))
    if meaning:
        every = np.arange(meaning.scorer.terms)
        meaning = replace(meaning, scorer=meaning.scorer.rearranged(every, origins))
    return replace(after, decider=decider, meaning=meaning)
