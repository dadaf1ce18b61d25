"""Training from start to end: choose a recipe, learn from everything, calibrate and estimate."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import InputError, OptionError
from sortal.base.options import byte_size
from sortal.base.sparse import Rows
from sortal.base.threads import parallel_map
from sortal.classifier import tuning
from sortal.classifier.labelled import Labelled
from sortal.classifier.model import Model, Summary
from sortal.classifier.model_file import file_size
from sortal.classifier.out_of_fold import CrossValidation
from sortal.classifier.recipe import Recipe, given_options, method_of, recipe_for
from sortal.classifier.training_set import Split, TrainingSet
from sortal.decide.policy import HeldOut, Policy
from sortal.measures.report import Answers, Report, measure

# More folds learn from more of the data, so their estimate is less gloomy. They are run until
# enough documents are held out.
_MANY_FOLDS, _WORK_FOR_MANY_FOLDS = 10, 12_000_000
_ENOUGH_HELD_OUT, _MOST_MARGINS = 30_000, 30_000_000


def train(options: Mapping[str, Any], data: Labelled, validation: Labelled | None) -> Model:
    training = TrainingSet(data, options)
    Policy.of(options).check(training.multilabel)
    if options["tune"]:
        recipe = tuning.tune(training, options)
    else:
        recipe = recipe_for(method_of(options), given_options(options))
    if options["max_size"] is None:
        return _model(training, recipe, options, validation, last=True)

    limit = byte_size("max_size", options["max_size"])
    model = _model(training, recipe, options, validation)
    whole, size = model.summary.estimate, file_size(model)
    while size.total > limit:
        room = (size.terms if recipe.term_bytes is None else min(size.terms, recipe.term_bytes)) - (
            size.total - limit
        )
        recipe = replace(recipe, term_bytes=room - limit // 200 - 256)
        try:
            model = _model(training, recipe, options, validation)
        except InputError:
            raise OptionError(
                f"max_size leaves no room for terms: the rest is {size.total - size.terms:,} bytes."
            ) from None
        if whole and model.summary.estimate:
            cost = whole.micro_f1 - model.summary.estimate.micro_f1
            model = replace(model, summary=replace(model.summary, size_cost=cost))
        size = file_size(model)
    return model


def _model(
    training: TrainingSet,
    recipe: Recipe,
    options: Mapping[str, Any],
    validation: Labelled | None,
    last: bool = False,
) -> Model:
    labels, policy = training.labels, Policy.of(options)
    splits = _estimate_splits(training, recipe) if options["tune"] and not validation else []
    folds = CrossValidation(training, splits) if splits else None
    held_out = folds.run(recipe) if folds else None
    features, problem = training.prepare(recipe, last=last)
    scorer = recipe.learner.fit(problem)
    if options["max_size"] is not None or (options["method"] == "auto" and options["tune"]):
        scorer = scorer.quantised()
    blend = recipe.learner
    summary = Summary(
        dict(options),
        recipe.settings,
        {"multinomial-nb": blend.other_share, "prior": blend.prior_share},
        len(labels),
        labels.matrix.column_counts().tolist(),
    )
    decider = policy.plain(len(labels.names), training.multilabel)
    index = features.index(training.documents.fields)
    model = Model(index, scorer, decider, labels.names, labels.form, summary)
    if validation:
        truth, names = validation.truth_for(labels.names, training.multilabel)
        pieces = model.in_chunks(model.judge, validation.documents, training.threads)
        margins, unsure = map(np.concatenate, zip(*pieces, strict=True))
        known = truth.to_mask()[:, : len(labels.names)]
        held_out = HeldOut(margins, unsure, known, validation.weights)
        parts = np.arange(truth.height) % tuning.FOLDS
    elif folds and held_out:
        truth, names = labels.matrix.take(folds.rows), labels.names
        parts = np.repeat(np.arange(len(splits)) % tuning.FOLDS, [len(s.test) for s in splits])
    else:
        if options["tune"]:
            _too_few_documents(policy)
        return model
    decider = policy.fit(held_out, training.priors, training.multilabel)
    estimate = _estimate(
        training, replace(policy, precision=None), decider.cut, held_out, parts, truth, names
    )
    return replace(
        model,
        decider=decider,
        summary=replace(summary, estimate=estimate, validated=bool(validation)),
    )


def _estimate_splits(training: TrainingSet, recipe: Recipe) -> Sequence[Split]:
    """Other folds than those that tuning chose on, whose luck would flatter the estimate."""
    rows = np.arange(len(training.documents))
    folds = _MANY_FOLDS if tuning.work(training, recipe) <= _WORK_FOR_MANY_FOLDS else tuning.FOLDS
    splits = training.splits(rows, folds, tuning.ESTIMATE_DEAL)
    if len(splits) < tuning.FOLDS:
        return []
    if len(rows) > _ENOUGH_HELD_OUT:
        share = _MOST_MARGINS // len(training.labels.names) // 2
        wanted = max(2, round(_ENOUGH_HELD_OUT * folds / len(rows)))
        enough = min(share, _ENOUGH_HELD_OUT)
        return [Split(train, test[:: -(-len(test) // enough)]) for train, test in splits[:wanted]]
    return splits


def _estimate(
    training: TrainingSet,
    policy: Policy,
    cut: float | None,
    held_out: HeldOut,
    parts: Array,
    truth: Rows,
    names: list[Any],
) -> Report:
    """Each part is decided by a calibration and thresholds that were fitted on the other parts."""

    def answer(part: int) -> Answers:
        own, others = (held_out.take(rows) for rows in (parts == part, parts != part))
        decider = policy.fit(
            others if len(others.truth) else own, training.priors, training.multilabel
        )
        decider = replace(decider, cut=cut)
        return decider.answers(decider.decide(own.margins, own.unsure))

    answers = Answers.join(parallel_map(answer, np.unique(parts).tolist(), training.threads))
    return measure(
        truth.take(np.argsort(parts, kind="stable")), answers, names, training.multilabel
    )


def _too_few_documents(policy: Policy) -> None:
    lack = f"With fewer than {tuning.FOLDS} different documents"
    if name := policy.needs_held_out():
        raise InputError(f"{lack}, {name} cannot be set. Add documents, or give validation data.")
    logging.getLogger("sortal").warning(
        "%s, nothing is tuned or calibrated, and quality cannot be estimated.", lack
    )
