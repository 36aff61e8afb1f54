"""Publishers' names, who was first with an event or a story, and how it spread."""

from collections import Counter
from collections.abc import Iterable, Sequence

from storyforest.domain.membership import Member
from storyforest.domain.records import Event, Story, moment
from storyforest.store.tables import Tables
from storyforest.views import schemas


def publisher_names(tables: Tables, keys: Iterable[str]) -> dict[str, str]:
    """From each `Member.publisher` to the name that readers see. The empty key is left out."""
    wanted = sorted(set(keys) - {""})
    given = tables.rules.names if wanted else {}
    return {
        key: given.get(key) or (publisher and publisher.name) or key
        for key, publisher in zip(wanted, tables.publisher_names.find(wanted), strict=True)
    }


def first_publishers(tables: Tables, events: Sequence[Event]) -> dict[str, str | None]:
    """By event id, the publisher of its earliest article. None if that article names none."""
    keys = {event.id: _earliest(tables, event).publisher for event in events}
    names = publisher_names(tables, keys.values())
    return {id: names.get(key) for id, key in keys.items()}


def first_publishers_of_stories(tables: Tables, stories: Sequence[Story]) -> dict[str, str | None]:
    """By story id, that of its first event."""
    firsts = first_publishers(tables, tables.events.many(story.nodes[0].event for story in stories))
    return {story.id: firsts[story.nodes[0].event] for story in stories}


def spread_of(tables: Tables, members: Iterable[Member]) -> list[schemas.Arrival]:
    """Each publisher of these articles once, in the order in which they took the news up."""
    ordered = sorted(members, key=_turn)
    # An article that came late may be stored as a reprint of its own copy. The earliest is the original.
    originals = {member.duplicate_of or member.id: member for member in reversed(ordered)}
    reporting = {member.publisher for member in originals.values()}
    counts = Counter(member.publisher for member in ordered)
    firsts = sorted({member.publisher: member for member in reversed(ordered)}.values(), key=_turn)
    names = publisher_names(tables, counts)
    return [
        schemas.Arrival(
            publisher=names[member.publisher],
            first_at=moment(member.time),
            reprint=member.publisher not in reporting,
            article=member.id,
            articles=counts[member.publisher],
        )
        for member in firsts
        if member.publisher
    ]


def _earliest(tables: Tables, event: Event) -> Member:
    """A large event's members are read only if its record does not hold the earliest."""
    known = min((*event.sample, *(event.coverage.earliest if event.coverage else ())), key=_turn)
    return known if known.time == event.start else min(tables.members(event), key=_turn, default=known)


def _turn(member: Member) -> tuple[int, bool, str]:
    return member.time, bool(member.duplicate_of), member.id
