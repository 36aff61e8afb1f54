"""Where the index of a forest is kept."""

import logging
import os
import shutil
from collections.abc import Iterable
from contextlib import suppress
from functools import lru_cache
from hashlib import blake2b
from pathlib import Path
from tempfile import TemporaryDirectory

from storyforest.store import is_redis
from storyforest.store.contract import Store

log = logging.getLogger("storyforest")


def folder_of(store: Store) -> Path | None:
    """The index's folder: beside an SQLite file, or for Redis in the user's cache.

    None for a store in memory.
    """
    return None if store.address == ":memory:" else _root_of(store) / _safe_name(store.forest)


def remove_folders_except(store: Store, forests: Iterable[str]) -> None:
    """Delete the indexes of the store's other forests, which have been dropped."""
    if folder := folder_of(store):
        kept = set(map(_safe_name, forests))
        with suppress(OSError):  # There may be none yet.
            for other in folder.parent.iterdir():
                if other.name not in kept and (other / "turn.lock").exists():
                    shutil.rmtree(other, ignore_errors=True)


def has_index(store: Store) -> bool:
    """Whether the forest has an index on disk, if only in a temporary folder. It does not import Tantivy."""
    if not (folder := folder_of(store)):
        return False
    is_open = store.forest in store.index_home.opened
    return is_open or os.path.isdir(folder)  # noqa: PTH112  # It is False for a forbidden folder too.


def _root_of(store: Store) -> Path:
    home = store.index_home
    if home.root:
        return home.root / _safe_name(home.location)
    if not is_redis(home.location):
        return Path(f"{home.location}.search")
    try:
        cache = os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache"
    except RuntimeError:  # A container's user may have no home, and no entry in /etc/passwd.
        cache = _scratch().name
    return Path(cache, "storyforest", "search", _safe_name(home.location))


@lru_cache(maxsize=1)
def _scratch() -> TemporaryDirectory[str]:
    """It is deleted when the process ends."""
    log.warning("There is no home folder to keep the search index in. Name a folder for it with --index.")
    return TemporaryDirectory(prefix="storyforest-search-")


def _safe_name(text: str) -> str:
    """A forest's name may hold a slash, or differ from another's only in case."""
    return blake2b(text.encode(), digest_size=12).hexdigest()
