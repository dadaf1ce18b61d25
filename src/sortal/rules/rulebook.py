"""Rules, their exceptions and their thresholds, and what they say of documents."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.base.caching import cached_property
from sortal.base.errors import InputError
from sortal.base.sparse import Rows
from sortal.corpus.documents import as_documents
from sortal.corpus.names import fold
from sortal.decide.outlet import VETO
from sortal.index.terms import Terms
from sortal.rules.conditions import OPERATORS, Condition, Measure, Use, quoted, uses_in, written
from sortal.rules.matcher import Matcher

# Weights that add up to a threshold reach it, however the sum rounds.
SLACK = 1e-4


class Rule(NamedTuple):
    label: str | None  # None: an exception that only stops its rule
    condition: Condition
    remark: str = ""
    weight: float | None = None  # None: it decides outright
    forbids: bool = False
    name: str = ""
    parent: int = -1  # the rule of which this is an exception
    line: int = 0

    @property
    def title(self) -> str:
        return self.name or f"line {self.line}"

    @property
    def conclusion(self) -> str:
        weight = "" if self.weight is None else f" {self.weight:+.12g}"
        return "" if self.label is None else "not " * self.forbids + quoted(self.label) + weight

    def __str__(self) -> str:
        head = "except" * (self.parent >= 0), self.name and f"[{self.name}]", self.conclusion
        return f"{' '.join(filter(None, head))}: {written(self.condition)}"


@dataclass(frozen=True)
class RuleBook:
    """With `otherwise` a document gets one label, and without it any number."""

    rules: tuple[Rule, ...]  # each followed by its exceptions
    otherwise: str | None = None
    terms: Terms = field(default_factory=Terms, repr=False)  # how texts are split into words
    thresholds: Mapping[str, float] = field(default_factory=dict)
    source: str = field(default="", repr=False, compare=False)  # as it was written

    def __str__(self) -> str:
        return self.source.rstrip("\n") or "\n".join(self._lines())

    def _lines(self) -> Iterator[str]:
        terms = self.terms
        yield from ["use case"] * (not terms.lowercase) + ["use shapes"] * terms.mask_numbers
        yield from [f"use stems {terms.stem}"] * bool(terms.stem)
        if terms.stop_words:
            yield " ".join(
                ["use stop_words", *(quoted(w, OPERATORS) for w in sorted(terms.stop_words))]
            )
        yield from (f"threshold {quoted(k)}: {v:.12g}" for k, v in self.thresholds.items())
        for number, rule in enumerate(self.rules):
            indent = "  " * (len(self.path(number)) - 1)
            yield f"{indent}{rule}" + f"  # {rule.remark}" * bool(rule.remark)
        if self.otherwise is not None:
            yield f"otherwise: {quoted(self.otherwise)}"

    def path(self, number: int) -> list[int]:
        """A rule's number, after those of the rules of which it is an exception."""
        return [*self.path(self.rules[number].parent), number] if number >= 0 else []

    def only(self, label: str) -> "RuleBook":
        """The rules that speak of a label, with all their exceptions."""
        roots = [self.path(number)[0] for number in range(len(self.rules))]
        wanted = {root for root, rule in zip(roots, self.rules, strict=True) if rule.label == label}
        kept = {n: new for new, n in enumerate(n for n, r in enumerate(roots) if r in wanted)}
        rules = (self.rules[n]._replace(parent=kept.get(self.rules[n].parent, -1)) for n in kept)
        otherwise = label if self.otherwise == label else None
        thresholds = {name: value for name, value in self.thresholds.items() if name == label}
        return RuleBook(tuple(rules), otherwise, self.terms, thresholds)

    @cached_property
    def labels(self) -> list[str]:
        named = [*(rule.label for rule in self.rules), self.otherwise]
        return sorted({label for label in named if label is not None})

    @cached_property
    def uses(self) -> list[Use]:
        return [use for rule in self.rules for use in uses_in(rule.condition)]

    @cached_property
    def fields(self) -> tuple[str, ...]:
        """Those that the rules name or need."""
        named = {fold(use.field): use.field for use in self.uses if use.field is not None}
        measures = {use.test.name for use in self.uses if isinstance(use.test, Measure)}
        if "text_to_image" in measures:
            named["markup"] = "markup"
        return tuple(named.values())

    def check_thresholds(self) -> None:
        """Weights that are not learned need one."""
        for rule in self.rules:
            if rule.weight is not None and rule.label not in self.thresholds:
                raise InputError(
                    f"Line {rule.line} adds a weight toward {rule.label!r}, which has no threshold."
                    f" Add a line such as: threshold {quoted(str(rule.label))}: 5"
                )

    def matcher(self, fields: tuple[str, ...], unlearned: tuple[str, ...] = ()) -> Matcher:
        conditions = [(rule.condition, rule.parent) for rule in self.rules]
        return Matcher(conditions, self.terms, fields, unlearned)

    @cached_property
    def _effects(self) -> tuple[Array, Array, Array]:
        """Each rule's label or -1, its weight or 0, and its rank or VETO if it decides outright."""
        places = {label: place for place, label in enumerate(self.labels)}
        labels = [-1 if rule.label is None else places[rule.label] for rule in self.rules]
        ranks = [
            VETO if rule.forbids else self.rank(number) * (rule.weight is None)
            for number, rule in enumerate(self.rules)
        ]
        weights = [rule.weight or 0 for rule in self.rules]
        return np.array(labels, int), np.array(weights, float), np.array(ranks, float)

    def rank(self, number: int) -> int:
        return 2 + len(self.rules) - number

    def points(self, hits: Rows) -> Array:
        """[document, label]: the sum of the weights."""
        (labels, weights, _), (rows, rules) = self._effects, hits.coordinates()
        sums = np.zeros((hits.height, len(self.labels)))
        np.add.at(sums, (rows, labels[rules]), weights[rules])
        return sums

    def verdicts(self, hits: Rows, weighted: bool = True) -> Array:
        """[document, label]: VETO, 0, or a rank that is the higher the stronger the claim.

        An earlier rule comes before a later, and any before a sum of weights.
        """
        (labels, _, ranks), (rows, rules) = self._effects, hits.coordinates()
        verdicts = np.zeros((hits.height, len(self.labels)))
        if weighted and self.thresholds:
            excess = self.points(hits) - [self.thresholds.get(k, np.inf) for k in self.labels]
            verdicts = np.where(excess >= -SLACK, 2 - 1 / (1 + excess.clip(0)), 0)
        rows, rules = rows[speaks := labels[rules] >= 0], rules[speaks]
        np.maximum.at(verdicts, (rows, labels[rules]), ranks[rules])
        verdicts[rows[vetoes := ranks[rules] == VETO], labels[rules[vetoes]]] = VETO
        return verdicts

    def assigned(self, hits: Rows, exclusive: bool) -> Array:
        """[document, label], by the rules alone."""
        verdicts = self.verdicts(hits)
        if self.otherwise is not None:
            last = verdicts[:, self.labels.index(self.otherwise)]
            last[(last == 0) & (verdicts.max(axis=1) <= 0)] = 0.5
        given: Array = verdicts > 0
        if exclusive:
            given &= verdicts.argmax(axis=1)[:, None] == np.arange(len(self.labels))
        return given

    def predict(self, texts: Any) -> list[str | None] | list[list[str]]:
        """Each text's label or, without `otherwise`, its labels."""
        self.check_thresholds()
        documents = as_documents(texts)
        known = set(map(fold, documents.fields))
        lacking = tuple(name for name in self.fields if fold(name) not in known)
        documents = documents.with_blanks(lacking)
        hits = self.matcher(documents.fields, lacking).all_hits(documents, None)
        names = np.array(self.labels, object)
        given = [names[row].tolist() for row in self.assigned(hits, self.otherwise is not None)]
        return given if self.otherwise is None else [next(iter(own), None) for own in given]
