"""How far an alert on stories has come."""

from msgspec import Struct, json

from storyforest.store.contract import Store
from storyforest.store.forest_notes import prefix_of
from storyforest.store.tables import Tables


class StoryPosition(Struct, frozen=True):
    """Articles go by `Member.number`, which counts up as they are placed."""

    seq: int  # The last change that it has read.
    dealt_with: int  # The last article that it has judged.
    articles_before: int  # The last that the forest had when the search was saved.

    @staticmethod
    def key(store: Store, search: str) -> str:
        return prefix_of(store, "alert", search) + "position"

    @classmethod
    def begin(cls, store: Store, search: str, instead_of: bytes | None = None) -> None:
        """Start from the forest as it is now, unless the search has a position."""
        seq, last = store.head().seq, Tables(store).state.articles
        position = cls(seq, last, last)
        store.put_note(cls.key(store, search), json.encode(position), only_if=[instead_of])
