"""Telling a correction from another article that came with the same row number or the same link."""

from datetime import timedelta
from difflib import SequenceMatcher

from storyforest.intake.article import Article, Received, page_id

LEAD = 300
_LIKENESS = 0.6
_CORRECTED_WITHIN = timedelta(hours=20)


def is_other_news(new: Article, old: Article) -> bool:
    if new.withdrawn or old.withdrawn:
        return False
    is_elsewhere = new.url and old.url and page_id(new.url) != page_id(old.url)
    if is_elsewhere and (new.title, new.publisher) != (old.title, old.publisher):
        return True
    # A daily bulletin has much the same words each day.
    is_later = (
        new.published_at and old.published_at and abs(new.published_at - old.published_at) > _CORRECTED_WITHIN
    )
    if is_later and (new.title != old.title or new.metadata.get("guid") != old.metadata.get("guid")):
        return new.text[:LEAD] != old.text[:LEAD] or not new.text
    if new.title and new.title == old.title:
        return False
    return not (_is_alike(new.text, old.text) if new.text and old.text else _is_alike(new.title, old.title))


def renamed(received: Received) -> Received:
    """With an id of its own, which it gets again whenever it comes again."""
    article = received.article
    mark = page_id(
        f"news/{article.title or article.text} {article.published_at and article.published_at.timestamp()}"
    )
    update = {"id": f"{article.id}~{mark[:10]}"}
    return Received(article=article.model_copy(update=update), received_at=received.received_at)


def _is_alike(one: str, other: str) -> bool:
    return one == other or SequenceMatcher(None, _words(one), _words(other)).ratio() >= _LIKENESS


def _words(text: str) -> list[str]:
    lead = text[:LEAD].casefold()
    return lead.split() if lead.count(" ") * 12 > len(lead) else list(lead)
