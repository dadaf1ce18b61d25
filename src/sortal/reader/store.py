"""The reading list's database. It holds what was read and rated; profiles follow from that."""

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
        """Without a rating they were opened, which leaves any earlier rating as it is."""
        with self.writing() as connection:
            keep_topic(connection, topic)
            connection.executemany(
                """insert into marks values (?, ?, ?, ?, ?) on conflict do update set
                    rating = coalesce(excluded.rating, rating),
                    opened = max(excluded.opened, opened), time = excluded.time""",
                [(topic.name, id, rating, rating is None, time.time()) for id in ids],
            )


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


def keep_entries(
    connection: sqlite3.Connection, entries: Iterable[Entry], source: int | None, zone: int
) -> list[int]:
    """The numbers of the items that are new. Those that were known get their latest text."""
    new, now = [], time.time()
    for key, address, title, text, published in entries:
        change = (
            "update items set address = ?, title = ?, text = ?, zone = ?, source = ? where key = ?"
        )
        if not connection.execute(change, (address, title, text, zone, source, key)).rowcount:
            values = key, source, address, title, text, zone, min(published or now, now)
            cursor = connection.execute(
                "insert into items values (null, ?, ?, ?, ?, ?, ?, ?)", values
            )
            new.append(cursor.lastrowid or 0)
    return new
