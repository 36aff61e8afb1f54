"""Forests in Redis: a hash for each kind of record, a sorted set for each index, a stream for the log."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace as changed
from typing import Any

import redis

from storyforest.errors import StaleWriter
from storyforest.store import redis_copying as copying
from storyforest.store import redis_scripts as scripts
from storyforest.store import redis_server as server
from storyforest.store.base import (
    FORMAT_VERSION,
    RECORDS_A_PAGE,
    Commit,
    Head,
    Logged,
    Piece,
    Size,
    Store,
    StoreAway,
    even_when_full,
    making_room,
)
from storyforest.store.redis_keys import FORESTS, NOTES, Keys
from storyforest.store.redis_upgrading import upgrade_store, upgraders_turn


class RedisStore(Store):
    def __init__(self, url: str, address: str, forest: str) -> None:
        self.forest = forest
        self.address = address
        # Any, because the client's annotations mix its blocking and its asyncio results.
        self._redis: Any = server.connect(url, os.environ.get("STORYFOREST_STORE_PASSWORD"))
        self._upgrading_in_epoch: int | None = None
        with self._errors():
            upgrade_store(self._redis, self)
        self.head()

    def head(self) -> Head:
        with self._errors():
            head = server.read_head(self._redis, self._keys)
        if head.revision == copying.UNFINISHED:
            raise StoreAway(
                f"A copy into the forest {self.forest!r} is unfinished. "
                "If it has stopped, run it again with --replace."
            )
        if self._upgrading_in_epoch not in (None, head.epoch):
            raise StaleWriter(f"Another process has taken over the upgrade of {self.forest!r}.")
        if head.format < FORMAT_VERSION and self._upgrading_in_epoch is None:
            self._upgrade()
            return self.head()
        return head

    def get(self, kind: str, keys: Sequence[str]) -> list[bytes | None]:
        with self._errors():
            return list(self._redis.hmget(self._keys.records + kind, keys)) if keys else []

    def records(self, kind: str) -> Iterator[dict[str, bytes]]:
        cursor = None
        while cursor != 0:
            with self._errors():
                cursor, found = self._redis.hscan(
                    self._keys.records + kind, cursor or 0, count=RECORDS_A_PAGE
                )
            if found:
                yield {key.decode(): value for key, value in found.items()}

    def members(self, index: str, after: str, limit: int) -> list[str]:
        with self._errors():
            found = self._redis.zrangebylex(self._keys.index + index, f"({after}", "+", 0, limit)
        return [member.decode() for member in found]

    def seek(self, index: str, prefixes: Sequence[str]) -> list[str | None]:
        with self._errors():
            found = self._redis.eval(scripts.SEEK, 1, self._keys.index + index, *prefixes)
        return [member.decode() if member else None for member in found]

    def log(self, after: int, limit: int) -> list[Logged]:
        with self._errors():
            found = self._redis.xrange(self._keys.log, after + 1, count=limit)
        rows = [(id.split(b"-"), fields[b"body"]) for id, fields in found]
        return [Logged(int(seq), int(time), body) for (seq, time), body in rows]

    def commit(self, commit: Commit) -> Head:
        keys = self._keys
        while True:
            with self._errors(), self._redis.pipeline() as transaction:
                # Every commit, claim and copy writes the head, so watching it alone is enough.
                transaction.watch(keys.head)
                piece = commit.writes(server.read_head(transaction, keys))
                commands = list(keys.write(piece))
                if journal := transaction.get(keys.copying):
                    commands += copying.journal_entry(journal, piece)
                if even_when_full.get():
                    if server.force(self._redis, keys, commands, commit.expected, journal) is not None:
                        return commit.head
                elif server.transact(transaction, commands):
                    return commit.head

    def trim(self, first: int) -> None:
        with self._errors():
            self._redis.xtrim(self._keys.log, minid=first, approximate=False)

    def rewrite_log(self, rewrite: Callable[[bytes], bytes]) -> None:
        with self._errors():
            copying.rewrite_log(self._redis, self, rewrite)

    def claim(self) -> int:
        while True:
            head = self.head()
            if self._move_head(head, changed(head, epoch=head.epoch + 1)):
                return head.epoch + 1

    def turn(self) -> AbstractContextManager[object]:
        return nullcontext()

    def dump(self) -> Generator[Piece, None, None]:
        with self._errors():
            yield from copying.Dump(self._redis, self)

    def load(self, pieces: Iterable[Piece], replace: bool) -> None:
        with self._errors():
            copying.load(self._redis, self, pieces, replace)

    def forests(self) -> list[str]:
        with self._errors():
            return sorted(name.decode() for name in self._redis.smembers(FORESTS))

    def size(self) -> Size:
        with self._errors():
            memory = self._redis.info("memory")
        return Size(memory["used_memory"], memory.get("maxmemory") or None)

    def note(self, key: str) -> bytes | None:
        with self._errors():
            value: bytes | None = self._redis.eval(scripts.READ_NOTE, 3, *NOTES, key)
        return value

    def notes(self, prefix: str) -> dict[str, bytes]:
        with self._errors():
            flat = self._redis.eval(scripts.READ_NOTES, 3, *NOTES, prefix)
        return {key.decode(): value for key, value in zip(flat[::2], flat[1::2], strict=True)}

    def note_lives(self) -> dict[str, float]:
        with self._errors():
            now, _ = self._redis.time()
            return {key.decode(): at - now for key, at in self._redis.zscan_iter(NOTES[1], count=1000)}

    def put_note(
        self,
        key: str,
        value: bytes | None,
        seconds: float | None = None,
        only_if: Sequence[bytes | None] = (),
    ) -> bool:
        marked = [b"" if each is None else b"=" + each for each in (value, *only_if)]
        with self._errors():
            return bool(self._redis.eval(scripts.PUT_NOTE, 3, *NOTES, key, seconds or 0, *marked))

    def warnings(self) -> list[str]:
        with self._errors():
            return server.warnings(self._redis)

    def close(self) -> None:
        self._redis.close()

    def _move_head(self, old: Head, new: Head) -> bool:
        """False if the forest no longer stands at `old`."""
        keys = self._keys
        with self._errors():
            journal = self._redis.get(keys.copying)
            return server.force(self._redis, keys, keys.set_head(new), old, journal) is not None

    def _upgrade(self) -> None:
        """Returns when the forest is upgraded, or when another process has taken over."""
        from storyforest.store import migration  # It needs much that no other opening does.

        with upgraders_turn(self), self._errors(), making_room(), suppress(StaleWriter):
            head = server.read_head(self._redis, self._keys)
            if head.format < FORMAT_VERSION and self._move_head(head, changed(head, epoch=head.epoch + 1)):
                own = self.of(self.forest)
                own._upgrading_in_epoch = head.epoch + 1
                if head.revision:
                    migration.upgrade_forest(own)
                head = own.head()
                self._move_head(head, changed(head, epoch=head.epoch + 1, format=FORMAT_VERSION))

    @property
    def _keys(self) -> Keys:
        return Keys(self.forest)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        try:
            yield
        except redis.RedisError as error:
            raise server.explain(error, self.address) from error
