"""The queries."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from itertools import chain
from typing import TypeVar

from storyforest.domain.errors import MissingRecord, NotFound, StoreError
from storyforest.store import indexes
from storyforest.store.contract import Store
from storyforest.store.tables import Tables
from storyforest.views import schemas
from storyforest.views.filters import WHOLE, BadQuery, Scope, Search, parse
from storyforest.views.from_records import articles_of, lone_events_of, summary_of
from storyforest.views.history import Moved, cut
from storyforest.views.reasons import matches_of, reason_of
from storyforest.views.search import Finder
from storyforest.views.topics import topics_of
from storyforest.views.trees import tree_of

T = TypeVar("T")
A = TypeVar("A", bound=schemas.ArticleSummary)

TURNING_POINTS = 12
SHOWN_WHOLE = 16  # Events. Folding away fewer than five would only hinder.
_ATTEMPTS = 20


class Reader:
    """Takes no lock and keeps no cache, so it works beside a writer. Each result is sound in itself."""

    def __init__(self, store: Store) -> None:
        self.store = store

    def stories(self, query: str = "", **search: object) -> list[schemas.StorySummary]:
        return self.find_stories(parse(Search, q=query, **search)).items

    def find_stories(self, search: Search) -> schemas.Page[schemas.StorySummary]:
        ids, cursor = self._find("story", search)
        return schemas.Page[schemas.StorySummary](items=self.summaries(ids), next_cursor=cursor)

    def summaries(self, ids: Sequence[str], until: datetime | None = None) -> list[schemas.StorySummary]:
        """As they stand, or stood at `until`. Without those that are gone, or had not begun."""

        def read(tables: Tables) -> list[schemas.StorySummary]:
            stories = list(filter(None, tables.stories.stored(ids)))
            if until:
                stories = [story for story in stories if story.start <= until.timestamp()]
                for story in stories:
                    cut(tables, story, until)
            return [schemas.StorySummary(**summary_of(story)) for story in stories]

        return self._consistently(read)

    def find_events(self, search: Search) -> schemas.Page[schemas.Event]:
        ids, cursor = self._find("event", search)
        tables = Tables(self.store)
        items = lone_events_of(tables, [event for event in tables.events.stored(ids) if event])
        return schemas.Page[schemas.Event](items=items, next_cursor=cursor)

    def topics(self, until: datetime | None = None) -> list[schemas.Topic]:
        """Those of the last week that has news, or of the last before `until`."""
        return topics_of(self.store, until, self.summaries)

    def story(self, id: str, scope: Scope = WHOLE) -> schemas.Story:
        def read(tables: Tables) -> schemas.Story:
            if story := tables.stories.get(tables.resolve(id)):
                return tree_of(tables, story, scope)
            raise self._not_found("story", id)

        return self._consistently(read)

    def opening(self, id: str, scope: Scope = WHOLE) -> schemas.Story:
        """A story as it is first shown: a small one whole, and a large one as its turning points."""
        if scope.limit:
            return self.story(id, scope)
        tree = self.story(id, scope.model_copy(update={"limit": TURNING_POINTS}))
        is_small = tree.cut and tree.cut.limit and tree.cut.event_count <= SHOWN_WHOLE
        return self.story(id, scope) if is_small else tree

    def event(self, id: str) -> schemas.Event:
        tables = Tables(self.store)
        if event := tables.events.get(tables.resolve(id)):
            return lone_events_of(tables, [event])[0]
        raise self._not_found("event", id)

    def event_articles(self, id: str, cursor: str, limit: int) -> schemas.Page[schemas.ArticleSummary]:
        """Oldest first."""
        if not (place := re.fullmatch(r"(?:(-?\d{1,13})_(\d{1,13}))?", cursor)):
            raise _bad_cursor()
        tables = Tables(self.store)
        if not (event := tables.events.get(tables.resolve(id))):
            raise self._not_found("event", id)
        after = (int(place[1]), int(place[2])) if cursor else ()
        rest = sorted((m.time, m.number, m.id) for m in tables.members(event) if (m.time, m.number) > after)
        return schemas.Page[schemas.ArticleSummary](
            items=self.articles([id for _, _, id in rest[:limit]]),
            next_cursor="{}_{}".format(*rest[limit - 1]) if len(rest) > limit else None,
        )

    def article(self, id: str) -> schemas.ArticleDetail:
        def read(tables: Tables) -> schemas.ArticleDetail:
            if not (found := articles_of(tables, [id])):
                raise self._not_found("article", id)
            entry, original = tables.entries[id], tables.articles[id]
            matches = matches_of(tables, entry.keywords, tables.links[id], entry.member)
            return schemas.ArticleDetail(
                **dict(found[0]),
                text=original.received.article.text,
                model=original.model,
                keywords=list(entry.keywords.values()),
                reason=reason_of(tables, entry, tables.events[found[0].event], matches),
                matches=matches,
            )

        return self._consistently(read)

    def articles(self, ids: Sequence[str]) -> list[schemas.ArticleSummary]:
        return self._consistently(lambda tables: articles_of(tables, ids))

    def titled(self, articles: Sequence[A]) -> list[A]:
        """For display: one without a title goes by its opening."""
        entries = Tables(self.store).entries.find([each.id for each in articles if not each.title])
        titles = {entry.member.id: {"title": entry.title} for entry in entries if entry}
        return [each.model_copy(update=titles[each.id]) if each.id in titles else each for each in articles]

    def articles_in(self, story: schemas.Story) -> list[schemas.ArticleSummary]:
        """Those of the events that are shown, and no more of them than the tree knows."""
        events = {id: event for event in story.events for id in event.articles}
        return [
            article.model_copy(
                update={
                    "frame": events[article.id].frame,
                    "duplicate_of": article.duplicate_of if article.duplicate_of in events else None,
                }
            )
            for article in self.articles(list(events))
        ]

    def all_articles(self) -> Iterator[schemas.ArticleSummary]:
        """Oldest first."""
        for members in self.store.scan(indexes.ARTICLES):
            yield from self.articles([indexes.id_in(member) for member in members])

    def all_trees(self, scope: Scope = WHOLE) -> Iterator[schemas.Story]:
        """The most recently active first."""
        # All ids first: a story that a writer brings up to date would jump over a paging cursor.
        ids = dict.fromkeys(map(indexes.id_in, chain.from_iterable(self.store.scan(indexes.LATEST))))
        yield from self.trees(ids, scope)

    def trees(self, ids: Iterable[str], scope: Scope = WHOLE) -> Iterator[schemas.Story]:
        """Without those that have merged or ended meanwhile, or had not begun."""
        for id in ids:
            try:
                story = self.story(id, scope)
            except NotFound:
                continue
            if story.id == id:
                yield story

    def _find(self, level: indexes.Level, search: Search) -> tuple[list[str], str | None]:
        kind, limit, after = f"{level}.{search.sort}", search.limit or sys.maxsize, ""
        if search.cursor:
            if not (last := re.fullmatch(rf"{kind}\.(-?\d{{1,12}})\.([\w.-]+)", search.cursor, re.ASCII)):
                raise _bad_cursor()
            after = indexes.place_of(int(last[1]), last[2].replace(".", "/") + "/")
        cards = Finder(self.store, level, search).first(search.sort, after, limit + 1)
        cursor = None
        if len(cards) > limit:
            card = cards[limit - 1]
            cursor = f"{kind}.{card.value(search.sort)}.{card.path[:-1].replace('/', '.')}"
        return [card.id for card in cards[:limit]], cursor

    def _consistently(self, read: Callable[[Tables], T]) -> T:
        for _ in range(_ATTEMPTS):
            try:
                return read(Tables(self.store))
            except (MissingRecord, Moved):
                continue
        raise StoreError("The records disagree with each other, or change faster than they can be read.")

    def _not_found(self, kind: str, id: str) -> NotFound:
        return NotFound(f"The forest {self.store.forest!r} has no {kind} {id!r}.")


def _bad_cursor() -> BadQuery:
    return BadQuery("cursor: it is not the `next_cursor` of a page of this list, in this order")
