"""The webhook that is called once for each new event that matches a search, or comes to match it."""

import logging
from collections.abc import Callable

from storyforest.domain.messages import Update
from storyforest.domain.records import age
from storyforest.shells.alerts.marks import CALLED, KNOWN, Marks
from storyforest.shells.alerts.queue import Queue
from storyforest.shells.alerts.settings import Watch
from storyforest.store.contract import ChangesExpired, Store
from storyforest.store.forest_notes import prefix_of
from storyforest.store.indexes import path_of
from storyforest.store.tables import Tables
from storyforest.views.changes import Following, read_changes
from storyforest.views.search.groups import finder_for

_CHANGES_A_TURN = 2000

log = logging.getLogger("storyforest")


class EventAlerts:
    """It follows the change log, and queues calls. A `Watcher` runs it."""

    def __init__(self, store: Store, watch: Watch) -> None:
        self._store, self._watch = store, watch
        self.marks = Marks(store, prefix_of(store, "webhook", watch.id))
        self._key = self.marks.prefix + "position"

    def begin(self) -> None:
        """Unless it has a position: the last change that it has dealt with, and the last event before it."""
        seq = self._store.head().seq
        position = f"{seq} {Tables(self._store).state.events}".encode()
        self._store.put_note(self._key, position, only_if=[None])

    def is_behind(self) -> bool:
        return bool(self._unread_position())

    def catch_up(self, queue: Queue, take_lease: Callable[[], bool]) -> None:
        """One page of the log, so that a long backlog does not keep the calls waiting."""
        store = self._store
        if not (position := self._unread_position()):
            return
        seq, old_events = map(int, position.split())
        try:
            page = read_changes(store, Following(), seq, _CHANGES_A_TURN)
        except ChangesExpired as error:
            log.error("The search %r has missed events. %s", self._watch.name, error)
            page = read_changes(store, Following(), store.first_seq() - 1, _CHANGES_A_TURN)
        for id in self._matching(page.items, old_events):
            if not self.marks.of(id):
                if not take_lease():
                    return
                queue.add(id)
                self.marks.put(id, CALLED)
        store.put_note(self._key, f"{page.next_cursor} {old_events}".encode(), None, [position])

    def _unread_position(self) -> bytes | None:
        """Its position, if the log has moved from there."""
        if not (position := self._store.note(self._key)):
            self.begin()  # The store has been emptied.
        return position if position and int(position.split()[0]) != self._store.head().seq else None

    def _matching(self, updates: list[Update], old_events: int) -> list[str]:
        for update in updates:
            if update.event and update.replaced_by:
                self.marks.pass_on(update.event, update.replaced_by, KNOWN)
        ids = {update.event: None for update in updates if update.event and age(update.event) > old_events}
        paths = [path_of(event.story, event.id) for event in Tables(self._store).events.find([*ids]) if event]
        cards = finder_for(self._store, "event", self._watch.filters).among(paths) if paths else []
        return [card.id for card in cards]
