"""What each part of a forest says of the others, for `checking` to compare."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import astuple

from storyforest.messages import Update
from storyforest.ragged import LOW_HALF
from storyforest.store.indexes import rows_of
from storyforest.store.namesakes import namesake_rows
from storyforest.store.records import (
    DAY,
    Enrichment,
    Entry,
    Event,
    Original,
    Placement,
    State,
    Story,
    age,
    story_id,
)

# Who says it, of which key, and what is said; None takes back what was said before.
Fact = tuple[str, str, object]

# Whatever the first says, the second must say too.
IMPLIES = [
    ("original", "entry"),
    ("entry", "original"),
    ("entry", "placement"),
    ("entry's page", "page's article"),
    ("page's article", "entry's page"),
    ("page", "day's page"),
    ("day's page", "page"),
    ("entry's member", "event's member"),
    ("event's member", "entry's member"),
    ("placement's event", "event's article"),
    ("event's article", "placement's event"),
    ("event's place", "story's node"),
    ("story's node", "event's place"),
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


def facts_of(kind: str, key: str, record: Any) -> Iterator[Fact]:
    for index, row in namesake_rows(key, record) if isinstance(record, Original) else rows_of(record):
        yield "record's row", f"{index} {row}", ""
    match kind, record:
        case _, Original() if record.vector:
            yield "original", key, ""
        case _, Entry(member=member):
            yield "entry", key, ""
            yield "entry's page", key, record.page
            yield "entry's member", key, astuple(member)
        case _, Placement():
            yield "placement", key, ""
            yield "placement's event", key, record.event
        case _, Event():
            yield "event", key, (record.story, record.parent)
            place = record.story, record.parent, record.start, record.end, len(record.members)
            yield "event's place", key, place
            yield "event's parent", key, (record.story, record.parent)
            for member in record.members:
                yield "event's member", member.id, astuple(member)
                yield "event's article", member.id, key
        case _, Enrichment():
            yield "enrichment", key, (record.story, record.parent)
            quotes = (*record.summary, *(fact.sentence for fact in record.facts))
            yield from (("quoted article", id, key) for id in {quote.article for quote in quotes})
        case _, Story():
            yield "story", key, ""
            for node in record.nodes:
                yield "story's node", node.event, (key, node.parent, node.start, node.end, node.articles)
            yield from (("story's term", f"{term} {key}", "") for term in record.posted)
        case "day", pages:
            yield from (("day's page", f"{key}/{page}", "") for page in range(pages))
        case "page", ids:
            yield "page", key, ""
            yield from (("page's article", id, key) for id in ids)
        case "postings", stories:
            yield from (("posting", f"{key} {story_id(item & LOW_HALF)}", "") for item in stories)
        case "topics" | "schedule" | "successor", _:
            yield kind, key, ""


def facts_of_update(update: Update) -> Iterator[Fact]:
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


def flaws_of(kind: str, key: str, record: Any, state: State) -> Iterator[str]:
    """What is wrong with a record in itself."""
    match kind, record:
        case _, Original():
            received = record.received
            if received.id != key:
                yield f"it holds the article {received.id!r}"
            if not record.vector and not received.article.withdrawn:
                yield "it has no vector, and is no tombstone"
        case _, Entry(member=member):
            if member.id != key:
                yield f"it holds the article {member.id!r}"
            if not record.page.startswith(f"{member.time // DAY}/"):
                yield "its page is of another day"
            if member.number > state.articles:
                yield "its number is past the counter"
        case _, Event():
            yield from _flaws_of_name(key, record, state.events)
            if record.members != sorted(record.members):
                yield "its articles are out of order"
            originals = {member.id for member in record.members if not member.duplicate_of}
            for member in record.members:
                if member.duplicate_of and member.duplicate_of not in originals:
                    yield f"{member.id!r} reprints {member.duplicate_of!r}, which is no original here"
        case _, Story():
            yield from _flaws_of_name(key, record, state.stories)
            if record.nodes != sorted(record.nodes, key=lambda node: node.rank):
                yield "its events are out of order"
            earlier: set[str | None] = {None}
            for node in record.nodes:
                if node.parent not in earlier:
                    yield f"the parent of {node.event} is not one of its earlier events"
                if node.pinned and not node.parent:
                    yield f"{node.event} is pinned to no parent"
                earlier.add(node.event)
        case "topics", topics if any(age(topic.id) > state.topics for topic in topics):
            yield "a topic's id is past the counter"
        case "successor", successor if age(successor) >= age(key):
            yield f"it leads to {successor}, which is not older, and so may lead in a circle"


def _flaws_of_name(key: str, record: Event | Story, counter: int) -> Iterator[str]:
    if record.id != key:
        yield f"it holds {record.id}"
    if age(key) > counter:
        yield "its id is past the counter"
    if not record.title:
        yield "it has no title"
