"""What each feed has delivered. If this is lost, articles are sent again, and nothing worse happens."""

import hashlib
import json
import sqlite3
import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import NamedTuple

from storyforest.domain.article import Article, ReceivedArticle
from storyforest.domain.errors import StoryForestError
from storyforest.engine.fingerprints import LEAD

_KEPT_SECONDS = 365 * 86400
_SCHEMA = """
    CREATE TABLE IF NOT EXISTS feeds (scope, feed, validators, PRIMARY KEY (scope, feed));
    CREATE TABLE IF NOT EXISTS items (
        scope, id, feed, guid, digest, size, lead, time, PRIMARY KEY (scope, id)
    );
    CREATE TABLE IF NOT EXISTS missed_pages (scope, id, feed, article, tries, due, PRIMARY KEY (scope, id));
    CREATE TABLE IF NOT EXISTS busy_sites (site PRIMARY KEY, until);
    CREATE INDEX IF NOT EXISTS by_due ON missed_pages (scope, feed, due);
    CREATE INDEX IF NOT EXISTS by_guid ON items (scope, feed, guid);
    CREATE INDEX IF NOT EXISTS by_time ON items (time);
"""


class Seen(NamedTuple):
    """What is remembered of a delivered article."""

    feed: str
    digest: str
    size: int
    lead: Article  # Enough of it to tell a correction from other news.


class MissedPage(NamedTuple):
    """An article that was delivered with the feed's text, and whose page is worth another try."""

    received: ReceivedArticle
    tries: int
    due: float  # By `time.time`.


class DeliveryHistory:
    """An SQLite file that several followers can share. `scope` names the forest that is being fed."""

    def __init__(self, path: str, scope: str) -> None:
        self._scope = key_of(scope)
        try:
            self._db = sqlite3.connect(path, timeout=60)
            self._db.execute("PRAGMA journal_mode = WAL")
            self._db.execute("PRAGMA synchronous = NORMAL")
            self._db.executescript(_SCHEMA)
        except sqlite3.Error as error:
            raise StoryForestError(
                f"{path} cannot be used ({error}). Name another file with --state."
            ) from None

    def validators(self, feed: str) -> dict[str, str]:
        """The headers that make the next request for this feed conditional."""
        query = "SELECT validators FROM feeds WHERE scope = ? AND feed = ?"
        found = self._db.execute(query, (self._scope, feed)).fetchone()
        return dict(json.loads(found[0])) if found else {}

    def by_id(self, id: str) -> Seen | None:
        return self._find("id = ?", id)

    def by_guid(self, feed: str, guid: object) -> Seen | None:
        return self._find("feed = ? AND guid = ?", feed, str(guid)) if guid else None

    def remember(
        self, feed: str, validators: Mapping[str, str], delivered: Sequence[ReceivedArticle]
    ) -> None:
        """Call it only once the articles are durable, or a crash would lose them."""
        rows = []
        for received in delivered:
            article, guid = received.article, received.article.metadata.get("guid")
            lead = article.model_copy(update={"text": article.text[:LEAD], "metadata": {"guid": guid}})
            seen = (digest_of(article), len(article.text), lead.model_dump_json(exclude_defaults=True))
            rows.append((self._scope, received.id, feed, str(guid), *seen, time.time()))
        with self._db:
            self._db.executemany("REPLACE INTO items VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)
            self._db.execute(
                "REPLACE INTO feeds VALUES (?, ?, ?)", (self._scope, feed, json.dumps(validators))
            )
            self._db.execute("DELETE FROM items WHERE time < ?", (time.time() - _KEPT_SECONDS,))

    def missed_pages(self, feed: str, limit: int) -> list[MissedPage]:
        """Those of a feed that are due, the longest due first."""
        query = """SELECT article, tries, due FROM missed_pages WHERE scope = ? AND feed = ? AND due <= ?
            ORDER BY due LIMIT ?"""
        rows = self._db.execute(query, (self._scope, feed, time.time(), limit))
        return [MissedPage(ReceivedArticle.model_validate_json(article), *rest) for article, *rest in rows]

    def note_pages(self, feed: str, ids: Iterable[str], missed: Iterable[MissedPage]) -> None:
        """Of the articles with these ids, only the `missed` still wait for their pages."""
        rows = [(self._scope, it.received.id, feed, it.received.model_dump_json(), *it[1:]) for it in missed]
        with self._db:
            forget = "DELETE FROM missed_pages WHERE scope = ? AND id = ?"
            self._db.executemany(forget, [(self._scope, id) for id in ids])
            self._db.executemany("REPLACE INTO missed_pages VALUES (?, ?, ?, ?, ?, ?)", rows)

    def busy_until(self, site: str) -> float:
        """The time before which a site has asked not to be sent requests for pages."""
        found = self._db.execute("SELECT until FROM busy_sites WHERE site = ?", (site,)).fetchone()
        return float(found[0]) if found else 0

    def note_busy(self, site: str, until: float) -> None:
        with self._db:
            self._db.execute("DELETE FROM busy_sites WHERE until < ?", (time.time(),))
            self._db.execute(
                "REPLACE INTO busy_sites VALUES (?, ?)", (site, max(until, self.busy_until(site)))
            )

    def forget_unless(self, is_stored: Callable[[str], bool]) -> None:
        """Forget each feed whose last article is not stored, as after a store was deleted or restored."""
        query = "SELECT feed, id, max(rowid) FROM items WHERE scope = ? GROUP BY feed"
        lost = [
            feed for feed, id, _ in self._db.execute(query, (self._scope,)).fetchall() if not is_stored(id)
        ]
        with self._db:
            for table in ("feeds", "items", "missed_pages"):
                forget = f"DELETE FROM {table} WHERE scope = ? AND feed = ?"
                self._db.executemany(forget, [(self._scope, feed) for feed in lost])

    def close(self) -> None:
        self._db.close()

    def _find(self, condition: str, *values: str) -> Seen | None:
        query = (
            f"SELECT feed, digest, size, lead FROM items WHERE scope = ? AND {condition} ORDER BY rowid DESC"
        )
        found = self._db.execute(query, (self._scope, *values)).fetchone()
        return Seen(found[0], found[1], found[2], Article.model_validate_json(found[3])) if found else None


def key_of(text: str) -> str:
    """A hash to keep in place of the text, because an address may hold a password."""
    return hashlib.sha256(text.encode(errors="replace")).hexdigest()[:24]


def digest_of(article: Article) -> str:
    """A hash of the content. It leaves out the dates, which some feeds set afresh at every request."""
    return key_of(json.dumps([article.title, article.text, article.withdrawn]))
