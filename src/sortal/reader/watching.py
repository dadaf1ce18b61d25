"""What is new on a page, and whether it matters to a topic, as in DICA."""

import re
from typing import NamedTuple

from sortal.reader.profile import Profile, Taste, Text

THRESHOLD = 0.05  # of a passage's cosine with the profile
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|(?<=[。！？])")


class News(NamedTuple):
    text: str
    score: float
    words: list[str]


def new_passages(old: str, new: str) -> list[str]:
    """Of each paragraph, the sentences that stood nowhere on the page before."""
    known = {sentence for line in old.splitlines() for sentence in _sentences(line)}
    lines = ([own for own in _sentences(line) if own not in known] for line in new.splitlines())
    return list(dict.fromkeys(" ".join(line) for line in lines if line))


def remembered(old: str, new: str) -> str:
    """A page that has lost most of its text may be only down, and what comes back is no news."""
    return "\n".join([old, *new_passages(old, new)]) if 3 * len(new) < len(old) else new


def relevant_news(old: str, new: str, taste: Taste, threshold: float) -> News | None:
    """Each passage is judged by itself, so that one among many changes is not drowned."""
    if not (passages := new_passages(old, new)):
        return None
    profile, skipped = Profile(taste, [Text("", own) for own in passages]), len(taste.items)
    scores = profile.scores[skipped:]
    if scores.max() < threshold:
        return None
    text = "\n".join(own for own, score in zip(passages, scores, strict=True) if score >= threshold)
    return News(text, float(scores.max()), profile.words(skipped + int(scores.argmax())))


def _sentences(line: str) -> list[str]:
    return list(filter(None, _SENTENCE_END.split(" ".join(line.split()))))
