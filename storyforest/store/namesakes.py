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
    return blake2b(f"{clue} {given_id}".encode(), digest_size=8).hexdigest()


def namesake_rows(id: str, original: StoredArticle | None) -> Rows:
    if not (original and original.given_id and (fingerprint := original.fingerprint)):
        return set()
    return {
        (NAMESAKES, f"{prefix_of(original.given_id, clue)}{rank(fingerprint.time)} {id}")
        for clue in (ANY_CLUE, *fingerprint.clues)
    }
