"""Publishers' names, who was first with an event or a story, and how it spread."""

from collections import Counter
from collections.abc import Iterable, Sequence

from storyforest.domain.earliest import earliest_of, precedence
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
    return _named(tables, {event.id: earliest_of(tables, event).publisher for event in events})


def first_publishers_of_stories(tables: Tables, stories: Sequence[Story]) -> dict[str, str | None]:
    """The same by story id. It reads no event."""
    return _named(tables, {story.id: story.first_publisher for story in stories})


def _named(tables: Tables, keys: dict[str, str]) -> dict[str, str | None]:
    names = publisher_names(tables, keys.values())
    return {id: names.get(key) for id, key in keys.items()}


def spread_of(tables: Tables, members: Iterable[Member]) -> list[schemas.Arrival]:
    """Each publisher of these articles once, in the order in which they took the news up."""
    ordered = sorted(members, key=precedence)
    # An article that came late may be stored as a reprint of its own copy. The earliest is the original.
    originals = {member.duplicate_of or member.id: member for member in reversed(ordered)}
    reporting = {member.publisher for member in originals.values()}
    counts = Counter(member.publisher for member in ordered)
    firsts = sorted({member.publisher: member for member in reversed(ordered)}.values(), key=precedence)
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
