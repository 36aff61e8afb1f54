"""What earlier briefings have covered.

A cursor goes by the order in which articles arrived, and not by their dates. So an article that comes late
is in the next briefing, and no merge or split of stories makes one new again.
"""

import re
from typing import NamedTuple, Self

from storyforest.store.contract import ChangesExpired, Store
from storyforest.store.tables import Tables
from storyforest.views.filters import ALL_TIME, BadQuery

_WRITTEN = re.compile(r"\d{1,15}\.\d{1,12}(\.\d{1,15}(_-?\d{1,12})?)+", re.ASCII)


class Covered(NamedTuple):
    """The articles that had arrived by the one with this `Member.number`, and are dated up to `until`."""

    number: int
    until: int


class Cursor(NamedTuple):
    # The forest's last change then. It tells this history from one that a restore has put in its place.
    seq: int = 0
    logged_at: int = 0
    covered: tuple[Covered, ...] = ()  # The latest last. Only a briefing with `until` leaves more than one.

    @classmethod
    def read(cls, written: str, store: Store) -> Self:
        """Raises BadQuery, or ChangesExpired if the forest no longer has the history that it names."""
        if not written:
            return cls()
        if not _WRITTEN.fullmatch(written):
            raise BadQuery("cursor: it is not the `next_cursor` of a briefing")
        seq, logged_at, *rest = written.split(".")
        if int(seq) >= store.first_seq() and _logged_at(store, int(seq)) != int(logged_at):
            raise ChangesExpired(
                "The forest has been restored or dropped since this cursor was given, or the cursor is "
                "another forest's. Start again with `since`."
            )
        parts = (part.partition("_") for part in rest)
        covered = tuple(Covered(int(number), int(until or ALL_TIME)) for number, _, until in parts)
        return cls(int(seq), int(logged_at), covered)

    def moved_on(self, store: Store, until: int) -> "Cursor":
        """The cursor after a briefing of all that the forest now has, up to this date."""
        number = Tables(store).state.articles
        seq = store.head().seq  # Second, so that it is no earlier than the change which gave that number.
        still_needed = (earlier for earlier in self.covered if earlier.until > until)
        return Cursor(seq, _logged_at(store, seq), (*still_needed, Covered(number, until)))

    def __str__(self) -> str:
        parts = (f"{number}_{until}".removesuffix(f"_{ALL_TIME}") for number, until in self.covered)
        return ".".join([str(self.seq), str(self.logged_at), *parts])


def _logged_at(store: Store, seq: int) -> int:
    """The time of a change, or 0 if the log has none of that number."""
    return next((change.time for change in store.log(max(seq - 1, 0), 1) if change.seq == seq), 0)
