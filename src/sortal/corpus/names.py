"""What columns are usually called, and when two names are the same."""

import re
import unicodedata
from collections.abc import Collection, Sequence

# In order of preference.
BODY = (
    *("text", "body", "message", "content", "description", "review", "sentence", "utterance"),
    *("document", "article", "abstract", "tweet", "question", "query", "feedback", "comment"),
)
TITLE = ("subject", "title", "headline", "summary")
LABEL = ("label", "category", "class", "topic", "tag", "intent", "sentiment", "target")
ID = ("id",)
NUMBERED = re.compile(r"(ticket|case|issue|incident|request)[ _]?(no\.?|nr\.?|number|ref|key|#)")
# Parts of mail and pages that tell much, and that no reader sees.
UNSEEN = ("headers", "markup")
ADDRESSES = ("from", "to")

_WORD = re.compile(r"[A-Z]?[a-z]+|[^\W\d_a-z]+")


def fold(name: str) -> str:
    """The form that spellings share if they differ only in case, spacing or composition."""
    return unicodedata.normalize("NFC", " ".join(name.split()).casefold())


def is_called(name: str, usual: Sequence[str]) -> bool:
    """Whether `name` is one of `usual`, allowing for plurals and numbers: `Tags`, `label_2`."""
    word = fold(name).rstrip("0123456789_ ")
    forms = word, word.removesuffix("s"), word.removesuffix("es"), word.replace("ies", "y")
    return any(form in usual for form in forms)


def main_field(fields: Sequence[str]) -> str:
    """The field that a text without fields stands for: the body, or else the last but a title."""
    untitled = [f for f in fields if not ends_in(f, TITLE) and f not in UNSEEN] or fields
    return next((field for field in fields if ends_in(field, BODY)), untitled[-1])


def ends_in(name: str, usual: Sequence[str]) -> bool:
    """Whether the last word of a short name is one of `usual`: `review_text`, `TicketID`."""
    words = _WORD.findall(name) if len(name) < 40 else []
    return 0 < len(words) <= 3 and is_called(words[-1], usual)


def other_headers(rule_fields: Sequence[str], parts: Collection[str]) -> list[str]:
    """Of mail, a field that is none of its usual parts is the header of that name."""
    others = (name for name in rule_fields if fold(name) not in parts)
    return [name for name in others if not ends_in(name, (*TITLE, *BODY))] * ("headers" in parts)


def fitted_fields(
    own: Sequence[str], known: Sequence[str], unlearned: Sequence[str] = ()
) -> dict[str, tuple[str, ...]]:
    """A model's fields, from fewer columns, or from the parts of mail, a page or a plain text."""
    main, body = main_field(known), main_field(own)
    title = tuple(name for name in own if name != body and ends_in(name, TITLE))
    others = [field for field in known if field != main] + [*unlearned] * (main == body)
    has_title = any(ends_in(field, TITLE) for field in others)

    def named(field: str) -> tuple[str, ...]:
        return tuple(name for name in own if fold(name) == fold(field))

    def columns(field: str) -> tuple[str, ...]:
        if field == main:
            return (body,) if has_title else (*title, body)
        return title if ends_in(field, TITLE) else tuple(n for n in named(field) if n != body)

    by_name = len(known) > 1 and all(fold(name) in map(fold, known) for name in own)
    fields = {field: (named if by_name else columns)(field) for field in known}
    return fields | {field: named(field) or columns(field) for field in unlearned}
