"""Held-out documents, which calibrate a model and tell how good it will be."""

import logging
from typing import NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import InputError
from sortal.base.sparse import Rows
from sortal.base.threads import parallel_map
from sortal.base.wording import plural
from sortal.classifier.labelled import Labelled
from sortal.classifier.model import Model
from sortal.classifier.out_of_fold import CrossValidation
from sortal.classifier.recipe import Recipe
from sortal.classifier.training_set import FOLDS, Split, TrainingSet
from sortal.corpus.labels import Label
from sortal.decide.decider import Decider
from sortal.decide.policy import HeldOut, Policy
from sortal.measures.outcomes import Answers, Outcomes
from sortal.measures.report import Report, measure

# More folds learn from more of the data, so their estimate is less gloomy.
_MANY_FOLDS, _MOST_WORK_FOR_MANY = 10, 12_000_000
# A large corpus runs only as many folds as hold out about this many documents, and margins.
_ENOUGH_DOCUMENTS, _MOST_MARGINS = 30_000, 30_000_000
_TINY = 100
_FEWEST_TO_VALIDATE = 30


class Trial(NamedTuple):
    held_out: HeldOut
    parts: Array  # which of FOLDS parts each document is in
    truth: Rows  # this includes labels that the model does not know
    names: list[Label]


def trial_by_share(training: TrainingSet, recipe: Recipe, share: float) -> Trial | None:
    split, labels = training.holding_out(share), training.labels
    if len(split.test) < FOLDS:
        return None
    held_out = CrossValidation(training, [split]).run(recipe)
    parts = np.arange(len(split.test)) % FOLDS
    return Trial(held_out, parts, labels.matrix.take(split.test), labels.names)


def trial_by_folds(training: TrainingSet, recipe: Recipe) -> Trial | None:
    """On other folds than those that tuning chose on, whose luck would flatter the estimate."""
    rows, labels = np.arange(len(training.documents)), training.labels
    count = _MANY_FOLDS if training.work(recipe) <= _MOST_WORK_FOR_MANY else FOLDS
    if len(np.unique(training.corpus.groups)) < FOLDS:
        return None
    if len(rows) < _TINY and not training.multilabel:
        # Were a fold to take from one label and not another, that label would lose for being rarer.
        sizes = labels.matrix.column_counts()
        count = int(np.median(np.repeat(sizes, sizes)).clip(2, count))
    splits = training.splits(recipe, rows, count, deal=1)
    enough = min(_ENOUGH_DOCUMENTS, _MOST_MARGINS // len(labels.names))
    splits = [
        Split(train, test[:: -(-len(test) // enough)])
        for train, test in splits[: max(2, round(count * enough / len(rows)))]
    ]
    folds = CrossValidation(training, splits)
    parts = np.repeat(np.arange(len(splits)) % FOLDS, [len(split.test) for split in splits])
    return Trial(folds.run(recipe), parts, labels.matrix.take(folds.rows), labels.names)


def usable_validation(data: Labelled, training: TrainingSet) -> Labelled:
    """Without the documents that training has too, which would make the model overconfident."""
    copies = training.corpus.has_copies_of(data.documents)
    if copies.any():
        count = plural(int(copies.sum()), "validation document")
        logging.getLogger("sortal").warning(f"Left out {count} found in the training data too.")
    if (left := int(np.sum(~copies))) < _FEWEST_TO_VALIDATE:
        raise InputError(
            f"The validation data has {plural(left, 'new document')}, and calibration needs at "
            f"least {_FEWEST_TO_VALIDATE}. Add more, or leave it out."
        )
    return data.take(np.flatnonzero(~copies))


def trial_by_validation(model: Model, data: Labelled, training: TrainingSet) -> Trial:
    truth, names = data.truth_for(model.labels, model.decider.multilabel)
    pieces = model.in_chunks(model.judge, data.documents, training.threads)
    margins, unsure = map(np.concatenate, zip(*pieces, strict=True))
    known = truth.to_mask()[:, : len(model.labels)]
    held_out = HeldOut(margins, unsure, known, data.weights, training.class_weights(known))
    return Trial(held_out, np.arange(truth.height) % FOLDS, truth, names)


def calibrated(trial: Trial, policy: Policy, training: TrainingSet) -> tuple[Decider, Report]:
    """The decider, and its estimate. That decides each part as the other parts alone suggest."""
    held_out, parts, truth, names = trial
    decider = policy.fit(held_out, training.priors, training.multilabel)

    def answer(part: int) -> Answers:
        own, others = held_out.take(parts == part), held_out.take(parts != part)
        unaware = policy.fit(others, training.priors, training.multilabel, insist=False)
        return unaware.answers(unaware.decide(own.margins, own.unsure))

    answers = Answers.join(parallel_map(answer, np.unique(parts).tolist(), training.threads))
    by_part = truth.take(np.argsort(parts, kind="stable"))
    commonest = int(training.labels.matrix.column_counts().argmax())
    return decider, measure(Outcomes(by_part, answers), names, training.multilabel, commonest)
