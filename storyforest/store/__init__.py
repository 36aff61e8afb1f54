"""Where forests are kept. `base` is the contract; `records` and `ledger` give its bytes their meaning."""

import re
from pathlib import Path

from storyforest.errors import StoreError
from storyforest.store.base import Store

DEFAULT_STORE = "storyforest.db"


def is_redis(location: str) -> bool:
    return location.startswith(("redis://", "rediss://", "unix://"))


def safe_address(location: str) -> str:
    """A store's location without its user, password or options, however badly they are escaped."""
    scheme, mark, rest = location.partition("://")
    if not mark:
        return location
    if re.search(r"\?.*=.*@", rest):  # That @ may be within the password, or after it.
        return f"{scheme}://…"
    return f"{scheme}://{rest.rpartition('@')[2].partition('?')[0]}"


def open_store(
    location: str, forest: str, *, create: bool = True, read_only: bool = False, to_replace: bool = False
) -> Store:
    """A store of an older format is upgraded. `read_only` leaves a file as it is, and upgrades a copy.

    `to_replace` opens a Redis even if one of its forests is too damaged to be upgraded.
    """
    # Imported here, so that a command pays for one client alone.
    if is_redis(location):
        from storyforest.store.redis import RedisStore

        return RedisStore(location, safe_address(location), forest, to_replace)
    from storyforest.store.sqlite import SqliteStore

    if "://" in location or not location:
        raise StoreError("A store is the path of a file, or an address that starts with redis://.")
    if not create and not Path(location).exists():
        raise StoreError(f"There is no store at {location}. `storyforest ingest FILE` makes one.")
    return SqliteStore(location, forest, read_only=read_only)
