"""When topics are found again, and how they keep their ids."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from storyforest.ragged import Ints, Tally, owners_of, sizes_of
from storyforest.store.ledger import Ledger
from storyforest.store.records import Schedule, Topic
from storyforest.topics.graph import KEYWORDS_AN_ARTICLE, KeywordCounts
from storyforest_models.background import hash_terms

DAYS_A_WEEK = 7
# Louvain runs again when this share of the articles that it last saw, and at least this many, are new.
RERUN_SHARE = 0.5
RERUN_MINIMUM = 16
MIN_OVERLAP = 0.4
LEADING_KEYWORDS = 3  # Of a topic. Its articles look for candidates by these too.
_CACHED_WEEKS = 16
_WEEKS_TO_INHERIT_FROM = (0, -1, 1, -2, 2)


class Keywords(Protocol):
    """Those of the articles of some weeks, by their hashes."""

    def keyword_counts(self) -> KeywordCounts: ...

    def spell(self, keys: list[int]) -> dict[int, tuple[str, str]]: ...


class Topics:
    """The topics of one week."""

    def __init__(self, topics: list[Topic]) -> None:
        self._of_term = {term: topic for topic in topics for term in topic.keywords}
        keywords = [topic.keywords for topic in topics]
        keys = hash_terms([term for terms in keywords for term in terms])
        distinct, rows = np.unique(keys, return_index=True)
        self._numbers = Tally(distinct, owners_of(sizes_of(keywords))[rows] + 1)
        self._leading = np.zeros((len(topics) + 1, LEADING_KEYWORDS), np.int64)
        for number, terms in enumerate(keywords, 1):
            self._leading[number, : len(terms)] = hash_terms(list(islice(terms, LEADING_KEYWORDS)))

    def of(self, keywords: Iterable[str]) -> Topic | None:
        """The topic that holds most of these terms, which come heaviest first."""
        found = [
            topic for term in islice(keywords, KEYWORDS_AN_ARTICLE) if (topic := self._of_term.get(term))
        ]
        votes = [topic.id for topic in found]
        return max(found, key=lambda topic: votes.count(topic.id), default=None)

    def numbers_of(self, keys: NDArray[np.uint32]) -> Ints:
        """The same for rows of hashes. Topics count from 1, and 0 is none."""
        found = self._numbers[keys[:, :KEYWORDS_AN_ARTICLE]]
        votes = (found[:, :, None] == found[:, None, :]).sum(2) * (found > 0)
        return np.asarray(found[np.arange(len(found)), votes.argmax(1)])

    def widen(self, keys: NDArray[np.uint32], numbers: Ints) -> Ints:
        """Each row with the leading keywords of its topic, or a 0 for one that it has already."""
        leading = self._leading[numbers]
        return np.hstack([keys, leading * (leading[:, :, None] != keys[:, None, :]).all(2)])


class TopicTracker:
    """Each week of article time has its own topics, so that loading an archive leaves today's alone."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._weeks: dict[int, Topics] = {}

    def on(self, day: int) -> Topics:
        week = day // DAYS_A_WEEK
        if week not in self._weeks:
            if len(self._weeks) >= _CACHED_WEEKS:
                del self._weeks[next(iter(self._weeks))]
            self._weeks[week] = Topics(self._ledger.topics.get(str(week)) or [])
        return self._weeks[week]

    def advance(self, day: int, arrivals: int, keywords: Keywords) -> Topics:
        """Note that articles have arrived, and rerun Louvain if that makes it due."""
        week = day // DAYS_A_WEEK
        schedule = self._ledger.schedules.get(str(week)) or Schedule()
        schedule.arrivals += arrivals
        if schedule.arrivals >= schedule.due_at:
            counts = keywords.keyword_counts()
            found = counts.communities()
            spelt = keywords.spell([key for keys in found for key in keys])
            communities = [dict(spelt[key] for key in keys if key in spelt) for keys in found]
            self._ledger.topics.put(str(week), self._identify(communities, week))
            self._weeks.pop(week, None)
            schedule.due_at = schedule.arrivals + max(RERUN_MINIMUM, int(RERUN_SHARE * counts.articles))
        self._ledger.schedules.put(str(week), schedule)
        return self.on(day)

    def _identify(self, communities: list[dict[str, str]], week: int) -> list[Topic]:
        """Each earlier topic passes its id to the community that has most of it."""
        runs = self._ledger.topics.find([str(week + shift) for shift in _WEEKS_TO_INHERIT_FROM])
        earlier = next((run for run in runs if run), [])
        row_of = {term: row for row, terms in enumerate(communities) for term in terms}
        overlaps = [
            (shared, topic.id, row)
            for topic in earlier
            for row, shared in Counter(row_of[term] for term in topic.keywords if term in row_of).most_common(
                1
            )
            if shared >= MIN_OVERLAP * min(len(topic.keywords), len(communities[row]))
        ]
        inherited = {row: id for _, id, row in sorted(overlaps)}
        return [
            Topic(inherited.get(row) or f"topic-{self._ledger.next_number('topics')}", keywords)
            for row, keywords in enumerate(communities)
        ]
