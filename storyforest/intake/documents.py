"""Web pages and text, RTF and Word files. Each is one article, unless it is a download of many."""

import re
import zipfile
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any
from xml.parsers import expat

from storyforest.domain.dates.parser import parse_date
from storyforest.domain.dialect import PLAIN, Dialect
from storyforest.domain.errors import BadArticle
from storyforest.intake.downloads import splitter_for
from storyforest.intake.markup import MAX_PAGE, html_lines
from storyforest.intake.plain_documents import article_in, refuse_if_many
from storyforest.intake.source import CHUNK, MAX_RECORD, BadFile, Item, Source

MAX_RTF_BYTES = 50_000_000
_RTF_PICTURE = re.compile(r"(?<![0-9a-f])[0-9a-f]{64}[0-9a-f\r\n]*")
_SAVED_FROM = re.compile(r"<!-- saved from url=\(\d+\)(\S+) -->")
_JSON_DATE = re.compile(r'"datePublished"\s*:\s*"([^"]+)"')
_SAYS_ARTICLE = re.compile(r"""article:published_time|datePublished|og:type["'] content=["']article""")
_META_DATE = "//meta[@property='article:published_time' or @itemprop='datePublished']/@content"
_TIME_DATE = "//article//time[1]/@datetime"


def read_text(source: Source) -> Iterator[Item]:
    return _read(source, lambda: _text_lines(source))


def read_html(source: Source) -> Iterator[Item]:
    return _read(source, lambda: html_lines(source.chunks()), partial(_saved_page, source))


def read_docx(source: Source) -> Iterator[Item]:
    return _read(source, lambda: _paragraphs(source))


def read_rtf(source: Source) -> Iterator[Item]:
    from striprtf.striprtf import rtf_to_text

    if source.size > MAX_RTF_BYTES:
        raise BadFile(f"it is larger than the limit for RTF, {MAX_RTF_BYTES:,} bytes")
    rtf = _RTF_PICTURE.sub("", source.whole())
    # striprtf would join a table's cells with bars, and its pattern for links swallows the text between two.
    rtf = re.sub(r"(?<!\\)\\(?:nest)?cell\b", r"\\par", rtf).replace("HYPERLINK", "LINK")
    text = rtf_to_text(rtf, errors="replace")
    lines = text.encode("utf-16", "surrogatepass").decode("utf-16", "replace").splitlines()
    return _read(source, lambda: lines)


def page_row(markup: str, dialect: Dialect = PLAIN) -> dict[str, Any]:
    """The article on a web page, without its menus and comments. Raises BadArticle."""
    import trafilatura

    if (tree := trafilatura.load_html(markup)) is None:
        tree = trafilatura.load_html(f"<html><body>{markup}</body></html>")
    stated = (
        []
        if tree is None
        else [*tree.xpath(_META_DATE), *_JSON_DATE.findall(markup), *tree.xpath(_TIME_DATE)]
    )
    # An extensive search for a date finds that of the copyright.
    found: Any = tree is not None and trafilatura.bare_extraction(
        tree, with_metadata=True, include_comments=False, date_extraction_params={"extensive_search": False}
    )
    if not found or not found.text:
        raise BadArticle("no article was found on the page")
    saved_from = _SAVED_FROM.search(markup, 0, 2000)
    row = {
        "title": found.title,
        "text": found.text.removeprefix(f"{found.title}\n"),
        "url": found.url or (saved_from and saved_from[1]),
        "source": found.sitename,
    } | ({"author": found.author} if found.author else {})
    for written in filter(None, [*stated, found.date]):  # trafilatura gives only the day.
        with suppress(ValueError):
            return row | {"published_at": parse_date(written, dialect)}
    return row


def _read(
    source: Source,
    lines: Callable[[], Iterable[str]],
    as_one: Callable[[Iterable[str]], dict[str, Any]] | None = None,
) -> Iterator[Item]:
    if split := splitter_for(lines()):
        for number, row in enumerate(split(lines()), 1):
            yield f"{source.name}: article {number}", row
    else:
        yield source.name, (as_one or article_in)(lines())


def _saved_page(source: Source, lines: Iterable[str]) -> dict[str, Any]:
    if source.size > MAX_PAGE:
        raise BadFile(f"it is larger than the limit for a web page, {MAX_PAGE:,} bytes")
    markup = source.whole()
    row = page_row(markup, source.dialect)
    # A page that says it is an article may well list others beside it, with their dates.
    if not _SAYS_ARTICLE.search(markup):
        refuse_if_many(list(lines) if not row["url"] else row["text"].split("\n"))
    if not (row["title"] or row.get("published_at")):
        raise BadFile("it is HTML with neither a headline nor a date: not an article, nor a known download")
    return row


def _text_lines(source: Source) -> Iterator[str]:
    for line in source.lines():
        if isinstance(line, BadArticle):
            raise line
        yield line


def _paragraphs(source: Source) -> Iterator[str]:
    """Those of tables too, in the order of the page, and without holding the document in memory."""
    pieces: list[str] = []
    inside = ""

    def start(tag: str, _: object) -> None:
        nonlocal inside
        inside = tag.rpartition(":")[2]
        if mark := {"p": "\n", "br": "\n", "cr": "\n", "tab": "\t", "noBreakHyphen": "-"}.get(inside):
            pieces.append(mark)

    def refuse(*_: object) -> None:
        raise BadFile("it has a DTD, as no Word document does")

    parser = expat.ParserCreate()
    parser.StartElementHandler = start
    parser.EndElementHandler = lambda _: start("", None)
    parser.CharacterDataHandler = lambda text: pieces.append(text) if inside == "t" else None
    parser.StartDoctypeDeclHandler = refuse
    with zipfile.ZipFile(source.file) as archive, archive.open("word/document.xml") as xml:
        while chunk := xml.read(CHUNK):
            parser.Parse(chunk)
            *done, rest = "".join(pieces).split("\n")
            if len(rest) > MAX_RECORD:
                raise BadFile(f"a paragraph of it is longer than {MAX_RECORD:,} characters")
            pieces[:] = [rest]
            yield from done
    yield "".join(pieces)
