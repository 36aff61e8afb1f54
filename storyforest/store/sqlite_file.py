"""An SQLite file: its tables, its room, and the connections that threads borrow."""

import os
import shutil
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from queue import Empty, LifoQueue
from tempfile import TemporaryDirectory
from time import monotonic
from typing import Any

from storyforest.domain.errors import StoreError
from storyforest.store.contract import FORMAT_VERSION, Size, StoreAway, StoreDamaged, StoreFull, check_format
from storyforest.store.seals import is_intact

# Deleting writes to the disk too, so intake stops while this much is left.
RESERVED_BYTES = 32 << 20

_APPLICATION_ID = int.from_bytes(b"StFo")
_WAIT_FOR_TURN_SECONDS = 600
_LOOK_FOR_TURN_MS = 3
# Damage for which SQLite has no code of its own.
_DAMAGE = ("no such column", "no such table", "unsupported file format", "Could not decode")
_SEAL_TABLE = "CREATE TABLE seal (digest BLOB)"  # Only a backup has a row in it.
_SCHEMA = (
    "CREATE TABLE forests (forest TEXT PRIMARY KEY, revision INTEGER, epoch INTEGER, seq INTEGER)",
    "CREATE TABLE records (forest TEXT, kind TEXT, key TEXT, value BLOB, PRIMARY KEY (forest, kind, key))",
    "CREATE TABLE members (forest TEXT, name TEXT, member TEXT, PRIMARY KEY (forest, name, member))"
    " WITHOUT ROWID",
    "CREATE TABLE changes (forest TEXT, seq INTEGER, time INTEGER, body BLOB, PRIMARY KEY (forest, seq))",
    "CREATE TABLE notes (key TEXT PRIMARY KEY, value BLOB, expires REAL)",
    "CREATE INDEX expiries ON notes (expires)",
    _SEAL_TABLE,
    f"PRAGMA application_id = {_APPLICATION_ID}",
    f"PRAGMA user_version = {FORMAT_VERSION}",
)


class SqliteFile:
    """The pool of connections behind a `SqliteStore`.

    A thread borrows a connection for one statement, or for one transaction.
    """

    def __init__(self, path: str, shared: bool) -> None:
        """A file that is not shared has no write-ahead log, so that a read-only disk can hold it."""
        self._shared = shared
        self._name = path
        self._path = None if path == ":memory:" else Path(path).absolute()
        self._held = threading.local()
        self._idle: LifoQueue[sqlite3.Connection] = LifoQueue()
        self._closed = False
        self._scratch: TemporaryDirectory[str] | None = None
        self._query_only = False
        self.is_backup = False  # Until it is put to use as a store.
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
                # A backup's bytes stay as they are until its seal has gone.
                if self._shared and mode == "IMMEDIATE" and not self.is_backup:
                    db.execute("PRAGMA journal_mode = WAL")
                _begin(db, mode)
                with db:
                    yield db

    @property
    def format(self) -> int:
        return int(self.run("PRAGMA user_version")[0][0])

    @property
    def is_copy(self) -> bool:
        """Whether an upgraded copy is read in the file's place."""
        return self._scratch is not None

    @property
    def seal(self) -> object:
        rows = self.run("SELECT digest FROM seal") if self.format > 1 else []
        return (rows[0][0] or b"") if rows else None

    def verify(self) -> None:
        """Reads the whole file. The thread must not be in a transaction."""
        if not self._path:
            return
        if (digest := self.seal) is not None:
            # Another process may put the backup to use meanwhile, which removes the seal.
            if not is_intact(self._path, digest) and self.seal is not None:
                raise self._damaged("it is not as `backup` wrote it")
            return
        if self._path.stat().st_size % self.run("PRAGMA page_size")[0][0]:
            raise self._damaged("its end is missing")
        if self.format == FORMAT_VERSION and not self._has_schema():
            raise self._damaged("its tables have changed")
        if (finding := self.run("PRAGMA integrity_check(1)")[0][0]) != "ok":
            raise self._damaged(finding.splitlines()[-1])

    @contextmanager
    def upgrading(self, read_only: bool) -> Iterator[bool]:
        """One transaction in which to upgrade the forests. Gives False if another process was first.

        A file that is not to be written, or cannot be, is read from now on through an upgraded copy.
        """
        assert self._path
        if read_only or self.is_backup:
            self.verify()
        if read_only or not (os.access(self._path, os.W_OK) and os.access(self._path.parent, os.W_OK)):
            self._move_to_copy()
        with self.transaction():
            if is_old := self.format < FORMAT_VERSION:
                # Without this table, processes of the old release that are still running cannot write.
                self.run("ALTER TABLE heads RENAME TO forests")
                self.run(_SEAL_TABLE)
                self.run(f"PRAGMA user_version = {FORMAT_VERSION}")
            yield is_old
        if self._scratch:
            self._query_only = True
            self._disconnect()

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
        self._disconnect()
        if self._scratch:
            self._scratch.cleanup()

    def _move_to_copy(self) -> None:
        self._scratch = TemporaryDirectory(prefix="storyforest-")
        copy = Path(self._scratch.name, "upgraded.db")
        with self._borrow() as db, closing(sqlite3.connect(copy)) as other:
            db.backup(other)
        self._disconnect()
        self._path, self._shared = copy, False

    def _disconnect(self) -> None:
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
        except UnicodeDecodeError as error:  # SQLite's own message quotes a damaged schema.
            raise self._damaged("its schema cannot be read") from error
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
            db.execute("PRAGMA secure_delete = ON")  # Deleted text is overwritten, however SQLite was built.
            db.execute(f"PRAGMA journal_size_limit = {64 << 20}")
            db.execute(f"PRAGMA cache_size = -{cache_kib}")
            db.execute(f"PRAGMA query_only = {self._query_only}")
        except sqlite3.Error as error:
            raise self._explain(error) from error
        except UnicodeDecodeError as error:
            raise self._damaged("its schema cannot be read") from error
        return db

    def _prepare(self) -> None:
        if self._is_empty():
            with self.transaction():
                if self._is_empty():  # Another process may have been first.
                    for statement in _SCHEMA:
                        self.run(statement)
        if self.run("PRAGMA application_id") != [(_APPLICATION_ID,)]:
            if self._has_schema():
                raise self._damaged("its header has changed")
            raise StoreError(f"{self._name} is another program's database, not a Story Forest store.")
        check_format(self.format, self._name)
        if self.format == 1:  # It had no seals, but every other file of it has a write-ahead log.
            self.is_backup = self.run("PRAGMA journal_mode") != [("wal",)]
        else:
            self.is_backup = self.seal is not None

    def _has_schema(self) -> bool:
        # SQLite quotes the name of a table that has been renamed.
        found = {sql for (sql,) in self.run("""SELECT replace(sql, '"', '') FROM sqlite_master""")}
        return found >= {statement for statement in _SCHEMA if statement.startswith("CREATE")}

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
        if name.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")) or str(error).startswith(_DAMAGE):
            return self._damaged(str(error))
        return StoreError(f"The store {self._name} cannot be used: {error}.")

    def _damaged(self, finding: str) -> StoreDamaged:
        return StoreDamaged(f"The store {self._name} is damaged: {finding}.")

    def _full(self) -> StoreFull:
        return StoreFull(
            f"The disk of {self._name} is full, and nothing was written. "
            "Free some space, or make room with `storyforest expire`."
        )


def _begin(db: sqlite3.Connection, mode: str) -> None:
    """Wait for the turn to write, and look often.

    Left to itself SQLite soon looks only every 100 ms, and misses the gaps between a busy writer's commits.
    """
    deadline = monotonic() + _WAIT_FOR_TURN_SECONDS
    db.execute(f"PRAGMA busy_timeout = {_LOOK_FOR_TURN_MS}")
    try:
        while True:
            try:
                db.execute(f"BEGIN {mode}")
                return
            except sqlite3.OperationalError as error:
                if not error.sqlite_errorname.startswith("SQLITE_BUSY") or monotonic() > deadline:
                    raise
    finally:
        db.execute(f"PRAGMA busy_timeout = {int(_WAIT_FOR_TURN_SECONDS * 1000)}")
