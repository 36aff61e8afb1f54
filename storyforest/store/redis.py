"""Forests in Redis: hashes for the records, a sorted set for the indexes, a stream for the log."""

import logging
import os
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import replace as changed
from datetime import UTC, datetime
from functools import wraps
from typing import Any, Concatenate, ParamSpec, TypeVar

import redis

from storyforest.domain.errors import StaleWriter
from storyforest.store import redis_dumps as copying
from storyforest.store import redis_scripts as scripts
from storyforest.store import redis_server as server
from storyforest.store.contract import (
    FORMAT_VERSION,
    Commit,
    Head,
    IndexHome,
    Logged,
    Piece,
    Size,
    Store,
    StoreAway,
    StoreDamaged,
    Upgrade,
    even_when_full,
)
from storyforest.store.redis_files import rewrite_files
from storyforest.store.redis_keys import FORESTS, NOTES, Keys
from storyforest.store.redis_primary import Primary
from storyforest.store.redis_records import Records
from storyforest.store.redis_rows import Rows
from storyforest.store.redis_upgrade import move_indexes, upgrade_store, upgraders_turn
from storyforest.store.redis_writes import commands_for, read_log

P = ParamSpec("P")
T = TypeVar("T")

_LOSS_NOTES = "loss/"
_LOSS_SHOWN_SECONDS = 7 * 86400

log = logging.getLogger("storyforest")


def _on_the_primary(
    method: Callable[Concatenate["RedisStore", P], T],
) -> Callable[Concatenate["RedisStore", P], T]:
    """A replica refuses a write whole, so the method can be run again once the primary is found."""

    @wraps(method)
    def following(store: "RedisStore", /, *args: P.args, **kwargs: P.kwargs) -> T:
        with store._errors():
            try:
                return method(store, *args, **kwargs)
            except redis.RedisError as error:
                if not (server.is_read_only(error) and store._primary.find()):
                    raise
                return method(store, *args, **kwargs)

    return following


def _put_note(client: Any, key: str, seconds: float | None, *values: bytes | None) -> Any:
    """The first value is the new one, and the others are those that it may replace."""
    marked = [b"" if each is None else b"=" + each for each in values]
    return client.eval(scripts.PUT_NOTE, 3, *NOTES, key, seconds or 0, *marked)


class RedisStore(Store):
    """The `Store` on Redis. A commit returns only once every replica holds it."""

    def __init__(
        self, url: str, address: str, forest: str, upgrade: Upgrade, to_replace: bool = False
    ) -> None:
        self._upgrade_records = upgrade
        self.forest = forest
        self.address = address
        self.index_home = IndexHome(address)
        self._primary = Primary(url, address, os.environ.get("STORYFOREST_STORE_PASSWORD"))
        # By forest, the latest head that this process has seen on the primary and all its replicas.
        self._confirmed: dict[str, Head] = {}
        self._upgrading_in_epoch: int | None = None
        with self._errors(), suppress(StoreDamaged) if to_replace else nullcontext():
            self._primary.keep_watch()
            upgrade_store(self._redis, self)
        self.head()

    @_on_the_primary
    def head(self) -> Head:
        self._primary.keep_watch()
        confirmed = self._confirmed.get(self.forest, Head())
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
        elif head.seq < confirmed.seq and int(self._redis.get(self._keys.dropped) or 0) > confirmed.epoch:
            self._confirmed.pop(self.forest, None)  # It was dropped since, and has lost nothing.
        elif head.seq < confirmed.seq:
            self._resume_past(confirmed)
        else:
            return head
        return self.head()

    def get(self, kind: str, keys: Sequence[str]) -> list[bytes | None]:
        with self._errors():
            return Records(self._redis, self._keys).get(kind, keys)

    def records(self, kind: str) -> Iterator[dict[str, bytes]]:
        with self._errors():
            yield from Records(self._redis, self._keys).scan(kind)

    def members(self, index: str, after: str, limit: int) -> list[str]:
        with self._errors():
            return Rows(self._redis, self._keys).members(index, after, limit)

    def seek(self, index: str, prefixes: Sequence[str]) -> list[str | None]:
        with self._errors():
            return Rows(self._redis, self._keys).seek(index, prefixes)

    def log(self, after: int, limit: int) -> list[Logged]:
        """Only changes that the replicas hold, so that no failover takes back one that has been seen."""
        confirmed = self._confirmed.get(self.forest, Head())
        logged = self._read_log(after, limit)
        if logged and logged[-1].seq > confirmed.seq:
            confirmed = self._confirm()
            logged = self._read_log(after, limit)  # The primary may have changed meanwhile.
        return [change for change in logged if change.seq <= confirmed.seq]

    def commit(self, commit: Commit) -> Head:
        self.confirm()  # Nothing is built on a commit that could still be lost.
        self._write(commit)
        confirmed = self._confirm()
        if confirmed.revision < commit.head.revision or confirmed.seq < commit.head.seq:
            raise StoreAway(f"Redis at {self.address} failed over before its replicas held the commit.")
        return commit.head

    def confirm(self) -> None:
        if self.head() != self._confirmed.get(self.forest):
            self._confirm()

    @_on_the_primary
    def trim(self, first: int) -> None:
        self._redis.xtrim(self._keys.log, minid=first, approximate=False)

    def rewrite_log(self, rewrite: Callable[[bytes], bytes]) -> None:
        with self._errors():
            copying.rewrite_log(self._redis, self, rewrite)

    def drop_indexes(self, prefix: str) -> None:
        with self._errors():
            head = self.head()
            for page in Rows(self._redis, self._keys).scan(prefix):
                dropped = {index: dict.fromkeys(members, False) for index, members in page.items()}
                if not self._force(Piece(indexes=dropped), head):
                    raise StaleWriter(f"Another process has written to the forest {self.forest!r}.")

    def claim(self) -> int:
        while True:
            head = self.head()
            if self._move_head(head, changed(head, epoch=head.epoch + 1)):
                return head.epoch + 1

    @contextmanager
    def writing(self) -> Iterator[None]:
        yield
        # A batch that is tried again finds itself stored, and commits nothing. It is not safe for all that.
        self.confirm()

    def dump(self) -> Generator[Piece, None, None]:
        with self._errors():
            self.confirm()
            yield from copying.Dump(self._redis, self)

    def load(self, pieces: Iterable[Piece], replace: bool) -> None:
        with self._errors():
            copying.load(self._redis, self, pieces, replace)
        self._confirmed.pop(self.forest, None)
        self.confirm()

    @_on_the_primary
    def drop(self) -> None:
        copying.drop(self._redis, self.forest)
        self.put_note(_LOSS_NOTES + self.forest, None)
        self.confirm()

    def scrub(self) -> list[str]:
        with self._errors():
            return rewrite_files(self._redis)

    def forests(self) -> list[str]:
        with self._errors():
            self._primary.keep_watch()
            return sorted(name.decode() for name in self._redis.smembers(FORESTS))

    def size(self) -> Size:
        with self._errors():
            memory = self._redis.info("memory")
        return Size(memory["used_memory"], memory.get("maxmemory") or None)

    @_on_the_primary
    def note(self, key: str) -> bytes | None:
        value: bytes | None = self._redis.eval(scripts.READ_NOTE, 3, *NOTES, key)
        return value

    @_on_the_primary
    def notes(self, prefix: str) -> dict[str, bytes]:
        flat = self._redis.eval(scripts.READ_NOTES, 3, *NOTES, prefix)
        return {key.decode(): value for key, value in zip(flat[::2], flat[1::2], strict=True)}

    def note_lives(self) -> dict[str, float]:
        with self._errors():
            now, _ = self._redis.time()
            return {key.decode(): at - now for key, at in self._redis.zscan_iter(NOTES[1], count=1000)}

    @_on_the_primary
    def put_note(
        self,
        key: str,
        value: bytes | None,
        seconds: float | None = None,
        only_if: Sequence[bytes | None] = (),
    ) -> bool:
        return bool(_put_note(self._redis, key, seconds, value, *only_if))

    @_on_the_primary
    def put_notes(self, notes: Mapping[str, bytes | None], seconds: float | None = None) -> None:
        with self._redis.pipeline(transaction=False) as pipeline:
            for key, value in notes.items():
                _put_note(pipeline, key, seconds, value)
            pipeline.execute()

    def warnings(self) -> list[str]:
        with self._errors():
            return server.warnings(self._redis) + [loss.decode() for loss in self.notes(_LOSS_NOTES).values()]

    def close(self) -> None:
        self._primary.close()

    @property
    def _redis(self) -> Any:
        return self._primary.client

    def _read_log(self, after: int, limit: int) -> list[Logged]:
        with self._errors():
            return read_log(self._redis, self._keys, after, limit)

    @_on_the_primary
    def _write(self, commit: Commit) -> None:
        keys = self._keys
        while True:
            with self._redis.pipeline() as transaction:
                # Every commit, claim and copy writes the head, so watching it alone is enough.
                transaction.watch(keys.head)
                piece = commit.writes(server.read_head(transaction, keys))
                commands = commands_for(transaction, keys, piece)
                if journal := transaction.get(keys.copying):
                    commands += copying.journal_entry(journal, piece)
                if even_when_full.get():
                    if server.force(self._redis, keys, commands, commit.expected, journal) is not None:
                        return
                elif server.transact(transaction, commands):
                    return

    @_on_the_primary
    def _force(self, piece: Piece, expected: Head) -> bool:
        """Writes even to a full Redis. False if the forest no longer stands at `expected`."""
        keys = self._keys
        commands = commands_for(self._redis, keys, piece)
        if journal := self._redis.get(keys.copying):
            commands += copying.journal_entry(journal, piece)
        return server.force(self._redis, keys, commands, expected, journal) is not None

    def _move_head(self, old: Head, new: Head) -> bool:
        return self._force(Piece(head=new), old)

    def _replicated_head(self) -> Head:
        return self._primary.replicated(lambda client: server.read_head(client, self._keys))

    @_on_the_primary
    def _confirm(self) -> Head:
        head = self._replicated_head()
        if head.seq >= self._confirmed.get(self.forest, head).seq:
            self._confirmed[self.forest] = head
        return head

    def _resume_past(self, lost: Head) -> None:
        """The head has gone backwards: a replica that had been given up was promoted, or Redis lost data."""
        from storyforest.store import resumption  # It needs much that no other opening does.

        head = self._replicated_head()  # From the primary, for a replica may merely be behind.
        if head.seq >= lost.seq or head.revision == copying.UNFINISHED:
            return
        state = resumption.state_of(self.get("state", [""])[0])
        if self._force(
            resumption.resumption(self.forest, head, state, resumption.Reach(lost.seq, state)), head
        ):
            loss = (
                f"On {datetime.now(UTC):%Y-%m-%d at %H:%M} UTC the forest {self.forest!r} was found to have "
                f"lost its changes after number {head.seq}. Send those articles again: docs/operations.md "
                "says how. No lost id or number is used again."
            )
            log.error("%s", loss)
            self.put_note(_LOSS_NOTES + self.forest, loss.encode(), _LOSS_SHOWN_SECONDS)

    def _upgrade(self) -> None:
        """Returns when the forest is upgraded, or when another process has taken over."""
        with upgraders_turn(self), self._errors(), suppress(StaleWriter):
            head = server.read_head(self._redis, self._keys)
            if head.format < FORMAT_VERSION and self._move_head(head, changed(head, epoch=head.epoch + 1)):
                own = self.of(self.forest)
                own._upgrading_in_epoch = head.epoch + 1
                if head.revision:
                    move_indexes(self._redis, self._keys, own.head())
                    self._upgrade_records(own)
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
            explained = server.explain(error, self.address)
            if isinstance(explained, StoreAway):
                self._primary.find()  # So that the caller's next try goes to the right server.
            raise explained from error
