"""The articles near one day, with their indexes: a cache of the store's buckets of article time."""

from bisect import bisect_left
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from storyforest.analysis.passages import ends_of
from storyforest.store.ledger import Ledger
from storyforest.store.records import Entry
from storyforest.topics.graph import KeywordCounts

REACH_DAYS = 30  # On each side.
TOPIC_REACH_DAYS = 7
CAPACITY = 100_000  # Articles. Past it, the window reaches less far.
PAGE_SIZE = 2048
MAX_POSTINGS = 64  # Read for one keyword, the nearest in time first.
_IDLE_STEPS = 64  # After which a bucket out of reach is dropped.
_TERM_SLOTS = 1 << 20


def passages_in(entry: Entry) -> list[int]:
    return list(np.frombuffer(entry.passages, "<u4").tolist())


class Bucket:
    """One page of one day's articles. Reprints are in `ids` alone, and so weigh nothing."""

    def __init__(self, day: int, entries: Iterable[Entry]) -> None:
        self.day = day
        self.last_step = 0
        self.ids: list[str] = []
        self.entries: list[Entry] = []
        self.postings: defaultdict[str | int, list[int]] = defaultdict(list)
        self.keywords = KeywordCounts()
        self._vectors: NDArray[np.float32] | None = None
        for entry in entries:
            self.add(entry)

    def add(self, entry: Entry) -> None:
        self.ids.append(entry.member.id)
        if entry.member.duplicate_of:
            return
        self.entries.append(entry)
        self.keywords.add(entry.keywords)
        terms: list[str | int] = [*entry.keywords, *ends_of(passages_in(entry))]
        for term in terms:
            self.postings[term].append(entry.member.number)
        self._vectors = None

    @property
    def vectors(self) -> NDArray[np.float32]:
        if self._vectors is None:
            self._vectors = np.array([entry.profile.vector for entry in self.entries], np.float32)
        return self._vectors


class Window:
    """What the window shows depends on the day and the records alone, never on what is cached."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._day = 0
        self._steps = 0
        self._cached: dict[str, Bucket] = {}
        self._in_reach: dict[str, Bucket] = {}  # The nearest first.
        self._by_turn: dict[int, Entry] = {}
        self._term_counts = np.zeros(_TERM_SLOTS, np.int32)

    def __len__(self) -> int:
        return len(self._by_turn)

    def move_to(self, day: int) -> None:
        self._day = day
        self._steps += 1
        before, self._in_reach = self._in_reach, {}
        room = CAPACITY
        for near_day, page in self._pages_nearest_first():
            if room <= 0:
                break
            bucket = self._in_reach[page] = self._bucket(near_day, page)
            room -= len(bucket.entries)
        for page in before.keys() - self._in_reach.keys():
            self._count(before[page].entries, -1)
        for page in self._in_reach.keys() - before.keys():
            self._count(self._in_reach[page].entries, 1)
        self._evict(room)

    def open_page(self) -> str:
        """The page of the current day that takes the next article."""
        pages = self._ledger.days.get(str(self._day)) or 0
        page = f"{self._day}/{pages - 1}"
        if not pages or len(self._ledger.pages[page]) >= PAGE_SIZE:
            page = f"{self._day}/{pages}"
            self._ledger.days.put(str(self._day), pages + 1)
            self._ledger.pages.put(page, [])
            self._in_reach = {page: self._bucket(self._day, page), **self._in_reach}
        return page

    def add(self, entry: Entry) -> None:
        ids = self._ledger.pages[entry.page]
        ids.append(entry.member.id)
        self._ledger.pages.put(entry.page, ids)
        self._ledger.entries.put(entry.member.id, entry)
        self._index(entry)

    def remove(self, entry: Entry) -> None:
        """Take out an article of any day. The window must then be moved before it is read."""
        id = entry.member.id
        self._ledger.pages.put(entry.page, [other for other in self._ledger.pages[entry.page] if other != id])
        self._ledger.entries.put(id, None)
        self._forget(entry.page)

    def replace(self, entry: Entry) -> None:
        """As after `remove`, the window must then be moved."""
        self._ledger.entries.put(entry.member.id, entry)
        self._forget(entry.page)

    def catch_up(self, ledger: Ledger) -> None:
        """For a window that only reads: take in what the writer has committed since, and then move it."""
        self._ledger = ledger
        pages = list(self._cached)
        for page, ids in zip(pages, ledger.pages.find(pages), strict=True):
            known = self._cached[page].ids
            if ids and ids[: len(known)] == known:
                for entry in ledger.entries.many(ids[len(known) :]):
                    self._index(entry)
            else:
                self._forget(page)

    def articles_with(self, terms: NDArray[np.uint32]) -> NDArray[np.int32]:
        return self._term_counts[terms % _TERM_SLOTS]

    def holding(self, terms: Iterable[str | int], before: int, count: int) -> list[Entry]:
        """The articles with most of these keywords or passages, among those before this turn."""
        turns: list[int] = []
        for term in terms:
            room = MAX_POSTINGS
            for bucket in self._in_reach.values():
                if postings := bucket.postings.get(term):
                    end = bisect_left(postings, before)
                    turns += postings[max(end - room, 0) : end]
                    if (room := room - end) <= 0:
                        break
        return [self._by_turn[turn] for turn, _ in Counter(turns).most_common(count)]

    def nearest(self, entries: Sequence[Entry], count: int) -> list[list[Entry]]:
        """For each entry, those with the most similar vectors among the ones that come before it."""
        buckets = [bucket for bucket in self._in_reach.values() if bucket.entries]
        if not (buckets and entries):
            return [[] for _ in entries]
        everyone = list(chain.from_iterable(bucket.entries for bucket in buckets))
        queries = np.array([entry.profile.vector for entry in entries], np.float32)
        products = np.hstack([queries @ bucket.vectors.T for bucket in buckets])
        # The entries are the day's newest, so they are in the first pages.
        turns = np.array([entry.member.number for entry in everyone[: 2 * PAGE_SIZE]])
        found = []
        for entry, row in zip(entries, products, strict=True):
            row[: len(turns)][turns >= entry.member.number] = -np.inf
            floor = np.partition(row, -count)[-count] if len(row) > count else -np.inf
            best = np.flatnonzero((row >= floor) & (row > -np.inf))
            found.append([everyone[column] for column in best[np.argsort(-row[best], kind="stable")[:count]]])
        return found

    def keyword_counts(self) -> KeywordCounts:
        total = KeywordCounts()
        for bucket in self._in_reach.values():
            if abs(bucket.day - self._day) <= TOPIC_REACH_DAYS:
                total.include(bucket.keywords)
        return total

    def _pages_nearest_first(self) -> list[tuple[int, str]]:
        days = [self._day + shift for shift in sorted(range(-REACH_DAYS, REACH_DAYS + 1), key=abs)]
        pages = self._ledger.days.find([str(day) for day in days])
        return [
            (day, f"{day}/{page}")
            for day, count in zip(days, pages, strict=True)
            for page in reversed(range(count or 0))
        ]

    def _bucket(self, day: int, page: str) -> Bucket:
        if page not in self._cached:
            self._cached[page] = Bucket(day, self._ledger.entries.many(self._ledger.pages[page]))
        self._cached[page].last_step = self._steps
        return self._cached[page]

    def _index(self, entry: Entry) -> None:
        self._cached[entry.page].add(entry)
        if entry.page in self._in_reach and not entry.member.duplicate_of:
            self._count([entry], 1)

    def _forget(self, page: str) -> None:
        self._cached.pop(page, None)
        if bucket := self._in_reach.pop(page, None):
            self._count(bucket.entries, -1)

    def _count(self, entries: list[Entry], change: int) -> None:
        for entry in entries:
            if change > 0:
                self._by_turn[entry.member.number] = entry
            else:
                del self._by_turn[entry.member.number]
        if entries:
            slots = np.concatenate([entry.profile.terms for entry in entries]) % _TERM_SLOTS
            np.add.at(self._term_counts, slots, np.int32(change))

    def _evict(self, room: int) -> None:
        """Keep lately used buckets while there is room: late articles often come in runs."""
        idle = [page for page in self._cached if page not in self._in_reach]
        for page in sorted(idle, key=lambda page: -self._cached[page].last_step):
            room -= len(self._cached[page].entries)
            if room < 0 or self._steps - self._cached[page].last_step > _IDLE_STEPS:
                del self._cached[page]
