"""One SQLite file with a schema version, in which a commit survives a crash."""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from typing import Any

from sortal.base.errors import InputError, SortalError


class Database:
    """It is made on the first write, for its owner alone. Any thread may use it."""

    def __init__(self, path: Path, kind: str, steps: tuple[str, ...]) -> None:
        """`kind` is four letters. `steps` are scripts, each of which leads to the next version."""
        self.path, self._steps, self._lock = path, steps, RLock()
        self._application = int.from_bytes(kind.encode(), "big")
        self._connection = self._opened() if path.exists() else None

    def rows(self, query: str, *values: Any) -> list[sqlite3.Row]:
        with self._lock, self._faults():
            if not self._connection and self.path.exists():  # which another process has made
                self._connection = self._opened()
            return self._connection.execute(query, values).fetchall() if self._connection else []

    @contextmanager
    def writing(self) -> Iterator[sqlite3.Connection]:
        """One transaction, which is on the disk once the block ends."""
        with self._lock, self._faults():
            self._connection = self._connection or self._opened()
            with self._connection:
                self._connection.execute("begin immediate")
                yield self._connection

    def close(self) -> None:
        with self._lock:
            if self._connection:
                self._connection.close()

    def _opened(self) -> sqlite3.Connection:
        with self._faults():
            if not self.path.exists():
                os.close(os.open(self.path, os.O_CREAT | os.O_WRONLY, 0o600))
            connection = sqlite3.connect(
                self.path, 30, isolation_level=None, check_same_thread=False
            )
            connection.row_factory = sqlite3.Row
            try:
                self._migrate(connection)
            except BaseException:
                connection.close()
                raise
        return connection

    def _migrate(self, connection: sqlite3.Connection) -> None:
        connection.executescript("pragma synchronous = extra; pragma foreign_keys = on")
        with connection:
            connection.execute("begin" if self.path.stat().st_size else "begin immediate")
            application, version, tables = (
                connection.execute(query).fetchone()[0]
                for query in (
                    "pragma application_id",
                    "pragma user_version",
                    "select count(*) from sqlite_master",
                )
            )
            if tables and application != self._application:
                raise InputError(f"{self.path} is another kind of database. Name another file.")
            if version > len(self._steps):
                raise InputError(
                    f"{self.path} is from a newer Sortal (schema {version}; this one reads "
                    f"{len(self._steps)}). Upgrade Sortal."
                )
            for number, step in enumerate(self._steps[version:], version + 1):
                marks = (
                    f"pragma application_id = {self._application}; pragma user_version = {number}"
                )
                for statement in f"{step};{marks}".split(";"):
                    connection.execute(statement)

    @contextmanager
    def _faults(self) -> Iterator[None]:
        try:
            yield
        except (sqlite3.DatabaseError, OSError) as error:
            raise StorageError(f"Cannot use the database {self.path}: {error}.") from error


class StorageError(SortalError):
    """The disk or the file is at fault, and not what was to be stored."""
