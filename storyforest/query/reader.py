"""The queries."""

import heapq
from collections.abc import Callable, Iterator, Sequence
from datetime import UTC
from itertools import chain, islice
from typing import Any, Literal, TypeVar

from storyforest.analysis.frame import filter_words
from storyforest.analysis.terms import search_words
from storyforest.errors import NotFound, StoreError
from storyforest.query import views
from storyforest.store import indexes, records
from storyforest.store.base import Store
from storyforest.store.ledger import Ledger

T = TypeVar("T")
Order = Literal["latest", "size"]

_ATTEMPTS = 20


class _Moved(Exception):
    """A commit fell between two reads, and they disagree."""


class Reader:
    """Takes no lock and keeps no cache, so it works beside a writer. Each result is sound in itself."""

    def __init__(self, store: Store) -> None:
        self._store = store

    def stories(
        self,
        query: str = "",
        order: Order = "latest",
        limit: int | None = None,
        *,
        category: str = "",
        place: str = "",
        entity: str = "",
    ) -> list[views.StorySummary]:
        """With a query, the stories that have all its words in their titles or keywords.

        Each filter must hold for some event of a story.
        """
        index = indexes.STORY_ORDERS[order]
        if (query + category + place + entity).strip():
            words = search_words(query) | filter_words(category, place, entity)
            found = Ledger(self._store).stories.stored(self._search(words))
            stories = [story for story in found if story]
            stories = heapq.nsmallest(
                limit or len(stories), stories, key=lambda s: dict(indexes.rows_of(s))[index]
            )
        else:
            stories = list(islice(self._all_stories(index), limit))
        return [views.StorySummary(**_summary(story)) for story in stories]

    def story(self, id: str) -> views.Story:
        def read(ledger: Ledger) -> views.Story:
            story = ledger.stories.get(ledger.resolve(id))
            if story is None:
                raise self._not_found("story", id)
            events = ledger.events.many(node.event for node in story.nodes)
            for node, event in zip(story.nodes, events, strict=True):
                if (event.story, event.parent, len(event.members)) != (story.id, node.parent, node.articles):
                    raise _Moved
            return views.Story(**_summary(story), events=[_event(ledger, event) for event in events])

        return self._consistently(read)

    def event(self, id: str) -> views.Event:
        ledger = Ledger(self._store)
        if event := ledger.events.get(ledger.resolve(id)):
            return _event(ledger, event)
        raise self._not_found("event", id)

    def article(self, id: str) -> views.ArticleDetail:
        def read(ledger: Ledger) -> views.ArticleDetail:
            if not (found := _articles(ledger, [id])):
                raise self._not_found("article", id)
            keywords, links = ledger.entries[id].keywords, ledger.placements[id].links
            matches = [
                views.Match(
                    article=other.member.id,
                    title=other.title,
                    event=ledger.placements[other.member.id].event,
                    score=links[other.member.id],
                    shared_keywords=[label for term, label in keywords.items() if term in other.keywords],
                )
                for other in ledger.entries.find(list(links))
                if other
            ]
            original = ledger.originals[id]
            return views.ArticleDetail(
                **dict(found[0]),
                text=original.received.article.text,
                model=original.model,
                keywords=list(keywords.values()),
                matches=matches,
            )

        return self._consistently(read)

    def articles(self, ids: Sequence[str]) -> list[views.ArticleSummary]:
        return self._consistently(lambda ledger: _articles(ledger, ids))

    def all_articles(self) -> Iterator[views.ArticleSummary]:
        """Oldest first."""
        for members in self._store.scan(indexes.ARTICLES):
            yield from self.articles([indexes.id_in(member) for member in members])

    def all_trees(self) -> Iterator[views.Story]:
        """The most recently active first."""
        # All ids first: a story that a writer brings up to date would jump over a paging cursor.
        ids = dict.fromkeys(map(indexes.id_in, chain.from_iterable(self._store.scan(indexes.LATEST))))
        for id in ids:
            try:
                story = self.story(id)
            except NotFound:
                continue
            if story.id == id:
                yield story

    def _all_stories(self, index: str) -> Iterator[records.Story]:
        for members in self._store.scan(index, page=100):
            yield from filter(None, Ledger(self._store).stories.stored([indexes.id_in(m) for m in members]))

    def _search(self, words: set[str]) -> list[str]:
        having = [
            {indexes.id_in(member) for page in self._store.scan(indexes.word_index(word)) for member in page}
            for word in words
        ]
        return sorted(set.intersection(*having)) if having else []

    def _consistently(self, read: Callable[[Ledger], T]) -> T:
        for _ in range(_ATTEMPTS):
            try:
                return read(Ledger(self._store))
            except (KeyError, _Moved):
                continue
        raise StoreError("The records disagree with each other, or change faster than they can be read.")

    def _not_found(self, kind: str, id: str) -> NotFound:
        return NotFound(f"The forest {self._store.forest!r} has no {kind} {id!r}.")


def _summary(story: records.Story) -> dict[str, Any]:
    return {
        "id": story.id,
        "title": story.title,
        "keywords": list(story.keywords.values()),
        "topic": story.topic,
        "started_at": records.moment(story.start),
        "ended_at": records.moment(story.end),
        "event_count": len(story.nodes),
        "article_count": story.articles,
    }


def _event(ledger: Ledger, event: records.Event) -> views.Event:
    reason = event.reason
    ledger.successors.find(list(reason.stories))  # One read for all.
    # The scores come highest first, and a story that has merged since keeps its highest.
    scores: dict[str, float] = {}
    for story, score in reason.stories.items():
        scores.setdefault(ledger.resolve(story), score)
    return views.Event(
        id=event.id,
        story=event.story,
        parent=event.parent,
        title=event.title,
        keywords=list(event.keywords.values()),
        started_at=records.moment(event.start),
        ended_at=records.moment(event.end),
        articles=[member.id for member in event.members],
        source_count=event.source_count,
        frame=_frame(event.frame),
        reason=views.EventReason(action=reason.action, parent_score=reason.score, story_scores=scores),
    )


def _frame(frame: records.Frame) -> views.Frame:
    tolls = {
        kind: views.Toll(
            count=toll.count,
            article=toll.article,
            source=toll.source or None,
            as_of=records.moment(toll.time),
        )
        for kind, toll in frame.tolls.items()
    }
    agreed = {name: getattr(frame, name) for name in ("category", "trigger", "participants", "place", "date")}
    return views.Frame.model_validate(agreed | tolls)


def _articles(ledger: Ledger, ids: Sequence[str]) -> list[views.ArticleSummary]:
    placed = {id: place.event for id, place in zip(ids, ledger.placements.find(ids), strict=True) if place}
    summaries = []
    for original, event in zip(
        ledger.originals.many(placed), ledger.events.many(placed.values()), strict=True
    ):
        received = original.received
        article = received.article
        summaries.append(
            views.ArticleSummary(
                id=article.id,
                title=article.title,
                published_at=(article.published_at or records.moment(received.time)).astimezone(UTC),
                source=article.source,
                url=article.url,
                lang=article.lang or original.lang,
                event=event.id,
                story=event.story,
                frame=_frame(event.frame),
                metadata=article.metadata,
            )
        )
    return summaries
