"""Forests in Redis: a hash for each kind of record, a sorted set for each index, a stream for the log."""

from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict
from typing import Any
from urllib.parse import quote

import redis

from storyforest.errors import StaleWriter, StoreError
from storyforest.store.base import FORMAT_VERSION, Commit, Head, Store, check_format

_FORMAT_KEY = "storyforest:format"
_TIMEOUT_SECONDS = 30


class RedisStore(Store):
    def __init__(self, url: str, forest: str) -> None:
        self.forest = forest
        self._prefix = f"storyforest:{quote(forest, safe='')}:"
        self._head = self._prefix + "head"
        self._log = self._prefix + "changes"
        try:
            # Any, because the client's annotations mix its blocking and its asyncio results.
            self._redis: Any = redis.Redis.from_url(url, socket_timeout=_TIMEOUT_SECONDS)
        except ValueError:
            # The parser's message can quote the password.
            raise StoreError("The Redis address is not of the form redis://HOST:PORT/DATABASE.") from None
        with self._errors():
            check_format(int(self._redis.get(_FORMAT_KEY) or FORMAT_VERSION), "This Redis")

    def head(self) -> Head:
        with self._errors():
            return _parse_head(self._redis.hgetall(self._head))

    def get(self, kind: str, keys: Sequence[str]) -> list[bytes | None]:
        with self._errors():
            return list(self._redis.hmget(self._records(kind), keys)) if keys else []

    def members(self, index: str, after: str, limit: int) -> list[str]:
        with self._errors():
            found = self._redis.zrangebylex(self._index(index), f"({after}", "+", 0, limit)
        return [member.decode() for member in found]

    def changes(self, after: int, limit: int) -> list[bytes]:
        with self._errors():
            return [fields[b"body"] for _, fields in self._redis.xrange(self._log, after + 1, count=limit)]

    def commit(self, commit: Commit) -> Head:
        with self._errors(), self._redis.pipeline() as transaction:
            # Every commit and claim writes the head, so watching it alone is enough.
            transaction.watch(self._head)
            head = commit.advance(_parse_head(transaction.hgetall(self._head)))
            transaction.multi()
            for kind, records in commit.records.items():
                if kept := {key: value for key, value in records.items() if value is not None}:
                    transaction.hset(self._records(kind), mapping=kept)
                if gone := records.keys() - kept:
                    transaction.hdel(self._records(kind), *gone)
            for index, members in commit.indexes.items():
                if added := {member: 0 for member, present in members.items() if present}:
                    transaction.zadd(self._index(index), added)
                if gone := members.keys() - added:
                    transaction.zrem(self._index(index), *gone)
            for seq, change in enumerate(commit.changes, commit.expected.seq + 1):
                transaction.xadd(self._log, {"body": change}, id=f"{seq}-0")
            transaction.hset(self._head, mapping=asdict(head))
            transaction.setnx(_FORMAT_KEY, FORMAT_VERSION)
            try:
                transaction.execute()
            except redis.WatchError as error:
                if isinstance(error.__context__, redis.RedisError):  # The client reports a lost line so too.
                    raise error.__context__ from None
                raise StaleWriter("Another writer committed first.") from error
        return head

    def claim(self) -> int:
        with self._errors():
            return int(self._redis.hincrby(self._head, "epoch"))

    def turn(self) -> AbstractContextManager[object]:
        return nullcontext()

    def close(self) -> None:
        self._redis.close()

    def _records(self, kind: str) -> str:
        return f"{self._prefix}records:{kind}"

    def _index(self, index: str) -> str:
        return f"{self._prefix}index:{index}"

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            raise StoreError(f"Redis cannot be used: {error}") from error


def _parse_head(fields: dict[bytes, bytes]) -> Head:
    return Head(**{name.decode(): int(value) for name, value in fields.items()})
