"""Keeping the events, and their ids, in step with the document graph.

Reprints are not in the graph: each goes where its original does.
"""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from storyforest.events.graph import BURST_ARTICLES, JOIN, DocumentGraph, Group
from storyforest.store.ledger import Ledger
from storyforest.store.records import Event, Member, Placement, Reason, age

MERGE = 0.5  # Joining two events that already exist takes more than joining an article to one.
FAINT = 0.01  # An event whose articles all score less is no fragment of the same burst.


@dataclass
class Regrouping:
    """What happened to events, for the story trees to follow."""

    changed: list[Event] = field(default_factory=list)  # New ones have no story yet.
    # Each event that is gone, with the one that took it in, if any did.
    retired: list[tuple[Event, Event | None]] = field(default_factory=list)
    # The events that have just doubled. Only then is there much to learn of their stories.
    doubled: set[str] = field(default_factory=set)

    @classmethod
    def total(cls, ledger: Ledger, parts: Sequence["Regrouping"]) -> "Regrouping":
        """What is left of several in a row. An event that came and went is no concern of the stories."""
        changed = {event.id: event for part in parts for event in part.changed}
        return cls(
            [event for id, event in changed.items() if ledger.events.get(id)],
            [
                (event, heir and ledger.events.get(ledger.resolve(heir.id)))
                for part in parts
                for event, heir in part.retired
                if event.story
            ],
            {id for part in parts for id in part.doubled},
        )


class EventGrouper:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._graph = DocumentGraph(ledger)

    def place(self, member: Member, links: dict[str, float]) -> Regrouping:
        """Put a new or corrected article in an event, and regroup the events that it touches."""
        home = self.home(member.id)
        self._ledger.placements.put(member.id, Placement("", links))
        if member.duplicate_of:
            touched = [self._ledger.events[self._ledger.placements[member.duplicate_of].event]]
            parts = [touched[0].originals]
        elif home and self._is_edited(home):
            touched, parts = [home], [[member, *_without(home, member.id)]]
        else:
            group, touched = self._gather(member, links)
            parts = self._parts(group, touched)
        if home and all(event.id != home.id for event in touched):
            parts += self._parts(_without(home, member.id), [home])
            touched.append(home)
        members = {other.id: other for event in touched for other in event.members} | {member.id: member}
        if (
            home
            and any(age(home.id) < age(event.id) for event in touched)
            and not _stays(home, member, parts)
        ):
            # It has become other news. If it carried its old id there, two stories would fuse.
            home.members = _without(home, member.id)
        return self.settle(touched, _with_reprints(parts, list(members.values())))

    def remove(self, id: str) -> Regrouping:
        """It must have no reprints."""
        home = self._ledger.events[self._ledger.placements[id].event]
        self._ledger.placements.put(id, None)
        others = [member for member in home.members if member.id != id]
        return self.settle([home], _with_reprints(self._parts(_without(home, id), [home]), others))

    def home(self, id: str) -> Event | None:
        placement = self._ledger.placements.get(id)
        return self._ledger.events[placement.event] if placement else None

    def settle(self, events: list[Event], parts: list[Group]) -> Regrouping:
        """An event's id goes to its largest part, and a part that inherits several keeps the oldest."""
        parts = sorted(sorted(part) for part in parts if part)
        part_of = {member.id: row for row, part in enumerate(parts) for member in part}
        heirs: dict[int, Event] = {}
        result = Regrouping()
        for event in sorted(events, key=lambda event: age(event.id)):
            shares = Counter(part_of[member.id] for member in event.members if member.id in part_of)
            heir = heirs.setdefault(shares.most_common(1)[0][0], event) if shares else None
            if heir is not event:
                self._ledger.events.put(event.id, None)
                if heir:
                    heir.name = heir.name or event.name
                    self._ledger.successors.put(event.id, heir.id)
                result.retired.append((event, heir))
        for row, part in enumerate(parts):
            profile = self._graph.profile_of(part)
            event = heirs.get(row) or Event(
                f"event-{self._ledger.next_number('events')}", [], profile, Reason()
            )
            stayed = {member.number for member in event.members}
            for member in part:
                if member.number not in stayed:
                    links = self._ledger.placements[member.id].links
                    self._ledger.placements.put(member.id, Placement(event.id, links))
            event.members, event.profile = part, profile
            self._ledger.events.put(event.id, event)
            result.changed.append(event)
            if len(event.originals).bit_count() == 1:
                result.doubled.add(event.id)
        return result

    def _parts(self, group: Group, events: list[Event]) -> list[Group]:
        return [group] if any(event.edited for event in events) else self._graph.communities(group)

    def _gather(self, member: Member, links: dict[str, float]) -> tuple[Group, list[Event]]:
        """The article with the events that it joins, as one group; and those events."""
        links = {id: score for id, score in links.items() if score >= FAINT}
        placements = self._ledger.placements.many(links)
        events = {event.id: event for event in self._ledger.events.many(it.event for it in placements)}
        if max(links.values(), default=0) < JOIN:
            events = {id: event for id, event in events.items() if len(event.members) + 1 >= BURST_ARTICLES}
        apart = {id: _without(event, member.id) for id, event in events.items()}
        scores = zip(placements, links.values(), strict=True)
        linked = dict.fromkeys(place.event for place, score in scores if score >= JOIN)
        still_open = [id for id in linked if not self._graph.has_closed_to(member, apart[id])]
        group = [member]
        joined: list[Event] = []
        for id in sorted(still_open, key=lambda id: -self._graph.agreement([member], apart[id])):
            is_near = self._graph.agreement(group, apart[id]) >= (MERGE if joined else JOIN)
            if is_near and self._may_merge(events[id], joined):
                group += apart.pop(id)
                joined.append(events[id])
        for id in sorted(apart, key=lambda id: -len(apart[id])):
            if self._graph.alike(group, apart[id]) and self._may_merge(events[id], joined):
                group += apart[id]
                joined.append(events[id])
        return group, joined

    def _may_merge(self, event: Event, others: list[Event]) -> bool:
        """A merge changes no edited event, and takes none from an edited story."""
        return not any(
            event.edited or other.edited
            if event.story == other.story
            else self._is_edited(event) or self._is_edited(other)
            for other in others
        )

    def _is_edited(self, event: Event) -> bool:
        """The story of an edited event is edited too."""
        return bool(event.story) and self._ledger.stories[event.story].edited


def _without(event: Event, id: str) -> Group:
    return [member for member in event.members if member.id != id and not member.duplicate_of]


def _stays(home: Event, member: Member, parts: list[Group]) -> bool:
    """Whether a corrected article is still with another of its event's."""
    old = {other.id for other in _without(home, member.id)}
    return any(member in part and not old.isdisjoint(other.id for other in part) for part in parts)


def _with_reprints(parts: list[Group], members: Group) -> list[Group]:
    part_of = {member.id: part for part in parts for member in part}
    for member in members:
        if member.duplicate_of:
            part_of[member.duplicate_of].append(member)
    return parts
