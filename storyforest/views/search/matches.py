"""The articles that meet all of a search's filters, in one snapshot of the index."""

from collections.abc import Sequence
from copy import copy
from typing import Any, Literal, Self, cast

from tantivy import DocAddress, Query

from storyforest.domain.records import age, event_id, story_id
from storyforest.store.contract import Store
from storyforest.store.indexes import Level, path_of
from storyforest.store.tables import Tables
from storyforest.views.filters import Filters
from storyforest.views.publishers import publisher_names
from storyforest.views.search.index import index_of
from storyforest.views.search.meaning import Vector
from storyforest.views.search.queries import QueryBuilder, all_of, among, between, unscored

MAX_BUCKETS = 65_000  # Tantivy's limit.


class Matches:
    """The articles that meet some filters, to be listed, ranked or counted.

    It ignores `topic` and `min_sources`, which belong to an event or a story; see `groups`.
    """

    def __init__(
        self, store: Store, level: Level | Literal["article"], filters: Filters, about: Vector | None = None
    ) -> None:
        index = index_of(store)
        self._level = level
        self._snapshot = index.current()
        self._searcher = self._snapshot.searcher
        self._tables = Tables(store)
        self.query = QueryBuilder(level, self._snapshot, self._tables).of_filters(filters)
        self._cosines = (
            None if about is None else index.vectors.near(self._searcher, self._snapshot.position, about)
        )
        if self._cosines is not None:
            self.narrow(among("turn", list(self._cosines)))

    def narrow(self, query: Query) -> None:
        self.query = all_of(self.query, query)

    def within(self, *queries: Query) -> Self:
        """Those of these matches that also meet some queries, in the same snapshot."""
        narrower = copy(self)
        narrower.narrow(all_of(*queries))
        return narrower

    def keep_in(self, events: Sequence[str]) -> None:
        self.narrow(among("event", list(map(age, events))))

    def some(self, limit: int) -> tuple[int, list[DocAddress]]:
        """How many there are, and up to `limit` of them."""
        found: Any = self._searcher.search(unscored(self.query), self._capped(limit))
        return found.count, [address for _, address in found.hits]

    def best(self, limit: int) -> list[DocAddress]:
        """The best matches: by BM25, or in a search by meaning by cosine.

        Of equals, the latest comes first.
        """
        if self._cosines is not None:
            _, addresses = self.some(len(self._cosines))
            scores = [self._cosines[number] for number in self._values("turn", addresses)]
        else:
            hits = self._contenders(limit)
            scores, addresses = [score for score, _ in hits], [address for _, address in hits]
        keys = list(zip(scores, self._values("recency", addresses), strict=True))
        return [
            addresses[row] for row in sorted(range(len(keys)), key=keys.__getitem__, reverse=True)[:limit]
        ]

    def latest(self, limit: int, before: int | None = None) -> list[tuple[int, DocAddress]]:
        """The latest matches, each with the value to pass as `before` for those that follow it."""
        query = self.query
        if before is not None:
            query = all_of(query, between("recency", None, before - 1))
        return self._searcher.search(query, self._capped(limit), count=False, order_by_field="recency").hits

    def ids(self, addresses: Sequence[DocAddress]) -> list[str]:
        return self._snapshot.ids_at(addresses)

    def paths(self, addresses: list[DocAddress]) -> list[str]:
        """The paths of these articles' events or stories, each once, in order."""
        stories = self._values("story", addresses)
        if self._level == "story":
            return [path_of(story_id(story)) for story in dict.fromkeys(stories)]
        events = dict(zip(self._values("event", addresses), stories, strict=True))
        return [path_of(story_id(story), event_id(event)) for event, story in events.items()]

    def homes(self, addresses: list[DocAddress]) -> list[tuple[str, str]]:
        """The story and the event of each of these articles."""
        stories, events = self._values("story", addresses), self._values("event", addresses)
        return list(zip(map(story_id, stories), map(event_id, events), strict=True))

    def groups_among(self, ids: Sequence[str]) -> set[str]:
        """Those of some events or stories that have such an article."""
        return set(self.articles_in(ids))

    def articles_in(self, ids: Sequence[str]) -> dict[str, int]:
        """How many each of some events or stories has. One that has none is left out."""
        numbers = {age(id): id for id in ids}
        found = self.tally(self._level, MAX_BUCKETS, among(self._level, list(numbers))) if ids else {}
        return {numbers[number]: articles for number, articles in found.items()}

    def has_one_in(self, story: str, last_number: int) -> bool:
        """Whether the story has such an article that was placed by then."""
        earlier = between("turn", None, last_number)
        return bool(self._count(all_of(self.query, among("story", [age(story)]), earlier)))

    def may_have(self, numbers: Sequence[int]) -> bool:
        """Whether one of these is a match, or has been removed or corrected, and so cannot be tested."""
        wanted = among("turn", numbers)
        return self._count(wanted) < len(numbers) or bool(self._count(all_of(self.query, wanted)))

    def tally(self, field: str, limit: int, within: Query | None = None) -> dict[Any, int]:
        """The commonest values of a field, with their numbers of articles."""
        # Each segment reports all its values, or the sums would be estimates.
        terms = {"field": field, "size": min(limit, MAX_BUCKETS), "segment_size": 2**31}
        query = all_of(self.query, within) if within else self.query
        buckets = self._searcher.aggregate(query, {"tally": {"terms": terms}})["tally"]["buckets"]
        return {bucket["key"]: bucket["doc_count"] for bucket in buckets}

    def publishers(self) -> dict[str, int]:
        """Every publisher's name, with its number of articles."""
        tally = self.tally("source", MAX_BUCKETS)
        return {name: tally[key] for key, name in publisher_names(self._tables, tally).items()}

    def own_values(self, name: str, limit: int) -> dict[str, int]:
        """The commonest values of an own field, with their numbers of articles."""
        found = self._searcher.terms_with_prefix("meta", f"{name}=", self.query, limit)
        return {pair.partition("=")[2]: articles for pair, articles in found if articles}

    def known(self, field: str, prefix: str = "") -> list[str]:
        """A facet's values in the whole index. Some may be only those of articles that have been removed."""
        return [value for value, _ in self._searcher.terms_with_prefix(field, prefix)]

    def _contenders(self, limit: int) -> list[tuple[float, DocAddress]]:
        """Scored hits, among which are the best `limit`, whatever order the index's files give to equals.

        Most matches of a prefix tie. So it reads by turns the best and the latest, in growing steps, until it
        has all that tie for the last place, or enough of the latest that do.
        """
        asked = limit + 1
        while True:
            hits = self._scored(self.query, asked)
            if len(hits) < asked or hits[-1][0] < (last := hits[limit - 1][0]):
                return hits
            since = self.latest(asked)[-1][0]
            recent = between("recency", since, None)
            better = [hit for hit in hits if hit[0] > last]
            tied = [hit for hit in self._scored(all_of(self.query, recent), asked) if hit[0] == last]
            # Two searches may round a score differently, and so give one article twice.
            enough = {(at.segment_ord, at.doc): (score, at) for score, at in tied + better}
            if len(enough) >= limit:
                return list(enough.values())
            asked *= 16

    def _scored(self, query: Query, limit: int) -> list[tuple[float, DocAddress]]:
        return self._searcher.search(query, self._capped(limit), count=False).hits

    def _count(self, query: Query) -> int:
        found: Any = self._searcher.search(query, 1)
        return int(found.count)

    def _capped(self, limit: int) -> int:
        """Tantivy sets aside memory for as many hits as it is asked for, and refuses to find none."""
        return max(min(limit, self._searcher.num_docs), 1)

    def _values(self, field: str, addresses: list[DocAddress]) -> list[int]:
        return cast(list[int], self._searcher.fast_field_values(field, addresses))
