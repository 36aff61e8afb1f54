"""What one correction changed, kept so that it can be undone. It holds ids, and no article's words."""

from msgspec import field

from storyforest.domain.membership import Decision, Member
from storyforest.domain.record import Record
from storyforest.domain.records import Reason


class Move(Record):
    """The event that an article was in, or the story that an event was in, before and after."""

    before: str
    after: str


class Place(Record):
    """Where an event hung in its tree."""

    parent: str | None
    compatibility: float
    reason: Reason


class Trace(Record):
    """All that an undo needs to know of a correction. `engine.corrections.traces` makes it."""

    # By id: whatever moved, and whatever was already in the group that it joined. Anything else came later.
    articles: dict[str, Move] = field(default_factory=dict)
    events: dict[str, Move] = field(default_factory=dict)
    retired: list[str] = field(default_factory=list)  # Ids of events and stories.
    reprints: list[Member] = field(default_factory=list)  # As they were before they were made originals.
    last_number: int = 0  # An article with a greater `Member.number` has come or changed since.
    places: dict[str, Place] = field(default_factory=dict)  # Of the events that it touched, as they were.
    constrained: list[str] = field(default_factory=list)  # What its own decisions are about.
    displaced: list[Decision] = field(default_factory=list)  # Earlier ones, ended or passed to an heir.
