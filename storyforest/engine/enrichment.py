"""The engine's side of summaries and facts: it says which are due, and takes those that are not outdated."""

from collections.abc import Sequence
from zlib import crc32

from storyforest.domain.gist import spread
from storyforest.domain.messages import Enriched
from storyforest.domain.records import Enrichment, Event, Fact, Quote
from storyforest.store.tables import Tables

CANDIDATES = 8


def follow_events(tables: Tables) -> None:
    """Mark the summaries of changed events as due. The engine calls it once for each commit.

    Quotes from an article that has been removed or corrected are dropped at once.
    """
    if tables.state.profile == "fast":  # Summaries need the encoder.
        return
    events = tables.events.changes()
    for (id, event), old in zip(events.items(), tables.enrichments.find(list(events)), strict=True):
        if not event:
            if old:
                tables.enrichments.put(id, None)
            continue
        record = old or Enrichment(id, event.story)
        sources, doublings = _sources(tables, event, record), event.articles.bit_length()
        if (record.sources, record.parent) != (sources, event.parent):
            unchanged = {id for id, _ in record.sources.items() & sources.items()}
            record.summary = [quote for quote in record.summary if quote.article in unchanged]
            record.facts = [fact for fact in record.facts if fact.sentence.article in unchanged]
            record.sources, record.parent = sources, event.parent
            _outdate(record)
        elif (record.story, record.doublings) == (event.story, doublings):
            continue
        record.story, record.doublings = event.story, doublings
        tables.enrichments.put(id, record)


def outdate(tables: Tables, events: Sequence[str]) -> None:
    """Mark these events' summaries as due, after a reanalysis."""
    for id, record in zip(events, tables.enrichments.find(events), strict=True):
        if record:
            _outdate(record)
            tables.enrichments.put(id, None if tables.state.profile == "fast" else record)


def take(tables: Tables, messages: Sequence[Enriched]) -> None:
    """Store summaries and facts, except those whose event has changed since they were made."""
    tables.enrichments.find([message.id for message in messages])  # One read for all.
    children: dict[str, dict[str | None, list[str]]] = {}
    for message in messages:
        record, body = tables.enrichments.get(message.id), message.body
        if not (record and record.is_due and record.stamp == body.stamp):
            continue
        record.is_due = False
        record.summary = [Quote(**dict(it)) for it in body.summary if it.article in record.sources]
        if body.facts is not None:
            record.facts = [
                Fact(**it.model_dump(exclude={"sentence"}), sentence=Quote(**dict(it.sentence)))
                for it in body.facts
                if it.sentence.article in record.sources
            ]
        tables.enrichments.put(record.event, record)
        if record.story not in children:
            children[record.story] = {}
            for node in tables.stories[record.story].nodes:
                children[record.story].setdefault(node.parent, []).append(node.event)
        # A child's summary must not repeat its parent's, so it is due again.
        for child in tables.enrichments.many(children[record.story].get(record.event, ())):
            child.is_due = True
            tables.enrichments.put(child.event, child)


def _sources(tables: Tables, event: Event, record: Enrichment) -> dict[str, int]:
    """The articles that a summary may quote.

    For a large event they change only when it doubles, or each summary would be outdated before it arrived.
    """
    if len(record.sources) == CANDIDATES and record.doublings == event.articles.bit_length():
        rows = tables.memberships.find(list(record.sources))
        if {it.member.id: it.member.number for it in rows if it and it.event == event.id} == record.sources:
            return record.sources
    return {member.id: member.number for member in spread(event.sampled_originals, CANDIDATES)}


def _outdate(record: Enrichment) -> None:
    record.is_due = True
    record.stamp = crc32(repr((record.stamp, record.parent, *record.sources.values())).encode())
