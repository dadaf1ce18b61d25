"""Weights moved as little as will fit new documents, while stand-ins hold the old ones' places."""

import logging
from dataclasses import replace

import numpy as np

from sortal.base.arrays import Array
from sortal.base.sparse import Rows, renumbering
from sortal.classifier.memory import stand_ins
from sortal.classifier.model import Model
from sortal.corpus.documents import Documents
from sortal.index.counting import map_chunks
from sortal.index.evidence import has_evidence
from sortal.learners.learner import Problem
from sortal.learners.linear import LinearModel
from sortal.learners.svm import Svm
from sortal.learners.updating import Update

_STAND_INS_EACH, _FEWEST_STAND_INS, _FOR_NEW_LABELS, _MOST_STAND_INS = 10, 50, 3000, 30_000
_HEAVIEST_STAND_IN = 3
# So few documents are corrections, and are pressed until the model gets them right.
_CORRECTIONS, _MOST_PRESSES = 20, 12


def rehearsed(
    model: Model, learner: Svm, problem: Problem, documents: Documents, tallies: Rows, sizes: Array
) -> Model:
    """The model has room for the new terms and labels. `tallies` and `sizes` are from before."""
    count, fresh, threads = len(documents), sizes == 0, problem.threads
    known = model.summary.documents - count
    wanted = _STAND_INS_EACH * count + (_FOR_NEW_LABELS if fresh.any() else _FEWEST_STAND_INS)
    wanted = min(wanted, max(2 * known, _FEWEST_STAND_INS), _MOST_STAND_INS)
    random = np.random.default_rng([problem.seed, known])
    others, labels = stand_ins(model.index, tallies, sizes, wanted, random)
    pieces = map_chunks(model.index.transform, others, model.index.usable_threads(threads))
    matrix = Rows.stacked([problem.matrix, *pieces])
    weights = np.full(len(others), min(known / max(len(others), 1), _HEAVIEST_STAND_IN))
    # A document without a term could be fitted only by moving all the others.
    evident = has_evidence(problem.matrix, model.index.evidence) | bool(model.meaning)
    own_weights = problem.row_weights * np.where(evident, 1, 1e-12)
    truths = [problem.labels, Rows.of_ones(np.ones(len(others), int), labels, len(sizes))]
    whole = replace(
        problem, labels=Rows.stacked(truths), row_weights=np.append(own_weights, weights)
    )
    margins = total = model.scorer.margins(matrix)
    vectors, unit, shift = np.empty((matrix.height, 0), np.float32), 1.0, 0.0
    if meaning := model.meaning:  # whose margins are brought to the scale of the words' own
        vectors = np.concatenate(
            [meaning.encoder.embed(own, threads) for own in (documents, others)]
        )
        total = margins + meaning.margins(vectors)
        old = np.s_[:, ~fresh]
        unit = max(float(total[old].std() / max(margins[old].std(), 1e-9)), 1)
        shift = total[old].mean() - unit * margins[old].mean()
    start = -learner.sure_margin * unit + shift  # for a label that has no weights yet
    total[:, fresh] = start

    terms = np.flatnonzero(used := matrix.column_counts() > 0)
    whole = replace(whole, matrix=matrix.project(renumbering(used), len(terms)))
    update = Update(
        learner, whole, vectors, count, tallies.take(terms), sizes, count <= _CORRECTIONS
    )
    truth, solutions = problem.labels.to_mask(), []
    for presses in range(_MOST_PRESSES if count <= _CORRECTIONS else 1):
        change, dense = (each.times(unit) for each in update.solve((total - shift) / unit, presses))
        solutions.append((change, dense))
        moved = total[:count] + change.margins(update.problem.matrix.take(slice(count)))
        moved += dense.margins(Rows.of_dense(vectors[:count]))
        right = (model.decider.decide(moved, np.zeros(count, np.int64)).assigned == truth).all(
            axis=1
        )
        if right[evident].all():
            break
    else:  # they contradict each other, and pressing has only done harm
        change, dense = solutions[0]
    if count <= _CORRECTIONS and not (right & evident).all():
        logging.getLogger("sortal").warning(
            "The model still gets some of these wrong: they have no term that it may learn, or "
            "they contradict each other."
        )
    assert isinstance(model.scorer, LinearModel)
    bias = change.bias if change.mirrored else change.bias + start * fresh
    scorer = model.scorer.plus(terms, replace(change, bias=bias))
    if meaning:
        every = np.arange(vectors.shape[1])
        meaning = replace(meaning, scorer=meaning.scorer.plus(every, dense.unmirrored()))
    return replace(model, scorer=scorer, meaning=meaning)
