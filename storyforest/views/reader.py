"""The queries."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from datetime import datetime
from functools import lru_cache
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, TypeVar

from storyforest.domain.errors import MissingRecord, NotFound, StoreError
from storyforest.domain.records import Story
from storyforest.store import indexes
from storyforest.store.contract import Store
from storyforest.store.tables import Tables
from storyforest.views import schemas
from storyforest.views.filters import WHOLE, BadQuery, Completion, Counting, Question, Scope, Search, parse
from storyforest.views.from_records import articles_of, lone_events_of, summary_of
from storyforest.views.history import Moved, cut
from storyforest.views.publishers import first_publishers_of_stories, spread_of
from storyforest.views.search.hits import Hits, article_hits, bad_cursor, group_hits
from storyforest_models.lazy import lazy_imports

with lazy_imports():  # A list of stories needs neither Tantivy nor the models.
    from storyforest.views.entities import entities_named, entity_in, find_entities
    from storyforest.views.reasons import matches_of, reason_of
    from storyforest.views.search.articles import counts_of, matching_articles, publishers_like
    from storyforest.views.search.snippets import snippet_of
    from storyforest.views.topics import topics_of
    from storyforest.views.trees import tree_of

if TYPE_CHECKING:
    from storyforest.views.search.matches import Matches
    from storyforest.views.search.meaning import Vector


T = TypeVar("T")
A = TypeVar("A", bound=schemas.ArticleSummary)
Kind = Literal["story", "event", "article"]

TURNING_POINTS = 12
SHOWN_WHOLE = 16  # Events. Folding away fewer than five would only hinder.
_ATTEMPTS = 20


class Reader:
    """Answers queries on one forest, for the commands, the library, the API and the pages.

    It takes no lock, so it works beside a writer: if a commit falls between two reads, it reads again.

    A search by meaning needs `vector_of`; see `views.search.meaning`.
    """

    def __init__(self, store: Store, vector_of: "Callable[[str], Vector] | None" = None) -> None:
        self.store = store
        self._vector_of = vector_of and lru_cache(maxsize=1)(vector_of)  # A page asks one search many times.

    def stories(self, query: str = "", **search: object) -> list[schemas.StorySummary]:
        return self.find_stories(parse(Search, q=query, **search)).items

    def find_stories(self, search: Search) -> schemas.Page[schemas.StorySummary]:
        hits = self.hits("story", search)
        return schemas.Page[schemas.StorySummary](
            items=self._found_stories(hits), next_cursor=hits.next_cursor
        )

    def summaries(self, ids: Sequence[str], until: datetime | None = None) -> list[schemas.StorySummary]:
        """Stories as they stand, or stood at `until`. Those that are gone, or had not begun, are left out."""

        def read(tables: Tables) -> list[schemas.StorySummary]:
            stories = list(filter(None, tables.stories.stored(ids)))
            if until:
                stories = [story for story in stories if story.start <= until.timestamp()]
                for story in stories:
                    cut(tables, story, until)
            firsts = first_publishers_of_stories(tables, stories)
            return [schemas.StorySummary(**summary_of(it), first_publisher=firsts[it.id]) for it in stories]

        return self._consistently(read)

    def find_events(self, search: Search) -> schemas.Page[schemas.Event]:
        hits = self.hits("event", search)
        return schemas.Page[schemas.Event](items=self._found_events(hits), next_cursor=hits.next_cursor)

    def find_articles(self, search: Search) -> schemas.Page[schemas.FoundArticle]:
        hits = self.hits("article", search)
        return schemas.Page[schemas.FoundArticle](
            items=self._found_articles(hits), next_cursor=hits.next_cursor
        )

    def every(self, kind: Kind, search: Search) -> Iterator[Any]:
        """All that a search finds, for an export. It searches once, so a bad search fails at the call."""
        read: dict[Kind, Callable[[Hits], list[Any]]] = {
            "story": self._found_stories,
            "event": self._found_events,
            "article": self._found_articles,
        }
        return chain.from_iterable(map(read[kind], self.hits(kind, search).in_parts()))

    def hits(self, kind: Kind, search: Search) -> Hits:
        """The ids alone."""
        if kind == "article":
            return article_hits(self.store, search, self._meaning(search))
        return group_hits(self.store, kind, search, self._meaning(search))

    def counts(self, counting: Counting) -> list[schemas.Count]:
        return counts_of(self.matching(counting), counting)

    def publishers_like(self, name: str) -> list[schemas.Count]:
        """What a user may have meant by a `source` that finds little: "Daily Courier" for "Courier"."""
        return publishers_like(self.store, name)

    def entities(self, completion: Completion) -> list[schemas.EntitySummary]:
        return find_entities(self.store, completion)

    def entities_named(self, names: Iterable[str]) -> dict[str, schemas.EntitySummary]:
        """From each name or id that leads to an entity, to that entity."""
        return entities_named(self.store, names)

    def entity(self, id: str) -> schemas.Entity:
        return entity_in(self.store, id)

    def matching(self, question: Question) -> "Matches":
        """The articles that a search finds, for views that count them in their own way."""
        return matching_articles(self.store, question, self._meaning(question))

    def topics(self, until: datetime | None = None) -> list[schemas.Topic]:
        """The topics of the last week that has news, or of the last before `until`."""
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

    def spread(
        self, id: str, until: datetime | None = None, level: indexes.Level | None = None
    ) -> list[schemas.Arrival]:
        """The publishers of an event or a story, in the order in which they took it up."""

        def read(tables: Tables) -> list[schemas.Arrival]:
            if not (id.startswith(level or "") and (group := tables.group(id))):
                raise self._not_found(level or "story or event", id)
            ids = [node.event for node in group.nodes] if isinstance(group, Story) else [group.id]
            members = chain.from_iterable(map(tables.members, tables.events.many(ids)))
            return spread_of(tables, (it for it in members if not until or it.time <= until.timestamp()))

        return self._consistently(read)

    def event_articles(self, id: str, cursor: str, limit: int) -> schemas.Page[schemas.ArticleSummary]:
        """A page of an event's articles, the oldest first."""
        if not (place := re.fullmatch(r"(?:(-?\d{1,13})_(\d{1,13}))?", cursor)):
            raise bad_cursor()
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
            indexed, stored = tables.indexed_articles[id], tables.articles[id]
            matches = matches_of(tables, indexed.keywords, tables.links[id], indexed.member)
            return schemas.ArticleDetail(
                **dict(found[0]),
                text=stored.received.article.text,
                model=stored.model,
                keywords=list(indexed.keywords.values()),
                reason=reason_of(tables, indexed, tables.events[found[0].event], matches),
                matches=matches,
            )

        return self._consistently(read)

    def articles(self, ids: Sequence[str]) -> list[schemas.ArticleSummary]:
        return self._consistently(lambda tables: articles_of(tables, ids))

    def titled(self, articles: Sequence[A]) -> list[A]:
        """The articles for display: one without a title gets its opening words for one."""
        indexed_articles = Tables(self.store).indexed_articles.find(
            [each.id for each in articles if not each.title]
        )
        titles = {indexed.member.id: {"title": indexed.title} for indexed in indexed_articles if indexed}
        return [each.model_copy(update=titles[each.id]) if each.id in titles else each for each in articles]

    def articles_in(self, story: schemas.Story) -> list[schemas.ArticleSummary]:
        """The articles of the events that a tree shows, with the frames that those have in the tree."""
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
        """Every article, the oldest first."""
        for members in self.store.scan(indexes.ARTICLES):
            yield from self.articles([indexes.id_in(member) for member in members])

    def all_trees(self, scope: Scope = WHOLE) -> Iterator[schemas.Story]:
        """Every story's tree, the most recently active first."""
        # All ids first: a story that a writer brings up to date would jump over a paging cursor.
        ids = dict.fromkeys(map(indexes.id_in, chain.from_iterable(self.store.scan(indexes.LATEST))))
        yield from self.trees(ids, scope)

    def trees(self, ids: Iterable[str], scope: Scope = WHOLE) -> Iterator[schemas.Story]:
        """These stories' trees. Those that have merged, are gone or had not begun are left out."""
        for id in ids:
            try:
                story = self.story(id, scope)
            except NotFound:
                continue
            if story.id == id:
                yield story

    def _found_stories(self, hits: Hits) -> list[schemas.StorySummary]:
        return hits.counted(self.summaries(hits.ids))

    def _found_events(self, hits: Hits) -> list[schemas.Event]:
        tables = Tables(self.store)
        return hits.counted(lone_events_of(tables, [it for it in tables.events.stored(hits.ids) if it]))

    def _found_articles(self, hits: Hits) -> list[schemas.FoundArticle]:
        return self._consistently(lambda tables: _with_snippets(tables, hits.ids, hits.search.q))

    def _meaning(self, question: Question) -> "Vector | None":
        if not question.about:
            return None
        if not self._vector_of:
            raise BadQuery("about: this reader has no encoder")
        return self._vector_of(question.about)

    def _consistently(self, read: Callable[[Tables], T]) -> T:
        for _ in range(_ATTEMPTS):
            try:
                return read(Tables(self.store))
            except (MissingRecord, Moved):
                continue
        raise StoreError("The records disagree with each other, or change faster than they can be read.")

    def _not_found(self, kind: str, id: str) -> NotFound:
        return NotFound(f"The forest {self.store.forest!r} has no {kind} {id!r}.")


def _with_snippets(tables: Tables, ids: Sequence[str], queries: Sequence[str]) -> list[schemas.FoundArticle]:
    found = []
    for summary in articles_of(tables, ids):
        stored = tables.articles[summary.id]
        snippet, highlights = snippet_of(summary.title, stored.received.article.text, stored.lang, queries)
        found.append(schemas.FoundArticle(**dict(summary), snippet=snippet, highlights=highlights))
    return found
