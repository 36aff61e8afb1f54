"""Keeping the events, and their ids, in step with the document graph."""

from collections import Counter
from dataclasses import dataclass, field

from storyforest.events.graph import JOIN, DocumentGraph, Group
from storyforest.store.ledger import Ledger
from storyforest.store.records import Event, Member, Placement, Reason, age

MERGE = 0.5  # Joining two events that already exist takes more than joining an article to one.


@dataclass
class Regrouping:
    """What happened to events, for the story trees to follow."""

    changed: list[Event] = field(default_factory=list)  # New ones have no story yet.
    # Each event that is gone, with the one that took it in, if any did.
    retired: list[tuple[Event, Event | None]] = field(default_factory=list)


class EventGrouper:
    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._graph = DocumentGraph(ledger)

    def place(self, member: Member, links: dict[str, float]) -> Regrouping:
        """Put a new or corrected article in an event, and regroup the events that it touches."""
        home = self._home(member.id)
        self._ledger.placements.put(member.id, Placement("", links))
        group, touched = self._gather(member, links)
        parts = self._graph.communities(group)
        if home and all(event.id != home.id for event in touched):
            parts += self._graph.communities(_without(home, member.id))
            if any(age(home.id) < age(event.id) for event in touched):
                # It has become other news. If it carried its old id there, two stories would fuse.
                home.members = _without(home, member.id)
            touched.append(home)
        return self._settle(touched, parts)

    def remove(self, id: str) -> Regrouping:
        home = self._ledger.events[self._ledger.placements[id].event]
        self._ledger.placements.put(id, None)
        return self._settle([home], self._graph.communities(_without(home, id)))

    def _gather(self, member: Member, links: dict[str, float]) -> tuple[Group, list[Event]]:
        """The article with the events that it joins, as one group; and those events."""
        placements = self._ledger.placements.many(links)
        apart = {place.event: _without(self._ledger.events[place.event], member.id) for place in placements}
        scores = zip(placements, links.values(), strict=True)
        linked = dict.fromkeys(place.event for place, score in scores if score >= JOIN)
        group = [member]
        joined: list[str] = []
        for id in sorted(linked, key=lambda id: -self._graph.agreement([member], apart[id])):
            if self._graph.agreement(group, apart[id]) >= (MERGE if joined else JOIN):
                group += apart.pop(id)
                joined.append(id)
        for id in sorted(apart, key=lambda id: -len(apart[id])):
            if self._graph.alike(group, apart[id]):
                group += apart[id]
                joined.append(id)
        return group, self._ledger.events.many(joined)

    def _home(self, id: str) -> Event | None:
        placement = self._ledger.placements.get(id)
        return self._ledger.events[placement.event] if placement else None

    def _settle(self, events: list[Event], parts: list[Group]) -> Regrouping:
        """An event's id goes to its largest part, and a part that inherits several keeps the oldest."""
        parts = sorted(sorted(part) for part in parts)
        part_of = {member.id: row for row, part in enumerate(parts) for member in part}
        heirs: dict[int, Event] = {}
        result = Regrouping()
        for event in sorted(events, key=lambda event: age(event.id)):
            shares = Counter(part_of[member.id] for member in event.members if member.id in part_of)
            heir = heirs.setdefault(shares.most_common(1)[0][0], event) if shares else None
            if heir is not event:
                self._ledger.events.put(event.id, None)
                if heir:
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
        return result


def _without(event: Event, id: str) -> Group:
    return [member for member in event.members if member.id != id]
