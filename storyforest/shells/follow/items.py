"""From a feed's body to those of its articles that are worth delivering."""

from collections.abc import Sequence
from dataclasses import replace

from storyforest.domain.article import ReceivedArticle
from storyforest.domain.dialect import Dialect
from storyforest.engine.fingerprints import has_doubtful_id, is_other_news
from storyforest.intake.documents import page_row
from storyforest.intake.files import read_bytes, source_of
from storyforest.intake.source import BadFile, Source
from storyforest.intake.validation import receive, receive_all
from storyforest.shells.follow.destinations import Warn
from storyforest.shells.follow.history import DeliveryHistory, digest_of
from storyforest.shells.follow.http_client import Fetched, Unreachable


def articles_in(fetched: Fetched, forest: str, dialect: Dialect, warn: Warn) -> list[ReceivedArticle]:
    """The articles of a feed. Raises Unreachable if the body is no feed, such as an error page."""

    def check(source: Source, format: str) -> None:
        if format not in ("feed", "JSON") or not source.head:
            raise BadFile(f"it is not a feed but {format if source.head else 'empty'}")

    faults: list[tuple[str, str]] = []
    dialect = replace(dialect, columns=(*dialect.columns, ("forest", "")))  # No feed chooses its own forest.
    items = read_bytes(fetched.body or b"", fetched.content_type, dialect, fetched.url, check)
    articles = list(receive_all(items, forest, lambda *fault: faults.append(fault), warn, dialect))
    if faults and not articles:
        raise Unreachable(faults[0][1])
    for place, reason in faults:
        warn(place, reason)
    return articles


def unseen(articles: Sequence[ReceivedArticle], feed: str, history: DeliveryHistory) -> list[ReceivedArticle]:
    """The articles that are new or corrected since they were last delivered.

    A different article at a known link counts as new, and the engine gives it its own id.
    """
    fresh = []
    for received in articles:
        article, seen = received.article, history.by_id(received.id)
        if not seen and has_doubtful_id(article):
            moved = history.by_guid(feed, article.metadata.get("guid"))
            if moved and not is_other_news(_with(received, url="").article, moved.lead):
                received, seen = _with(received, id=moved.lead.id), moved  # The same news, at a new link.
        if not seen:
            is_fresh = True
        elif seen.feed == feed:
            is_fresh = seen.digest != digest_of(article)
        else:  # Another feed's copy of an article is no correction, but a fuller one is welcome.
            is_fresh = len(article.text) > seen.size or is_other_news(article, seen.lead)
        if is_fresh:
            fresh.append(received)
    return fresh


def with_page(received: ReceivedArticle, page: Fetched, dialect: Dialect) -> ReceivedArticle:
    """With the page's text if that is the longer, and its date if the feed gave none. Raises BadArticle."""
    source = source_of(page.body or b"", page.content_type, dialect, page.url)
    if source.suffix not in (".html", "") or not source.head.startswith("<"):
        raise BadFile("it is not a web page")
    row = page_row(source.whole(), dialect)
    article = received.article
    text, date = max(article.text, row["text"], key=len), article.published_at or row.get("published_at")
    return receive(
        dict(article) | {"text": text, "published_at": date}, received.forest, received.received_at
    )


def _with(received: ReceivedArticle, **fields: str) -> ReceivedArticle:
    return ReceivedArticle(
        article=received.article.model_copy(update=fields), received_at=received.received_at
    )
