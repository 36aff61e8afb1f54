"""Keeping events' records in step with their members: rows, signatures, the index and ids.

The linker and the editors decide what belongs together. This module decides nothing.
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from itertools import islice

from msgspec.structs import replace

from storyforest.domain.gist import Gist
from storyforest.domain.membership import Member, Membership, originals_among, sample_of
from storyforest.domain.records import Event, Reason, WindowArticle, age, event_id
from storyforest.domain.signature import Signature
from storyforest.domain.tables import EventTables
from storyforest.linking import signatures
from storyforest.linking.candidates import MOST_INDEXED, SEARCHED_EVENTS, EventIndex
from storyforest.linking.sketch import Sketch
from storyforest.linking.window import REACH_DAYS, Window
from storyforest.topics.tracker import Topics

CACHED_SIGNATURES = 2 * SEARCHED_EVENTS  # When it is halved, it still holds as many as are searched.

_NO_GIST = Gist(b"", b"", b"", b"")


@dataclass
class Regrouping:
    """What has happened to events, for the story trees to follow."""

    changed: list[Event] = field(default_factory=list)  # New ones have no story yet.
    # Each event that is gone, with the one that took it in, if any did.
    retired: list[tuple[Event, Event | None]] = field(default_factory=list)
    # The events that have just doubled. Only then is there much to learn of their stories.
    doubled: set[str] = field(default_factory=set)
    # Each new event that has split off in a held story, with that story. It stays there.
    held_in: dict[str, str] = field(default_factory=dict)


class Events:
    """Creates, grows, merges and retires one forest's events, for the linker and for corrections.

    Call `finish` after some changes, and pass its result on to the stories.
    """

    def __init__(self, tables: EventTables, within_language: bool = False) -> None:
        self.tables = tables
        self.index = EventIndex(within_language)
        self._indexed_pages: set[str] = set()
        self._signatures: dict[str, Signature] = {}
        self._changed: dict[str, Event] = {}
        self._retired: list[Event] = []
        self._doubled: set[str] = set()
        self._held_in: dict[str, str] = {}

    def focus(self, day: int, window: Window, topics: Topics) -> None:
        """Make the index hold the events of the window's articles, the nearest in time first."""
        if len(self.index) > MOST_INDEXED:
            self.index.shrink(day)
            self._indexed_pages.clear()
        for name, page, is_near in window.pages():
            if name not in self._indexed_pages:
                if not is_near and (self.index.distances(day) <= REACH_DAYS).sum() >= SEARCHED_EVENTS:
                    break
                homes = {it.event for it in self.tables.memberships.find(page.ids) if it}
                self._index([id for id in homes if id not in self.index])
                self._indexed_pages.add(name)
        self.index.focus(day, topics)

    def catch_up(self, tables: EventTables, changed: Sequence[str]) -> None:
        """For a reader that keeps its index: the writer has changed these events since."""
        self.tables = tables
        for id in changed:
            self._forget(id)
        self._index([event.id for event in tables.events.find(changed) if event])

    def home(self, article: str) -> Event | None:
        """The event that an article is in."""
        membership = self.tables.memberships.get(article)
        return self.tables.events[membership.event] if membership else None

    def story_of(self, event: Event) -> str:
        """The story that it is in or is bound for, or "" if that is yet to be decided."""
        return event.story or self._held_in.get(event.id, "")

    def signatures(self, ids: Sequence[str]) -> list[Signature]:
        """The signatures of these events, through a cache.

        An event with one original stores none, so its signature is made from that article.
        """
        cache = self._signatures
        if len(cache) > CACHED_SIGNATURES:
            cache = self._signatures = dict(islice(cache.items(), len(cache) // 2, None))
        if unknown := [id for id in ids if id not in cache]:
            found = dict(zip(unknown, self.tables.signatures.find(unknown), strict=True))
            single = self.tables.events.many(id for id, signature in found.items() if not signature)
            articles = self.tables.window_articles([event.sampled_originals[0].id for event in single])
            cache.update((id, signature) for id, signature in found.items() if signature)
            cache.update(zip([it.id for it in single], map(signatures.of_article, articles), strict=True))
        return [cache[id] for id in ids]

    def signature(self, event: Event) -> Signature:
        return self.signatures([event.id])[0]

    def new(self, revived: str = "") -> Event:
        """An empty event, which must be given members before `finish`. An undo passes the `revived` id."""
        if revived:
            self.tables.successors.put(revived, None)
        id = revived or event_id(self.tables.next_number("events"))
        return Event(id, 0, 0, 0, [], _NO_GIST, Reason())

    def add(self, event: Event, members: Sequence[Member], signature: Signature | None) -> None:
        """Add members, whose originals have this signature. The event's size does not matter to the cost."""
        times = [member.time for member in members] + ([event.start, event.end] if event.articles else [])
        if signature:
            before = self.signature(event) if event.articles else None
            self._sign(event, signatures.add(before, signature) if before else signature)
            if before and self.signature(event).size.bit_length() > before.size.bit_length():
                self._doubled.add(event.id)
        event.articles += len(members)
        event.start, event.end, event.sample = min(times), max(times), sample_of([*event.sample, *members])
        self._enrol(event, members)

    def merge(self, one: Event, other: Event) -> Event:
        """Merge two events into the one with the older id, and return that."""
        older, younger = sorted((one, other), key=lambda event: age(event.id))
        self.add(older, self.tables.members(younger), self.signature(younger))
        self.retire(younger, older)
        return older

    def amend(
        self,
        event: Event,
        members: Sequence[Member],
        gained: Sequence[WindowArticle] = (),
        lost: Sequence[WindowArticle] = (),
    ) -> None:
        """Give an event these members, after a few originals have been gained or lost.

        The caller sees to the rows of those that have left. With no members, the event is as if new.
        """
        if not (times := [member.time for member in originals_among(members)]):
            self._empty(event)
            return
        signature = self.signature(event)
        for articles, sign in ((gained, 1), (lost, -1)):
            for article in articles:
                signature = signatures.add(signature, signatures.of_article(article), sign)
        if len(times) == 1:  # A sum that has been capped is not quite its last article's.
            signature = self._sum(members)
        self._set(event, members, replace(signature, start=min(times), end=max(times)))

    def regroup(self, events: Sequence[Event], parts: Iterable[Sequence[Member]]) -> list[Event]:
        """Make these parts of the events' articles the events. It reads every article.

        An event's id goes to its largest part, and a part that inherits several keeps the oldest.
        """
        ordered = sorted(sorted(part) for part in parts if part)
        part_of = {member.id: row for row, part in enumerate(ordered) for member in part}
        heirs: dict[int, Event] = {}
        for event in sorted(events, key=lambda event: age(event.id)):
            shares = Counter(part_of[it.id] for it in self.tables.members(event) if it.id in part_of)
            heir = heirs.setdefault(shares.most_common(1)[0][0], event) if shares else None
            if heir is not event:
                self.retire(event, heir)
        found = [heirs.get(row) or self.new() for row in range(len(ordered))]
        for event, part in zip(found, ordered, strict=True):
            self.reset(event, part)
        if (story := self.story_of(events[0])) and self.tables.is_held(story):
            self._held_in |= {event.id: story for event in found if not event.story}
        return found

    def reset(self, event: Event, members: Sequence[Member]) -> None:
        """Give an event these members in place of its own. It reads them all."""
        self._set(event, members, self._sum(members))

    def retire(self, event: Event, heir: Event | None) -> None:
        """Delete an event. Its id then leads to the heir, which takes over what editors decided of it."""
        tables = self.tables
        self._empty(event)
        tables.events.put(event.id, None)
        tables.pass_on_constraint(event.id, heir.id if heir else None)
        if heir:
            tables.successors.put(event.id, heir.id)
        self._changed.pop(event.id, None)
        self._retired.append(event)

    def finish(self) -> Regrouping:
        """Bring the changed events' gists up to date, and say what has happened since the last call."""
        tables, changed = self.tables, list(self._changed.values())
        several = [event for event in changed if len(event.sampled_originals) > 1]
        gists = signatures.gists_of(self.signatures([event.id for event in several]))
        for event, gist in zip(several, gists, strict=True):
            event.gist = gist
        single = [event for event in changed if len(event.sampled_originals) == 1]
        indexed_articles = tables.indexed_articles.many(event.sampled_originals[0].id for event in single)
        for event, indexed in zip(single, indexed_articles, strict=True):
            event.gist = indexed.gist
        for event, signature in zip(changed, self.signatures([it.id for it in changed]), strict=True):
            event.language = signatures.main_language(signature)
        # An event that came and went is no concern of the stories.
        retired = [(it, tables.events.get(tables.resolve(it.id))) for it in self._retired if it.story]
        regrouping = Regrouping(changed, retired, self._doubled, self._held_in)
        self._changed, self._retired, self._doubled, self._held_in = {}, [], set(), {}
        return regrouping

    def _sum(self, members: Sequence[Member]) -> Signature:
        return signatures.of_articles(self.tables.window_articles([it.id for it in originals_among(members)]))

    def _set(self, event: Event, members: Sequence[Member], signature: Signature) -> None:
        self._sign(event, signature)
        event.articles, event.sample = len(members), sample_of(members)
        event.start, event.end = min(members).time, max(members).time
        rows = self.tables.memberships.find([member.id for member in members])
        self._enrol(
            event, [it for it, row in zip(members, rows, strict=True) if row != Membership(event.id, it)]
        )

    def _sign(self, event: Event, signature: Signature) -> None:
        if signature.size > 1 or len(event.sampled_originals) > 1:
            self.tables.signatures.put(event.id, signature if signature.size > 1 else None)
        self._signatures[event.id] = signature
        self.index.put(event.id, Sketch.of(signature))

    def _enrol(self, event: Event, members: Iterable[Member]) -> None:
        for member in members:
            self.tables.memberships.put(member.id, Membership(event.id, member))
        self.tables.events.put(event.id, event)
        self._changed[event.id] = event

    def _empty(self, event: Event) -> None:
        if len(event.sampled_originals) > 1:
            self.tables.signatures.put(event.id, None)
        event.articles, event.sample = 0, []
        self._forget(event.id)

    def _forget(self, id: str) -> None:
        self._signatures.pop(id, None)
        self.index.remove(id)

    def _index(self, ids: Sequence[str]) -> None:
        for id, signature in zip(ids, self.signatures(ids), strict=True):
            self.index.put(id, Sketch.of(signature))
