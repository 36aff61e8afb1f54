"""A forest's records as objects: read through a cache, changed in memory, written in one commit."""

from collections.abc import Sequence
from typing import Any

from msgspec import msgpack

from storyforest.domain.errors import MissingRecord
from storyforest.domain.membership import Constraint, Decision, Member, Membership, PublisherCount
from storyforest.domain.publisher_rules import Publisher, PublisherRule, PublisherRules
from storyforest.domain.records import (
    Applied,
    Enrichment,
    Event,
    IndexedArticle,
    Node,
    Schedule,
    State,
    StoredArticle,
    Story,
    Topic,
    WindowArticle,
)
from storyforest.domain.signature import Signature
from storyforest.domain.trace import Trace
from storyforest.store import indexes
from storyforest.store.cached_table import CachedTable
from storyforest.store.contract import Store
from storyforest.store.group_tables import EventTable, StoryTable

_decode_window_article = msgpack.Decoder(WindowArticle).decode


class Tables:
    """All of one forest's tables. A step is handed it as one of the parts in `domain.tables`."""

    def __init__(self, store: Store) -> None:
        self.store = store
        self.states = CachedTable(store, "state", State)
        # By article id:
        self.articles = CachedTable(store, "original", StoredArticle, cached=0)
        self.indexed_articles = CachedTable(store, "entry", IndexedArticle, cached=24_000)
        self.memberships = CachedTable(store, "membership", Membership, cached=50_000)
        self.links = CachedTable(store, "links", dict[str, float])  # Its score for each event compared.
        # By day, its number of pages; by page, the ids of its articles:
        self.days = CachedTable(store, "day", int)
        self.pages = CachedTable(store, "page", list[str])
        # By week:
        self.topics = CachedTable(store, "topics", list[Topic])
        self.schedules = CachedTable(store, "schedule", Schedule)
        # By id:
        self.events = EventTable(store, self.indexed_articles)
        self.signatures = CachedTable(store, "signature", Signature, cached=4000)
        self.enrichments = CachedTable(store, "enrichment", Enrichment)
        self._node_pages = CachedTable(store, "nodes", list[Node], cached=0)
        self.stories = StoryTable(store, self.events, self._node_pages)
        self.successors = CachedTable(store, "successor", str)
        self.constraints = CachedTable(store, "constraint", Constraint)
        self.corrections = CachedTable(store, "correction", Applied)
        self.traces = CachedTable(store, "trace", Trace, cached=0)
        # By an event's or a story's id and a publisher:
        self.publishers = CachedTable(store, "publisher", PublisherCount)
        # By a publisher's key:
        self.publisher_names = CachedTable(store, "publisher_name", Publisher)
        # In one record:
        self.publisher_rules = CachedTable(store, "publisher_rules", list[PublisherRule])
        self._rules = PublisherRules([])
        # By the hash of a term, the stories that are posted under it; see `forest.postings`:
        self.postings = CachedTable(store, "postings", list[int], cached=200_000)

    @property
    def state(self) -> State:
        return self.states.get("") or State()

    @property
    def rules(self) -> PublisherRules:
        """What the operator has decided about publishers."""
        if (stored := self.publisher_rules.get("") or []) != self._rules.rules:
            self._rules = PublisherRules(stored)
        return self._rules

    def window_articles(self, ids: Sequence[str]) -> list[WindowArticle]:
        """The `WindowArticle` part of indexed articles that must exist.

        They are read in bulk, and not cached.
        """
        written = [self.indexed_articles.uncommitted(id) for id in ids]
        unread = [id for id, indexed in zip(ids, written, strict=True) if not indexed]
        stored = dict(zip(unread, self.store.get(self.indexed_articles.kind, unread), strict=True))
        if missing := [id for id, raw in stored.items() if raw is None]:
            raise MissingRecord(f"entry {missing[0]}")
        return [
            indexed or _decode_window_article(stored[id] or b"")
            for id, indexed in zip(ids, written, strict=True)
        ]

    def members(self, event: Event) -> list[Member]:
        """All of an event's members, in order of time."""
        if event.articles == len(event.sample):
            return list(event.sample)
        changed = self.memberships.changes()
        stored = (
            it for it in indexes.members_of(self.store, event.id, event.articles) if it.id not in changed
        )
        return sorted([*stored, *(it.member for it in changed.values() if it and it.event == event.id)])

    def forget_article(self, id: str) -> None:
        """Delete an article's membership and links."""
        self.memberships.put(id, None)
        self.links.put(id, None)

    def is_held(self, id: str) -> bool:
        """Of an event or a story; see `Constraint.is_held`."""
        return (self.constraints.get(id) or Constraint()).is_held

    def decisions(self, id: str) -> list[Decision]:
        return (self.constraints.get(id) or Constraint()).decisions

    def set_decisions(self, id: str, decisions: list[Decision]) -> None:
        if decisions != self.decisions(id):
            self.constraints.put(id, Constraint(decisions) if decisions else None)

    def pass_on_constraint(self, retired: str, heir: str | None) -> None:
        """Give a retired group's titles and holds to the heir, which it merged into.

        A chosen parent is dropped.
        """
        passed = [decision for decision in self.decisions(retired) if not decision.parent]
        self.set_decisions(retired, [])
        if heir and passed:
            self.set_decisions(heir, passed + self.decisions(heir))

    def update_state(self, **fields: Any) -> None:
        state = self.state
        for name, value in fields.items():
            setattr(state, name, value)
        self.states.put("", state)

    def next_number(self, counter: str) -> int:
        """Add one to a counter of `State`, and return it."""
        number: int = getattr(self.state, counter) + 1
        self.update_state(**{counter: number})
        return number

    def resolve(self, id: str) -> str:
        """The id that an event or a story goes by now."""
        while successor := self.successors.get(id):
            id = successor
        return id

    def group(self, id: str) -> Event | Story | None:
        """The event or story that an id leads to."""
        return (self.events if id.startswith("event") else self.stories).get(self.resolve(id))

    def every_table(self) -> list[CachedTable[Any]]:
        return [table for table in vars(self).values() if isinstance(table, CachedTable)]

    def drain(self) -> dict[str, dict[str, bytes | None]]:
        """Take all the changes, encoded, for a commit. If that fails, the tables must be thrown away."""
        # Events borrow fields from articles, and stories from events; see `group_tables`.
        homes = self.memberships.find(list(self.indexed_articles.changes()))
        self.events.write_again(membership.event for membership in homes if membership)
        self.stories.write_again(event.story for event in self.events.changed())
        # In reverse, because encoding the stories changes their pages.
        encoded = {table.kind: table.encoded_changes() for table in reversed(self.every_table())}
        for table in self.every_table():
            table.settle()
        return {kind: records for kind, records in encoded.items() if records}
