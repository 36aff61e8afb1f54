"""Sorting articles by time on disk, so that the size of the input does not matter."""

import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from storyforest.domain.article import ReceivedArticle
from storyforest.domain.errors import NoRoom
from storyforest.engine.batches import batched
from storyforest.engine.fingerprints import is_other_news


class Spool:
    """A temporary database of articles, which gives them back by forest and in order of time.

    Of successive versions of an article it keeps only the winner. Whatever else shares an id is kept,
    because only the engine can tell which article that is, or withdraws. Its methods raise NoRoom.
    """

    def __init__(self, articles: Iterable[ReceivedArticle]) -> None:
        # SQLite keeps a database without a name in a temporary file, and deletes it on closing.
        self._db = sqlite3.connect("")
        self._db.execute("CREATE TABLE spool (forest, id, time, body)")
        self._db.execute("CREATE INDEX by_id ON spool (forest, id)")
        self._db.execute("CREATE INDEX in_order ON spool (forest, time, id)")
        self.added = 0
        self.repeats = 0
        try:
            for received in articles:
                with _on_disk():
                    self._add(received)
        except BaseException:
            self.close()
            raise

    def _add(self, received: ReceivedArticle) -> None:
        self.added += 1
        query = "SELECT rowid, body FROM spool WHERE forest = ? AND id = ? ORDER BY rowid DESC LIMIT 1"
        for rowid, body in self._db.execute(query, (received.forest, received.id)).fetchall():
            held = ReceivedArticle.model_validate_json(body)
            is_withdrawal = received.article.withdrawn or held.article.withdrawn
            if not (is_withdrawal or is_other_news(received.article, held.article)):
                self.repeats += 1
                if not received.beats(held):
                    return
                self._db.execute("DELETE FROM spool WHERE rowid = ?", (rowid,))
        row = (received.forest, received.id, received.time, received.model_dump_json().encode())
        self._db.execute("INSERT INTO spool VALUES (?, ?, ?, ?)", row)

    def forests(self) -> list[str]:
        with _on_disk():
            return [forest for (forest,) in self._db.execute("SELECT DISTINCT forest FROM spool ORDER BY 1")]

    def batches(self, forest: str, size: int) -> Iterator[list[ReceivedArticle]]:
        """One forest's articles in (time, id) order: `size` at a time, or fewer if they are long."""
        query = "SELECT body FROM spool WHERE forest = ? ORDER BY time, id, rowid"
        with _on_disk():
            for bodies in batched((body for (body,) in self._db.execute(query, (forest,))), size, len):
                yield [ReceivedArticle.model_validate_json(body) for body in bodies]

    def close(self) -> None:
        self._db.close()


@contextmanager
def _on_disk() -> Iterator[None]:
    """Even a read may write, when SQLite moves pages from its cache to the file."""
    try:
        yield
    except sqlite3.OperationalError as error:
        raise NoRoom(str(error)) from error
