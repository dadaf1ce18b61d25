"""A tree's or RIPPER's clauses, in words."""

import re
from dataclasses import replace
from itertools import compress

import numpy as np

from sortal.base.errors import OptionError
from sortal.base.sparse import DROPPED
from sortal.classifier.model import Model
from sortal.corpus.label_map import renamed
from sortal.corpus.labels import Label
from sortal.index.terms import readable
from sortal.learners.clauses import Clauses
from sortal.rules.conditions import QUERY, RULES, Condition, Not, always, joined, uses_in, written
from sortal.rules.rulebook import Rule, RuleBook


class LearnedRules:
    def __init__(self, model: Model) -> None:
        if not isinstance(model.scorer, Clauses):
            method = model.summary.settings["method"]
            raise OptionError(f"Only tree and ripper learn rules, and this model is {method}.")
        self._model, self._clauses = model, model.scorer
        self._ignored = model.routing.targets == DROPPED
        news = zip(renamed(model.labels, model.routing.label_map), model.labels, strict=True)
        self._names = [old if new is None else new for new, old in news]
        self._spellings = model.index.blocks[0].vocabulary.spellings

    def book(self) -> RuleBook:
        """Rules that decide as the model does."""
        model, clauses = self._model, self._clauses
        names, terms = list(map(str, self._names)), model.index.blocks[0].terms
        if model.form != "single":
            order = np.lexsort((-clauses.counts[:, 0], clauses.labels))
        elif clauses.disjoint:  # the paths before it already take the texts that a path excludes
            order = np.arange(len(clauses.labels))
        else:
            order = np.lexsort((clauses.labels, -clauses.strengths))
        rules, otherwise = [], None
        for clause in order.tolist():
            label, tests = names[clauses.labels[clause]], self._tests(clause, not clauses.disjoint)
            if self._ignored[clauses.labels[clause]]:
                continue
            if tests:
                rules.append(Rule(label, joined("and", tests), self._record(clause)))
            elif model.form == "single":
                otherwise = label
            else:  # a label that is always given
                term = self._words([0])[0]
                rules.append(Rule(label, always(term), self._record(clause)))
        tested = (str(use.test) for rule in rules for use in uses_in(rule.condition))
        masks = terms.mask_numbers and any(re.search(r"[\d#]", term) for term in tested)
        return RuleBook(
            tuple(rules), otherwise, replace(terms, mask_numbers=masks, field_weight=())
        )

    def queries(self) -> dict[Label, str]:
        """A Boolean query for each label that has a clause with tests."""
        found: dict[Label, list[Condition]] = {}
        for clause in np.lexsort((-self._clauses.counts[:, 0], self._clauses.labels)).tolist():
            label = self._clauses.labels[clause]
            if not self._ignored[label] and (tests := self._tests(clause)):
                found.setdefault(self._names[label], []).append(joined("and", tests))
        return {label: written(joined("or", own), QUERY) for label, own in found.items()}

    def described(self, clause: int) -> str:
        """A rule, or a tree's whole path, with its record on the training documents."""
        tests = self._tests(clause)
        rule = written(joined("and", tests), RULES) if tests else "otherwise"
        return f"{rule}  # {self._record(clause)}"

    def _record(self, clause: int) -> str:
        hits, misses = self._clauses.counts[clause].tolist()
        return f"{hits} of {hits + misses} right"

    def _tests(self, clause: int, with_absent: bool = True) -> list[Condition]:
        tests = self._clauses.tests
        entries = slice(tests.starts[clause], tests.ends[clause])
        present = (tests.values[entries] > 0).tolist()
        shown = [each or with_absent for each in present]
        words = self._words(list(compress(tests.columns[entries].tolist(), shown)))
        return [
            w if wanted else Not(w)
            for w, wanted in zip(words, compress(present, shown), strict=True)
        ]

    def _words(self, terms: list[int]) -> list[str]:
        return readable(self._spellings.take(np.array(terms, int)))
