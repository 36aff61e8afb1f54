"""Looking after the indexes between searches, so that none has long to wait and no removed text stays."""

import logging
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Event, Thread
from time import monotonic

from storyforest.domain.errors import StoreError
from storyforest.store.contract import Store
from storyforest.views.search.folders import has_index

POLL_SECONDS = 2
PATIENCE_SECONDS = 15  # Of a server's request, whose thread is needed for others.
_ALL_FORESTS_SECONDS = 60
_STOP_SECONDS = 5

log = logging.getLogger("storyforest")


def tend_index(store: Store, *, at_once: bool = False) -> None:
    """Update the index after articles were removed.

    It does nothing if there is no index, and never raises.
    """
    if has_index(store):
        from storyforest.views.search.index import index_of  # It imports Tantivy.

        try:
            index_of(store).clean(at_once=at_once)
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


def _keep_tending(store: Store, stopping: Event) -> None:
    pause, all_due_at = POLL_SECONDS, 0.0
    while not stopping.wait(pause):
        from storyforest.views.search.index import index_of

        try:
            if store.head().revision:
                index_of(store).clean()
            is_due = monotonic() >= all_due_at
            all_due_at = monotonic() + _ALL_FORESTS_SECONDS if is_due else all_due_at
            for forest in store.forests() if is_due else list(store.index_home.opened):
                if forest != store.forest and not stopping.is_set():
                    tend_index(store.of(forest))
            pause = POLL_SECONDS
        except Exception as error:
            pause = min(2 * pause, _ALL_FORESTS_SECONDS)
            if not stopping.is_set():
                log.warning("The search index tries again in %d s: %s", pause, error)
