"""Telling backfill from news, by the articles' own dates and the order in which they arrived.

An article is old news if the forest already held one that is dated more than some days after it. So an
archive that is replayed in order is news throughout, and the same archive is old news in a live forest.
"""

from storyforest.domain.membership import Member
from storyforest.store.tables import Tables
from storyforest.views.search.matches import Matches
from storyforest.views.search.queries import between

# An undated article has the time of its receipt. So that a stray one does not age a whole replay, they count
# only if there are this many.
_UNDATED = 20


class OldNews:
    def __init__(self, tables: Tables, articles: Matches, max_age: int) -> None:
        """`articles` are all the forest's, and `max_age` is in seconds."""
        self._tables, self._articles, self._max_age = tables, articles, max_age
        # The article that made the last one old. It spares a backfill most of its queries.
        self._witness: Member | None = None

    def includes(self, time: int, number: int) -> bool:
        """Whether an article of this time was old when it arrived as this `Member.number`."""
        much_later, witness = time + self._max_age + 1, self._witness
        if witness and witness.number < number and witness.time >= much_later:
            return True
        later = self._articles.within(between("time", much_later, None), between("turn", 0, number - 1))
        ids = later.ids([address for _, address in later.latest(_UNDATED)])
        dated = (id for id in ids if not self._tables.articles[id].received.is_undated)
        if not (found := ids[-1] if len(ids) == _UNDATED else next(dated, None)):
            return False
        self._witness = self._tables.memberships[found].member
        return True
