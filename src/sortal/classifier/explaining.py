"""An explanation worked out: exact contributions that, with the bias, add up to the margin."""

from collections import defaultdict
from collections.abc import Callable
from functools import partial
from itertools import compress, count, repeat

import numpy as np

from sortal.base.arrays import Array
from sortal.base.caching import cached_property
from sortal.base.sparse import Rows
from sortal.classifier.explanation import TERMS_SHOWN, Explanation, Fired, Neighbour, Span, Term
from sortal.classifier.model import Model
from sortal.corpus.documents import Documents
from sortal.corpus.label_map import renamed
from sortal.corpus.labels import Label, number_of
from sortal.decide.decider import REASONS
from sortal.index.occurrences import Occurrences, attribute
from sortal.learners.clauses import Clauses
from sortal.learners.neighbours import Neighbours

_NEIGHBOURS_LISTED = 10
_span = partial(tuple.__new__, Span)  # without a Python call for each of a long text's many


def explain(
    model: Model, original: Documents, label: Label | None, against: int | None = None
) -> Explanation:
    """With the number of a label to hold it `against`, the margin is its lead on that one."""
    document, routing = model.intake.prepared(original), model.routing
    row, scorer = model.index.transform(document).packed(), model.scorer
    decisions = routing.decide(*model.judge(document, row), document.marks and document.marks.rows)
    number = int(decisions.best[0]) if label is None else number_of(label, routing.labels)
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
    amounts = slopes * row.values
    return Explanation(
        routing.labels[number],
        float(decisions.probabilities[0, number]),
        REASONS[decisions.unsure[0]],
        bias + float(amounts.sum()) + (meant or 0),
        bias,
        meant,
        _terms(model, document, row, amounts, fired),
        dict(zip(original.fields, original.parts(), strict=True)),
        rule,
        neighbours,
        list(fired.values()),
    )


def _likeliest_part(model: Model, document: Documents, label: int | None) -> int | None:
    """The learned label that stands for it. One that only rules give has none."""
    if label is None:
        return None
    parts = (model.routing.targets == label).nonzero()[0]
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


def _terms(
    model: Model, document: Documents, row: Rows, amounts: Array, fired: dict[object, Fired]
) -> list[Term]:
    """An amount for each of the row's entries, gathered into words and phrases."""
    found, of_rules = [], []
    for block, first in zip(model.index.blocks, model.index.first_columns, strict=True):
        own = (row.columns >= first) & (row.columns < first + len(block.vocabulary))
        columns = row.columns[own] - first
        if block.terms.marks:
            names = block.vocabulary.spellings.take(columns).strings()
            spans = {name: fired[name].spans for name in names if name in fired}
            of_rules = _ranked(names, amounts[own], defaultdict(list, spans).__getitem__)
        else:
            found.append(attribute(block, document, columns, amounts[own]))
    words = _Words(found, document.fields).terms() if found else []
    return sorted(words + of_rules, key=lambda t: -abs(t.contribution)) if of_rules else words


def _ranked(names: list[str], amounts: Array, spans_of: Callable[[str], list[Span]]) -> list[Term]:
    order = (-abs(amounts)).argsort(kind="stable")[: np.count_nonzero(amounts)]
    ranked = map(names.__getitem__, order.tolist())
    return list(map(Term, ranked, amounts[order].tolist(), repeat(spans_of)))


class _Words:
    """Occurrences, by name. A long text has many spans, so they wait until one is asked for."""

    def __init__(self, found: list[Occurrences], fields: tuple[str, ...]) -> None:
        self._found, self._fields = found, fields
        self._numbers = numbers = defaultdict[str, int](count().__next__)
        same = (np.fromiter(map(numbers.__getitem__, own.names), int)[own.terms] for own in found)
        self._terms = np.concatenate(list(same))
        numbers.default_factory = None

    def terms(self) -> list[Term]:
        shares = np.concatenate([own.contributions for own in self._found])
        totals = np.bincount(self._terms, shares, len(self._numbers))
        return _ranked(list(self._numbers), totals, self.spans_of)

    def spans_of(self, name: str) -> list[Span]:
        """The distinct ones, in order."""
        (spans, bounds), number = self._listed, self._numbers[name]
        return spans[bounds[number] : bounds[number + 1]]

    @cached_property
    def _listed(self) -> tuple[list[Span], list[int]]:
        places = np.hstack([(own.fields, own.ends, own.starts) for own in self._found])
        keys = np.vstack([places, self._terms])
        keys = keys[:, np.lexsort(keys)]
        keys = keys[:, np.diff(keys, prepend=-1).any(axis=0)]
        named = map(self._fields.__getitem__, keys[0].tolist())
        spans = list(map(_span, zip(keys[2].tolist(), keys[1].tolist(), named, strict=True)))
        return spans, np.searchsorted(keys[3], np.arange(len(self._numbers) + 1)).tolist()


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
            [term.term for term in _terms(model, document, row, overlap, {})[:TERMS_SHOWN]],
        )
        for place, similarity, ballot, overlap in zip(
            rows.tolist(), similarities.tolist(), ballots, overlaps.T, strict=True
        )
    ]
