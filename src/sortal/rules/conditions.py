"""Conditions on a text's words and phrases: how they are tested, and how they are written."""

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np

from sortal.base.arrays import Array

KEYWORDS = ("and", "or", "not", "otherwise")


@dataclass(frozen=True)
class Not:
    part: "Condition"


@dataclass(frozen=True)
class Joined:
    operator: Literal["and", "or"]
    parts: tuple["Condition", ...]


Condition = str | Not | Joined  # a string is a word or a phrase that must be present


def joined(operator: Literal["and", "or"], parts: list[Condition]) -> Condition:
    return parts[0] if len(parts) == 1 else Joined(operator, tuple(parts))


def terms_of(condition: Condition) -> Iterator[str]:
    if isinstance(condition, str):
        yield condition
    else:
        for part in [condition.part] if isinstance(condition, Not) else condition.parts:
            yield from terms_of(part)


def holds(condition: Condition, has: Callable[[str], Array]) -> Array:
    """For each text, whether the condition holds. `has` says which texts have a term."""
    if isinstance(condition, str):
        return has(condition)
    if isinstance(condition, Not):
        return ~holds(condition.part, has)
    join = np.logical_and if condition.operator == "and" else np.logical_or
    answers: Array = join.reduce([holds(part, has) for part in condition.parts])
    return answers


class Dialect(NamedTuple):
    keyword: Callable[[str], str]
    term: Callable[[str], str]


def quoted(text: str) -> str:
    """A word as it is, and anything else in double quotes with JSON's escapes."""
    bare = re.fullmatch(r"\w+(-\w+)*", text) and text.casefold() not in KEYWORDS
    return text if bare else json.dumps(text, ensure_ascii=not text.isprintable())


def _query_term(term: str) -> str:
    if re.fullmatch(r"\w+", term) and term.casefold() not in (*KEYWORDS, "near", "to"):
        return term
    return '"' + re.sub(r'["\\]', r"\\\g<0>", term) + '"'


RULES, QUERY = Dialect(str.lower, quoted), Dialect(str.upper, _query_term)


def written(condition: Condition, dialect: Dialect, nested: bool = False) -> str:
    """Search engines disagree on precedence, so every nested group has its parentheses."""
    if isinstance(condition, str):
        return dialect.term(condition)
    if isinstance(condition, Not):
        return f"{dialect.keyword('not')} {written(condition.part, dialect, nested=True)}"
    # Some engines take NOT only after a term that is wanted.
    parts = sorted(condition.parts, key=lambda part: isinstance(part, Not))
    text = f" {dialect.keyword(condition.operator)} ".join(written(p, dialect, True) for p in parts)
    return f"({text})" if nested else text
