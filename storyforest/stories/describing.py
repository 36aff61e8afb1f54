"""Titles, keywords, frames and topics. They are for readers, and no decision depends on them."""

from collections import Counter
from collections.abc import Iterable, Sequence

import numpy as np

from storyforest.analysis.frame import FACETS, filter_words
from storyforest.analysis.terms import search_words
from storyforest.events.framing import frame_of
from storyforest.events.graph import PROFILE_ARTICLES
from storyforest.profile import Profile, spread
from storyforest.store.ledger import Ledger
from storyforest.store.records import DAY, Event, Story
from storyforest.stories.filing import PROFILE_EVENTS
from storyforest.topics.tracker import TopicTracker

KEYWORDS = 10


def describe_event(ledger: Ledger, event: Event) -> None:
    entries = ledger.entries.many(member.id for member in spread(event.members, PROFILE_ARTICLES))
    event.title = event.name or entries[_central(event.profile, [entry.profile for entry in entries])].title
    event.keywords = _leading(entry.keywords for entry in entries)
    frame = event.frame = frame_of(ledger, event)
    facts = dict(zip(FACETS, event.profile.facts, strict=True))
    event.words = sorted(
        search_words(" ".join([*(entry.title for entry in entries), *event.keywords.values()]))
        | filter_words(frame.category, " ".join(facts["places"]), " ".join(facts["actors"]))
    )


def describe_story(ledger: Ledger, story: Story, topics: TopicTracker) -> None:
    events = ledger.events.many(node.event for node in spread(story.nodes, PROFILE_EVENTS))
    story.title = story.name or events[_central(story.profile, [event.profile for event in events])].title
    story.keywords = _leading(event.keywords for event in events)
    topic = topics.on(story.end // DAY).of(story.keywords)
    story.topic = topic.id if topic else story.topic


def _central(whole: Profile, parts: Sequence[Profile]) -> int:
    # Two are equally central, and the earlier is the better title.
    return int(np.argmax(whole.compare(parts).overall)) if len(parts) > 2 else 0


def _leading(rankings: Iterable[dict[str, str]]) -> dict[str, str]:
    votes: Counter[str] = Counter()
    labels: dict[str, str] = {}
    for ranking in rankings:
        votes.update({term: 32 - rank for rank, term in enumerate(ranking)})
        labels = ranking | labels
    return {term: labels[term] for term, _ in votes.most_common(KEYWORDS)}
