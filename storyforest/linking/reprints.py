"""When a reprint has to stand for itself: its original has gone or changed, or an editor has moved it."""

from msgspec.structs import replace

from storyforest.domain.records import Event
from storyforest.linking.events import Events
from storyforest.linking.window import Window


def hand_over(events: Events, window: Window, id: str) -> None:
    """The first of an article's reprints becomes the original of the rest."""
    event = events.tables.events[events.tables.memberships[id].event]
    if reprints := [member.id for member in events.tables.members(event) if member.duplicate_of == id]:
        mark(events, window, event, dict.fromkeys(reprints, reprints[0]) | {reprints[0]: ""})


def mark(events: Events, window: Window, event: Event, originals: dict[str, str]) -> None:
    """Say what each of these reprints now reprints, or "" if it stands for itself."""
    tables = events.tables
    members = {member.id: member for member in tables.members(event)}
    for id, original in originals.items():
        members[id] = replace(members[id], duplicate_of=original)
        window.replace(replace(tables.entries[id], member=members[id]))
    gained = tables.entries.many(id for id, original in originals.items() if not original)
    events.amend(event, list(members.values()), gained=gained)
