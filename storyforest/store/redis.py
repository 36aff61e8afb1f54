"""Forests in Redis: a hash for each kind of record, a sorted set for each index, a stream for the log."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import asdict
from itertools import chain
from typing import Any
from urllib.parse import quote

import redis

from storyforest.store import redis_scripts as scripts
from storyforest.store import redis_server as server
from storyforest.store.base import (
    FORMAT_VERSION,
    PAGE,
    Commit,
    Head,
    Logged,
    Size,
    Store,
    check_format,
    even_when_full,
)

Command = tuple[str | bytes | int, ...]

_FORMAT = "storyforest:format"
_FORESTS = "storyforest:forests"
_NOTES = ("storyforest:notes", "storyforest:note-expiries", "storyforest:note-keys")


class RedisStore(Store):
    def __init__(self, url: str, address: str, forest: str) -> None:
        self.forest = forest
        self.address = address
        # Any, because the client's annotations mix its blocking and its asyncio results.
        self._redis: Any = server.connect(url, os.environ.get("STORYFOREST_STORE_PASSWORD"))
        with self._errors():
            check_format(int(self._redis.get(_FORMAT) or FORMAT_VERSION), address)

    def head(self) -> Head:
        with self._errors():
            return _parse_head(self._redis.hgetall(self._key("head")))

    def get(self, kind: str, keys: Sequence[str]) -> list[bytes | None]:
        with self._errors():
            return list(self._redis.hmget(self._key(f"records:{kind}"), keys)) if keys else []

    def members(self, index: str, after: str, limit: int) -> list[str]:
        with self._errors():
            found = self._redis.zrangebylex(self._key(f"index:{index}"), f"({after}", "+", 0, limit)
        return [member.decode() for member in found]

    def seek(self, index: str, prefixes: Sequence[str]) -> list[str | None]:
        with self._errors():
            found = self._redis.eval(scripts.SEEK, 1, self._key(f"index:{index}"), *prefixes)
        return [member.decode() if member else None for member in found]

    def log(self, after: int, limit: int) -> list[Logged]:
        with self._errors():
            found = self._redis.xrange(self._key("changes"), after + 1, count=limit)
        return [Logged(*map(int, id.split(b"-")), body=fields[b"body"]) for id, fields in found]

    def commit(self, commit: Commit) -> Head:
        now = int(time.time())
        logged = [Logged(seq, now, body) for seq, body in enumerate(commit.changes, commit.expected.seq + 1)]
        while True:
            with self._errors(), self._redis.pipeline() as transaction:
                # Every commit and claim writes the head, so watching it alone is enough.
                transaction.watch(self._key("head"))
                head = commit.advance(_parse_head(transaction.hgetall(self._key("head"))))
                commands = [*self._writes(commit, logged), *self._set_head(head)]
                if even_when_full.get():
                    if self._force(commands, commit.expected) is not None:
                        return head
                elif server.transact(transaction, commands):
                    return head

    def trim(self, first: int) -> None:
        with self._errors():
            self._redis.xtrim(self._key("changes"), minid=first, approximate=False)

    def claim(self) -> int:
        with self._errors():
            return int(self._force([("HINCRBY", self._key("head"), "epoch", 1)]))

    def turn(self) -> AbstractContextManager[object]:
        return nullcontext()

    def forests(self) -> list[str]:
        with self._errors():
            return sorted(name.decode() for name in self._redis.smembers(_FORESTS))

    def size(self) -> Size:
        with self._errors():
            memory = self._redis.info("memory")
        return Size(memory["used_memory"], memory.get("maxmemory") or None)

    def note(self, key: str) -> bytes | None:
        with self._errors():
            value: bytes | None = self._redis.eval(scripts.READ_NOTE, 3, *_NOTES, key)
        return value

    def notes(self, prefix: str) -> dict[str, bytes]:
        with self._errors():
            flat = self._redis.eval(scripts.READ_NOTES, 3, *_NOTES, prefix)
        return {key.decode(): value for key, value in zip(flat[::2], flat[1::2], strict=True)}

    def put_note(
        self,
        key: str,
        value: bytes | None,
        seconds: float | None = None,
        only_if: Sequence[bytes | None] = (),
    ) -> bool:
        marked = [b"" if each is None else b"=" + each for each in (value, *only_if)]
        with self._errors():
            return bool(self._redis.eval(scripts.PUT_NOTE, 3, *_NOTES, key, seconds or 0, *marked))

    def warnings(self) -> list[str]:
        with self._errors():
            return server.warnings(self._redis)

    def close(self) -> None:
        self._redis.close()

    def _key(self, name: str) -> str:
        return f"storyforest:{quote(self.forest, safe='')}:{name}"

    def _writes(self, commit: Commit, logged: Iterable[Logged]) -> Iterator[Command]:
        for kind, records in commit.records.items():
            key = self._key(f"records:{kind}")
            kept = {name: value for name, value in records.items() if value is not None}
            yield from _in_pages("HSET", key, list(chain.from_iterable(kept.items())))
            yield from _in_pages("HDEL", key, list(records.keys() - kept))
        for index, members in commit.indexes.items():
            key = self._key(f"index:{index}")
            yield from _in_pages("ZADD", key, [it for name in members if members[name] for it in (0, name)])
            yield from _in_pages("ZREM", key, [name for name in members if not members[name]])
        for change in logged:
            yield "XADD", self._key("changes"), f"{change.seq}-{change.time}", "body", change.body

    def _set_head(self, head: Head) -> Iterator[Command]:
        yield "HSET", self._key("head"), *chain.from_iterable(asdict(head).items())
        yield "SADD", _FORESTS, self.forest
        yield "SETNX", _FORMAT, FORMAT_VERSION

    def _force(self, commands: Iterable[Command], expected: Head | None = None) -> Any:
        """Run commands as one, even in a full Redis. Gives the last reply, or None if the head has moved."""
        stands = f"{expected.revision} {expected.epoch}" if expected else ""
        flat = chain.from_iterable((len(command), *command) for command in commands)
        return self._redis.eval(scripts.FORCE, 1, self._key("head"), stands, *flat)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            raise server.explain(error, self.address) from error


def _in_pages(verb: str, key: str, arguments: Sequence[str | bytes | int]) -> Iterator[Command]:
    """Lua passes a few thousand arguments at most. A page's size is even, so pairs stay whole."""
    for start in range(0, len(arguments), PAGE):
        yield verb, key, *arguments[start : start + PAGE]


def _parse_head(fields: dict[bytes, bytes]) -> Head:
    return Head(**{name.decode(): int(value) for name, value in fields.items()})
