"""Why a document got its label: exact contributions that, with the bias, add up to the margin."""

import html
from collections import defaultdict
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from sortal.classifier.model import Model
from sortal.corpus.documents import Documents
from sortal.corpus.labels import Label
from sortal.decide.decider import REASONS
from sortal.index.occurrences import attribute

_TERMS_SHOWN = 8


class Span(NamedTuple):
    """`document[field][start:end]`, or for a plain string `text[start:end]`."""

    start: int
    end: int
    field: str


@dataclass(frozen=True)
class Term:
    term: str
    contribution: float  # positive speaks for the label
    spans: list[Span]


@dataclass(frozen=True, repr=False)
class Explanation:
    label: Label
    probability: float
    unsure: str | None
    margin: float  # with just two labels, this label's lead on the other
    bias: float
    terms: list[Term]  # the largest contribution first, whatever its sign
    document: dict[str, str]

    def highlights(self, field: str) -> list[tuple[str, float]]:
        """A field's text in pieces, each with the pull of the terms on it, from -1 to 1."""
        pulls = self._pulls()
        strongest = max(max(map(abs, own.values()), default=0) for own in pulls.values()) or 1
        text, pieces, position = self.document[field], [], 0
        for (start, end), pull in pulls[field].items():
            pieces += [(text[position:start], 0.0), (text[start:end], pull / strongest)]
            position = end
        return [piece for piece in (*pieces, (text[position:], 0.0)) if piece[0]]

    def _pulls(self) -> dict[str, dict[tuple[int, int], float]]:
        """For each field, the stretches between the edges of spans, and what falls on each."""
        changes: dict[str, defaultdict[int, float]] = {f: defaultdict(float) for f in self.document}
        for term in self.terms:
            for start, end, field in term.spans:
                density = term.contribution / len(term.spans) / max(end - start, 1)
                changes[field][start] += density
                changes[field][end] -= density
        pulls: dict[str, dict[tuple[int, int], float]] = {field: {} for field in self.document}
        for field, change in changes.items():
            density = 0.0
            for start, end in pairwise(sorted(change)):
                density += change[start]
                if not self.document[field][start:end].isspace():
                    pulls[field][start, end] = density * (end - start)
        return pulls

    def to_dict(self) -> dict[str, Any]:
        terms = [asdict(term) | {"spans": [s._asdict() for s in term.spans]} for term in self.terms]
        return {k: v for k, v in vars(self).items() if k != "document"} | {"terms": terms}

    def __repr__(self) -> str:
        terms = ", ".join(f"{t.term!r} {t.contribution:+.2f}" for t in self.terms[:_TERMS_SHOWN])
        more = ", ..." * (len(self.terms) > _TERMS_SHOWN)
        return f"<Explanation of {self.label!r} ({self.probability:.1%}): {terms}{more}>"

    def _repr_html_(self) -> str:
        unsure = f" &middot; unsure: {self.unsure}" if self.unsure else ""
        heading = f"<b>{html.escape(str(self.label))}</b> {self.probability:.1%}{unsure}"
        texts = [
            (f"<b>{html.escape(field)}</b>: " if len(self.document) > 1 else "")
            + "".join(_marked(*piece) for piece in self.highlights(field))
            for field in self.document
        ]
        largest = max((abs(term.contribution) for term in self.terms), default=0) or 1
        terms = " &emsp;".join(
            _marked(f"{term.term} {term.contribution:+.2f}", term.contribution / largest)
            for term in self.terms[:_TERMS_SHOWN]
        )
        rest = sum(term.contribution for term in self.terms[_TERMS_SHOWN:])
        sums = f"other terms {rest:+.2f}, bias {self.bias:+.2f}, margin {self.margin:+.2f}"
        paragraphs = (heading, *texts, f"<small>{terms}<br>{sums}</small>")
        style = "white-space:pre-wrap;line-height:1.8;margin:.5em 0"
        # The classes keep a notebook from reading a text's dollar signs as mathematics.
        body = "".join(f'<p style="{style}">{paragraph}</p>' for paragraph in paragraphs)
        return f'<div class="tex2jax_ignore mathjax_ignore">{body}</div>'


def _marked(text: str, pull: float) -> str:
    """Blue speaks for the label and orange against, which colour-blind readers tell apart."""
    if abs(pull) < 0.03:
        return html.escape(text)
    colour = f"rgba({'40,130,240' if pull > 0 else '240,120,20'},{0.08 + 0.47 * abs(pull):.2f})"
    style = f"background:{colour};border-radius:3px;padding:.1em 0"
    return f'<span style="{style}">{html.escape(text)}</span>'


def explain(model: Model, document: Documents, label: Label | None) -> Explanation:
    decisions = model.decide(document)
    number = int(decisions.best[0]) if label is None else model.number_of(label)
    matrix, scorer = model.index.transform(document), model.scorer
    columns, values = matrix.columns[: matrix.ends[0]], matrix.values[: matrix.ends[0]]
    lead = model.lead(number)
    contributions = np.zeros(matrix.width)
    contributions[columns] = values * (scorer.term_weights(columns) * lead).sum(axis=1)

    totals: defaultdict[str, float] = defaultdict(float)
    spans: defaultdict[str, set[Span]] = defaultdict(set)
    for block, first in zip(model.index.blocks, model.index.first_columns, strict=True):
        for term, field, start, end, share in attribute(block, document, contributions[first:]):
            totals[term] += share
            spans[term].add(Span(start, end, document.fields[field]))
    terms = [Term(term, total, sorted(spans[term])) for term, total in totals.items()]
    bias = float((scorer.bias * lead).sum())
    return Explanation(
        model.labels[number],
        float(decisions.probabilities[0, number]),
        REASONS[decisions.unsure[0]],
        bias + float(contributions[columns].sum()),
        bias,
        sorted(terms, key=lambda term: -abs(term.contribution)),
        dict(zip(document.fields, document.parts(), strict=True)),
    )
