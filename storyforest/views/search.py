"""Finding stories or events in the indexes, without reading a record.

Two plans run by turns, in steps that double, and the first to finish gives the answer. One walks the order
that was asked for and tests each card: it is quick when matches are common. The other reads the lists that
hold every match, such as a word's, and sorts what they share: it is quick when matches are rare.
"""

import heapq
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress, islice, takewhile

from storyforest.domain.search_marks import marks_of
from storyforest.store import indexes
from storyforest.store.contract import Store
from storyforest.store.indexes import RANK_LENGTH, Card, Level, Order
from storyforest.views.filters import Condition, Filters

_FIRST_STEP = 64
_MAX_READ = 512
_LISTED_FOR_ONE_WALKED = 2  # A row of a list is the cheaper, since it is not tested.
_WALKED_FOR_ONE_SOUGHT = 2
_ALL_TIME = 10**12


class Finder:
    def __init__(self, store: Store, level: Level, filters: Filters) -> None:
        self._store = store
        self._level = level
        conditions = filters.conditions(level)
        self.words = {word for condition in conditions for words in condition for word in words}
        # The indexes of the words that every match has, and the conditions that leave a choice.
        self._required = _indexes_of(word for each in conditions if len(each) == 1 for word in each[0])
        self._choices = [condition for condition in conditions if len(condition) > 1]
        self._marks = [[_marks_of(words) for words in condition] for condition in conditions]
        self._since = int(min(filters.since).timestamp()) if filters.since else -_ALL_TIME
        self._until = int(max(filters.until).timestamp()) if filters.until else _ALL_TIME
        self._min_sources = min(filters.min_sources, default=0)

    def first(self, order: Order, after: str, limit: int) -> list[Card]:
        """The matches whose places in the order follow `after`."""
        walk, lists = self._walk(order, after), self._lists(order)
        read: defaultdict[str, list[str]] = defaultdict(list)
        candidates: set[str] | None = None  # The paths that are in every list that has ended.
        found: dict[str, Card] = {}  # By id, because a writer can move a card ahead of the walk.
        step = _FIRST_STEP
        while True:
            # 1. Walk on. Only the words whose lists have not ended need looking up.
            words = [index for index in self._required if index in lists]
            walked = list(islice(walk, step))
            likely = {
                c.path: c for c in self._may_match(walked) if candidates is None or c.path in candidates
            }
            for path in self._meeting(words, list(likely)):
                found.setdefault(likely[path].id, likely[path])
            if len(found) >= limit or len(walked) < step:
                return list(found.values())[:limit]
            # 2. Spend as much on the lists.
            share = step * _LISTED_FOR_ONE_WALKED // max(len(lists), 1) + 1
            for name in list(lists):
                read[name] += (more := list(islice(lists[name], share)))
                if len(more) < share:
                    ended = self._at_level(read.pop(name))
                    candidates = ended if candidates is None else candidates & ended
                    del lists[name]
            # 3. Sort the candidates, if that costs no more than the next step.
            step += step // 2
            if candidates is not None and len(candidates) * _WALKED_FOR_ONE_SOUGHT <= step:
                cards = self._cards(self._meeting([w for w in words if w in lists], list(candidates)))
                placed = ((indexes.place_of(card.value(order), card.path), card) for card in cards)
                return [card for _, card in heapq.nsmallest(limit, (p for p in placed if p[0] > after))]

    def among(self, paths: Sequence[str]) -> list[Card]:
        """Those of these stories or events that match."""
        return self._cards(self._meeting(self._required, paths))

    def admits(self, start: int, end: int, sources: int) -> bool:
        """Whether the filters that are not words hold."""
        return sources >= self._min_sources and end >= self._since and start <= self._until

    def _cards(self, paths: Sequence[str]) -> list[Card]:
        rows = self._store.seek(indexes.card_index(self._level), list(map(indexes.card_prefix, paths)))
        return self._may_match(indexes.parse_card(row) for row in rows if row)

    def _may_match(self, cards: Iterable[Card]) -> list[Card]:
        kept = [card for card in cards if self.admits(card.start, card.end, card.sources)]
        for choice in self._marks:
            kept = [card for card in kept if _has_any(int.from_bytes(card.marks), choice)]
        return kept

    def _meeting(self, required: Iterable[str], paths: Sequence[str]) -> Sequence[str]:
        """The paths that are in these indexes, and that meet every choice."""
        paths = self._having(required, paths)
        for choice in self._choices:
            unmet = set(paths)
            for words in choice:
                unmet.difference_update(self._having(_indexes_of(words), list(unmet)))
            paths = [path for path in paths if path not in unmet]
        return paths

    def _having(self, words: Iterable[str], paths: Sequence[str]) -> Sequence[str]:
        for index in words:
            paths = paths and list(compress(paths, self._store.seek(index, paths)))
        return paths

    def _at_level(self, paths: Iterable[str]) -> set[str]:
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
        least = {"latest": self._since, "size": self._min_sources}.get(order, -_ALL_TIME)
        return (
            indexes.parse_card(row[RANK_LENGTH:]) for row in takewhile(indexes.rank(least - 1).__gt__, rows)
        )

    def _lists(self, order: Order) -> dict[str, Iterator[str]]:
        """Lists of paths, each of which holds every match."""
        lists = {index: self._rows(index) for index in self._required}
        for number, choice in enumerate(self._choices):
            lists[f"choice {number}"] = self._rows_of_any(choice)
        if order != "latest" and (self._since, self._until) != (-_ALL_TIME, _ALL_TIME):
            lists["in time"] = (card.path for card in self._walk("latest"))
        if order != "size" and self._min_sources > 1:
            lists["large enough"] = (card.path for card in self._walk("size"))
        return lists

    def _rows_of_any(self, choice: Condition) -> Iterator[str]:
        """Any one word of each alternative would do, and the longest is likely to be the rarest."""
        longest = (max(sorted(words), key=len) for words in choice)
        return chain.from_iterable(map(self._rows, _indexes_of(longest)))

    def _rows(self, index: str, after: str = "") -> Iterator[str]:
        count = _FIRST_STEP
        while True:
            rows = self._store.members(index, after, count)
            yield from rows
            if len(rows) < count:
                return
            after, count = rows[-1], min(2 * count, _MAX_READ)


def _indexes_of(words: Iterable[str]) -> list[str]:
    return [indexes.word_index(word) for word in sorted(set(words))]


def _marks_of(words: set[str]) -> int:
    """Facts come after a card is written, so its marks know nothing of them."""
    return int.from_bytes(marks_of(word for word in words if not word.startswith("fact=")))


def _has_any(marks: int, choice: list[int]) -> bool:
    return any(marks & wanted == wanted for wanted in choice)
