"""Held-out documents, which calibrate a model and tell how good it will be."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import InputError, warn
from sortal.base.sparse import Rows
from sortal.base.threads import parallel_map
from sortal.base.wording import plural
from sortal.classifier.labelled import Labelled
from sortal.classifier.model import Model
from sortal.classifier.out_of_fold import CrossValidation
from sortal.classifier.recipe import Recipe
from sortal.classifier.record import Record
from sortal.classifier.training_set import FOLDS, Split, TrainingSet
from sortal.classifier.unknown_words import Words
from sortal.corpus.documents import Documents
from sortal.corpus.labels import Label, Labels
from sortal.decide.policy import HeldOut, Policy
from sortal.measures.outcomes import Answers, Outcomes
from sortal.measures.report import Report, measure

# More folds learn from more of the data, so their estimate is less gloomy.
MANY_FOLDS, _MOST_WORK_FOR_MANY = 10, 12_000_000
# A large corpus runs only as many folds as hold out about this many documents, and margins.
_ENOUGH_DOCUMENTS, _MOST_MARGINS = 30_000, 30_000_000
_TINY = 100
_FEWEST_TO_VALIDATE = 30
LATEST_SHARE = 0.2
TIMES_ALIKE = (
    "The times cannot part earlier documents from later ones: they are nearly all the "
    "same, or the groups span them. Name another column, or leave --time out."
)
_VALIDATION = "the validation data"


class Trial(NamedTuple):
    held_out: HeldOut
    parts: Array  # which of FOLDS parts each document is in
    truth: Rows  # this includes labels that the model does not know
    names: list[Label]
    basis: str  # which documents these are, in words
    hits: Rows | None  # of the rules
    sample: Documents  # some that were held out together


def _trial(training: TrainingSet, recipe: Recipe, splits: list[Split], basis: str) -> Trial:
    folds, labels, marks = (
        CrossValidation(training, splits),
        training.labels,
        training.documents.marks,
    )
    if len(splits) > 1:
        parts = np.repeat(np.arange(len(splits)) % FOLDS, [len(split.test) for split in splits])
    else:
        groups = np.unique(training.corpus.groups[folds.rows], return_inverse=True)[1]
        parts = (groups if groups.max() >= FOLDS else np.arange(len(groups))) % FOLDS
    return Trial(
        folds.run(recipe),
        parts,
        labels.matrix.take(folds.rows),
        labels.names,
        basis + ", by unseen groups" * training.grouped,
        marks and marks.rows.take(folds.rows),
        training.documents.take(splits[0].test),
    )


def enough_to_test(labels: int) -> int:
    return min(_ENOUGH_DOCUMENTS, _MOST_MARGINS // max(labels, 1))


def trial_by_share(training: TrainingSet, recipe: Recipe, share: float) -> Trial | None:
    if len((split := training.holding_out(share)).test) < FOLDS:
        return None
    return _trial(training, recipe, [split], f"{len(split.test):,} held-out documents")


def trial_by_time(training: TrainingSet, recipe: Recipe, share: float | None) -> Trial:
    share = share or max(LATEST_SHARE, min(_FEWEST_TO_VALIDATE / len(training.documents), 0.5))
    train, test = split = training.latest(share)
    if min(len(train), len(test)) < FOLDS:
        raise InputError(TIMES_ALIKE)
    return _trial(training, recipe, [split], f"the latest {len(test):,} documents")


def trial_by_folds(training: TrainingSet, recipe: Recipe) -> Trial | None:
    """On other folds than those that tuning chose on, whose luck would flatter the estimate."""
    rows, labels = np.arange(len(training.documents)), training.labels
    count = MANY_FOLDS if training.work(recipe) <= _MOST_WORK_FOR_MANY else FOLDS
    if len(np.unique(training.corpus.groups)) < FOLDS:
        return None
    is_sparse = recipe.learner.main.is_sparse(len(labels.names))
    count = MANY_FOLDS if is_sparse else count  # each label has few documents to spare
    if len(rows) < _TINY and not training.multilabel:
        # Were a fold to take from one label and not another, that label would lose for being rarer.
        sizes = labels.matrix.column_counts()
        count = int(np.median(np.repeat(sizes, sizes)).clip(2, count))
    splits = training.splits(recipe, rows, count, deal=1)
    enough = enough_to_test(len(labels.names))
    splits = [
        Split(train, test[:: -(-len(test) // enough)])
        for train, test in splits[: max(2 - is_sparse, round(count * enough / len(rows)))]
    ]
    return _trial(training, recipe, splits, "cross-validation")


def usable_validation(data: Labelled, training: TrainingSet) -> Labelled:
    """Without the documents that training has too, which would make the model overconfident."""
    return without_copies(data, training.corpus.has_copies_of(data.documents))


def without_copies(data: Labelled, copies: Array) -> Labelled:
    if copies.any():
        count = plural(int(copies.sum()), "validation document")
        warn(f"Left out {count} found in the training data too.")
    if (left := int(np.sum(~copies))) < _FEWEST_TO_VALIDATE:
        raise InputError(
            f"The validation data has {plural(left, 'new document')}, and calibration needs at "
            f"least {_FEWEST_TO_VALIDATE}. Add more, or leave it out."
        )
    return data.take(np.flatnonzero(~copies))


def trial_by_validation(model: Model, data: Labelled, training: TrainingSet) -> Trial:
    truth, names = data.truth_for(model.labels, model.decider.multilabel)
    margins, unsure = model.judge_all(data.documents, training.threads)
    known = truth.to_mask()[:, : len(model.labels)]
    held_out = HeldOut(margins, unsure, known, data.weights, training.class_weights(known))
    parts, marks = np.arange(truth.height) % FOLDS, data.documents.marks
    return Trial(held_out, parts, truth, names, _VALIDATION, marks and marks.rows, data.documents)


def calibrated(
    model: Model, trial: Trial, policy: Policy, training: TrainingSet, room: int | None
) -> Model:
    """With its decider, and with a record of the trial in no more than `room` bytes."""
    margins, unsure, truth, *_ = trial.held_out
    decider = policy.fit(trial.held_out, training.priors, training.multilabel)
    record = Record.of(
        model.labels, replace(decider, cut=None).decide(margins, unsure), truth, room
    )
    if words := Words.of(model.index, trial.sample, training.threads, trial.basis != _VALIDATION):
        record = record.with_unknown(words.shares())
    return replace(model, decider=decider, record=record)


def estimated(model: Model, trial: Trial, policy: Policy, training: TrainingSet) -> Report:
    """Each part is decided as the other parts alone suggest, and then as the rules say."""
    held_out, parts = trial.held_out, trial.parts

    def answer(part: int) -> Answers:
        own, others = held_out.take(parts == part), held_out.take(parts != part)
        unaware = policy.fit(others, training.priors, training.multilabel, insist=False)
        hits = trial.hits and trial.hits.take(parts == part)
        return unaware.answers(model.routing_by(unaware).decide(own.margins, own.unsure, hits))

    answers = Answers.join(parallel_map(answer, np.unique(parts).tolist(), training.threads))
    by_part = Labels(trial.names, trial.truth.take(np.argsort(parts, kind="stable")), "lists")
    truth, names = by_part.numbered_as(model.routing.labels)
    commonest = int(model.label_counts.argmax())
    return measure(Outcomes(truth, answers), names, training.multilabel, commonest)
