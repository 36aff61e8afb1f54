"""The notes that belong to one forest, and so are copied and dropped with it. A key is KIND/FOREST/…."""

from collections.abc import Sequence
from typing import Literal, get_args
from urllib.parse import quote

from storyforest.store.contract import Store

Kind = Literal["search", "alert", "webhook", "webhook-receiver", "webhook-waiting", "webhook-given-up"]
KINDS: Sequence[Kind] = get_args(Kind)
# These count in articles' numbers, which a restored forest gives out again. So a restore keeps none of them.
REWOUND: Sequence[Kind] = ("search", "alert")


def prefix_of(store: Store, kind: Kind, search: str = "") -> str:
    """What the keys of a forest's notes of one kind start with, or those of one of its searches."""
    return f"{kind}/{quote(store.forest, safe='')}/" + (f"{quote(search, safe='')}/" if search else "")


def notes_of(store: Store, kinds: Sequence[Kind] = KINDS, search: str = "") -> dict[str, bytes]:
    return {key: note for kind in kinds for key, note in store.notes(prefix_of(store, kind, search)).items()}


def remove_notes(store: Store, kinds: Sequence[Kind] = KINDS, search: str = "") -> None:
    """Delete a forest's notes: all, or those of some kinds or of one search. Saved searches go first."""
    store.put_notes(dict.fromkeys(notes_of(store, kinds, search)))
