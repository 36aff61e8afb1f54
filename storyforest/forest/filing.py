"""Keeping the stories, and their ids, in step with the events."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain
from math import log2

from storyforest.domain.gist import blend, spread
from storyforest.domain.records import Event, Story, age, story_id
from storyforest.domain.tables import StoryTables
from storyforest.forest.matching import StoryMatcher
from storyforest.forest.postings import StoryPostings
from storyforest.forest.tree import Trees
from storyforest.forest.waves import waves_of
from storyforest.linking.events import Regrouping
from storyforest.linking.models import StoryJudge

FILE = 0.45  # The score at which an event joins a story.
PROPOSE = 0.1  # An event's score for another story at which its own is compared with that one.
# The score at which two stories become one. None ever splits, so it rises as the smaller doubles.
UNITE, UNITE_STEP, UNITE_AT_MOST = 0.2, 0.12, 0.9
LINKED = 0.02  # An article's score for another new event at which it waits for that to be filed.
GIST_EVENTS = 16
GIST_TERMS = 192


class StoryFiler:
    def __init__(self, tables: StoryTables, judge: StoryJudge) -> None:
        self._tables = tables
        self._postings = StoryPostings(tables)
        self._matcher = StoryMatcher(tables, self._postings, judge)
        self._trees = Trees(tables)
        self._touched: dict[str, Story] = {}  # Their profiles are out of date.

    def follow(self, regrouping: Regrouping, into: str | None = None) -> None:
        """Mend the stories first, so that the classifier then reads sound ones.

        With a story for new events to go `into`, no classifier is asked.
        """
        self._drop(regrouping.retired)
        new = [event for event in regrouping.changed if not event.story]
        old = [event for event in regrouping.changed if event.story]
        for event, story in zip(old, self._tables.stories.many(it.story for it in old), strict=True):
            self._trees.update(self._touch(story), event)
        if into:
            for event in new:
                self._add(event, self._tables.stories[into])
        else:
            self._file(new, [event for event in old if event.id in regrouping.doubled])
        self._finish()

    def refile(self, event: Event) -> None:
        """Decide afresh for an event whose only article has been corrected."""
        story = self._tables.stories[event.story]
        if len(story.nodes) > 1 and not self._tables.constraints.get(story.id):
            self._drop([(event, None)])
            event.story = ""
            self._file([event], [])
            self._finish()

    def move(self, event: Event, target: Story | None, parent: Event | None) -> None:
        """Put an event where an editor says: in that story, or else in one of its own."""
        home = self._tables.stories[event.story]
        if len(home.nodes) > 1 and home is not target:
            self._drop([(event, None)])
            self._add(event, target)
        elif target and home is not target:
            self._unite(home, target)
        self._trees.pin(self._touch(self._tables.stories[event.story]), event, parent)
        self._finish()

    def unite(self, one: Story, other: Story) -> None:
        self._unite(one, other)
        self._finish()

    def save(self, stories: Sequence[Story]) -> None:
        samples = [[node.event for node in spread(story.nodes, GIST_EVENTS)] for story in stories]
        self._tables.events.find(list(chain.from_iterable(samples)))  # One read for all.
        groups = [[event.gist for event in self._tables.events.many(ids)] for ids in samples]
        for story, gist in zip(stories, blend(groups, GIST_TERMS), strict=True):
            story.gist = gist
            self._tables.stories.put(story.id, story)
        self._postings.post(stories)

    def _file(self, new: list[Event], doubled: list[Event]) -> None:
        """Give new events their stories. One that also fits another story may show that the two are one."""
        neighbours = {event.id: self._neighbours(event) for event in new + doubled}
        linked = [[it.id for it, score in neighbours[event.id] if score >= LINKED] for event in new]
        waves = [[new[row] for row in rows] for rows in waves_of(new, linked)] or [[]]
        waves[-1] += doubled
        proposals = []
        for wave in filter(None, waves):
            self._refresh()
            hints = [[it.story for it, _ in neighbours[event.id] if it.story] for event in wave]
            for event, matches in zip(wave, self._matcher.match(wave, hints), strict=True):
                if not event.story:
                    event.reason.stories = matches
                    best = next((id for id, score in matches.items() if score >= FILE), None)
                    self._add(event, self._tables.stories[best] if best else None)
                    if not best:
                        continue
                related = [id for id, score in matches.items() if score >= PROPOSE and id != event.story]
                proposals += [(event.story, related)] if related else []
        self._unite_related(dict(proposals))

    def _add(self, event: Event, story: Story | None) -> None:
        story = story or Story(story_id(self._tables.next_number("stories")), [], event.gist)
        self._tables.stories.put(story.id, story)
        event.story = story.id
        self._trees.add(self._touch(story), event)

    def _unite_related(self, proposals: dict[str, list[str]]) -> None:
        if not proposals:
            return
        self._refresh()
        stories = self._tables.stories.many(proposals)
        united: set[str] = set()  # Their scores no longer hold.
        for story, matches in zip(
            stories, self._matcher.match(stories, list(proposals.values())), strict=True
        ):
            best, score = next(iter(matches.items()))
            other = self._tables.stories.get(best)
            if other and united.isdisjoint((story.id, best)) and self._may_unite(story, other, score):
                united |= {story.id, best}
                self._unite(story, other)

    def _unite(self, one: Story, other: Story) -> None:
        older, younger = sorted((one, other), key=lambda story: age(story.id))
        self._tables.pass_on_constraint(younger.id, older.id)
        for event in self._tables.events.many(node.event for node in younger.nodes):
            event.story = older.id
            self._tables.events.put(event.id, event)
        self._delete(younger)
        self._tables.successors.put(younger.id, older.id)
        self._trees.absorb(self._touch(older), younger.nodes)

    def _drop(self, retired: list[tuple[Event, Event | None]]) -> None:
        gone: defaultdict[str, set[str]] = defaultdict(set)
        for event, _ in retired:
            gone[event.story].add(event.id)
        heirs = {event.story: heir for event, heir in retired}
        stories = self._tables.stories.many(gone)
        for story in stories:
            self._trees.remove(self._touch(story), gone[story.id])
        for story in [story for story in stories if not story.nodes]:
            if heir := heirs[story.id]:
                self._unite(story, self._tables.stories[heir.story])
            else:
                self._delete(story)

    def _delete(self, story: Story) -> None:
        self._postings.unpost(story)
        self._tables.pass_on_constraint(story.id, None)
        self._touched.pop(story.id, None)
        self._tables.stories.put(story.id, None)

    def _touch(self, story: Story) -> Story:
        self._touched[story.id] = story
        return story

    def _refresh(self) -> None:
        stories, self._touched = list(self._touched.values()), {}
        self.save(stories)

    def _finish(self) -> None:
        self._refresh()
        self._trees.attach()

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
        return score >= min(needed, UNITE_AT_MOST) and not all(
            self._tables.constraints.find([one.id, other.id])
        )
