"""Finding stories or events: those that have an article which meets a search's filters.

The index says which articles match, and the store's cards give the order. Two plans run by turns, in growing
steps, and the first to finish gives the answer. One walks the order that was asked for and tests each card:
it is quick when matches are common. The other lists the matches and sorts them: quick when they are rare.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice, takewhile
from typing import TYPE_CHECKING

from storyforest.store import indexes
from storyforest.store.contract import Store
from storyforest.store.indexes import RANK_LENGTH, Card, Level, Order
from storyforest.views.filters import ALL_TIME, Filters

if TYPE_CHECKING:
    from storyforest.views.search.matches import Matches
    from storyforest.views.search.meaning import Vector

_FIRST_STEP = 64
_MAX_READ = 512
_MAX_STEP = 16_384
_LISTED_AT_ONCE = 6000  # Articles.
_LISTED_FOR_ONE_WALKED = 16
_WALKED_FOR_ONE_SOUGHT = 2


def finder_for(store: Store, level: Level, filters: Filters, about: "Vector | None" = None) -> "Finder":
    """A `Finder` for a search. It opens the index, and brings it up to date, only if the filters need it."""
    if about is None and not filters.tests_articles:
        return Finder(store, level, filters)
    from storyforest.views.search.matches import Matches  # It imports Tantivy.

    return Finder(store, level, filters, Matches(store, level, filters, about))


class Finder:
    """Finds the cards of the stories or the events that meet some filters.

    Without `matches` it reads the cards alone, and keeps whatever overlaps the period.
    """

    def __init__(
        self, store: Store, level: Level, filters: Filters, matches: "Matches | None" = None
    ) -> None:
        self.matches = matches
        self._store = store
        self._level = level
        self._since, self._until = filters.period
        self._min_sources = min(filters.min_sources, default=0)
        # A story's own topic is that of its last week, so at an earlier time its events' count too.
        levels: set[Level] = {level, "event"} if filters.until else {level}
        self.topics = {indexes.topic_index(each, id) for id in filters.topic for each in levels}

    def first(self, order: Order, after: str, limit: int) -> list[Card]:
        """The first `limit` matches in an order, from the place after `after`."""
        walk = self._walk(order, after)
        large = self._walk("size") if order != "size" and self._min_sources > 1 else None
        large_enough: set[str] = set()
        candidates = self._in_topics() if self.topics else None  # Paths, among which is every match.
        unlisted, (articles, listed) = (
            self.matches,
            self.matches.some(_LISTED_AT_ONCE) if self.matches else (0, []),
        )
        found: dict[str, Card] = {}  # By id, because a writer can move a card ahead of the walk.
        step = _FIRST_STEP
        while True:
            # 1. List the matching articles, once that costs no more than the step.
            if unlisted and articles <= max(len(listed), step * _LISTED_FOR_ONE_WALKED):
                listed = listed if len(listed) == articles else unlisted.some(articles)[1]
                candidates, unlisted = _shared(candidates, unlisted.paths(listed)), None
            # 2. Sort the candidates, likewise.
            if candidates is not None and len(candidates) * _WALKED_FOR_ONE_SOUGHT <= step:
                cards = _having(unlisted, self._cards(list(candidates)))
                placed = ((indexes.place_of(card.value(order), card.path), card) for card in cards)
                return [card for _, card in heapq.nsmallest(limit, (p for p in placed if p[0] > after))]
            # 3. Walk on.
            walked = list(islice(walk, step))
            likely = [
                card for card in self._admitted(walked) if candidates is None or card.path in candidates
            ]
            for card in _having(unlisted, likely):
                found.setdefault(card.id, card)
            if len(found) >= limit or len(walked) < step:
                return list(found.values())[:limit]
            # 4. Spend as much on listing those that are large enough.
            if large:
                more = list(islice(large, step))
                large_enough.update(card.path for card in self._admitted(more))
                if len(more) < step:
                    candidates, large = _shared(candidates, large_enough), None
            step *= 4 if unlisted else 2  # Each step then asks the index, whatever its size.

    def best(self, limit: int) -> list[Card]:
        """The matches, each ranked as its best article."""
        assert self.matches
        asked = 8 * limit
        while True:
            hits = self.matches.best(asked)
            cards = self._cards(self._of_topics(self.matches.paths(hits)))
            if len(cards) >= limit or len(hits) < asked:
                return cards[:limit]
            asked *= 8

    def among(self, paths: Sequence[str]) -> list[Card]:
        """Those of these stories or events that match."""
        return _having(self.matches, self._cards(self._of_topics(paths)))

    def admits(self, start: int, end: int, sources: int) -> bool:
        """Whether a story or an event of this extent may match."""
        return sources >= self._min_sources and end >= self._since and start <= self._until

    def _admitted(self, cards: Iterable[Card]) -> list[Card]:
        return [card for card in cards if self.admits(card.start, card.end, card.sources)]

    def _cards(self, paths: Sequence[str]) -> list[Card]:
        rows = self._store.seek(indexes.card_index(self._level), list(map(indexes.card_prefix, paths)))
        return self._admitted(indexes.parse_card(row) for row in rows if row)

    def _of_topics(self, paths: Sequence[str]) -> Sequence[str]:
        if not self.topics:
            return paths
        rows = [self._store.seek(index, paths) for index in self.topics]
        return [path for path, *found in zip(paths, *rows, strict=True) if any(found)]

    def _in_topics(self) -> set[str]:
        paths = chain.from_iterable(map(self._rows, self.topics))
        return set(paths) if self._level == "event" else {path[: path.index("/") + 1] for path in paths}

    def _walk(self, order: Order, after: str = "") -> Iterator[Card]:
        """An order's cards, without the stretches at either end that cannot match."""
        after = after and after + "~"  # Past the rest of that place's row.
        rows = heapq.merge(
            *(
                self._rows(shelf, after if order == "size" else max(after, indexes.rank(self._until + reach)))
                for shelf, reach in indexes.shelves(self._level, order).items()
            )
        )
        # There are no more publishers than articles.
        least = {"latest": self._since, "size": self._min_sources}.get(order, -ALL_TIME)
        return (
            indexes.parse_card(row[RANK_LENGTH:]) for row in takewhile(indexes.rank(least - 1).__gt__, rows)
        )

    def _rows(self, index: str, after: str = "") -> Iterator[str]:
        count = _FIRST_STEP
        while True:
            rows = self._store.members(index, after, count)
            yield from rows
            if len(rows) < count:
                return
            after, count = rows[-1], min(2 * count, _MAX_READ)


def _shared(paths: set[str] | None, others: Iterable[str]) -> set[str]:
    return set(others) if paths is None else paths.intersection(others)


def _having(matches: "Matches | None", cards: list[Card]) -> list[Card]:
    if not matches:
        return cards
    ids = [card.id for card in cards]
    parts = (matches.groups_among(ids[start : start + _MAX_STEP]) for start in range(0, len(ids), _MAX_STEP))
    found = set(chain.from_iterable(parts))
    return [card for card in cards if card.id in found]
