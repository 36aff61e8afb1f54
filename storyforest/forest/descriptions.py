"""Titles, keywords, frames and topics. They are for readers, and no decision depends on them."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain, islice

import numpy as np

from storyforest.analysis.frame import filter_words
from storyforest.analysis.terms import search_words
from storyforest.domain.gist import Gist, spread
from storyforest.domain.membership import Constraint, Member
from storyforest.domain.records import DAY, Coverage, Event, Story
from storyforest.domain.search_marks import ALL_MARKS, marks_of, source_word
from storyforest.domain.tables import DescriptionTables
from storyforest.forest.coverage import extended, heat_of, title_words_of, volume_of
from storyforest.forest.frames import frame_of, latest_tolls
from storyforest.forest.moves import Moves
from storyforest.forest.stories import GIST_EVENTS
from storyforest.topics.tracker import TopicTracker

KEYWORDS = 10
DESCRIBED_ARTICLES = 8  # Of an event, those that its keywords come from.
RECOUNTED_ARTICLES = 256  # When a large event has lost an article, the latest are read again.
EDITED = "story edited"  # No word of a text has a space, so no search finds this one.


def describe_changes(tables: DescriptionTables, topics: TopicTracker | None = None) -> None:
    """Describe the events and stories that have changed. The engine calls this once for each commit."""
    moves = Moves(tables)
    moves.count_publishers()
    events, stories = tables.events.changed(), tables.stories.changed()
    tables.constraints.find([it.id for it in events] + [it.id for it in stories])  # One read for all.
    for event in events:
        if event.articles == len(event.sample):
            event.coverage = None
        elif event.coverage is None or event.id in moves.left:
            event.coverage = coverage_of(tables, tables.members(event))
        elif joined := moves.joined.get(event.id):
            entries = tables.entries.many(member.id for member in joined)
            event.coverage = extended(event.coverage, (member.time for member in joined), entries)
        describe_event(tables, event, topics)
    for story in stories:
        describe_story(tables, story, topics)


def coverage_of(tables: DescriptionTables, members: Sequence[Member]) -> Coverage:
    latest = tables.entries.many(member.id for member in members[-RECOUNTED_ARTICLES:])
    return extended(Coverage(), (member.time for member in members), latest)


def describe_event(tables: DescriptionTables, event: Event, topics: TopicTracker | None = None) -> None:
    constraint = tables.constraints.get(event.id)
    name = (constraint or Constraint()).title
    entries = tables.entries.many(member.id for member in event.sample)
    # A cut may leave only a reprint that came out first.
    originals = [entry for entry in entries if not entry.member.duplicate_of] or entries
    some = spread(originals, DESCRIBED_ARTICLES)
    event.edited = constraint is not None
    event.title = name or originals[_central(event.gist, [entry.gist for entry in originals])].title
    event.keywords = _leading([entry.keywords for entry in some])
    tolls = event.coverage.tolls if event.coverage else latest_tolls(entries, {})
    frame = event.frame = frame_of(originals, tolls)
    event.heat = heat_of([event])
    event.topic = _topic(event, topics)

    places, actors = _usual([it.places for it in some]), _usual([it.actors for it in some])
    event.words = sorted(
        search_words(" ".join([name, *event.keywords.values()])).union(
            title_words_of(entries),
            filter_words(
                frame.category,
                ", ".join([frame.place or "", *places]),
                ", ".join([*frame.participants, *actors]),
            ),
            [f"event topic={event.topic}"] if event.topic else (),
        )
    )
    publishers = (source_word(member.publisher) for member in event.sample)
    event.marks = ALL_MARKS if event.coverage else marks_of(chain(event.words, publishers))


def describe_story(tables: DescriptionTables, story: Story, topics: TopicTracker | None = None) -> None:
    constraint = tables.constraints.get(story.id)
    name = (constraint or Constraint()).title
    events = tables.events.many(node.event for node in story.nodes)
    some = spread(events, GIST_EVENTS)
    story.edited = constraint is not None
    story.title = name or some[_central(story.gist, [event.gist for event in some])].title
    story.keywords = _leading([event.keywords for event in some])
    categories = Counter(event.frame.category for event in some if event.frame.category)
    story.category = max(categories, key=categories.__getitem__, default="")
    story.latest = events[-1].title
    story.heat = heat_of(events)
    story.volume = volume_of(events)
    story.topic = _topic(story, topics)
    flags = {f"story topic={story.topic}": story.topic, EDITED: story.edited}
    story.words = [*sorted(search_words(name)), *(flag for flag, holds in flags.items() if holds)]
    story.marks = marks_of(story.words, *(event.marks for event in events))


def _topic(record: Event | Story, topics: TopicTracker | None) -> str | None:
    topic = topics.on(record.end // DAY).of(record.keywords) if topics else None
    return topic.id if topic else record.topic


def _central(whole: Gist, parts: Sequence[Gist]) -> int:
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
