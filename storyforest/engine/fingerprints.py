"""Telling a version of an article from another article that came with the same id.

Row numbers start again in each file, and feeds reuse their links and GUIDs, so an id alone proves little.
When in doubt, two articles are taken to be different: that leaves a duplicate, and the other mistake a loss.
"""

import re
from collections.abc import Iterable
from itertools import islice, pairwise
from zlib import crc32

from storyforest.analysis.terms import search_words
from storyforest.domain.article import ROW_NUMBER, Article, page_id
from storyforest.domain.fingerprint import Fingerprint
from storyforest.domain.records import StoredArticle

LEAD = 300  # The characters of a text that are compared.

_TOKEN = re.compile(r"[\u0e00-\u0eff\u3040-\u9fff]|\w+")  # Scripts without spaces go by characters.
_MENDED_WITHIN_SECONDS = 20 * 3600  # Less than a day, because a daily bulletin has much the same words.
_PAIRS = 60
_FEW_PAIRS = 10  # A text with fewer is a stub, such as "Withheld."
# The shares of their terms that two articles have in common, when they have:
_SAME_WORDING = 0.5
_SAME_HEADLINE = 0.6
_SAME_SUBJECT = 0.3


def fingerprint_of(article: Article) -> Fingerprint:
    title, text = article.title.strip(), article.text.strip()
    page = page_id(article.url or "")
    time = int(article.published_at.timestamp()) if article.published_at else 0
    pairs = islice(pairwise(_TOKEN.findall(text[:LEAD].casefold())), _PAIRS)
    version = str(article.metadata.get("version", ""))
    return Fingerprint(
        content=_hash(repr((title, text, page, article.source, time))),
        title=_hash(title),
        lead=_hash(text[:LEAD]),
        page=_hash(page),
        publisher=_hash(article.masthead),
        guid=_hash(str(article.metadata.get("guid") or "")),
        time=time,
        title_words=_short_hashes(search_words(title[:LEAD])),
        lead_words=_short_hashes(search_words(text[:LEAD])),
        lead_pairs=_short_hashes(map(" ".join, pairs)),
        version=int(version) if version.isdecimal() and len(version) < 19 else 0,
        is_revision=article.updated_at not in (None, article.published_at),
    )


def fingerprint_of_stored(stored: StoredArticle) -> Fingerprint | None:
    """None for a tombstone that knows nothing of its article."""
    if stored.fingerprint:
        return stored.fingerprint
    article = stored.received.article
    return None if article.withdrawn else fingerprint_of(article)


def has_doubtful_id(article: Article) -> bool:
    """Whether its id is a row number, a link or a feed's, and so was not chosen for this article alone."""
    is_link = article.id in (article.url, page_id(article.url or ""))
    return is_link or "guid" in article.metadata or bool(ROW_NUMBER.fullmatch(article.id))


def is_other_news(new: Article, old: Article) -> bool:
    """Whether two articles that came with one id are different articles. No withdrawal is."""
    if new.withdrawn or old.withdrawn:
        return False
    return not are_versions(fingerprint_of(new), fingerprint_of(old), has_doubtful_id(new))


def are_versions(one: Fingerprint, other: Fingerprint, is_id_doubtful: bool) -> bool:
    """Whether two articles that came with one id are versions of one article."""
    if one.content == other.content:
        return True
    if is_id_doubtful:
        return _are_versions_by_content(one, other)
    return _are_versions_by_id(one, other)


def likeness(one: Fingerprint, other: Fingerprint) -> float:
    """The share of their words that they have in common."""
    return _overlap(one.words, other.words)


def _are_versions_by_content(one: Fingerprint, other: Fingerprint) -> bool:
    """The id says nothing, so the articles themselves must show that they are one."""
    is_same_title, is_same_lead = _agree(one.title, other.title), _agree(one.lead, other.lead)
    is_elsewhere, is_by_another = _differ(one.page, other.page), _differ(one.publisher, other.publisher)
    if is_elsewhere and is_by_another:  # Even with the same words, it is another paper's reprint.
        return False
    if (is_elsewhere or is_by_another) and not (is_same_title or is_same_lead):
        return _agree(one.guid, other.guid) and _have_same_wording(one, other)
    if _are_days_apart(one, other):  # Only if the date is all that was mended.
        return is_same_lead if one.lead and other.lead else is_same_title and one.guid == other.guid
    is_claimed = one.is_revision or other.is_revision or _differ(one.version, other.version)
    is_same_page, is_same_time = _agree(one.page, other.page), one.time == other.time
    if _have_same_wording(one, other):
        # Wires write many reports to one pattern, so something must have stayed exactly as it was.
        return is_same_title or is_same_lead or is_same_page or is_same_time or is_claimed
    is_in_place = is_same_page and _agree(one.time, other.time)
    return (is_claimed or is_in_place) and not _differ(one.guid, other.guid) and _have_one_subject(one, other)


def _are_versions_by_id(one: Fingerprint, other: Fingerprint) -> bool:
    """The sender chose the id, so less is needed to show that they are one article."""
    if _differ(one.version, other.version) or _have_same_wording(one, other):
        return True
    is_claimed = one.is_revision or other.is_revision
    is_same_page, is_same_time = _agree(one.page, other.page), not _differ(one.time, other.time)
    is_elsewhere = _differ(one.page, other.page) or _differ(one.publisher, other.publisher)
    is_a_stub = min(len(one.lead_pairs), len(other.lead_pairs)) < _FEW_PAIRS
    if is_a_stub and not is_elsewhere and _overlap(one.title_words, other.title_words) >= _SAME_WORDING:
        return True
    if _have_one_subject(one, other):
        return is_claimed or is_same_time or (is_same_page and not _are_days_apart(one, other))
    if is_elsewhere or not is_same_time:
        return False
    return is_claimed or (_agree(one.time, other.time) and (is_same_page or is_a_stub))


def _have_same_wording(one: Fingerprint, other: Fingerprint) -> bool:
    is_same_title = _agree(one.title, other.title)
    if min(len(one.lead_pairs), len(other.lead_pairs)) < _FEW_PAIRS:
        if not (one.title and other.title):
            return _overlap(one.lead_pairs, other.lead_pairs) >= _SAME_WORDING
        return is_same_title or _overlap(one.title_words, other.title_words) >= _SAME_HEADLINE
    # A column has one headline over unrelated texts, and a site may have one text under all its headlines.
    if is_same_title:
        return _agree(one.page, other.page) or _overlap(one.lead_words, other.lead_words) >= _SAME_SUBJECT
    is_headline_related = _overlap(one.title_words, other.words) > 0
    is_same_story = is_headline_related or one.time == other.time or not (one.title and other.title)
    return is_same_story and _overlap(one.lead_pairs, other.lead_pairs) >= _SAME_WORDING


def _have_one_subject(one: Fingerprint, other: Fingerprint) -> bool:
    return likeness(one, other) >= _SAME_SUBJECT


def _are_days_apart(one: Fingerprint, other: Fingerprint) -> bool:
    return bool(one.time and other.time) and abs(one.time - other.time) > _MENDED_WITHIN_SECONDS


def _agree(one: int, other: int) -> bool:
    return one == other != 0


def _differ(one: int, other: int) -> bool:
    return bool(one and other) and one != other


def _overlap(one: list[int], other: list[int]) -> float:
    """As a share of the smaller, so that a text that has grown is still like its beginning."""
    return len(set(one) & set(other)) / max(min(len(one), len(other)), 1)


def _hash(text: str) -> int:
    return crc32(text.encode())


def _short_hashes(terms: Iterable[str]) -> list[int]:
    """So short that many words share each, and the text cannot be read back."""
    return sorted({_hash(term) % 4096 for term in terms})
