"""The contract that both stores keep: records by key, ordered sets, and a change log."""

from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field

from storyforest.errors import StaleWriter, StoreError

FORMAT_VERSION = 1
_PAGE = 1000


@dataclass(frozen=True)
class Head:
    """Where a forest stands: how many commits, owners and logged changes it has had."""

    revision: int = 0
    epoch: int = 0
    seq: int = 0


@dataclass
class Commit:
    """Writes that take effect together, and only if the forest still stands at `expected`."""

    expected: Head
    # kind -> key -> value, or None to delete
    records: dict[str, dict[str, bytes | None]] = field(default_factory=dict)
    # index -> member -> whether it is to be there
    indexes: defaultdict[str, dict[str, bool]] = field(default_factory=lambda: defaultdict(dict))
    changes: list[bytes] = field(default_factory=list)

    def advance(self, found: Head) -> Head:
        """The head after this commit. A store calls this before it writes anything."""
        if found != self.expected:
            raise StaleWriter(f"The forest stands at {found}, and this writer expected {self.expected}.")
        return Head(found.revision + 1, found.epoch, found.seq + len(self.changes))


class Store(ABC):
    """One forest in one store. Any method raises StoreError when the store fails."""

    forest: str

    @abstractmethod
    def head(self) -> Head: ...

    @abstractmethod
    def get(self, kind: str, keys: Sequence[str]) -> list[bytes | None]: ...

    @abstractmethod
    def members(self, index: str, after: str, limit: int) -> list[str]:
        """The members of an index that follow `after`, in the order of their UTF-8 bytes."""

    @abstractmethod
    def changes(self, after: int, limit: int) -> list[bytes]:
        """The logged changes whose sequence numbers follow `after`. The first change is number 1."""

    @abstractmethod
    def commit(self, commit: Commit) -> Head:
        """Write all or nothing. After any error but StaleWriter, the caller cannot know which."""

    @abstractmethod
    def claim(self) -> int:
        """Start a new epoch and return it. A new owner calls this to fence off the last one."""

    @abstractmethod
    def turn(self) -> AbstractContextManager[object]:
        """Wraps a writer's reads and its commit. A store that can make writers queue does so here."""

    @abstractmethod
    def close(self) -> None: ...

    def scan(self, index: str, page: int = _PAGE) -> Iterator[list[str]]:
        """A whole index, page by page."""
        after = ""
        while members := self.members(index, after, page):
            yield members
            after = members[-1]


def check_format(found: int, where: str) -> None:
    if found != FORMAT_VERSION:
        raise StoreError(
            f"{where} has store format {found}, and this Story Forest reads format {FORMAT_VERSION}. "
            "Upgrade Story Forest."
        )
