"""Training from start to end: choose a recipe, learn from everything, calibrate and estimate."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from sortal.base.errors import InputError, OptionError, warn
from sortal.base.options import byte_size, thread_option
from sortal.classifier.estimation import (
    Trial,
    calibrated,
    estimated,
    trial_by_folds,
    trial_by_share,
    trial_by_time,
    trial_by_validation,
    usable_validation,
)
from sortal.classifier.intake import Intake
from sortal.classifier.labelled import Labelled
from sortal.classifier.meaning import MeaningRecipe
from sortal.classifier.model import Model, Summary, calibrates
from sortal.classifier.model_file import file_size
from sortal.classifier.policies import check_policy_labels, with_floors
from sortal.classifier.recipe import Recipe, given_options, method_of, recipe_for
from sortal.classifier.roll import MOST_ON_ROLL
from sortal.classifier.search_space import search_space, with_own_min_df, workable
from sortal.classifier.training_set import FOLDS, TrainingSet
from sortal.classifier.tuning import BLENDED, tune
from sortal.decide.policy import Policy
from sortal.index.counted import ALL, CountedCorpus, Features
from sortal.index.encoder import find_encoder
from sortal.learners.blend import Blend
from sortal.learners.learner import MANY_LABELS
from sortal.learners.linear import LinearModel
from sortal.learners.naive_bayes import NaiveBayes
from sortal.learners.neighbours import Neighbours
from sortal.learners.scorer import Scorer
from sortal.reduce.reduction import Reduction

_DESCRIBED_SHARE = 3  # of the embedding, since a name's few words say little
_RECORD_SHARE = 50  # of max_size, one part in so many
_LABELS_TO_TUNE_ON = 160
_TOO_FEW = f"With fewer than {FOLDS} different documents or groups to hold out"


HoldingOut = Callable[[Any, Recipe, Mapping[str, Any]], Trial | None]


def prepared(data: Labelled, intake: Intake, options: Mapping[str, Any]) -> Labelled:
    """As the learner is to see it."""
    data = data.mapped(options["label_map"])
    threads = thread_option(options["threads"])
    return data._replace(documents=intake.prepared(data.documents, threads))


def train(
    options: Mapping[str, Any], intake: Intake, data: Labelled, validation: Labelled | None
) -> Model:
    check_held_out(options, data, validation)
    training = TrainingSet(prepared(data, intake, options), options)
    recipe = chosen_recipe(training, options, meaning_for(options["embed"]))
    return finished(training, recipe, options, intake, validation, own_trial)


def check_held_out(options: Mapping[str, Any], data: Labelled, validation: Labelled | None) -> None:
    if data.times is not None and validation:
        raise OptionError("Give either times or validation data: each says what to estimate on.")
    if not calibrates(options) and (data.times is not None or data.groups is not None):
        raise OptionError("Groups and times say what to hold out, and without tuning nothing is.")
    Policy.of(options).check(data.labels.form != "single")


def finished(
    training: TrainingSet,
    recipe: Recipe,
    options: Mapping[str, Any],
    intake: Intake,
    validation: Labelled | None,
    holding_out: HoldingOut,
) -> Model:
    """The model of a recipe, within its size."""
    validation = validation and usable_validation(prepared(validation, intake, options), training)
    if options["max_size"] is None:
        return _model(training, recipe, options, validation, holding_out)
    if recipe.learner.main.is_sparse(len(training.labels.names)):
        raise OptionError(f"With over {MANY_LABELS:,} labels, make the model smaller by --min-df.")

    limit = byte_size("max_size", options["max_size"])
    whole = model = _model(training, recipe, options, validation, holding_out)
    while (size := file_size(model)).total > limit:
        # Aim a little low: the estimate in the header changes size with the model.
        excess = size.total - limit + limit // 200 + 256
        room = min(size.terms, recipe.term_bytes or size.terms) - excess
        if room < 100 + len(model.labels):
            raise OptionError(
                f"max_size leaves no room for terms: the rest is {size.total - size.terms:,} bytes."
            )
        recipe = replace(recipe, term_bytes=room)
        model = _model(training, recipe, options, validation, holding_out)
        if (before := whole.summary.estimate) and (after := model.summary.estimate):
            summary = replace(model.summary, size_cost=before.micro_f1 - after.micro_f1)
            model = replace(model, summary=summary)
    return model


def train_on_descriptions(options: Mapping[str, Any], data: Labelled) -> Model:
    """A document or two for each label leave nothing to tune or to calibrate on."""
    data = prepared(data, Intake(data.documents.fields, options), options)
    training = TrainingSet(
        data, options, CountedCorpus(data.documents, thread_option(options["threads"]))
    )
    policy = Policy.of(options)
    policy.check(multilabel=False)
    refuse_to_guess(policy)
    recipe = first_recipe(training, options, meaning_for(options["embed"]))
    meaning = recipe.meaning and replace(recipe.meaning, share=_DESCRIBED_SHARE)
    return plain_model(training, replace(recipe, meaning=meaning), options)


def chosen_recipe(
    training: TrainingSet, options: Mapping[str, Any], meaning: MeaningRecipe | None
) -> Recipe:
    if not options["tune"]:
        return first_recipe(training, options, meaning)
    labels = len(training.labels.names)
    some_will_do = not training.multilabel and options["class_weight"] is None
    if labels <= (2 * _LABELS_TO_TUNE_ON if some_will_do else MANY_LABELS):
        return tune(training, options, meaning)
    # A sample of the documents would leave most labels without any.
    recipe = tune(training.of_some_labels(_LABELS_TO_TUNE_ON, options), options, meaning)
    if labels > MANY_LABELS:
        recipe = replace(recipe, learner=Blend(recipe.learner.main))
    return with_own_min_df(recipe, training, options)


def first_recipe(
    training: TrainingSet, options: Mapping[str, Any], meaning: MeaningRecipe | None
) -> Recipe:
    """The one that tuning starts from, or without tuning the only one."""
    settings = given_options(options)
    if options["tune"]:
        settings = workable(search_space(training, options)[0])
    return replace(recipe_for(method_of(options), settings), meaning=meaning)


def recipe_of(model: Model) -> Recipe:
    """The one by which a model was trained in this process."""
    summary = model.summary
    recipe = recipe_for(
        summary.settings["method"],
        given_options(summary.options)
        | {k: v for k, v in summary.settings.items() if k != "method"},
    )
    shares = summary.blend
    blend = replace(
        recipe.learner,
        other=BLENDED,
        other_share=shares["multinomial-nb"],
        prior_share=shares["prior"],
    )
    return replace(recipe, learner=blend, meaning=model.meaning.recipe if model.meaning else None)


def meaning_for(embed: bool | str | None) -> MeaningRecipe | None:
    """Slow: it may ask the Hub, and it reads the whole encoder for its checksum."""
    return MeaningRecipe(find_encoder(embed)) if embed else None


def own_trial(training: TrainingSet, recipe: Recipe, options: Mapping[str, Any]) -> Trial | None:
    """Documents held out of the training data, if the options ask for that and there are enough."""
    if training.times is not None:
        return trial_by_time(training, recipe, options["ratio_held_out"])
    if share := options["ratio_held_out"]:
        return trial_by_share(training, recipe, share)
    return trial_by_folds(training, recipe) if options["tune"] else None


def policy_for(recipe: Recipe, options: Mapping[str, Any]) -> Policy:
    return replace(Policy.of(options), by_rules=recipe.learner.main.gives_rules)


def learned(
    training: TrainingSet, recipe: Recipe, options: Mapping[str, Any], last: bool = False
) -> tuple[Features, Scorer]:
    is_default = options["method"] == "auto" and options["tune"] and recipe.keeps_plain_terms
    if is_default and training.merges_twins(recipe) and not training.is_spread:
        return training.features(recipe), _quantised_by_twins(training, recipe)
    features, problem = training.prepare(recipe, last=last)
    features.check_terms()
    scorer = recipe.learner.fit(problem)
    compact = is_default or options["max_size"] is not None
    return features, scorer.quantised() if compact and isinstance(scorer, LinearModel) else scorer


def _quantised_by_twins(training: TrainingSet, recipe: Recipe) -> LinearModel:
    features, problem = training.prepare_merged(recipe, ALL)
    features.check_terms()
    merged = recipe.learner.fit(problem)
    assert isinstance(merged, LinearModel)
    assert problem.twins is not None
    scales = (1 if merged.scales is None else merged.scales) / np.sqrt(problem.twins)
    return replace(merged, scales=scales).quantised().take(features.columns_of_twins())


def plain_model(
    training: TrainingSet, recipe: Recipe, options: Mapping[str, Any], last: bool = False
) -> Model:
    """Learned from all the documents, but not yet calibrated."""
    labels, blend, proofs, tallies = training.labels, recipe.learner, None, None
    if can_forget(recipe, options):
        proofs = training.receipts(recipe)
    roll = None
    if options["max_size"] is None and training.whole.documents <= MOST_ON_ROLL:
        roll = training.roll(recipe)
    rehearses = options["tune"] and blend.main.learns_more and recipe.keeps_plain_terms
    rehearses = rehearses and options["max_size"] is None
    features, scorer = learned(training, recipe, options, last and not rehearses)
    if proofs is None and isinstance(scorer, LinearModel):  # only forgetting needs every digit
        sums = scorer.statistics.items()
        rounded = {
            k: v.astype(np.float32) if v.ndim > 1 and v.dtype == float else v for k, v in sums
        }
        scorer = replace(scorer, statistics=rounded)
    if rehearses and isinstance(scorer, LinearModel):
        tallies = training.tallies(features, last)
    summary = Summary(
        options={**options, "cluster": None},
        settings=recipe.settings,
        blend={"multinomial-nb": blend.other_share, "prior": blend.prior_share},
        documents=training.whole.documents,
        label_counts=training.whole.label_counts.tolist(),
        weight_unit=training.weight_unit,
    )
    decider = Policy.of(options).plain(len(labels.names), training.multilabel)
    index = features.index(training.documents.fields)
    model = Model(index, scorer, decider, labels.names, labels.form, summary)
    model = replace(
        model, meaning=training.meaning(recipe), tallies=tallies, receipts=proofs, roll=roll
    )
    if isinstance(scorer, Neighbours):  # so that saving, which sorts the terms, changes no sum
        return replace(model.in_fixed_order(), ids=training.ids())
    return model


def can_forget(recipe: Recipe, options: Mapping[str, Any]) -> bool:
    """Whether the model is sums to which each document adds by itself."""
    weighting = recipe.blocks[0].weighting
    return (
        isinstance(recipe.learner.main, NaiveBayes)
        and (weighting.idf, weighting.min_df, recipe.reduction) == ("none", 1, Reduction())
        and weighting.tf != "bm25"
        and options["class_weight"] != "balanced"
        and not any(options[name] for name in ("tune", "max_size", "embed"))
    )


def _model(
    training: TrainingSet,
    recipe: Recipe,
    options: Mapping[str, Any],
    validation: Labelled | None,
    holding_out: HoldingOut,
) -> Model:
    policy = policy_for(recipe, options)
    trial = None if validation else holding_out(training, recipe, options)
    if not trial and not validation and calibrates(options):
        refuse_to_guess(policy)
        warn(f"{_TOO_FEW}, nothing is tuned or calibrated, and quality cannot be estimated.")
    model = plain_model(training, recipe, options, last=options["max_size"] is None)
    if validation:
        trial = trial_by_validation(model, validation, training)
    inherited = options["recipe"] is not None
    check_policy_labels(model, inherited)
    if not trial:
        return with_floors(model, None)
    room = options["max_size"] and byte_size("max_size", options["max_size"]) // _RECORD_SHARE
    model = calibrated(model, trial, policy, training, room)
    model = with_floors(model, model.record, insist=not inherited)
    estimate = estimated(model, trial, policy, training)
    return replace(model, summary=replace(model.summary, estimate=estimate, basis=trial.basis))


def refuse_to_guess(policy: Policy) -> None:
    """Without held-out documents, an option that needs them is an error."""
    if name := policy.needs_held_out():
        raise InputError(
            f"{_TOO_FEW}, {name} cannot be set. Add documents, or give validation data."
        )
