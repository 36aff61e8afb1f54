"""Finding stories or events in the indexes, without reading a record.

Two plans run by turns, in steps that double, and the first to finish gives the answer. One walks the order
that was asked for and tests each card: it is quick when matches are common. The other reads the lists that
hold every match, such as a word's, until one ends, and sorts that: it is quick when they are rare.
"""

import heapq
from collections.abc import Iterable, Iterator, Sequence
from itertools import islice, takewhile

from storyforest.query.filters import Filters
from storyforest.store import indexes
from storyforest.store.base import Store
from storyforest.store.indexes import RANK_LENGTH, Card, Level, Order

_FIRST_STEP = 32
_MAX_READ = 2048
_LISTED_FOR_ONE_WALKED = 2  # A row of a list is the cheaper, since it is not tested.
_ALL_TIME = 10**12


class Finder:
    def __init__(self, store: Store, level: Level, filters: Filters) -> None:
        self._store = store
        self._level = level
        self._words = [indexes.word_index(word) for word in sorted(filters.words(level))]
        self._since = int(filters.since.timestamp()) if filters.since else -_ALL_TIME
        self._until = int(filters.until.timestamp()) if filters.until else _ALL_TIME
        self._min_sources = filters.min_sources

    def first(self, order: Order, after: str, limit: int) -> list[Card]:
        """The matches whose places in the order follow `after`."""
        walk = self._walk(order, after)
        lists: list[tuple[Iterator[str], list[str]]] = [(each, []) for each in self._lists(order)]
        found: dict[str, Card] = {}  # By id, because a writer can move a card ahead of the walk.
        step = _FIRST_STEP
        while True:
            rows = list(islice(walk, step))
            cards = [card for row in rows if self._within(card := Card.parse(row[RANK_LENGTH:]))]
            having = set(self._having_words([card.path for card in cards]))
            for card in cards:
                if card.path in having:
                    found.setdefault(card.id, card)
            if len(found) >= limit or len(rows) < step:
                return list(found.values())[:limit]
            for source, paths in lists:
                wanted = len(paths) + step * _LISTED_FOR_ONE_WALKED
                paths.extend(islice(source, step * _LISTED_FOR_ONE_WALKED))
                if len(paths) < wanted:
                    placed = ((card.place(order), card) for card in self.among(self._at_level(paths)))
                    return [card for _, card in heapq.nsmallest(limit, (p for p in placed if p[0] > after))]
            step *= 2

    def among(self, paths: Sequence[str]) -> list[Card]:
        """Those of these stories or events that match."""
        rows = self._store.seek(indexes.card_index(self._level), self._having_words(paths))
        return [card for row in rows if row and self._within(card := Card.parse(row))]

    def _within(self, card: Card) -> bool:
        return card.end >= self._since and card.start <= self._until and card.sources >= self._min_sources

    def _having_words(self, paths: Sequence[str]) -> Sequence[str]:
        for index in self._words:
            paths = [path for path, row in zip(paths, self._store.seek(index, paths), strict=True) if row]
        return paths

    def _at_level(self, paths: Iterable[str]) -> list[str]:
        if self._level == "story":
            return list({path[: path.index("/") + 1] for path in paths})
        return list({path for path in paths if path.count("/") == 2})

    def _walk(self, order: Order, after: str = "") -> Iterator[str]:
        """An order's rows, without the stretches at either end that cannot match."""
        after = after and after + "~"  # Past the rest of that place's row.
        rows = heapq.merge(
            *(
                self._rows(shelf, after if order == "size" else max(after, indexes.rank(self._until + reach)))
                for shelf, reach in indexes.shelves(self._level, order).items()
            )
        )
        # There are no more publishers than articles.
        least = {"latest": self._since, "size": self._min_sources}.get(order, -_ALL_TIME)
        return takewhile(indexes.rank(least - 1).__gt__, rows)

    def _lists(self, order: Order) -> Iterator[Iterator[str]]:
        """Lists of paths, each of which holds every match."""
        yield from map(self._rows, self._words)
        bounded: dict[Order, bool] = {
            "latest": (self._since, self._until) != (-_ALL_TIME, _ALL_TIME),
            "size": self._min_sources > 1,
        }
        for other, is_bounded in bounded.items():
            if is_bounded and other != order:
                yield (row[RANK_LENGTH : row.index(" ")] for row in self._walk(other))

    def _rows(self, index: str, after: str = "") -> Iterator[str]:
        count = _FIRST_STEP
        while True:
            rows = self._store.members(index, after, count)
            yield from rows
            if len(rows) < count:
                return
            after, count = rows[-1], min(2 * count, _MAX_READ)
