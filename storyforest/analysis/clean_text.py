"""The part of an article that is evidence of its event.

What is no evidence becomes spaces, so that offsets into the rest are still the article's own.
"""

import re

from storyforest.analysis.headline_labels import (
    is_standing,
    letters_of,
    without_live_label,
    without_publisher,
)
from storyforest.analysis.lead import body_of, opening
from storyforest.analysis.terms import READ_CHARACTERS, search_words
from storyforest.domain.article import Article

_WIRE_TAG = re.compile(
    r"^(?:(?:UPDATE|WRAPUP) ?\d*|CORRECTED|CORRECTION|REFILE|RPT|BRIEF|EXCLUSIVE) ?[-:]\s*"
)
_SITE_NAME = re.compile(
    r"\s(?:[-–—|] ?)+ (?:[A-Z\d][\w.&'’-]*(?: (?:of|the))? ?){1,4}$"
    r"|\s[-–—|] [\w.-]+\.[a-z]{2,}$"
    r"|(?:\s?[-_|｜—]+\s?\w{1,7}(?:网|網|报|報|新闻|新聞|频道|社|财经|在线))+$"
)
_PLACE = r"[A-Z][\w.'’/-]*(?:,? (?:[A-Z][\w.'’/-]*|\d{1,2}))"
_DATELINE = re.compile(
    rf"^(?:{_PLACE}{{0,5}} )?\([A-Z][\w .&/-]{{1,30}}\) ?[-–—]+ ?"
    rf"|^(?:{_PLACE}{{0,1}} )?\([A-Z]{{2,4}}\) ?(?=[A-Z])"
    rf"|^(?=[A-Z][A-Z. ]{{2}}[A-Z]){_PLACE}{{0,5}}(?: ?[–—]+ ?| ?-- ?| - | >> )"
    r"|^\w{2,12}\d{1,2}月\d{1,2}日[电電讯訊]\s*(?:[(（][^()（）]{1,30}[)）])?",
    re.MULTILINE,
)
_DATELINE_REACH = 250  # A byline or a caption may come first.
# What is known to be a site's own words. The engine finds the rest, by its repeating.
_FURNITURE = re.compile(
    r"(?:Sign up (?:for|to)|Subscribe (?:now|today|to)|Click here|Follow us on|Read more:"
    r"|Please (?:en|dis)able|JavaScript is (?:dis|req|not)|We use cookies|This (?:web)?site uses cookies"
    r"|Copyright [©\d]|©|All [Rr]ights [Rr]eserved|\(Reporting by|The post .{1,200} appeared first on"
    r"|责任编辑|責任編輯|版权声明|免责声明[:：])[^.!?。\n]{0,200}[.!?]?"
)
_ROUND_UP = re.compile(
    r"\b(?:briefing|round-?up|digest|newsletter|in brief|headlines|top (?:news|stories)|things to know)\b"
    r"|早报|晚报|周报|早餐|简报|简讯|速览|要闻|汇总|一周",
    re.IGNORECASE,
)
_TITLE_ITEM_END = re.compile(r"[,;；]| and ")
_MIN_ITEM_WORDS = 8
_TITLE_CHARACTERS = 60
# The most of its first item's words that the rest of a round-up repeats, by what the title says it is.
_REPEATED_IF_NAMED, _REPEATED_IF_LISTED = 0.25, 0.12


def cleaned(article: Article) -> Article:
    """The article without its dateline, wire tags, site names and other text that is not about its event."""
    text = article.text[: len(article.title) + READ_CHARACTERS]
    body = body_of(article.title, text)
    start = len(text.rstrip()) - len(body)
    body = _DATELINE.sub(_blank, body[:_DATELINE_REACH], count=1) + body[_DATELINE_REACH:]
    body = _FURNITURE.sub(_blank, body)
    title = headline_of(article.title, _source_of(article))
    if _only_repeats_headline(body, title, article):
        body = " " * len(body)
    if first := _first_item_of_round_up(title, body):
        title, body = "", first
    elif body.strip() and is_standing(title):
        title = " " * len(title)
    if not (title.strip() or body.strip()):
        return article
    rest = "" if first else article.text[start + len(body) :]
    return article.model_copy(update={"title": title, "text": " " * start + body + rest})


def shown_title(article: Article) -> str:
    """What stands for an article in a tree: its headline or, if it has none of its own, its first words."""
    title = headline_of(article.title, _source_of(article)).strip()
    if article.text.strip() and (not title or is_standing(title)):
        return opening(cleaned(article).text.strip(), _TITLE_CHARACTERS)
    # What follows a label often starts in lower case, but "iPhone" stays as it is.
    if not article.title.lstrip().startswith(title) and title.partition(" ")[0].islower():
        return title[0].upper() + title[1:]
    return title or article.title.strip()


def headline_of(title: str, source: str = "") -> str:
    """The title without a wire's tag, a live blog's label, or the name of a publisher or a site."""
    if len(title) > READ_CHARACTERS:
        return title
    title = _WIRE_TAG.sub(_blank, title)
    own = without_publisher(title, source)
    if own == title and (site := _SITE_NAME.search(title)) and site.start() > 1.25 * len(site[0]):
        own = title[: site.start()]
    return without_live_label(own)


def _source_of(article: Article) -> str:
    """Google News ends a title with " - NAME", and a description with the name alone. That shows it too."""
    headline, dash, name = article.title.rpartition(" - ")
    is_shown = dash and len(article.text) < 2 * len(article.title)
    if is_shown and article.text.split() == [*headline.split(), *name.split()]:
        return name
    return article.source or ""


def _only_repeats_headline(body: str, headline: str, article: Article) -> bool:
    source = article.source or ""
    if not body or len(body) > 2 * len(article.title) + len(source):
        return False
    repeats = (article.title, headline, headline + source, source)
    return letters_of(body) in map(letters_of, repeats)


def _first_item_of_round_up(title: str, body: str) -> str | None:
    """A round-up is read as its first item alone, so that it can join no two events or stories."""
    is_named, listed = _ROUND_UP.search(title), _TITLE_ITEM_END.split(title)
    if not is_named and len(listed) < 2:
        return None
    indent = len(body) - len(body.lstrip())
    first = body[indent:].partition("\n")[0] if "\n" in body.strip() else opening(body[indent:], 40)
    own, others = search_words(first), search_words(body[indent + len(first) :][:1500])
    if min(len(own), len(others)) < _MIN_ITEM_WORDS:
        return None
    items = [search_words(item) for item in listed]
    lists_both = all(
        any(item & one and not item & other for item in items)
        for one, other in ((own, others), (others, own))
    )
    most = _REPEATED_IF_NAMED if is_named else _REPEATED_IF_LISTED if lists_both else -1
    # A press briefing is no round-up: its title is all about its first paragraph.
    is_about_first = len(set.union(*items) & own) >= 3 and not lists_both
    if len(own & others) <= most * len(own) and not is_about_first:
        return body[: indent + len(first)]
    return None


def _blank(found: re.Match[str]) -> str:
    return " " * len(found[0])
