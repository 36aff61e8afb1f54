"""The story linker: one SVM says whether two groups of events are about the same matter.

It is the linker of events (`linking.linker`) one level up. A new event joins the best story that the SVM
accepts, and that story is then compared with its own neighbours. A story that has doubled is cut into the
communities of its events, and the SVM says which of them stay together.
"""

from collections.abc import Iterable, Sequence

import numpy as np

from storyforest.domain.gist import spread
from storyforest.domain.group import EventGroup
from storyforest.domain.records import Event, Story
from storyforest.forest.candidates import candidates_for
from storyforest.forest.features import features_of
from storyforest.forest.stories import Stories
from storyforest.linking.document_graph import communities_of, nearest_parts
from storyforest.linking.events import Regrouping
from storyforest.linking.growth import has_doubled, is_due, rejoined
from storyforest.linking.models import Models

# The SVM's score is a probability. It takes more to come together than to stay so, or ids would flap.
JOIN, STAY = 0.4, 0.25
# Caps on work. Between doublings, a story is compared only after an event that scores BRIDGE for another too.
BRIDGE = 0.1
SPLIT_SAMPLE = 32

Scores = dict[str, float]  # By story, the likeliest first.


class StoryLinker:
    """Puts events in stories, and unites and splits those. The engine calls `follow` after each step."""

    def __init__(self, stories: Stories, models: Models) -> None:
        self._stories, self._tables = stories, stories.tables
        self._models = models

    def follow(self, regrouping: Regrouping) -> None:
        """Give new events their stories, and decide again for the events that have doubled in size."""
        doubled = [event for event in regrouping.changed if event.story and event.id in regrouping.doubled]
        new = self._stories.follow(regrouping)
        self._stories.postings.read_ahead([event.gist for event in (*doubled, *new)])
        for event in doubled:
            self._review(event)
        for event in new:
            self._place(event)
        self._stories.finish()

    def refile(self, event: Event) -> None:
        """Decide afresh for an event whose only article has been corrected."""
        story = self._tables.stories[event.story]
        if len(story.nodes) > 1 and not self._tables.is_held(story.id):
            self._stories.follow(Regrouping(retired=[(event, None)]))
            event.story = ""
            self.follow(Regrouping([event]))

    def file(self, event: Event) -> Story:
        """Put a new event in its story, and change no other. The caller must then `finish` the stories."""
        scores = event.reason.stories = self._compare(EventGroup.of(event), self._hints(event))
        best = next((self._tables.stories[id] for id, score in scores.items() if score >= JOIN), None)
        return self._stories.add(event, best)

    def _place(self, event: Event) -> None:
        story, scores = self.file(event), event.reason.stories
        if not (size := len(story.nodes) - 1):
            return
        is_bridge = sum(score >= BRIDGE for score in scores.values()) > 1
        if (is_bridge and is_due(size)) or has_doubled(size, size + 1):
            story = self._unite_neighbours(story, scores)
        if has_doubled(size, len(story.nodes)):
            self._split(story, self._communities(story))

    def _review(self, event: Event) -> None:
        """Decide again for an event that has grown: it may leave its story, or unite that with another."""
        story = self._tables.stories[event.story]
        if others := [node.event for node in story.nodes if node.event != event.id]:
            self._split(story, [[event.id], others])
        if event.story == story.id and len(story.nodes) == len(others) + 1:
            self._unite_neighbours(story, self._hints(event))

    def _unite_neighbours(self, story: Story, hints: Iterable[str], apart_from: Sequence[str] = ()) -> Story:
        """Unite a story with each neighbour that the SVM now accepts, the best first."""
        tables = self._tables
        while True:
            self._stories.refresh()
            scores = self._compare(EventGroup.of(story), hints, [story.id, *apart_from])
            accepted = (id for id, score in scores.items() if score >= JOIN)
            if not (
                other := next((id for id in accepted if not all(map(tables.is_held, (story.id, id)))), None)
            ):
                return story
            story, hints = self._stories.unite(story, tables.stories[other]), scores

    def _communities(self, story: Story) -> list[list[str]]:
        """Cut a sample of a story's events into communities, and add each other event to the most alike."""
        sample = self._tables.events.many(node.event for node in spread(story.nodes, SPLIT_SAMPLE))
        parts = [[sample[row].id for row in rows] for rows in communities_of([it.gist for it in sample])]
        if len(story.nodes) > len(sample):
            sampled = {event.id for event in sample}
            rest = self._tables.events.many(it.event for it in story.nodes if it.event not in sampled)
            gists = [self._part(story, part).gist for part in parts]
            for event, row in zip(rest, nearest_parts(gists, [it.gist for it in rest]), strict=True):
                parts[row].append(event.id)
        return parts

    def _split(self, story: Story, parts: list[list[str]]) -> None:
        """Make a story of each part that the SVM does not rejoin with the others."""
        if self._tables.is_held(story.id):
            return
        self._stories.refresh()
        groups = rejoined(
            [self._part(story, part) for part in parts],
            size=lambda group: len(group.nodes),
            score=lambda group, siblings: self._rejoining_scores(group, siblings, story),
            join=lambda one, other: self._part(story, [it.event for it in (*one.nodes, *other.nodes)]),
            threshold=STAY,
        )
        if len(groups) > 1:
            found = self._stories.divide(story, [{node.event for node in it.nodes} for it in groups])
            for part in found:
                if part is not story and self._tables.stories.get(part.id):
                    self._unite_neighbours(part, (), [it.id for it in found])

    def _part(self, story: Story, events: Iterable[str]) -> EventGroup:
        wanted = set(events)
        nodes = [node for node in story.nodes if node.event in wanted]
        return EventGroup(nodes, self._stories.gists_of([nodes])[0])

    def _compare(self, group: EventGroup, hints: Iterable[str], excluded: Sequence[str] = ()) -> Scores:
        self._stories.refresh()
        stories, holders = candidates_for(
            group.gist, hints, excluded, self._stories, self._models.story_whitening
        )
        scores = self._score(group, list(map(EventGroup.of, stories)), holders, is_split=False)
        return dict(sorted(zip([it.id for it in stories], scores, strict=True), key=lambda it: -it[1]))

    def _rejoining_scores(self, part: EventGroup, siblings: list[EventGroup], story: Story) -> list[float]:
        """The story's neighbours are scored too, but only so that the siblings have rivals."""
        neighbours, holders = candidates_for(
            part.gist, (), [story.id], self._stories, self._models.story_whitening
        )
        candidates = [*siblings, *map(EventGroup.of, neighbours)]
        return self._score(part, candidates, holders, is_split=True)[: len(siblings)]

    def _score(
        self, group: EventGroup, candidates: list[EventGroup], holders: dict[int, int], is_split: bool
    ) -> list[float]:
        if not candidates:
            return []
        features = features_of(group, candidates, holders, self._tables, self._models, is_split)
        # Rounded as they are stored, so that what is shown is what decided.
        return list(np.round(self._models.same_story(features, group, candidates), 3).tolist())

    def _hints(self, event: Event) -> list[str]:
        """The stories of the events that a late article of this one was compared with."""
        tables = self._tables
        links = list(tables.links[event.sampled_originals[-1].id])
        found = (
            it or tables.events.get(tables.resolve(id))
            for id, it in zip(links, tables.events.find(links), strict=True)
        )
        return [other.story for other in found if other and other.story]
