"""Titles, keywords, frames and topics. They are for readers, and no decision depends on them."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, islice

import numpy as np

from storyforest.analysis.frame import filter_words
from storyforest.analysis.terms import search_words
from storyforest.events.framing import TOLL_ARTICLES, frame_of
from storyforest.events.graph import PROFILE_ARTICLES
from storyforest.profile import Profile, spread
from storyforest.store.indexes import marks_of
from storyforest.store.ledger import Ledger
from storyforest.store.records import DAY, Event, Story
from storyforest.stories.coverage import heat_of, volume_of
from storyforest.stories.filing import PROFILE_EVENTS
from storyforest.topics.tracker import TopicTracker

KEYWORDS = 10
EDITED = "story edited"  # No word of a text has a space, so no search finds this one.

_title_words = lru_cache(maxsize=20_000)(search_words)  # An event is described again as each article joins.


def describe_event(ledger: Ledger, event: Event, topics: TopicTracker | None = None) -> None:
    originals = event.originals or event.members  # A cut may leave only a reprint that came out first.
    entries = ledger.entries.many(member.id for member in spread(originals, PROFILE_ARTICLES))
    event.title = event.name or entries[_central(event.profile, [entry.profile for entry in entries])].title
    event.keywords = _leading([entry.keywords for entry in entries])
    frame = event.frame = frame_of(ledger, event)
    event.heat = heat_of([event])
    event.topic = _topic(event, topics)

    places, actors = _usual([it.places for it in entries]), _usual([it.actors for it in entries])
    if len(event.members) > len(entries):
        entries += ledger.entries.many(member.id for member in event.members[-TOLL_ARTICLES:])
    event.words = sorted(
        search_words(" ".join([event.name, *event.keywords.values()])).union(
            *(_title_words(entry.title) for entry in entries),
            filter_words(
                frame.category,
                ", ".join([frame.place or "", *places]),
                ", ".join([*frame.participants, *actors]),
            ),
            (f"lang={entry.lang}" for entry in entries),
            (f"source={member.publisher}" for member in event.members if member.publisher),
            [f"event topic={event.topic}"] if event.topic else (),
        )
    )
    event.marks = marks_of(event.words)


def describe_story(ledger: Ledger, story: Story, topics: TopicTracker | None = None) -> None:
    events = ledger.events.many(node.event for node in story.nodes)
    some = spread(events, PROFILE_EVENTS)
    story.title = story.name or some[_central(story.profile, [event.profile for event in some])].title
    story.keywords = _leading([event.keywords for event in some])
    story.category = Counter(event.frame.category for event in some).most_common(1)[0][0]
    story.latest = events[-1].title
    story.source_count = len({member.publisher for event in events for member in event.members})
    story.heat = heat_of(events)
    story.volume = volume_of(events)
    story.topic = _topic(story, topics)
    flags = {f"story topic={story.topic}": story.topic, EDITED: story.edited}
    story.words = [*sorted(search_words(story.name)), *(flag for flag, holds in flags.items() if holds)]
    story.marks = marks_of(story.words, *(event.marks for event in events))


def _topic(record: Event | Story, topics: TopicTracker | None) -> str | None:
    topic = topics.on(record.end // DAY).of(record.keywords) if topics else None
    return topic.id if topic else record.topic


def _central(whole: Profile, parts: Sequence[Profile]) -> int:
    # Two are equally central, and the earlier is the better title.
    return int(np.argmax(whole.compare(parts).overall)) if len(parts) > 2 else 0


def _usual(lists: Sequence[list[str]]) -> list[str]:
    """The values of at least a quarter of the lists."""
    values = list(chain.from_iterable(lists))
    return [value for value in values if 4 * values.count(value) >= len(lists)]


def _leading(rankings: Sequence[dict[str, str]]) -> dict[str, str]:
    if len(rankings) == 1:
        return dict(islice(rankings[0].items(), KEYWORDS))
    votes: Counter[str] = Counter()
    labels: dict[str, str] = {}
    for ranking in rankings:
        votes.update({term: 32 - rank for rank, term in enumerate(ranking)})
        labels = ranking | labels
    return {term: labels[term] for term, _ in votes.most_common(KEYWORDS)}
