"""Which of the versions of an article stands."""

from collections.abc import Sequence

from storyforest.intake.article import Received
from storyforest.store.records import Original


def supersedes(new: Received, old: Received | None) -> bool:
    """Whether `new` is to be stored. The same content is stored again only to note a later `updated_at`."""
    if old is None:
        return True
    if new.digest == old.digest:
        return new.article.updated_at is not None and new.version[0] > old.version[0]
    return new.version > old.version


def winners(batch: Sequence[Received], stored: Sequence[Original | None]) -> list[int]:
    """The rows of a batch that beat both what is stored and the other rows with their id."""
    best: dict[str, int] = {}
    for row, received in enumerate(batch):
        if received.id not in best or received.version > batch[best[received.id]].version:
            best[received.id] = row
    olds = {row: old.received for row in best.values() if (old := stored[row])}
    return [row for row in best.values() if supersedes(batch[row], olds.get(row))]
