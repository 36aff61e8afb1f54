"""Where an article would go: it is placed in a ledger that is never committed."""

from dataclasses import dataclass
from typing import Literal

from storyforest.engine.engine import check_forest
from storyforest.engine.steps import Arrival, Placer
from storyforest.errors import BadArticle
from storyforest.events.window import Window
from storyforest.messages import Analysed
from storyforest.models import Models
from storyforest.store.base import Store
from storyforest.store.ledger import Ledger
from storyforest.store.records import age


@dataclass(frozen=True)
class Preview:
    """Every id is of something that is stored."""

    action: Literal["merge", "extend", "insert", "start"]
    story: str | None  # None if it would start one.
    event: str | None  # The one that it would merge into.
    parent: str | None
    duplicate_of: str | None
    links: dict[str, float]  # The articles that it was compared with, and their scores.
    story_scores: dict[str, float]
    keywords: dict[str, str]  # From term to label.


class Previewer:
    """For one thread at a time. It keeps its window between calls, and reads only what has changed."""

    def __init__(self, store: Store, models: Models) -> None:
        self._store = store
        self._models = models
        self._window = Window(Ledger(store))

    def match(self, message: Analysed) -> Preview:
        if message.body.analysis is None:
            raise BadArticle("a withdrawal has no text to match")
        while True:
            head = self._store.head()
            try:
                return self._match((message.body, message.body.analysis))
            except KeyError:
                self._window = Window(Ledger(self._store))
                if self._store.head() == head:  # Otherwise a commit fell between two reads.
                    raise

    def _match(self, arrival: Arrival) -> Preview:
        ledger = Ledger(self._store)
        check_forest(ledger, self._models)
        events, stories = ledger.state.events, ledger.state.stories
        self._window.catch_up(ledger)
        entry = Placer(ledger, self._models, self._window).rehearse(arrival)
        placement = ledger.placements[entry.member.id]
        event = ledger.events[placement.event]
        merges, is_new_story = age(event.id) <= events, age(event.story) > stories
        parent = event.parent if event.parent and age(event.parent) <= events else None
        return Preview(
            action="merge" if merges else "start" if is_new_story else "extend" if parent else "insert",
            story=None if is_new_story else event.story,
            event=event.id if merges else None,
            parent=parent,
            duplicate_of=entry.member.duplicate_of or None,
            links=placement.links,
            story_scores={}
            if merges
            else {id: s for id, s in event.reason.stories.items() if age(id) <= stories},
            keywords=entry.keywords,
        )
