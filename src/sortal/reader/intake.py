"""Feeds, pages and files into the reading list, and again when they have changed."""

import asyncio
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from sortal.base.errors import InputError, warn
from sortal.base.files import StrPath
from sortal.corpus.formats.text_file import ending, read_bytes
from sortal.corpus.reader import Reader
from sortal.reader.addresses import TYPED, FetchError, Zone, web_address
from sortal.reader.content import digest, feed_in, feed_named_by, feed_of, page_of
from sortal.reader.fetching import Fetched, Fetcher, with_fetcher
from sortal.reader.profile import Taste
from sortal.reader.store import Entry, Store, Topic, keep_entries, keep_source, keep_topic
from sortal.reader.watching import relevant_news
from sortal.search.shelf import FIELDS
from sortal.search.sources import origins_of

_FEED_ENDINGS = (".rss", ".atom", ".xml", ".rdf")


class Change(NamedTuple):
    address: str
    topic: str
    item: int | None  # which holds the text, unless the same change was seen before
    text: str
    score: float
    words: list[str]


class Update(NamedTuple):
    new: list[int]  # the items from feeds
    changes: list[Change]
    faults: dict[str, str]  # by address


@contextmanager
def fetching(address: str) -> Iterator[None]:
    try:
        yield
    except FetchError as error:
        raise FetchError(f"Cannot fetch {address}: {error}.") from None


def add_address(store: Store, address: str) -> list[int]:
    with fetching(address):
        fetched = with_fetcher(lambda fetcher: fetcher.get(address, TYPED))
        if feed := feed_of(fetched):
            with store.writing() as connection:
                state = _state(fetched) | {"title": feed.title, "zone": fetched.first_zone}
                source = keep_source(connection, own := str(web_address(address)), None, **state)
                return keep_entries(connection, feed.entries_for(own), source, fetched.zone)
        if not any(page := page_of(fetched)):
            raise FetchError("it has no text")
    if named := feed_named_by(fetched):
        warn(f"That is a page, and it names a feed that you could add: {named}")
    with store.writing() as connection:
        entry = Entry(fetched.address, fetched.address, *page)
        return keep_entries(connection, [entry], None, fetched.zone)


def add_files(store: Store, data: StrPath, **columns: Any) -> list[int]:
    reader = Reader(data, False, **columns)
    path = reader.path.resolve()
    is_xml = path.is_file() and ending(path) in _FEED_ENDINGS
    feed = feed_in(read_bytes(path), path.as_uri()) if is_xml else None
    if is_xml and not feed:
        raise InputError(f"{data} is neither RSS nor Atom.")
    entries = (
        feed.entries_for(str(path)) if feed else list(_entries_in(reader, store.path.resolve()))
    )
    with store.writing() as connection:
        return keep_entries(connection, entries, None, Zone.PUBLIC)


def _entries_in(reader: Reader, database: Path) -> Iterator[Entry]:
    for origin in origins_of(reader, whole_texts=True):
        file = origin.path.resolve()
        names, parts = (file != database and origin.read()) or ([], [])
        for name, at in zip(names, range(0, len(parts), len(FIELDS)), strict=True):
            title, text = parts[at], parts[at + len(FIELDS) - 1]
            # A row's or a message's position may pass to another, and its rating must not.
            is_file, is_row = name == origin.name, not str(name).startswith(f"{origin.name}#")
            own = (
                ""
                if is_file
                else f"#{name if is_row and name is not None else digest(title + text)}"
            )
            if title.strip() or text.strip():
                yield Entry(f"{file}{own}", f"{file}{own}", " ".join(title.split()), text)


def add_watch(store: Store, address: str, topic: Topic, threshold: float) -> None:
    with fetching(address):
        page = page_of(fetched := with_fetcher(lambda fetcher: fetcher.get(address, TYPED)))
    state = _state(fetched) | {"title": page.title, "zone": fetched.first_zone}
    with store.writing() as connection:
        keep_topic(connection, topic)
        address = str(web_address(address))
        keep_source(connection, address, topic.name, text=page.body, threshold=threshold, **state)


def update(store: Store, taste_for: Callable[[str], Taste]) -> Update:
    """Each source is stored as it arrives, and one that fails is only noted."""
    result = Update([], [], {})

    async def renew(fetcher: Fetcher, source: sqlite3.Row) -> None:
        address, state = source["address"], dict[str, Any](fault=None)
        try:
            fetched = await fetcher.get(address, source["zone"], source["etag"], source["modified"])
            if not fetched.is_unchanged:
                keep = _keep_feed if source["topic"] is None else _keep_page
                await asyncio.to_thread(keep, store, source, fetched, taste_for, result)
                return
        except FetchError as error:
            state["fault"] = result.faults[address] = str(error)
        with store.writing() as connection:
            _change(connection, source, state)

    async def renew_all(fetcher: Fetcher) -> None:
        await asyncio.gather(*(renew(fetcher, own) for own in store.rows("select * from sources")))

    with_fetcher(renew_all)
    result.changes.sort(key=lambda change: -change.score)
    return result


def _keep_feed(store: Store, source: sqlite3.Row, fetched: Fetched, _: Any, result: Update) -> None:
    if not (feed := feed_of(fetched)):
        raise FetchError("it is no longer RSS or Atom")
    with store.writing() as connection:
        if _change(connection, source, _state(fetched) | {"title": feed.title}):
            entries = feed.entries_for(source["address"])
            result.new.extend(keep_entries(connection, entries, source["id"], fetched.zone))


def _keep_page(
    store: Store,
    source: sqlite3.Row,
    fetched: Fetched,
    taste_for: Callable[[str], Taste],
    result: Update,
) -> None:
    (title, text), address, topic = page_of(fetched), source["address"], source["topic"]
    news = relevant_news(source["text"], text, taste_for(topic), source["threshold"])
    with store.writing() as connection:
        if _change(connection, source, _state(fetched) | {"title": title, "text": text}) and news:
            key, title = f"{address} {digest(news.text)}", f"Changed: {title or fetched.address}"
            entry = Entry(key, fetched.address, title, news.text)
            item = keep_entries(connection, [entry], source["id"], fetched.zone)
            result.changes.append(Change(address, topic, next(iter(item), None), *news))


def _change(connection: sqlite3.Connection, source: sqlite3.Row, state: dict[str, Any]) -> bool:
    """Unless it was removed while it was being fetched."""
    same = "select 1 from sources where id = ? and address = ?"
    is_there = connection.execute(same, (source["id"], source["address"])).fetchone()
    return bool(is_there and keep_source(connection, source["address"], source["topic"], **state))


def _state(fetched: Fetched) -> dict[str, Any]:
    etag, modified = map(fetched.headers.get, ("etag", "last-modified"))
    return {"etag": etag, "modified": modified, "fault": None}
