"""Saved searches, each of which calls its webhook once for each new event that matches.

All that is remembered is in the store's notes, so any replica can take over, and a restart loses nothing.
"""

import hashlib
import json
import logging
import time
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from threading import Event, Thread
from urllib.parse import quote
from uuid import uuid4

import httpx
from prometheus_client import CollectorRegistry, Counter, Gauge
from pydantic import Field, HttpUrl, ValidationError, field_validator

from storyforest.domain.article import ForestName, explain
from storyforest.domain.errors import NotFound, StoryForestError
from storyforest.domain.messages import Update
from storyforest.domain.records import DAY, age
from storyforest.shells.web.webhook_calls import Answer, post, signing_keys
from storyforest.shells.web.webhook_queue import Call, Queue, is_overdue
from storyforest.store.contract import ChangesExpired, Store
from storyforest.store.indexes import path_of
from storyforest.store.tables import Tables
from storyforest.views.changes import Following, read_changes
from storyforest.views.filters import Filters
from storyforest.views.reader import Reader
from storyforest.views.search.groups import finder_for

POLL_SECONDS = 0.5
_MAX_STORE_PAUSE_SECONDS = 30
_TIMEOUT_SECONDS = 10
_LEASE_SECONDS = 30
_REMEMBERED_SECONDS = 365 * DAY
_ARTICLES = 5
_CHANGES_A_TURN = 2000
# What is remembered of an event: that it has a call of its own, or that one that has merged into it has.
_CALLED, _INHERITED = b"sent", b"merged"

log = logging.getLogger("storyforest")


class SavedSearch(Filters):
    name: str = Field(max_length=200)
    forest: ForestName | None = None
    url: HttpUrl = Field(repr=False)
    secret: str = Field(min_length=16, repr=False)

    @field_validator("secret")
    @classmethod
    def _check(cls, secret: str) -> str:
        signing_keys(secret)
        return secret


def read_searches(path: Path) -> list[SavedSearch]:
    try:
        tables = tomllib.loads(path.read_text("utf-8-sig")).get("search")
        if not isinstance(tables, list):
            raise ValueError("it has no [[search]]")
        searches = [SavedSearch.model_validate(table) for table in tables]
        if len({(search.forest, search.name) for search in searches}) < len(searches):
            raise ValueError("two searches have one name")
    except (OSError, ValueError) as error:
        cause = explain(error) if isinstance(error, ValidationError) else error
        raise StoryForestError(f"The saved searches in {path} cannot be read: {cause}.") from None
    return searches


@contextmanager
def watching(searches: Sequence[SavedSearch], store: Store, registry: CollectorRegistry) -> Iterator[None]:
    """Run the saved searches, each in its own thread, so that one dead receiver holds up no other."""
    metrics, stopping = _Metrics(registry), Event()
    watchers = [_Watcher(each, store.of(each.forest or store.forest), metrics, stopping) for each in searches]
    for watcher in watchers:
        watcher.start()
    try:
        yield
    finally:
        stopping.set()
        for watcher in watchers:
            watcher.join(_TIMEOUT_SECONDS)


class _Metrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        prefix = "storyforest_webhook_"
        self.calls = Counter(prefix + "calls", "Calls of webhooks.", ("search", "result"), registry=registry)
        self.waiting = Gauge(prefix + "waiting_calls", "Calls yet to make.", ("search",), registry=registry)
        self.disabled = Gauge(prefix + "disabled", "1 after a 410.", ("search",), registry=registry)


class _Watcher(Thread):
    """It follows the change log to queue calls, and makes those that are due."""

    def __init__(self, search: SavedSearch, store: Store, metrics: _Metrics, stopping: Event) -> None:
        super().__init__(name=search.name, daemon=True)
        self._search, self._store, self._metrics, self._stopping = search, store, metrics, stopping
        self._key = f"webhook/{quote(store.forest, safe='')}/{quote(search.name, safe='')}/"
        self._address = hashlib.sha256(str(search.url).encode()).hexdigest()  # An address may hold a secret.
        self._holder = uuid4().hex.encode()
        metrics.calls.labels(self.name, "given_up")  # Or `increase` would miss the first.
        self._start_here()

    def run(self) -> None:
        pause = POLL_SECONDS
        with httpx.Client(timeout=_TIMEOUT_SECONDS) as self._client:
            while not self._stopping.wait(pause):
                try:
                    self._take_turn()
                    pause = POLL_SECONDS
                except Exception as error:
                    pause = min(2 * pause, _MAX_STORE_PAUSE_SECONDS)
                    log.warning("The search %r tries again in %d s: %s", self.name, pause, error)

    def _start_here(self) -> None:
        """Unless it has a position: the last change that it has dealt with, and the last event before it."""
        seq = self._store.head().seq
        position = f"{seq} {Tables(self._store).state.events}".encode()
        self._store.put_note(self._key + "position", position, only_if=[None])

    def _take_turn(self) -> None:
        queue = Queue(self._store, self.name)
        is_disabled = queue.receiver.gone == self._address
        self._metrics.waiting.labels(self.name).set(queue.receiver.waiting)
        self._metrics.disabled.labels(self.name).set(is_disabled)
        has_work = queue.is_due or queue.receiver.gone or self._unread_position()
        if is_disabled or not has_work or not self._take_lease():
            return
        try:
            queue = Queue(self._store, self.name)  # The lease's last holder may have changed it.
            if queue.receiver.gone == self._address:
                return
            if queue.receiver.gone:  # The search has a new address.
                queue.receiver.gone = ""
                queue.save()
            self._catch_up(queue)
            if queue.is_due:
                self._call_due(queue)
        finally:
            self._store.put_note(self._key + "lease", None, only_if=[self._holder])

    def _take_lease(self) -> bool:
        return not self._stopping.is_set() and self._store.put_note(
            self._key + "lease", self._holder, _LEASE_SECONDS, only_if=[None, self._holder]
        )

    def _unread_position(self) -> bytes | None:
        """Its position, if the log has moved from there."""
        if not (position := self._store.note(self._key + "position")):
            self._start_here()  # The store has been emptied.
        return position if position and int(position.split()[0]) != self._store.head().seq else None

    def _catch_up(self, queue: Queue) -> None:
        """One page of the log, so that a long backlog does not keep the calls waiting."""
        store = self._store
        if not (position := self._unread_position()):
            return
        seq, old_events = map(int, position.split())
        try:
            page = read_changes(store, Following(), seq, _CHANGES_A_TURN)
        except ChangesExpired as error:
            log.error("The search %r has missed events. %s", self.name, error)
            page = read_changes(store, Following(), store.first_seq() - 1, _CHANGES_A_TURN)
        for id in self._matching(page.items, old_events):
            if not store.note(self._key + id):
                if not self._take_lease():
                    return
                queue.add(id)
                self._remember(id, _CALLED)
        store.put_note(self._key + "position", f"{page.next_cursor} {old_events}".encode(), None, [position])

    def _matching(self, updates: list[Update], old_events: int) -> list[str]:
        for update in updates:
            if update.event and update.replaced_by and self._store.note(self._key + update.event):
                self._remember(update.replaced_by, _INHERITED)
        ids = {update.event: None for update in updates if update.event and age(update.event) > old_events}
        paths = [path_of(event.story, event.id) for event in Tables(self._store).events.find([*ids]) if event]
        cards = finder_for(self._store, "event", self._search).among(paths) if paths else []
        return [card.id for card in cards]

    def _remember(self, id: str, how: bytes) -> None:
        self._store.put_note(self._key + id, how, _REMEMBERED_SECONDS, only_if=[None, _INHERITED])

    def _call_due(self, queue: Queue) -> None:
        due = [call for call in queue.waiting() if call.due_at <= time.time()]
        if due and queue.receiver.failures:
            # The fault may be that of the call that failed last, so the least tried goes first.
            due.insert(0, due.pop(min(range(len(due)), key=lambda row: due[row].tries)))
        for call in due:
            if not self._take_lease():
                return
            if not (answer := self._call(call)):
                queue.remove(call)
                continue
            result = "delivered" if answer.kind == "delivered" else "failed"
            self._metrics.calls.labels(self.name, result).inc()
            if answer.kind == "gone":
                log.error("The search %r got 410, and is disabled until its url changes.", self.name)
                queue.receiver.gone = self._address
                break
            queue.record(call, answer)
            if answer.kind != "delivered":
                log.warning("The webhook of the search %r %s, for %s.", self.name, answer.reason, call.event)
                # In an outage few calls get a try, and the others must not pile up without end.
                self._give_up_overdue(queue, queue.waiting() if answer.kind == "away" else [call])
            if answer.kind == "away" or answer.retry_after > 0:
                break
        queue.recount()

    def _give_up_overdue(self, queue: Queue, calls: list[Call]) -> None:
        for call in filter(is_overdue, calls):
            queue.give_up(call)
            self._metrics.calls.labels(self.name, "given_up").inc()
            log.error("The search %r has given up %s: its webhook %s.", self.name, call.event, call.reason)

    def _call(self, call: Call) -> Answer | None:
        """None if the event has been removed, or has merged into one that has a call of its own."""
        reader, search = Reader(self._store), self._search
        try:
            event = reader.event(call.event)
            articles = reader.articles(event.articles[:_ARTICLES])
        except NotFound:
            return None
        if event.id != call.event and self._store.note(self._key + event.id) == _CALLED:
            return None
        fields = {
            "type": "event.matched",
            "search": search.name,
            "forest": self._store.forest,
            "event": event.model_dump(mode="json"),
            "articles": [each.model_dump(mode="json") for each in articles],
        }
        id = "msg_" + hashlib.sha256((self._key + call.event).encode()).hexdigest()[:32]
        answer = post(
            self._client, str(search.url), signing_keys(search.secret), id, json.dumps(fields).encode()
        )
        if answer.kind == "delivered" and event.id != call.event:
            self._remember(event.id, _CALLED)
        return answer
