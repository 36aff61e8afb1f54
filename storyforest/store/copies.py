"""Copying forests from one store to another."""

import secrets
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from tempfile import TemporaryDirectory

from storyforest.domain.errors import StoreError
from storyforest.store.contract import Piece, Store
from storyforest.store.forest_notes import REWOUND, notes_of, remove_notes
from storyforest.store.resumption import reach_of, resumed
from storyforest.store.sqlite import SqliteStore

Advance = Callable[[int], None]


def forests_of(store: Store, forest: str | None) -> list[str]:
    """The forest that is named, or all the store's if none is. Raises StoreError for an unknown one."""
    forests = store.forests()
    if forest is not None and forest not in forests:
        raise StoreError(f"{store.address} has no forest {forest!r}.")
    return forests if forest is None else [forest]


def copy(
    source: Store,
    target: Store,
    forest: str | None,
    replace: bool,
    advance: Advance = lambda _: None,
    restoring: bool = False,
) -> list[str]:
    """Copy one forest, or all of them, with their notes. Returns their names.

    A forest that is restored, or that replaces another, resumes past the ids that may have been given since.
    """
    forests = forests_of(source, forest)
    if not forests:
        raise StoreError(f"{source.address} holds no forest, so there is nothing to copy.")
    if _is_same(source, target):
        raise StoreError(f"{source.address} and {target.address} are the same store.")
    # Read first, so that no cursor among them is ahead of its forest.
    notes, lives = notes_of(source.of(forest)) if forest else source.notes(""), source.note_lives()
    with target.writing():
        if not replace:
            _refuse_taken(target, forests)
        taken = target.forests()
        for name in forests:
            with closing(source.of(name).dump()) as dump:
                pieces = _counted(dump, advance)
                if restoring or name in taken:
                    pieces = resumed(name, pieces, reach_of(target.of(name)))
                target.of(name).load(pieces, replace)
            if name in taken:
                remove_notes(target.of(name), REWOUND)
        put_notes(target, notes, lives, replace)
    return forests


def put_notes(target: Store, notes: dict[str, bytes], lives: dict[str, float], replace: bool) -> None:
    for key, value in notes.items():
        if lives.get(key, 1) > 0:
            target.put_note(key, value, lives.get(key) or None, only_if=() if replace else (None,))


@contextmanager
def snapshot(source: Store) -> Iterator[Store]:
    """A store whose dump gives each record once: an SQLite source itself, or a temporary copy of a Redis."""
    if isinstance(source, SqliteStore):
        yield source
    else:
        with (
            TemporaryDirectory(prefix="storyforest-") as folder,
            closing(SqliteStore(f"{folder}/copy.db", source.forest, shared=False)) as file,
            closing(source.dump()) as pieces,
        ):
            file.load(pieces, replace=False)
            yield file


def _counted(pieces: Iterator[Piece], advance: Advance) -> Iterator[Piece]:
    for piece in pieces:
        yield piece
        advance(sum(map(len, piece.records.values())))


def _is_same(source: Store, target: Store) -> bool:
    """One store can have many addresses, so a note is left in one and looked for in the other."""
    key = f"copy/{secrets.token_hex(8)}"
    target.put_note(key, b"", 60)
    found = source.note(key) is not None
    target.put_note(key, None)
    return found


def _refuse_taken(target: Store, forests: Sequence[str]) -> None:
    if taken := sorted(set(forests) & set(target.forests())):
        raise StoreError(
            f"{target.address} already has {', '.join(map(repr, taken))}, and nothing was copied. "
            "Choose with --forest, or overwrite with --replace."
        )
