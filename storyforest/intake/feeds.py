"""RSS, Atom, JSON Feed, and the exports of WordPress, which are RSS."""

import io
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import Any
from urllib.parse import urljoin

from storyforest.domain.article import page_id
from storyforest.domain.dates.parser import parse_date
from storyforest.domain.dialect import Dialect
from storyforest.domain.publishers import host_of
from storyforest.domain.redirects import direct_link
from storyforest.intake.layouts import gregorian_date
from storyforest.intake.markup import html_text
from storyforest.intake.source import MAX_RECORD, BadFile, Item, Source

ROOT = re.compile(r"<(rss|(?:\w+:)?feed|rdf:RDF)[\s>]", re.I)
_START = re.compile(r"<(?:\w+:)?(?:item|entry)[\s>]")
_END = re.compile(r"</(?:\w+:)?(?:item|entry)\s*>")
_AMPERSAND = re.compile(
    r"(<!\[CDATA\[.*?(?:\]\]>|\Z))|&#(?:([0-9]{5,30})|[xX]([0-9a-fA-F]{4,29}));|&(?!#?\w{1,30};)", re.S
)
_IST = {"in": "+0530", "ie": "+0100", "il": "+0200"}
# Sites add kinds of post of their own, such as "press_release".
_WORDPRESS_NEWS = re.compile(r"^post$|news(?!letter)|article|stor(?:y|ies)|press[-_]?release")
_WORDPRESS_LISTS = re.compile(r"<wp:(author|category|tag|term)>.*?(?:</wp:\1>|\Z)", re.S)
_SHORTCODE = re.compile(
    r"\[(caption|embed)\b.{0,2000}?\[/\1\]|\[(?:gallery|audio|video|playlist)\b[^\[\]]*\]", re.S
)


def read_feed(source: Source) -> Iterator[Item]:
    """A row for each item of an RSS or Atom feed."""
    import feedparser

    number = 0
    for part in _parts(source):
        # As a stream: feedparser would take a string for a path or a URL, and open it.
        stream = io.BytesIO(_AMPERSAND.sub(_mended, part).encode(errors="replace"))
        headers = {"content-type": "application/xml; charset=utf-8"}
        parsed = feedparser.parse(
            stream, response_headers=headers, sanitize_html=False, resolve_relative_uris=False
        )
        rows = [_row(entry, parsed.feed, source) for entry in parsed.entries if _is_news(entry)]
        for row in _identified(rows, parsed.feed):
            number += 1
            yield f"{source.name}: item {number}", row


def json_feed_rows(feed: dict[str, Any]) -> list[Any]:
    """A row for each item of a parsed JSON Feed."""
    shared = {"language": feed.get("language"), "feed": feed.get("title")}
    rows = [shared | item | {"guid": item.get("id")} for item in feed["items"] if isinstance(item, dict)]
    for row in rows:
        if isinstance(link := row.get("url"), str):
            row["url"] = direct_link(link)
        row["source"] = host_of(str(row.get("url") or "")) or shared["feed"]
    return _identified(rows, {"link": feed.get("home_page_url"), "title": feed.get("title")})


def _identified(rows: list[dict[str, Any]], feed: dict[str, Any]) -> list[dict[str, Any]]:
    """By link, since feeds reuse and share their GUIDs; by GUID where links do not tell items apart."""
    ids = [page_id(str(row.get("url") or "")) for row in rows]
    guids: dict[str, set[str]] = {}
    for id, row in zip(ids, rows, strict=True):
        guids.setdefault(id, set()).add(str(row["guid"]))
    for id, row in zip(ids, rows, strict=True):
        if row["guid"] and (not id or len(guids[id]) > 1):
            id = page_id(f"feed/{row['guid']} {feed.get('link') or feed.get('title')}")
        elif len(guids[id]) > 1:
            id = ""
        row["id"] = id
        row["metadata"] = {"guid": row.pop("guid")}
    return rows


def _parts(source: Source) -> Iterator[str]:
    """Small feeds of a few items each, since feedparser reads only whole ones. A DTD is left behind."""
    text = head = closing = ""
    for chunk in source.chunks():
        text += chunk
        if not head and (root := ROOT.search(text)) and (start := _START.search(text, root.end())):
            head, text = text[root.start() : start.start()], text[start.start() :]
            head = _WORDPRESS_LISTS.sub("", head)  # They may be long, and each part repeats the head.
            closing = f"{'</channel>' if root[1] == 'rss' else ''}</{root[1]}>"
        if head and (ends := [end.end() for end in _END.finditer(text, max(0, len(text) - 2 * len(chunk)))]):
            yield head + text[: ends[-1]] + closing
            text = text[ends[-1] :]
        if len(text) > MAX_RECORD:
            raise BadFile(f"an item of it is longer than {MAX_RECORD:,} characters")
    if head and _END.search(text):
        yield head + text
    elif _START.search(text) or not re.search(r"</(rss|(\w+:)?feed|rdf:RDF)\s*>", text, re.I):
        raise BadFile("the feed is cut short")


def _mended(found: re.Match[str]) -> str:
    """At a bare ampersand feedparser would add a semicolon, and at a number that is no character it fails."""
    cdata, decimal, hexadecimal = found.groups()
    if not (decimal or hexadecimal):
        return cdata or "&amp;"
    number = int(decimal) if decimal else int(hexadecimal, 16)
    return found[0] if number <= sys.maxunicode and not 0xD800 <= number <= 0xDFFF else "\ufffd"


def _is_news(entry: Any) -> bool:
    """A WordPress export also holds pictures, menus, pages, drafts, and posts behind a password."""
    if "wp_post_type" not in entry:
        return True
    is_public = entry.get("wp_status", "publish") == "publish" and not entry.get("wp_post_password")
    return is_public and bool(_WORDPRESS_NEWS.search(entry["wp_post_type"]))


def _row(entry: Any, feed: Any, source: Source) -> dict[str, Any]:
    lang = entry.get("language") or feed.get("language")
    link = entry.get("feedburner_origlink") or _own_link(entry, lang or "")
    if not (entry.get("guidislink") and "://" not in link):
        with suppress(ValueError):
            link = link and urljoin(source.name if "://" in source.name else feed.get("link", ""), link)
    url = direct_link(link) if link.lower().startswith(("http://", "https://")) else None
    bodies = [*entry.get("content", ()), entry.get("summary_detail") or {"value": entry.get("summary", "")}]
    row = {
        "title": _text(entry.get("title_detail", {})),
        "text": max(map(_text, bodies), key=len),
        "url": url,
        # An aggregator names each item's publisher. A feed's own title is that of a section.
        "source": _named_publisher(entry) or host_of(url or "") or feed.get("title"),
        "lang": lang,
        "guid": entry.get("id"),
        "feed": feed.get("title"),
        "author": entry.get("author"),
        "categories": [tag["term"] for tag in entry.get("tags", ())],
    }
    if "wp_post_type" in entry:
        row["text"] = _SHORTCODE.sub("", row["text"]).strip()
    dates = {name: dict.get(entry, name) for name in ("published", "updated")}  # Not feedparser's fallbacks.
    for field, written in (
        ("published_at", dates["published"] or dates["updated"]),
        ("updated_at", dates["updated"]),
    ):
        row |= _dated(field, written, row, source.dialect) if written else {}
    return {name: value for name, value in row.items() if value or name in ("title", "guid")}


def _own_link(entry: Any, lang: str) -> str:
    """The first alternate page that is no translation. feedparser's own choice is the last of them."""

    def is_translation(link: Any) -> bool:
        other = link.get("hreflang", "")
        return bool(other) and other.lower().partition("-")[0] != lang.lower().partition("-")[0]

    pages = [
        link
        for link in entry.get("links", ())
        if link.get("rel") == "alternate" and "html" in link.get("type", "") and link.get("href")
    ]
    return str(min(pages, key=is_translation)["href"] if len(pages) > 1 else entry.get("link", ""))


def _named_publisher(entry: Any) -> str:
    """Bing names it too, which matters where the link goes to a copy on MSN."""
    name, on_msn, _ = entry.get("news_source", "").partition(" on MSN")
    return str(entry.get("source", {}).get("title") or (name if on_msn else ""))


def _dated(field: str, written: str, row: dict[str, Any], dialect: Dialect) -> dict[str, Any]:
    """Nobody can mend another's feed, so an item whose date cannot be read is kept, as undated."""
    # In RSS, CST is Chicago's time, but Chinese feeds mean their own.
    is_chinese = str(row["lang"]).lower().startswith("zh") or re.search("[一-鿿]", row["title"])
    zoned = written.replace("CST", "+0800" if is_chinese else "-0600")
    # IST is India's, Ireland's or Israel's.
    for country in (str(row["lang"]).lower().partition("-")[2], host_of(row["url"] or "").rpartition(".")[2]):
        zoned = re.sub(r"\bIST$", _IST.get(country, "IST"), zoned)
    try:
        return {field: parse_date(gregorian_date(zoned, row), dialect)}
    except ValueError:
        return {"unread_date": written}


def _text(detail: dict[str, str]) -> str:
    value = detail.get("value", "")
    return value if detail.get("type") == "text/plain" else html_text(value)
