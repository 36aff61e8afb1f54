"""Keeping the stories, and their ids, in step with the events."""

from math import log2

from storyforest.domain.records import Event, Story
from storyforest.forest.matching import StoryMatcher
from storyforest.forest.stories import Stories
from storyforest.forest.waves import waves_of
from storyforest.linking.events import Regrouping
from storyforest.linking.models import StoryJudge

FILE = 0.45  # The score at which an event joins a story.
PROPOSE = 0.1  # An event's score for another story at which its own is compared with that one.
# The score at which two stories become one. None ever splits, so it rises as the smaller doubles.
UNITE, UNITE_STEP, UNITE_AT_MOST = 0.2, 0.12, 0.9
LINKED = 0.02  # An article's score for another new event at which it waits for that to be filed.


class StoryFiler:
    def __init__(self, stories: Stories, judge: StoryJudge) -> None:
        self._stories, self._tables = stories, stories.tables
        self._matcher = StoryMatcher(stories.tables, stories.postings, judge)

    def follow(self, regrouping: Regrouping) -> None:
        doubled = [event for event in regrouping.changed if event.story and event.id in regrouping.doubled]
        self._file(self._stories.follow(regrouping), doubled)
        self._stories.finish()

    def refile(self, event: Event) -> None:
        """Decide afresh for an event whose only article has been corrected."""
        story = self._tables.stories[event.story]
        if len(story.nodes) > 1 and not self._tables.is_held(story.id):
            self._stories.follow(Regrouping(retired=[(event, None)]))
            event.story = ""
            self._file([event], [])
            self._stories.finish()

    def _file(self, new: list[Event], doubled: list[Event]) -> None:
        """Give new events their stories. One that also fits another story may show that the two are one."""
        neighbours = {event.id: self._neighbours(event) for event in new + doubled}
        linked = [[it.id for it, score in neighbours[event.id] if score >= LINKED] for event in new]
        waves = [[new[row] for row in rows] for rows in waves_of(new, linked)] or [[]]
        waves[-1] += doubled
        proposals = []
        for wave in filter(None, waves):
            self._stories.refresh()
            hints = [[it.story for it, _ in neighbours[event.id] if it.story] for event in wave]
            for event, matches in zip(wave, self._matcher.match(wave, hints), strict=True):
                if not event.story:
                    event.reason.stories = matches
                    best = next((id for id, score in matches.items() if score >= FILE), None)
                    self._stories.add(event, self._tables.stories[best] if best else None)
                    if not best:
                        continue
                related = [id for id, score in matches.items() if score >= PROPOSE and id != event.story]
                proposals += [(event.story, related)] if related else []
        self._unite_related(dict(proposals))

    def _unite_related(self, proposals: dict[str, list[str]]) -> None:
        if not proposals:
            return
        self._stories.refresh()
        stories = self._tables.stories.many(proposals)
        united: set[str] = set()  # Their scores no longer hold.
        for story, matches in zip(
            stories, self._matcher.match(stories, list(proposals.values())), strict=True
        ):
            best, score = next(iter(matches.items()))
            other = self._tables.stories.get(best)
            if other and united.isdisjoint((story.id, best)) and self._may_unite(story, other, score):
                united |= {story.id, best}
                self._stories.unite(story, other)

    def _neighbours(self, event: Event) -> list[tuple[Event, float]]:
        """The events that a late article of this one was compared with, and their scores."""
        tables = self._tables
        links = tables.links[event.sampled_originals[-1].id]
        found = [
            it or tables.events.get(tables.resolve(id))
            for id, it in zip(links, tables.events.find(list(links)), strict=True)
        ]
        return [(other, score) for other, score in zip(found, links.values(), strict=True) if other]

    def _may_unite(self, one: Story, other: Story, score: float) -> bool:
        needed = UNITE + UNITE_STEP * log2(min(len(one.nodes), len(other.nodes)))
        return score >= min(needed, UNITE_AT_MOST) and not all(map(self._tables.is_held, (one.id, other.id)))
