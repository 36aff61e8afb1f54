"""Which articles an event holds, and what editors have decided about events and stories."""

from collections.abc import Iterable
from zlib import crc32

from storyforest.domain.record import Record

SAMPLE_SIZE = 32


class Member(Record, order=True):
    time: int
    id: str
    number: int  # Its turn in the order of placing. A corrected article takes a new turn.
    publisher: str
    duplicate_of: str = ""  # The article of its event that it reprints.


class Membership(Record):
    """One article's row in its event."""

    event: str
    member: Member


class PublisherCount(Record):
    """How many articles a publisher has in an event or, if `event` is empty, in a story."""

    story: str
    event: str
    publisher: str
    articles: int


class Constraint(Record):
    """What editors have decided about an event or a story.

    While it has this row, an event neither splits nor merges by itself, and a story does not unite with
    another that has one.
    """

    title: str = ""
    parent: str | None = None  # Of an event.


def publisher_key(id: str, publisher: str) -> str:
    """The key of the PublisherCount of an event or a story."""
    return f"{id} {publisher}"


def sample_of(members: Iterable[Member]) -> list[Member]:
    """Up to SAMPLE_SIZE members in order of time, originals before reprints.

    Those with the least hashes are chosen. So the sample is even, seldom changes as its event grows, and
    two events' samples are enough to make that of both.
    """
    sample = list(members)
    if len(sample) > SAMPLE_SIZE:
        sample.sort(key=lambda member: (bool(member.duplicate_of), crc32(member.id.encode()), member.id))
    return sorted(sample[:SAMPLE_SIZE])


def originals_among(members: Iterable[Member]) -> list[Member]:
    return [member for member in members if not member.duplicate_of]
