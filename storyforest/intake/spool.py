"""Sorting articles by time on disk, so that the size of the input does not matter."""

import sqlite3
from collections.abc import Iterable, Iterator

from storyforest.intake.article import Received


class Spool:
    """Of several versions of an article, it keeps the one that would win."""

    def __init__(self, articles: Iterable[Received]) -> None:
        # SQLite keeps a database without a name in a temporary file, and deletes it on closing.
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE spool (forest, id, time, body, PRIMARY KEY (forest, id))")
        self._db.execute("CREATE INDEX in_order ON spool (forest, time, id)")
        self.added = 0
        self.repeats = 0
        for received in articles:
            self._add(received)

    def _add(self, received: Received) -> None:
        self.added += 1
        key = (received.forest, received.id)
        if held := self._db.execute("SELECT body FROM spool WHERE forest = ? AND id = ?", key).fetchone():
            self.repeats += 1
            if not received.beats(Received.model_validate_json(held[0])):
                return
        self._db.execute(
            "REPLACE INTO spool VALUES (?, ?, ?, ?)", (*key, received.time, received.model_dump_json())
        )

    def forests(self) -> list[str]:
        return [forest for (forest,) in self._db.execute("SELECT DISTINCT forest FROM spool ORDER BY 1")]

    def batches(self, forest: str, size: int) -> Iterator[list[Received]]:
        """One forest's articles in (time, id) order."""
        rows = self._db.execute("SELECT body FROM spool WHERE forest = ? ORDER BY time, id", (forest,))
        while batch := rows.fetchmany(size):
            yield [Received.model_validate_json(body) for (body,) in batch]

    def close(self) -> None:
        self._db.close()
