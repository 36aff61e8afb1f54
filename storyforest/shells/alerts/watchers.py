"""Running the searches that have a destination: a thread for each, and one that follows what is saved."""

import hashlib
import logging
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager, suppress
from functools import partial
from threading import Event, Thread
from uuid import uuid4

from prometheus_client import CollectorRegistry, Counter, Gauge

from storyforest.domain.errors import StoreError
from storyforest.shells.alerts.calls import TIMEOUT_SECONDS, Answer, Caller
from storyforest.shells.alerts.chat import message_of
from storyforest.shells.alerts.events import EventAlerts
from storyforest.shells.alerts.marks import CALLED
from storyforest.shells.alerts.notices import notice_of
from storyforest.shells.alerts.queue import Call, Queue, is_overdue
from storyforest.shells.alerts.saved_searches import SavedSearch, SavedSearches, saved_in_every_forest
from storyforest.shells.alerts.settings import AlertSettings, Watch
from storyforest.shells.alerts.stories import StoryAlerts
from storyforest.store.contract import Store
from storyforest.store.forest_notes import prefix_of
from storyforest.store.tables import Tables
from storyforest.views.reader import Reader

POLL_SECONDS = 0.5
LEASE_SECONDS = 30
_MAX_STORE_PAUSE_SECONDS = 30

log = logging.getLogger("storyforest")


@contextmanager
def watching(settings: AlertSettings, store: Store, registry: CollectorRegistry) -> Iterator[None]:
    """Run the searches, each in its own thread, so that one dead receiver holds up no other."""
    with closing(Caller()) as caller:
        watcher_of = partial(
            Watcher, caller=caller, metrics=Metrics(registry), public_url=settings.public_url
        )
        fixed = [watcher_of(watch, store.of(watch.forest or store.forest)) for watch in settings.searches]
        for watcher in fixed:
            watcher.alerts.begin()
        saved = _SavedWatchers(settings, store, watcher_of)
        for thread in (*fixed, saved) if settings.destinations else fixed:
            thread.start()
        try:
            yield
        finally:
            _stop([saved])
            _stop([*fixed, *saved.watchers])


class Metrics:
    def __init__(self, registry: CollectorRegistry) -> None:
        prefix = "storyforest_webhook_"
        self.calls = Counter(prefix + "calls", "Calls of webhooks.", ("search", "result"), registry=registry)
        self.waiting = Gauge(prefix + "waiting_calls", "Calls yet to make.", ("search",), registry=registry)
        self.disabled = Gauge(prefix + "disabled", "1 after a 410.", ("search",), registry=registry)

    def forget(self, search: str) -> None:
        for metric in (self.calls, self.waiting, self.disabled):
            metric.remove_by_labels({"search": search})


class _Poller(Thread, ABC):
    """It takes turns until it is stopped, with longer pauses while they fail."""

    def __init__(self, name: str) -> None:
        super().__init__(name=name, daemon=True)
        self.stopping = Event()

    def run(self) -> None:
        pause = POLL_SECONDS
        while not self.stopping.wait(pause):
            try:
                self.take_turn()
                pause = POLL_SECONDS
            except Exception as error:
                pause = min(2 * pause, _MAX_STORE_PAUSE_SECONDS)
                log.warning("%s will be tried again in %d s: %s", self.name, pause, error)

    @abstractmethod
    def take_turn(self) -> None: ...


def _stop(pollers: list[_Poller]) -> None:
    deadline = time.monotonic() + TIMEOUT_SECONDS
    for poller in pollers:
        poller.stopping.set()
    for poller in filter(Thread.is_alive, pollers):
        poller.join(max(deadline - time.monotonic(), 0))


class _SavedWatchers(_Poller):
    """It starts a watcher for each saved search whose destination this server offers in its forest."""

    def __init__(self, settings: AlertSettings, store: Store, watcher_of: Callable[..., "Watcher"]) -> None:
        super().__init__("The saved searches")
        self._settings, self._store, self._watcher_of = settings, store, watcher_of
        self._by_note: dict[tuple[str, bytes], Watcher | None] = {}

    @property
    def watchers(self) -> list["Watcher"]:
        return [watcher for watcher in list(self._by_note.values()) if watcher]

    def take_turn(self) -> None:
        saved = saved_in_every_forest(self._store)
        for key in self._by_note.keys() - saved:
            if watcher := self._by_note.pop(key):
                watcher.stopping.set()
        for forest, note in saved - self._by_note.keys():
            self._by_note[forest, note] = None  # One that cannot be read is tried, and logged, only once.
            search = SavedSearch.model_validate_json(note)
            offered = self._settings.offered_in(forest, self._store.forest)
            if destination := offered.get(search.destination or ""):
                watcher = self._watcher_of(search.watch(forest, destination), self._store.of(forest))
                self._by_note[forest, note] = watcher
                watcher.start()


class Watcher(_Poller):
    """It queues one search's calls, and makes those that are due. Of several servers, a lease picks one."""

    def __init__(self, watch: Watch, store: Store, caller: Caller, metrics: Metrics, public_url: str) -> None:
        super().__init__(f"The search {watch.name!r}")
        self._watch, self._store, self._caller, self._metrics = watch, store, caller, metrics
        self._public_url = public_url
        self.alerts = StoryAlerts(store, watch, watch.rules) if watch.rules else EventAlerts(store, watch)
        self._lease, self._holder = prefix_of(store, "webhook", watch.id) + "lease", uuid4().hex.encode()
        # An address may hold a secret.
        self._address = hashlib.sha256(str(watch.destination.url).encode()).hexdigest()
        # The answers that the store has yet to take, by `Call.identity`, so that its outage loses no call.
        # None is for a call that has not left, although the store may have noted that it has.
        self._unnoted: dict[str, Answer | None] = {}
        metrics.calls.labels(watch.id, "given_up")  # Or `increase` would miss the first.

    def run(self) -> None:
        super().run()
        with suppress(StoreError):
            if self._is_removed():  # Its last turn may have left notes.
                self._metrics.forget(self._watch.id)
                SavedSearches(self._store).forget(self._watch.id)

    def take_turn(self) -> None:
        id = self._watch.id
        queue = Queue(self._store, id)
        is_disabled = queue.receiver.gone == self._address
        self._metrics.waiting.labels(id).set(queue.receiver.waiting)
        self._metrics.disabled.labels(id).set(is_disabled)
        has_work = queue.is_due or queue.receiver.gone or self.alerts.is_behind()
        if is_disabled or not has_work or not self._take_lease():
            return
        try:
            queue = Queue(self._store, id)  # The lease's last holder may have changed it.
            if queue.receiver.gone == self._address:
                return
            if queue.receiver.gone:  # The search has a new address.
                queue.receiver.gone = ""
                queue.save()
            self.alerts.catch_up(queue, self._take_lease)
            if queue.is_due:
                self._call_due(queue)
        finally:
            self._store.put_note(self._lease, None, only_if=[self._holder])

    def _is_removed(self) -> bool:
        return self._watch.is_saved and not SavedSearches(self._store).has(self._watch.name, self._watch.id)

    def _take_lease(self) -> bool:
        return not (self.stopping.is_set() or self._is_removed()) and self._store.put_note(
            self._lease, self._holder, LEASE_SECONDS, only_if=[None, self._holder]
        )

    def _call_due(self, queue: Queue) -> None:
        due = [call for call in queue.waiting() if call.due_at <= time.time()]
        if due and queue.receiver.failures:
            # The fault may be that of the call that failed last, so the least tried goes first.
            due.insert(0, due.pop(min(range(len(due)), key=lambda row: due[row].tries)))
        for call in due:
            if not self._take_lease():
                return
            if call.is_sent and call.identity not in self._unnoted:
                call.reason = "was called, and the server stopped before it had the answer"
                self._give_up(queue, [call])
            elif answer := self._unnoted.get(call.identity) or self._call(queue, call):
                self._note(queue, call, answer)
                if answer.kind in ("away", "gone") or answer.retry_after > 0:
                    break
            else:
                queue.remove(call)
        queue.recount()

    def _note(self, queue: Queue, call: Call, answer: Answer) -> None:
        if answer.kind == "gone":
            log.error("%s got 410, and is disabled until its url changes.", self.name)
            queue.receiver.gone = self._address
            queue.note_sent(call, False)
        else:
            queue.record(call, answer)
        del self._unnoted[call.identity]
        result = "delivered" if answer.kind == "delivered" else "failed"
        self._metrics.calls.labels(self._watch.id, result).inc()
        if answer.kind in ("away", "refused"):
            log.warning("%s failed for %s: its webhook %s.", self.name, call.subject, answer.reason)
            # In an outage few calls get a try, and the others must not pile up without end.
            failed = queue.waiting() if answer.kind == "away" else [call]
            self._give_up(queue, list(filter(is_overdue, failed)))

    def _give_up(self, queue: Queue, calls: list[Call]) -> None:
        for call in calls:
            queue.give_up(call)
            self._metrics.calls.labels(self._watch.id, "given_up").inc()
            log.error("%s has given up %s: its webhook %s.", self.name, call.subject, call.reason)

    def _call(self, queue: Queue, call: Call) -> Answer | None:
        """None if its articles have been removed, or have gone to something that has a call of its own."""
        marks, destination = self.alerts.marks, self._watch.destination
        notice = notice_of(Reader(self._store), self._watch, call, self._public_url)
        is_astray = not notice or notice.subject != call.subject
        if is_astray and Tables(self._store).resolve(call.subject) == call.subject:
            marks.erase(call.subject)  # It is told of no longer, so it may still have its call.
        if not notice or (is_astray and marks.of(notice.subject) == CALLED):
            return None
        # A chat room cannot tell a repeat. So an alert is noted as it leaves, and no crash sends it again.
        # To a receiver that has been failing, a loss is likelier than a repeat, so there it is not noted.
        is_sent_once = call.alert and not (destination.resend or call.tries or queue.receiver.failures)
        self._unnoted[call.identity] = None
        self._unnoted[call.identity] = answer = self._caller.post(
            str(destination.url),
            destination.secret,
            "msg_" + hashlib.sha256((marks.prefix + call.identity).encode()).hexdigest()[:32],
            notice.json() if destination.format == "json" else message_of(notice, destination.format),
            partial(queue.note_sent, call) if is_sent_once else None,
        )
        if answer.kind == "delivered" and is_astray:
            marks.put(notice.subject, CALLED)
        return answer
