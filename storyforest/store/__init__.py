"""Where forests are kept. `base` is the contract; `records` and `ledger` give its bytes their meaning."""

from pathlib import Path

from storyforest.errors import StoreError
from storyforest.store.base import Store

DEFAULT_STORE = "storyforest.db"


def is_redis(location: str) -> bool:
    return location.startswith(("redis://", "rediss://", "unix://"))


def open_store(location: str, forest: str, *, create: bool = True) -> Store:
    # Imported here, so that a command pays for one client alone.
    if is_redis(location):
        from storyforest.store.redis import RedisStore

        return RedisStore(location, forest)
    from storyforest.store.sqlite import SqliteStore

    if "://" in location or not location:
        raise StoreError("A store is the path of a file, or an address that starts with redis://.")
    if not create and not Path(location).exists():
        raise StoreError(f"There is no store at {location}. `storyforest ingest FILE` makes one.")
    return SqliteStore(location, forest)
