"""From the HTML and the teasers that feeds and APIs send, to the text of the news."""

import html
import re
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from storyforest.domain.errors import BadArticle

MAX_PAGE = 20_000_000  # Browsers save pictures inside a page.
# Wires write tickers as <B> or <P>, so an opening tag alone is not taken for markup.
_MARKUP = re.compile(r"</(?:p|div|span|a|b|i|em|strong|font|li|td|h\d)>|<br ?/?>|<img\s|(?-i:<p[ >])", re.I)
_EMPHASIS = re.compile(r"</?(?:b|i|em|strong|mark|font|span)(?: (?:class|color|style)=[^<>=]*)?>")
_ENTITY = re.compile(r"&(?:amp;)*(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|[a-zA-Z]{2,8});")
_ENDLESS_NUMBER = re.compile(r"&(?=#[0-9]{100})")  # It is no character, and `int` may refuse to read it.
_BLOCK_TAGS = "p div br hr li tr td th dt dd h1 h2 h3 h4 h5 h6 pre blockquote figure section article table"
_BLOCKS = frozenset(_BLOCK_TAGS.split())
_UNSEEN = frozenset(("script", "style", "title", "noscript", "template", "svg", "figcaption"))
_TRUNCATION = re.compile(
    r"""(?: (?: (?<=\ )[a-z]{1,20}(?=…) )? (?:…|\.\.\.)? \s{0,3} \[\+?\d+\ (?:chars|symbols)\]  # Mid-word.
          | [\[(] (?:…|\.\.\.) [\])]
          | (?: …\ ? | \.\.\.\ ? | (?<=[.!?。\]\n]) \ ? ) \[?
            (?:read\ more|continue\ reading|read\ the\ full\ (?:story|article)|阅读全文|查看全文|展开全文)
            [ .…»›→>\]]{0,6}
          | The\ post\ .{1,250}\ (?:appeared\ first|first\ appeared)\ on\ .{1,80}
        ) \s* \Z""",
    re.I | re.X,
)
_TAIL = 400


class Headline(str):
    """A line that the page marks as a headline, as Factiva's do with a class like "enHeadline"."""


def tidy(text: str) -> str:
    """The text without markup, entities, odd spaces, or an ending such as "Read more"."""
    if "<" in text and _MARKUP.search(text):
        text = html_text(text)
    text = _spaced(unescape(text))
    if "<" in text and _MARKUP.search(text):  # It was escaped twice.
        text = html_text(text)
    for _ in range(3):
        ending = text[-40:].lower()
        is_likely = (
            any(sign in ending for sign in ("]", ".)", "…)", "read", "全文")) or " appeared " in text[-_TAIL:]
        )
        marker = is_likely and _TRUNCATION.search(text, len(text) - _TAIL)
        if not marker:
            break
        text = text[: marker.start()].rstrip()
    return text


def tidy_title(title: str) -> str:
    """The title without entities, or the tags with which search results mark their hits. Other tags stay."""
    title = _spaced(unescape(title)).strip()
    bare = _EMPHASIS.sub("", title) if "</" in title else title
    return title if "<" in bare else bare


def _spaced(text: str) -> str:
    return text.replace("\xa0", " ").replace("\0", "")


def unescape(text: str) -> str:
    return _ENTITY.sub(_character, text) if "&" in text else text


def unescape_as_browsers(text: str) -> str:
    """Unlike `unescape`, it also reads entities that lack their semicolon. For words, not for stored text."""
    return html.unescape(_ENDLESS_NUMBER.sub("&amp;", text)) if "&" in text else text


def _character(entity: re.Match[str]) -> str:
    character = html.unescape(f"&{entity[1]};")
    return character if len(character) == 1 else entity[0]


def html_text(markup: str) -> str:
    return "\n".join(html_lines([markup]))


def html_lines(chunks: Iterable[str]) -> Iterator[str]:
    """A line for each block of text."""
    return _streamed(chunks, _Seen())


def html_rows(chunks: Iterable[str]) -> Iterator[list[str]]:
    """The cells of each row of the page's tables."""
    return _streamed(chunks, _Rows())


def _streamed(chunks: Iterable[str], seen: "_Seen | _Rows") -> Iterator[Any]:
    """No tree is built, so neither length nor depth costs memory."""
    from lxml import etree

    parser = etree.HTMLParser(target=seen, huge_tree=True)
    parser.feed("<html>")
    pending = 0
    for chunk in chunks:
        parser.feed(chunk)
        if (pending := 0 if seen.lines else pending + len(chunk)) > MAX_PAGE:
            raise BadArticle(f"a part of it is longer than {MAX_PAGE:,} characters")
        yield from seen.lines
        seen.lines.clear()
    parser.close()
    yield from seen.lines


class _Seen:
    """What a reader of the page would see. lxml calls these methods."""

    def __init__(self) -> None:
        self.lines: list[str] = []
        self._pieces: list[str] = []
        self._hidden = 0
        self._kind = str

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        self._hidden += tag in _UNSEEN
        if tag in _BLOCKS:
            self.close()
        if attributes and attributes.get("class", "")[2:] == "Headline":
            self._kind = Headline

    def end(self, tag: str) -> None:
        self._hidden -= tag in _UNSEEN
        if tag in _BLOCKS:
            self.close()

    def data(self, text: str) -> None:
        if not self._hidden:
            self._pieces.append(text)

    def close(self) -> None:
        if line := " ".join("".join(self._pieces).split()):
            self.lines.append(self._kind(line))
        self._pieces.clear()
        self._kind = str


class _Rows:
    """As `_Seen`, but each of its lines is a table's row."""

    def __init__(self) -> None:
        self.lines: list[list[str]] = []
        self._cells: list[str] = []
        self._cell = _Seen()

    def start(self, tag: str, attributes: Mapping[str, str]) -> None:
        if tag in ("td", "th"):
            self._cell = _Seen()
        self._cell.start(tag, attributes)

    def end(self, tag: str) -> None:
        self._cell.end(tag)
        if tag in ("td", "th"):
            self._cells.append("\n".join(self._cell.lines))
        elif tag == "tr":
            self.lines.append(self._cells)
            self._cells = []

    def data(self, text: str) -> None:
        self._cell.data(text)

    def close(self) -> None:
        """lxml has ended every row by now."""
