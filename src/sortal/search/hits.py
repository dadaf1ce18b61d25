"""The documents that a query found, with snippets that are cut only when someone looks."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from sortal.base.arrays import Array
from sortal.base.caching import cached_property
from sortal.base.sparse import Rows
from sortal.base.tabular import Display, Tabular
from sortal.base.wording import shortened
from sortal.index.occurrences import Occurrence
from sortal.search.ranker import Ranker, strongest_words
from sortal.search.shelf import FIELDS, Shelf

_SNIPPET, _LEAD = 160, 30  # characters, and those of them before the first match
_TEXT = FIELDS.index("text")


class Hit(NamedTuple):
    id: Any
    score: float
    title: str
    snippet: str
    matches: list[tuple[int, int]]  # where the query's words stand in the snippet


@dataclass
class Answers:
    """What the hits of a batch of queries share."""

    shelf: Shelf
    ranker: Ranker
    queries: Rows
    found: Array  # [query, rank], and -1 past the last
    scores: Array

    @cached_property
    def ids(self) -> list[list[Any]]:
        ids: list[list[Any]] = self.shelf.ids[self.found].tolist()
        for query, last in enumerate(self.found[:, -1:].ravel().tolist()):
            if last < 0:
                del ids[query][self.found[query].argmin() :]
        return ids


class Hits(Tabular):
    """A sequence of `Hit`, the best first."""

    columns: ClassVar[tuple[str, ...]] = Hit._fields

    def __init__(self, answers: Answers, query: int = 0) -> None:
        self._answers, self._query = answers, query

    @property
    def ids(self) -> list[Any]:
        return self._answers.ids[self._query]

    @property
    def scores(self) -> list[float]:
        scores: list[float] = self._answers.scores[self._query, : len(self)].tolist()
        return scores

    def __len__(self) -> int:
        return len(self.ids)

    def __getitem__(self, rank: int | slice) -> Any:
        ranks = range(len(self))[rank]
        return self._hit(ranks) if isinstance(ranks, int) else list(map(self._hit, ranks))

    def __iter__(self) -> Iterator[Hit]:
        return map(self._hit, range(len(self)))

    def rows(self) -> list[dict[str, Any]]:
        return [hit._asdict() for hit in self]

    def displays(self) -> list[Display]:
        rows = [(h.id, f"{h.score:.3f}", shortened(h.title, 40), h.snippet) for h in self]
        return [Display(("Id", "Score", "Title", "Snippet"), rows, "<><<")]

    def _hit(self, rank: int) -> Hit:
        shelf, ranker, queries = self._answers.shelf, self._answers.ranker, self._answers.queries
        row, query = (
            int(self._answers.found[self._query, rank]),
            slice(self._query, self._query + 1),
        )
        document = shelf.documents([row])
        title, *_, text = document.parts()
        met = [
            o for o in ranker.occurrences(queries.take(query), row, document) if o.field == _TEXT
        ]
        return Hit(self.ids[rank], self.scores[rank], " ".join(title.split()), *_snippet(text, met))


def _snippet(text: str, met: list[Occurrence]) -> tuple[str, list[tuple[int, int]]]:
    met.sort(key=lambda each: each.start)
    first = _richest(met) if met else len(text) - len(text.lstrip())
    start = _word_edge(text, max(min(first - _LEAD, len(text) - _SNIPPET), 0), 1, first)
    last = max((each.end for each in met if each.end <= start + _SNIPPET), default=first)
    end = _word_edge(text, min(start + _SNIPPET, len(text)), -1, last)
    snippet, matches, at = "…" * bool(text[:start].strip()), list[tuple[int, int]](), start
    for each in (each for each in met if start <= each.start and each.end <= end):
        if each.end > at:  # in a script without spaces, pairs overlap
            gap = re.sub(r"\s+", " ", text[at : each.start])
            snippet += gap if matches else gap.lstrip()
            opening = matches.pop()[0] if matches and not gap else len(snippet)
            snippet += text[max(at, each.start) : (at := each.end)]
            matches.append((opening, len(snippet)))
    rest = re.sub(r"\s+", " ", text[at:end]).rstrip()
    return snippet + (rest if matches else rest.lstrip()) + "…" * bool(text[end:].strip()), matches


def _richest(met: list[Occurrence]) -> int:
    """The start of the stretch whose distinct words are worth most."""
    worth, inside = strongest_words(met), Counter[str]()
    best, total, first = (0.0, met[0].start), 0.0, 0
    for each in met:
        total += worth[each.term] * (not inside[each.term])
        inside[each.term] += 1
        while met[first] is not each and each.end - met[first].start > _SNIPPET - _LEAD:
            inside[term := met[first].term] -= 1
            total, first = total - worth[term] * (not inside[term]), first + 1
        if total > best[0] * 1.0001:
            best = total, met[first].start
    return best[1]


def _word_edge(text: str, at: int, step: int, bound: int) -> int:
    """The nearest place toward `bound` that cuts no word, if there is one."""
    edges = (p for p in range(at, bound + step, step) if p in (0, len(text)) or text[p].isspace())
    return next(edges, at)
