"""Rules that label texts."""

from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any, NamedTuple

import numpy as np

from sortal.base.arrays import Array
from sortal.corpus.documents import as_documents
from sortal.index.counting import count_terms
from sortal.index.spans import Spans
from sortal.index.terms import Terms, readable
from sortal.rules.conditions import RULES, Condition, holds, quoted, terms_of, written


class Rule(NamedTuple):
    label: str
    condition: Condition
    remark: str = ""


@dataclass(frozen=True)
class RuleBook:
    """With `otherwise`, the first rule that holds gives the one label. Without, every rule that
    holds gives its own."""

    rules: tuple[Rule, ...]
    otherwise: str | None = None
    terms: Terms = field(default_factory=Terms, repr=False)  # how texts are split into words

    def __str__(self) -> str:
        lines = [
            f"{quoted(label)}: {written(condition, RULES)}" + f"  # {remark}" * bool(remark)
            for label, condition, remark in self.rules
        ]
        return "\n".join(
            lines + ([] if self.otherwise is None else [f"otherwise: {quoted(self.otherwise)}"])
        )

    def only(self, label: str) -> "RuleBook":
        rules = tuple(rule for rule in self.rules if rule.label == label)
        return replace(self, rules=rules, otherwise=label if self.otherwise == label else None)

    def predict(self, texts: Any) -> list[str] | list[list[str]]:
        documents = as_documents(texts)
        wanted = list({term for rule in self.rules for term in terms_of(rule.condition)})
        spellings, longest = self._spelled(wanted)
        rules = replace(self.terms, orders=(1, longest))
        counts, vocabulary = count_terms(documents, rules, None)
        postings = counts.transposed()
        numbers = {term: number for number, term in enumerate(readable(vocabulary.spellings))}

        @cache
        def has(term: str) -> Array:
            found = np.zeros(len(documents), bool)
            if (number := numbers.get(spellings[term])) is not None:
                found[postings.columns[postings.starts[number] : postings.ends[number]]] = True
            return found

        labels: list[dict[str, None]] = [{} for _ in range(len(documents))]
        for label, condition, _ in self.rules:
            for row in np.flatnonzero(holds(condition, has)).tolist():
                labels[row][label] = None
        if self.otherwise is None:
            return [list(given) for given in labels]
        return [next(iter(given), self.otherwise) for given in labels]

    def _spelled(self, terms: list[str]) -> tuple[dict[str, str], int]:
        """Each term as the index spells it, but not stemmed again; and the most tokens in any."""
        if self.terms.tokenizer:
            return dict(zip(terms, terms, strict=True)), self.terms.orders[1]
        tokens = Terms(lowercase=self.terms.lowercase).tokens(as_documents(terms))
        lengths = np.diff(tokens.bounds[tokens.parts]).astype(np.int32)
        spellings = map(str.strip, readable(Spans.end_to_end(tokens.text, lengths)))
        return dict(zip(terms, spellings, strict=True)), int(np.diff(tokens.parts).max(initial=1))
