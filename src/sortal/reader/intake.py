"""Feeds, pages and files into the reading list, and again when they have changed."""

import asyncio
import random
import re
import sqlite3
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from sortal.base.database import StorageError
from sortal.base.errors import InputError, warn
from sortal.base.files import StrPath
from sortal.base.wording import plural
from sortal.corpus.formats.text_file import ending, naming_faults, opened, read_bytes, read_text
from sortal.corpus.messages.page import declared_codec
from sortal.corpus.reader import Reader
from sortal.corpus.table import Source, listed
from sortal.reader.addresses import TYPED, FetchError, Zone, web_address, without_password
from sortal.reader.content import (
    DECLARED_WITHIN,
    Feed,
    feed_address,
    feed_in,
    feed_named_by,
    feed_of,
    page_of,
    subscriptions_in,
)
from sortal.reader.fetching import Fetched, Fetcher, with_fetcher
from sortal.reader.profile import Taste
from sortal.reader.store import (
    Entry,
    Store,
    Topic,
    change_source,
    digest,
    keep_entries,
    keep_source,
    keep_topic,
)
from sortal.reader.watching import relevant_news, remembered
from sortal.search.sources import origins_of

_XML_ENDINGS = (".opml", ".rss", ".atom", ".xml", ".rdf")
_XML_ROOT = re.compile(rb"(?:\xef\xbb\xbf)?(?:\s|<[?!][^>]*>)*<(?:opml|rss|feed|rdf:RDF)\s")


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
        raise FetchError(f"Cannot fetch {_shown(address)}: {error}.") from None


def _shown(address: str) -> str:
    """Without its password, even if it is too malformed to parse."""
    return re.sub("(^|//)[^/]*@", r"\1", address)


def _note_if_cut_short(feed: Feed, place: str) -> None:
    if feed.is_cut_short:
        warn(f"{place} is cut short. Took its entries as far as they go.")


def add_address(store: Store, address: str) -> list[int]:
    with fetching(address):
        fetched = with_fetcher(lambda fetcher: fetcher.get(address, TYPED))
        if feed := feed_of(fetched):
            _note_if_cut_short(feed, _shown(address))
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
    if (path := reader.path.resolve()).is_file() and _is_xml(path):
        markup = _markup_of(reader.source)
        if (addresses := subscriptions_in(markup)) == []:
            raise InputError(f"{data} lists no feed: none of its outlines has an xmlUrl.")
        if addresses:
            return _subscribe(store, addresses)
        if not (feed := feed_in(markup, path.as_uri())):
            raise InputError(f"{data} is not RSS, Atom or a list of feeds in OPML.")
        _note_if_cut_short(feed, str(data))
        entries = feed.entries_for(str(path))
    else:
        entries = list(_entries_in(reader, store.path.resolve()))
    with store.writing() as connection:
        return keep_entries(connection, entries, None, Zone.PUBLIC)


def _is_xml(path: Path) -> bool:
    """A feed that was saved from an address such as /feed has no ending."""
    with naming_faults(path), opened(path) as file:
        return ending(path) in _XML_ENDINGS or bool(_XML_ROOT.match(file.read(2000)))


def _markup_of(source: Source) -> str:
    """--encoding comes first, since an editor leaves the declaration as it was."""
    with naming_faults(source.path):
        declared = declared_codec(read_bytes(source.path)[:DECLARED_WITHIN])
        return read_text(replace(source, encoding=source.encoding or declared))


def _subscribe(store: Store, written: list[str]) -> list[int]:
    """Such a list may be anyone's, so it leads to public addresses only."""
    addresses, skipped = dict[str, None](), []
    for own in written:
        try:
            addresses[feed_address(own)] = None
        except FetchError:
            skipped.append(_shown(own))
    if skipped:
        warn(f"Skipped {listed(skipped)}: not an http or https address.")
    known = {row["address"] for row in store.sources() if row["topic"] is None}
    with store.writing() as connection:
        for address in (new := [own for own in addresses if own not in known]):
            keep_source(connection, address, None, title="", zone=Zone.PUBLIC)
    warn(f"Subscribed to {plural(len(new), 'feed')}. `sortal reader update` fetches them.")
    return []


def _entries_in(reader: Reader, database: Path) -> Iterator[Entry]:
    for origin in origins_of(reader, whole_texts=True):
        file = origin.path.resolve()
        if file == database or not (contents := origin.read()):
            continue
        for name, title, text in contents.titled():
            # A row's or a message's position may pass to another, and its rating must not.
            is_position = name is None or str(name).startswith(f"{origin.name}#")
            own = digest(title + text) if is_position else name
            address = str(file) if name == origin.name else f"{file}#{own}"
            if title.strip() or text.strip():
                yield Entry(address, address, " ".join(title.split()), text)


def add_watch(store: Store, address: str, topic: Topic, threshold: float) -> None:
    with fetching(address):
        page = page_of(fetched := with_fetcher(lambda fetcher: fetcher.get(address, TYPED)))
    address = str(web_address(address))
    state = {"title": page.title, "zone": fetched.first_zone, "threshold": threshold}
    if (address, topic.name) not in {(row["address"], row["topic"]) for row in store.sources()}:
        state |= _state(fetched) | {"text": page.body}  # or a change since then would be lost
    with store.writing() as connection:
        keep_topic(connection, topic)
        keep_source(connection, address, topic.name, **state)


def update(store: Store, taste_for: Callable[[str], Taste]) -> Update:
    """Each source is stored as it arrives, and one that fails is only noted."""
    result = Update([], [], {})

    def keep(source: sqlite3.Row, fetched: Fetched) -> None:
        if fetched.is_unchanged:
            _set_fault(store, source, None)
        elif source["topic"] is None:
            result.new.extend(_keep_feed(store, source, fetched))
        elif change := _keep_page(store, source, fetched, taste_for(source["topic"])):
            result.changes.append(change)

    async def renew(fetcher: Fetcher, source: sqlite3.Row) -> None:
        address = source["address"]
        try:
            fetched = await fetcher.get(address, source["zone"], source["etag"], source["modified"])
            await asyncio.to_thread(keep, source, fetched)
        except StorageError:
            raise
        except Exception as error:  # whatever a stranger's bytes bring about is that source's fault
            result.faults[without_password(address)] = str(error)
            _set_fault(store, source, str(error))

    async def renew_all(fetcher: Fetcher) -> None:
        # Where a site allows only one request, each of its feeds gets a turn in time.
        sources = store.sources()
        random.Random().shuffle(sources)  # which leaves the caller's seeded stream alone
        await asyncio.gather(*(renew(fetcher, source) for source in sources))

    with_fetcher(renew_all)
    result.changes.sort(key=lambda change: -change.score)
    return result


def _keep_feed(store: Store, source: sqlite3.Row, fetched: Fetched) -> list[int]:
    if not (feed := feed_of(fetched)):
        raise FetchError("it is no longer RSS or Atom")
    _note_if_cut_short(feed, without_password(source["address"]))
    with store.writing() as connection:
        if not change_source(connection, source, title=feed.title, **_state(fetched)):
            return []
        entries = feed.entries_for(source["address"])
        return keep_entries(connection, entries, source["id"], fetched.zone)


def _keep_page(store: Store, source: sqlite3.Row, fetched: Fetched, taste: Taste) -> Change | None:
    (title, text), address = page_of(fetched), without_password(source["address"])
    news = relevant_news(source["text"], text, taste, source["threshold"])
    state = _state(fetched) | {"title": title, "text": remembered(source["text"], text)}
    with store.writing() as connection:
        if not (change_source(connection, source, **state) and news):
            return None
        key, title = f"{address} {digest(news.text)}", f"Changed: {title or address}"
        entry = Entry(key, fetched.address, title, news.text)
        item = keep_entries(connection, [entry], source["id"], fetched.zone)
    return Change(address, source["topic"], next(iter(item), None), *news)


def _set_fault(store: Store, source: sqlite3.Row, fault: str | None) -> None:
    with store.writing() as connection:
        change_source(connection, source, fault=fault)


def _state(fetched: Fetched) -> dict[str, Any]:
    etag, modified = map(fetched.headers.get, ("etag", "last-modified"))
    return {"etag": etag, "modified": modified, "fault": None}
