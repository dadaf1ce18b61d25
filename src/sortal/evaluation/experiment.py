"""Training from start to end on each split, and testing on the rest. Text is tokenized once."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache, lru_cache
from statistics import median
from time import perf_counter
from typing import Any, NamedTuple

import numpy as np

from sortal.base import progress
from sortal.base.arrays import Array
from sortal.base.errors import InputError, OptionError
from sortal.base.options import thread_option
from sortal.base.sparse import Rows
from sortal.base.threads import parallel_map
from sortal.classifier.assessment import Answered
from sortal.classifier.labelled import Labelled, labelled
from sortal.classifier.model import Model, calibrates
from sortal.classifier.recipe import Recipe
from sortal.classifier.training import (
    chosen_recipe,
    first_recipe,
    learned,
    meaning_for,
    own_trial,
    plain_model,
    policy_for,
    refuse_to_guess,
)
from sortal.classifier.training_set import Split, TrainingSet, Whole
from sortal.corpus.documents import concatenated
from sortal.decide.decider import SURE, UNKNOWN, Decider, Decisions
from sortal.decide.policy import Policy
from sortal.evaluation.contenders import Options, as_learned
from sortal.evaluation.evaluate import seen_before
from sortal.evaluation.evaluation import Evaluation, Subjects
from sortal.evaluation.protocol import Protocol
from sortal.index.counted import CountedCorpus, CountedPart
from sortal.index.evidence import has_evidence
from sortal.measures.folds import growing_order
from sortal.measures.outcomes import Answers, Outcomes
from sortal.measures.report import Report, measure
from sortal.measures.significance import Gap


class Run(NamedTuple):
    """One method's results on every split."""

    options: Options
    recipes: list[Recipe]
    scores: Array  # each split's micro-F1
    spread: float
    reports: list[Report]  # each round's splits together
    outcomes: Outcomes  # of the first round
    documents: int  # learned from, in the mean
    seconds: float  # for the median split

    @property
    def score(self) -> float:
        """Of all the splits together, since they may differ in size."""
        return float(np.mean([report.micro_f1 for report in self.reports]))

    def figures(self) -> dict[str, Any]:
        return {
            "micro_f1": self.score,
            "spread": self.spread,
            "macro_f1": float(np.mean([report.macro_f1 for report in self.reports])),
            "seconds": self.seconds,
        }


class Experiment:
    def __init__(self, data: Labelled, test: Any, protocol: Protocol, options: Options) -> None:
        """Of the `options`, only those of the intake, the seed and the threads apply to it all."""
        data = as_learned(data, options)
        Whole.of(data).check(data.labels)
        self.protocol, self.multilabel = protocol, data.labels.form != "single"
        self._data, self._seed = data, int(options["seed"])
        self._threads = thread_option(options["threads"])
        self._truth, self._names = data.labels.matrix, data.labels.names
        documents, ties, self._ids, self._seen = data.documents, data.groups, data.ids, None
        if test is not None:
            if not isinstance(test, tuple | list) or len(test) not in (2, 3):
                raise InputError("test must be (texts, labels) or (texts, labels, ids).")
            if ties is not None:
                raise OptionError("Give either groups or test data, which is a split already.")
            other = labelled(test[0], test[1], fields=documents.fields, ids=(*test, None)[2])
            other = as_learned(other, options)
            truth, self._names = other.truth_for(self._names, self.multilabel)
            self._truth = Rows.stacked([self._truth, truth])
            self._seen = seen_before(documents, other.documents, self._threads)
            self._ids = lambda: data.ids() + other.ids()
            documents = concatenated(documents, other.documents)
        self._corpus = CountedCorpus(documents, self._threads, ties)
        self._rounds = protocol.rounds(data.labels.matrix, self._corpus.groups, self._seed)
        self.splits = [split for own in self._rounds for split in own]
        self._trained, self._tested = np.array([list(map(len, s)) for s in self.splits]).T
        self._commonest = int(data.labels.matrix.column_counts().argmax())
        self._meaning_for = cache(meaning_for)

    def __str__(self) -> str:
        protocol, (train, test) = self.protocol, self.splits[0]
        if protocol.has_test:
            return f"Trained on {len(train):,} documents and tested on {len(test):,} others"
        how = (
            f"{self._tested.mean() / len(self._data.weights):.0%} held out"
            if protocol.holdout
            else ""
        )
        how = how or f"{len(self._rounds[0])}-fold cross-validation"
        repeats = f", repeated {protocol.repeats} times" * (protocol.repeats > 1)
        return f"{how} on {len(train) + len(test):,} documents{repeats}"

    def legend(self) -> str:
        if len(self.splits) == 1:
            return "Spread is the standard error. Seconds are for training and testing."
        return "Spread is the standard deviation between splits. Seconds are for one split."

    def to_dict(self, baseline: float) -> dict[str, Any]:
        return {
            "documents": len(self._data.documents),
            "multilabel": self.multilabel,
            "splits": len(self.splits),
            "baseline": baseline,
            "overlap": None if self._seen is None else int(self._seen.sum()),
        }

    def sizes(self, share: float) -> Array:
        """How many documents each split learns from, at that share of its training side."""
        sizes: Array = np.rint(share * self._trained).clip(2, self._trained).astype(int)
        return sizes

    def run(self, options: Options, advance: progress.Advance, share: float = 1) -> Run:
        """Each split learns from that `share` of its training documents."""
        Policy.of(options).check(self.multilabel)
        splits = list(map(self._part, self.splits, self.sizes(share)))
        # On all cores, and outside the time of any split.
        meaning = self._meaning_for(options["embed"])
        first = first_recipe(self._training(splits[0].train, options), options, meaning)
        self._corpus.counts(first.blocks)
        if meaning:
            self._corpus.vectors(meaning.encoder)

        def attempt(split: Split) -> tuple[Recipe, Answers, float]:
            started, training = perf_counter(), self._training(split.train, options)
            recipe = chosen_recipe(training, options, meaning)
            # With one label each, calibration changes no answer.
            decider = self._decider(training, recipe, options, calibrate=self.multilabel)
            answers = decider.answers(self._decide(training, recipe, options, decider, split.test))
            advance(1)
            return recipe, answers, perf_counter() - started

        recipes, answers, times = zip(*parallel_map(attempt, splits, self._threads), strict=True)
        each = len(self._rounds[0])
        rounds = [
            self._outcomes(splits[at : at + each], answers[at : at + each])
            for at in range(0, len(splits), each)
        ]
        scores = [self._outcomes([s], [a]).micro_f1() for s, a in zip(splits, answers, strict=True)]
        reports = [
            measure(outcomes, self._names, self.multilabel, self._commonest) for outcomes in rounds
        ]
        variance = (
            np.cov(scores, aweights=self._tested) if len(splits) > 1 else reports[0].micro_variance
        )
        size, spread = round(self.sizes(share).mean()), float(variance**0.5)
        return Run(
            options,
            list(recipes),
            np.array(scores),
            spread,
            reports,
            rounds[0],
            size,
            median(times),
        )

    def gap(self, one: Run, other: Run) -> Gap:
        size = one.score - other.score
        if len(self.splits) > 1:
            return Gap.by_splits(size, one.scores - other.scores, self._trained, self._tested)
        pulls = one.outcomes.influences() - other.outcomes.influences()
        return Gap.by_documents(size, pulls, self._corpus.groups[self.splits[0].test])

    def evaluation(self, run: Run) -> Evaluation:
        """The first round of a run on all the documents, learned again and now calibrated."""
        splits, options = self._rounds[0], run.options
        rows = np.concatenate([split.test for split in splits])
        owners = np.repeat(np.arange(len(splits)), [len(split.test) for split in splits])

        def attempt(number: int) -> tuple[Decider, Answered]:
            (train, test), recipe = splits[number], run.recipes[number]
            training = self._training(train, options)
            decider = self._decider(training, recipe, options, calibrate=True)
            decisions = self._decide(training, recipe, options, decider, test)
            advance(1)
            return decider, Answered.of(decider, decisions, len(rows))

        with progress.step("Calibrating", len(splits)) as advance:
            pieces = parallel_map(attempt, range(len(splits)), self._threads)
        deciders, results = zip(*pieces, strict=True)

        @lru_cache(maxsize=1)
        def model(number: int) -> Model:
            training = self._training(splits[number].train, options)
            whole = plain_model(training, run.recipes[number], options)
            return replace(whole, decider=deciders[number])

        subjects = Subjects(
            self._corpus.documents.take(rows),
            lambda: np.array(self._ids(), object)[rows].tolist(),
            lambda row: model(int(owners[row])),
            self._commonest,
            calibrates(options),
            self._seen,
        )
        truth, answered = self._truth.take(rows), Answered.join(results)
        return Evaluation.of(truth, answered, self._names, self.multilabel, subjects)

    def _part(self, split: Split, size: int) -> Split:
        if size == len(rows := split.train):
            return split
        order = growing_order(self._truth.take(rows), [self._seed])
        return Split(np.sort(rows[order[:size]]), split.test)

    def _training(self, rows: Array, options: Options) -> TrainingSet:
        """Every label keeps its number, even if these rows lack it."""
        data, corpus = self._data, CountedPart(self._corpus, rows)
        labels = replace(data.labels, matrix=data.labels.matrix.take(rows))
        part = Labelled(corpus.documents, labels, data.weights[rows], lambda: data.take(rows).ids())
        return TrainingSet(part, options, corpus)

    def _decider(
        self, training: TrainingSet, recipe: Recipe, options: Options, calibrate: bool
    ) -> Decider:
        policy = policy_for(recipe, options)
        if calibrate and (trial := own_trial(training, recipe, options)):
            return policy.fit(trial.held_out, training.priors, self.multilabel, insist=False)
        if calibrate:
            refuse_to_guess(policy)
        return policy.plain(len(training.labels.names), self.multilabel)

    def _decide(
        self, training: TrainingSet, recipe: Recipe, options: Options, decider: Decider, rows: Array
    ) -> Decisions:
        features, scorer = learned(training, recipe, options)
        matrix = replace(features, counts=self._corpus.counts(recipe.blocks)).matrix(rows)
        evident = has_evidence(matrix, features.by_column(self._corpus.evidence(recipe.blocks)))
        margins = matrix.map_slices(lambda own: scorer.margins(matrix.take(own)), self._threads)
        total = np.concatenate(margins)
        if meaning := training.meaning(recipe):
            total += meaning.margins(self._corpus.vectors(meaning.encoder)[rows])
        return decider.decide(total, np.where(evident | bool(meaning), SURE, UNKNOWN))

    def _outcomes(self, splits: Sequence[Split], answers: Sequence[Answers]) -> Outcomes:
        rows = np.concatenate([split.test for split in splits])
        return Outcomes(self._truth.take(rows), Answers.join(answers))
