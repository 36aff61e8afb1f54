"""Alerts on stories: when one breaks, spreads or develops.

Only an article that has just arrived can cause a call, so a merge, a split or a replay causes none. The
change log is read for two things: to pass marks on through merges and splits, and to find the articles that
may have come to match since they arrived.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING

from msgspec import json
from msgspec.structs import replace

from storyforest.domain.errors import MissingRecord
from storyforest.domain.messages import LogEntry
from storyforest.shells.alerts.marks import CALLED, KNOWN, PARTED, Marks
from storyforest.shells.alerts.positions import StoryPosition
from storyforest.shells.alerts.queue import Queue
from storyforest.shells.alerts.settings import Rules, Watch
from storyforest.store.contract import PAGE, Store
from storyforest.store.forest_notes import prefix_of
from storyforest.store.tables import Tables

if TYPE_CHECKING:
    from storyforest.shells.alerts.growth import Growth

_ARTICLES_A_TURN = 2000


class StoryAlerts:
    """It judges a forest's new articles, and queues calls. A `Watcher` runs it."""

    def __init__(self, store: Store, watch: Watch, rules: Rules) -> None:
        self._store, self._watch, self._rules = store, watch, rules
        self.marks = Marks(store, prefix_of(store, "alert", watch.id))
        self._key = StoryPosition.key(store, watch.id)

    def begin(self) -> None:
        StoryPosition.begin(self._store, self._watch.id)

    def is_behind(self) -> bool:
        stored = self._store.note(self._key)
        position = stored and json.decode(stored, type=StoryPosition)
        now = self._store.head().seq, Tables(self._store).state.articles
        if not position or position.seq > now[0] or position.dealt_with > now[1]:  # It is a new forest.
            StoryPosition.begin(self._store, self._watch.id, instead_of=stored)
            return False
        return (position.seq, position.dealt_with) != now

    def catch_up(self, queue: Queue, take_lease: Callable[[], bool]) -> None:
        """Some articles at a time, so that a long backlog does not keep the calls waiting."""
        from storyforest.shells.alerts.growth import Arrivals  # It imports Tantivy.

        store = self._store
        if not (self.is_behind() and (stored := store.note(self._key))):
            return
        position = json.decode(stored, type=StoryPosition)
        last = min(Tables(store).state.articles, position.dealt_with + _ARTICLES_A_TURN)
        seq, revised = self._follow_log(position.seq)
        try:
            grown = Arrivals(store, self._watch.filters, self._rules, position, last).growths(revised)
        except MissingRecord:
            return  # A commit has come between two reads. The next turn reads again.
        # The stories that were read may come from merges and splits that have been logged meanwhile.
        self._follow_log(seq)
        with store.writing():
            if not take_lease():
                return
            for growth in grown:
                self._announce(growth, queue)
            moved_on = replace(position, seq=seq, dealt_with=last)
            store.put_note(self._key, json.encode(moved_on), only_if=[stored])

    def _announce(self, growth: "Growth", queue: Queue) -> None:
        """Queue the calls for one story. One that breaks gets that call alone, and it tells of the rest."""
        marks = self.marks
        mark = marks.of(growth.story)
        is_known = mark in (KNOWN, CALLED) or growth.is_from_before or (mark == PARTED and growth.had_match)
        breaks = [] if is_known else growth.breaks
        if not (is_known or breaks):
            return
        marks.renew(growth.story)  # A story may run for years.
        developments = [alert for alert in growth.developments if not marks.of(alert.subject)]
        spreads = [alert for alert in growth.spreads if not marks.of(alert.subject)]
        wanted = (
            it for it in (breaks, developments, spreads[-1:]) if it and it[0].occasion in self._rules.on
        )
        calls = next(wanted, [])
        for alert in calls:
            queue.add(alert.subject, alert)
        # The story's own mark comes last, so that after a crash the same calls are queued again.
        told = [*spreads, *developments]
        for subject in (*(it.subject for it in told), *(it.event for it in breaks), growth.story):
            marks.put(subject, CALLED if any(subject == it.subject for it in calls) else KNOWN)

    def _follow_log(self, seq: int) -> tuple[int, set[str]]:
        """Read to the log's end. Returns where that is, and the articles that have changed in place."""
        revised: set[str] = set()
        while logged := self._store.log(seq, PAGE):
            for change in logged:
                entry = LogEntry.model_validate_json(change.body)
                self._pass_marks_on(entry)
                if entry.type == "articles_updated":
                    revised.update(entry.articles)
                if entry.shift and self._watch.filters.fact:
                    revised.update(entry.shift.revised)
            seq = logged[-1].seq
            if len(logged) < PAGE:
                break
        return seq, revised

    def _pass_marks_on(self, entry: LogEntry) -> None:
        if entry.replaced_by:
            self.marks.pass_on(entry.event or entry.story, entry.replaced_by, KNOWN)
        if entry.split_from and entry.event:
            self.marks.pass_on(entry.split_from, entry.event, KNOWN)
        for source in filter(None, (entry.event_from, *entry.articles_from)):
            self.marks.pass_on(source, entry.story, PARTED)
