"""The reading list's database. It holds what was read and rated; profiles follow from that."""

import hashlib
import sqlite3
import time
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from sortal.base.database import Database
from sortal.base.errors import InputError
from sortal.corpus.table import listed

DEFAULT_TOPIC, DEFAULT_LANGUAGE = "general", "english"
_STEPS = (
    """
    create table topics (
        name text primary key collate nocase, interest text not null, language text not null
    );
    create table sources (
        id integer primary key, address text not null, title text not null,
        topic text references topics on delete cascade,  -- of a watched page, and null for a feed
        zone integer not null, etag text, modified text,
        text text, threshold real,  -- of a watched page
        checked real not null, fault text
    );
    create table items (
        id integer primary key autoincrement, key text not null unique,
        source integer references sources on delete set null,
        address text not null, title text not null, text text not null,
        zone integer not null, published real not null
    );
    create table marks (
        topic text not null references topics on delete cascade,
        item integer not null references items,
        rating integer check (rating between 1 and 5), opened integer not null, time real not null,
        primary key (topic, item)
    );
    create index marks_by_item on marks (item)
    """,
)


class Entry(NamedTuple):
    key: str  # by which it is known when it comes again
    address: str
    title: str
    text: str
    published: float | None = None


class Topic(NamedTuple):
    name: str
    interest: str = ""
    language: str = DEFAULT_LANGUAGE


class Store(Database):
    def __init__(self, path: Path) -> None:
        super().__init__(path, "SoRd", _STEPS)

    def topic(self, name: str | None, may_be_new: bool = False) -> Topic:
        """Without a name it is the only topic, or else the default one."""
        known = {row["name"].casefold(): Topic(*row) for row in self.rows("select * from topics")}
        if name is None and len(known) == 1:
            return next(iter(known.values()))
        if (own := " ".join((name or DEFAULT_TOPIC).split())).casefold() in known:
            return known[own.casefold()]
        names = listed(topic.name for topic in known.values())
        if name is None and known:
            raise InputError(f"Name one of the topics with --topic: {names}.")
        if not own or not (may_be_new or name is None):
            raise InputError(f"There is no topic {name!r}" + (f", only {names}." if known else "."))
        return Topic(own)

    def topics(self) -> list[sqlite3.Row]:
        """With how many items were rated, and how many opened, for each."""
        return self.rows(
            """select name, interest, language, count(rating) as rated,
                coalesce(sum(opened), 0) as opened
            from topics left join marks on topic = name group by name"""
        )

    def set_topic(self, topic: Topic) -> None:
        with self.writing() as connection:
            connection.execute(
                """insert into topics values (?, ?, ?) on conflict do update
                set interest = excluded.interest, language = excluded.language""",
                topic,
            )

    def delete_topic(self, topic: Topic) -> None:
        with self.writing() as connection:
            connection.execute("delete from topics where name = ?", [topic.name])

    def sources(self) -> list[sqlite3.Row]:
        """The feeds and the watched pages, in the order in which they were added."""
        return self.rows(
            """select *, datetime(checked, 'unixepoch', 'localtime') as checked_locally
            from sources order by id"""
        )

    def item(self, id: int) -> sqlite3.Row:
        if not 0 < id < 2**63 or not (rows := self.rows("select * from items where id = ?", id)):
            raise InputError(f"There is no item {id}. `sortal reader list` shows their numbers.")
        return rows[0]

    def items(self, topic: Topic) -> list[sqlite3.Row]:
        """All of them, the newest first, with their marks for that topic."""
        return self.rows(
            """select items.*, rating, opened,
                exists (select 1 from marks any where any.item = id and any.opened) as was_read
            from items left join marks on item = id and topic = ? order by published desc, id""",
            topic.name,
        )

    def mark(self, topic: Topic, ids: Iterable[int], rating: int | None) -> None:
        """With no rating they were opened, which leaves an earlier rating as it is. 0 unmarks."""
        with self.writing() as connection:
            if rating == 0:
                unmark = "delete from marks where topic = ? and item = ?"
                connection.executemany(unmark, [(topic.name, id) for id in ids])
                return
            keep_topic(connection, topic)
            connection.executemany(
                """insert into marks values (?, ?, ?, ?, ?) on conflict do update set
                    rating = coalesce(excluded.rating, rating),
                    opened = max(excluded.opened, opened), time = excluded.time""",
                [(topic.name, id, rating, rating is None, time.time()) for id in ids],
            )

    def delete_item(self, id: int) -> None:
        with self.writing() as connection:
            connection.execute("delete from marks where item = ?", [self.item(id)["id"]])
            connection.execute("delete from items where id = ?", [id])

    def delete_sources(self, ids: Iterable[int]) -> None:
        with self.writing() as connection:
            for id in ids:
                unmarked = "id not in (select item from marks)"
                connection.execute(f"delete from items where source = ? and {unmarked}", [id])
                connection.execute("delete from sources where id = ?", [id])


def keep_topic(connection: sqlite3.Connection, topic: Topic) -> None:
    connection.execute("insert or ignore into topics values (?, ?, ?)", topic)


def keep_source(
    connection: sqlite3.Connection, address: str, topic: str | None, **state: Any
) -> int:
    """Add or change a feed, or a page that is watched for a topic, and give its number."""
    state["checked"] = time.time()
    same = "where address = :address and topic is :topic returning id"
    values = state | {"address": address, "topic": topic}
    changes = ", ".join(f"{name} = :{name}" for name in state)
    insert = (
        f"insert into sources ({', '.join(values)}) values (:{', :'.join(values)}) returning id"
    )
    rows = connection.execute(f"update sources set {changes} {same}", values).fetchall()
    return int((rows or connection.execute(insert, values).fetchall())[0][0])


def change_source(connection: sqlite3.Connection, source: sqlite3.Row, **state: Any) -> bool:
    """Unless it was removed while it was being fetched."""
    same = "select 1 from sources where id = ? and address = ?"
    is_there = connection.execute(same, (source["id"], source["address"])).fetchone()
    return bool(is_there and keep_source(connection, source["address"], source["topic"], **state))


def keep_entries(
    connection: sqlite3.Connection, entries: Iterable[Entry], source: int | None, zone: int
) -> list[int]:
    """The numbers of the items that are new.

    A known item gets its latest text, unless it has a mark: that stays with the text that was
    read. A page or a file that has changed since is then a new item.
    """
    known = """select title, text, exists (select 1 from marks where item = id)
        from items where key = ?"""
    insert = "insert into items values (null, ?, ?, ?, ?, ?, ?, ?)"
    change = "update items set (source, address, title, text, zone) = (?, ?, ?, ?, ?) where key = ?"
    new, now, met = [], time.time(), set[str]()
    for key, address, title, text, published in entries:
        old = connection.execute(known, [key]).fetchone()
        is_other = old and (title, text) != old[:2] and (key in met or (old[2] and source is None))
        met.add(key)
        if is_other:
            old = connection.execute(known, [key := f"{key} {digest(title + text)}"]).fetchone()
        values = key, source, address, title, text, zone, min(published or now, now)
        if not old:
            new.append(connection.execute(insert, values).lastrowid or 0)
        elif not old[2]:
            connection.execute(change, (source, address, title, text, zone, key))
    return new


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
