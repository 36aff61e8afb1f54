"""Sorting articles by time on disk, so that the size of the input does not matter."""

import sqlite3
from collections.abc import Iterator

from storyforest.intake.article import Received


class Spool:
    def __init__(self) -> None:
        # SQLite keeps a database without a name in a temporary file, and deletes it on closing.
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE spool (forest TEXT, time INTEGER, id TEXT, body TEXT)")
        self._db.execute("CREATE INDEX in_order ON spool (forest, time, id)")
        self.size = 0

    def add(self, received: Received) -> None:
        row = (received.forest, received.time, received.id, received.model_dump_json())
        self._db.execute("INSERT INTO spool VALUES (?, ?, ?, ?)", row)
        self.size += 1

    def batches(self, size: int) -> Iterator[list[Received]]:
        """The articles in (time, id) order, one forest after another. No batch mixes forests."""
        for forest in self._db.execute("SELECT DISTINCT forest FROM spool ORDER BY forest").fetchall():
            rows = self._db.execute("SELECT body FROM spool WHERE forest = ? ORDER BY time, id, rowid", forest)
            while batch := rows.fetchmany(size):
                yield [Received.model_validate_json(body) for (body,) in batch]

    def close(self) -> None:
        self._db.close()
