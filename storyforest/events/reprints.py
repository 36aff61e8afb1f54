"""When a reprint has to stand for itself: its original has gone or changed, or an editor has moved it."""

from msgspec.structs import replace

from storyforest.events.graph import MAX_NEIGHBOURHOOD
from storyforest.events.window import Window
from storyforest.store.ledger import Ledger
from storyforest.store.records import Event, Member


def hand_over(ledger: Ledger, window: Window, id: str) -> None:
    """The first of an article's reprints becomes the original of the rest, and takes over its scores."""
    event = ledger.events[ledger.placements[id].event]
    if reprints := [member for member in event.members if member.duplicate_of == id]:
        heir = reprints[0]
        if len(event.originals) <= MAX_NEIGHBOURHOOD + 1:  # A larger event's scores are not read again.
            _copy_links(ledger, event, id, heir)
        mark(ledger, window, event, {member.id: "" if member is heir else heir.id for member in reprints})


def mark(ledger: Ledger, window: Window, event: Event, originals: dict[str, str]) -> None:
    """Say what each of these articles reprints, or "" for nothing."""
    for row, member in enumerate(event.members):
        if member.id in originals:
            event.members[row] = replace(member, duplicate_of=originals[member.id])
            window.replace(replace(ledger.entries[member.id], member=event.members[row]))
    ledger.events.put(event.id, event)


def _copy_links(ledger: Ledger, event: Event, id: str, heir: Member) -> None:
    own = ledger.placements[id].links
    for other in event.originals:
        score = 1.0 if other.id == id else ledger.placements[other.id].links.get(id, own.get(other.id))
        if score is not None:
            earlier, later = sorted((heir, other), key=lambda member: member.number)
            placement = ledger.placements[later.id]
            placement.links[earlier.id] = score
            ledger.placements.put(later.id, placement)
