"""Which of an event's articles came first."""

from storyforest.domain.membership import Member
from storyforest.domain.records import Event
from storyforest.domain.tables import GroupTables


def precedence(member: Member) -> tuple[int, bool, str]:
    """A sort key: by time, and at one time an original before its reprints."""
    return member.time, bool(member.duplicate_of), member.id


def earliest_of(tables: GroupTables, event: Event) -> Member:
    """A large event's members are read only if its record does not hold the earliest."""
    known = min((*event.sample, *(event.coverage.earliest if event.coverage else ())), key=precedence)
    return known if known.time == event.start else min(tables.members(event), key=precedence, default=known)
