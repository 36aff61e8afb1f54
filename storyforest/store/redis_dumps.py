"""A whole forest out of Redis, and into it; and a log into a rewritten one.

Redis has no snapshot that a client can read. So while a forest is read, each commit also puts its writes
in a journal. What was read, with the journal played over it, is the forest after the last of them.
"""

import secrets
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace as changed
from typing import Any

import redis
from msgspec import msgpack

from storyforest.domain.errors import StaleWriter, StoreError
from storyforest.store import redis_server as server
from storyforest.store.contract import PAGE, Head, Piece, Store
from storyforest.store.redis_keys import Command, Keys
from storyforest.store.redis_records import Records
from storyforest.store.redis_rows import Rows
from storyforest.store.redis_scripts import SWAP_LOG
from storyforest.store.redis_writes import append, commands_for

UNFINISHED = -1  # The revision of a forest while it is loaded.
LEASE_SECONDS = 60  # After which writers stop keeping a journal for a copy that has died.


def journal_entry(journal: bytes, piece: Piece) -> Iterator[Command]:
    """The commands that add a commit's writes to the journal of a running dump."""
    yield "RPUSH", journal, msgpack.encode(changed(piece, log=[]))
    yield "EXPIRE", journal, LEASE_SECONDS


class Dump:
    """The pieces of one forest, read while its writer carries on."""

    def __init__(self, client: Any, store: Store) -> None:
        self._redis = client
        self._store = store
        self._keys = Keys(store.forest)
        self._journal = f"{self._keys.prefix}journal:{secrets.token_hex(8)}".encode()
        self._head = Head()

    def __iter__(self) -> Iterator[Piece]:
        keys = self._keys
        self._store.head()  # Raises if the forest is being loaded.
        # Touching the head sends a commit that is under way round again, and then it sees the journal.
        touch = ("APPEND", keys.head, "")
        lease = ("SET", keys.copying, self._journal, "NX", "EX", LEASE_SECONDS)
        while not server.force(self._redis, keys, [touch, lease]):
            time.sleep(1)  # Copies of one forest take turns.
        try:
            self._head = self._store.head()
            for piece in self._contents():
                yield piece
                yield from self._catch_up()
            needed = self._store.head().revision
            yield from self._catch_up()
            if self._head.revision < needed:
                raise self._lost()
        finally:
            with suppress(redis.RedisError):
                if self._redis.get(keys.copying) == self._journal:
                    self._redis.unlink(keys.copying, self._journal)
        yield from self._store.dump_log(self._head)

    def _contents(self) -> Iterator[Piece]:
        records = Records(self._redis, self._keys)
        kinds = {records.kind_of(name) for names in _scan(self._redis, self._keys) for name in names}
        for kind in sorted(kinds - {""}):
            yield from (Piece({kind: dict(page)}) for page in records.scan(kind))
        for page in Rows(self._redis, self._keys).scan():
            yield Piece(indexes={index: dict.fromkeys(members, True) for index, members in page.items()})

    def _catch_up(self) -> Iterator[Piece]:
        if self._redis.getex(self._keys.copying, LEASE_SECONDS) != self._journal:
            raise self._lost()
        for _ in range(self._redis.llen(self._journal)):
            if not (entry := self._redis.lpop(self._journal)):
                raise self._lost()
            piece = msgpack.decode(entry, type=Piece)
            if piece.head and piece.head.revision == self._head.revision + 1:
                self._head = piece.head
                yield changed(piece, head=None)

    def _lost(self) -> StoreError:
        return StoreError(
            f"The copy of {self._store.forest!r} has lost track of its writer: it stood still for "
            f"{LEASE_SECONDS} seconds, or the forest was replaced. Run it again."
        )


def load(client: Any, store: Store, pieces: Iterable[Piece], replace: bool) -> None:
    """Write a dump into a forest.

    Until its last piece the forest is marked unfinished, and cannot be opened.
    """
    keys = Keys(store.forest)
    before = server.read_head(client, keys)
    if before.revision and not replace:
        raise StoreError(f"{store.address} already has the forest {store.forest!r}.")
    loading = Head(UNFINISHED, before.epoch + 1)

    def force(commands: Iterable[Command], expected: Head) -> None:
        if server.force(client, keys, commands, expected) is None:
            raise StaleWriter(f"Another process is writing to the forest {store.forest!r}. Stop it first.")

    def clear() -> None:
        for names in _scan(client, keys):
            if names := [name for name in names if name != keys.head]:
                force([("UNLINK", name) for name in names], loading)

    client.unlink(keys.copying)  # A copy out of the forest cannot go on.
    force(keys.set_head(loading), before)
    try:
        clear()
        for piece in pieces:
            while True:
                with client.pipeline() as transaction:
                    transaction.watch(keys.head)
                    if server.read_head(transaction, keys) != loading:
                        raise StaleWriter(f"Another process is loading the forest {store.forest!r}.")
                    commands = commands_for(transaction, keys, piece.no_earlier_than(loading.epoch))
                    if server.transact(transaction, commands):
                        break
    except BaseException:
        with suppress(StoreError, redis.RedisError):
            clear()
            if not before.revision:  # But one that was being replaced must not pass for a new, empty forest.
                force(keys.set_head(changed(loading, revision=0)), loading)
        raise


def drop(client: Any, forest: str) -> None:
    """Delete all of a forest's keys in one step, and leave it an empty head in a new epoch."""
    keys = Keys(forest)
    while True:
        head, journal = server.read_head(client, keys), client.get(keys.copying)
        empty = Head(epoch=head.epoch + 1)
        deletions = [("UNLINK", *names) for names in _scan(client, keys) if names]
        commands = [*deletions, *keys.set_head(empty), ("SET", keys.dropped, empty.epoch)]
        if server.force(client, keys, commands, head, journal) is not None:
            return


def rewrite_log(client: Any, store: Store, rewrite: Callable[[bytes], bytes]) -> None:
    """Rewrite each change's body. A stream cannot be edited, so a new one is filled and takes its place."""
    keys = Keys(store.forest)
    draft = f"{keys.prefix}draft:{secrets.token_hex(8)}"
    epoch, after, length = store.head().epoch, 0, 0
    while True:
        while log := store.log(after, PAGE):
            commands = append(draft, [change._replace(body=rewrite(change.body)) for change in log])
            server.force(client, keys, [*commands, ("EXPIRE", draft, LEASE_SECONDS)])
            after, length = log[-1].seq, length + len(log)
        if not length:
            return
        outcome = client.eval(SWAP_LOG, 3, keys.log, draft, keys.head, length, after, epoch)
        if outcome == b"done":
            return
        if outcome == b"lost":
            raise StaleWriter(f"The forest {store.forest!r} was taken over while its log was rewritten.")


def _scan(client: Any, keys: Keys) -> Iterator[list[str]]:
    cursor = None
    while cursor != 0:
        cursor, names = client.scan(cursor or 0, match=keys.prefix + "*", count=PAGE)
        yield [name.decode() for name in names]
