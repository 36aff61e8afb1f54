"""From stored records to the types in `schemas`."""

from collections.abc import Mapping, Sequence
from datetime import UTC
from math import inf
from typing import Any

from msgspec.structs import asdict

from storyforest.domain import records
from storyforest.store.tables import Tables
from storyforest.views import schemas
from storyforest.views.publishers import first_publishers, publisher_names
from storyforest_models.lazy import lazy_imports

with lazy_imports():
    from storyforest.forest.significance import significances_of


def summary_of(story: records.Story) -> dict[str, Any]:
    """The fields of a `StorySummary`."""
    return {
        "id": story.id,
        "title": story.title,
        "keywords": list(story.keywords.values()),
        "topic": story.topic,
        "started_at": records.moment(story.start),
        "ended_at": records.moment(story.end),
        "event_count": len(story.nodes),
        "article_count": story.articles,
        "source_count": story.source_count,
        "category": story.category,
        "media_topic": story.media_topic,
        "latest": story.latest,
        "volume": story.volume,
        "edited": story.edited,
    }


def lone_events_of(tables: Tables, events: Sequence[records.Event]) -> list[schemas.Event]:
    """Views of events that are shown without their trees. It reads their stories for their significance."""
    significances = {event.id: 1.0 for event in events}  # For one that a commit has moved meanwhile.
    for story in filter(None, tables.stories.find(list({event.story for event in events}))):
        significances |= significances_of(story.nodes)
    return events_of(tables, events, significances)


def events_of(
    tables: Tables, events: Sequence[records.Event], significances: Mapping[str, float], until: float = inf
) -> list[schemas.Event]:
    """Views of events. With `until`, later articles, and the quotes from them, are left out."""
    ids = {id for event in events for id in event.reason.stories}
    while ids:  # One read for each generation of merges.
        ids = set(filter(None, tables.successors.find(list(ids))))
    enrichments = tables.enrichments.stored([event.id for event in events])
    firsts = first_publishers(tables, events)
    return [
        _event(
            tables,
            event,
            enrichment or records.Enrichment(event.id, event.story),
            significances[event.id],
            until,
            firsts[event.id],
        )
        for event, enrichment in zip(events, enrichments, strict=True)
    ]


def _event(
    tables: Tables,
    event: records.Event,
    enrichment: records.Enrichment,
    significance: float,
    until: float,
    first_publisher: str | None,
) -> schemas.Event:
    articles = [member.id for member in tables.members(event) if member.time <= until]
    quotable = enrichment.sources.keys() & articles  # A cut leaves out the later ones.
    reason = event.reason
    # The scores come highest first, and a story that has merged since keeps its highest.
    scores: dict[str, float] = {}
    for story, score in reason.stories.items():
        scores.setdefault(tables.resolve(story), score)
    if until < inf:  # An event that came late was also compared with stories that began after it.
        later = [it.id for it in tables.stories.find(list(scores)) if it and it.start > until]
        scores = {id: score for id, score in scores.items() if id not in later}
    return schemas.Event(
        id=event.id,
        story=event.story,
        parent=event.parent,
        title=event.title,
        keywords=list(event.keywords.values()),
        started_at=records.moment(event.start),
        ended_at=records.moment(event.end),
        articles=articles,
        article_count=event.articles,
        source_count=event.source_count,
        first_publisher=first_publisher,
        frame=_frame(event.frame),
        summary=[_quote(quote) for quote in enrichment.summary if quote.article in quotable],
        facts=[
            schemas.Fact.model_validate(asdict(fact) | {"sentence": _quote(fact.sentence)})
            for fact in enrichment.facts
            if fact.sentence.article in quotable
        ],
        reason=schemas.EventReason(action=reason.action, parent_score=reason.score, story_scores=scores),
        topic=event.topic,
        edited=event.edited,
        significance=significance,
    )


def _quote(quote: records.Quote) -> schemas.Quote:
    return schemas.Quote(text=quote.text, article=quote.article, source=quote.source)


def _frame(frame: records.Frame) -> schemas.Frame:
    tolls = {
        kind: schemas.Toll(
            count=toll.count,
            article=toll.article,
            source=toll.source or None,
            as_of=records.moment(toll.time),
        )
        for kind, toll in frame.tolls.items()
    }
    return schemas.Frame.model_validate(asdict(frame) | tolls)


def articles_of(tables: Tables, ids: Sequence[str]) -> list[schemas.ArticleSummary]:
    """Views of those of the articles that are in the forest."""
    rows = list(filter(None, tables.memberships.find(ids)))
    placed = {row.member.id: row.event for row in rows}
    summaries = []
    events = tables.events.many(placed.values())
    frames = {id: _frame(tables.events[id].frame) for id in set(placed.values())}
    reprinted = {row.member.id: row.member.duplicate_of for row in rows if row.member.duplicate_of}
    names = publisher_names(tables, (row.member.publisher for row in rows))
    for stored, event in zip(tables.articles.many(placed), events, strict=True):
        received = stored.received
        article = received.article
        summaries.append(
            schemas.ArticleSummary(
                id=article.id,
                title=article.title,
                published_at=(article.published_at or records.moment(received.time)).astimezone(UTC),
                undated=received.is_undated,
                source=article.source,
                publisher=names.get(tables.memberships[article.id].member.publisher),
                url=article.url,
                lang=article.lang or stored.lang,
                event=event.id,
                story=event.story,
                duplicate_of=reprinted.get(article.id),
                frame=frames[event.id],
                metadata=stored.own_fields(article),
            )
        )
    return summaries
