"""When topics are found again, and how they keep their ids."""

from collections import Counter
from collections.abc import Callable, Iterable

from storyforest.store.ledger import Ledger
from storyforest.store.records import Schedule, Topic
from storyforest.topics.graph import KeywordCounts, graph_keywords

DAYS_A_WEEK = 7
# Louvain runs again when this share of the articles that it last saw, and at least this many, are new.
RERUN_SHARE = 0.5
RERUN_MINIMUM = 16
MIN_OVERLAP = 0.4
_WEEKS_TO_INHERIT_FROM = (0, -1, 1, -2, 2)


class Topics:
    """The topics of one week."""

    def __init__(self, topics: list[Topic]) -> None:
        self._of_term = {term: topic for topic in topics for term in topic.keywords}

    def of(self, keywords: Iterable[str]) -> Topic | None:
        """The topic that holds most of these terms, which come heaviest first."""
        found = [topic for term in graph_keywords(keywords) if (topic := self._of_term.get(term))]
        votes = [topic.id for topic in found]
        return max(found, key=lambda topic: votes.count(topic.id), default=None)


class TopicTracker:
    """Each week of article time has its own topics, so that loading an archive leaves today's alone."""

    def __init__(self, ledger: Ledger) -> None:
        self._ledger = ledger
        self._last: tuple[int, Topics] | None = None

    def on(self, day: int) -> Topics:
        week = day // DAYS_A_WEEK
        if self._last is None or self._last[0] != week:
            self._last = week, Topics(self._ledger.topics.get(str(week)) or [])
        return self._last[1]

    def advance(self, day: int, arrivals: int, count_keywords: Callable[[], KeywordCounts]) -> Topics:
        """Note that articles have arrived, and rerun Louvain if that makes it due."""
        week = day // DAYS_A_WEEK
        schedule = self._ledger.schedules.get(str(week)) or Schedule()
        schedule.arrivals += arrivals
        if schedule.arrivals >= schedule.due_at:
            counts = count_keywords()
            self._ledger.topics.put(str(week), self._identify(counts.communities(), week))
            self._last = None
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
