"""An episode made ready for the story linker, so that each round of training repeats only its work."""

from collections import defaultdict
from dataclasses import dataclass
from math import sqrt

import numpy as np
from msgspec import structs

from storyforest.domain.gist import Gist, vectors_of
from storyforest.domain.records import Event, Reason
from storyforest.engine.steps import Clusterer
from storyforest.forest.linker import StoryLinker
from storyforest.forest.stories import Stories
from storyforest.linking.events import Regrouping
from storyforest.linking.models import Models
from storyforest.store.tables import Tables
from storyforest.training.labelled import Labelled
from storyforest.training.replay import scratch_tables
from storyforest.training.variants import Episode
from storyforest_models.svm import Matrix


@dataclass(frozen=True)
class Step:
    """What the linker of events did in one step."""

    changed: list[Event]
    successors: dict[str, str | None]  # Of each event that is gone.
    doubled: set[str]
    links: dict[str, dict[str, float]]  # Of the changed events' latest articles.


@dataclass(frozen=True)
class StoryReplay:
    """Events do not depend on their stories, so they are linked once, and each round replays them."""

    gold: dict[str, Labelled]
    steps: list[Step]
    events: dict[str, str]  # Each article's, at the end.

    @classmethod
    def of(cls, episode: Episode, models: Models) -> "StoryReplay":
        steps: list[Step] = []

        class Recorder(Clusterer):
            def _file(self) -> None:
                regrouping, tables = self.events.finish(), self.tables
                latest = [event.sampled_originals[-1].id for event in regrouping.changed]
                links = {id: {tables.resolve(to): it for to, it in tables.links[id].items()} for id in latest}
                successors = {event.id: heir.id if heir else None for event, heir in regrouping.retired}
                steps.append(
                    Step(
                        list(map(structs.replace, regrouping.changed)), successors, regrouping.doubled, links
                    )
                )
                for event in regrouping.changed:
                    event.story = "unfiled"  # Only the end of an event with a story is reported.

        with scratch_tables() as tables:
            Recorder(tables, models).place([(row.received, analysis) for row, analysis in episode])
            events = {row.received.id: tables.memberships[row.received.id].event for row, _ in episode}
        return cls({row.received.id: row for row, _ in episode}, steps, events)

    def residuals(self) -> Matrix:
        """How each event's vector differs from the mean of its true story, where that has several."""
        latest = {event.id: event for step in self.steps for event in step.changed}
        stories: defaultdict[str, list[Gist]] = defaultdict(list)
        for event in (latest[id] for id in sorted(set(self.events.values()))):
            stories[self.gold[event.sample[0].id].group].append(event.gist)
        vectors = [vectors_of(gists).astype(np.float32) for gists in stories.values()]
        return np.concatenate([(it - it.mean(0)) * sqrt(len(it) / max(len(it) - 1, 1)) for it in vectors])

    def run(self, tables: Tables, models: Models) -> None:
        """File the events in empty tables, as the engine would."""
        linker = StoryLinker(Stories(tables, models.parent), models)
        for step in self.steps:
            changed = []
            for recorded in step.changed:
                story = old.story if (old := tables.events.get(recorded.id)) else ""
                changed.append(event := structs.replace(recorded, story=story, reason=Reason()))
                tables.events.put(event.id, event)
            retired = [
                (tables.events[id], tables.events.get(heir or "")) for id, heir in step.successors.items()
            ]
            for id in step.successors:
                tables.events.put(id, None)
            for id, links in step.links.items():
                tables.links.put(id, links)
            linker.follow(Regrouping(changed, retired, step.doubled))
