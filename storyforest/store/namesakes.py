"""The index of namesakes: articles that came with another's id, and are stored under a longer one.

A namesake has a row for each of its clues, the latest article first. So however many articles have come with
one id, one look-up for each clue finds the few that a new article may be a version of.
"""

from hashlib import blake2b

from storyforest.domain.records import StoredArticle
from storyforest.store.indexes import Rows, rank

NAMESAKES = "namesakes"
ANY_CLUE = ""  # Every namesake has it.


def prefix_of(given_id: str, clue: str) -> str:
    """How the index rows start for the articles that came with this id and have this clue."""
    return blake2b(f"{clue} {given_id}".encode(), digest_size=8).hexdigest()


def namesake_rows(id: str, stored: StoredArticle | None) -> Rows:
    """An article's rows in the index. It has none unless it is a namesake."""
    if not (stored and stored.given_id and (fingerprint := stored.fingerprint)):
        return set()
    return {
        (NAMESAKES, f"{prefix_of(stored.given_id, clue)}{rank(fingerprint.time)} {id}")
        for clue in (ANY_CLUE, *fingerprint.clues)
    }
