"""The life of a forest's index: building it, following the log, and ridding its files of removed text.

Whoever searches brings it up to date first. Processes that share its folder take turns by a lock file, and
each then reads what the others wrote. It can be deleted at any moment, and no writer of the forest needs it.
"""

import logging
import os
import shutil
import threading
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass
from functools import cached_property
from importlib.metadata import version
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal, TypeVar
from uuid import uuid4

import tantivy
from filelock import FileLock, Timeout
from msgspec import json
from msgspec.structs import replace
from tantivy import Document, FieldType, Query

from storyforest.domain.errors import MissingRecord, StoreError
from storyforest.domain.records import State
from storyforest.engine.models import UNFINISHED
from storyforest.store import indexes
from storyforest.store.contract import Store, StoreAway
from storyforest.store.tables import Tables
from storyforest.views.search.backlog import Position, article_digest, backlog_of, change_digest
from storyforest.views.search.documents import SCHEMA, documents_of
from storyforest.views.search.folders import folder_of
from storyforest.views.search.meaning import Vectors

T = TypeVar("T")
Advance = Callable[[int], None]
Progress = Callable[[int | None], AbstractContextManager[Advance]]  # It is given the number of articles.
Urgency = Literal["at once", "soon", "in time"]

LAYOUT = f"{version('storyforest')} 4"  # Raise the number when the documents change within a release.
CLEANED_WITHIN_SECONDS = 12 * 3600
CLEANED_AT_ONCE = 1000  # Articles. Writing so many again takes about a second.
SOON_SECONDS_AN_ARTICLE = 0.01  # So a steady stream of removals keeps a server cleaning a tenth of the time.
EVERY_ARTICLE = Query.term_query(SCHEMA, "is_article", True)
_THE_POSITION = Query.term_query(SCHEMA, "is_article", False)
_GIVING_WAY_SECONDS = 0.1  # A process that waits for the lock file tries it twice in this time.
_BATCH = 500
_WRITER_BYTES = 128_000_000
_OPEN_INDEXES = 64
_ATTEMPTS = 20

log = logging.getLogger("storyforest")
_opening = threading.Lock()


def _silent(_: int | None) -> AbstractContextManager[Advance]:
    return nullcontext(lambda _: None)


@dataclass(frozen=True)
class Snapshot:
    """The index as one update left it."""

    searcher: tantivy.Searcher
    position: Position

    @cached_property
    def languages(self) -> list[str]:
        return [lang for lang, _ in self.searcher.terms_with_prefix("lang", "")]

    def ids_at(self, addresses: Iterable[tantivy.DocAddress]) -> list[str]:
        return [self.searcher.doc(address)["id"][0] for address in addresses]


def index_of(store: Store) -> "Index":
    """The forest's index, which all of a store's threads share."""
    opened = store.index_home.opened
    with _opening:
        index: Index = opened.pop(store.forest, None) or Index(store)
        opened[store.forest] = index  # The last is the most recently used.
        if len(opened) > _OPEN_INDEXES:
            del opened[next(iter(opened))]
    return index


class Index:
    """One forest's Tantivy index. Get it from `index_of`, and search what `current` gives."""

    def __init__(self, store: Store) -> None:
        self.vectors = Vectors()
        self._store = store
        self._folder = folder_of(store)
        self._lock = threading.Lock()
        self._files: tantivy.Index | None = None
        self._snapshot: Snapshot | None = None

    def current(self, progress: Progress = _silent) -> Snapshot:
        """Bring the index up to date, and give a snapshot with all that the store had at the call."""
        snapshot = self._snapshot
        if snapshot and self._is_current(snapshot.position):
            return snapshot
        return self._in_turn(lambda: self._catch_up(progress))

    def clean(self, urgency: Urgency = "in time", progress: Progress = _silent) -> None:
        """Rid the files of removed articles' words, if that is due. Searches may come between its steps."""

        def step(is_first: bool) -> Snapshot:
            return self._in_turn(lambda: self._rewrite_some(self._catch_up(_silent), is_first, advance))

        snapshot = self.current(progress)
        since = snapshot.position.unclean_since
        is_due = bool(since) and (urgency == "at once" or time.time() - since > _delay(urgency, snapshot))
        if is_due or snapshot.position.cleaning_before:
            with progress(snapshot.searcher.num_docs - 1) as advance:
                snapshot = step(is_first=is_due)
                while snapshot.position.cleaning_before:
                    time.sleep(_GIVING_WAY_SECONDS)
                    snapshot = step(is_first=False)

    def delete(self) -> None:
        """Remove its files. The next search builds it again."""
        self._in_turn(self._erase)

    def _is_current(self, position: Position) -> bool:
        store = self._store
        return (
            store.head().seq == position.seq == position.seen_seq
            and change_digest(store, position.seq) == position.seen_change
            and _fits(position, Tables(store).state)
        )

    def _in_turn(self, work: Callable[[], T]) -> T:
        """Tantivy raises ValueError for files that are damaged, or that were deleted under it."""
        try:
            try:
                with self._turn():
                    return work()
            except (ValueError, FileNotFoundError) as error:
                log.warning("The search index in %s is built again. %s", self._folder, error)
                with self._turn():
                    self._erase()
                    return work()
        except (ValueError, OSError) as error:
            raise StoreError(f"The search index in {self._folder} cannot be written: {error}") from error

    @contextmanager
    def _turn(self) -> Iterator[None]:
        patience = self._store.index_home.patience
        busy = StoreAway(f"The search index of {self._store.forest!r} is being built. Try again shortly.")
        if not self._lock.acquire(timeout=patience):
            raise busy
        try:
            folder = self._make_folder()
            with FileLock(folder / "turn.lock", patience) if folder else nullcontext():
                yield
        except Timeout:
            raise busy from None
        finally:
            self._lock.release()

    def _make_folder(self) -> Path | None:
        """If the default place is read-only, a temporary folder serves as long as the process lives."""
        if not self._folder:
            return None
        try:
            self._folder.parent.mkdir(0o700, parents=True, exist_ok=True)
            self._folder.mkdir(0o700, exist_ok=True)
            if not os.access(self._folder, os.W_OK):
                raise PermissionError("the folder is read-only")
        except OSError as error:
            if self._store.index_home.root:
                raise
            log.warning("The search index cannot be kept (%s). Name a folder for it with --index.", error)
            self._scratch = TemporaryDirectory(prefix="storyforest-search-")
            self._folder = Path(self._scratch.name)
        return self._folder

    def _erase(self) -> None:
        self._files = self._snapshot = None
        if self._folder:
            shutil.rmtree(self._folder / "files", ignore_errors=True)

    def _open(self) -> Snapshot | None:
        """Afresh for each update, because another process may have replaced the files."""
        if self._folder:
            (self._folder / "files").mkdir(exist_ok=True)
        if self._folder or not self._files:
            self._files = tantivy.Index(SCHEMA, str(self._folder / "files") if self._folder else None)
            self._files.config_reader("manual")
        return self._read()

    def _read(self) -> Snapshot | None:
        assert self._files
        self._files.reload()
        searcher = self._files.searcher()
        for _, address in searcher.search(_THE_POSITION, 1).hits:
            return Snapshot(searcher, json.decode(searcher.doc(address)["position"][0], type=Position))
        return None

    def _catch_up(self, progress: Progress) -> Snapshot:
        store, snapshot = self._store, self._open()
        state = Tables(store).state
        backlog = None
        if snapshot and snapshot.position.layout == LAYOUT and _fits(snapshot.position, state):
            backlog = backlog_of(store, snapshot.position)
        if not (snapshot and backlog):
            position = Position(LAYOUT, uuid4().hex, state.encoder, store.head().seq)
            ids = dict.fromkeys(indexes.id_in(row) for page in store.scan(indexes.ARTICLES) for row in page)
            with progress(len(ids)) as advance:
                return self._write(position, ids, advance, is_new=True)
        if backlog.seq == snapshot.position.seq:
            self._snapshot = snapshot
            return snapshot
        with progress(len(backlog.articles)) as advance:
            position = replace(snapshot.position, seq=backlog.seq)
            snapshot = self._write(position, sorted(backlog.articles), advance)
        if snapshot.position.unclean_since and snapshot.searcher.num_docs <= CLEANED_AT_ONCE:
            return self._rewrite_some(snapshot, True, lambda _: None)
        return snapshot

    def _rewrite_some(self, snapshot: Snapshot, is_first: bool, advance: Advance) -> Snapshot:
        """Tantivy only marks a deleted document. It removes a file when all the documents in it are."""
        position = snapshot.position
        if is_first:  # What is removed from now on waits for the next cleaning, or this one might never end.
            position = replace(position, unclean_since=0, cleaning_before=position.generation + 1)
        if not position.cleaning_before:  # Another process has finished it.
            return snapshot
        old = Query.range_query(SCHEMA, "generation", FieldType.Integer, 0, position.cleaning_before - 1)
        hits = snapshot.searcher.search(old, CLEANED_AT_ONCE + 1).hits
        if len(hits) <= CLEANED_AT_ONCE:
            position = replace(position, cleaning_before=0)
        return self._write(position, snapshot.ids_at(address for _, address in hits), advance)

    def _write(
        self, position: Position, ids: Iterable[str], advance: Advance, is_new: bool = False
    ) -> Snapshot:
        """One commit, which gives these articles the documents that the store now calls for."""
        assert self._files
        store, generation, rest = self._store, position.generation + 1, iter(ids)
        writer = self._files.writer(_WRITER_BYTES, 1)
        try:
            if is_new:
                writer.delete_all_documents()
            while batch := list(islice(rest, _BATCH)):
                documents = self._documents(batch, position.encoder, generation)
                for id in () if is_new else batch:
                    writer.delete_documents_by_term("id", id)
                for document in documents.values():
                    writer.add_document(document)
                if len(documents) < len(batch) and not is_new:
                    position = replace(position, unclean_since=position.unclean_since or time.time())
                position = replace(position, article=next(reversed(documents), position.article))
                advance(len(batch))
            seen = store.head().seq
            position = replace(
                position,
                generation=generation,
                seen_seq=seen,
                seen_change=change_digest(store, seen),
                article_digest=article_digest(store, position.article),
            )
            writer.delete_documents_by_term("is_article", False)
            writer.add_document(
                Document.from_dict({"is_article": False, "position": json.encode(position)}, SCHEMA)
            )
            writer.commit()
        finally:
            writer.wait_merging_threads()  # This gives up Tantivy's own lock.
        self._snapshot = snapshot = self._read()
        assert snapshot
        return snapshot

    def _documents(self, ids: list[str], encoder: str, generation: int) -> dict[str, Document]:
        for _ in range(_ATTEMPTS):
            try:
                return documents_of(self._store, ids, encoder, generation)
            except MissingRecord:
                continue
        raise StoreError("The records disagree with each other, or change faster than they can be read.")


def _delay(urgency: Urgency, snapshot: Snapshot) -> float:
    """How long removed words may stay. A cleaning writes the whole index, so a larger one waits longer."""
    proportional = snapshot.searcher.num_docs * SOON_SECONDS_AN_ARTICLE
    return min(proportional, CLEANED_WITHIN_SECONDS) if urgency == "soon" else CLEANED_WITHIN_SECONDS


def _fits(position: Position, state: State) -> bool:
    """During a reanalysis the forest names no encoder, and the log says which articles have changed."""
    return state.encoder in (position.encoder, UNFINISHED)
