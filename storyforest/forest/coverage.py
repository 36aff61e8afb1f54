"""How widely, and how lately, some events have been reported."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import lru_cache
from math import log2

from storyforest.analysis.terms import search_words
from storyforest.domain.records import DAY, Coverage, Event, IndexedArticle
from storyforest.forest.frames import latest_tolls

HALF_LIFE = DAY // 2
VOLUME_SPANS = 24
MAX_TITLE_WORDS = 1024
MAX_GRAINS = 128
_REPRINTS = "\0"

_title_words = lru_cache(maxsize=20_000)(search_words)  # An event is described again as each article joins.


def title_words_of(entries: Iterable[IndexedArticle]) -> set[str]:
    """What an event is found by on account of these articles: their titles' words, and their languages."""
    return {word for entry in entries for word in (f"lang={entry.lang}", *_title_words(entry.title))}


def extended(coverage: Coverage, times: Iterable[int], entries: Sequence[IndexedArticle]) -> Coverage:
    """A large event's coverage with some more articles."""
    new = title_words_of(entries).difference(coverage.title_words)
    languages, room = {word for word in new if "=" in word}, MAX_TITLE_WORDS - len(coverage.title_words)
    words = [*coverage.title_words, *sorted(languages), *sorted(new - languages)[: max(room, 0)]]
    grain, volume = coverage.grain, Counter(coverage.volume)
    volume.update(time // grain for time in times)
    while len(volume) > MAX_GRAINS:
        grain, finer, volume = 2 * grain, volume, Counter[int]()
        for span, articles in finer.items():
            volume[span // 2] += articles
    return Coverage(words, grain, dict(volume), latest_tolls(entries, coverage.tolls))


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


def volume_of(events: Sequence[Event]) -> list[int]:
    start = min(event.start for event in events)
    length = max(event.end for event in events) - start + 1
    volume = [0] * VOLUME_SPANS
    for event in events:
        if coverage := event.coverage:
            times = [(max(span * coverage.grain, event.start), it) for span, it in coverage.volume.items()]
        else:
            times = [(member.time, 1) for member in event.sample]
        for time, articles in times:
            volume[(time - start) * VOLUME_SPANS // length] += articles
    return volume


def _arrivals(event: Event) -> dict[str, int]:
    """When each publisher first reported it. All those that only reprint count as one more."""
    # An article that names no publisher may well have one of its own.
    firsts = {m.publisher or m.id: m.time for m in reversed(event.sample) if not m.duplicate_of}
    for member in event.sample:
        if member.duplicate_of and member.publisher and member.publisher not in firsts:
            return firsts | {_REPRINTS: member.time}
    return firsts or {_REPRINTS: event.start}
