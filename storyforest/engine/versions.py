"""Which of the versions of an article stands, and the record that it then has."""

import json
from collections.abc import Sequence
from typing import Literal, NamedTuple

from msgspec.structs import replace

from storyforest.analysis.lead import opening
from storyforest.domain.analysis import Analysis
from storyforest.domain.article import Article, ReceivedArticle
from storyforest.domain.records import StoredArticle
from storyforest.engine.fingerprints import fingerprint_of, fingerprint_of_stored
from storyforest.engine.identity import Identity, renamed

_EARLIER_VERSIONS = 100  # That are known again when they are replayed, however much the article has changed.

Change = Literal["withdrawal", "content", "own fields", "updated_at"]


class Winner(NamedTuple):
    """The version that is to be stored: its row in the batch, and what it changes."""

    row: int
    received: ReceivedArticle  # Under the id that it is stored by.
    change: Change


def winner_of(identity: Identity, batch: Sequence[ReceivedArticle]) -> Winner | None:
    """The row that beats both what is stored and the article's other rows, if it changes anything."""
    versions = {row: renamed(batch[row], identity.id) for row in identity.rows}
    best = identity.rows[0]
    for row in identity.rows[1:]:
        if _beats(versions[row], versions[best]):
            best = row
    change = _change(versions[best], identity.stored)
    if change is None:
        return None
    # Of identical rows, the first is the one that is said to have made the change.
    first = next(row for row in identity.rows if row == best or _are_identical(versions[row], versions[best]))
    return Winner(first, versions[best], change)


def _change(new: ReceivedArticle, stored: StoredArticle | None) -> Change | None:
    replacement: Change = "withdrawal" if new.article.withdrawn else "content"
    if not stored:
        return replacement
    if stored.deleted:
        return None
    old = stored.received
    if stored.restated_at:
        old = old.model_copy(update={"received_at": stored.restated_at})
    if new.digest != old.digest:
        return replacement if new.beats(old) else None
    if not _are_identical(new, old) and _beats(new, old):
        return "own fields"
    if new.article.updated_at is not None and new.revised_at > old.revised_at:
        return "withdrawal" if new.article.withdrawn else "updated_at"
    return None


def _beats(new: ReceivedArticle, old: ReceivedArticle) -> bool:
    if new.beats(old) == old.beats(new) and new.digest == old.digest:  # A tie must not depend on the order.
        return _own_fields(new) > _own_fields(old)
    return new.beats(old)


def _are_identical(one: ReceivedArticle, other: ReceivedArticle) -> bool:
    return one.digest == other.digest and (one.article.withdrawn or _own_fields(one) == _own_fields(other))


def _own_fields(received: ReceivedArticle) -> str:
    """As they are once stored, where NaN is null."""
    return json.dumps(json.loads(received.article.model_dump_json(include={"metadata"})), sort_keys=True)


def stored_article_of(received: ReceivedArticle, analysis: Analysis, keep_text: bool) -> StoredArticle:
    """The record to store for an analysed article."""
    stored_json, digest = _stored_form(received, keep_text)
    return StoredArticle(
        stored_json,
        analysis.lang or "und",
        model=analysis.model,
        digest=digest,
        predicates=[] if digest else analysis.predicates,
        fingerprint=fingerprint_of(received.article) if digest else None,
    )


def reanalysed(old: StoredArticle, analysis: Analysis) -> StoredArticle:
    return replace(old, lang=analysis.lang or "und", model=analysis.model, predicates=analysis.predicates)


def restated(old: StoredArticle, received: ReceivedArticle) -> StoredArticle:
    """The record for a version with the same content, but other metadata or a later `updated_at`."""
    # The first time of receipt may be what dates the article, and so it stays.
    kept = ReceivedArticle(article=received.article, received_at=old.received.received_at)
    stored_json, _ = _stored_form(kept, keep_text=not old.digest)
    return replace(old, json=stored_json, restated_at=received.received_at)


def tombstone(withdrawal: ReceivedArticle, old: StoredArticle | None) -> StoredArticle:
    """The record for a withdrawn article. It has no text, and is dated no earlier than the old version."""
    revised_at = max(withdrawal.revised_at, old.received.revised_at) if old else withdrawal.revised_at
    article = Article(id=withdrawal.id, forest=withdrawal.forest, withdrawn=True, updated_at=revised_at)
    buried = StoredArticle(
        ReceivedArticle(article=article, received_at=withdrawal.received_at).model_dump_json()
    )
    if not old:
        return buried
    return replace(buried, fingerprint=fingerprint_of_stored(old), given_id=old.given_id, earlier=old.earlier)


def with_history(stored: StoredArticle, identity: Identity, given_id: str) -> StoredArticle:
    """Add what later versions, and replays of earlier ones, will find the record by."""
    old = identity.stored
    given_id = given_id if given_id != identity.id else old.given_id if old else ""
    if not (old or given_id or identity.arriving):
        return stored
    versions = [each for each in (identity.stored_fingerprint, *identity.arriving) if each]
    is_tombstone = stored.received.article.withdrawn
    fingerprint = versions[-1] if is_tombstone and versions else fingerprint_of_stored(stored)
    contents = dict.fromkeys([*(old.earlier if old else ()), *(each.content for each in versions)])
    earlier = [content for content in contents if not fingerprint or content != fingerprint.content]
    return replace(
        stored,
        fingerprint=fingerprint if given_id or is_tombstone or stored.digest else None,
        field_changes=old.field_changes if old and not is_tombstone else {},
        given_id=given_id,
        earlier=earlier[-_EARLIER_VERSIONS:],
    )


def _stored_form(received: ReceivedArticle, keep_text: bool) -> tuple[str, str]:
    """Its JSON and, if that leaves the text out, the digest by which the article is known again."""
    article, digest = received.article, ""
    if not keep_text and article.text:
        # An article without a title keeps the words that stand for one.
        text = "" if article.title else opening(article.text.strip(), 60)
        article, digest = article.model_copy(update={"text": text}), received.digest
    return ReceivedArticle(article=article, received_at=received.received_at).model_dump_json(), digest
