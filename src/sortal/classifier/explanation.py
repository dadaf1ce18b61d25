"""Why a document got its label, as data, as text and as highlighted HTML."""

import dataclasses
import html
from collections import defaultdict
from collections.abc import Callable
from dataclasses import asdict, dataclass
from itertools import pairwise
from typing import Any, NamedTuple

from sortal.base.tabular import for_notebook
from sortal.corpus.labels import Label
from sortal.corpus.names import UNSEEN

TERMS_SHOWN = 8
_OUTRIGHT = 2.0  # the pull with which an overriding rule's words are shown


class Span(NamedTuple):
    """`document[field][start:end]`, or for a plain string `text[start:end]`."""

    start: int
    end: int
    field: str


@dataclass(slots=True)
class Term:
    term: str
    contribution: float  # positive speaks for the label
    _spans_of: Callable[[str], list[Span]] = dataclasses.field(repr=False, compare=False)

    @property
    def spans(self) -> list[Span]:
        return self._spans_of(self.term)


@dataclass(frozen=True)
class Fired:
    """A rule of the user's that held."""

    name: str  # or, without one, its line
    rule: str  # as the rule language writes it
    overrides: bool  # or else it is among the terms, with its weight
    spans: list[Span]


@dataclass(frozen=True)
class Neighbour:
    id: int | str  # as given to `fit`, or else its position there
    similarity: float
    labels: list[Label]
    terms: list[str]  # the weightiest that it shares with the document


@dataclass(frozen=True, repr=False)
class Explanation:
    label: Label
    probability: float
    unsure: str | None
    margin: float  # with just two labels, this label's lead on the other
    bias: float
    embedding: float | None  # what the text's embedding adds, which no word can be named for
    terms: list[Term]  # the largest contribution first, whatever its sign
    document: dict[str, str]
    rule: str | None  # tree, ripper: the path or the rule that gave this label
    neighbours: list[Neighbour]  # knn: the nearest first
    fired: list[Fired]

    @property
    def word_share(self) -> float:
        """The size of the terms' sum, beside that and the size of the embedding's part."""
        words = abs(sum(term.contribution for term in self.terms))
        return words / (words + abs(self.embedding)) if self.embedding else 1.0

    @property
    def shown_fields(self) -> list[str]:
        """Those that a reader sees, and that are not blank."""
        return [name for name, text in self.document.items() if text and name not in UNSEEN]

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
        outright = ((_OUTRIGHT, rule.spans) for rule in self.fired if rule.overrides)
        for pull, spans in (*((term.contribution, term.spans) for term in self.terms), *outright):
            for start, end, field in spans:
                density = pull / len(spans) / max(end - start, 1)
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
        def located(found: Term | Fired) -> dict[str, Any]:
            spans = [span._asdict() for span in found.spans]
            if isinstance(found, Term):
                return {"term": found.term, "contribution": found.contribution, "spans": spans}
            return vars(found) | {"spans": spans}

        listed = {
            "word_share": self.word_share,
            "terms": list(map(located, self.terms)),
            "fired": list(map(located, self.fired)),
            "neighbours": list(map(asdict, self.neighbours)),
        }
        return {k: v for k, v in vars(self).items() if k != "document"} | listed

    def grounds(self) -> list[str]:
        """The rules that fired, the embedding's share, the path or the neighbours, a line each."""
        shares = f"Words are {self.word_share:.0%} of the evidence, and the embedding the rest."
        return (
            [f"Fired, {'outright' if f.overrides else 'by weight'}: {f.rule}" for f in self.fired]
            + [shares] * (self.embedding is not None)
            + [f"Rule: {self.rule}"] * bool(self.rule)
            + [
                f"Like {each.id} ({each.similarity:.2f}; {', '.join(map(str, each.labels))}): "
                + ", ".join(each.terms)
                for each in self.neighbours
            ]
        )

    def __repr__(self) -> str:
        terms = ", ".join(f"{t.term!r} {t.contribution:+.2f}" for t in self.terms[:TERMS_SHOWN])
        more = ", ..." * (len(self.terms) > TERMS_SHOWN)
        meant = "" if self.embedding is None else f"embedding {self.embedding:+.2f}; "
        fired = "".join(f"rule {rule.name}; " for rule in self.fired if rule.overrides)
        return (
            f"<Explanation of {self.label!r} ({self.probability:.1%}): {fired}{meant}{terms}{more}>"
        )

    def _repr_html_(self) -> str:
        unsure = f" &middot; unsure: {self.unsure}" if self.unsure else ""
        heading = f"<b>{html.escape(str(self.label))}</b> {self.probability:.1%}{unsure}"
        texts = [
            (f"<b>{html.escape(field)}</b>: " if len(self.document) > 1 else "")
            + "".join(marked(*piece) for piece in self.highlights(field))
            for field in self.shown_fields
        ]
        largest = max((abs(term.contribution) for term in self.terms), default=0) or 1
        terms = " &emsp;".join(
            marked(f"{term.term} {term.contribution:+.2f}", term.contribution / largest)
            for term in self.terms[:TERMS_SHOWN]
        )
        rest = sum(term.contribution for term in self.terms[TERMS_SHOWN:])
        meant = "" if self.embedding is None else f"embedding {self.embedding:+.2f}, "
        sums = f"other terms {rest:+.2f}, {meant}bias {self.bias:+.2f}, margin {self.margin:+.2f}"
        details = "<br>".join([terms, sums, *map(html.escape, self.grounds())])
        paragraphs = (heading, *texts, f"<small>{details}</small>")
        style = "white-space:pre-wrap;line-height:1.8;margin:.5em 0"
        return for_notebook("".join(f'<p style="{style}">{each}</p>' for each in paragraphs))


def marked(text: str, pull: float) -> str:
    """Blue speaks for the label and orange against, which colour-blind readers tell apart."""
    if abs(pull) < 0.03:
        return html.escape(text)
    colour = f"rgba({'40,130,240' if pull > 0 else '240,120,20'},{0.08 + 0.47 * abs(pull):.2f})"
    style = f"background:{colour};border-radius:3px;padding:.1em 0"
    return f'<span style="{style}">{html.escape(text)}</span>'
