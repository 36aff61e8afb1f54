"""Saved searches, each of which calls its webhook once for each new event that matches.

All that is remembered is in the store's notes, so any replica can take over, and a restart loses nothing.
"""

import base64
import hashlib
import hmac
import json
import logging
import time
import tomllib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event, Thread
from urllib.parse import quote
from uuid import uuid4

import httpx
from prometheus_client import CollectorRegistry, Counter
from pydantic import Field, HttpUrl, ValidationError, field_validator

from storyforest.errors import NotFound, StoryForestError
from storyforest.intake.article import ForestName, explain
from storyforest.messages import Update
from storyforest.query.changes import Following, read_changes
from storyforest.query.filters import Filters
from storyforest.query.reader import Reader
from storyforest.query.search import Finder
from storyforest.store.base import ChangesExpired, Store
from storyforest.store.indexes import path_of
from storyforest.store.ledger import Ledger
from storyforest.store.records import DAY, age

POLL_SECONDS = 0.5
MAX_PAUSE_SECONDS = 300
_TIMEOUT_SECONDS = 10
_LEASE_SECONDS = 30
_REMEMBERED_SECONDS = 365 * DAY
_ARTICLES = 5

log = logging.getLogger("storyforest")


class SavedSearch(Filters):
    name: str = Field(max_length=200)
    forest: ForestName | None = None
    url: HttpUrl = Field(repr=False)
    secret: bytes = Field(min_length=16, repr=False)

    @field_validator("secret")
    @classmethod
    def _decode(cls, secret: bytes) -> bytes:
        return base64.b64decode(secret[6:], validate=True) if secret.startswith(b"whsec_") else secret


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
    """Each has a thread, so that one dead receiver holds up no other."""
    calls = Counter(
        "storyforest_webhook_calls", "Calls of webhooks.", ("search", "result"), registry=registry
    )
    stopping = Event()
    watchers = [_Watcher(each, store.of(each.forest or store.forest), calls, stopping) for each in searches]
    for watcher in watchers:
        watcher.start()
    try:
        yield
    finally:
        stopping.set()
        for watcher in watchers:
            watcher.join(_TIMEOUT_SECONDS)


class _Watcher(Thread):
    def __init__(self, search: SavedSearch, store: Store, calls: Counter, stopping: Event) -> None:
        super().__init__(name=search.name, daemon=True)
        self._search, self._store, self._calls, self._stopping = search, store, calls, stopping
        self._key = f"webhook/{quote(store.forest, safe='')}/{quote(search.name, safe='')}/"
        self._holder = uuid4().hex.encode()
        self._pause = POLL_SECONDS
        self._start_here()

    def run(self) -> None:
        with httpx.Client(timeout=_TIMEOUT_SECONDS) as self._client:
            while not self._stopping.wait(self._pause):
                try:
                    self._catch_up()
                    self._pause = POLL_SECONDS
                except Exception as error:
                    self._pause = min(2 * self._pause, MAX_PAUSE_SECONDS)
                    log.warning("The search %r tries again in %d s: %s", self.name, self._pause, error)

    def _start_here(self) -> None:
        """Unless it has a position: the last change that it has dealt with, and the last event before it."""
        seq = self._store.head().seq
        position = f"{seq} {Ledger(self._store).state.events}".encode()
        self._store.put_note(self._key + "position", position, only_if=[None])

    def _catch_up(self) -> None:
        store = self._store
        while position := store.note(self._key + "position"):
            seq, old_events = map(int, position.split())
            if seq == store.head().seq:
                return
            try:
                page = read_changes(store, Following(), seq, 500)
            except ChangesExpired as error:
                log.error("The search %r has missed events. %s", self.name, error)
                page = read_changes(store, Following(), store.first_seq() - 1, 500)
            try:
                for id in self._matching(page.items, old_events):
                    if not self._take_lease():
                        return
                    if not store.note(self._key + id):
                        self._call(id)
                        self._remember(id)
            finally:
                store.put_note(self._key + "lease", None, only_if=[self._holder])
            store.put_note(
                self._key + "position", f"{page.next_cursor} {old_events}".encode(), None, [position]
            )
        self._start_here()  # The store has been emptied.

    def _take_lease(self) -> bool:
        return not self._stopping.is_set() and self._store.put_note(
            self._key + "lease", self._holder, _LEASE_SECONDS, only_if=[None, self._holder]
        )

    def _matching(self, updates: list[Update], old_events: int) -> list[str]:
        for update in updates:
            if update.event and update.replaced_by and self._store.note(self._key + update.event):
                self._remember(update.replaced_by)
        ids = {update.event: None for update in updates if update.event and age(update.event) > old_events}
        paths = [path_of(event.story, event.id) for event in Ledger(self._store).events.find([*ids]) if event]
        return [card.id for card in Finder(self._store, "event", self._search).among(paths)]

    def _remember(self, id: str) -> None:
        self._store.put_note(self._key + id, b"sent", _REMEMBERED_SECONDS)

    def _call(self, id: str) -> None:
        """Signed as the Standard Webhooks specification says."""
        reader, search = Reader(self._store), self._search
        with suppress(NotFound):
            event = reader.event(id)
            fields = {
                "type": "event.matched",
                "search": search.name,
                "forest": self._store.forest,
                "event": event.model_dump(mode="json"),
                "articles": [
                    each.model_dump(mode="json") for each in reader.articles(event.articles[:_ARTICLES])
                ],
            }
            body, now = json.dumps(fields), str(int(time.time()))
            name = "msg_" + hashlib.sha256((self._key + id).encode()).hexdigest()[:32]
            signature = hmac.digest(search.secret, f"{name}.{now}.{body}".encode(), "sha256")
            self._post(
                body,
                {
                    "content-type": "application/json",
                    "webhook-id": name,
                    "webhook-timestamp": now,
                    "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
                },
            )

    def _post(self, body: str, headers: dict[str, str]) -> None:
        try:
            # As a stream, so that the answer's body is never read.
            with self._client.stream("POST", str(self._search.url), content=body, headers=headers) as answer:
                failure = "" if answer.is_success else f"its webhook answered {answer.status_code}"
        except httpx.HTTPError as error:
            failure = f"its webhook cannot be reached ({type(error).__name__}: {error})"
        self._calls.labels(self.name, "failed" if failure else "delivered").inc()
        if failure:
            raise StoryForestError(failure)
        self._pause = POLL_SECONDS
