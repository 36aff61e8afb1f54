"""The contract that both stores keep: records by key, ordered sets, a change log, and notes."""

import copy
import time
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

from msgspec import DecodeError

from storyforest.domain.errors import MissingRecord, StaleWriter, StoreError

FORMAT_VERSION = 2
PAGE = 1000
RECORDS_A_PAGE = 256
# What reading a damaged record can raise.
UNREADABLE = (DecodeError, ValueError, LookupError, TypeError, MissingRecord)

even_when_full = ContextVar("even_when_full", default=False)


class StoreAway(StoreError):
    """The store cannot be reached just now. Wait, and try again."""


class StoreFull(StoreError):
    """The store has no room. Nothing was written, and it can still be read."""


class StoreDamaged(StoreError):
    """What the store holds is not what was written to it."""


class ChangesExpired(StoreError):
    """The log cannot be followed from this cursor. Its consumer must start again."""


@dataclass(frozen=True)
class Head:
    """Where a forest stands: how many commits, owners and logged changes it has had."""

    revision: int = 0
    epoch: int = 0
    seq: int = 0
    format: int = FORMAT_VERSION  # Of its records. Only `migration` is shown an older one.


@dataclass
class Commit:
    """Writes that take effect together, and only if the forest still stands at `expected`."""

    expected: Head
    # kind -> key -> value, or None to delete
    records: dict[str, dict[str, bytes | None]] = field(default_factory=dict)
    # index -> member -> whether it is to be there
    indexes: defaultdict[str, dict[str, bool]] = field(default_factory=lambda: defaultdict(dict))
    changes: list[bytes] = field(default_factory=list)

    def writes(self, found: Head) -> "Piece":
        """What a store is to write, unless the head that it found refuses the commit."""
        if found != self.expected:
            raise StaleWriter(f"The forest stands at {found}, and this writer expected {self.expected}.")
        now = int(time.time())
        log = [Logged(seq, now, body) for seq, body in enumerate(self.changes, found.seq + 1)]
        return Piece(self.records, self.indexes, log, self.head)

    @property
    def head(self) -> Head:
        """The head after this commit."""
        before = self.expected
        return replace(before, revision=before.revision + 1, seq=before.seq + len(self.changes))


class Logged(NamedTuple):
    """One change, as the log holds it."""

    seq: int
    time: int  # Of its commit, by the writer's clock.
    body: bytes


@dataclass
class Piece:
    """Some writes to a forest: all of a commit's, or one part of a dump."""

    records: dict[str, dict[str, bytes | None]] = field(default_factory=dict)
    indexes: dict[str, dict[str, bool]] = field(default_factory=dict)
    log: list[Logged] = field(default_factory=list)
    head: Head | None = None

    def no_earlier_than(self, epoch: int) -> "Piece":
        """The piece with its head's epoch raised to this one, so that a former owner still cannot write."""
        return replace(self, head=self.head and replace(self.head, epoch=max(self.head.epoch, epoch)))


class Size(NamedTuple):
    """In bytes, for all forests together."""

    used: int
    limit: int | None  # Redis's maxmemory, if it has one; for a file, what its disk lets it grow to.


@dataclass
class IndexHome:
    """What the search indexes of a store's forests share in one process; see `views.search`."""

    location: str  # The store's file in full, or its address without a password.
    root: Path | None = None  # The folder that the user has named for them.
    patience: float = -1  # The seconds that a search waits for another to build an index; -1 is no limit.
    opened: dict[str, Any] = field(default_factory=dict)  # By forest.


class Store(ABC):
    """One forest in one store. Threads may share it. Any method raises StoreError when the store fails."""

    forest: str
    address: str  # Fit for logs and pages: it holds no password.
    index_home: IndexHome

    @abstractmethod
    def head(self) -> Head: ...

    @abstractmethod
    def get(self, kind: str, keys: Sequence[str]) -> list[bytes | None]: ...

    @abstractmethod
    def records(self, kind: str) -> Iterator[dict[str, bytes]]:
        """All of a kind, page by page, in no order. One may come twice."""

    @abstractmethod
    def members(self, index: str, after: str, limit: int) -> list[str]:
        """The members of an index that follow `after`, in the order of their UTF-8 bytes."""

    @abstractmethod
    def seek(self, index: str, prefixes: Sequence[str]) -> list[str | None]:
        """For each prefix, the first member that starts with it. Thousands take one round trip."""

    @abstractmethod
    def log(self, after: int, limit: int) -> list[Logged]:
        """What is left of the change log after this number. Numbers start at 1; see also `resumption`."""

    @abstractmethod
    def commit(self, commit: Commit) -> Head:
        """Write all or nothing. After an error but StaleWriter or StoreFull, one cannot know which."""

    @abstractmethod
    def trim(self, first: int) -> None:
        """Drop the changes before this one, which must exist. A full store allows it."""

    @abstractmethod
    def rewrite_log(self, rewrite: Callable[[bytes], bytes]) -> None:
        """Put each change's body through a function, all or none. Numbers and times stay as they are."""

    @abstractmethod
    def drop_indexes(self, prefix: str) -> None:
        """Delete the indexes whose names start so. It is for the migration, and is no part of a commit."""

    @abstractmethod
    def claim(self) -> int:
        """Start a new epoch and return it. A new owner calls this to fence off the last one."""

    @abstractmethod
    def writing(self) -> AbstractContextManager[object]:
        """Wraps a writer's reads and its commit. A store that can make writers queue does so here."""

    def confirm(self) -> None:
        """Wait until a failover could lose nothing that the forest now holds. Every write does this."""
        return

    @abstractmethod
    def dump(self) -> Generator[Piece, None, None]:
        """Pieces that, written in order, give the forest as it stood after one commit. Writers carry on.

        The last piece alone has a head. Until it has come, the thread must write nothing to this store.
        """

    @abstractmethod
    def load(self, pieces: Iterable[Piece], replace: bool) -> None:
        """Make the forest from a dump, and fence off its owner. A part of it never passes for the whole."""

    @abstractmethod
    def drop(self) -> None:
        """Delete the forest's records, indexes and log, all or none, and fence off its owner.

        Only its epoch stays. Its next commit starts a new forest, whose ids and changes count from 1.
        """

    # The rest is about the store as a whole.

    @abstractmethod
    def scrub(self) -> list[str]:
        """Clear the store's files of what has been deleted. Gives a sentence for each thing left undone."""

    @abstractmethod
    def forests(self) -> list[str]:
        """Those that have had a commit, in order."""

    @abstractmethod
    def size(self) -> Size: ...

    @abstractmethod
    def note(self, key: str) -> bytes | None:
        """The note under this key.

        Notes are small values outside any commit, such as heartbeats and cursors.
        """

    @abstractmethod
    def notes(self, prefix: str) -> dict[str, bytes]:
        """The notes whose keys start so."""

    @abstractmethod
    def note_lives(self) -> dict[str, float]:
        """The seconds that are left to each note that expires."""

    @abstractmethod
    def put_note(
        self,
        key: str,
        value: bytes | None,
        seconds: float | None = None,
        only_if: Sequence[bytes | None] = (),
    ) -> bool:
        """Keep a note, for good or for some seconds; None deletes it. A full store allows it.

        With `only_if`, nothing is done unless the note is now one of those values, None being its absence.
        So `put_note(key, me, 30, only_if=(None, me))` takes or renews a lease.
        """

    def put_notes(self, notes: Mapping[str, bytes | None], seconds: float | None = None) -> None:
        """Like `put_note` for each in turn, with one wait for the disk."""
        with self.writing():
            for key, value in notes.items():
                self.put_note(key, value, seconds)

    def verify(self) -> None:
        """Raises StoreDamaged if the store's file is damaged. `integrity` looks at the forests in it."""
        return

    def warnings(self) -> list[str]:
        """The ways in which this store, as it is set up, may lose what it has acknowledged."""
        return []

    @abstractmethod
    def close(self) -> None: ...

    def of(self, forest: str) -> Self:
        """Another forest, over the same connections. It costs nothing, and needs no closing."""
        other = copy.copy(self)
        other.forest = forest
        return other

    def scan(self, index: str, page: int = PAGE, after: str = "") -> Iterator[list[str]]:
        """An index, page by page."""
        while members := self.members(index, after, page):
            yield members
            after = members[-1]

    def changes(self, after: int, limit: int) -> list[bytes]:
        """The changes that follow `after`, with none missed, or else ChangesExpired."""
        logged = self.log(max(after - 1, 0), limit + 1)
        if logged and logged[0].seq == after:
            del logged[0]
        elif (logged[0].seq - 1 if logged else 0) != after:
            if after < (first := self.first_seq()):
                raise ChangesExpired(f"The changes before number {first} are no longer kept.")
            raise ChangesExpired(
                f"The forest has no change number {after}: it was restored, or the cursor is from another "
                "store. Start again without a cursor."
            )
        return [change.body for change in logged[:limit]]

    def dump_log(self, head: Head) -> Iterator[Piece]:
        """The end of a dump: the log as far as this head, and then the head."""
        after = self.first_seq() - 1
        while after < head.seq and (log := self.log(after, PAGE)):
            if self.first_seq() > after + 1:
                raise ChangesExpired("Retention has trimmed the change log while it was read. Try again.")
            yield Piece(log=[change for change in log if change.seq <= head.seq])
            after = log[-1].seq
        yield Piece(head=head)

    def first_seq(self) -> int:
        """The first change that is still kept. The newest always is."""
        return next((change.seq for change in self.log(0, 1)), 1)


# Converts one forest's records from an older format. That takes the algorithms, so the engine supplies it.
Upgrade = Callable[[Store], None]


@contextmanager
def making_room() -> Iterator[None]:
    """Let this thread's commits into a full store. It is for commits that delete more than they add."""
    token = even_when_full.set(True)
    try:
        yield
    finally:
        even_when_full.reset(token)


def check_format(found: int, where: str) -> None:
    if not 1 <= found <= FORMAT_VERSION:
        raise StoreError(
            f"{where} has store format {found}, and this Story Forest reads format {FORMAT_VERSION}. "
            "Upgrade Story Forest."
        )
