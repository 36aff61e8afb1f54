"""How widely, and how lately, some events have been reported."""

from collections.abc import Sequence
from math import log2

from storyforest.store.records import DAY, Event

HALF_LIFE = DAY // 2
VOLUME_SPANS = 24
_REPRINTS = "\0"


def heat_of(events: Sequence[Event]) -> int:
    """What `trending` sorts by: the number of publishers, each fading from when it last took up an event.

    All fade at one rate, so their order needs no clock. It is kept as a time: that at which the sum is 1.
    """
    arrivals: dict[str, int] = {}
    for event in events:
        for publisher, time in _arrivals(event).items():
            arrivals[publisher] = max(time, arrivals.get(publisher, time))
    last = max(arrivals.values())
    return last + round(HALF_LIFE * log2(sum(2 ** ((time - last) / HALF_LIFE) for time in arrivals.values())))


def volume_of(events: Sequence[Event]) -> list[int]:
    start = min(event.start for event in events)
    length = max(event.end for event in events) - start + 1
    volume = [0] * VOLUME_SPANS
    for event in events:
        for member in event.members:
            volume[(member.time - start) * VOLUME_SPANS // length] += 1
    return volume


def _arrivals(event: Event) -> dict[str, int]:
    """When each publisher first reported it. All those that only reprint count as one more."""
    # An article that names no publisher may well have one of its own.
    firsts = {m.publisher or m.id: m.time for m in reversed(event.members) if not m.duplicate_of}
    for member in event.members:
        if member.duplicate_of and member.publisher and member.publisher not in firsts:
            return firsts | {_REPRINTS: member.time}
    return firsts or {_REPRINTS: event.start}
