"""A page's links, ranked by what they say and by what lies behind them, as in Letizia."""

import asyncio
from contextlib import suppress
from dataclasses import dataclass
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from sortal.corpus.messages.page import Page
from sortal.reader.addresses import TYPED, FetchError, Zone
from sortal.reader.content import Anchor, anchors_of, page_of
from sortal.reader.fetching import Fetched, Fetcher
from sortal.reader.profile import Profile, Taste, Text
from sortal.reader.watching import new_passages

_DISCOUNT = 0.7  # for each further click


class Link(NamedTuple):
    address: str
    text: str
    score: float
    words: list[str]
    leads_to: str | None  # the page further on that earned the score, if it is not this one
    unvisited: str | None  # why the page itself was not read


@dataclass
class _Step:
    anchor: Anchor
    zone: Zone  # of the page that has the link
    first: int  # the link of the first page from which it was reached
    depth: int
    page: Page | None = None
    fault: str | None = "past the budget"


async def ranked_links(
    fetcher: Fetcher, address: str, taste: Taste, pages: int, seconds: float, depth: int
) -> list[Link]:
    deadline = (now := asyncio.get_running_loop().time)() + seconds
    menu = page_of(start := await fetcher.get(address, TYPED)).body
    level = [_Step(anchor, start.zone, n, 0) for n, anchor in enumerate(anchors_of(start))]
    steps, seen = list(level), {start.address, *(step.anchor.address for step in level)}

    async def visit(step: _Step, found: list[tuple[_Step, Fetched]]) -> None:
        try:
            fetched = await fetcher.get(step.anchor.address, step.zone)
            title, body = page_of(fetched)
            # What the first page has too is the site's menu, and tells nothing of this page.
            step.page, step.fault = Page(title, "\n".join(new_passages(menu, body))), None
            found.append((step, fetched))
        except FetchError as error:
            step.fault = str(error)

    for further in range(1, depth + 1):
        found: list[tuple[_Step, Fetched]] = []
        if not pages or now() >= deadline:
            break
        chosen = _most_promising(level, taste)[:pages]
        with suppress(TimeoutError):
            async with asyncio.timeout_at(deadline):
                await asyncio.gather(*(visit(step, found) for step in chosen))
        pages, level = pages - len(chosen), []
        found.sort(key=lambda pair: chosen.index(pair[0]))
        for step, fetched in takewhile(lambda _: now() < deadline, found):
            anchors = [anchor for anchor in anchors_of(fetched) if anchor.address not in seen]
            seen.update(anchor.address for anchor in anchors)
            level += (_Step(anchor, fetched.zone, step.first, further) for anchor in anchors)
        steps += level
    return _ranked(steps, taste)


def _most_promising(level: list[_Step], taste: Taste) -> list[_Step]:
    for step in level:
        step.fault = step.fault if step.anchor.may_follow else "marked nofollow"
    level = [step for step in level if step.anchor.may_follow]
    scores = Profile(taste, list(map(_said, level))).scores[len(taste.items) :]
    return [level[at] for at in np.argsort(-scores, kind="stable")]


def _said(step: _Step) -> Text:
    """A link's words, and those of the end of its address."""
    return Text(step.anchor.text, step.anchor.address.partition("?")[0].rstrip("/").split("/")[-1])


def _ranked(steps: list[_Step], taste: Taste) -> list[Link]:
    texts = [text for step in steps for text in (_said(step), Text(*step.page or ("", "")))]
    profile, skipped = Profile(taste, texts), len(taste.items)
    parts = profile.scores[skipped:].reshape(-1, 2)  # of each link's own words, and of its page
    scores = parts.mean(axis=1) * _DISCOUNT ** np.array([step.depth for step in steps])
    best: dict[int, int] = {}
    for at in np.argsort(-scores, kind="stable").tolist():
        # Nothing further on makes up for a page that is disliked, unless it is itself liked.
        if not steps[at].depth or scores[at] > 0:
            best.setdefault(steps[at].first, at)
    return [
        Link(
            *steps[first].anchor[:2],
            float(scores[at]),
            profile.words(skipped + 2 * at + int(parts[at].argmax())) if scores[at] > 0 else [],
            None if at == first else steps[at].anchor.address,
            steps[first].fault,
        )
        for first, at in best.items()
    ]
