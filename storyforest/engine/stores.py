"""Opening a store, which upgrades one of an older format."""

import os
from os import PathLike
from pathlib import Path

from storyforest.domain.errors import StoreError
from storyforest.store import is_redis, safe_address
from storyforest.store.contract import Store


def open_store(
    location: str, forest: str, *, create: bool = True, read_only: bool = False, to_replace: bool = False
) -> Store:
    """Open a forest in an SQLite file or a Redis, and upgrade a store of an older format.

    `read_only` leaves an older file as it is, and upgrades a copy.

    `to_replace` opens a Redis even if one of its forests is too damaged to be upgraded.
    """
    # Imported here, so that a command pays for one client alone.
    if is_redis(location):
        from storyforest.store.redis import RedisStore

        return RedisStore(location, safe_address(location), forest, upgrade_records, to_replace)
    from storyforest.store.sqlite import SqliteStore

    if "://" in location or not location:
        raise StoreError("A store is the path of a file, or an address that starts with redis://.")
    if not create and not Path(location).exists():
        raise StoreError(f"There is no store at {location}. `storyforest ingest FILE` makes one.")
    return SqliteStore(location, forest, upgrade_records, read_only=read_only)


def is_open_elsewhere(location: str) -> bool:
    """Whether another process seems to have this SQLite file open. Ask before opening it.

    SQLite removes the write-ahead log when the last connection closes.
    """
    return not is_redis(location) and os.path.exists(f"{os.path.realpath(location)}-wal")  # noqa: PTH110


def with_index(store: Store, folder: str | PathLike[str] | None) -> Store:
    """Have the store's search indexes kept under this folder, and not in their default place."""
    store.index_home.root = Path(folder).absolute() if folder else None
    return store


def upgrade_records(store: Store) -> None:
    from storyforest.engine import migration  # It needs much that no other opening does.

    migration.upgrade_forest(store)
