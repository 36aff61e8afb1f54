"""What a forest's newest articles have done to the stories of a search.

A story is compared with itself, as it is grouped now, without those articles. So whatever a merge or a split
has changed is on both sides of the comparison.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass

from storyforest.domain.errors import MissingRecord
from storyforest.domain.membership import Member, originals_among
from storyforest.domain.records import DAY, Story
from storyforest.forest.significance import significances_of
from storyforest.shells.alerts.old_news import OldNews
from storyforest.shells.alerts.positions import StoryPosition
from storyforest.shells.alerts.queue import ARTICLES_A_CALL, Alert
from storyforest.shells.alerts.settings import Occasion, Rules
from storyforest.store.contract import Store
from storyforest.store.tables import Tables
from storyforest.views.filters import Filters
from storyforest.views.search.matches import MAX_BUCKETS, Matches
from storyforest.views.search.queries import among, between


@dataclass
class Growth:
    """The alerts that one story has cause for. `StoryAlerts` knows which of them have been given."""

    story: str
    is_from_before: bool  # It matched when the search was saved.
    had_match: bool  # It has a matching article besides those that have just arrived.
    breaks: list[Alert]  # One, or none if all that matches is old news.
    developments: list[Alert]
    spreads: list[Alert]  # One for each step that it has passed, the lowest first.


class Arrivals:
    """The articles after a position, as far as the number `last`.

    It raises MissingRecord if a commit comes between its reads.
    """

    def __init__(
        self, store: Store, filters: Filters, rules: Rules, position: StoryPosition, last: int
    ) -> None:
        self._filters, self._rules, self._position, self._last = filters, rules, position, last
        self._tables = Tables(store)
        self._all = Matches(store, "article", Filters())
        self._matching = self._all.within(Matches(store, "article", filters).query)  # In one snapshot.
        self._max_age = int(rules.max_age_days * DAY)
        self._old = OldNews(self._tables, self._all, self._max_age)

    def growths(self, revised: Collection[str]) -> list[Growth]:
        """`revised` are earlier articles that have changed, which may have come to match by that."""
        tables = self._tables
        by_story: defaultdict[str, list[Member]] = defaultdict(list)
        for row in tables.memberships.find(
            [*self._new_in_matching_stories(), *self._matching_among(revised)]
        ):
            if row and row.member.number <= self._last and not self._is_old(row.member):
                by_story[tables.events[row.event].story].append(row.member)
        stories = sorted(tables.stories.many(by_story), key=lambda story: min(by_story[story.id]))
        growths = (self._growth_of(it, by_story[it.id]) for it in stories if self._is_admitted(it))
        return [growth for growth in growths if growth]

    def _new_in_matching_stories(self) -> list[str]:
        if self._last == self._position.dealt_with:
            return []
        new = self._all.within(between("turn", self._position.dealt_with + 1, self._last))
        stories = self._matching.tally(
            "story", MAX_BUCKETS, among("story", [*new.tally("story", MAX_BUCKETS)])
        )
        return new.ids(new.within(among("story", [*stories])).some(MAX_BUCKETS)[1])

    def _matching_among(self, ids: Collection[str]) -> list[str]:
        first, last = self._position.articles_before + 1, self._position.dealt_with
        rows = self._tables.memberships.find([*ids])
        numbers = [row.member.number for row in rows if row and first <= row.member.number <= last]
        found = self._matching.within(among("turn", numbers))
        return found.ids(found.some(len(numbers))[1]) if numbers else []

    def _is_old(self, member: Member) -> bool:
        """A revised article is judged as if it arrived now."""
        return self._old.includes(member.time, max(member.number, self._position.dealt_with + 1))

    def _is_admitted(self, story: Story) -> bool:
        """By the filters that are of a story as a whole."""
        filters = self._filters
        is_in_topic = not filters.topic or story.topic in filters.topic
        return is_in_topic and story.source_count >= min(filters.min_sources, default=0)

    def _growth_of(self, story: Story, arrived: list[Member]) -> Growth | None:
        tables, position = self._tables, self._position
        members = {
            event.id: [member for member in tables.members(event) if member.number <= self._last]
            for event in tables.events.many(node.event for node in story.nodes)
        }
        everyone = {member.number: member for own in members.values() for member in own}
        if any(member.number not in everyone for member in arrived):
            raise MissingRecord(f"an article of {story.id}")
        matching = set(self._matching.tally("turn", MAX_BUCKETS, among("turn", [*everyone])))
        events = {id: own for id, own in members.items() if any(it.number in matching for it in own)}
        if not events:
            return None

        # A new version of an article has a new number. It may make a story match, but it is not news.
        new = [member for member in arrived if member.number > position.dealt_with]
        first_numbers = {number: number for number in everyone}
        for member, stored in zip(new, tables.articles.many(it.id for it in new), strict=True):
            first_numbers[member.number] = stored.first_number or member.number
        news = {member.number for member in new if first_numbers[member.number] > position.dealt_with}
        before = {number for number, first in first_numbers.items() if first <= position.articles_before}
        sources_before = len({everyone[number].publisher for number in before})

        coverage = _Coverage(story.id, events, matching, news)
        return Growth(
            story.id,
            is_from_before=bool(before & matching)
            and sources_before >= min(self._filters.min_sources, default=0),
            had_match=any(first_numbers[number] <= position.dealt_with for number in matching),
            breaks=coverage.breaks(since=min(arrived).time - self._max_age),
            developments=[
                coverage.alert("developed", events[id]) for id in self._significant(story, coverage)
            ],
            spreads=coverage.spreads(self._rules.steps),
        )

    def _significant(self, story: Story, coverage: "_Coverage") -> Iterator[str]:
        """The significant events that have news, and began as news, but for the first: that one broke."""
        later = [id for id in list(coverage.events)[1:] if coverage.news_in(id)]
        significances = significances_of(story.nodes) if later else {}
        for id in later:
            first = min(coverage.events[id], key=lambda member: member.number)
            if (
                significances[id] >= self._rules.min_significance
                and first.number > self._position.articles_before
                and not self._old.includes(first.time, first.number)
            ):
                yield id


class _Coverage:
    """The members of those events of a story that have a matching article, in the story's order."""

    def __init__(
        self, story: str, events: dict[str, list[Member]], matching: set[int], news: set[int]
    ) -> None:
        self._story, self.events, self._matching, self._news = story, events, matching, news
        self._event_of = {member.number: id for id, own in events.items() for member in own}
        self._members = [member for own in events.values() for member in own]
        self._publishers = _independent_publishers(self._members)

    def news_in(self, event: str) -> list[Member]:
        return [member for member in self.events[event] if member.number in self._news]

    def breaks(self, since: int) -> list[Alert]:
        timely = [it for it in self._members if it.number in self._matching and it.time >= since]
        return [self.alert("broke", timely)] if timely else []

    def spreads(self, steps: Iterable[int]) -> list[Alert]:
        earlier = _independent_publishers(it for it in self._members if it.number not in self._news)
        passed = sorted({step for step in steps if earlier < step <= self._publishers})
        news = [member for member in self._members if member.number in self._news]
        return [self.alert("spread", news, step) for step in passed]

    def alert(self, occasion: Occasion, members: list[Member], step: int | None = None) -> Alert:
        """It shows the earliest of these articles. Those that match come first, and reprints last."""
        shown = sorted(members, key=lambda it: (it.number not in self._matching, bool(it.duplicate_of), it))
        ids = [member.id for member in shown[:ARTICLES_A_CALL]]
        return Alert(occasion, self._story, self._event_of[shown[0].number], ids, self._publishers, step)


def _independent_publishers(members: Iterable[Member]) -> int:
    """An article that names no publisher may well have one of its own."""
    return len({member.publisher or member.id for member in originals_among(members)})
