"""The ids that a search finds, in order, before their records are read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, TypeVar

from storyforest.store import indexes
from storyforest.store.contract import Store
from storyforest.views import schemas
from storyforest.views.filters import BadQuery, Search
from storyforest.views.search.groups import finder_for
from storyforest_models.lazy import lazy_imports

with lazy_imports():  # A plain list needs no Tantivy.
    from storyforest.views.search.articles import article_ids, matching_articles

if TYPE_CHECKING:
    from storyforest.views.search.matches import Matches
    from storyforest.views.search.meaning import Vector

G = TypeVar("G", schemas.StorySummary, schemas.Event)

_ALL = 10**12
_READ_AT_ONCE = 500


@dataclass(frozen=True)
class Hits:
    """One page of a search or, if it has no `limit`, all that it finds."""

    search: Search
    ids: list[str]
    next_cursor: str | None
    matches: "Matches | None" = None  # Of stories or events that were found by their articles.

    def in_parts(self) -> Iterator["Hits"]:
        for start in range(0, len(self.ids), _READ_AT_ONCE):
            yield replace(self, ids=self.ids[start : start + _READ_AT_ONCE])

    def counted(self, groups: list[G]) -> list[G]:
        """These stories or events, each with the number of its articles that meet the filters."""
        if not self.matches:
            return groups
        counts: dict[str, int] = {}
        for part in self.in_parts():
            counts |= self.matches.articles_in(part.ids)
        return [group.model_copy(update={"matching_articles": counts.get(group.id, 0)}) for group in groups]


def group_hits(store: Store, level: indexes.Level, search: Search, about: "Vector | None") -> Hits:
    """The stories or the events of a search."""
    order, limit = search.order, search.limit or _ALL
    kind = f"{level}.{order}"
    place = _place_in(search.cursor, kind, r"\d{1,9}" if order == "relevance" else r"-?\d{1,12}\.[\w.-]+")
    finder, cursor = finder_for(store, level, search, about), None
    if order == "relevance":
        start = int(place or 0)
        cards = finder.best(start + limit + 1)[start:]
        if len(cards) > limit:
            cursor = f"{kind}.{start + limit}"
    else:
        value, _, path = place.partition(".")
        after = place and indexes.place_of(int(value), path.replace(".", "/") + "/")
        cards = finder.first(order, after, limit + 1)
        if len(cards) > limit:
            last = cards[limit - 1]
            cursor = f"{kind}.{last.value(order)}.{last.path[:-1].replace('/', '.')}"
    return Hits(search, [card.id for card in cards[:limit]], cursor, finder.matches)


def article_hits(store: Store, search: Search, about: "Vector | None") -> Hits:
    if search.order not in ("latest", "relevance"):
        raise BadQuery("sort: articles are sorted by latest or by relevance")
    kind = f"article.{search.order}"
    place = _place_in(search.cursor, kind, r"\d{1,9}" if search.order == "relevance" else r"-?\d{1,19}")
    if place and abs(int(place)) >= 2**63 - 1:
        raise bad_cursor()
    matches = matching_articles(store, search, about)
    ids, end = article_ids(matches, search, int(place) if place else None, search.limit or _ALL)
    return Hits(search, ids, None if end is None else f"{kind}.{end}")


def bad_cursor() -> BadQuery:
    return BadQuery("cursor: it is not the `next_cursor` of a page of this list, in this order")


def _place_in(cursor: str, kind: str, shape: str) -> str:
    """What follows the kind of list in a cursor; empty if there is none."""
    if cursor and not re.fullmatch(rf"{kind}\.{shape}", cursor, re.ASCII):
        raise bad_cursor()
    return cursor.removeprefix(f"{kind}.")
