"""Compiling a briefing: find the period's articles, rank their stories, and describe the leading ones.

The index says which articles are new, and in which events and stories they are. A writer may commit while the
rest is read. That can outdate an id or a title, but it never changes which articles are told.
"""

import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from datetime import UTC, datetime
from math import hypot
from typing import TypeVar

from msgspec.structs import replace
from tantivy import Query

from storyforest.domain.membership import Member, originals_among
from storyforest.domain.records import Event, Node, moment
from storyforest.forest.significance import reach_of, significances_of
from storyforest.store.indexes import Level
from storyforest.store.tables import Tables
from storyforest.views import schemas
from storyforest.views.briefing.cursor import Cursor
from storyforest.views.briefing.period import Period
from storyforest.views.briefing.schemas import ArticleLink, BriefedEvent, BriefedStory, Briefing, EarlierEvent
from storyforest.views.filters import Filters
from storyforest.views.reader import Reader
from storyforest.views.search.matches import Matches
from storyforest.views.search.queries import all_of, any_of, between, none_of

T = TypeVar("T")

LINKS = 10  # Of an event.
_BATCH = 500  # Articles or stories in one read.


@dataclass
class _StoryNews:
    """A story's new articles, and what they are worth, by event."""

    id: str
    members: dict[str, list[Member]]
    significances: dict[str, float] = field(default_factory=dict)

    @property
    def significance(self) -> float:
        """One widely reported event thus outweighs a run of slight ones."""
        return round(hypot(*self.significances.values()), 3)

    @property
    def articles(self) -> list[Member]:
        return [member for members in self.members.values() for member in members]


def briefing_of(reader: Reader, period: Period) -> Briefing:
    """The briefing that the commands, the library, the API and the pages all give."""
    earlier = Cursor.read(period.cursor, reader.store)
    # Before the search, so that the index holds all that the next cursor covers.
    following = earlier.moved_on(reader.store, period.period[1])
    matches = reader.matching(period)
    revised = _revised(reader, copy(matches), earlier, following, period.limit) if period.cursor else []
    matches.narrow(all_of(_covered_by(following), none_of(_covered_by(earlier))))
    stories = _ranked(reader, _news_in(reader, matches))
    before = any_of([_covered_by(earlier), between("time", None, period.period[0] - 1)])
    until = max(period.until, default=None)
    return Briefing(
        search=period.in_words("since", "until"),
        since=min(period.since).astimezone(UTC) if period.since else None,
        until=(until or datetime.now(UTC)).astimezone(UTC).replace(microsecond=0),
        cursor=period.cursor or None,
        next_cursor=str(following),
        story_count=len(stories),
        new_articles=sum(len(story.articles) for story in stories),
        items=[
            story
            for batch in _batches(stories[: period.limit])
            for story in _Describer(reader, batch, before, until).stories()
        ],
        revised=revised,
    )


def _covered_by(cursor: Cursor) -> Query:
    return any_of(
        all_of(between("arrival", None, number), between("time", None, until))
        for number, until in cursor.covered
    )


def _revised(
    reader: Reader, matches: Matches, earlier: Cursor, following: Cursor, limit: int | None
) -> list[ArticleLink]:
    """The new versions of earlier articles. One may match only now, as a wire's flash does with its text."""
    first, last = earlier.covered[-1].number + 1, following.covered[-1].number
    matches.narrow(all_of(_covered_by(earlier), between("turn", first, last)))
    ids = matches.ids([address for _, address in matches.latest(limit or sys.maxsize)])
    return list(_links_to(reader, ids).values())


def _news_in(reader: Reader, matches: Matches) -> list[_StoryNews]:
    stories: defaultdict[str, dict[str, list[Member]]] = defaultdict(dict)
    for addresses in _batches(matches.some(sys.maxsize)[1]):
        rows = Tables(reader.store).memberships.stored(matches.ids(addresses))
        for row, (story, event) in zip(rows, matches.homes(addresses), strict=True):
            if row:  # Else it has just been withdrawn.
                stories[story].setdefault(event, []).append(row.member)
    return [_StoryNews(id, members) for id, members in stories.items()]


def _ranked(reader: Reader, stories: list[_StoryNews]) -> list[_StoryNews]:
    """An event counts with the share of its reach that its new articles have. Of equals, the latest lead."""
    for batch in _batches(stories):
        for news, story in zip(
            batch, Tables(reader.store).stories.stored([it.id for it in batch]), strict=True
        ):
            nodes = {node.event: node for node in story.nodes} if story else {}
            whole = significances_of(story.nodes) if story else {}
            for event, members in news.members.items():
                node, originals = nodes.get(event) or Node(event, 0, 0, 0), originals_among(members)
                new = replace(node, publishers=_publishers(originals), originals=len(originals))
                share = min(reach_of(new) / reach_of(node), 1)
                news.significances[event] = round(whole.get(event, 1) * share, 3)
    return sorted(stories, key=lambda news: (news.significance, max(news.articles)), reverse=True)


class _Describer:
    """Reads what some stories' entries need, with one read for each kind of record.

    `before` finds the articles that came before the period.
    """

    def __init__(
        self, reader: Reader, stories: Sequence[_StoryNews], before: Query, until: datetime | None
    ) -> None:
        self._stories, self._tables = stories, Tables(reader.store)
        members = {id: own for story in stories for id, own in story.members.items()}
        self._linked = {id: [it.id for it in _first_by_publisher(own)] for id, own in members.items()}
        self._links = _links_to(reader, [id for ids in self._linked.values() for id in ids])
        self._summaries = {it.id: it for it in reader.summaries([story.id for story in stories], until)}
        events = self._tables.events.find(list(members))
        self._tables.events.find([event.parent for event in events if event and event.parent])
        self._tables.enrichments.find(list(members))
        self._old = _with_articles(reader, "story", [story.id for story in stories], before)
        self._old |= _with_articles(reader, "event", list(members), before)

    def stories(self) -> Iterator[BriefedStory]:
        for news in self._stories:
            events = [
                self._event(id, sorted(own), news.significances[id]) for id, own in news.members.items()
            ]
            events.sort(key=lambda event: (event.started_at, event.id))
            named = self._summaries.get(news.id) or events[0]
            yield BriefedStory(
                id=news.id,
                title=named.title,
                started_at=named.started_at,
                is_new=news.id not in self._old,
                significance=news.significance,
                new_articles=len(news.articles),
                publishers=_publishers(news.articles),
                events=events,
            )

    def _event(self, id: str, members: list[Member], significance: float) -> BriefedEvent:
        tables = self._tables
        event = tables.events.get(id) or tables.events.get(tables.resolve(id))
        parent = tables.events.get(event.parent) if event and event.parent else None
        links = [self._links[article] for article in self._linked[id] if article in self._links]
        title, articles = event.title if event else "", [member.id for member in members]
        return BriefedEvent(
            id=id,
            title=title,
            started_at=moment(event.start if event else members[0].time),
            is_new=id not in self._old,
            significance=significance,
            new_articles=len(members),
            publishers=_publishers(members),
            follows=_earlier(parent) if parent else None,
            summary=[quote for quote in self._quotes(id, set(articles), links) if quote.text != title],
            links=links,
            articles=articles,
        )

    def _quotes(self, event: str, articles: set[str], links: list[ArticleLink]) -> list[schemas.Quote]:
        """An old event's summary may quote none of its new articles. Then the first one's headline serves."""
        enrichment = self._tables.enrichments.get(event)
        quotes = [
            schemas.Quote(text=quote.text, article=quote.article, source=quote.source)
            for quote in (enrichment.summary if enrichment else ())
            if quote.article in articles
        ]
        if quotes or event not in self._old:
            return quotes
        return [schemas.Quote(text=it.title, article=it.id, source=it.publisher) for it in links[:1]]


def _with_articles(reader: Reader, level: Level, ids: list[str], query: Query) -> set[str]:
    """Those of some stories or events that have such an article, whether or not the search finds it."""
    matches = Matches(reader.store, level, Filters())
    matches.narrow(query)
    return {id for batch in _batches(ids) for id in matches.groups_among(batch)}


def _earlier(event: Event) -> EarlierEvent:
    return EarlierEvent(id=event.id, title=event.title, started_at=moment(event.start))


def _first_by_publisher(members: list[Member]) -> list[Member]:
    first: dict[str, Member] = {}
    for member in sorted(members, key=lambda member: (bool(member.duplicate_of), member)):
        first.setdefault(member.publisher or member.id, member)
    return list(first.values())[:LINKS]


def _links_to(reader: Reader, ids: Sequence[str]) -> dict[str, ArticleLink]:
    return {
        article.id: ArticleLink(
            id=article.id,
            title=article.title,
            url=article.url,
            publisher=article.publisher,
            published_at=article.published_at,
            reprint=bool(article.duplicate_of),
        )
        for batch in _batches(ids)
        for article in reader.titled(reader.articles(batch))
    }


def _publishers(members: Sequence[Member]) -> int:
    return len({member.publisher for member in members} - {""})


def _batches(items: Sequence[T]) -> Iterator[list[T]]:
    return (list(items[start : start + _BATCH]) for start in range(0, len(items), _BATCH))
