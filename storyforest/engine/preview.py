"""Where an article would go: it is placed in tables that are never committed."""

import json
from dataclasses import dataclass
from typing import Literal

from storyforest.domain.errors import BadArticle, MissingRecord
from storyforest.domain.messages import Analysed
from storyforest.domain.records import age
from storyforest.engine.models import check_forest
from storyforest.engine.steps import AnalysedArticle, Clusterer
from storyforest.linking.events import Events
from storyforest.linking.models import Models
from storyforest.linking.window import Window
from storyforest.store.contract import Store
from storyforest.store.tables import Tables

MAX_CATCH_UP = 10_000  # Changes. Past it, reading the index afresh is quicker.


@dataclass(frozen=True)
class Preview:
    """What placing an article would do. It names only events and stories that are already stored."""

    action: Literal["merge", "extend", "insert", "start"]
    story: str | None  # None if it would start one.
    event: str | None  # The one that it would merge into.
    parent: str | None
    duplicate_of: str | None
    links: dict[str, float]  # The events that it was compared with, and their scores.
    story_scores: dict[str, float]
    keywords: dict[str, str]  # From term to label.


class Previewer:
    """Says where articles would go.

    For one thread at a time. It keeps its window and index between calls, and reads what has changed.
    """

    def __init__(self, store: Store, models: Models) -> None:
        self._store = store
        self._models = models
        self._start_afresh()

    def match(self, message: Analysed) -> Preview:
        if message.body.analysis is None:
            raise BadArticle("a withdrawal has no text to match")
        while True:
            head = self._store.head()
            if head.epoch != self._epoch:  # The forest may have been dropped, and made anew.
                self._start_afresh()
            try:
                return self._match((message.body, message.body.analysis), head.seq)
            except MissingRecord:
                self._start_afresh()
                if self._store.head() == head:  # Otherwise a commit fell between two reads.
                    raise

    def _start_afresh(self) -> None:
        head = self._store.head()
        self._seq, self._epoch = head.seq, head.epoch
        self._window = Window(Tables(self._store))
        self._events = Events(Tables(self._store), within_language=self._models.is_fast)

    def _catch_up(self, tables: Tables, seq: int) -> None:
        log = self._store.log(self._seq, seq - self._seq) if 0 < seq - self._seq <= MAX_CATCH_UP else []
        ends = [self._seq + 1, seq] if seq != self._seq else []
        is_reanalysed = tables.state.reanalysed_at >= self._seq  # The log does not name the events then.
        if is_reanalysed or [change.seq for change in (*log[:1], *log[-1:])] != ends:
            self._start_afresh()
            log = []
        self._seq = seq
        self._window.catch_up(tables)
        changed = {json.loads(change.body).get("event") for change in log}
        self._events.catch_up(tables, sorted(filter(None, changed)))

    def _match(self, analysed: AnalysedArticle, seq: int) -> Preview:
        tables = Tables(self._store)
        check_forest(tables, self._models)
        events, stories = tables.state.events, tables.state.stories
        self._catch_up(tables, seq)
        indexed, links, event = Clusterer(tables, self._models, self._window, self._events).preview(analysed)
        merges, is_new_story = age(event.id) <= events, age(event.story) > stories
        parent = event.parent if event.parent and age(event.parent) <= events else None
        return Preview(
            action="merge" if merges else "start" if is_new_story else "extend" if parent else "insert",
            story=None if is_new_story else event.story,
            event=event.id if merges else None,
            parent=parent,
            duplicate_of=indexed.member.duplicate_of or None,
            links=links,
            story_scores={}
            if merges
            else {id: s for id, s in event.reason.stories.items() if age(id) <= stories},
            keywords=indexed.keywords,
        )
