"""`ReadingList`."""

import sqlite3
from collections.abc import Iterable, Sequence
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, Self

from sortal.base.errors import InputError, OptionError
from sortal.base.extras import require_extra
from sortal.base.files import StrPath, is_url
from sortal.base.options import number, whole_number
from sortal.base.wording import shortened
from sortal.reader.store import Store, Topic

if TYPE_CHECKING:
    from sortal.reader.intake import Update
    from sortal.reader.links import Link
    from sortal.reader.profile import Taste


class Item(NamedTuple):
    id: int
    title: str
    address: str
    text: str
    score: float = 0.0  # the cosine with the profile
    words: Sequence[str] = ()


class Liking(NamedTuple):
    topic: str
    query: str
    words: dict[str, float]  # the strongest for and against, with their weights


class ReadingList:
    """One person's feeds, items, topics and ratings, in one SQLite file.

    Wherever `topic` is left out it is the only one, or else "general".
    """

    def __init__(self, path: StrPath) -> None:
        require_extra("reader", "The reader")
        self.path = Path(path).expanduser()
        self._store = Store(self.path)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._store.close()

    def add(self, place: StrPath, **columns: Any) -> list[int]:
        """Subscribe to a feed, or take in a page or files. Gives the new items' numbers.

        `columns` are `text`, `id`, `sheet` and `encoding`, as for `sortal.read`.
        """
        from sortal.reader import intake

        if is_url(place):
            return intake.add_address(self._store, str(place))
        return intake.add_files(self._store, place, **columns)

    def watch(self, address: str, topic: str | None = None, threshold: float | None = None) -> None:
        """From now on `update` reports the page's changes that are relevant to the topic."""
        from sortal.reader import intake, watching

        cut = watching.THRESHOLD if threshold is None else number("threshold", threshold, 0, 1)
        self._known_taste(own := self._store.topic(topic))
        intake.add_watch(self._store, address, own, cut)

    def update(self) -> "Update":
        """Fetch every feed and every watched page."""
        from sortal.reader import intake

        return intake.update(self._store, lambda name: self._taste(self._store.topic(name)))

    def sources(self) -> list[dict[str, Any]]:
        """The feeds, whose topic is None, and the watched pages."""
        from sortal.reader.addresses import without_password

        return [
            {
                "address": without_password(row["address"]),
                "title": row["title"],
                "topic": row["topic"],
                "checked": row["checked_locally"],
                "fault": row["fault"],
            }
            for row in self._store.sources()
        ]

    def remove(self, what: str | int) -> None:
        """Delete an item by its number, or stop fetching a feed or a page.

        The latter's items go too, unless they were rated or opened.
        """
        from sortal.reader.addresses import web_address, without_password

        if isinstance(what, int):
            self._store.delete_item(what)
            return
        address, rows = without_password(web_address(what)), self._store.sources()
        if not (ids := [row["id"] for row in rows if without_password(row["address"]) == address]):
            raise InputError(f"{address} is not a feed or a watched page of this list.")
        self._store.delete_sources(ids)

    def delete_topic(self, name: str) -> None:
        """With its ratings and its watched pages."""
        self._store.delete_topic(self._store.topic(name))

    def set_topic(
        self, name: str, interest: str | None = None, language: str | None = None
    ) -> None:
        """Start a topic, or change its stated interest or the language of its stems."""
        old = self._store.topic(name, may_be_new=True)
        if language is not None:
            from sortal.reader.profile import language_terms

            language_terms(language := language.lower())
        interest = old.interest if interest is None else interest
        self._store.set_topic(Topic(old.name, interest, language or old.language))

    def topics(self) -> list[dict[str, Any]]:
        return list(map(dict, self._store.topics()))

    def rate(self, items: int | Iterable[int], rating: int, topic: str | None = None) -> None:
        """From 1, not at all, to 5, very much; 0 makes them unread. A new topic is started."""
        ids = [items] if isinstance(items, int | Integral) else list(items)
        ids = [self._store.item(whole_number("item", id, 0))["id"] for id in ids]
        rating = whole_number("rating", rating, 0, 5)
        self._store.mark(self._store.topic(topic, may_be_new=bool(rating)), ids, rating)

    def open(self, item: int, topic: str | None = None, browser: bool = False) -> Item:
        """The item, which is then read, and counts as mild interest unless it is rated."""
        row, own = self._store.item(whole_number("item", item, 0)), self._store.topic(topic)
        if browser:
            _show_in_browser(row)
        self._store.mark(own, [row["id"]], None)
        return _item(row)

    def unread(self, topic: str | None = None, top: int = 20) -> list[Item]:
        """The best first, and the newest first among equals."""
        from sortal.reader.profile import Profile

        rows = self._store.items(own := self._store.topic(topic))
        profile = Profile(self._taste(own, rows))
        scores = profile.scores.tolist()
        # An article that came by two feeds is listed once, and rating either rates it.
        names = [(row["address"] or row["id"], row["title"] or row["id"]) for row in rows]
        marks = zip(names, rows, strict=True)
        done = {name for name, row in marks if row["opened"] is not None or row["was_read"]}
        unread: dict[object, int] = {}
        for at in sorted(range(len(rows)), key=lambda at: -scores[at]):
            if names[at] not in done:
                unread.setdefault(names[at], at)
        best = list(unread.values())[: whole_number("top", top, 1)]
        return [_item(rows[at])._replace(score=scores[at], words=profile.words(at)) for at in best]

    def profile(self, topic: str | None = None, top: int = 10) -> Liking:
        """The profile's strongest words, and those as a query for a search engine."""
        from sortal.reader.profile import Profile, as_query

        profile = Profile(self._known_taste(own := self._store.topic(topic)))
        wanted = profile.strongest(whole_number("top", top, 1))
        least = min(wanted.values(), default=0)
        unwanted = {w: v for w, v in profile.strongest(top // 3, -1).items() if -v >= least}
        return Liking(own.name, as_query([*wanted], [*unwanted]), wanted | unwanted)

    def links(
        self,
        address: str,
        topic: str | None = None,
        *,
        goal: str | None = None,
        pages: int = 30,
        seconds: float = 20,
        depth: int = 2,
    ) -> "list[Link]":
        """A page's links, the best first for the topic or else for a `goal` in words.

        It looks `depth` clicks ahead, breadth first, at no more than `pages` within `seconds`.
        """
        from sortal.reader import fetching, intake, links
        from sortal.reader.profile import Taste

        if goal is not None and not goal.strip():
            raise OptionError("The goal is blank. Say in a few words what you are looking for.")
        if goal:
            taste = Taste(goal, (self._store.topic(topic) if topic else Topic("")).language)
        else:
            taste = self._known_taste(self._store.topic(topic))
        budget = (
            whole_number("pages", pages, 0, 1000),
            number("seconds", seconds, 0, 3600),
            whole_number("depth", depth, 0, 10),
        )
        with intake.fetching(address):
            return fetching.with_fetcher(lambda f: links.ranked_links(f, address, taste, *budget))

    def ratings(self, topic: str | None = None) -> list[tuple[Item, int | None]]:
        """Every item with its rating, if it has one."""
        return [(_item(row), row["rating"]) for row in self._store.items(self._store.topic(topic))]

    def _taste(self, topic: Topic, rows: list[sqlite3.Row] | None = None) -> "Taste":
        from sortal.reader.profile import OPENED, RATINGS, Taste, Text

        rows = self._store.items(topic) if rows is None else rows
        weights = [RATINGS.get(row["rating"], OPENED * bool(row["opened"])) for row in rows]
        return Taste(*topic[1:], [Text(row["title"], row["text"]) for row in rows], weights)

    def _known_taste(self, topic: Topic) -> "Taste":
        if (taste := self._taste(topic)).is_blank:
            raise InputError(
                f"Nothing is known yet of what you like in {topic.name!r}. Like an item, or "
                "state an interest with `sortal reader topic`."
            )
        return taste


def _item(row: sqlite3.Row) -> Item:
    return Item(row["id"], row["title"] or shortened(row["text"], 80), row["address"], row["text"])


def _show_in_browser(row: sqlite3.Row) -> None:
    import webbrowser

    from sortal.reader.addresses import destination, web_address
    from sortal.reader.intake import fetching

    with fetching(f"item {row['id']}"):
        destination(url := web_address(row["address"] or "its link"), row["zone"])
    webbrowser.open(str(url))
