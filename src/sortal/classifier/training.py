"""Training from start to end: estimate on the folds, then learn from every document."""

import logging
from collections.abc import Mapping
from typing import Any

import numpy as np

from sortal.base.options import thread_option
from sortal.classifier.model import Model, Summary
from sortal.classifier.recipe import Recipe, recipe_for
from sortal.classifier.training_set import FOLDS, Labelled, TrainingSet
from sortal.decide.decider import SURE, UNKNOWN, Decider
from sortal.measures.report import Report, measure


def train(options: Mapping[str, Any], data: Labelled) -> Model:
    training = TrainingSet(data, int(options["seed"]), thread_option(options["threads"]))
    recipe = recipe_for(options)
    decider = Decider(training.multilabel)
    estimate = _estimate(training, recipe, decider) if options["tune"] else None
    index, matrix = training.corpus.finish(recipe.blocks)
    scorer = recipe.learner.fit(training.problem(matrix))
    labels = training.labels
    summary = Summary(
        dict(options),
        recipe.settings,
        len(labels),
        labels.matrix.column_counts().tolist(),
        estimate,
    )
    return Model(index, scorer, decider, labels.names, labels.form, summary)


def _estimate(training: TrainingSet, recipe: Recipe, decider: Decider) -> Report | None:
    if training.folds.max() + 1 < FOLDS:
        logging.getLogger("sortal").warning(
            "With fewer than %d different documents, quality cannot be estimated.", FOLDS
        )
        return None
    margins, known = training.out_of_fold(recipe)
    answers = decider.answers(decider.decide(margins, np.where(known, SURE, UNKNOWN)))
    return measure(training.labels.matrix, answers, training.labels.names, training.multilabel)
