"""A message in, and the same message out, with headers that say what the model makes of it."""

import math
import re
from email.message import Message
from typing import Any

import numpy as np

from sortal.base.arrays import Array
from sortal.base.errors import InputError
from sortal.base.version import __version__
from sortal.classifier.model import Model
from sortal.corpus.documents import Documents, one_document
from sortal.corpus.labels import Label, number_of
from sortal.corpus.messages import mbox
from sortal.corpus.messages.mail import header_value, parse_message
from sortal.corpus.messages.stamping import stamped
from sortal.corpus.names import fitted_fields, fold, other_headers
from sortal.decide.decider import REASONS, Decisions

_SPAM = re.compile(r"(.*[./])?(spam|junk)([ _-]?(e?-?mail|\d+))?")
_REQUIRED = 5.0  # SpamAssassin's, and what mail rules expect


def message_fields(model: Model, message: bytes, encoding: str = "utf-8") -> dict[str, str]:
    parts = parse_message(mbox.without_envelope(message), encoding)
    others = other_headers(model.intake.unlearned, parts)
    parts |= {name: header_value(parts["headers"], name) for name in others}
    fields = fitted_fields(tuple(parts), model.index.fields, model.intake.unlearned)
    return {field: "\n".join(parts[name] for name in names) for field, names in fields.items()}


def as_bytes(message: Any) -> bytes:
    if isinstance(message, str):
        return message.encode(errors="surrogateescape")
    if not isinstance(message, bytes | bytearray | Message):
        raise InputError(f"A message is bytes, text or a Message, not {type(message).__name__}.")
    return message.as_bytes() if isinstance(message, Message) else bytes(message)


def as_fields(model: Model, given: Any) -> Any:
    """Bytes that are no mail stay as they are, to be refused as any bytes would be."""
    message = as_bytes(given)
    is_mail = mbox.is_message(message, surely=isinstance(given, Message))
    return message_fields(model, message) if is_mail else given


def filtered(model: Model, message: bytes, for_label: Label | None, encoding: str) -> bytes:
    if not message.strip():
        raise InputError("There is no message.")
    routing, document = (
        model.routing,
        one_document(message_fields(model, message, encoding), model.fields),
    )
    spam = np.array([bool(_SPAM.fullmatch(fold(str(label)))) for label in routing.labels])
    if for_label is not None:
        spam = np.arange(len(spam)) == number_of(for_label, routing.labels)
    decisions = model.decide(document)
    labels = routing.or_fallback(decisions.label_lists(model.names)[0])
    nothing = "(unsure)" if REASONS[decisions.unsure[0]] else "(none)"
    headers, dropped = (
        {"X-Sortal-Label": ", ".join(map(str, labels)) or nothing},
        ["X-Sortal-[!-9;-~]*"],
    )
    if spam.any():  # another filter's verdict stays, unless this one gives its own
        headers |= _spam_headers(model, document, decisions, spam)
        dropped += ["X-Spam-Flag", "X-Spam-Status"]
    return stamped(message, headers, dropped)


def _spam_headers(
    model: Model, document: Documents, decisions: Decisions, spam: Array
) -> dict[str, str]:
    """The score is the rules' points or, from a learned model, 5 plus the log odds of spam."""
    is_spam, chances = bool(decisions.assigned[0, spam].any()), decisions.probabilities[0, spam]
    chance = float(
        np.clip(chances.max() if model.decider.multilabel else chances.sum(), 1e-15, 1 - 1e-15)
    )
    score, required, tests = _REQUIRED + math.log(chance / (1 - chance)), _REQUIRED, []
    if (book := model.intake.book) and (marks := model.intake.prepared(document).marks):
        tests = sorted(
            book.rules[n].title.replace("line ", "LINE_") for n in marks.rows.coordinates()[1]
        )
        is_own = np.append(spam, False)[model.routing.places(book.labels)]
        weighed = [
            n for n, label in enumerate(book.labels) if is_own[n] and label in book.thresholds
        ]
        if model.is_rules_alone and weighed:
            required = book.thresholds[book.labels[weighed[0]]]
            score = float(book.points(marks.rows)[0, weighed[0]])
    # The score never contradicts the verdict, however it rounds and whatever the policy.
    score = max(score, required) if is_spam else min(score, required - 0.1)
    status = (
        f"{'Yes' if is_spam else 'No'}, score={score:z.1f} required={required:.1f} "
        f"tests={','.join(tests).encode('ascii', 'backslashreplace').decode() or 'none'} "
        f"autolearn=disabled version={__version__}+{model.id}"
    )
    return ({"X-Spam-Flag": "YES"} if is_spam else {}) | {"X-Spam-Status": status}
