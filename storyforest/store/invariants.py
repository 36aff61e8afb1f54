"""What each part of a forest says of the others, for `integrity` to compare."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import astuple

from storyforest.domain.membership import (
    Constraint,
    Member,
    Membership,
    PublisherCount,
    originals_among,
    publisher_key,
    sample_of,
)
from storyforest.domain.messages import Update
from storyforest.domain.records import (
    DAY,
    STORY_MASK,
    Applied,
    Enrichment,
    Event,
    IndexedArticle,
    Node,
    State,
    StoredArticle,
    Story,
    age,
    story_id,
)
from storyforest.domain.signature import Signature
from storyforest.store.indexes import correction_rows, rows_of
from storyforest.store.namesakes import namesake_rows

# Who says it, of which key, and what is said; None takes back what was said before.
Fact = tuple[str, str, object]

# Whatever the first says, the second must say too.
IMPLIES = [
    ("original", "entry"),
    ("entry", "original"),
    ("entry", "membership"),
    ("entry", "links"),
    ("links", "entry"),
    ("entry's page", "page's article"),
    ("page's article", "entry's page"),
    ("page", "day's page"),
    ("day's page", "page"),
    ("entry's member", "event's member"),
    ("event's member", "entry's member"),
    ("membership's event", "event's article"),
    ("event's article", "membership's event"),
    ("event's signature", "signature"),
    ("signature", "event's signature"),
    ("articles' publisher", "publisher"),
    ("publisher", "articles' publisher"),
    ("constraint", "edited record"),
    ("edited record", "constraint"),
    ("trace", "standing correction"),
    ("chosen parent", "node's parent"),
    ("event's place", "story's node"),
    ("story's node", "event's place"),
    ("paged node", "story's node"),
    ("enrichment", "event's parent"),
    ("quoted article", "event's article"),
    ("posting", "story's term"),
    ("topics", "schedule"),
    ("schedule", "topics"),
    ("record's row", "index row"),
    ("index row", "record's row"),
    ("logged article", "event's article"),
    ("logged event", "event"),
    ("logged story", "story"),
]
IMPLIES_UNLESS_FAST = [("event's parent", "enrichment")]
IMPLIES_IF_THE_LOG_IS_WHOLE = [
    ("event's article", "logged article"),
    ("event", "logged event"),
    ("story", "logged story"),
]
# Nothing may be both.
EXCLUDES = [("successor", "event"), ("successor", "story")]


def facts_of(kind: str, key: str, record: Any, members: Sequence[Member]) -> Iterator[Fact]:
    """What one record says of the rest of the forest. `members` are its event's or story's, by the index."""
    for index, row in namesake_rows(key, record) if isinstance(record, StoredArticle) else rows_of(record):
        yield "record's row", f"{index} {row}", ""
    match kind, record:
        case _, StoredArticle() if not record.is_tombstone:
            yield "original", key, ""
        case _, IndexedArticle(member=member):
            yield "entry", key, ""
            yield "entry's page", key, record.page
            yield "entry's member", key, astuple(member)
        case _, Membership():
            yield "membership", key, ""
            yield "membership's event", key, record.event
        case _, Event():
            yield "event", key, (record.story, record.parent)
            place = record.story, record.parent, record.start, record.end, record.articles
            yield "event's place", key, place
            yield "event's parent", key, (record.story, record.parent)
            yield from _facts_of_group(record, record.story, members)
            if (originals := len(originals_among(members))) > 1:
                yield "event's signature", key, originals
            for member in members:
                yield "event's member", member.id, astuple(member)
                yield "event's article", member.id, key
        case _, Signature():
            yield "signature", key, record.size
        case _, PublisherCount():
            yield "publisher", key, (record.story, record.articles)
        case _, Constraint():
            yield "constraint", key, ""
            if record.parent:
                yield "chosen parent", key, record.parent
        case _, Applied():
            yield from (("record's row", f"{index} {row}", "") for index, row in correction_rows(key, record))
            if not record.undone_by:
                yield "standing correction", key, ""
        case _, Enrichment():
            yield "enrichment", key, (record.story, record.parent)
            quotes = (*record.summary, *(fact.sentence for fact in record.facts))
            yield from (("quoted article", id, key) for id in {quote.article for quote in quotes})
        case _, Story():
            yield "story", key, ""
            for node in record.nodes:
                yield "story's node", node.event, _place_of(key, node)
                yield "node's parent", node.event, str(node.parent)
            yield from _facts_of_group(record, key, members)
            yield from (("story's term", f"{term} {key}", "") for term in record.posted)
        case "nodes", nodes:
            yield from (("paged node", it.event, _place_of(key.partition("/")[0], it)) for it in nodes)
        case "day", pages:
            yield from (("day's page", f"{key}/{page}", "") for page in range(pages))
        case "page", ids:
            yield "page", key, ""
            yield from (("page's article", id, key) for id in ids)
        case "postings", stories:
            yield from (("posting", f"{key} {story_id(item & STORY_MASK)}", "") for item in stories)
        case "topics" | "schedule" | "successor" | "links" | "trace", _:
            yield kind, key, ""


def _place_of(story: str, node: Node) -> tuple[object, ...]:
    return story, node.parent, node.start, node.end, node.articles


def _facts_of_group(record: Event | Story, story: str, members: Sequence[Member]) -> Iterator[Fact]:
    for publisher, articles in Counter(member.publisher for member in members).items():
        yield "articles' publisher", publisher_key(record.id, publisher), (story, articles)
    if record.edited:
        yield "edited record", record.id, ""


def facts_of_update(update: Update) -> Iterator[Fact]:
    """What one change in the log says of the forest."""
    match update.type:
        case "story" | "story_merged" | "story_removed":
            yield "logged story", update.story, "" if update.type == "story" else None
        case "event":
            yield "logged event", str(update.event), (update.story, update.parent)
            yield from (("logged article", id, update.event) for id in update.articles)
        case "event_merged" | "event_removed":
            yield "logged event", str(update.event), None
        case "articles_removed":
            yield from (("logged article", id, None) for id in update.articles)


def flaws_of(kind: str, key: str, record: Any, members: Sequence[Member], state: State) -> Iterator[str]:
    """What is wrong with a record in itself."""
    match kind, record:
        case _, StoredArticle():
            received = record.received
            if received.id != key:
                yield f"it holds the article {received.id!r}"
            if record.is_tombstone and not received.article.withdrawn:
                yield "it has no language, and is not withdrawn"
        case _, IndexedArticle(member=member):
            if member.id != key:
                yield f"it holds the article {member.id!r}"
            if not record.page.startswith(f"{member.time // DAY}/"):
                yield "its page is of another day"
            if member.number > state.articles:
                yield "its number is past the counter"
        case _, Event():
            yield from _flaws_of_group(key, record, members, state.events)
            if (record.articles, record.start, record.end) != (
                len(members),
                min(members).time,
                max(members).time,
            ):
                yield "its size or its times are not those of its articles"
            if record.sample != sample_of(members):
                yield "its sample is not that of its articles"
            originals = {member.id for member in originals_among(members)}
            for member in members:
                if member.duplicate_of and member.duplicate_of not in originals:
                    yield f"{member.id!r} reprints {member.duplicate_of!r}, which is no original here"
        case _, Story():
            yield from _flaws_of_group(key, record, members, state.stories)
            if record.nodes != sorted(record.nodes, key=lambda node: node.rank):
                yield "its events are out of order"
            earlier: set[str | None] = {None}
            for node in record.nodes:
                if node.parent not in earlier:
                    yield f"the parent of {node.event} is not one of its earlier events"
                earlier.add(node.event)
        case _, Applied() if not 0 < record.number <= state.corrections:
            yield "its number is not one that the counter has given"
        case "topics", topics if any(age(topic.id) > state.topics for topic in topics):
            yield "a topic's id is past the counter"
        case "successor", successor if age(successor) >= age(key):
            yield f"it leads to {successor}, which is not older, and so may lead in a circle"


def _flaws_of_group(
    key: str, record: Event | Story, members: Sequence[Member], counter: int
) -> Iterator[str]:
    if record.source_count != len({member.publisher for member in members}):
        yield "its number of publishers is not that of its articles"
    if record.id != key:
        yield f"it holds {record.id}"
    if age(key) > counter:
        yield "its id is past the counter"
    if not record.title:
        yield "it has no title"
