"""Backing up and restoring. A backup is a checked, sealed copy of a store in a new SQLite file."""

import shutil
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from storyforest.domain.errors import StoreError
from storyforest.engine.stores import open_store, upgrade_records
from storyforest.store import copies, is_redis
from storyforest.store.contract import Store, StoreDamaged
from storyforest.store.copies import Advance
from storyforest.store.integrity import check
from storyforest.store.seals import seal
from storyforest.store.sqlite import SqliteStore

_UNFINISHED = ".unfinished-"
_SQLITE_SUFFIXES = ("", "-wal", "-shm", "-journal")


@dataclass
class Transferred:
    """What `transfer` has done."""

    forests: list[str]
    # If the target was a damaged file: where that now is, and its other forests that were sound.
    set_aside: Path | None = None
    rescued: list[str] = field(default_factory=list)


def back_up(source: Store, path: Path, forest: str | None, advance: Advance = lambda _: None) -> list[str]:
    """Save one forest, or all, in a new file, and return their names.

    The file appears only once it is checked.
    """
    _refuse_existing(path)
    source.verify()
    with _draft_of(path) as draft:
        with closing(SqliteStore(str(draft), "", shared=False)) as target:
            forests = copies.copy(source, target, forest, False, advance)
            _require_sound(target, forests, source.address, "No backup was made")
            if not isinstance(source, SqliteStore):
                target.compact()  # It has held what writers deleted during the dump.
        seal(draft)
        _refuse_existing(path)
        draft.rename(path)
    return forests


def transfer(
    source: Store,
    location: str,
    forest: str | None,
    *,
    replace: bool,
    restoring: bool,
    advance: Advance = lambda _: None,
) -> Transferred:
    """Restore or copy into the store at a location. It is not touched until the source is checked."""
    forests = copies.forests_of(source, forest)
    source.verify()
    # A sealed file was checked when it was made. A plain copy harms nothing, and may keep a damaged forest.
    if (restoring or replace) and not (isinstance(source, SqliteStore) and source.is_sealed):
        _require_sound(source, forests, source.address, "Nothing was changed")
    restoring |= isinstance(source, SqliteStore) and source.is_backup
    is_file = not is_redis(location) and Path(location).is_file()
    if is_file and isinstance(source, SqliteStore) and Path(location).samefile(source.address):
        raise StoreError(f"{source.address} and {location} are the same store.")
    try:
        target = _open_sound(location)
    except StoreDamaged as error:
        if not replace:
            raise StoreDamaged(f"{error} With --replace, it is set aside and a new one is made.") from error
        return _replace_damaged(source, Path(location).resolve(), forest, advance)
    with closing(target):
        return Transferred(copies.copy(source, target, forest, replace, advance, restoring))


def _open_sound(location: str) -> Store:
    target = open_store(location, "", to_replace=True)
    try:
        target.verify()
    except BaseException:
        target.close()
        raise
    return target


def _require_sound(store: Store, forests: Sequence[str], address: str, outcome: str) -> None:
    for name in forests:
        with closing(check(store.of(name))) as problems:
            if problem := next(problems, None):
                raise StoreDamaged(
                    f"The forest {name!r} in {address} is damaged: {problem}. {outcome}. `storyforest check` "
                    "lists the damage, and `storyforest copy` to a new file keeps the forest as it is."
                )


def _replace_damaged(source: Store, path: Path, forest: str | None, advance: Advance) -> Transferred:
    """SQLite cannot mend a file by writing to it. So it is set aside, and a new file takes its name."""
    names = (path.with_name(f"{path.name}.damaged-{number}") for number in count(1))
    aside = next(name for name in names if not name.exists())
    with _draft_of(path) as draft:
        with closing(SqliteStore(str(draft), "")) as target:
            forests = copies.copy(source, target, forest, True, advance, restoring=True)
            rescued = _rescue(path, target)
        for suffix in _SQLITE_SUFFIXES[1:]:
            with suppress(FileNotFoundError):
                Path(f"{path}{suffix}").rename(f"{aside}{suffix}")
        shutil.copymode(path, draft)
        path.rename(aside)
        draft.rename(path)
    return Transferred(forests, aside, rescued)


def _rescue(path: Path, target: Store) -> list[str]:
    """Copies what the target lacks and the damage has spared: whole forests, and the notes."""
    rescued = []
    with (
        suppress(StoreError),
        closing(SqliteStore(str(path), "", upgrade_records, read_only=True)) as damaged,
    ):
        for name in sorted(set(damaged.forests()) - set(target.forests())):
            with suppress(StoreError):
                _require_sound(damaged, [name], damaged.address, "")
                rescued += copies.copy(damaged, target, name, False, restoring=True)
        copies.put_notes(target, damaged.notes(""), damaged.note_lives(), replace=False)
    return rescued


@contextmanager
def _draft_of(path: Path) -> Iterator[Path]:
    """A place beside a file in which to make it. What killed runs have left in its folder is removed."""
    try:
        for lock in path.parent.glob(f"*{_UNFINISHED}*/lock"):
            with suppress(sqlite3.Error), _locked(lock):
                shutil.rmtree(lock.parent, ignore_errors=True)
        with (
            TemporaryDirectory(prefix=path.name + _UNFINISHED, dir=path.parent) as folder,
            _locked(Path(folder, "lock")),
        ):
            yield Path(folder, "copy.db")
    except OSError as error:
        raise StoreError(f"{path} cannot be written: {error.strerror}.") from error
    except sqlite3.Error as error:
        raise StoreError(f"{path} cannot be written: {error}.") from error


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    """An empty database serves as a lock that ends with its process, on any system."""
    with closing(sqlite3.connect(path, timeout=0, isolation_level=None)) as db:
        db.execute("BEGIN EXCLUSIVE")
        yield


def _refuse_existing(path: Path) -> None:
    if path.exists():
        raise StoreError(f"{path} exists, and a backup overwrites nothing. Give a new name.")
