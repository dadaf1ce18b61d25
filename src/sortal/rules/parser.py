"""The rule language's text to a `RuleBook`."""

import json
import re
from dataclasses import replace
from functools import cache, lru_cache
from typing import Any, NamedTuple, cast

from lark import Lark, Token, Transformer, UnexpectedCharacters, UnexpectedInput

from sortal.base import limits
from sortal.base.errors import InputError, SortalError
from sortal.base.patterns import compiled_pattern
from sortal.corpus.names import fold
from sortal.index.language import stemmer_name
from sortal.index.terms import Terms, Tokenizer
from sortal.rules.conditions import Condition, InField, Measure, Not, Pattern, joined
from sortal.rules.measures import MEASURES
from sortal.rules.rulebook import Rule, RuleBook

# Any character beyond ASCII may be part of a word, but spaces and the quotes that editors put in.
_LETTER = r"[^\s\x00-\x2f:-@\[-^`{-\x7f“”„‘’«»]"
CONTINUES = r"""(?:[&|)]|(?i:and|or)[\s("\/])"""  # how a line opens that goes on with the one above
_GRAMMAR = rf"""
    book: _END? (statement _END)*
    ?statement: [NAME] conclusion _COLON any -> rule
        | EXCEPT [NAME] [conclusion] _COLON any -> exception
        | OTHERWISE _COLON text -> otherwise
        | THRESHOLD text _COLON NUMBER -> threshold
        | USE text text* -> use
    conclusion: text [WEIGHT] | NOT text -> veto
    any: all (_OR all)*
    all: test (_AND test)*
    ?test: text -> phrase
        | PATTERN -> pattern
        | WORD COMPARISON NUMBER -> measure
        | text _COLON test -> in_field
        | NOT test -> negation
        | _OPEN any _CLOSE
    text: WORD | QUOTED

    _WHOLE: /(?!{_LETTER}|-{_LETTER})/
    EXCEPT.2: "except"i _WHOLE
    OTHERWISE.2: "otherwise"i _WHOLE
    THRESHOLD.2: "threshold"i _WHOLE
    USE.2: "use"i _WHOLE
    _AND: "and"i _WHOLE | "&"
    _OR: "or"i _WHOLE | "|"
    NOT: "not"i _WHOLE | "!"
    WORD: /(?!(?i:and|or|not)(?!{_LETTER}|-{_LETTER})){_LETTER}+((-|'|’){_LETTER}+)*/
    QUOTED: /"([^"\\\x00-\x1f]|\\["\\\/bfnrt]|\\u[0-9a-fA-F]{{4}})*"/
    PATTERN: /\/([^\/\\\n]|\\.)+\/[ims]*/
    NAME: /\[\w+\]/
    WEIGHT: /[+-](\d+\.?\d*|\.\d+)/
    NUMBER: /(\d+\.?\d*|\.\d+)(e[+-]?\d+)?/
    COMPARISON: /[<>]=?|=/
    _COLON: ":"
    _OPEN: "("
    _CLOSE: ")"
    _END: /((#[^\n]*)?\n[^\S\n]*)+/
    CONTINUED.3: /((#[^\n]*)?\n[^\S\n]*)++(?={CONTINUES})/
    %ignore CONTINUED
    %ignore /[^\S\n]+/
"""
_EXPECTED = {
    "WORD": "a word",
    "QUOTED": "text in double quotes",
    "PATTERN": "a /regular expression/",
    "NOT": '"not"',
    "_OPEN": '"("',
    "_AND": '"and"',
    "_OR": '"or"',
    "_CLOSE": '")"',
    "WEIGHT": "a weight such as +1.5",
    "NUMBER": "a number",
    "_COLON": '":"',
    "_END": "the end of the line",
}


class _Nested(NamedTuple):
    condition: Condition
    depth: int = 0


class _Statement(NamedTuple):
    kind: str
    start: Token
    parts: Any


def _fault(place: Any, message: str) -> InputError:
    return InputError(f"Line {place.line}, column {place.column}: {message}")


class _Builder(Transformer[Token, list[_Statement]]):
    def text(self, parts: list[Token]) -> Token:
        return (
            parts[0].update(value=json.loads(parts[0])) if parts[0].type == "QUOTED" else parts[0]
        )

    def phrase(self, parts: list[Token]) -> _Nested:
        return _Nested(str(parts[0]))

    def pattern(self, parts: list[Token]) -> _Nested:
        source, _, flags = parts[0][1:].rpartition("/")
        try:
            compiled_pattern((pattern := Pattern(source, flags)).expression)
        except InputError as error:
            raise _fault(parts[0], str(error)) from None
        return _Nested(pattern)

    def measure(self, parts: list[Token]) -> _Nested:
        if parts[0].lower() not in MEASURES:
            raise _fault(parts[0], f"expected one of the measures {', '.join(MEASURES)}.")
        return _Nested(Measure(parts[0].lower(), str(parts[1]), _number(parts[2])))

    def in_field(self, parts: list[Any]) -> _Nested:
        return _Nested(InField(str(parts[0]), parts[1].condition), parts[1].depth + 1)

    def negation(self, parts: list[Any]) -> _Nested:
        return _Nested(Not(parts[1].condition), parts[1].depth + 1)

    def all(self, parts: list[_Nested]) -> _Nested:
        return _joined("and", parts)

    def any(self, parts: list[_Nested]) -> _Nested:
        return _joined("or", parts)

    def conclusion(self, parts: list[Any]) -> tuple[Token, Rule]:
        return parts[0], Rule(str(parts[0]), "", weight=parts[1] and _number(parts[1]))

    def veto(self, parts: list[Token]) -> tuple[Token, Rule]:
        return parts[0], Rule(str(parts[1]), "", forbids=True)

    def rule(self, parts: list[Any]) -> _Statement:
        return self.exception([parts[0] or parts[1][0], *parts])._replace(kind="rule")

    def exception(self, parts: list[Any]) -> _Statement:
        start, name, conclusion, (condition, depth) = parts
        if depth > limits.RULE_DEPTH:
            raise _fault(
                start, f"the condition is nested over {limits.RULE_DEPTH} deep, the limit."
            )
        rule = conclusion[1] if conclusion else Rule(None, "")
        rule = rule._replace(condition=condition, name=str(name or "")[1:-1], line=start.line)
        return _Statement("exception", start, rule)

    def otherwise(self, parts: list[Token]) -> _Statement:
        return _Statement("otherwise", parts[0], str(parts[1]))

    def threshold(self, parts: list[Token]) -> _Statement:
        return _Statement("threshold", parts[0], (str(parts[1]), _number(parts[2])))

    def use(self, parts: list[Token]) -> _Statement:
        return _Statement("use", parts[1], list(map(str, parts[1:])))

    def book(self, parts: list[_Statement]) -> list[_Statement]:
        return parts


def _joined(operator: Any, parts: list[_Nested]) -> _Nested:
    depth = max(part.depth for part in parts) + (len(parts) > 1)
    return _Nested(joined(operator, [part.condition for part in parts]), depth)


def _number(token: Token) -> float:
    if abs(float(token)) > 1e9:
        raise _fault(token, "expected a number of at most 1e9.")
    return float(token)


@cache
def _parser() -> Lark:
    return Lark(_GRAMMAR, start=["book", "any"], parser="lalr", transformer=_Builder())


def _syntax_error(error: Any, text: str) -> InputError:
    """What the parser would have taken there. Its own list is of all that might follow a word."""
    accepted = error.interactive_parser.accepts()
    expected = [words for name, words in _EXPECTED.items() if name in accepted]
    if "_AND" in accepted:
        expected = [words for words in expected if words != '":"']
    if "_OR" in accepted or "_CLOSE" in accepted:  # which may follow any whole test
        expected = list(dict.fromkeys([_EXPECTED["_AND"], _EXPECTED["_OR"], *expected]))
    if "OTHERWISE" in accepted:
        expected = ["a rule, such as: billing: refund or invoice"]
    at_end = not isinstance(error, UnexpectedCharacters) and error.token.type == "$END"
    rest = "" if at_end else text[error.pos_in_stream :].partition("\n")[0].strip()
    is_stray = isinstance(error, UnexpectedCharacters) or error.token.type in ("WORD", "PATTERN")
    hint = ""
    if rest.startswith(("“", "„", "”", "'", "‘", "«")):
        hint = ' Quote with the straight ".'
    elif rest.startswith(('"', "/")) and isinstance(error, UnexpectedCharacters):
        hint = f" Close the {rest[0]} on the same line, and write a backslash as \\\\."
    elif is_stray and accepted & {"_AND", "WEIGHT"}:
        hint = " Several words, or a word with punctuation, go in double quotes."
    found = repr(rest[:20]) if rest and rest[0] != "#" else "the end of the line"
    wanted = ", ".join(expected[:-1]) + " or " * (len(expected) > 1) + expected[-1]
    return _fault(error, f"expected {wanted}, but found {found}.{hint}")


@lru_cache(maxsize=8)
def parse(text: str, tokenizer: Tokenizer | None = None) -> RuleBook:
    """A mistake raises an `InputError` with its line, its column and what was expected."""
    if len(text) > limits.RULE_CHARACTERS:
        raise InputError(f"The rules pass the limit of {limits.RULE_CHARACTERS:,} characters.")
    text = re.sub(r"\r\n?", "\n", text.removeprefix("\ufeff")).rstrip("\n") + "\n"
    try:
        statements: Any = _parser().parse(text, "book")
    except UnexpectedInput as error:
        raise _syntax_error(error, text) from None
    assembly = _Assembly(Terms(tokenizer=tokenizer))
    for kind, start, parts in statements:
        getattr(assembly, kind)(start, parts)
    return assembly.book(text)


def parse_condition(text: str) -> Condition:
    """What stands after a rule's colon, by itself."""
    if len(text) > limits.RULE_CHARACTERS:
        raise InputError(f"The query passes the limit of {limits.RULE_CHARACTERS:,} characters.")
    try:
        nested: Any = _parser().parse(text := re.sub(r"[\r\n]", " ", text), "any")
    except UnexpectedInput as error:
        raise _syntax_error(error, text) from None
    if nested.depth > limits.RULE_DEPTH:
        raise InputError(f"The query is nested over {limits.RULE_DEPTH} deep, the limit.")
    return cast(Condition, nested.condition)


class _Assembly:
    """Statements, checked against each other. It has a method for each kind."""

    def __init__(self, terms: Terms) -> None:
        self._terms, self._otherwise = terms, list[str]()
        self._rules, self._starts = list[Rule](), list[Token]()
        self._thresholds: dict[str, float] = {}
        self._names: set[str] = set()
        self._open: list[int] = []  # the last rule, and the exceptions that may still get their own

    def rule(self, start: Token, rule: Rule) -> None:
        self._open = []
        self._add(start, rule)

    def exception(self, start: Token, rule: Rule) -> None:
        if not self._open:
            raise _fault(start, "an exception goes right below the rule that it refines.")
        above = (n for n in self._open[1:] if (self._starts[n].column or 0) < (start.column or 0))
        self._open[1:] = list(above)
        if len(self._open) > limits.RULE_DEPTH:
            raise _fault(start, f"exceptions are nested over {limits.RULE_DEPTH} deep, the limit.")
        self._add(start, rule._replace(parent=self._open[-1]))

    def _add(self, start: Token, rule: Rule) -> None:
        if rule.name and rule.name in self._names:
            raise _fault(start, f"another rule is called {rule.name} already.")
        self._names.add(rule.name)
        self._open.append(len(self._rules))
        self._rules.append(rule)
        self._starts.append(start)

    def otherwise(self, start: Token, label: str) -> None:
        if self._otherwise:
            raise _fault(start, "there is an otherwise already.")
        self._otherwise, self._open = [label], []

    def threshold(self, start: Token, parts: tuple[str, float]) -> None:
        if parts[0] in self._thresholds or parts[1] <= 0:
            raise _fault(start, "expected one threshold for a label, and that above 0.")
        self._thresholds[parts[0]] = parts[1]

    def use(self, start: Token, words: list[str]) -> None:
        match words:
            case ["case"]:
                self._terms = replace(self._terms, lowercase=False)
            case ["shapes"]:
                self._terms = replace(self._terms, mask_numbers=True)
            case ["stop_words", *stop_words]:
                self._terms = replace(self._terms, stop_words=frozenset(stop_words))
            case ["stems", language]:
                try:
                    self._terms = replace(self._terms, stem=stemmer_name(language))
                except SortalError as error:
                    raise _fault(start, str(error)) from None
            case _:
                raise _fault(start, "expected case, shapes, stems LANGUAGE or stop_words WORDS.")

    def book(self, source: str) -> RuleBook:
        weighted = {rule.label for rule in self._rules if rule.weight is not None}
        if idle := self._thresholds.keys() - weighted:
            alike = [label for label in weighted if fold(label or "") == fold(min(idle))]
            raise InputError(
                f"{min(idle)!r} has a threshold, but no rule adds a weight toward it."
                + "".join(f" The rules spell it {label!r}." for label in alike)
            )
        otherwise = next(iter(self._otherwise), None)
        return RuleBook(tuple(self._rules), otherwise, self._terms, self._thresholds, source)
