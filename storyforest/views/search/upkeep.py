"""Looking after the indexes between searches, so that none has long to wait and no removed text stays."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import takewhile
from threading import Event, Thread
from time import monotonic
from typing import TYPE_CHECKING
from uuid import uuid4

from storyforest.domain.errors import StoreError
from storyforest.store.contract import Store
from storyforest.views.search.folders import has_index, remove_folders_except
from storyforest_models.lazy import lazy_imports

with lazy_imports():  # It imports Tantivy.
    from storyforest.views.search.index import index_of

if TYPE_CHECKING:
    from storyforest.views.search.index import Urgency

POLL_SECONDS = 2
PATIENCE_SECONDS = 15  # Of a server's request, whose thread is needed for others.
_ALL_FORESTS_SECONDS = 60
_STOP_SECONDS = 5
_CLEANING_NOTE = "clean-indexes"  # Each request gives it a new value.
_NOTE_SECONDS = 86400  # For a server that is down meanwhile.

log = logging.getLogger("storyforest")


def tend_index(store: Store, *, at_once: bool = False) -> None:
    """Update the index after articles were removed. It makes no index, and never raises.

    `at_once` is for an operator's removals. It also asks the store's servers, whose indexes may be on other
    machines, to clean theirs without delay.
    """
    if at_once:
        try:
            store.put_note(_CLEANING_NOTE, uuid4().bytes, _NOTE_SECONDS)
        except StoreError as error:
            log.warning("The servers could not be asked to clean their search indexes. %s", error)
    try:
        _clean(store, "at once" if at_once else "in time")
    except StoreError as error:
        log.warning("The search index of %r is behind. %s", store.forest, error)


@contextmanager
def tending_indexes(store: Store) -> Iterator[None]:
    """Run a server's thread that builds its own forest's index, and keeps the existing ones up to date."""
    store.index_home.patience = PATIENCE_SECONDS
    stopping = Event()
    thread = Thread(target=_keep_tending, args=(store, stopping), name="search", daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopping.set()
        thread.join(_STOP_SECONDS)  # An update that is cut off leaves the index as it was.


class Round:
    """A server's pass over the indexes. It remembers the last request to clean that it has met."""

    def __init__(self, store: Store, stopping: Event) -> None:
        self._store, self._stopping = store, stopping
        self._request: bytes | None = None
        self._all_due_at = 0.0

    def make(self) -> None:
        """Tend the open indexes and, now and then or when asked, all. One's failure holds back no other."""
        store = self._store
        request = store.note(_CLEANING_NOTE)  # First, so that the removals that it follows are all seen.
        is_asked = request not in (None, self._request)
        forests = dict.fromkeys([store.forest, *store.index_home.opened])
        if is_asked or monotonic() >= self._all_due_at:
            forests |= dict.fromkeys(store.forests())
            remove_folders_except(store, forests)
            self._all_due_at = monotonic() + _ALL_FORESTS_SECONDS
        failure = None
        for forest in takewhile(lambda _: not self._stopping.is_set(), forests):
            try:
                is_served = forest == store.forest and bool(store.head().revision)
                _clean(store.of(forest), "at once" if is_asked else "soon", may_build=is_served)
            except StoreError as error:
                failure = error
        if failure:
            raise failure
        self._request = request


def _keep_tending(store: Store, stopping: Event) -> None:
    pause, round = POLL_SECONDS, Round(store, stopping)
    while not stopping.wait(pause):
        try:
            round.make()
            pause = POLL_SECONDS
        except Exception as error:
            pause = min(2 * pause, _ALL_FORESTS_SECONDS)
            if not stopping.is_set():
                log.warning("The search index tries again in %d s: %s", pause, error)


def _clean(store: Store, urgency: "Urgency", may_build: bool = False) -> None:
    if may_build or has_index(store):
        index_of(store).clean(urgency)
