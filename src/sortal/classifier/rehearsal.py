"""Weights moved as little as will fit new documents, while stand-ins hold the old ones' places."""

from dataclasses import replace

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import warn
from sortal.base.sparse import Rows, renumbering
from sortal.classifier.memory import stand_ins
from sortal.classifier.model import Model
from sortal.corpus.documents import Documents
from sortal.decide.decider import Decider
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
    count, fresh, meaning = len(documents), sizes == 0, model.meaning
    # A document without a term could be fitted only by moving all the others.
    evident = has_evidence(problem.matrix, model.index.evidence) | bool(meaning)
    problem = replace(problem, row_weights=problem.row_weights * np.where(evident, 1, 1e-12))
    whole, others = _with_stand_ins(model, problem, tallies, sizes)
    margins = total = model.scorer.margins(whole.matrix)
    vectors, unit, shift = np.empty((whole.matrix.height, 0), np.float32), 1.0, 0.0
    if meaning:  # whose margins are brought to the scale of the words' own
        vectors = np.concatenate(
            [meaning.encoder.embed(own, problem.threads) for own in (documents, others)]
        )
        total = margins + meaning.margins(vectors)
        old = np.s_[:, ~fresh]
        unit = max(float(total[old].std() / max(margins[old].std(), 1e-9)), 1)
        shift = total[old].mean() - unit * margins[old].mean()
    start = -learner.sure_margin * unit + shift  # for a label that has no weights yet
    total[:, fresh] = start

    terms = np.flatnonzero(used := whole.matrix.column_counts() > 0)
    whole = replace(whole, matrix=whole.matrix.project(renumbering(used), len(terms)))
    update = Update(
        learner, whole, vectors, count, tallies.take(terms), sizes, count <= _CORRECTIONS
    )
    change, dense = _pressed(update, model.decider, total, unit, shift, evident)
    assert isinstance(model.scorer, LinearModel)
    bias = change.bias if change.mirrored else change.bias + start * fresh
    scorer = model.scorer.plus(terms, replace(change, bias=bias))
    if meaning:
        every = np.arange(vectors.shape[1])
        meaning = replace(meaning, scorer=meaning.scorer.plus(every, dense.unmirrored()))
    return replace(model, scorer=scorer, meaning=meaning)


def _with_stand_ins(
    model: Model, problem: Problem, tallies: Rows, sizes: Array
) -> tuple[Problem, Documents]:
    """The problem with stand-ins after its own rows, and their texts."""
    count, index = problem.matrix.height, model.index
    known = model.summary.documents - count
    wanted = _STAND_INS_EACH * count + (_FEWEST_STAND_INS if sizes.all() else _FOR_NEW_LABELS)
    wanted = min(wanted, max(2 * known, _FEWEST_STAND_INS), _MOST_STAND_INS)
    random = np.random.default_rng([problem.seed, known])
    others, labels = stand_ins(index, tallies, sizes, wanted, random)
    pieces = map_chunks(index.transform, others, index.usable_threads(problem.threads))
    truth = Rows.of_ones(np.ones(len(others), int), labels, len(sizes))
    weights = np.full(len(others), min(known / max(len(others), 1), _HEAVIEST_STAND_IN))
    whole = replace(
        problem,
        matrix=Rows.stacked([problem.matrix, *pieces]),
        labels=Rows.stacked([problem.labels, truth]),
        row_weights=np.append(problem.row_weights, weights),
    )
    return whole, others


def _pressed(
    update: Update, decider: Decider, margins: Array, unit: float, shift: float, evident: Array
) -> tuple[LinearModel, LinearModel]:
    """The changes for the terms and the embedding. The solver sees `(margins - shift) / unit`."""
    count, new = update.new_rows, slice(update.new_rows)
    truth, solutions = update.problem.labels.take(new).to_mask(), []
    for presses in range(_MOST_PRESSES if count <= _CORRECTIONS else 1):
        solved = update.solve((margins - shift) / unit, presses)
        change, dense = (each.times(unit) for each in solved)
        solutions.append((change, dense))
        moved = margins[new] + change.margins(update.problem.matrix.take(new))
        moved += dense.margins(Rows.of_dense(update.vectors[new]))
        right = (decider.decide(moved, np.zeros(count, np.int64)).assigned == truth).all(axis=1)
        if right[evident].all():
            break
    else:  # they contradict each other, and pressing has only done harm
        change, dense = solutions[0]
    if count <= _CORRECTIONS and not (right & evident).all():
        warn(
            "The model still gets some of these wrong: they have no term that it may learn, or "
            "they contradict each other."
        )
    return change, dense
