"""When topics are found again, and how they keep their ids."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from typing import Protocol

from storyforest.domain.records import Schedule, Topic
from storyforest.domain.tables import TopicTables
from storyforest.topics.graph import KEYWORDS_AN_ARTICLE, KeywordCounts
from storyforest_models.background import hash_terms

DAYS_A_WEEK = 7
# Louvain runs again when this share of the articles that it last saw, and at least this many, are new.
RERUN_SHARE = 0.5
RERUN_MINIMUM = 16
MIN_OVERLAP = 0.4
_CACHED_WEEKS = 16
_WEEKS_TO_INHERIT_FROM = (0, -1, 1, -2, 2)


class Keywords(Protocol):
    """The keywords of the articles near one day. `linking.window.Window` provides them."""

    def keyword_counts(self) -> KeywordCounts: ...

    def spell(self, keys: list[int]) -> dict[int, tuple[str, str]]: ...


class Topics:
    """The topics of one week."""

    def __init__(self, topics: list[Topic]) -> None:
        self._of_term = {term: topic for topic in topics for term in topic.keywords}
        numbers = (number for number, topic in enumerate(topics, 1) for _ in topic.keywords)
        hashes = hash_terms([term for topic in topics for term in topic.keywords])
        self._of_hash = dict(zip(hashes.tolist(), numbers, strict=True))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Topics) and (self is other or self._of_hash == other._of_hash)

    def of(self, keywords: Iterable[str]) -> Topic | None:
        """The topic that holds most of these terms, which come heaviest first."""
        found = [
            topic for term in islice(keywords, KEYWORDS_AN_ARTICLE) if (topic := self._of_term.get(term))
        ]
        votes = [topic.id for topic in found]
        return max(found, key=lambda topic: votes.count(topic.id), default=None)

    def number_of(self, hashes: list[int]) -> int:
        """Like `of`, from the terms' hashes to the topic's number. Topics count from 1, and 0 is none."""
        found = [number for key in hashes[:KEYWORDS_AN_ARTICLE] if (number := self._of_hash.get(key))]
        return max(found, key=found.count, default=0)


class TopicTracker:
    """Keeps a forest's topics up to date. The engine calls `advance` once for each step.

    Each week of article time has its own topics, so that loading an archive leaves today's alone.
    """

    def __init__(self, tables: TopicTables) -> None:
        self._tables = tables
        self._weeks: dict[int, Topics] = {}

    def on(self, day: int) -> Topics:
        """The topics of this day's week."""
        week = day // DAYS_A_WEEK
        if week not in self._weeks:
            if len(self._weeks) >= _CACHED_WEEKS:
                del self._weeks[next(iter(self._weeks))]
            self._weeks[week] = Topics(self._tables.topics.get(str(week)) or [])
        return self._weeks[week]

    def advance(self, day: int, arrivals: int, keywords: Keywords) -> Topics:
        """Note that articles have arrived, and rerun Louvain if that makes it due."""
        week = day // DAYS_A_WEEK
        schedule = self._tables.schedules.get(str(week)) or Schedule()
        schedule.arrivals += arrivals
        if schedule.arrivals >= schedule.due_at:
            counts = keywords.keyword_counts()
            found = counts.communities()
            spelt = keywords.spell([key for keys in found for key in keys])
            communities = [dict(spelt[key] for key in keys if key in spelt) for keys in found]
            self._tables.topics.put(str(week), self._identify(communities, week))
            self._weeks.pop(week, None)
            schedule.due_at = schedule.arrivals + max(RERUN_MINIMUM, int(RERUN_SHARE * counts.articles))
        self._tables.schedules.put(str(week), schedule)
        return self.on(day)

    def _identify(self, communities: list[dict[str, str]], week: int) -> list[Topic]:
        """Each earlier topic passes its id to the community that has most of it."""
        runs = self._tables.topics.find([str(week + shift) for shift in _WEEKS_TO_INHERIT_FROM])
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
            Topic(inherited.get(row) or f"topic-{self._tables.next_number('topics')}", keywords)
            for row, keywords in enumerate(communities)
        ]
