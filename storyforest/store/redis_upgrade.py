"""Upgrading a format 1 Redis store, which takes many commits and may be killed between any two.

A head was a hash in format 1, and is a string now. Changing its type stops the old release's processes for
good, for they can no longer read it. The head then says `format` 1 until the forest is done, and whoever
meets such a head either waits for the process that is upgrading the forest, or takes over from a dead one.
"""

import secrets
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import Any

from storyforest.domain.errors import StaleWriter, StoreError
from storyforest.store import redis_server as server
from storyforest.store.contract import FORMAT_VERSION, PAGE, Head, Store, check_format
from storyforest.store.format_1 import REBUILT_INDEXES
from storyforest.store.redis_keys import FORMAT, Command, Keys
from storyforest.store.redis_rows import Rows

UPGRADING = -FORMAT_VERSION  # The store's format meanwhile. The old release refuses it.
LEASE_SECONDS = 10.0


def upgrade_store(client: Any, store: Store) -> None:
    """Upgrade every forest of an older store, and then mark the store as current."""
    found = int(client.get(FORMAT) or FORMAT_VERSION)
    if found == FORMAT_VERSION:
        return
    if found != UPGRADING:
        check_format(found, store.address)
        server.force(client, Keys(""), [("SET", FORMAT, UPGRADING)])
    # Every forest is closed to the old release before the first is changed.
    heads = {forest: server.read_head(client, Keys(forest)) for forest in store.forests()}
    for forest, head in heads.items():
        if head.revision > 0:  # One that was being loaded will be loaded again.
            store.of(forest).head()  # This upgrades it.
    server.force(client, Keys(""), [("SET", FORMAT, FORMAT_VERSION)])


def move_indexes(client: Any, keys: Keys, head: Head) -> None:
    """Format 1 had a sorted set for each index. Their rows move into blocks, a page in each atomic step."""

    def force(commands: list[Command]) -> None:
        if server.force(client, keys, commands, head) is None:
            raise StaleWriter("Another process has taken over the upgrade.")

    names = client.scan_iter(keys.format_1_index + "*", count=PAGE)
    while some := list(islice(names, PAGE)):
        for name in some:
            index = name.decode().removeprefix(keys.format_1_index)
            while not index.startswith(REBUILT_INDEXES) and (members := client.zrange(name, 0, PAGE - 1)):
                rows = {index: dict.fromkeys(map(bytes.decode, members), True)}
                force([*Rows(client, keys).write(rows), ("ZREM", name, *members)])
        force([("UNLINK", *some)])


@contextmanager
def upgraders_turn(store: Store) -> Iterator[None]:
    """A lease, so that two processes do not keep taking a forest from each other. Epochs make it safe."""
    key, holder, done = f"upgrade/{store.forest}", secrets.token_bytes(8), threading.Event()

    def take() -> bool:
        return store.put_note(key, holder, LEASE_SECONDS, only_if=(None, holder))

    def renew() -> None:
        while not done.wait(LEASE_SECONDS / 4):
            with suppress(StoreError):
                take()

    while not take():
        time.sleep(0.1)
    renewer = threading.Thread(target=renew, daemon=True)
    renewer.start()
    try:
        yield
    finally:
        done.set()
        renewer.join()
        with suppress(StoreError):
            store.put_note(key, None, only_if=[holder])
