"""Where the index of a forest is kept."""

import os
from hashlib import blake2b
from pathlib import Path

from storyforest.store import is_redis
from storyforest.store.contract import Store


def folder_of(store: Store) -> Path | None:
    """The index's folder: beside an SQLite file, or for Redis in the user's cache.

    None for a store in memory.
    """
    home = store.index_home
    if store.address == ":memory:":
        return None
    if home.root:
        root = home.root / _safe_name(home.location)
    elif is_redis(home.location):
        cache = os.environ.get("XDG_CACHE_HOME") or Path("~/.cache").expanduser()
        root = Path(cache, "storyforest", "search", _safe_name(home.location))
    else:
        root = Path(f"{home.location}.search")
    return root / _safe_name(store.forest)


def has_index(store: Store) -> bool:
    """Whether the forest has an index on disk, if only in a temporary folder. It does not import Tantivy."""
    if not (folder := folder_of(store)):
        return False
    is_open = store.forest in store.index_home.opened
    return is_open or os.path.isdir(folder)  # noqa: PTH112  # It is False for a forbidden folder too.


def _safe_name(text: str) -> str:
    """A forest's name may hold a slash, or differ from another's only in case."""
    return blake2b(text.encode(), digest_size=12).hexdigest()
