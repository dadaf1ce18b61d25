"""What people have entered. Nothing is ever deleted: an undone decision is only marked so."""

import json
import sqlite3
from pathlib import Path
from typing import Any, NamedTuple

from sortal.base.database import Database
from sortal.corpus.labels import Label

_SCHEMA = (
    """
    create table decisions (
        id integer primary key,
        document text not null,  -- JSON: its fields
        labels text not null,  -- JSON: a list, or null for a document that was skipped
        source text not null,
        made text not null default (strftime('%Y-%m-%dT%H:%M:%SZ')),
        undone text
    );
    create table notes (name text primary key, value text not null)
    """,
)


class Decision(NamedTuple):
    id: int
    document: dict[str, str]
    labels: list[Label] | None
    source: str


class Journal:
    def __init__(self, path: Path) -> None:
        self._database = Database(path, "SoWb", _SCHEMA)

    def decide(self, document: dict[str, str], labels: list[Label] | None, source: str) -> int:
        with self._database.writing() as connection:
            cursor = connection.execute(
                "insert into decisions (document, labels, source) values (?, ?, ?)",
                (json.dumps(document), json.dumps(labels), source),
            )
        return int(cursor.lastrowid or 0)

    def undo(self, decision: int) -> None:
        with self._database.writing() as connection:
            connection.execute(
                "update decisions set undone = strftime('%Y-%m-%dT%H:%M:%SZ') where id = ?",
                (decision,),
            )

    def decisions(self, after: int) -> list[tuple[Decision, bool]]:
        """In order, each with whether it still stands."""
        rows = self._database.rows("select * from decisions where id > ? order by id", after)
        return [(_decision(row), not row["undone"]) for row in rows]

    def note(self, name: str) -> Any:
        rows = self._database.rows("select value from notes where name = ?", name)
        return json.loads(rows[0]["value"]) if rows else None

    def keep(self, name: str, value: Any) -> None:
        with self._database.writing() as connection:
            connection.execute("replace into notes values (?, ?)", (name, json.dumps(value)))

    def close(self) -> None:
        self._database.close()


def _decision(row: sqlite3.Row) -> Decision:
    return Decision(
        row["id"], json.loads(row["document"]), json.loads(row["labels"]), row["source"]
    )
