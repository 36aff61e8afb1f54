"""Which articles an event holds, and what editors have decided about events and stories."""

from collections.abc import Iterable
from zlib import crc32

from msgspec import field

from storyforest.domain.record import Record

SAMPLE_SIZE = 32


class Member(Record, order=True):
    """The little that an event knows of one of its articles."""

    time: int
    id: str
    number: int  # Counts up in the order of placing. A corrected article gets a new number.
    masthead: str  # What the models know of its outlet; see `masthead_of`.
    duplicate_of: str = ""  # The article of its event that it reprints.
    counted_as: str = ""  # Its publisher's key, unless that is the masthead.

    @property
    def publisher(self) -> str:
        """The key that it is counted and filtered by; see `publisher_names`. Empty if it names no outlet."""
        return self.counted_as or self.masthead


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


class Decision(Record):
    """What one correction decided about an event or a story: its title, its parent, or a hold.

    One with neither a title nor a parent is a hold; see `Constraint.is_held`.
    """

    correction: str  # Its id. Empty if the decision is from format 1, which did not say.
    about: str  # The event or story. It may since have merged into the one that has the constraint.
    title: str = ""
    parent: str | None = None

    @property
    def is_hold(self) -> bool:
        return not (self.title or self.parent)


class Constraint(Record):
    """The decisions that stand for one event or story, the latest last. With none, it has no row."""

    decisions: list[Decision] = field(default_factory=list)

    @property
    def is_held(self) -> bool:
        """Whether an editor has settled what belongs in it. A name alone settles nothing.

        A held group takes in news, but never splits or loses a part by itself, and two never unite.
        """
        return any(decision.is_hold for decision in self.decisions)

    @property
    def naming(self) -> Decision | None:
        """The decision that gives the title: the latest or, where groups have merged, the oldest group's."""
        names = [decision for decision in reversed(self.decisions) if decision.title]
        return min(names, key=lambda name: (len(name.about), name.about), default=None)

    @property
    def title(self) -> str:
        return self.naming.title if self.naming else ""

    @property
    def parent(self) -> str | None:
        return next((decision.parent for decision in reversed(self.decisions) if decision.parent), None)


def publisher_key(id: str, publisher: str) -> str:
    """The key of the PublisherCount of an event or a story."""
    return f"{id} {publisher}"


def sample_of(members: Iterable[Member], size: int = SAMPLE_SIZE) -> list[Member]:
    """Up to `size` members in order of time, originals before reprints.

    Those with the least hashes are chosen. So the sample is even, seldom changes as its event grows, and
    two events' samples are enough to make that of both.
    """
    sample = list(members)
    if len(sample) > size:
        sample.sort(key=lambda member: (bool(member.duplicate_of), crc32(member.id.encode()), member.id))
    return sorted(sample[:size])


def originals_among(members: Iterable[Member]) -> list[Member]:
    """The members that are not reprints. Throughout the code, "original" means this."""
    return [member for member in members if not member.duplicate_of]
