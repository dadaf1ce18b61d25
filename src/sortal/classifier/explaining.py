"""An explanation worked out: exact contributions that, with the bias, add up to the margin."""

from collections import defaultdict
from dataclasses import replace
from itertools import compress

import numpy as np

from sortal.base.arrays import Array
from sortal.base.sparse import Rows
from sortal.classifier.explanation import TERMS_SHOWN, Explanation, Fired, Neighbour, Span, Term
from sortal.classifier.model import Model
from sortal.corpus.documents import Documents
from sortal.corpus.label_map import renamed
from sortal.corpus.labels import Label, number_of
from sortal.decide.decider import REASONS
from sortal.index.occurrences import attribute
from sortal.learners.clauses import Clauses
from sortal.learners.neighbours import Neighbours

_NEIGHBOURS_LISTED = 10


def explain(
    model: Model, original: Documents, label: Label | None, against: int | None = None
) -> Explanation:
    """With the number of a label to hold it `against`, the margin is its lead on that one."""
    decisions, routing = model.decide(original), model.routing
    number = int(decisions.best[0]) if label is None else number_of(label, routing.labels)
    document = model.intake.prepared(original)
    row, scorer = model.index.transform(document).packed(), model.scorer
    own, rival = (_likeliest_part(model, document, each) for each in (number, against))
    lead = np.zeros(len(model.labels)) if own is None else model.lead(own, rival)
    slopes, bias = scorer.slopes(row, lead)
    meant = None
    if model.meaning:
        own_bias = float(model.meaning.scorer.bias @ lead)
        meant, bias = float(model.meant(document)[0] @ lead) - own_bias, bias + own_bias
    rule, neighbours, fired = None, [], _fired(model, original, document)
    if isinstance(scorer, Clauses) and own is not None:
        from sortal.classifier.learned_rules import LearnedRules

        clause = int(scorer.deciding(row)[0, own])
        rule = LearnedRules(model).described(clause) if clause >= 0 else None
    if isinstance(scorer, Neighbours):
        neighbours = _neighbours(model, scorer, document, row)
    terms = _terms(model, document, row, slopes * row.values)
    return Explanation(
        routing.labels[number],
        float(decisions.probabilities[0, number]),
        REASONS[decisions.unsure[0]],
        bias + float((slopes * row.values).sum()) + (meant or 0),
        bias,
        meant,
        [replace(t, spans=fired[t.term].spans) if t.term in fired else t for t in terms],
        dict(zip(original.fields, original.parts(), strict=True)),
        rule,
        neighbours,
        list(fired.values()),
    )


def _likeliest_part(model: Model, document: Documents, label: int | None) -> int | None:
    """The learned label that stands for it. One that only rules give has none."""
    parts = np.flatnonzero(model.routing.targets == label)
    if len(parts) > 1:
        return int(parts[model.judge(document)[0][0, parts].argmax()])
    return int(parts[0]) if len(parts) else None


def _fired(model: Model, original: Documents, document: Documents) -> dict[object, Fired]:
    """By their terms, or their numbers if they have none."""
    intake = model.intake
    if not (intake.book and intake.matcher and document.marks):
        return {}
    numbers = sorted(document.marks.rows.coordinates()[1].tolist())
    found = intake.matcher.spans(intake.stripped(original), numbers)
    return {
        intake.features[number] or number: Fired(
            intake.book.rules[number].title,
            " ".join(str(intake.book.rules[step]) for step in intake.book.path(number)),
            not intake.features[number],
            [Span(start, end, original.fields[field]) for start, end, field in sorted(spans)],
        )
        for number, spans in zip(numbers, found, strict=True)
    }


def _terms(model: Model, document: Documents, row: Rows, amounts: Array) -> list[Term]:
    """An amount for each of the row's entries, gathered into words and phrases."""
    contributions = np.zeros(row.width)
    contributions[row.columns] = amounts
    totals: defaultdict[str, float] = defaultdict(float)
    spans: defaultdict[str, set[Span]] = defaultdict(set)
    for block, first in zip(model.index.blocks, model.index.first_columns, strict=True):
        if block.terms.marks:
            hits = row.columns[
                (row.columns >= first) & (row.columns < first + len(block.vocabulary))
            ]
            names = block.vocabulary.spellings.take(hits - first).strings()
            totals |= zip(names, contributions[hits].tolist(), strict=True)
            continue
        for term, field, start, end, share in attribute(block, document, contributions[first:]):
            totals[term] += share
            spans[term].add(Span(start, end, document.fields[field]))
    terms = [Term(term, total, sorted(spans[term])) for term, total in totals.items() if total]
    return sorted(terms, key=lambda term: -abs(term.contribution))


def _neighbours(
    model: Model, scorer: Neighbours, document: Documents, row: Rows
) -> list[Neighbour]:
    found = scorer.find(row)
    rows, similarities, _ = (array[found.rows >= 0][:_NEIGHBOURS_LISTED] for array in found)
    ballots, overlaps = scorer.labels.take(rows).to_mask(), scorer.overlaps(row, rows)
    names = renamed(model.labels, model.routing.label_map)
    return [
        Neighbour(
            model.ids[place] if model.ids else place,
            similarity,
            [new for new in dict.fromkeys(compress(names, ballot)) if new is not None],
            [term.term for term in _terms(model, document, row, overlap)[:TERMS_SHOWN]],
        )
        for place, similarity, ballot, overlap in zip(
            rows.tolist(), similarities.tolist(), ballots, overlaps.T, strict=True
        )
    ]
