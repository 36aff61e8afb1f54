"""Making a reprint an original, because its own original has gone or changed, or an editor has moved it."""

from msgspec.structs import replace

from storyforest.domain.records import Event
from storyforest.linking.events import Events
from storyforest.linking.window import Window


def hand_over(events: Events, window: Window, id: str) -> None:
    """Before an article goes: make its first reprint an original, and the others reprints of that."""
    event = events.tables.events[events.tables.memberships[id].event]
    if reprints := [member.id for member in events.tables.members(event) if member.duplicate_of == id]:
        mark(events, window, event, dict.fromkeys(reprints, reprints[0]) | {reprints[0]: ""})


def mark(events: Events, window: Window, event: Event, originals: dict[str, str]) -> None:
    """Set what some reprints of an event are reprints of.

    `originals` maps each to that id, or to "" for none.
    """
    tables = events.tables
    members = {member.id: member for member in tables.members(event)}
    for id, original in originals.items():
        members[id] = replace(members[id], duplicate_of=original)
        window.replace(replace(tables.indexed_articles[id], member=members[id]))
    gained = tables.indexed_articles.many(id for id, original in originals.items() if not original)
    events.amend(event, list(members.values()), gained=gained)
