"""Which of the versions of an article stands."""

from collections.abc import Sequence

from storyforest.analysis.analyser import Analysis
from storyforest.analysis.lead import opening
from storyforest.intake.article import Article, Received
from storyforest.store.records import Original


def supersedes(new: Received, old: Received) -> bool:
    """Whether `new` is to be stored. The same content is stored again only to note a later `updated_at`."""
    if new.digest == old.digest:
        return new.article.updated_at is not None and new.revised_at > old.revised_at
    return new.beats(old)


def original_of(received: Received, analysis: Analysis, keep_text: bool) -> Original:
    json, digest = stored_form(received, keep_text)
    predicates = [] if digest else analysis.predicates
    return Original(
        json, analysis.lang, analysis.vector, analysis.model, digest=digest, predicates=predicates
    )


def stored_form(received: Received, keep_text: bool) -> tuple[str, str]:
    """Its JSON and, if that leaves the text out, the digest by which the article is known again."""
    article, digest = received.article, ""
    if not keep_text and article.text:
        # An article without a title keeps the words that stand for one.
        text = "" if article.title else opening(article.text.strip(), 60)
        article, digest = article.model_copy(update={"text": text}), received.digest
    return Received(article=article, received_at=received.received_at).model_dump_json(), digest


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
    olds = {row: stored[row] for row in best.values()}
    return [
        row
        for row, old in olds.items()
        if not old or (not old.deleted and supersedes(batch[row], old.received))
    ]
