"""Forests in one SQLite file, which several processes may share."""

import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import astuple, replace

from storyforest.errors import StoreError
from storyforest.store.base import FORMAT_VERSION, Commit, Head, Store, check_format

_APPLICATION_ID = int.from_bytes(b"StFo")
_WAIT_FOR_TURN_SECONDS = 600
_KEYS_A_QUERY = 500
_SCHEMA = (
    "CREATE TABLE heads (forest TEXT PRIMARY KEY, revision INTEGER, epoch INTEGER, seq INTEGER)",
    "CREATE TABLE records (forest TEXT, kind TEXT, key TEXT, value BLOB, PRIMARY KEY (forest, kind, key))",
    "CREATE TABLE members (forest TEXT, name TEXT, member TEXT, PRIMARY KEY (forest, name, member))"
    " WITHOUT ROWID",
    "CREATE TABLE changes (forest TEXT, seq INTEGER, body BLOB, PRIMARY KEY (forest, seq))",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class SqliteStore(Store):
    def __init__(self, path: str, forest: str) -> None:
        self.forest = forest
        self._path = path
        with self._errors():
            self._db = sqlite3.connect(path, timeout=_WAIT_FOR_TURN_SECONDS, isolation_level=None)
            self._prepare()

    def head(self) -> Head:
        with self._errors():
            row = self._db.execute(
                "SELECT revision, epoch, seq FROM heads WHERE forest = ?", (self.forest,)
            ).fetchone()
        return Head(*row or ())

    def get(self, kind: str, keys: Sequence[str]) -> list[bytes | None]:
        found: dict[str, bytes] = {}
        with self._errors():
            for start in range(0, len(keys), _KEYS_A_QUERY):
                some = keys[start : start + _KEYS_A_QUERY]
                marks = ",".join("?" * len(some))
                query = f"SELECT key, value FROM records WHERE forest = ? AND kind = ? AND key IN ({marks})"
                found.update(self._db.execute(query, (self.forest, kind, *some)))
        return [found.get(key) for key in keys]

    def members(self, index: str, after: str, limit: int) -> list[str]:
        query = "SELECT member FROM members WHERE forest = ? AND name = ? AND member > ? ORDER BY 1 LIMIT ?"
        with self._errors():
            return [member for (member,) in self._db.execute(query, (self.forest, index, after, limit))]

    def changes(self, after: int, limit: int) -> list[bytes]:
        query = "SELECT body FROM changes WHERE forest = ? AND seq > ? ORDER BY seq LIMIT ?"
        with self._errors():
            return [body for (body,) in self._db.execute(query, (self.forest, after, limit))]

    def commit(self, commit: Commit) -> Head:
        forest = self.forest
        records = [(forest, kind, *item) for kind, items in commit.records.items() for item in items.items()]
        members = [(forest, name, *item) for name, items in commit.indexes.items() for item in items.items()]
        with self.turn():
            head = commit.advance(self.head())
            write = self._db.executemany
            write(
                "INSERT INTO records VALUES (?, ?, ?, ?) ON CONFLICT DO UPDATE SET value = excluded.value",
                (row for row in records if row[3] is not None),
            )
            write(
                "DELETE FROM records WHERE forest = ? AND kind = ? AND key = ?",
                (row[:3] for row in records if row[3] is None),
            )
            write("INSERT OR IGNORE INTO members VALUES (?, ?, ?)", (row[:3] for row in members if row[3]))
            write(
                "DELETE FROM members WHERE forest = ? AND name = ? AND member = ?",
                (row[:3] for row in members if not row[3]),
            )
            write(
                "INSERT INTO changes VALUES (?, ?, ?)",
                ((forest, *change) for change in enumerate(commit.changes, commit.expected.seq + 1)),
            )
            self._set_head(head)
        return head

    def claim(self) -> int:
        with self.turn():
            head = self.head()
            self._set_head(replace(head, epoch=head.epoch + 1))
        return head.epoch + 1

    @contextmanager
    def turn(self) -> Iterator[None]:
        with self._errors():
            if self._db.in_transaction:
                yield
            else:
                self._db.execute("BEGIN IMMEDIATE")
                with self._db:
                    yield

    def close(self) -> None:
        self._db.close()

    def _set_head(self, head: Head) -> None:
        self._db.execute("REPLACE INTO heads VALUES (?, ?, ?, ?)", (self.forest, *astuple(head)))

    def _prepare(self) -> None:
        if self._is_empty():
            self._db.execute("PRAGMA journal_mode = WAL")
            with self.turn():
                if self._is_empty():  # Another process may have been first.
                    for statement in _SCHEMA:
                        self._db.execute(statement)
        if self._db.execute("PRAGMA application_id").fetchone()[0] != _APPLICATION_ID:
            raise StoreError(f"{self._path} is another program's database, not a Story Forest store.")
        check_format(self._db.execute("PRAGMA user_version").fetchone()[0], self._path)
        self._db.execute("PRAGMA synchronous = FULL")
        self._db.execute("PRAGMA cache_size = -65536")

    def _is_empty(self) -> bool:
        return self._db.execute("SELECT 1 FROM sqlite_master").fetchone() is None

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise StoreError(f"The store {self._path} cannot be used: {error}.") from error
