"""Sorting articles by time on disk, so that the size of the input does not matter."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator

from storyforest.intake.article import Doubtful, Received
from storyforest.intake.namesakes import is_other_news, renamed

Stored = Callable[[Received], Received | None]  # The forest's article with the same id.


class Spool:
    """Of several versions of an article, it keeps the one that would win."""

    def __init__(self, articles: Iterable[Received], stored: Stored = lambda _: None) -> None:
        # SQLite keeps a database without a name in a temporary file, and deletes it on closing.
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE spool (forest, id, time, body, PRIMARY KEY (forest, id))")
        self._db.execute("CREATE INDEX in_order ON spool (forest, time, id)")
        self.added = 0
        self.repeats = 0
        self.renamed = 0
        for received in articles:
            other = isinstance(received, Doubtful) and (stored(received) or self._held(received))
            if other and other.digest != received.digest and is_other_news(received.article, other.article):
                received = renamed(received)
                self.renamed += 1
            self._add(received)

    def _add(self, received: Received) -> None:
        self.added += 1
        if held := self._held(received):
            self.repeats += 1
            if not received.beats(held):
                return
        row = (received.forest, received.id, received.time, received.model_dump_json())
        self._db.execute("REPLACE INTO spool VALUES (?, ?, ?, ?)", row)

    def _held(self, received: Received) -> Received | None:
        key = (received.forest, received.id)
        found = self._db.execute("SELECT body FROM spool WHERE forest = ? AND id = ?", key).fetchone()
        return Received.model_validate_json(found[0]) if found else None

    def forests(self) -> list[str]:
        return [forest for (forest,) in self._db.execute("SELECT DISTINCT forest FROM spool ORDER BY 1")]

    def batches(self, forest: str, size: int) -> Iterator[list[Received]]:
        """One forest's articles in (time, id) order."""
        rows = self._db.execute("SELECT body FROM spool WHERE forest = ? ORDER BY time, id", (forest,))
        while batch := rows.fetchmany(size):
            yield [Received.model_validate_json(body) for (body,) in batch]

    def close(self) -> None:
        self._db.close()
