"""An SQLite file: its tables, its room, and the connections that threads borrow."""

import shutil
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from queue import Empty, LifoQueue
from typing import Any

from storyforest.errors import StoreError
from storyforest.store.base import FORMAT_VERSION, Size, StoreAway, StoreFull, check_format

# Deleting writes to the disk too, so intake stops while this much is left.
RESERVED_BYTES = 32 << 20

_APPLICATION_ID = int.from_bytes(b"StFo")
_WAIT_FOR_TURN_SECONDS = 600
_SCHEMA = (
    "CREATE TABLE heads (forest TEXT PRIMARY KEY, revision INTEGER, epoch INTEGER, seq INTEGER)",
    "CREATE TABLE records (forest TEXT, kind TEXT, key TEXT, value BLOB, PRIMARY KEY (forest, kind, key))",
    "CREATE TABLE members (forest TEXT, name TEXT, member TEXT, PRIMARY KEY (forest, name, member))"
    " WITHOUT ROWID",
    "CREATE TABLE changes (forest TEXT, seq INTEGER, time INTEGER, body BLOB, PRIMARY KEY (forest, seq))",
    "CREATE TABLE notes (key TEXT PRIMARY KEY, value BLOB, expires REAL)",
    "CREATE INDEX expiries ON notes (expires)",
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class SqliteFile:
    """A thread borrows a connection for one statement, or for one transaction."""

    def __init__(self, path: str, shared: bool) -> None:
        """A file that is not shared has no write-ahead log, so that a read-only disk can hold it."""
        self._shared = shared
        self._name = path
        self._path = None if path == ":memory:" else Path(path).absolute()
        self._held = threading.local()
        self._idle: LifoQueue[sqlite3.Connection] = LifoQueue()
        self._closed = False
        try:
            # The writer mostly gets this one, and it alone needs a large cache.
            self._idle.put(self._connect(cache_kib=65536))
            self._prepare()
        except StoreError:
            self.close()
            raise

    def run(self, query: str, *values: object) -> list[Any]:
        with self._borrow() as db:
            return db.execute(query, values).fetchall()

    def run_many(self, query: str, rows: Iterable[Sequence[object]]) -> None:
        with self._borrow() as db:
            db.executemany(query, rows)

    @contextmanager
    def transaction(self, mode: str = "IMMEDIATE") -> Iterator[sqlite3.Connection]:
        with self._borrow() as db:
            if db.in_transaction:
                yield db
            else:
                if self._shared and mode == "IMMEDIATE":  # A backup may have been put to use as a store.
                    db.execute("PRAGMA journal_mode = WAL")
                db.execute(f"BEGIN {mode}")
                with db:
                    yield db

    def size(self) -> Size:
        pages, unused, size = (
            self.run(f"PRAGMA {name}")[0][0] for name in ("page_count", "freelist_count", "page_size")
        )
        limit = None
        if self._path:
            limit = pages * size + shutil.disk_usage(self._path.parent).free - RESERVED_BYTES
        return Size((pages - unused) * size, limit)

    def require_room(self) -> None:
        used, limit = self.size()
        if limit is not None and used >= limit:
            raise self._full()

    def close(self) -> None:
        self._closed = True
        while not self._idle.empty():
            self._idle.get().close()

    @contextmanager
    def _borrow(self) -> Iterator[sqlite3.Connection]:
        held = getattr(self._held, "db", None)
        db = self._held.db = held or self._take()
        try:
            yield db
        except sqlite3.Error as error:
            raise self._explain(error) from error
        finally:
            if not held:
                self._held.db = None
                self._idle.put(db)

    def _take(self) -> sqlite3.Connection:
        if self._closed:
            raise StoreError(f"The store {self._name} is closed.")
        try:
            return self._idle.get(block=self._path is None)  # A store in memory has one connection.
        except Empty:
            return self._connect(cache_kib=8192)

    def _connect(self, cache_kib: int) -> sqlite3.Connection:
        try:
            db = sqlite3.connect(
                self._path or self._name,
                _WAIT_FOR_TURN_SECONDS,
                isolation_level=None,
                check_same_thread=False,
            )
            db.execute("PRAGMA synchronous = FULL")
            db.execute(f"PRAGMA journal_size_limit = {64 << 20}")
            db.execute(f"PRAGMA cache_size = -{cache_kib}")
        except sqlite3.Error as error:
            raise self._explain(error) from error
        return db

    def _prepare(self) -> None:
        if self._is_empty():
            with self.transaction():
                if self._is_empty():  # Another process may have been first.
                    for statement in _SCHEMA:
                        self.run(statement)
        if self.run("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            raise StoreError(f"{self._name} is another program's database, not a Story Forest store.")
        check_format(self.run("PRAGMA user_version")[0][0], self._name)

    def _is_empty(self) -> bool:
        return not self.run("SELECT 1 FROM sqlite_master LIMIT 1")

    def _explain(self, error: sqlite3.Error) -> StoreError:
        name = getattr(error, "sqlite_errorname", "")
        if name == "SQLITE_FULL":
            return self._full()
        if name in ("SQLITE_IOERR_WRITE", "SQLITE_IOERR_SHMSIZE"):  # How a quota or a size limit shows.
            return StoreFull(f"The store {self._name} cannot be written. Its disk or its quota may be full.")
        if name.startswith("SQLITE_BUSY"):
            return StoreAway(f"The store {self._name} is locked by another process.")
        return StoreError(f"The store {self._name} cannot be used: {error}.")

    def _full(self) -> StoreFull:
        return StoreFull(
            f"The disk of {self._name} is full, and nothing was written. "
            "Free some space, or make room with `storyforest expire`."
        )
