"""The articles near one day: a cache of the store's pages of article time.

It serves the rarity of terms, the keyword graph and the search for reprints.
"""

from itertools import chain

import numpy as np
from numpy.typing import NDArray

from storyforest.domain.ragged import LOW_HALF, Ints, Tally, best_of, ranges, split
from storyforest.domain.records import IndexedArticle, WindowArticle
from storyforest.domain.tables import WindowTables
from storyforest.linking.window_page import Page, posting
from storyforest.topics.graph import KeywordCounts
from storyforest_models.background import hash_terms

REACH_DAYS = 30  # On each side.
TOPIC_REACH_DAYS = 7
NEAR = 16_384  # The articles nearest in time, which are always read.
CAPACITY = 250_000  # Articles. Past it, the window reaches less far.
PAGE_SIZE = 2048
MAX_POSTINGS = 64  # Read for one keyword, the nearest in time first.
_IDLE_MOVES = 64  # After which a page out of reach is dropped.
_TERM_SLOTS = 1 << 22


class Window:
    """The articles within REACH_DAYS of one day. The engine moves it to the day of each step.

    Its nearest NEAR articles are always loaded, so up to that size results do not depend on the cache.
    """

    def __init__(self, tables: WindowTables) -> None:
        self._tables = tables
        self._day = 0
        self._moves = 0
        self._cached: dict[str, Page] = {}
        self._in_reach: dict[str, Page] = {}  # The nearest first.
        self._by_number: dict[int, WindowArticle] = {}
        self._term_counts = np.zeros(_TERM_SLOTS, np.int32)

    def __len__(self) -> int:
        return len(self._by_number)

    def move_to(self, day: int) -> None:
        """Centre the window on a day, and load the pages that come into reach.

        Pages beyond the NEAR articles are loaded only while there is room. Otherwise one late article would
        replace the whole cache.
        """
        self._day = day
        self._moves += 1
        before, self._in_reach = self._in_reach, {}
        reached, room = 0, CAPACITY - sum(len(page.window_articles) for page in self._cached.values())
        for near_day, name in self._pages_nearest_first():
            if name not in self._cached and (reached < NEAR or room >= PAGE_SIZE):
                self._cached[name] = Page(near_day, self._tables.window_articles(self._tables.pages[name]))
                room -= len(self._cached[name].window_articles)
            if page := self._cached.get(name):
                self._reach(name, page, is_near=reached < NEAR)
                reached += len(page.window_articles)
        self._evict(room)
        for name in before.keys() - self._in_reach.keys():
            self._count(before[name].window_articles, -1)
        for name in self._in_reach.keys() - before.keys():
            self._count(self._in_reach[name].window_articles, 1)

    def add(self, indexed_articles: list[IndexedArticle]) -> None:
        """Write articles of the current day on its last page, and on new ones."""
        tables = self._tables
        while indexed_articles:
            pages = tables.days.get(str(self._day)) or 0
            name = f"{self._day}/{pages - 1}"
            if not pages or len(tables.pages[name]) >= PAGE_SIZE:
                name = f"{self._day}/{pages}"
                tables.days.put(str(self._day), pages + 1)
                tables.pages.put(name, [])
                self._cached[name] = page = Page(self._day, ())
                self._in_reach = {name: page, **self._in_reach}
                self._reach(name, page, is_near=True)
            room = PAGE_SIZE - len(tables.pages[name])
            some, indexed_articles = indexed_articles[:room], indexed_articles[room:]
            for indexed in some:
                indexed.page = name
                tables.indexed_articles.put(indexed.member.id, indexed)
            tables.pages.put(name, tables.pages[name] + [indexed.member.id for indexed in some])
            self._index(name, [indexed.window_article for indexed in some])

    def remove(self, indexed: IndexedArticle) -> None:
        """Take out an article of any day. The window must then be moved before it is read."""
        id = indexed.member.id
        self._tables.pages.put(
            indexed.page, [other for other in self._tables.pages[indexed.page] if other != id]
        )
        self._tables.indexed_articles.put(id, None)
        self._renew(indexed.page, id, None)

    def replace(self, indexed: IndexedArticle) -> None:
        """Store a changed article. As after `remove`, the window must then be moved before it is read."""
        self._tables.indexed_articles.put(indexed.member.id, indexed)
        self._renew(indexed.page, indexed.member.id, indexed.window_article)

    def catch_up(self, tables: WindowTables) -> None:
        """For a window that only reads: take in what the writer has committed since, and then move it."""
        self._tables = tables
        names = list(self._cached)
        for name, ids in zip(names, tables.pages.find(names), strict=True):
            known = self._cached[name].ids
            if not ids or ids[: len(known)] != known:
                self._forget(name)
            elif len(ids) > len(known):
                self._index(name, tables.window_articles(ids[len(known) :]))

    def articles_with(self, terms: NDArray[np.uint32]) -> NDArray[np.int32]:
        """For each term, about how many of the window's originals have it."""
        return self._term_counts[terms % _TERM_SLOTS]

    def holding(self, keys: Ints, owners: Ints, before: Ints, count: int) -> list[list[WindowArticle]]:
        """Look up the earlier articles that share most keys with each of several queries.

        Rare keys count most.

        A key is the hash of a keyword or a clause, and `owners` says which query each key belongs to. Query i
        gets up to `count` articles whose numbers are below `before[i]`.
        """
        order = keys.argsort()  # Sorted, they are found several times faster.
        owners = owners[order]
        lows, highs = posting(keys[order], 0), posting(keys[order], before[owners])
        room = np.full(len(keys), MAX_POSTINGS)
        found_rows, found_numbers = [order[:0]], [order[:0]]
        for page in self._in_reach.values():
            if not len(postings := page.postings):
                continue
            ends = postings.searchsorted(highs)
            if len(rows := ((postings[ends - 1] >= lows) & (ends > 0) & (room > 0)).nonzero()[0]):
                ends = ends[rows]
                sizes = np.minimum(ends - postings.searchsorted(lows[rows]), room[rows])
                room[rows] -= sizes
                found_rows.append(rows.repeat(sizes))
                found_numbers.append(postings[ranges(ends - sizes, sizes)])
        rows, worth = np.concatenate(found_rows), (4096 / np.log(8 + MAX_POSTINGS - room)).astype(np.int64)
        # Inverted, so that the latest article wins a tie.
        votes = Tally.of(owners[rows] << 32 | ~np.concatenate(found_numbers) & LOW_HALF, worth[rows])
        best = votes.keys[best_of(votes.keys >> 32, votes.totals, count)]
        return split(
            [self._by_number[number] for number in (~best & LOW_HALF).tolist()], best >> 32, len(before)
        )

    def pages(self) -> list[tuple[str, Page, bool]]:
        """The pages in reach, the nearest first: each with its name, and whether it is one of the NEAR."""
        return [(name, page, page.last_near == self._moves) for name, page in self._in_reach.items()]

    def keyword_counts(self) -> KeywordCounts:
        """The counts for the keyword graph, from the pages within TOPIC_REACH_DAYS."""
        return KeywordCounts.total(
            [
                page.keywords
                for page in self._in_reach.values()
                if abs(page.day - self._day) <= TOPIC_REACH_DAYS
            ]
        )

    def spell(self, keys: list[int]) -> dict[int, tuple[str, str]]:
        """The term and the label of each keyword, from an article that has it."""
        holders = self.holding(
            np.array(keys, np.int64), np.arange(len(keys)), np.full(len(keys), LOW_HALF), 1
        )
        ids = dict.fromkeys(window_article.member.id for window_article in chain.from_iterable(holders))
        labels = dict(
            chain.from_iterable(
                indexed.keywords.items() for indexed in self._tables.indexed_articles.many(ids)
            )
        )
        return dict(zip(hash_terms(list(labels)).tolist(), labels.items(), strict=True))

    def _pages_nearest_first(self) -> list[tuple[int, str]]:
        days = [self._day + shift for shift in sorted(range(-REACH_DAYS, REACH_DAYS + 1), key=abs)]
        pages = self._tables.days.find([str(day) for day in days])
        return [
            (day, f"{day}/{page}")
            for day, count in zip(days, pages, strict=True)
            if count
            for page in reversed(range(count))
        ]

    def _reach(self, name: str, page: Page, is_near: bool) -> None:
        self._in_reach[name] = page
        page.last_in_reach = self._moves
        if is_near:
            page.last_near = self._moves

    def _index(self, name: str, window_articles: list[WindowArticle]) -> None:
        originals = self._cached[name].add(window_articles)
        if name in self._in_reach:
            self._count(originals, 1)

    def _renew(self, name: str, id: str, window_article: WindowArticle | None) -> None:
        if old := self._cached.get(name):
            self._forget(name)
            ids = self._tables.pages[name]
            known = {it.member.id: it for it in old.window_articles if it.member.id != id} | {
                id: window_article
            }
            page = self._cached[name] = Page(old.day, filter(None, map(known.get, ids)))
            page.ids, page.last_near, page.last_in_reach = list(ids), old.last_near, old.last_in_reach

    def _forget(self, name: str) -> None:
        del self._cached[name]
        if page := self._in_reach.pop(name, None):
            self._count(page.window_articles, -1)

    def _count(self, window_articles: list[WindowArticle], change: int) -> None:
        for window_article in window_articles:
            if change > 0:
                self._by_number[window_article.member.number] = window_article
            else:
                del self._by_number[window_article.member.number]
        terms = np.frombuffer(
            b"".join([window_article.gist.terms for window_article in window_articles]), "<u4"
        )
        np.add.at(self._term_counts, terms % _TERM_SLOTS, np.int32(change))

    def _evict(self, room: int) -> None:
        """Keep lately used pages while there is room: late articles often come in runs."""
        unused = [item for item in reversed(self._cached.items()) if item[1].last_near != self._moves]
        for name, page in sorted(unused, key=lambda item: (item[1].last_near, item[1].day)):
            if room < 0 or self._moves - page.last_in_reach > _IDLE_MOVES:
                room += len(page.window_articles)
                del self._cached[name]
                self._in_reach.pop(name, None)
