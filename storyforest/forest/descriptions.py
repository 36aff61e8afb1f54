"""Titles, keywords, frames and topics. They are for readers, and no decision depends on them."""

from collections import Counter
from collections.abc import Container, Sequence
from itertools import islice

from storyforest.domain.earliest import earliest_of
from storyforest.domain.gist import spread
from storyforest.domain.membership import Constraint, Member, sample_of
from storyforest.domain.records import DAY, Coverage, Event, IndexedArticle, Story
from storyforest.domain.tables import DescriptionTables
from storyforest.forest.coverage import extended, heat_of, story_heat, volume_of
from storyforest.forest.frames import commonest, frame_of, latest_tolls
from storyforest.forest.moves import Moves
from storyforest.forest.significance import describe_node, latest_node, reach_of
from storyforest.forest.stories import GIST_EVENTS
from storyforest.forest.titles import event_title, naming_node
from storyforest.topics.tracker import TopicTracker

KEYWORDS = 10
TOPIC_KEYWORDS = 3  # Of those, how many its topic must have.
DESCRIBED_ARTICLES = 8  # Of an event, those that its keywords come from.
RECOUNTED_ARTICLES = 256  # When a large event has lost an article, the latest are read again.


def describe_changes(tables: DescriptionTables, encoder: str, topics: TopicTracker | None = None) -> None:
    """Describe the events and stories that have changed. The engine calls this once for each commit."""
    moves = Moves(tables)
    moves.count_publishers()
    events = tables.events.changed()
    for story in tables.stories.many(dict.fromkeys(event.story for event in events)):
        tables.stories.put(story.id, story)  # Its nodes hold some of each event's description.
    stories = tables.stories.changed()
    tables.constraints.find([it.id for it in events] + [it.id for it in stories])  # One read for all.
    for event in events:
        if event.articles == len(event.sample):
            event.coverage = None
        elif event.coverage is None or event.id in moves.left:
            event.coverage = coverage_of(tables, tables.members(event))
        elif joined := moves.joined.get(event.id):
            indexed_articles = tables.indexed_articles.many(member.id for member in joined)
            event.coverage = extended(event.coverage, joined, indexed_articles)
        describe_event(tables, event, encoder, topics)
    changed = {event.id for event in events}
    for story in stories:
        describe_story(tables, story, changed, topics)


def coverage_of(tables: DescriptionTables, members: Sequence[Member]) -> Coverage:
    """A large event's coverage, counted afresh from its members."""
    latest = tables.indexed_articles.many(member.id for member in members[-RECOUNTED_ARTICLES:])
    return extended(Coverage(), members, latest)


def describe_event(
    tables: DescriptionTables, event: Event, encoder: str, topics: TopicTracker | None = None
) -> None:
    """Set an event's title, keywords, frame, heat and topic from its sample of articles."""
    constraint = tables.constraints.get(event.id)
    name = (constraint or Constraint()).title
    indexed_articles = tables.indexed_articles.many(member.id for member in event.sample)
    # A story shown as of an earlier time may have only reprints here, if one is dated before its original.
    originals = [
        indexed for indexed in indexed_articles if not indexed.member.duplicate_of
    ] or indexed_articles
    # Keywords that changed with each article would make the story's title waver.
    steady = {member.id for member in sample_of((it.member for it in originals), DESCRIBED_ARTICLES)}
    some = [indexed for indexed in originals if indexed.member.id in steady]
    event.edited = constraint is not None
    event.title = name or _headline(tables, event, originals)
    event.keywords = _leading([indexed.keywords for indexed in some])
    tolls = event.coverage.tolls if event.coverage else latest_tolls(indexed_articles, {})
    event.frame = frame_of(originals, tolls, encoder)
    event.heat = heat_of([event])
    event.topic = _topic(event, topics)


def describe_story(
    tables: DescriptionTables, story: Story, changed: Container[str], topics: TopicTracker | None = None
) -> None:
    """Set a story's title, keywords and figures.

    It reads the `changed` events and a bounded number of others.
    """
    constraint = tables.constraints.get(story.id)
    name = (constraint or Constraint()).title
    stale = [node for node in story.nodes if node.event in changed]
    for node, event in zip(stale, tables.events.many(node.event for node in stale), strict=True):
        describe_node(node, event)
    sampled = spread(story.nodes, GIST_EVENTS)
    some = tables.events.many(node.event for node in sampled)
    story.edited = constraint is not None
    story.title = name or tables.events[naming_node(story.nodes).event].title
    story.keywords = _leading(
        [event.keywords for event in some], [round(4 * reach_of(node)) for node in sampled]
    )
    story.category = commonest(event.frame.category for event in some)
    story.media_topic = commonest(event.frame.media_topic for event in some)
    story.latest = tables.events[latest_node(story.nodes).event].title
    story.first_publisher = earliest_of(tables, some[0]).publisher
    story.heat = story_heat(story.nodes, tables.events)
    story.volume = volume_of(story.nodes, tables.events)
    story.topic = _topic(story, topics)


def _headline(tables: DescriptionTables, event: Event, sampled: Sequence[IndexedArticle]) -> str:
    if event.coverage and event.coverage.earliest:
        return event_title(
            tables.indexed_articles.many(member.id for member in event.coverage.earliest), sampled
        )
    return event_title(sampled)


def _topic(record: Event | Story, topics: TopicTracker | None) -> str | None:
    """A stray word, such as "News", does not put it in a topic."""
    if not topics:
        return record.topic
    topic = topics.on(record.end // DAY).of(record.keywords)
    shared = sum(term in topic.keywords for term in record.keywords) if topic else 0
    return topic.id if topic and shared >= min(TOPIC_KEYWORDS, len(topic.keywords)) else None


def _leading(rankings: Sequence[dict[str, str]], weights: Sequence[int] = ()) -> dict[str, str]:
    if len(rankings) == 1:
        return dict(islice(rankings[0].items(), KEYWORDS))
    votes: Counter[str] = Counter()
    labels: dict[str, str] = {}
    for ranking, weight in zip(rankings, weights or [1] * len(rankings), strict=True):
        votes.update({term: weight * (32 - rank) for rank, term in enumerate(ranking)})
        labels = ranking | labels
    return {term: labels[term] for term, _ in votes.most_common(KEYWORDS)}
