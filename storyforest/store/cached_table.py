"""The records of one kind as objects: read through a cache, and changed in memory until the next commit."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice
from typing import Generic, TypeVar

from msgspec import msgpack

from storyforest.domain.errors import MissingRecord
from storyforest.store.contract import Store

T = TypeVar("T")

_CACHED_RECORDS = 20_000  # Of one kind. Past it, the older half is dropped.
_STREAMED_AT_ONCE = 32
encode = msgpack.Encoder().encode


class CachedTable(Generic[T]):
    """A `domain.tables.Table` that reads through a cache, and keeps its changes until they are drained."""

    def __init__(self, store: Store, kind: str, shape: type[T], cached: int = _CACHED_RECORDS) -> None:
        self.kind = kind
        self._store = store
        self._cached = cached
        self._decode = msgpack.Decoder(shape).decode
        self._cache: dict[str, T | None] = {}
        self._changed: dict[str, T | None] = {}
        self._before: dict[str, T | None] = {}  # Some of the changed records, as last committed.

    def __getitem__(self, key: str) -> T:
        if (record := self.get(key)) is None:
            raise MissingRecord(f"{self.kind} {key}")
        return record

    def get(self, key: str) -> T | None:
        return self._cache[key] if key in self._cache else self.find([key])[0]

    def find(self, keys: Sequence[str]) -> list[T | None]:
        cache = self._cache
        try:
            return [cache[key] for key in keys]
        except KeyError:
            unread = list({key for key in keys if key not in cache})
        cache.update(zip(unread, self.stored(unread), strict=True))
        return [cache[key] for key in keys]

    def many(self, keys: Iterable[str]) -> list[T]:
        keys = list(keys)
        found = [record for record in self.find(keys) if record is not None]
        if len(found) < len(keys):
            raise MissingRecord(f"{self.kind} {next(key for key in keys if self._cache[key] is None)}")
        return found

    def stored(self, keys: Sequence[str]) -> list[T | None]:
        """The records as last committed. It neither reads nor fills the cache."""
        return self._decoded(keys, self._store.get(self.kind, keys))

    def all_stored(self) -> Iterator[tuple[str, T]]:
        """Every key and record as last committed, in no order. One may come twice."""
        for page in self._store.records(self.kind):
            records = self._decoded(list(page), list(page.values()))
            yield from ((key, it) for key, it in zip(page, records, strict=True) if it is not None)

    def streamed(self, keys: Sequence[str]) -> Iterator[T | None]:
        """Like `stored`, a few at a time, for records that may be large."""
        for start in range(0, len(keys), _STREAMED_AT_ONCE):
            yield from self.stored(keys[start : start + _STREAMED_AT_ONCE])

    def uncommitted(self, key: str) -> T | None:
        return self._changed.get(key)

    def put(self, key: str, record: T | None) -> None:
        if key not in self._changed and self._cache.get(key, ...) is None:
            self._before[key] = None  # It has been looked for, so `transitions` need not look again.
        self._cache[key] = self._changed[key] = record

    def changes(self) -> dict[str, T | None]:
        return dict(self._changed)

    def changed(self) -> list[T]:
        return [record for record in self._changed.values() if record is not None]

    def transitions(self) -> Iterator[tuple[str, T | None, T | None]]:
        """However often it is called in a commit, each earlier record is read once. Do not change them."""
        before = self._before
        if unread := [key for key in self._changed if key not in before]:
            before.update(zip(unread, self.stored(unread), strict=True))
        return iter([(key, before[key], record) for key, record in self._changed.items()])

    def encoded_changes(self) -> dict[str, bytes | None]:
        return {key: None if record is None else encode(record) for key, record in self._changed.items()}

    def settle(self) -> None:
        """Treat the changes as committed."""
        self._changed, self._before = {}, {}
        if len(self._cache) > self._cached:
            self._cache = dict(islice(self._cache.items(), len(self._cache) - self._cached // 2, None))

    def _decoded(self, keys: Sequence[str], raws: Sequence[bytes | None]) -> list[T | None]:
        return [None if raw is None else self._decode(raw) for raw in raws]
