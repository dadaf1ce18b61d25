"""A candidate from the labels so far, and whether it may be published. This runs apart."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np

from sortal.base import limits
from sortal.base.arrays import Array
from sortal.base.errors import InputError, SortalError
from sortal.base.options import thread_option
from sortal.classifier.classifier import Classifier
from sortal.classifier.labelled import Labelled, labelled
from sortal.classifier.model import Model, calibrates
from sortal.classifier.out_of_fold import each_held_out
from sortal.classifier.picking import doubts_of, pick_by_doubt
from sortal.classifier.training import prepared, recipe_of
from sortal.classifier.training_set import FOLDS, TrainingSet
from sortal.corpus.documents import Documents
from sortal.corpus.labels import Labels
from sortal.decide.decider import Decisions
from sortal.evaluation.findings import Inspector
from sortal.evaluation.promotion import FEWEST_TO_COMPARE, Promotion, compare_models
from sortal.index.counted import CountedCorpus
from sortal.measures.folds import assign_folds, hold_out
from sortal.web.workbench.pool import Labelling, is_alike

QUEUE = 120
_LEARNING_FOLDS, _ENOUGH_TO_CHECK = 3, 300


class Base(NamedTuple):
    """A model that knows other documents, which training afresh would lose."""

    classifier: Classifier
    known: list[Labelling]


@dataclass(frozen=True)
class Job:
    documents: Documents
    labels: list[Labelling]
    groups: list[Any] | None
    open: Array  # the documents that nobody has decided on, or skipped
    multilabel: bool
    rules: str | None
    unlearned: tuple[str, ...]
    served: Classifier | None
    known: list[Labelling]  # what the served model has learned of these documents
    base: Base | None
    lost: int  # the served model's documents that a candidate is without
    threads: int | None

    @property
    def learned(self) -> tuple[str, ...]:
        return tuple(field for field in self.documents.fields if field not in self.unlearned)

    @property
    def labelled_rows(self) -> Array:
        return _rows_of(self.labels)

    def new_to(self, known: list[Labelling], labels: list[Labelling] | None = None) -> Array:
        """The rows that have labels, and not the `known` ones."""
        labels = labels or self.labels
        rows = _rows_of(labels).tolist()
        return np.array([n for n in rows if not is_alike(labels[n], known[n])], int)

    def data(
        self, rows: Array, labels: list[Labelling] | None = None
    ) -> tuple[Documents, list[Any]]:
        own: list[Any] = [(labels or self.labels)[row] or () for row in rows.tolist()]
        return self.documents.take(rows), [list(x) if self.multilabel else x[0] for x in own]

    def groups_of(self, rows: Array) -> list[Any] | None:
        return self.groups and [self.groups[row] for row in rows.tolist()]


def _rows_of(labels: list[Labelling]) -> Array:
    return np.flatnonzero([own is not None for own in labels])


class Candidate(NamedTuple):
    classifier: Classifier | None
    # For every document, by the learned labels. Those `judged` are by a model that never saw them.
    margins: Array
    unsure: Array
    judged: Array
    queue: list[int]
    suspects: list[int]


def taught(job: Job, rows: Array, labels: list[Labelling] | None = None) -> Classifier:
    """A model of these rows. With the served model's `labels` and rules, it is its twin."""
    rules = job.served.rules if labels and job.served else job.rules
    if job.base:
        classifier = _with_rules(job.base.classifier, rules)
        rows = np.intersect1d(rows, job.new_to(job.base.known, labels))
        return classifier.learn(*job.data(rows, labels)) if len(rows) else classifier
    if job.served and not job.served.model.is_rules_alone:
        classifier = job.served.like(rules=rules, rules_as=rules and job.served.rules_as)
    else:
        classifier = Classifier(rules=rules)
    groups = job.groups_of(rows) if calibrates(classifier.get_params()) else None
    classifier.set_params(threads=job.threads)
    classifier.fit(*job.data(rows, labels), groups=groups, unlearned=job.unlearned)
    columns = job.served.model.summary.columns if job.served else {}
    classifier.model_ = replace(
        classifier.model, summary=replace(classifier.model.summary, columns=columns)
    )
    return classifier


def _with_rules(classifier: Classifier, rules: Any) -> Classifier:
    return classifier.alone(classifier.threads).set_policy(rules=rules)


def build(job: Job) -> Candidate:
    threads, count = thread_option(job.threads), len(job.documents)
    classifier = _first_possible(job)
    unlabelled = np.setdiff1d(np.flatnonzero(job.open), job.labelled_rows)
    doubts = np.random.default_rng(0).uniform(0.99, 1, len(unlabelled))
    margins = np.empty((count, len(classifier.model.labels) if classifier else 0))
    unsure, judged, suspects = np.zeros(count, int), np.zeros(count, bool), list[int]()
    if classifier and count:
        model = classifier.model
        if count * len(model.labels) > limits.WORKBENCH_SCORES:
            raise InputError(
                f"Documents times labels pass the workbench's limit of "
                f"{limits.WORKBENCH_SCORES:,}. Give --data a sample."
            )
        seen = model.intake.prepared(model.intake.complete(job.documents), threads)
        margins, unsure = model.judge_all(seen, threads)
        judged[_judge(job, model, margins, unsure)] = True
        decisions = model.routing.decide(margins, unsure, seen.marks and seen.marks.rows)
        doubts = doubts_of(model, decisions)[unlabelled]
        suspects = _suspects(job, model, decisions, np.flatnonzero(judged))
        assert model.id  # worked out here, and not in the server
    pool = job.documents.take(unlabelled)
    picked = (
        pick_by_doubt(np.where(pool.blank(), -1, doubts), pool.visible(), QUEUE, threads)
        if len(pool)
        else []
    )
    return Candidate(
        classifier,
        margins.astype(np.float32),
        unsure,
        judged,
        unlabelled[picked].tolist(),
        suspects,
    )


def _first_possible(job: Job) -> Classifier | None:
    """A learned model; or before there are labels enough, the rules alone or the served model."""
    names = {label for own in job.labels for label in own or ()}
    if len(names) > 1 or job.base:
        return taught(job, job.labelled_rows)
    if job.served and not job.served.model.is_rules_alone:
        return _with_rules(job.served, job.rules)
    if job.rules:
        return Classifier(rules=job.rules).fit_rules(job.learned)
    return None


def _judge(job: Job, model: Model, margins: Array, unsure: Array) -> Array:
    """Put held-out margins in place of those of the documents learned, and give their rows."""
    rows = job.new_to(job.base.known) if job.base else job.labelled_rows
    if model.is_rules_alone:
        return rows
    if len(rows) < FOLDS:
        return rows[:0]
    data = labelled(*job.data(rows), fields=job.documents.fields, groups=job.groups_of(rows))
    if job.base:
        groups = CountedCorpus(data.documents, None, data.groups).groups
        folds = assign_folds(data.labels.matrix, groups, _LEARNING_FOLDS, 0)
        for fold in np.unique(folds):
            held, other = rows[folds == fold], taught(job, rows[folds != fold]).model
            own, unsure[held] = other.judge(
                other.intake.prepared(other.intake.complete(job.documents.take(held)))
            )
            margins[held] = own.min(axis=1, keepdims=True)  # for a label that it never met
            margins[np.ix_(held, [model.labels.index(label) for label in other.labels])] = own
        return rows
    options = model.summary.options
    data = prepared(
        data._replace(documents=model.intake.complete(data.documents)), model.intake, options
    )
    if len(data.labels) != len(rows) or data.labels.names != model.labels:
        return rows[:0]
    training = TrainingSet(data, options | {"threads": job.threads})
    if len(np.unique(training.corpus.groups)) < FOLDS:
        return rows[:0]
    margins[rows], unsure[rows], *_ = each_held_out(training, recipe_of(model))
    return rows


def _suspects(job: Job, model: Model, decisions: Decisions, rows: Array) -> list[int]:
    if len(rows) < FOLDS or model.is_rules_alone:
        return []
    data = labelled(*job.data(rows), fields=job.documents.fields)
    matrix, names = data.labels.numbered_as(model.routing.labels)
    if names != model.routing.labels:
        return []
    data = Labelled(data.documents, Labels(names, matrix, data.labels.form), data.weights, list)
    options = Classifier(tune=False, threads=job.threads).get_params()
    training = TrainingSet(data, options, CountedCorpus(data.documents, None))
    found = Inspector(training, Decisions(*(array[rows] for array in decisions))).wrong_labels()
    return [row for row in (int(rows[each.row]) for each in found) if job.open[row]]


def check(job: Job, candidate: Classifier, validation: tuple[Any, Any] | None) -> Promotion:
    """`compare_models`, on documents that neither side has seen.

    Without validation data, those are held out of a copy of the candidate. If the served model was
    trained on them too, a twin of it that was not takes its place.
    """
    assert job.served
    if validation:
        return compare_models(candidate, job.served, *validation)
    has_twin = not job.lost and not job.served.model.is_rules_alone
    known = job.base.known if job.base else job.known
    rows = job.labelled_rows if has_twin and not job.base else job.new_to(known)
    if len(rows) < (needed := 2 * FEWEST_TO_COMPARE):
        unseen = "" if has_twin and not job.base else " that the served model has not seen"
        raise SortalError(
            f"The check needs {needed} labelled documents{unseen}, and there are {len(rows)}."
        )
    data = labelled(*job.data(rows), fields=job.documents.fields, groups=job.groups_of(rows))
    groups = CountedCorpus(data.documents, None, data.groups).groups
    share = float(np.clip(_ENOUGH_TO_CHECK / len(rows), 0.2, 0.52))
    held = hold_out(data.labels.matrix, groups, share, [0])
    test, old = rows[held], job.served
    new = (
        candidate
        if candidate.model.is_rules_alone
        else taught(job, np.setdiff1d(job.labelled_rows, test))
    )
    if has_twin:
        twin_job = replace(job, multilabel=old.model.decider.multilabel)
        old = taught(twin_job, np.setdiff1d(_rows_of(job.known), test), job.known)
    documents, labels = job.data(test)
    lacking = (
        f for f in dict.fromkeys(new.model.fields + old.model.fields) if f not in documents.fields
    )
    found = compare_models(
        new,
        old,
        documents.with_blanks(tuple(lacking)),
        labels,
        ids=test.tolist(),
        groups=groups[held],
    )
    return replace(
        found,
        old=found.old | {"model_id": job.served.model_id},
        new=found.new | {"model_id": candidate.model_id},
    )
