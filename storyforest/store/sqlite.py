"""Forests in one SQLite file, which several processes may share."""

import json
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from math import inf
from pathlib import Path
from typing import Any

from storyforest.domain.errors import StoreError
from storyforest.store.contract import (
    FORMAT_VERSION,
    PAGE,
    RECORDS_A_PAGE,
    Commit,
    Head,
    IndexHome,
    Logged,
    Piece,
    Size,
    Store,
    StoreAway,
    StoreFull,
    Upgrade,
    even_when_full,
)
from storyforest.store.sqlite_file import SqliteFile

_KEYS_A_QUERY = 500


class SqliteStore(Store):
    """The `Store` on an SQLite file. Writers queue for its lock, and readers do not wait."""

    def __init__(
        self,
        path: str,
        forest: str,
        upgrade: Upgrade | None = None,
        *,
        shared: bool = True,
        read_only: bool = False,
    ) -> None:
        """Only a new file may be opened without an `upgrade`."""
        self.forest = forest
        self.address = path
        self.index_home = IndexHome(str(Path(path).resolve()))
        self._file = SqliteFile(path, shared)
        self._run = self._file.run
        self.is_backup = self._file.is_backup  # When it was opened.
        try:
            if self._file.format < FORMAT_VERSION:
                assert upgrade
                self._upgrade(upgrade, read_only)
        except BaseException:
            self.close()
            raise

    def head(self) -> Head:
        rows = self._run("SELECT revision, epoch, seq FROM forests WHERE forest = ?", self.forest)
        return Head(*rows[0]) if rows else Head()

    def get(self, kind: str, keys: Sequence[str]) -> list[bytes | None]:
        found: dict[str, bytes] = {}
        for start in range(0, len(keys), _KEYS_A_QUERY):
            some = keys[start : start + _KEYS_A_QUERY]
            marks = ",".join("?" * len(some))
            query = f"SELECT key, value FROM records WHERE forest = ? AND kind = ? AND key IN ({marks})"
            found.update(self._run(query, self.forest, kind, *some))
        return [found.get(key) for key in keys]

    def records(self, kind: str) -> Iterator[dict[str, bytes]]:
        query = "SELECT key, value FROM records WHERE forest = ? AND kind = ? AND key >= ? ORDER BY 1 LIMIT ?"
        start = ""
        while found := self._run(query, self.forest, kind, start, RECORDS_A_PAGE):
            yield dict(found)
            start = found[-1][0] + "\0"

    def members(self, index: str, after: str, limit: int) -> list[str]:
        query = "SELECT member FROM members WHERE forest = ? AND name = ? AND member > ? ORDER BY 1 LIMIT ?"
        return self._members(query, self.forest, index, after, limit)

    def seek(self, index: str, prefixes: Sequence[str]) -> list[str | None]:
        query = """SELECT (SELECT member FROM members WHERE forest = ? AND name = ? AND member >= prefix.value
            ORDER BY member LIMIT 1) AS member FROM json_each(?) AS prefix ORDER BY prefix.key"""
        found = self._members(query, self.forest, index, json.dumps(list(prefixes), ensure_ascii=False))
        return [
            member if member and member.startswith(prefix) else None
            for member, prefix in zip(found, prefixes, strict=True)
        ]

    def log(self, after: int, limit: int) -> list[Logged]:
        query = "SELECT seq, time, body FROM changes WHERE forest = ? AND seq > ? ORDER BY seq LIMIT ?"
        return [Logged(*row) for row in self._run(query, self.forest, after, limit)]

    def commit(self, commit: Commit) -> Head:
        with self.writing():
            piece = commit.writes(self.head())
            if not even_when_full.get():
                self._file.require_room()
            self._write(piece)
        return commit.head

    def trim(self, first: int) -> None:
        with self.writing():
            self._run("DELETE FROM changes WHERE forest = ? AND seq < ?", self.forest, first)

    def rewrite_log(self, rewrite: Callable[[bytes], bytes]) -> None:
        with self.writing():
            after = 0
            while log := self.log(after, PAGE):
                rows = [(rewrite(change.body), self.forest, change.seq) for change in log]
                self._file.run_many("UPDATE changes SET body = ? WHERE forest = ? AND seq = ?", rows)
                after = log[-1].seq

    def drop_indexes(self, prefix: str) -> None:
        query = "DELETE FROM members WHERE forest = ?1 AND name >= ?2 AND name < ?2 || x'FF'"
        with self.writing():
            self._run(query, self.forest, prefix)

    def claim(self) -> int:
        with self.writing():
            head = self.head()
            self._write(Piece(head=Head(head.revision, head.epoch + 1, head.seq)))
        return head.epoch + 1

    def writing(self) -> AbstractContextManager[object]:
        if self._file.is_backup:
            self._file.verify()
            with self._file.transaction():
                if self._file.seal is not None:  # Another process may have been first.
                    self._resume()
            self._file.is_backup = False
        return self._file.transaction()

    def dump(self) -> Generator[Piece, None, None]:
        with self._file.transaction("DEFERRED") as db:
            head = self.head()
            for (kind,) in self._run("SELECT DISTINCT kind FROM records WHERE forest = ?", self.forest):
                yield from (Piece({kind: dict(records)}) for records in self.records(kind))
            rows = db.execute("SELECT name, member FROM members WHERE forest = ?", (self.forest,))
            while some := rows.fetchmany(PAGE):
                piece = Piece()
                for index, member in some:
                    piece.indexes.setdefault(index, {})[member] = True
                yield piece
            yield from self.dump_log(head)

    def load(self, pieces: Iterable[Piece], replace: bool) -> None:
        with self.writing():
            before = self.head()
            if before.revision and not replace:
                raise StoreError(f"{self.address} already has the forest {self.forest!r}.")
            for table in ("records", "members", "changes"):
                self._run(f"DELETE FROM {table} WHERE forest = ?", self.forest)
            for piece in pieces:
                self._write(piece.no_earlier_than(before.epoch + 1))

    def drop(self) -> None:
        self.load([Piece(head=Head())], replace=True)

    def scrub(self) -> list[str]:
        """Deleted rows are zeroed, but copies of them stay in pages that were split, and in the log."""
        left = []
        try:
            self.compact()
        except (StoreFull, StoreAway) as error:
            left.append(f"The file could not be written afresh, and may hold parts of the text. {error}")
        if self._run("PRAGMA wal_checkpoint(TRUNCATE)")[0][0]:
            left.append(
                f"Another process keeps {self.address}-wal, which holds the text, in use. Run this again."
            )
        return left

    def forests(self) -> list[str]:
        return [name for (name,) in self._run("SELECT forest FROM forests WHERE revision > 0 ORDER BY 1")]

    def size(self) -> Size:
        return self._file.size()

    def note(self, key: str) -> bytes | None:
        rows = self._run("SELECT value FROM notes WHERE key = ? AND expires > ?", key, time.time())
        return rows[0][0] if rows else None

    def notes(self, prefix: str) -> dict[str, bytes]:
        # No UTF-8 holds the byte FF.
        query = "SELECT key, value FROM notes WHERE key >= ?1 AND key < ?1 || x'FF' AND +expires > ?2"
        return dict(self._run(query, prefix, time.time()))

    def note_lives(self) -> dict[str, float]:
        return dict(self._run("SELECT key, expires - ? FROM notes WHERE +expires < ?", time.time(), inf))

    def put_note(
        self,
        key: str,
        value: bytes | None,
        seconds: float | None = None,
        only_if: Sequence[bytes | None] = (),
    ) -> bool:
        with self.writing():
            if only_if and self.note(key) not in only_if:
                return False
            now = time.time()
            self._run("DELETE FROM notes WHERE key = ? OR expires <= ?", key, now)
            if value is not None:
                self._run("INSERT INTO notes VALUES (?, ?, ?)", key, value, now + (seconds or inf))
        return True

    @property
    def is_sealed(self) -> bool:
        return self._file.seal is not None

    def verify(self) -> None:
        self._file.verify()

    def compact(self) -> None:
        """Write the file afresh, with no trace of what was deleted from it."""
        self._run("VACUUM")

    def close(self) -> None:
        self._file.close()

    def _upgrade(self, upgrade: Upgrade, read_only: bool) -> None:
        with self._file.upgrading(read_only) as is_old:
            self._file.is_backup = False
            if is_old:
                for forest in map(self.of, self.forests()):
                    forest.claim()
                    upgrade(forest)
                if self.is_backup and not self._file.is_copy:
                    self._resume()

    def _resume(self) -> None:
        """A backup that is put to use as a store has been restored, in effect."""
        from storyforest.store import resumption  # It needs much that no other opening does.

        self._run("DELETE FROM seal")
        for forest in map(self.of, self.forests()):
            reach = resumption.reach_of(forest)
            forest._write(resumption.resumption(forest.forest, forest.head(), reach.state, reach))

    def _members(self, query: str, *values: object) -> list[Any]:
        """As one row, for the driver gives up the GIL at each, and a busy thread is slow to hand it back."""
        return list(json.loads(self._run(f"SELECT json_group_array(member) FROM ({query})", *values)[0][0]))

    def _write(self, piece: Piece) -> None:
        forest, write = self.forest, self._file.run_many
        records = [(forest, kind, *item) for kind, items in piece.records.items() for item in items.items()]
        # In the table's order, which keeps its pages in the processor's cache.
        members = [
            (forest, name, *item) for name in sorted(piece.indexes) for item in piece.indexes[name].items()
        ]
        # Deletions come first, so that the rest can use their pages.
        write(
            "DELETE FROM records WHERE forest = ? AND kind = ? AND key = ?",
            (row[:3] for row in records if row[3] is None),
        )
        write(
            "DELETE FROM members WHERE forest = ? AND name = ? AND member = ?",
            (row[:3] for row in members if not row[3]),
        )
        write(
            "INSERT INTO records VALUES (?, ?, ?, ?)"
            " ON CONFLICT (forest, kind, key) DO UPDATE SET value = excluded.value",
            (row for row in records if row[3] is not None),
        )
        write("INSERT OR IGNORE INTO members VALUES (?, ?, ?)", (row[:3] for row in members if row[3]))
        write("INSERT INTO changes VALUES (?, ?, ?, ?)", ((forest, *change) for change in piece.log))
        if piece.head:
            head = piece.head
            self._run("REPLACE INTO forests VALUES (?, ?, ?, ?)", forest, head.revision, head.epoch, head.seq)
