"""JSON Lines, and JSON documents of any length: an article, an array, or an API's response around one."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import IO, Any

from storyforest.domain.dialect import Dialect
from storyforest.domain.errors import BadArticle
from storyforest.intake.json_faults import mended
from storyforest.intake.layouts import fields_among, is_usable, plain_name
from storyforest.intake.source import MAX_RECORD, BadFile, Item, Source
from storyforest.intake.validation import DECODER, decode

_LISTS = frozenset(("articles", "items"))
_WRAPPERS = _LISTS | {"results", "data", "docs", "response", "news", "stories", "posts", "entries", "records"}
_WRAPPERS |= {"result", "hits", "documents", "rows", "value", "feed"}
_MAX_WRAPPERS = 4
# A comment, or Markdown's fence around what an assistant wrote.
_REMARK = re.compile(r"\s*(?://|#|```).*")
_SPACE = re.compile(rf"(?:[\s,]++|{_REMARK.pattern})*+")


def read_json(source: Source) -> Iterator[Item]:
    if not _has_a_value_a_line(source):
        with source.text() as text:
            for number, row in enumerate(_Document(text, source.dialect).rows(), 1):
                yield f"{source.name}: article {number}", row
        return
    for number, line in enumerate(source.lines(), 1):
        place = f"{source.name}:{number}"
        try:
            if isinstance(line, BadArticle):
                raise line
            if not line.isspace() and line and not _REMARK.match(line):
                yield from items_in(decode(line), place, source.dialect)
        except BadArticle as error:
            yield place, error


def items_in(value: object, place: str, dialect: Dialect) -> Iterator[Item]:
    """The rows in a decoded value: itself, or the articles that it wraps."""
    if (rows := _unwrap(value, dialect)) is None:
        yield place, value
    else:
        yield from ((f"{place}: article {number}", row) for number, row in enumerate(rows, 1))


def without_preamble(head: str) -> str:
    """The text without the comments, fences and spaces at its start."""
    return _SPACE.sub("", head, count=1)


def _has_a_value_a_line(source: Source) -> bool:
    """JSON Lines, even if its first lines are broken."""
    first = without_preamble(source.head).partition("\n")[0].strip()
    if first in ("[", "{") or re.match(r'\[\s*[{"]', first):
        return False
    is_named_so = source.suffix in (".jsonl", ".ndjson")
    for line in (line.strip() for line in islice(source.lines(), 20) if isinstance(line, str)):
        if line.endswith(("[", "{", "},")) and not is_named_so:
            return False
        with suppress(BadArticle):
            if isinstance(decode(line), dict):
                return True
    return is_named_so


def _unwrap(value: object, dialect: Dialect, depth: int = 0) -> list[Any] | None:
    """The rows that the value holds, or None if it is a row itself."""
    if isinstance(value, list):
        return [_hit(row) for row in value]
    if not isinstance(value, dict) or depth > _MAX_WRAPPERS:
        return None
    if (hit := _hit(value)) is not value:
        return [hit]
    if "jsonfeed.org" in str(value.get("version")) and isinstance(value.get("items"), list):
        from storyforest.intake.feeds import json_feed_rows

        return json_feed_rows(value)
    if not is_usable(value, dialect):
        if isinstance(columns := value.get("columns"), list) and isinstance(value.get("data"), list):
            return [
                dict(zip(map(str, columns), row, strict=False)) for row in value["data"] if type(row) is list
            ]
        inside = (_unwrap(value[key], dialect, depth + 1) for key in value if plain_name(key) in _WRAPPERS)
        known = max((rows for rows in inside if rows is not None), key=len, default=None)
        return _under_any_name(value, dialect) if known is None else known
    if "title" not in value and (rows := _under_any_name(value, dialect)):
        return rows  # A page of results under "content" or "body" is not one article's text.
    if all(isinstance(column, dict) and next(iter(column), "").isdigit() for column in value.values()):
        # pandas writes a table column by column, unless it is told otherwise.
        return [{name: value[name].get(row) for name in value} for row in next(iter(value.values()))]
    for name in _LISTS.intersection(value) if "text" not in value and "id" not in value else ():
        rows = value[name]  # A list of articles may have a title of its own.
        if isinstance(rows, list) and rows and isinstance(rows[0], dict) and is_usable(rows[0], dialect):
            return rows
    return None


def _hit(row: object) -> object:
    """Elasticsearch keeps the article under "_source"."""
    if isinstance(row, dict) and "_index" in row and isinstance(row.get("_source"), dict):
        return {"_id": row.get("_id")} | row["_source"]
    return row


def _under_any_name(value: dict[str, Any], dialect: Dialect) -> list[Any] | None:
    """Whole articles show themselves, in a list under any key or keyed by their ids."""
    if fields_among(value, dialect) & {"title", "published_at", "url"}:
        return None  # It is an article itself.
    if value and all(_is_whole_article(each, dialect) for each in value.values()):
        return list(value.values())
    lists = (each for each in value.values() if isinstance(each, list) and each)
    return max((rows for rows in lists if _is_whole_article(rows[0], dialect)), key=len, default=None)


def _is_whole_article(value: object, dialect: Dialect) -> bool:
    """A picture, a tag or a section of a text may have a title too, but seldom a date."""
    return isinstance(value, dict) and {"title", "published_at"} <= fields_among(value, dialect)


class _Document:
    """Walks into arrays and wrappers, and leaves each article to the standard decoder.

    ijson stops for good at what real files hold: the NaN that Python writes, a comma after the last article,
    and GDELT's unescaped backslash in "AC\\DC".
    """

    def __init__(self, text: IO[str], dialect: Dialect) -> None:
        self._text = text
        self._dialect = dialect
        self._buffer = ""
        self._at = 0
        self._lines_before = 0

    def rows(self) -> Iterator[object]:
        while self._peek():
            yield from self._rows(0)

    def _rows(self, depth: int) -> Iterator[object]:
        if depth > _MAX_WRAPPERS:
            yield self._value()
        elif self._take("["):
            while not self._take("]"):
                value = self._value()
                rows = _unwrap(value, self._dialect)  # It may be one page of responses.
                yield from [value] if rows is None else rows
        else:
            try:
                value = self._value()
            except BadFile as error:
                yield from self._members(depth, error)
            else:
                rows = _unwrap(value, self._dialect)
                yield from [value] if rows is None else rows

    def _members(self, depth: int, error: BadFile) -> Iterator[object]:
        """An object that is too long or is cut short may still be a wrapper of good articles."""
        is_wrapper = False
        if self._take("{"):
            while not self._take("}"):
                key = self._value()
                if not self._take(":"):
                    raise error
                if plain_name(key) in _WRAPPERS and self._peek() in ("[", "{"):
                    is_wrapper = True
                    yield from self._rows(depth + 1)
                else:
                    self._value()
        if not is_wrapper:
            raise error

    def _value(self) -> object:
        self._peek()
        try:
            value, self._at = self._decoded()
        except json.JSONDecodeError as error:
            is_cut = error.msg.startswith("Unterminated") or error.pos > len(self._buffer) - 10
            if is_cut and len(self._buffer) - self._at >= MAX_RECORD:
                raise BadFile(f"an article in it is longer than {MAX_RECORD:,} characters") from None
            raise BadFile(
                f"not JSON from line {self._lines_before + error.lineno} on ({error.msg})"
            ) from None
        except (RecursionError, ValueError):
            raise BadFile("its JSON is nested too deeply, or holds a number that is too long") from None
        return value

    def _decoded(self) -> tuple[object, int]:
        try:
            return DECODER.raw_decode(self._buffer, self._at)
        except json.JSONDecodeError:
            self._buffer = self._buffer[: self._at] + mended(self._buffer[self._at :])
            return DECODER.raw_decode(self._buffer, self._at)

    def _take(self, mark: str) -> bool:
        found = self._peek() == mark
        self._at += found
        return found

    def _peek(self) -> str:
        """The next character that matters. A whole record's length is kept in the buffer beyond it."""
        while True:
            if len(self._buffer) - self._at < MAX_RECORD and (more := self._text.read(MAX_RECORD // 4)):
                self._lines_before += self._buffer.count("\n", 0, self._at)
                self._buffer, self._at = self._buffer[self._at :] + more, 0
            elif (space := _SPACE.match(self._buffer, self._at)) and space[0]:
                self._at = space.end()
            else:
                return self._buffer[self._at : self._at + 1]
