"""Which of the versions of an article stands."""

from collections.abc import Sequence

from storyforest.intake.article import Article, Received
from storyforest.store.records import Original


def supersedes(new: Received, old: Received | None) -> bool:
    """Whether `new` is to be stored. The same content is stored again only to note a later `updated_at`."""
    if old is None:
        return True
    if new.digest == old.digest:
        return new.article.updated_at is not None and new.revised_at > old.revised_at
    return new.beats(old)


def tombstone(withdrawal: Received, old: Original | None) -> Original:
    """It has no text, and is dated no earlier than the version that it buries."""
    revised_at = max(withdrawal.revised_at, old.received.revised_at) if old else withdrawal.revised_at
    article = Article(id=withdrawal.id, forest=withdrawal.forest, withdrawn=True, updated_at=revised_at)
    return Original(Received(article=article, received_at=withdrawal.received_at).model_dump_json())


def winners(batch: Sequence[Received], stored: Sequence[Original | None]) -> list[int]:
    """The rows of a batch that beat both what is stored and the other rows with their id."""
    best: dict[str, int] = {}
    for row, received in enumerate(batch):
        if received.id not in best or received.beats(batch[best[received.id]]):
            best[received.id] = row
    olds = {row: old.received for row in best.values() if (old := stored[row])}
    return [row for row in best.values() if supersedes(batch[row], olds.get(row))]
