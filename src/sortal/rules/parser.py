"""The rule language's text to a `RuleBook`."""

import json
from functools import cache
from typing import Any

from lark import Lark, Token, Transformer, UnexpectedInput

from sortal.base.errors import InputError
from sortal.index.terms import Terms
from sortal.rules.conditions import Condition, Not, joined
from sortal.rules.rulebook import Rule, RuleBook

_GRAMMAR = r"""
    book: _END? (rule _END)* [otherwise _END]
    rule: text ":" any
    otherwise: "otherwise" ":" text
    any: all (("or" | "|") all)*
    all: test (("and" | "&") test)*
    ?test: text | "(" any ")" | ("not" | "!") test -> negation
    text: WORD | QUOTED

    WORD: /\w+(-\w+)*/
    QUOTED: /"([^"\\\x00-\x1f]|\\["\\\/bfnrt]|\\u[0-9a-fA-F]{4})*"/
    _END: /((#[^\n]*)?\r?\n[ \t]*)+/
    %ignore /[ \t]+/
"""


class _Builder(Transformer[Token, RuleBook]):
    def text(self, parts: list[Token]) -> str:
        return str(json.loads(parts[0]) if parts[0].type == "QUOTED" else parts[0])

    def negation(self, parts: list[Condition]) -> Condition:
        return Not(parts[0])

    def all(self, parts: list[Condition]) -> Condition:
        return joined("and", parts)

    def any(self, parts: list[Condition]) -> Condition:
        return joined("or", parts)

    def rule(self, parts: list[Any]) -> Rule:
        return Rule(*parts)

    def otherwise(self, parts: list[str]) -> str:
        return parts[0]

    def book(self, parts: list[Any]) -> list[Any]:
        return parts


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start="book", parser="lalr", lexer="basic", transformer=_Builder())


def parse(text: str, terms: Terms | None = None) -> RuleBook:
    """`terms` says how texts are split into words, where a model did so in its own way."""
    try:
        parts: Any = _parser().parse(text + "\n")
    except UnexpectedInput as error:
        raise InputError(
            f"Cannot read the rule in line {error.line}, column {error.column}. "
            'Write it like this: wheat: wheat and not (corn or "soy bean")'
        ) from None
    return RuleBook(tuple(parts[:-1]), parts[-1], terms or Terms())
