"""A forest's records in Redis: a hash for each kind, and buckets for the kinds that are many and small.

A field of a large hash costs about 60 bytes besides its own. Redis keeps a small hash of short values as one
array, in which it costs 4. So short records of those kinds are spread over many small hashes, the buckets.
`redis_scripts` finds a key's bucket, and adds buckets as they fill.
"""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import Any

from storyforest.store import redis_scripts as scripts
from storyforest.store.contract import RECORDS_A_PAGE
from storyforest.store.packing import pack, unpack
from storyforest.store.redis_keys import Command, Keys, in_pages

BUCKETED_KINDS = frozenset({"links", "membership", "postings", "publisher", "publisher_name", "successor"})


class Records:
    """Reads one forest's records, and makes the commands that change them."""

    def __init__(self, client: Any, keys: Keys) -> None:
        self._redis = client
        self._prefix = keys.records
        self._head = keys.head

    def get(self, kind: str, keys: Sequence[str]) -> list[bytes | None]:
        if not keys:
            return []
        name, fields = self._prefix + kind, list(map(str.encode, keys))
        if kind in BUCKETED_KINDS:
            return unpack(fields, self._redis.eval(scripts.GET_BUCKETED, 1, name, *scripts.joined(fields)))
        return unpack(fields, self._redis.hmget(name, fields))

    def scan(self, kind: str) -> Iterator[dict[str, bytes]]:
        name, head = self._prefix + kind, self._redis.get(self._head)
        yield from self._scan_hash(name)
        if kind in BUCKETED_KINDS:
            yield from self._scan_buckets(name)
            if self._redis.get(self._head) != head:  # A record may have outgrown its bucket meanwhile.
                yield from self._scan_hash(name)

    def kind_of(self, name: str) -> str:
        """The kind whose records a key of Redis holds, or "" if it holds none."""
        return name.removeprefix(self._prefix).partition(":")[0] if name.startswith(self._prefix) else ""

    def write(self, kind: str, records: Mapping[str, bytes | None]) -> Iterator[Command]:
        name = self._prefix + kind
        kept = {key: value for key, value in records.items() if value is not None}
        fields = list(map(str.encode, kept))
        pairs = zip(fields, pack(kind, fields, list(kept.values())), strict=True)
        put, delete = (scripts.PUT, scripts.DELETE) if kind in BUCKETED_KINDS else ("HSET", "HDEL")
        yield from in_pages((put, name), list(chain.from_iterable(pairs)))
        yield from in_pages((delete, name), [key for key in records if key not in kept])

    def _scan_hash(self, name: str) -> Iterator[dict[str, bytes]]:
        cursor = None
        while cursor != 0:
            cursor, fields = self._redis.hscan(name, cursor or 0, count=RECORDS_A_PAGE)
            if fields:
                yield _unpacked(list(fields), list(fields.values()))

    def _scan_buckets(self, name: str) -> Iterator[dict[str, bytes]]:
        """A bucket that is divided meanwhile moves records only to a later one, so none is missed."""
        bucket = None
        while bucket != 0:
            bucket, *flat = self._redis.eval(scripts.READ_BUCKETS, 1, name, bucket or 0)
            if flat:
                yield _unpacked(flat[::2], flat[1::2])


def _unpacked(keys: Sequence[bytes], values: Sequence[bytes]) -> dict[str, bytes]:
    return dict(zip(map(bytes.decode, keys), unpack(keys, values), strict=True))
