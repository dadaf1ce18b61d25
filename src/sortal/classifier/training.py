"""Training from start to end: choose a recipe, learn from everything, calibrate and estimate."""

import logging
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from sortal.base.errors import InputError, OptionError
from sortal.base.options import byte_size
from sortal.classifier.estimation import (
    Trial,
    calibrated,
    trial_by_folds,
    trial_by_share,
    trial_by_validation,
    usable_validation,
)
from sortal.classifier.labelled import Labelled
from sortal.classifier.model import Model, Summary
from sortal.classifier.model_file import file_size
from sortal.classifier.recipe import Recipe, given_options, method_of, recipe_for
from sortal.classifier.training_set import FOLDS, TrainingSet
from sortal.classifier.tuning import tune
from sortal.decide.policy import Policy
from sortal.learners.linear import LinearModel
from sortal.learners.neighbours import Neighbours


def train(options: Mapping[str, Any], data: Labelled, validation: Labelled | None) -> Model:
    training = TrainingSet(data, options)
    Policy.of(options).check(training.multilabel)
    validation = validation and usable_validation(validation, training)
    if options["tune"]:
        recipe = tune(training, options)
    else:
        recipe = recipe_for(method_of(options), given_options(options))
    if options["max_size"] is None:
        return _model(training, recipe, options, validation)

    limit = byte_size("max_size", options["max_size"])
    whole = model = _model(training, recipe, options, validation)
    while (size := file_size(model)).total > limit:
        # Aim a little low: the estimate in the header changes size with the model.
        excess = size.total - limit + limit // 200 + 256
        room = min(size.terms, recipe.term_bytes or size.terms) - excess
        if room < 100 + len(model.labels):
            raise OptionError(
                f"max_size leaves no room for terms: the rest is {size.total - size.terms:,} bytes."
            )
        recipe = replace(recipe, term_bytes=room)
        model = _model(training, recipe, options, validation)
        if (before := whole.summary.estimate) and (after := model.summary.estimate):
            summary = replace(model.summary, size_cost=before.micro_f1 - after.micro_f1)
            model = replace(model, summary=summary)
    return model


def _model(
    training: TrainingSet, recipe: Recipe, options: Mapping[str, Any], validation: Labelled | None
) -> Model:
    labels, policy, sized = training.labels, Policy.of(options), options["max_size"] is not None
    trial: Trial | None = None
    if (share := options["ratio_held_out"]) or (options["tune"] and not validation):
        trial = (
            trial_by_share(training, recipe, share) if share else trial_by_folds(training, recipe)
        )
        if not trial:
            _too_few_documents(policy)

    features, problem = training.prepare(recipe, last=not sized)
    index, blend = features.index(training.documents.fields), recipe.learner
    scorer = blend.fit(problem)
    compact = sized or (
        options["method"] == "auto" and options["tune"] and recipe.keeps_plain_terms
    )
    if compact and isinstance(scorer, LinearModel):
        scorer = scorer.quantised()
    summary = Summary(
        options=dict(options),
        settings=recipe.settings,
        blend={"multinomial-nb": blend.other_share, "prior": blend.prior_share},
        documents=len(labels),
        label_counts=labels.matrix.column_counts().tolist(),
        validated=bool(validation),
    )
    decider = policy.plain(len(labels.names), training.multilabel)
    model = Model(index, scorer, decider, labels.names, labels.form, summary)
    if isinstance(scorer, Neighbours):  # so that saving, which sorts the terms, changes no sum
        model = replace(model.in_fixed_order(), ids=training.ids())

    if validation:
        trial = trial_by_validation(model, validation, training)
    if not trial:
        return model
    decider, estimate = calibrated(
        trial, replace(policy, by_rules=blend.main.gives_rules), training
    )
    return replace(model, decider=decider, summary=replace(summary, estimate=estimate))


def _too_few_documents(policy: Policy) -> None:
    lack = f"With fewer than {FOLDS} different documents to hold out"
    if name := policy.needs_held_out():
        raise InputError(f"{lack}, {name} cannot be set. Add documents, or give validation data.")
    logging.getLogger("sortal").warning(
        "%s, nothing is tuned or calibrated, and quality cannot be estimated.", lack
    )
