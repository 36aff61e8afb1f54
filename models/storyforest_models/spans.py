"""What the heads find. Offsets are characters of the text that was given, the end exclusive."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter
from typing import TypeVar

PERSON, PLACE, ORGANISATION, OTHER, TIME = "person", "place", "organisation", "other", "time"
PARTICIPANT = "participant"

ENTITY_TYPES = (PERSON, PLACE, ORGANISATION, OTHER, TIME)
ROLES = (PARTICIPANT, PLACE, TIME)


@dataclass(frozen=True, slots=True)
class Span:
    start: int
    end: int
    type: str
    score: float = 1.0  # A network's probability; 1 for what a rule found.


@dataclass(frozen=True, slots=True)
class Trigger(Span):
    arguments: tuple[Span, ...] = ()  # Their types are ROLES.


S = TypeVar("S", bound=Span)


def merge_spans(*by_priority: Sequence[S]) -> list[S]:
    """The spans in the text's order, less those that overlap an earlier choice."""
    taken = 0  # A bit a character.
    kept = []
    for spans in by_priority:
        for span in spans:
            characters = (1 << span.end) - (1 << span.start)
            if not taken & characters:
                taken |= characters
                kept.append(span)
    return sorted(kept, key=attrgetter("start"))
