"""Every invariant of a stored forest, in memory that grows only with its largest story.

Most say that two parts agree: a story's nodes and its events, say. One pass files what each
part says in a scratch database on disk, which is then asked where they differ.
"""

import sqlite3
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import closing
from typing import Any

from storyforest.domain.errors import StoreError
from storyforest.domain.membership import SAMPLE_SIZE
from storyforest.domain.messages import Update
from storyforest.domain.records import State
from storyforest.store import invariants
from storyforest.store.contract import UNREADABLE, Head, Logged, Piece, Store
from storyforest.store.copies import snapshot
from storyforest.store.indexes import members_of
from storyforest.store.invariants import Fact
from storyforest.store.resumption import marks_resumption
from storyforest.store.tables import Tables


def check(store: Store, advance: Callable[[int], None] = lambda _: None) -> Generator[str, None, None]:
    """The problems of the forest as it stood after one commit. Its writers may carry on."""
    try:
        # With no name, SQLite makes a temporary file.
        with (
            snapshot(store) as still,
            closing(sqlite3.connect("")) as scratch,
            closing(still.dump()) as pieces,
        ):
            inspection = _Inspection(still, scratch)
            for piece in pieces:
                yield from inspection.read(piece)
                advance(sum(map(len, piece.records.values())))
            yield from inspection.compare()
    except sqlite3.Error as error:
        raise StoreError(f"The check needs room for a temporary file; TMPDIR says where: {error}.") from error


class _Inspection:
    def __init__(self, store: Store, scratch: sqlite3.Connection) -> None:
        self._store = store
        self._tables = {it.kind: it for it in Tables(store).every_table()}
        self._state: State | None = None
        self._first_seq = self._seq = 0
        self._scratch = scratch
        scratch.execute("PRAGMA journal_mode = OFF")
        scratch.execute("PRAGMA cache_size = -65536")
        scratch.execute("CREATE TABLE facts (who, key, said, times, PRIMARY KEY (who, key)) WITHOUT ROWID")

    def read(self, piece: Piece) -> Iterator[str]:
        for kind, records in piece.records.items():
            if kind in self._tables:
                for key in records:
                    yield from (f"{kind} {key!r}: {flaw}" for flaw in self._read_record(kind, key))
            else:
                yield f"{len(records)} records are of the unknown kind {kind!r}"
        self._file(
            ("index row", f"{index} {member}", "") for index, rows in piece.indexes.items() for member in rows
        )
        for change in piece.log:
            yield from (f"change {change.seq}: {flaw}" for flaw in self._read_change(change))
        if piece.head:
            yield from self._read_head(piece.head)

    def compare(self) -> Iterator[str]:
        ask = self._scratch.execute
        for who, key, times in ask("SELECT who, key, times FROM facts WHERE times > 1"):
            yield f"{who} {key!r}: it is there {times} times"
        pairs = """SELECT one.key, one.said, other.said FROM facts AS one
            LEFT JOIN facts AS other ON other.who = ?2 AND other.key = one.key
            WHERE one.who = ?1 AND one.said IS NOT NULL AND """
        whole = invariants.IMPLIES_IF_THE_LOG_IS_WHOLE if self._first_seq <= 1 else []
        summarised = [] if self._state and self._state.profile == "fast" else invariants.IMPLIES_UNLESS_FAST
        for one, other in invariants.IMPLIES + summarised + whole:
            for key, said, answer in ask(pairs + "one.said IS NOT other.said", (one, other)):
                flaw = (
                    f"there is no such {other}" if answer is None else f"{said}, but the {other} is {answer}"
                )
                yield f"{one} {key!r}: {flaw}"
        for one, other in invariants.EXCLUDES:
            for key, *_ in ask(pairs + "other.said IS NOT NULL", (one, other)):
                yield f"{one} {key!r}: the {other} still exists"

    def _read_record(self, kind: str, key: str) -> Iterator[str]:
        try:
            record: Any = self._tables[kind].stored([key])[0]
            events = [node.event for node in record.nodes] if kind == "story" else [key] * (kind == "event")
            members = [member for event in events for member in members_of(self._store, event, SAMPLE_SIZE)]
            self._file(invariants.facts_of(kind, key, record, members))
            yield from invariants.flaws_of(kind, key, record, members, self._counters())
        except UNREADABLE:
            yield "it is empty, or cannot be read"

    def _read_change(self, change: Logged) -> Iterator[str]:
        previous = self._seq
        self._first_seq, self._seq = self._first_seq or change.seq, change.seq
        try:
            update = Update.model_validate_json(change.body)
        except ValueError:
            yield "it cannot be read"
            return
        if previous and change.seq != previous + 1 and not marks_resumption(update):
            yield f"it comes after change {previous}"
        if (update.forest, update.seq) != (self._store.forest, change.seq):
            yield f"it holds change {update.seq} of the forest {update.forest!r}"
        rows = (
            (who, key, said if said is None else str(said))
            for who, key, said in invariants.facts_of_update(update)
        )
        self._scratch.executemany("REPLACE INTO facts VALUES (?, ?, ?, 1)", rows)

    def _read_head(self, head: Head) -> Iterator[str]:
        if head.seq != self._seq:
            yield f"head: it counts {head.seq} changes, and the log ends at {self._seq}"
        if self._counters().relayed > head.seq:
            yield f"state: change {self._counters().relayed} was relayed, and there are only {head.seq}"

    def _counters(self) -> State:
        """Read during the dump, so that it is of the same moment."""
        if self._state is None:
            try:
                self._state = Tables(self._store).state
            except UNREADABLE:
                self._state = State()
        return self._state

    def _file(self, found: Iterable[Fact]) -> None:
        self._scratch.executemany(
            "INSERT INTO facts VALUES (?, ?, ?, 1) ON CONFLICT (who, key) DO UPDATE SET times = times + 1",
            ((who, key, str(said)) for who, key, said in found),
        )
