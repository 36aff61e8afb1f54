"""How widely, and how lately, some events have been reported."""

from collections import Counter
from collections.abc import Iterable, Sequence
from heapq import nlargest
from math import log2
from zlib import crc32

from storyforest.domain.membership import SAMPLE_SIZE, Member, originals_among
from storyforest.domain.records import DAY, Coverage, Event, IndexedArticle, Node
from storyforest.domain.tables import Table
from storyforest.forest.frames import latest_tolls

HALF_LIFE = DAY // 2
VOLUME_SPANS = 24
MAX_GRAINS = 128
MAX_PUBLISHERS = 1024
READ_EVENTS = 32  # The most of a story that its heat, or its volume, reads.
_REPRINTS = "\0"


def extended(
    coverage: Coverage, members: Sequence[Member], indexed_articles: Sequence[IndexedArticle]
) -> Coverage:
    """A large event's coverage with some more articles."""
    grain, volume = coverage.grain, Counter(coverage.volume)
    volume.update(member.time // grain for member in members)
    while len(volume) > MAX_GRAINS:
        grain, finer, volume = 2 * grain, volume, Counter[int]()
        for span, articles in finer.items():
            volume[span // 2] += articles
    originals = originals_among(members)
    return Coverage(
        grain,
        dict(volume),
        latest_tolls(indexed_articles, coverage.tolls),
        coverage.originals + len(originals),
        sorted(_publishers_of(originals).union(coverage.publishers))[:MAX_PUBLISHERS],
        sorted([*coverage.earliest, *originals])[:SAMPLE_SIZE],
    )


def independent_coverage(event: Event) -> tuple[int, int]:
    """How many publishers have reported it themselves, and in how many articles."""
    if event.coverage:
        return len(event.coverage.publishers), event.coverage.originals
    originals = event.sampled_originals
    return len(_publishers_of(originals)), len(originals)


def story_heat(nodes: Sequence[Node], events: Table[Event]) -> int:
    """A story's `heat_of`, from its latest events alone: the older ones would add almost nothing."""
    return heat_of(events.many(node.event for node in nlargest(READ_EVENTS, nodes, key=lambda it: it.end)))


def heat_of(events: Sequence[Event]) -> int:
    """What `trending` sorts by: the number of publishers, each fading from when it last took up an event.

    All fade at one rate, so their order needs no clock. It is kept as a time: that at which the sum is 1.
    """
    arrivals: dict[str, tuple[int, float]] = {}
    for event in events:
        # In a large event, each publisher of the sample stands for several.
        weight = event.source_count / len({member.publisher for member in event.sample})
        for publisher, time in _arrivals(event).items():
            arrivals[publisher] = max((time, weight), arrivals.get(publisher, (time, weight)))
    last, _ = max(arrivals.values())
    total = sum(weight * 2 ** ((time - last) / HALF_LIFE) for time, weight in arrivals.values())
    return last + round(HALF_LIFE * log2(total))


def volume_of(nodes: Sequence[Node], events: Table[Event]) -> list[int]:
    """A story's articles in each of VOLUME_SPANS equal spans of time.

    An event's articles all count at its start. Only the largest long events are read and spread over time.
    """
    start = nodes[0].start
    length = max(node.end for node in nodes) - start + 1

    def span_of(time: int) -> int:
        return (time - start) * VOLUME_SPANS // length

    running_on = (node for node in nodes if span_of(node.start) != span_of(node.end))
    ids = [node.event for node in nlargest(READ_EVENTS, running_on, key=lambda node: node.articles)]
    times = {event.id: _times_of(event) for event in events.many(ids)}
    volume = [0] * VOLUME_SPANS
    for node in nodes:
        for time, articles in times.get(node.event) or [(node.start, node.articles)]:
            volume[span_of(time)] += articles
    return volume


def _times_of(event: Event) -> list[tuple[int, int]]:
    """Times, each with its number of articles."""
    if coverage := event.coverage:
        return [(max(span * coverage.grain, event.start), it) for span, it in coverage.volume.items()]
    return [(member.time, 1) for member in event.sample]


def _publishers_of(members: Iterable[Member]) -> set[int]:
    return {crc32((member.publisher or member.id).encode()) for member in members}


def _arrivals(event: Event) -> dict[str, int]:
    """When each publisher first reported it. All those that only reprint count as one more."""
    # An article that names no publisher may well have one of its own.
    firsts = {m.publisher or m.id: m.time for m in reversed(event.sample) if not m.duplicate_of}
    for member in event.sample:
        if member.duplicate_of and member.publisher and member.publisher not in firsts:
            return firsts | {_REPRINTS: member.time}
    return firsts or {_REPRINTS: event.start}
