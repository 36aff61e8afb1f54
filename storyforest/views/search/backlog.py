"""Where an index stands in a forest's history, and which articles have changed since."""

from dataclasses import dataclass, field
from hashlib import blake2b
from itertools import chain

from msgspec import Struct

from storyforest.domain.messages import LogEntry
from storyforest.store import indexes
from storyforest.store.contract import PAGE, ChangesExpired, Store
from storyforest.store.tables import Tables


class Position(Struct, frozen=True):
    """How far an index has followed the log. It is committed with the documents, so the two always agree."""

    layout: str  # An index of another release is built again.
    build: str  # Changes when the index is built from nothing.
    encoder: str
    seq: int = 0  # The last change that the index holds.
    generation: int = 0  # Counts its updates.
    # What tells this history from that of another store at the same address, and from one that a restore
    # or a failover has cut: the newest change that the documents may reflect, and one article.
    seen_seq: int = 0
    seen_change: str = ""
    article: str = ""
    article_digest: str = ""
    unclean_since: float = 0  # When an article was first removed whose words may still be in the files.
    cleaning_before: int = 0  # While they are cleaned: the documents of earlier generations are yet to do.


@dataclass
class Backlog:
    """The articles to index again, which brings the index up to change `seq`."""

    seq: int
    articles: set[str] = field(default_factory=set)


def backlog_of(store: Store, position: Position) -> Backlog | None:
    """What has changed since a position.

    None if the log no longer says, and the index must be built again.
    """
    # The article is read first. If it has changed by then, the log says so.
    article = article_digest(store, position.article)
    backlog, last = Backlog(position.seq), store.head().seq
    if change_digest(store, position.seen_seq) != position.seen_change:
        return None
    groups: set[str] = set()
    try:
        while backlog.seq < last and (bodies := store.changes(backlog.seq, min(PAGE, last - backlog.seq))):
            for entry in map(LogEntry.model_validate_json, bodies):
                if entry.type == "restored":
                    return None
                backlog.seq = entry.seq
                backlog.articles.update(entry.articles, entry.shift.revised if entry.shift else ())
                groups.update(entry.shift.renamed if entry.shift else ())
                groups.update([entry.event] if entry.event and entry.event_from else ())
    except ChangesExpired:
        return None
    backlog.articles.update(_articles_in(store, groups))
    is_same_store = article == position.article_digest or position.article in backlog.articles
    return backlog if is_same_store else None


def change_digest(store: Store, seq: int) -> str:
    logged = store.log(seq - 1, 1) if seq else []
    return _digest(logged) if logged else ""


def article_digest(store: Store, id: str) -> str:
    """A hash of an article's content and time, which cannot change without an entry in the log."""
    (stored,) = Tables(store).articles.stored([id])
    if not stored or (received := stored.received).article.withdrawn:
        return ""
    return _digest((received.digest, received.time))


def _articles_in(store: Store, groups: set[str]) -> set[str]:
    """What has left these events and stories since is named by a later entry."""
    stories = Tables(store).stories.stored([id for id in groups if id.startswith("story")])
    events = chain(groups, (node.event for story in stories if story for node in story.nodes))
    return {it.id for id in set(events) if id.startswith("event") for it in indexes.members_of(store, id, 64)}


def _digest(value: object) -> str:
    return blake2b(repr(value).encode(), digest_size=16).hexdigest()
